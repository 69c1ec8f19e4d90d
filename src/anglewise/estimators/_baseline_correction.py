"""Removing the slowly varying background from under the peaks of a spectrum."""

from collections.abc import Sequence
from numbers import Real

import numpy as np

from .._arrays import Array
from ._stretches import BaseStretchTransformer

# The weight of a point above the baseline. It is pybaselines' default, and suits upward peaks.
_PEAK_WEIGHT = 0.01
# Rounding moves the baseline of a straight line by 0.02% of its range here, and by 2% at 1e12.
_MOST_SMOOTHNESS = 1e10
# The penalty is on second differences, and a row of fewer points has none.
_LEAST_FEATURES = 3


class BaselineCorrection(BaseStretchTransformer):
    """Subtracts from each row a smooth baseline, found by asymmetric least squares.

    The baseline is that of `pybaselines.Baseline.asls`. Peaks must point up, as they do in
    absorbance and Raman spectra. A flat or straight row becomes zero.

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
        corrected, fitter = rows - rows[:, :1], Baseline(check_finite=False)
        for row in corrected:
            row -= fitter.asls(row, lam=float(self.smoothness), p=_PEAK_WEIGHT)[0]
        return corrected
