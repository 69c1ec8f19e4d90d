"""Confidence intervals for error rates."""

import numpy as np
from scipy.special import betaincinv

from ._arrays import Array, Floats, Integers

CONFIDENCE = 0.95


def proportion_interval(count: float, total: float) -> tuple[float, float]:
    """The Clopper-Pearson interval. The counts may be effective ones, and so not whole."""
    tail = (1 - CONFIDENCE) / 2
    low = betaincinv(count, total - count + 1, tail) if count > 0 else 0.0
    high = betaincinv(count + 1, total - count, 1 - tail) if count < total else 1.0
    return float(low), float(high)


def effective_size(groups: Array, weights: Floats | None = None) -> float:
    """Kish's number of independent samples: groups of unequal size or weight count for less."""
    totals = np.bincount(np.unique(groups, return_inverse=True)[1], weights).astype(float)
    return float(totals.sum() ** 2 / np.square(totals).sum())


def grouped_interval(wrong: Array, groups: Integers) -> tuple[float, float]:
    """The interval for the share of wrong rows, when the rows of a group may all fail together.

    Each group counts once at most.
    """
    effective = effective_size(groups)
    return proportion_interval(wrong.mean() * effective, effective)
