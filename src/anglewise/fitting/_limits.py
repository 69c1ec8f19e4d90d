"""Conformal p-values for each class: how far from it its own held-out rows lay."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from .._arrays import Array, Floats, Integers
from .._labels import class_members
from ..model import Scorer
from . import _tuning as tuning
from ._held_out import HeldOut


def samples_needed(false_alarm: float) -> int:
    """A fresh sample is the farthest of n + 1 with probability 1/(n + 1)."""
    return math.ceil(1 / false_alarm - 1e-9) - 1


@dataclass(frozen=True, eq=False)
class Reference:
    """Held-out scores, ascending, and the p-value of a score just under each.

    `p_values` has one more entry, for a score above all. The rows of a group share one vote.
    """

    scores: Floats
    p_values: Floats
    n_groups: int

    @classmethod
    def of(cls, scores: Floats, groups: Integers) -> Self:
        _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        order = scores.argsort()
        votes_above = np.append(np.cumsum(1 / sizes[group][order][::-1])[::-1], 0.0)
        p_values = np.minimum((votes_above + 1) / (len(sizes) + 1), 1.0)
        return cls(scores[order], p_values, len(sizes))

    def limit(self, false_alarm: float) -> float:
        """The highest score whose p-value is above `false_alarm`; infinite if all are."""
        accepted = np.count_nonzero(self.p_values > false_alarm)
        return np.inf if accepted > len(self.scores) else float(self.scores[accepted - 1])


@dataclass(frozen=True, eq=False)
class Limits:
    """A row's score against a class is a weighted sum of its two distances, and has a limit."""

    scorer: Scorer
    weights: Floats
    limits: Floats

    def scores(self, rows: Array) -> Iterator[tuple[slice, Floats]]:
        for block, found in self.scorer.distances_from_all(rows):
            yield block, self.weights[0] * found.off + self.weights[1] * found.within

    def ratios(self, rows: Array) -> Floats:
        """Each score over its class's limit, of shape (rows, classes). Above 1 is outside."""
        found = np.empty((len(rows), len(self.limits)))
        for block, scores in self.scores(rows):
            found[block] = scores / np.maximum(self.limits, 1e-30)
        return found


class ClassTests:
    """The test of a row against each class on its own.

    Each distance is divided by the class's held-out mean, which puts all classes on one scale. A
    limit from a few rows of one class is erratic, so small classes rank scores among all rows.
    """

    def __init__(
        self, scorer: Scorer, held_out: HeldOut, noise_variance: float, false_alarm: float
    ):
        (off, _, within), n_classes = held_out.own, held_out.n_classes
        codes, groups = held_out.truth, held_out.groups
        off_weights = _weights(off / noise_variance, codes, n_classes) / noise_variance
        weights = np.array([off_weights, _weights(within, codes, n_classes)])
        scores = weights[0, codes] * off + weights[1, codes] * within
        pooled = Reference.of(scores, groups)
        own = [Reference.of(scores[rows], groups[rows]) for rows in class_members(codes, n_classes)]
        enough = tuning.OWN_LIMIT_FACTOR * samples_needed(false_alarm)
        self.references = [one if one.n_groups >= enough else pooled for one in own]
        limits = np.array([reference.limit(false_alarm) for reference in self.references])
        self.limits = Limits(scorer, weights, limits)

    def p_values(self, rows: Array) -> Floats:
        """Shape (rows, classes)."""
        found = np.empty((len(rows), len(self.references)))
        for block, scores in self.limits.scores(rows):
            for code, reference in enumerate(self.references):
                places = np.searchsorted(reference.scores, scores[:, code])
                found[block, code] = reference.p_values[places]
        return found


def _weights(values: Floats, codes: Integers, n_classes: int) -> Floats:
    """One over each class's mean, and over the range that leaves. The values have no unit."""
    # Rows that lie exactly in their subspace leave rounding as the only scale.
    values = values + max(1e-12 * values.mean(), 1e-30)
    counts = np.bincount(codes, minlength=n_classes)
    means = np.bincount(codes, values, n_classes) / counts.clip(1)
    # A class's mean is drawn towards the common one as far as chance explains their differences.
    chance = np.var(values / means[codes])
    real = np.var(np.log(means[counts > 0])) - chance * np.mean(1 / counts[counts > 0])
    prior_rows = np.clip(chance / max(real, 1e-9), 1e-9, tuning.MOST_PRIOR_ROWS)
    means = (counts * means + prior_rows * values.mean()) / (counts + prior_rows)
    low, high = np.quantile(values / means[codes], [0.16, 0.84])
    return 1 / (means * max(high - low, tuning.LEAST_DISTANCE_RANGE))
