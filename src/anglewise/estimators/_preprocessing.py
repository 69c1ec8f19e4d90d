"""The steps that spectra go through first. They treat each row alone, and learn nothing."""

from abc import ABC, abstractmethod
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.signal import savgol_filter
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin

from .._arrays import Array, require_finite_rows
from .._devices import beside, to_host
from ._inputs import checked_rows


class _RowTransformer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator, ABC):
    @abstractmethod
    def _apply(self, rows: Array) -> Array: ...

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Note the number and the names of the features."""
        self._apply(self._checked(X, reset=True)[:1])
        return self

    def transform(self, X: ArrayLike) -> Array:
        """The transformed rows, of the same shape."""
        return beside(X, self._apply(self._checked(X, reset=False)))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags

    def _checked(self, X: ArrayLike, reset: bool) -> Array:
        rows = np.asarray(to_host(checked_rows(self, X, reset)), dtype=np.float64)
        require_finite_rows(rows)
        return rows


class StandardNormalVariate(_RowTransformer):
    """Gives each row mean 0 and standard deviation 1. A constant row becomes zero.

    Examples
    --------
    >>> StandardNormalVariate().fit_transform([[1, 3], [50, 10]])
    array([[-1.,  1.],
           [ 1., -1.]])
    """

    def _apply(self, rows: Array) -> Array:
        deviations = rows - rows[:, :1]
        deviations -= deviations.mean(axis=1, keepdims=True)
        spreads = deviations.std(axis=1, keepdims=True)
        return deviations / np.where(spreads > 0, spreads, 1.0)


class SavitzkyGolay(_RowTransformer):
    """Smooths or differentiates each row with `scipy.signal.savgol_filter`.

    Parameters
    ----------
    window : int, default=11
        How many neighbouring features each polynomial is fitted to. Odd.
    order : int, default=2
        The degree of the polynomial.
    derivative : int, default=0
        Which derivative to take, per feature step; 0 smooths.

    Examples
    --------
    >>> SavitzkyGolay(3, 2, derivative=1).fit_transform([[1, 4, 9, 16]]).round(6)
    array([[2., 4., 6., 8.]])
    """

    def __init__(self, window: int = 11, order: int = 2, derivative: int = 0) -> None:
        self.window = window
        self.order = order
        self.derivative = derivative

    def _apply(self, rows: Array) -> Array:
        window, order, derivative = values = self.window, self.order, self.derivative
        whole = all(isinstance(value, Integral) for value in values)
        if not (whole and 0 <= derivative <= order < window and window % 2):
            raise ValueError(
                "Savitzky-Golay needs an odd window, and 0 ≤ derivative ≤ order < window; not "
                f"window {window}, order {order} and derivative {derivative}."
            )
        if window > rows.shape[1]:
            raise ValueError(
                f"The window of {window} is wider than a row: X has {rows.shape[1]} feature(s)."
            )
        return savgol_filter(rows, window, order, deriv=derivative, axis=1)
