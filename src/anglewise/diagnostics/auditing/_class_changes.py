"""Which classes have moved or turned, beyond what so few rows would show by chance."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from ...arrays import Array, Floats, Integers, evenly_spaced
from ...fitting import Subspaces
from ...model import Distances

# The chance that any class at all is wrongly called changed, for each of the two tests.
_LEVEL = 0.025
# Classes of one fit differ by a few degrees, and a smaller rise means nothing in practice.
_LEAST_TURN = np.radians(2)
# Nor does a shift under this share of the rows' spread.
_LEAST_SHIFT = 0.1
# So many rows of a class settle both tests.
_MOST_ROWS = 2000


@dataclass(frozen=True)
class Change:
    """How a class's field rows differ from its training rows. None where rows are too few.

    Attributes
    ----------
    shift : float or None
        The distance between the two means, less what chance gives, in units of the rows' spread.
    angle, expected_angle : float or None
        The mean angle between a row and the training subspace: in the field, and for held-out
        training rows. More noise widens it, as a turn does.
    moved, turned : bool or None
        Whether the shift, or the rise in angle, is beyond chance.
    """

    shift: float | None = None
    moved: bool | None = None
    angle: float | None = None
    expected_angle: float | None = None
    turned: bool | None = None


def change_of(
    linear: Subspaces, code: int, rows: Array, groups: Integers, baseline: bool
) -> Change:
    """Compare the field rows of one class with what the fit remembers of it."""
    model = linear.model
    level = _LEVEL / len(linear.model.classes)
    rows = evenly_spaced(rows, _MOST_ROWS)
    groups = evenly_spaced(groups, _MOST_ROWS)
    if len(np.unique(groups)) < 2:
        return Change()
    gaps = linear.scorer.whitened(rows - linear.summary.means[code])
    shift, p_value = _shift(linear, code, group_means(gaps, groups) / np.sqrt(model.noise_variance))
    moved = bool(p_value < level and shift > _LEAST_SHIFT)
    known = linear.held_out
    if not baseline or known is None or not model.bases[code].size:
        return Change(shift, moved)
    held = known.truth == code
    before = group_means(Distances(*known.own[held, 0].T).angles, known.groups[held])
    if model.centered:
        rows = rows - rows.mean(axis=0, dtype=np.float64) + linear.summary.means[code]
    distances = linear.model._meter.from_chosen(rows, np.full(len(rows), code))
    after = group_means(distances.angles, groups)
    if len(before) < 2:
        return Change(shift, moved, float(after.mean()))
    rise = after.mean() - before.mean()
    # A few field rows can agree by luck, so they get at least the held-out rows' variance. Those
    # sit in each other's training folds, which makes their mean vary more than it seems to.
    variance = max(after.var(ddof=1), before.var(ddof=1)) / (len(after) - model.centered)
    variance += 2 * before.var(ddof=1) / len(before)
    critical = stats.t.isf(level, len(after) + len(before) - 2)
    turned = rise > max(critical * np.sqrt(variance), _LEAST_TURN)
    return Change(shift, moved, float(after.mean()), float(before.mean()), bool(turned))


def group_means(values: Floats, groups: Integers) -> Floats:
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    sums = np.zeros((len(sizes), *values.shape[1:]))
    np.add.at(sums, group, values)
    return (sums.T / sizes).T


def _shift(linear: Subspaces, code: int, gaps: Floats) -> tuple[float, float]:
    """The shift of the mean, and its p-value by Dempster's test for many dimensions.

    The gaps are in standard deviations of the noise, so that their fourth powers stay in range.
    """
    model = linear.model
    n = len(gaps)
    mean = gaps.mean(axis=0)
    deviations = gaps - mean
    gram = deviations @ deviations.T if n < gaps.shape[1] else deviations.T @ deviations
    modelled = np.ones(model.n_features)
    modelled[: len(model.variances[code])] += model.variances[code] / model.noise_variance
    spread = max(np.trace(gram) / (n - 1), 1e-6)
    # The spread fills about this many dimensions. Of two estimates, the lower is the safer.
    dimensions = modelled.sum() ** 2 / (modelled**2).sum()
    if n > 2:
        squares = (np.square(gram).sum() - np.trace(gram) ** 2 / (n - 1)) / ((n + 1) * (n - 2))
        dimensions = np.clip(spread**2 / max(squares, 1e-12 * spread**2), 1, dimensions)
    chance = spread * (1 / n + 1 / max(linear.sample_counts[code], 1))
    p_value = stats.f.sf(mean @ mean / chance, dimensions, dimensions * (n - 1))
    return float(np.sqrt(max(mean @ mean - chance, 0) / spread)), float(p_value)
