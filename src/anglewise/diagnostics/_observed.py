"""What was counted on labelled rows. Nothing here relies on the model being right."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from .._arrays import Array, Integers
from .._intervals import grouped_interval

Outcome = Literal["holds", "worse", "unclear", "no baseline"]

# The classifier holds if the field error is, with confidence, less than this above training's.
TOLERATED_RISE = 0.05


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


def compare(field: Rate, training: Rate | None) -> Outcome:
    """Judge the rise in error by Newcombe's interval for a difference."""
    if training is None:
        return "no baseline"
    rise = field.value - training.value
    if rise > np.hypot(field.value - field.low, training.high - training.value):
        return "worse"
    most = rise + np.hypot(field.high - field.value, training.value - training.low)
    return "holds" if most < TOLERATED_RISE else "unclear"
