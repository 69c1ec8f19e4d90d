"""Steps that look at neighbouring columns, and so must stop at each hole in the axis."""

import copy
from abc import abstractmethod
from collections.abc import Sequence
from itertools import pairwise
from numbers import Integral, Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import correlate1d

from ..arrays import EPS, Array, Floats
from ._preprocessing import BaseRowTransformer

# A filter must keep half of the digits of float64, which is more than an instrument measures.
_MOST_ROUNDING = EPS**0.5
# The weight of a point above the baseline. It is pybaselines' default, and suits upward peaks.
_PEAK_WEIGHT = 0.01
# Rounding moves the baseline of a straight line by 0.02% of its range here, and by 2% at 1e12.
_MOST_SMOOTHNESS = 1e10
# The penalty is on second differences, and a row of fewer points has none.
_LEAST_FEATURES = 3


class BaseStretchTransformer(BaseRowTransformer):
    """A subclass says in `_apply_to_stretch` what becomes of columns with no hole between them."""

    holes: Sequence[int] | None

    @abstractmethod
    def _apply_to_stretch(self, rows: Array) -> Array: ...

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Note the number and the names of the features, and the stretches between holes."""
        super().fit(X)
        holes = getattr(self, "_holes", ()) if self.holes is None else self.holes
        self.stretches_ = _stretches(holes, self.n_features_in_)
        return self

    def transform(self, X: ArrayLike) -> Array:
        """The transformed rows, of the same shape. Without a fit, the holes are those of `X`."""
        if hasattr(self, "stretches_"):
            return super().transform(X)
        return copy.copy(self).fit(X).transform(X)

    def _apply(self, rows: Array) -> Array:
        parts = [self._apply_to_stretch(part) for part in self._parts(rows)]
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    def _parts(self, rows: Array) -> list[Array]:
        return [rows[:, start:stop] for start, stop in self.stretches_.tolist()]


def _stretches(holes: Sequence[int], n_features: int) -> Array:
    edges = [0, *np.ravel(holes).tolist(), n_features]
    if not all(isinstance(stop, int) and start < stop for start, stop in pairwise(edges)):
        raise ValueError(
            f"holes must be rising positions of columns, from 1 to {n_features - 1}; not {holes!r}."
        )
    return np.array(list(pairwise(edges)))


class SavitzkyGolay(BaseStretchTransformer):
    """Smooths or differentiates each row, by fitting a polynomial to each window of features.

    It is the filter of Savitzky and Golay (1964): each value becomes that of the least-squares
    polynomial of its window, or of a derivative of that.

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
        window = self.window
        half = self.window // 2
        width = rows.shape[1]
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
    positions = np.arange(window) - window // 2
    degrees = np.arange(1, derivative + 1)[:, None]
    table = np.zeros((order + 1, derivative + 1, window))
    table[0, 0] = window**-0.5
    for degree in range(1, order + 1):
        earlier = table[:degree]
        new = positions * table[degree - 1]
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


class BaselineCorrection(BaseStretchTransformer):
    """Subtracts from each row a smooth baseline, found by asymmetric least squares.

    The baseline z of a row x minimises Σ w (x − z)² + λ Σ (Δ²z)², where w is 0.01 above z and 0.99
    below. It is Eilers's method, as in `pybaselines.Baseline.asls`. Peaks must point up, as they do
    in absorbance and Raman spectra. A flat or straight row becomes zero.

    Parameters
    ----------
    smoothness : float, default=1e6
        The penalty λ on the baseline's second differences, up to 1e10. Raise it if the baseline
        eats into wide peaks. Twice as many points over the same range need 16 times as much.
    holes : sequence of int, optional
        The positions of the columns that follow a hole in the axis. Each stretch between holes is
        treated on its own. By default they are found from the names of a data frame's columns.

    Attributes
    ----------
    stretches_ : ndarray of shape (n_stretches, 2)
        The first column of each stretch, and the one after its last.

    Examples
    --------
    >>> slope_and_peak = np.arange(50.0) + 10 * (np.arange(50) == 20)
    >>> BaselineCorrection().fit_transform([slope_and_peak])[0, 19:22].round().astype(int)
    array([ 0, 10,  0])
    """

    def __init__(self, smoothness: float = 1e6, *, holes: Sequence[int] | None = None) -> None:
        self.smoothness = smoothness
        self.holes = holes

    def _check_arguments(self, n_features: int) -> None:
        if not (isinstance(self.smoothness, Real) and 0 < self.smoothness <= _MOST_SMOOTHNESS):
            raise ValueError(
                "The smoothness of a baseline must be a number above 0 and up to "
                f"{_MOST_SMOOTHNESS:g}, such as 1e6; not {self.smoothness!r}."
            )

    def _apply_to_stretch(self, rows: Array) -> Array:
        from pybaselines import Baseline  # Importing it would slow every command down.

        if rows.shape[1] < _LEAST_FEATURES:
            return np.zeros_like(rows)
        # Without its level a flat row stays exactly flat, and a later step finds no noise to scale.
        corrected = rows - rows[:, :1]
        fitter = Baseline(check_finite=False)
        for row in corrected:
            row -= fitter.asls(row, lam=float(self.smoothness), p=_PEAK_WEIGHT)[0]
        return corrected
