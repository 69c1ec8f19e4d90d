"""The Savitzky-Golay filter, in a basis that stays exact for wide windows and high orders."""

from collections.abc import Sequence
from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import correlate1d

from .._arrays import EPS, Array, Floats
from ._stretches import BaseStretchTransformer

# A filter must keep half of the digits of float64, which is more than an instrument measures.
_MOST_ROUNDING = EPS**0.5


class SavitzkyGolay(BaseStretchTransformer):
    """Smooths or differentiates each row, by fitting a polynomial to each window of features.

    The ends of a row take the polynomials of its first and last windows. A polynomial of up to the
    given order comes out exact. A derivative of so high an order that rounding would spoil it is
    refused. A stretch between holes that is shorter than the window gets one polynomial.

    Parameters
    ----------
    window : int, default=11
        How many neighbouring features each polynomial is fitted to. Odd.
    order : int, default=2
        The degree of the polynomial.
    derivative : int, default=0
        Which derivative to take, per feature step; 0 smooths.
    holes : sequence of int, optional
        The positions of the columns that follow a hole in the axis. Each stretch between holes is
        treated on its own. By default they are found from the names of a data frame's columns.

    Attributes
    ----------
    stretches_ : ndarray of shape (n_stretches, 2)
        The first column of each stretch, and the one after its last.

    Examples
    --------
    >>> SavitzkyGolay(3, 2, derivative=1).fit_transform([[1, 4, 9, 16]]).round(6)
    array([[2., 4., 6., 8.]])
    """

    def __init__(
        self,
        window: int = 11,
        order: int = 2,
        derivative: int = 0,
        *,
        holes: Sequence[int] | None = None,
    ) -> None:
        self.window = window
        self.order = order
        self.derivative = derivative
        self.holes = holes

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Note the number and the names of the features, and the stretches between holes."""
        self.__dict__.pop("_given_weights", None)
        return super().fit(X)

    def _check_arguments(self, n_features: int) -> None:
        window, order, derivative = values = self.window, self.order, self.derivative
        whole = all(isinstance(value, Integral) for value in values)
        if not (whole and 0 <= derivative <= order < window and window % 2):
            raise ValueError(
                "Savitzky-Golay needs an odd window, and 0 ≤ derivative ≤ order < window; not "
                f"window {window}, order {order} and derivative {derivative}."
            )
        if window > n_features:
            raise ValueError(
                f"The window of {window} is wider than a row: X has {n_features} feature(s)."
            )
        if derivative and not hasattr(self, "_given_weights"):
            _require_exact(window, order, derivative)

    def _weights(self, width: int) -> tuple[Floats, Floats]:
        """Column k has the weights that give point k of a window; and what a flat row of 1 gives.

        The window is no wider than the stretch. A model file may hold the weights that the model
        was trained with.
        """
        if hasattr(self, "_given_weights"):
            return self._given_weights, self._given_weights.sum(axis=0)
        window = min(self.window, width)
        basis, derived = _polynomials(window, min(self.order, window - 1), self.derivative)
        return basis.T @ derived, np.full(window, float(not self.derivative))

    def _apply_to_stretch(self, rows: Array) -> Array:
        window, half, width = self.window, self.window // 2, rows.shape[1]
        weights, flat = self._weights(width)
        # Without its level a flat row stays exactly flat, and a later step finds no noise to scale.
        levels = rows[:, :1]
        rows = rows - levels
        if width <= window:
            return rows @ weights + levels * flat
        found = correlate1d(rows, weights[:, half], axis=1) + levels * flat[half]
        found[:, :half] = rows[:, :window] @ weights[:, :half] + levels * flat[:half]
        found[:, width - half :] = (
            rows[:, -window:] @ weights[:, half + 1 :] + levels * flat[half + 1 :]
        )
        return found

    def _undone(self, rows: Array, changes: Array) -> Array:
        """Integrates. A derivative does not see the level, so most features are taken as right."""
        parts = self._parts(changes)
        for _ in range(self.derivative):
            sums = [np.cumsum(part, axis=1) - part / 2 for part in parts]
            parts = [part - np.median(part, axis=1, keepdims=True) for part in sums]
        return np.hstack(parts)


def _polynomials(window: int, order: int, derivative: int) -> tuple[Floats, Floats]:
    """Give the orthonormal polynomials on a window, one a row, and their wanted derivative.

    Powers of the position are too nearly dependent to fit with. So each polynomial is the position
    times the one before, made orthogonal to all earlier ones, as in Arnoldi's method. The product
    rule carries the derivatives along.
    """
    positions, degrees = np.arange(window) - window // 2, np.arange(1, derivative + 1)[:, None]
    table = np.zeros((order + 1, derivative + 1, window))
    table[0, 0] = window**-0.5
    for degree in range(1, order + 1):
        earlier, new = table[:degree], positions * table[degree - 1]
        new[1:] += degrees * earlier[-1, :-1]
        # The second pass removes what rounding left of the earlier polynomials.
        for _ in range(2):
            new -= np.tensordot(earlier[:, 0] @ new[0], earlier, axes=1)
        table[degree] = new / np.linalg.norm(new[0])
    return table[:, 0], table[:, derivative]


def _require_exact(window: int, order: int, derivative: int) -> None:
    """Refuse a filter whose weights are so large that they blow up the rounding of a row."""
    with np.errstate(over="ignore", invalid="ignore"):
        gain = np.linalg.norm(_polynomials(window, order, derivative)[1], axis=0).max()
    if not gain * EPS * window**0.5 <= _MOST_ROUNDING:
        raise ValueError(
            f"With a window of {window}, derivative {derivative} of a polynomial of order {order} "
            "is lost in rounding at the ends of a row. Lower the order, or widen the window."
        )
