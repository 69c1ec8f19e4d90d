"""What the classifiers and the detector share: the way into the route, and the fitted state."""

import warnings
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ..arrays import Array, Floats, is_dask, on_device, to_host
from ..axes import Columns
from ..fitting import Accumulator, BlockSource, Fit, Search, Source, dask_source, fit_model
from ..labels import class_codes
from ..model import SubspaceModel
from ..samples import observed_shares, steps_of, takes_gaps, transformed
from ._inputs import all_or_nothing, check_arguments, checked_dask, checked_rows, training_rows
from ._step_choices import step_choices, with_holes

# With metadata routing on, these reach an estimator from a Pipeline or a search unasked.
REQUESTED = {"groups": True, "sample_weight": True}


class BaseSubspaceEstimator(BaseEstimator):
    """A subclass stores the arguments, and says in `_fixed` what its kind fixes besides."""

    __metadata_request__fit: ClassVar[dict[str, bool]] = REQUESTED

    _state: Fit | Accumulator

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_state")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = takes_gaps(self.transformer)
        return tags

    # After `partial_fit` the model is built on first use, so these are properties.

    @property
    def model_(self) -> SubspaceModel:
        return self._fit.model

    @property
    def rank_(self) -> int:
        return self._fit.settings.rank

    @property
    def transformer_(self) -> Any:
        return self._fit.settings.transformer

    @property
    def _fit(self) -> Fit:
        check_is_fitted(self)
        if isinstance(self._state, Accumulator):
            return self._state.fit
        return self._state

    @property
    def _current_transformer(self) -> Any:
        """The one that further rows go through. Unlike `transformer_`, this builds no model."""
        state = getattr(self, "_state", None)
        if state is None:
            return self.transformer
        settings = state.search.given if isinstance(state, Accumulator) else state.settings
        return settings.transformer

    def _fixed(self) -> dict[str, Any]:
        return {}

    def _search(self, n_features: int | None = None) -> Search:
        check_arguments(self.get_params(deep=False))
        width = n_features or self.n_features_in_
        arguments = with_holes(self, getattr(self, "_holes", ()), width).get_params(deep=False)
        arguments["preprocessing"] = step_choices(arguments.get("preprocessing"), width)
        return Search.of(width, **arguments | self._fixed())

    def _route(self, search: Search, source: Source, earlier: Fit | None) -> Fit:
        return fit_model(search, source, earlier)

    def _adopt(self, state: Fit | Accumulator) -> None:
        """Take on a fitted state, from a fit or from a file."""
        self._state = state
        self.__dict__.pop("adaptation_", None)
        self.classes_ = state.classes if isinstance(state, Accumulator) else state.model.classes

    def _fit_anew(self, X: Any, y: Any, groups: Any, sample_weight: Any) -> None:
        allow_nan = takes_gaps(self.transformer)
        with all_or_nothing(self):
            self.__dict__.pop("_labels_from_clusters", None)
            if is_dask(X):
                X = checked_dask(self, X, y, reset=True)
                return self._fit_to(dask_source(X, y, groups, sample_weight, allow_nan))
            rows = training_rows(self, X, y, groups, sample_weight, allow_nan=allow_nan)
            # Folds run on the CPU, so from a device they get only a sample.
            if on_device(rows.X) and self._search().needs_sample:
                return self._fit_to(BlockSource([lambda: [rows]], groups is not None))
            return self._fit_to(Source(rows))

    def _fit_to(
        self, source: Source, earlier: Fit | None = None, search: Search | None = None
    ) -> None:
        search = search or self._search()
        found = self._route(search, source, earlier)
        if earlier is None:
            self._check_new_fit(search, found)
        self._adopt(found)

    def _check_new_fit(self, search: Search, found: Fit) -> None:
        ranks = zip(found.model.classes.tolist(), found.model.ranks, strict=True)
        short = [
            f"class {label!r} has rank {rank}" for label, rank in ranks if rank < search.ranks[0]
        ]
        if short:
            more = f", and {len(short) - 5} more classes fall short" if len(short) > 5 else ""
            warnings.warn(
                f"rank={self.rank} is more than the rows span: {', '.join(short[:5])}{more}. "
                'Lower the rank, or use rank="auto".',
                stacklevel=6,
            )

    def _accumulator(self) -> Accumulator:
        """The one that further rows go into."""
        state = getattr(self, "_state", None)
        if isinstance(state, Accumulator):
            return state
        return Accumulator.after(self._search(), state)

    def _rows_to_judge(self, X: Any) -> tuple[Array, Floats | None]:
        """Rows in NumPy, as `model_` takes them, and their `observed_shares`."""
        given = to_host(checked_rows(self, X))
        steps = self.transformer_
        return transformed(steps, given), observed_shares(steps_of(steps), given)

    def novelty_p_value(self, X: ArrayLike) -> Floats:
        """How ordinary each row is for the class that it is most like. Small if it is like none.

        Of the fresh rows of each known class, about 5% get 0.05 or less. With n held-out samples no
        row gets less than 1/(n + 1). A classifier at given settings has such samples only with
        `calibrate=True`.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)

        Examples
        --------
        >>> from sklearn.datasets import load_digits
        >>> from anglewise import SubspaceClassifier
        >>> X, y = load_digits(return_X_y=True)
        >>> classifier = SubspaceClassifier().fit(X[y < 4], y[y < 4])
        >>> bool((classifier.novelty_p_value(X[y == 4]) <= 0.05).mean() > 0.9)
        True
        """
        rows, observed = self._rows_to_judge(X)
        if not self._fit.has_baseline:
            raise ValueError(
                "Novelty is judged against rows that were held out in training, and this "
                "classifier has none. Fit it again with calibrate=True."
            )
        return self._fit.novelty.p_values_of(rows, observed)

    @property
    def _rate(self) -> float:
        """The false-alarm rate, which `set_params` may have changed since the fit."""
        check_arguments({"false_alarm": self.false_alarm})
        return self.false_alarm


# What the rest of the library may do to an estimator besides calling its public methods. To read a
# fitted one, it has `FittedModel`.


def final_step(estimator: Any) -> BaseSubspaceEstimator:
    """The last step of a Pipeline, or the estimator itself, which must be fitted and ours."""
    last = steps_of(estimator)[-1]
    if not isinstance(last, BaseSubspaceEstimator):
        raise TypeError(
            "This takes a classifier or detector of anglewise, alone or as the last step of a "
            f"Pipeline, not {type(last).__name__}."
        )
    check_is_fitted(last)
    return last


def fit_of(estimator: Any) -> Fit:
    """The whole fitted state, to save it or to continue from it."""
    return final_step(estimator)._fit


def set_fit(estimator: BaseSubspaceEstimator, fit: Fit) -> None:
    estimator._adopt(fit)


def mark_labels_from_clusters(estimator: Any) -> None:
    """Note that it has learnt from the names of clusters, against which no accuracy is measured."""
    final_step(estimator)._labels_from_clusters = True


def search_of(estimator: BaseSubspaceEstimator, n_features: int | None = None) -> Search:
    """What its arguments fix and leave open. Before a fit it must be told `n_features`."""
    return estimator._search(n_features)


def fit_to_source(estimator: Any, source: Source, earlier: Fit | None = None) -> None:
    """Fit the last step to rows that need not be in memory, and to those of an `earlier` fit."""
    steps_of(estimator)[-1]._fit_to(source, earlier)


def fills_gaps(estimator: Any) -> bool:
    """Whether rows may hold NaN, because the first step takes it. It need not be fitted yet."""
    first = steps_of(estimator)[0]
    is_ours = isinstance(first, BaseSubspaceEstimator)
    return takes_gaps(first._current_transformer if is_ours else first)


def classes_to_forget(estimator: BaseSubspaceEstimator, labels: ArrayLike) -> Array:
    """The labels, each of which must be a class."""
    check_is_fitted(estimator)
    dropped = np.ravel(np.array(to_host(labels), dtype=object))
    unknown = class_codes(dropped, estimator.classes_) < 0
    if unknown.any():
        raise ValueError(
            f"There is no class {dropped[unknown][0]!r} to drop. The classes begin "
            f"{estimator.classes_[:5].tolist()}."
        )
    return dropped


def forget_classes(estimator: BaseSubspaceEstimator, labels: ArrayLike) -> None:
    dropped = classes_to_forget(estimator, labels)
    estimator._adopt(estimator._accumulator().without(estimator._search(), dropped))


def columns_of(estimator: Any) -> Columns | None:
    """The columns of the file that it was fitted to, if it still takes those."""
    last = steps_of(estimator)[-1]
    if not isinstance(last, BaseSubspaceEstimator) or (columns := last._fit.columns) is None:
        return None
    # The last step may have been put after other steps since.
    names = list(getattr(estimator, "feature_names_in_", []))
    same_width = len(columns.features) == getattr(estimator, "n_features_in_", None)
    if same_width and names == (columns.features if columns.named else []):
        return columns
    return None


def remember_columns(estimator: Any, columns: Columns) -> None:
    """The first step is told too, since it is the one that matches a data frame's columns."""
    if columns.unit:
        steps_of(estimator)[0]._unit = columns.unit
    if columns.selected_from:
        steps_of(estimator)[0]._selected_from = columns.selected_from
    last = steps_of(estimator)[-1]
    if isinstance(last, BaseSubspaceEstimator):
        last._state = replace(last._fit, columns=columns)
