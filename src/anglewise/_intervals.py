"""Confidence intervals for error rates."""

import numpy as np
from scipy.special import betaincinv

from ._arrays import Array, Integers

CONFIDENCE = 0.95


def proportion_interval(count: float, total: float) -> tuple[float, float]:
    """The Clopper-Pearson interval. The counts may be effective ones, and so not whole."""
    tail = (1 - CONFIDENCE) / 2
    low = betaincinv(count, total - count + 1, tail) if count > 0 else 0.0
    high = betaincinv(count + 1, total - count, 1 - tail) if count < total else 1.0
    return float(low), float(high)


def grouped_interval(wrong: Array, groups: Integers) -> tuple[float, float]:
    """The interval for the share of wrong rows, when the rows of a group may all fail together.

    Each group counts once. Groups of unequal size count for less, by Kish's effective number.
    """
    sizes = np.unique(groups, return_counts=True)[1]
    effective = len(groups) ** 2 / np.square(sizes).sum()
    return proportion_interval(wrong.mean() * effective, effective)
