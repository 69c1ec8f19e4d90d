"""What was counted on labelled rows. Nothing here relies on the model being right."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Integers, one_for_each_row, to_host
from ..estimators import FittedModel
from ..labels import filled_labels, grouped_interval, is_labelled, proportion_interval
from ..novelty import HeldOut

Outcome = Literal["holds", "worse", "unclear", "no baseline"]

# The classifier holds if the field error is, with confidence, less than this above training's.
TOLERATED_RISE = 0.05
# A row's error is taken to vary at least as it does at a rate of 1%, since that is divided by.
_LEAST_VARIANCE = 0.01
# Nobody is asked for more further samples than this.
_MOST_FURTHER = 5000
# The probabilities of two classes are called close within this ratio. Beyond it, the likelier class
# fits clearly better.
CLOSE_ODDS = 3


@dataclass(frozen=True)
class Rate:
    """A share of rows, with its 95% interval. The interval counts groups, not rows."""

    value: float
    low: float
    high: float
    n_rows: int
    n_groups: int

    @classmethod
    def of(cls, marked: Array, groups: Integers) -> Self | None:
        """The share of the rows that are marked; None without rows."""
        if not len(marked):
            return None
        low, high = grouped_interval(marked, groups)
        return cls(float(marked.mean()), low, high, len(marked), len(np.unique(groups)))

    @classmethod
    def of_held_out(cls, held_out: HeldOut) -> Self:
        """The out-of-fold error, corrected for the choice of settings."""
        error = held_out.error
        groups = held_out.groups
        # The correction is as uncertain as it is large, which widens the interval.
        n = 1 / (
            1 / held_out.effective_size
            + held_out.optimism**2 / max(error * (1 - error), _LEAST_VARIANCE)
        )
        low, high = proportion_interval(error * n, n)
        return cls(error, low, high, len(held_out), len(np.unique(groups)))

    def at_size(self, n_groups: int) -> Self:
        """The same share, as so many independent samples would show it."""
        low, high = proportion_interval(self.value * n_groups, n_groups)
        return replace(self, low=low, high=high, n_rows=n_groups, n_groups=n_groups)

    @property
    def counts(self) -> str:
        """As "1 of 49"."""
        return f"{round(self.value * self.n_rows):,} of {self.n_rows:,}"

    def complement(self) -> Self:
        """The share of the other rows."""
        return replace(self, value=1 - self.value, low=1 - self.high, high=1 - self.low)


def chance_accuracy(actual: Array, predicted: Array) -> float:
    """That of guessing at random, from the number of rows in each class and given to each."""
    return float(actual @ predicted / (actual.sum() * predicted.sum()))


def is_like_guessing(accuracy: Rate, chance: float) -> bool:
    """The settings were chosen on these rows, which flatters by about the interval's margin."""
    return accuracy.low - (accuracy.value - accuracy.low) <= chance


def compare(field: Rate | None, training: Rate | None) -> Outcome:
    """Judge the rise in error by Newcombe's interval for a difference."""
    if training is None:
        return "no baseline"
    if field is None:
        return "unclear"
    rise = field.value - training.value
    if rise > np.hypot(field.value - field.low, training.high - training.value):
        return "worse"
    most = rise + np.hypot(field.high - field.value, training.value - training.low)
    return "holds" if most < TOLERATED_RISE else "unclear"


def further_samples(rate: Rate, settles: Callable[[Rate], bool]) -> int | None:
    """About how many more samples settle a question, if their share stays as it is."""
    counts = np.geomspace(10, _MOST_FURTHER, 80)
    for count in np.unique([int(float(f"{one:.2g}")) for one in counts]).tolist():
        if settles(rate.at_size(rate.n_groups + count)):
            return int(count)
    return None


def coded_labels(
    fitted: FittedModel, y: ArrayLike | None, n_rows: int
) -> tuple[Array | None, Array, Integers]:
    """The labels, if there are any; which rows have one; and their codes."""
    if y is None or not (labelled := is_labelled(to_host(y))).any():
        return None, np.zeros(n_rows, dtype=bool), np.full(n_rows, -1)
    labels = one_for_each_row(filled_labels(to_host(y), labelled), n_rows, "y")
    codes = fitted.codes_of(labels)
    if not labelled.all():
        labels = np.where(labelled, labels.astype(object), np.array(None))
    return labels, labelled, np.where(labelled, codes, -1)
