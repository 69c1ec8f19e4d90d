"""Putting spectra on another grid. Nothing is extrapolated, and no hole is bridged."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Array, Floats
from ._axis import Axis, axis_in

# Points closer than this share of a step are one point. It covers axes stored as float32.
_SAME_POINT = 0.02
# However coarsely names are rounded, a point stays nearer to its twin than to the next one.
_MOST_ROUNDING = 0.45
# Of points that were rounded, this share stay neighbours; the rest allows for ranges cut out.
_NEIGHBOURS = 0.85
# A step is a hole if it is this many times the steps near it; one missing point makes it 2.
_HOLE = 1.75
# So many steps on each side count as near, which lets the spacing change slowly along the axis.
_STEPS_EACH_SIDE = 8


@dataclass(frozen=True, eq=False)
class Resampling:
    """Each new column lies between the old columns `left` and `right`, `share` of the way.

    `missing` marks those that the old columns do not cover.
    """

    left: Array
    right: Array
    share: Floats
    missing: Array

    @property
    def interpolates(self) -> bool:
        return bool(self.share[~self.missing].any())

    def __call__(self, rows: Array) -> Floats:
        with np.errstate(all="ignore"):
            return np.asarray(
                rows[:, self.left] * (1 - self.share) + rows[:, self.right] * self.share
            )


def resampling(given: Axis, wanted: Axis) -> Resampling:
    """The linear interpolation from the positions of one axis to the points of another."""
    order = np.argsort(given.values)
    points = given.values[order]
    positions = given.positions[order]
    steps = np.diff(points)
    left = np.clip(np.searchsorted(points, wanted.values) - 1, 0, len(steps) - 1)
    share = (wanted.values - points[left]) / steps[left]
    nearest = left + (share > 0.5)
    distances = abs(wanted.values - points[nearest])
    holes = _holes(steps)
    step = np.where(holes, np.median(steps), steps)[left]
    outside = (share < 0) | (share > 1) | holes[left]
    rounding = max(given.rounding, wanted.rounding)
    near = distances <= np.minimum(rounding * (1 + 1e-6), _MOST_ROUNDING * step)
    # A finer grid has a point near every other; and a shift by just half a unit is no rounding.
    rounded = (
        (near | outside).all()
        and near.sum() > 1
        and np.mean(abs(np.diff(nearest[near])) == 1) >= _NEIGHBOURS
        and distances.min() < rounding * (1 - 1e-6)
    )
    same = (distances <= _SAME_POINT * step) | (near & rounded)
    return Resampling(
        positions[np.where(same, nearest, left)],
        positions[np.where(same, nearest, left + 1)],
        np.where(same, 0.0, share),
        outside & ~same,
    )


def holes_in(names: Sequence[str]) -> tuple[int, ...]:
    """The positions of the columns that follow a hole, if the names are those of an axis."""
    axis = axis_in(names)
    if axis is None:
        return ()
    steps = abs(np.diff(axis.values))
    # Rounding the names can turn steps of 1.05 into ones of 1, with a 2 now and then.
    beyond_rounding = steps > steps.min() + 2 * axis.rounding * (1 + 1e-6)
    return tuple(axis.positions[1:][_holes(steps) & beyond_rounding].tolist())


def _holes(steps: Floats) -> Array:
    windows = sliding_window_view(np.pad(steps, _STEPS_EACH_SIDE), 2 * _STEPS_EACH_SIDE + 1)
    # The largest may be the step itself, and the next another hole.
    usual = np.maximum(np.sort(windows, axis=1)[:, -3], steps.min())
    return np.asarray(steps > _HOLE * usual)
