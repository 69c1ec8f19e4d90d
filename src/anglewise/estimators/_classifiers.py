"""The two classifiers of one model, which can also take in more rows and forget classes."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import to_host
from ..labels import encode_labels
from ..model import Seed
from ..samples import takes_gaps
from ._base import REQUESTED, forget_classes
from ._base_classifier import BaseSubspaceClassifier
from ._inputs import all_or_nothing, training_rows
from ._step_choices import GivenPreprocessing

Auto = Literal["auto"]
GivenPriors = ArrayLike | Literal["uniform"] | Mapping[Any, float] | None


class UpdatableClassifier(BaseSubspaceClassifier):
    __metadata_request__partial_fit: ClassVar[dict[str, bool]] = REQUESTED

    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn from more rows, in any order, of known classes or of new ones.

        Open settings are chosen on a bounded sample of the rows so far, when the model is next
        used. After `fit` or `load` they stay as they were. A block that is refused changes nothing.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        classes : array-like, optional
            Labels to list in `classes_` from now on. One without rows has probability 0.
        groups : array-like of shape (n_samples,), optional
            A group may span blocks.
        sample_weight : array-like of shape (n_samples,), optional
            On one scale for all blocks. A row that came without a weight has 1.

        Examples
        --------
        >>> from anglewise import NearestSubspaceClassifier
        >>> classifier = NearestSubspaceClassifier(1).partial_fit([[1, 0], [2, 0]], ["x", "x"])
        >>> classifier.partial_fit([[0, 1]], ["y"]).predict([[0.1, -3]]).tolist()
        ['y']
        """
        first = not self.__sklearn_is_fitted__()
        if first and (self.transformer is not None or getattr(self, "preprocessing", None)):
            raise ValueError(
                "A transformer cannot be learnt block by block. Call fit on rows of all kinds "
                "first; partial_fit then keeps the transformer as it is."
            )
        with all_or_nothing(self):
            allow_nan = takes_gaps(self._current_transformer)
            rows = training_rows(self, X, y, groups, sample_weight, first, allow_nan=allow_nan)
            if not len(rows):
                raise ValueError("The weight of every row is zero, so there is nothing to learn.")
            listed = rows.classes if classes is None else np.asarray(to_host(classes))
            self._adopt(self._accumulator().added(self._search(), rows, encode_labels(listed)[0]))
        return self

    def drop_classes(self, labels: ArrayLike) -> Self:
        """Forget some classes, without the rows of the others.

        Parameters
        ----------
        labels : label or array-like of labels

        Examples
        --------
        >>> from anglewise import NearestSubspaceClassifier
        >>> classifier = NearestSubspaceClassifier(1).fit([[1, 0], [0, 1], [1, 1]], ["x", "y", "z"])
        >>> classifier.drop_classes(["y"]).classes_.tolist()
        ['x', 'z']
        """
        forget_classes(self, labels)
        return self


class SubspaceClassifier(UpdatableClassifier):
    """The MAP classifier for Gaussian classes that lie near subspaces.

    Class c is N(m_c, U_c Λ_c U_cᵀ + σ²I), where the columns of U_c span its subspace. A row gets
    the class with the highest prior times density; equations (1) to (5) of Sokolić et al.

    Whatever is left at "auto" is chosen by cross-validation. With
    ``rank=4, noise_variance=1e-5, center=False, whiten=False`` it is the classifier of Sokolić et
    al., and runs none.

    Parameters
    ----------
    rank : int or "auto", default="auto"
        The dimension of the subspaces. A class whose rows span less gets what they span. But with
        "auto", a class of a few rows among larger ones borrows their spread.
    noise_variance : float or "auto", default="auto"
        "auto" estimates it from the residuals and takes it out of the signal variances. A number
        is added to the maximum-likelihood variances, and turns ``whiten="auto"`` off.
    center : bool or "auto", default="auto"
        Whether each subspace passes through its class's mean instead of the origin.
    whiten : bool or "auto", default="auto"
        Whether to whiten by the pooled within-class covariance first.
    shrinkage : float in (0, 1] or "auto", default="auto"
        How far that covariance is moved towards a multiple of the identity.
    standardize : bool or "auto", default="auto"
        Whether whitening first divides each feature by its within-class spread.
    priors : "uniform", mapping or array-like of shape (n_classes,), optional
        A mapping gives each label a weight. A list sums to 1, in the order of `classes_`, and so
        takes no new class later. By default each class's share of the rows' weight.
    calibrate : bool or "auto", default="auto"
        Whether to fit `temperature_` to out-of-fold scores. "auto" does so when something else
        needs cross-validation. It never changes a prediction.
    transformer : transformer, optional
        Such as `TRAIT()`. It is fitted first, and again inside every fold, so that the out-of-fold
        figures are honest. As an earlier step of a Pipeline it would have seen the held-out rows.
        X may hold NaN if the transformer begins with an imputer, such as `SubspaceImputer`.
    preprocessing : "spectra" or list of transformers, optional
        Steps of which at most one is chosen, to follow `transformer`. "spectra" gives the usual
        derivatives and scatter corrections. `transformer_` ends with the one that was chosen.
    cv : int, splitter or iterable of splits, default=5
        A number gives stratified folds that keep groups whole.
    n_jobs : int, optional
        How many folds run at once. By default, those of a table of middling size share the
        threads that a matrix product would use.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the folds.
    false_alarm : float, default=0.05
        The share of each class's own rows that may be rejected as fitting no class. Audits,
        explanations and commands use it. It never changes a prediction.

    Attributes
    ----------
    model_ : SubspaceModel
        `model_.ranks` gives the rank of each class.
    classes_ : ndarray of shape (n_classes,)
    rank_, noise_variance_, center_, whiten_, shrinkage_, standardize_
        The values in use. `shrinkage_` is None without whitening.
    temperature_ : float
        The scores are divided by it before they become probabilities; 1 if uncalibrated.
    cross_validation_ : record or None
        The out-of-fold `accuracy`, `confusions` and `n_rows`, and for each held-out row its
        position in `rows`, `predicted` and `probability`. None if uncalibrated.
    feature_importances_ : ndarray of shape (n_features,)
        Each column's share of what tells the classes from their nearest rivals. They sum to 1.
    transformer_ : transformer or None
        The fitted copy of `transformer`. `model_` takes its output.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)
        Only when `X` has column names.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> classifier = SubspaceClassifier().fit(X[::2], y[::2])
    >>> classifier.score(X[1::2], y[1::2]) > 0.97
    True
    """

    def __init__(
        self,
        rank: int | Auto = "auto",
        *,
        noise_variance: float | Auto = "auto",
        center: bool | Auto = "auto",
        whiten: bool | Auto = "auto",
        shrinkage: float | Auto = "auto",
        standardize: bool | Auto = "auto",
        priors: GivenPriors = None,
        calibrate: bool | Auto = "auto",
        transformer: Any = None,
        preprocessing: GivenPreprocessing = None,
        cv: Any = 5,
        n_jobs: int | None = None,
        random_state: Seed = 0,
        false_alarm: float = 0.05,
    ) -> None:
        self.rank = rank
        self.noise_variance = noise_variance
        self.center = center
        self.whiten = whiten
        self.shrinkage = shrinkage
        self.standardize = standardize
        self.priors = priors
        self.calibrate = calibrate
        self.transformer = transformer
        self.preprocessing = preprocessing
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.false_alarm = false_alarm


class NearestSubspaceClassifier(UpdatableClassifier):
    """Gives each row the class whose subspace is nearest; the rule of Huang et al.

    That is the class c with the least ‖(I − U_c U_cᵀ)(x − m_c)‖, where the columns of U_c span its
    subspace, and m_c is 0 unless it is centred.

    It takes no account of priors, nor of how far along a subspace a row lies. That makes it
    indifferent to changes of brightness or gain.

    Parameters
    ----------
    rank : int or "auto", default="auto"
    center : bool or "auto", default=False
    whiten : bool or "auto", default=False
    shrinkage, standardize, calibrate, transformer, cv, n_jobs, random_state, false_alarm
        All as for `SubspaceClassifier`.

    Attributes
    ----------
    model_ : SubspaceModel
        The fitted description of the classes. The decisions use only its bases, means and
        whitener, so they can differ from those of `model_.predict`.
    classes_, rank_, center_, cross_validation_, ...
        As for `SubspaceClassifier`.

    Examples
    --------
    >>> X = [[1, 0.1], [-2, -0.1], [0.1, 1], [0.2, -3]]
    >>> NearestSubspaceClassifier(1).fit(X, ["x", "x", "y", "y"]).predict([[50, 9]]).tolist()
    ['x']
    """

    def __init__(
        self,
        rank: int | Auto = "auto",
        *,
        center: bool | Auto = False,
        whiten: bool | Auto = False,
        shrinkage: float | Auto = "auto",
        standardize: bool | Auto = "auto",
        calibrate: bool | Auto = "auto",
        transformer: Any = None,
        cv: Any = 5,
        n_jobs: int | None = None,
        random_state: Seed = 0,
        false_alarm: float = 0.05,
    ) -> None:
        self.rank = rank
        self.center = center
        self.whiten = whiten
        self.shrinkage = shrinkage
        self.standardize = standardize
        self.calibrate = calibrate
        self.transformer = transformer
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.false_alarm = false_alarm

    def _fixed(self) -> dict[str, Any]:
        return {"nearest": True}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # Lines through the origin cannot part the blobs that scikit-learn's checks score on.
        tags.classifier_tags.poor_score = not self.center
        return tags
