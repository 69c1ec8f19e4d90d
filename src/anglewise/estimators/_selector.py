"""`FeatureSelector`."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from ..arrays import Array, to_host
from ..fitting import columns_of_bands, select_bands
from ..samples import with_copies_found
from ._column_names import in_fitted_columns
from ._inputs import all_or_nothing, training_rows

# The work grows with the cube of a band's width. Wider ranges are better named than sought.
_WIDEST_BAND = 100


class FeatureSelector(SelectorMixin, BaseEstimator):
    """Chooses the few columns, or bands of neighbouring columns, that keep the classes apart.

    It adds one at a time: that which most lowers the sum of the Bhattacharyya bounds on the errors
    of all pairs of classes, under their pooled covariance. So it also takes a column that says
    nothing alone, but removes the baseline from another. It does not see classes that have one mean
    and differ only in their spread.

    Give it to a classifier as `transformer=`, so that it chooses again inside every fold.

    Parameters
    ----------
    n_features : int or "auto", default="auto"
        How many columns, or bands if they are wider than 1. "auto" takes the fewest, up to 40,
        whose held-out error is within one standard error of the best.
    width : int, default=1
        How many neighbouring columns make a band; up to 100. Bands do not overlap.
    holes : sequence of int, optional
        The positions of the columns that follow a hole in the axis, which no band crosses. By
        default they are found from the names of a data frame's columns.

    Attributes
    ----------
    order_ : ndarray
        The positions of the chosen columns, the first choice first.
    errors_ : ndarray
        The held-out error with 1, 2, ... columns or bands, of the linear rule that chose them.
    frequencies_ : ndarray of shape (n_features,)
        The share of the folds in which each column was chosen.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> FeatureSelector(1).fit(*load_iris(return_X_y=True)).get_support().tolist()
    [False, False, False, True]
    """

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True, "sample_weight": True}

    def __init__(
        self,
        n_features: int | Literal["auto"] = "auto",
        width: int = 1,
        *,
        holes: Sequence[int] | None = None,
    ) -> None:
        self.n_features = n_features
        self.width = width
        self.holes = holes

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Choose the columns.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        groups, sample_weight : array-like of shape (n_samples,), optional
            As for `SubspaceClassifier`.
        """
        with all_or_nothing(self):
            rows = training_rows(self, to_host(X), y, groups, sample_weight)
            if not len(rows):
                raise ValueError("The weight of every row is zero, so there is nothing to learn.")
            if len(rows.classes) < 2:
                raise ValueError(
                    "FeatureSelector chooses the columns that tell classes apart, so it needs the "
                    "labels of at least two. A model of one class takes all its columns."
                )
            n_bands = self._checked_count(rows.X.shape[1])
            holes = getattr(self, "_holes", ()) if self.holes is None else self.holes
            found = select_bands(with_copies_found(rows), n_bands, self.width, holes)
            if len(found.starts) < (n_bands or 1):
                raise ValueError(
                    f"There is room for only {len(found.starts)} band(s) of {self.width} columns, "
                    "since none may overlap another or a hole. Ask for fewer or narrower bands."
                )
            self.order_ = columns_of_bands(found.starts, self.width)
            self.errors_ = found.errors
            self.frequencies_ = found.frequencies
        return self

    def transform(self, X: ArrayLike) -> Array:
        """The chosen columns, in the order that they have in `X`."""
        check_is_fitted(self, "order_")
        return super().transform(in_fitted_columns(self, X))

    def _checked_count(self, n_columns: int) -> int | None:
        count = self.n_features
        width = self.width
        is_automatic = isinstance(count, str) and count == "auto"
        if not (is_automatic or _is_count(count)):
            raise ValueError(
                f'n_features must be a whole number from 1 up, or "auto", not {count!r}.'
            )
        if not (_is_count(width) and width <= _WIDEST_BAND):
            raise ValueError(
                f"width must be a whole number from 1 to {_WIDEST_BAND}, not {width!r}."
            )
        n_bands = None if is_automatic else int(count)
        if (n_bands or 1) * width > n_columns:
            raise ValueError(
                f"{(n_bands or 1) * width:,} columns cannot be chosen from {n_columns:,} "
                "feature(s). Ask for fewer, or for narrower bands."
            )
        return n_bands

    def _get_support_mask(self) -> Array:
        check_is_fitted(self, "order_")
        return np.isin(np.arange(self.n_features_in_), self.order_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _is_count(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1
