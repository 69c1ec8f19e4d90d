"""What one pass over the rows shows without a model, and the sample that it draws."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from ..._arrays import Array, Integers
from ..._column_ranges import ColumnRanges
from ..._devices import joined_rows
from ...fitting import (
    Fingerprints,
    Projection,
    Rows,
    as_samples,
    copy_sets,
    filled_up,
    fixed_random_keys,
    row_hashes,
    sample_size,
)
from ._copies import Copies, listed_copies, replicate_run

# Each call gives all rows anew, in blocks, each with its place among them.
Blocks = Callable[[], Iterable[tuple[Array, slice]]]


class Survey(NamedTuple):
    """`units` number the independent samples of all rows: the groups, or else sets of copies."""

    sample: Rows
    units: Integers
    duplicates: tuple[Copies, ...]
    replicate_run: int | None
    ranges: ColumnRanges


def surveyed(blocks: Blocks, codes: Integers, n_classes: int, groups: Integers | None) -> Survey:
    n_rows, pieces = len(codes), []
    hashes, random_keys = np.empty(n_rows, np.uint64), fixed_random_keys(n_rows)
    for X, place in blocks():
        if not place.start:
            ranges, projection = ColumnRanges.empty(n_classes, X.shape[1]), Projection(X, n_rows)
            kept = filled_up(random_keys, codes, sample_size(X.shape[1]))
        ranges.add(X, codes[place])
        projection.add(X, place)
        hashes[place] = row_hashes(X)
        pieces.append(X if kept[place].all() else X[kept[place]])
    positions, points = np.flatnonzero(kept), projection.points
    sample = Rows(joined_rows(pieces), np.arange(n_classes), codes[kept], positions, n_rows)
    # Coarse values make rows equal by chance.
    is_coarse = Fingerprints.of(sample, n_rows).chance
    sets = np.arange(n_rows) if is_coarse else copy_sets(projection, hashes)
    duplicates = listed_copies(sets, hashes, codes, np.arange(n_rows) if groups is None else groups)
    units = as_samples(sets, codes) if groups is None else groups
    return Survey(sample, units, duplicates, replicate_run(points, codes, units), ranges)
