"""The ensemble of subspace classifiers."""

from typing import Any

from ..fitting import Fit, Member, Search, Source
from ..fitting.averaging import fit_ensemble
from ..model import Seed
from ._base_classifier import BaseSubspaceClassifier
from ._classifiers import GivenPriors
from ._step_choices import GivenPreprocessing


class SubspaceEnsembleClassifier(BaseSubspaceClassifier):
    """A weighted mean of up to ten subspace classifiers, some of them on kernel features.

    A class's probability is proportional to (Σ_k w_k p_k)^(1/T), for the members' weights w_k,
    their probabilities p_k, and `temperature_`. Kernel features follow Williams and Seeger (2001).

    It is more accurate than `SubspaceClassifier` where rows are few or classes are curved, and
    slower. Its members differ in rank, centring and whitening, and in their view of the columns.
    Held-out rows choose and weigh them. It has no `partial_fit`, since new rows would change both
    the views and the weights. `X` may be sparse, and is then made dense.

    Parameters
    ----------
    preprocessing : "spectra" or list of transformers, optional
        Further views. "spectra" gives the usual derivatives and scatter corrections. Each is tried
        on its own, after `transformer`; a Pipeline chains several.
    priors, transformer, cv, n_jobs, random_state, false_alarm
        As for `SubspaceClassifier`. Every member comes after the transformer.
    progress : bool, default=True
        Whether to show a progress bar in a terminal or notebook.

    Attributes
    ----------
    members_ : tuple of records
        Each has a `view` in words, a `weight`, a fitted `transformer`, and the `model` that takes
        its output. The first takes the columns as they are, and is there even if its weight is 0.
    model_, rank_, noise_variance_, center_, whiten_, shrinkage_, standardize_
        Those of the first member, which also gives angles and residuals.
    classes_, temperature_, cross_validation_, transformer_, n_features_in_, feature_names_in_
        Those of the whole ensemble, as for `SubspaceClassifier`.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> X, y = make_moons(300, noise=0.1, random_state=0)
    >>> ensemble = SubspaceEnsembleClassifier().fit(X[:100], y[:100])
    >>> ensemble.score(X[100:], y[100:]) > 0.97
    True
    """

    # Fits to parts of the rows, as in a plan, have a progress bar over them all.
    _in_fold = False

    def __init__(
        self,
        *,
        preprocessing: GivenPreprocessing = None,
        priors: GivenPriors = None,
        transformer: Any = None,
        cv: Any = 5,
        n_jobs: int | None = None,
        progress: bool = True,
        random_state: Seed = 0,
        false_alarm: float = 0.05,
    ) -> None:
        self.preprocessing = preprocessing
        self.priors = priors
        self.transformer = transformer
        self.cv = cv
        self.n_jobs = n_jobs
        self.progress = progress
        self.random_state = random_state
        self.false_alarm = false_alarm

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    @property
    def members_(self) -> tuple[Member, ...]:
        assert self._fit.ensemble is not None
        return self._fit.ensemble.members

    @property
    def temperature_(self) -> float:
        assert self._fit.ensemble is not None
        return self._fit.ensemble.temperature

    def _fixed(self) -> dict[str, Any]:
        choices = "rank", "center", "whiten", "shrinkage", "standardize", "calibrate"
        return {"may_borrow": False} | dict.fromkeys(choices, "auto")

    def _route(self, search: Search, source: Source, earlier: Fit | None) -> Fit:
        return fit_ensemble(search, source, self.progress and not self._in_fold)
