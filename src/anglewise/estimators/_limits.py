"""Conformal limits: how far from a class its own held-out rows lay."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from .._arrays import Array, Floats, Integers
from ..model import SubspaceModel
from ..model._distances import distances_from_all
from ..model._labels import class_members
from ._out_of_fold import CrossValidation


def samples_needed(false_alarm: float) -> int:
    """A fresh sample is the farthest of n + 1 with probability 1/(n + 1)."""
    return math.ceil(1 / false_alarm - 1e-9) - 1


@dataclass(frozen=True, eq=False)
class Reference:
    """The held-out scores of a class, ascending, and the p-value of a score just under each.

    A score adds the two distances, each over its held-out standard deviation. `p_values` has one
    more entry, for a score above all. The rows of a group share one vote.
    """

    weights: tuple[float, float]
    scores: Floats
    p_values: Floats
    n_groups: int

    @classmethod
    def of(cls, off: Floats, within: Floats, groups: Integers) -> Self:
        # Rows that lie exactly in their subspace leave rounding as the only scale.
        weights = 1 / max(off.std(), 1e-30), 1 / within.std() if within.std() else 0.0
        scores = weights[0] * off + weights[1] * within
        _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        order = scores.argsort()
        votes_above = np.append(np.cumsum(1 / sizes[group][order][::-1])[::-1], 0.0)
        p_values = np.minimum((votes_above + 1) / (len(sizes) + 1), 1.0)
        return cls(weights, scores[order], p_values, len(sizes))

    def limit(self, false_alarm: float) -> float:
        """The highest score whose p-value is above `false_alarm`; infinite if all are."""
        accepted = np.count_nonzero(self.p_values > false_alarm)
        return np.inf if accepted > len(self.scores) else float(self.scores[accepted - 1])


class Limits:
    """A reference for each class. One with too few samples for the rate uses those of all."""

    def __init__(
        self, model: SubspaceModel, validation: CrossValidation, false_alarm: float
    ) -> None:
        off, _, within = validation._own
        groups, self.needed = validation._groups, samples_needed(false_alarm)
        self.pooled = Reference.of(off, within, groups)
        self.references = [
            Reference.of(off[rows], within[rows], groups[rows])
            if len(set(groups[rows].tolist())) >= self.needed
            else self.pooled
            for rows in class_members(validation._truth, len(model.classes))
        ]
        self.limits = np.array([reference.limit(false_alarm) for reference in self.references])
        self.weights = np.array([reference.weights for reference in self.references]).T
        self._model, self._false_alarm = model, false_alarm

    @property
    def shortfall(self) -> str | None:
        """Why no row can be rejected at this rate, if none can."""
        if self.pooled.n_groups >= self.needed:
            return None
        return (
            f"A false-alarm rate of {self._false_alarm:g} needs at least {self.needed:,} held-out "
            f"samples, and there are {self.pooled.n_groups:,}; replicates count once. The lowest "
            f"rate that these support is {1 / (self.pooled.n_groups + 1):.3g}."
        )

    def p_values(self, rows: Array) -> Floats:
        """Shape (rows, classes)."""
        found = np.empty((len(rows), len(self.references)))
        for block, scores in self._scores(rows):
            for code, reference in enumerate(self.references):
                places = np.searchsorted(reference.scores, scores[:, code])
                found[block, code] = reference.p_values[places]
        return found

    def ratios(self, rows: Array) -> Floats:
        """Each score over its class's limit, of shape (rows, classes). Above 1 is outside."""
        found = np.empty((len(rows), len(self.references)))
        for block, scores in self._scores(rows):
            found[block] = scores / np.maximum(self.limits, 1e-30)
        return found

    def _scores(self, rows: Array) -> Iterator[tuple[slice, Floats]]:
        for block, found in distances_from_all(self._model, rows):
            yield block, self.weights[0] * found.off + self.weights[1] * found.within
