"""Groups, which are the independent samples, and the intervals that count them."""

import re

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from ..arrays import Array, Floats, Integers, one_for_each_row
from ._labels import unicode_normalized

_ZERO_FRACTION = re.compile(r"(?<=[0-9])[.,]0+$")
CONFIDENCE = 0.95


def group_hashes(groups: ArrayLike, n_rows: int) -> Array:
    """A hash of each row's group. The groups 1, 1.0 and "1" are the same."""
    codes, distinct = pd.factorize(one_for_each_row(groups, n_rows, "groups"))
    if (codes < 0).any():
        raise ValueError(f"groups has no value at row {np.argmin(codes)} (counting from 0).")
    names = [_ZERO_FRACTION.sub("", unicode_normalized(name)) for name in distinct.tolist()]
    return pd.util.hash_array(np.array(names, dtype=object), categorize=False)[codes]


def group_numbers(groups: ArrayLike | None, n_rows: int) -> Integers:
    """A number from 0 for each row's independent sample: its group, or else the row itself."""
    if groups is None:
        return np.arange(n_rows)
    return pd.factorize(group_hashes(groups, n_rows))[0]


def distinct_groups(groups: ArrayLike, n_rows: int) -> tuple[Array, Integers]:
    """The groups as first spelt, sorted if they can be; and each row's position among them."""
    given = one_for_each_row(groups, n_rows, "groups")
    _, first, numbers = np.unique(group_numbers(given, n_rows), True, True)
    ranks, distinct = pd.factorize(given[first], sort=True)
    return distinct, ranks[numbers]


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
