"""The tests behind the drift alarm. Each compares field rows with held-out training rows."""

import numpy as np
from scipy import stats

from .._arrays import Array, Floats, Integers
from .._intervals import effective_size
from ..fitting import HeldOut
from ..model import Distances

# Held-out rows sit in each other's training folds, which about doubles the variance of their mean.
_DEPENDENCE = 2.0
# Held-out rows were measured by models fitted to fewer rows. That puts them further off the
# subspace, which is safe, but can move their other distances either way by about this mean rank.
_ALLOWANCES = np.array([0.0, 0.1, 0.05])
# How the test's level is shared between the three measures.
_LEVEL_SHARES = np.array([0.5, 0.25, 0.25])
# Far rows are counted beyond the farthest held-out row, and beyond these shares of them.
_FAR_SHARES = np.array([0.0, 0.02, 0.05, 0.1])
# Classes differ in their share of far rows. The common share counts for so many rows of a class.
_COMMON_SHARE_ROWS = 50


def measures(found: Distances) -> Floats:
    """Further off the subspace, at a wider angle to it, or further out within it."""
    return np.column_stack([found.off, found.angles, found.within])


def ranks_among(values: Floats, reference: Floats) -> Floats:
    """The share of the reference under each value, column by column; a tie counts half."""
    columns = [
        np.searchsorted(known, new, "left") + np.searchsorted(known, new, "right")
        for known, new in zip(np.sort(reference, axis=0).T, values.T, strict=True)
    ]
    return np.column_stack(columns) / (2 * len(reference))


def rank_p_value(
    ranks: Floats, groups: Integers, held_groups: Integers, influence: Floats | None = None
) -> float:
    """Wilcoxon's test on each measure, with the rows of a group taken to move together."""
    variance = 1 / effective_size(groups) + _DEPENDENCE / effective_size(held_groups, influence)
    excess = ranks.mean(axis=0) - 0.5 - _ALLOWANCES
    return float(min((stats.norm.sf(excess / np.sqrt(variance / 12)) / _LEVEL_SHARES).min(), 1))


class FarRows:
    """Tests for too many rows with a high novelty score. Mean ranks hardly notice a minority.

    The true share beyond the k-th farthest of m held-out rows follows Beta(k, m + 1 − k), so the
    count among fresh rows is beta-binomial, whatever the distribution of the scores.
    """

    def __init__(self, held_scores: Floats, held: HeldOut) -> None:
        places = np.unique((_FAR_SHARES * len(held)).astype(int))
        self._thresholds = np.sort(held_scores)[::-1][places]
        self._held_far = held_scores[:, None] >= self._thresholds
        self._n_samples, self._row_weight = held.effective_size, held.effective_size / len(held)
        self._shares = (places * self._row_weight + 1) / (self._n_samples + 1)

    def overall(self, scores: Floats, groups: Integers) -> float:
        return self._p_value(scores, groups, self._shares, self._n_samples + 1)

    def in_class(self, scores: Floats, groups: Integers, held_members: Integers) -> float:
        """For the rows that were given one class, where the strangers of one kind gather."""
        common = 1 / (1 / _COMMON_SHARE_ROWS + 1 / self._n_samples)
        far = common * self._shares + self._row_weight * self._held_far[held_members].sum(axis=0)
        size = common + self._row_weight * len(held_members)
        return self._p_value(scores, groups, far / size, size)

    def _p_value(self, scores: Floats, groups: Integers, shares: Floats, size: float) -> float:
        n = round(effective_size(groups))
        near = np.round(n * (scores[:, None] <= self._thresholds).mean(axis=0))
        if (near >= n * (1 - shares)).all():
            return 1.0
        return float(stats.betabinom.cdf(near, n, size * (1 - shares), size * shares).min())


def proportions_p_value(sides: list[tuple[Integers, Integers]], n_classes: int) -> float:
    """The chi-squared test of the predicted classes; each side has their codes, and groups."""
    counts: Array = np.array(
        [
            np.bincount(codes, minlength=n_classes) / len(codes) * effective_size(groups)
            for codes, groups in sides
        ]
    )
    return float(stats.chi2_contingency(counts[:, counts.any(axis=0)]).pvalue)
