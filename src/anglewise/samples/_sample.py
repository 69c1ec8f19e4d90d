"""The first stage: a bounded random sample, for the choices and the out-of-fold figures."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Array, Floats, Integers, row_blocks
from ._rows import Rows

# Choices and out-of-fold figures hardly improve beyond this many rows.
SAMPLE_ROWS = 10_000
# Wide rows get a smaller sample, so that it takes about 130 MB.
_SAMPLE_CELLS = 2**24
# However wide the rows are, fewer would make the choices mostly luck.
_LEAST_SAMPLE_ROWS = 1000
# A rare class is filled up to this many rows, so that it takes part in the choices.
SAMPLE_ROWS_OF_EACH_CLASS = 32


def sample_size(n_features: int, most_rows: int | None = None) -> int:
    most_rows = most_rows or SAMPLE_ROWS
    return min(max(_SAMPLE_CELLS // n_features, _LEAST_SAMPLE_ROWS), most_rows)


def with_random_keys(rows: Rows, seed: Sequence[int]) -> Rows:
    return replace(rows, random_keys=np.random.default_rng(seed).random(len(rows)))


def fixed_random_keys(n_rows: int) -> Floats:
    """For work that takes no seed. Data are often simulated from seed 0, so these are not."""
    return np.random.default_rng([0, 0, 1]).random(n_rows)


def order_by_values(X: Array) -> Integers:
    """An order of the rows that depends on their values alone, and not on the columns' units.

    Whatever is drawn at random in this order is the same however the rows were given.
    """
    lowest_values = np.fmin.reduce(X, axis=0).astype(float)
    blocks = list(row_blocks(len(X), X.shape[1], cells=2**16))
    totals = sum(np.nansum(X[block] - lowest_values, axis=0) for block in blocks)
    scales = np.where(totals > 0, totals, np.inf)
    keys = [np.nansum((X[block] - lowest_values) / scales, axis=1) for block in blocks]
    return np.concatenate(keys).argsort(kind="stable")


def keys_by_values(X: Array) -> Floats:
    """Random keys for work that takes no seed, which do not depend on the order of the rows."""
    return fixed_random_keys(len(X))[order_by_values(X).argsort()]


def in_sample(rows: Rows) -> Array:
    """Which rows belong to the sample. A row left out would be left out of more rows too."""
    assert rows.random_keys is not None
    return stratified_sample(rows.random_keys, rows.codes, sample_size(rows.X.shape[1]))


def uniform_sample(random_keys: Floats, count: int) -> Array:
    """Which rows have the lowest keys: a uniform sample."""
    if len(random_keys) <= count:
        return np.ones(len(random_keys), dtype=bool)
    return random_keys < np.partition(random_keys, count)[count]


def stratified_sample(random_keys: Floats, codes: Integers, count: int) -> Array:
    """The uniform sample, and more rows of each class that has few in it."""
    rare = _places(random_keys, codes) < SAMPLE_ROWS_OF_EACH_CLASS
    return uniform_sample(random_keys, count) | rare


def spread_over_groups(random_keys: Floats, groups: Integers, count: int) -> Array:
    """Marks `count` rows: one of each group first, then in proportion to the groups' sizes."""
    depths = _places(random_keys, groups) / np.bincount(groups)[groups]
    return np.lexsort((random_keys, depths)).argsort() < count


def _places(random_keys: Floats, kinds: Integers) -> Integers:
    """For each row, how many rows of its kind have a lower key."""
    order = np.lexsort((random_keys, kinds))
    places = np.empty(len(kinds), dtype=np.intp)
    places[order] = np.arange(len(order)) - np.searchsorted(kinds[order], kinds[order])
    return places
