"""`SubspaceImputer`."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted

from ..arrays import Array, Floats, require_finite_rows, to_device_of, to_host
from ..fitting import Filler, learn_filler
from ..labels import filled_labels, is_labelled
from ..samples import steps_of, with_copies_found
from ._inputs import all_or_nothing, checked_rows, training_rows


class SubspaceImputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Fills each gap of a row from the row's observed cells and the subspace that fits them best.

    The classes share one subspace or have one each, whichever restores hidden cells of held-out
    rows better. The rank is chosen in the same way. A column keeps its median where that does
    better still. The training rows may have gaps too. Filling a row never needs its label.

    Give it to an estimator as `transformer=`. It is then learnt again inside every fold, and the
    estimator's p-values and probabilities allow for the cells that were missing.

    Attributes
    ----------
    rank_ : int
    keeps_median_ : ndarray of shape (n_features,)
        Marks the columns that are filled with their median.
    empty_ : ndarray of shape (n_features,)
        Marks the columns that had no value in training. They are 0 in every row that comes out.

    Examples
    --------
    >>> X = np.outer(np.arange(20.0), [1, 2, 3, 4])
    >>> SubspaceImputer().fit(X).transform([[30, 60, np.nan, 120]]).round(2)
    array([[ 30.,  60.,  90., 120.]])
    """

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}
    # It fills a gap with what is expected there, so the gap adds nothing to a row's distances.
    fills_without_residual = True

    _filler: Filler

    def fit(
        self, X: ArrayLike, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        """Learn the subspaces.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            NaN marks a gap.
        y : array-like of shape (n_samples,), optional
            The classes. Anything else, such as the target of a regression, is not used.
        groups : array-like of shape (n_samples,), optional
            Rows of one group are held out together. Without groups, so are near copies.
        """
        with all_or_nothing(self):
            labels = y if y is not None and _are_classes(y) else None
            rows = training_rows(self, to_host(X), labels, groups, None, allow_nan=True)
            self.empty_ = np.isnan(rows.X).all(axis=0)
            self._filler = learn_filler(with_copies_found(rows))
        return self

    def transform(self, X: ArrayLike) -> Array:
        """The rows with their gaps filled, of the shape of `X`: (n_samples, n_features)."""
        check_is_fitted(self, "empty_")
        rows = to_host(checked_rows(self, X))
        require_finite_rows(rows, allow_nan=True)
        return to_device_of(X, np.where(self.empty_, 0.0, self._filler.filled(rows)))

    def _plausible_fills(self, rows: Array) -> Array:
        return np.where(self.empty_, 0.0, self._filler.plausible_fills(rows))

    @property
    def rank_(self) -> int:
        return self._filler.factors.shape[1]

    @property
    def keeps_median_(self) -> Array:
        return self._filler.keeps_median.copy()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def measured_evidence(transformer: Any, rows: Array) -> Floats | None:
    """For rows before a fitted transformer: the share of their log-odds that is no guess.

    It is None if nothing is filled in.
    """
    imputer = steps_of(transformer)[0]
    if not isinstance(imputer, SubspaceImputer):
        return None
    return imputer._filler.measured_evidence(np.asarray(to_host(rows), dtype=np.float64))


def _are_classes(y: ArrayLike) -> bool:
    labelled = is_labelled(to_host(y))
    if not labelled.any():
        return False
    return type_of_target(filled_labels(to_host(y), labelled)) in ("binary", "multiclass")
