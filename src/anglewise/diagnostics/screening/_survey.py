"""What one pass over the rows shows without a model: copies, runs of replicates, and a sample."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from ...arrays import Array, Integers, joined_rows
from ...labels import ColumnRanges, class_members
from ...samples import (
    Fingerprints,
    RandomProjection,
    Rows,
    as_samples,
    copy_sets,
    fixed_random_keys,
    row_hashes,
    sample_size,
    stratified_sample,
)

# Labs seldom scan a sample more often than this.
_LONGEST_RUN = 10
# A step within a run must be shorter than a step between two this often.
_SHORTER_SHARE = 0.65
# It must also be beyond chance at this level, which allows for the lengths that are tried.
_RUN_LEVEL = 5e-4
# Each call gives all rows anew, in blocks, each with its place among them.
Scan = Callable[[], Iterable[tuple[Array, slice]]]


@dataclass(frozen=True, eq=False)
class Copies:
    """Rows that are equal or nearly so, and are not all of one group.

    Attributes
    ----------
    rows : ndarray
        Their positions.
    exact : bool
    labels_differ : bool
    """

    rows: Integers
    exact: bool
    labels_differ: bool


def listed_copies(
    sets: Integers, hashes: Array, codes: Integers, groups: Integers
) -> tuple[Copies, ...]:
    """The sets of copies that no group holds together, worst first."""
    labels = np.where(codes < 0, np.nan, codes)
    table = pd.DataFrame({"set": sets, "group": groups, "hash": hashes, "code": labels})
    counts = table[np.bincount(sets)[sets] > 1].groupby("set").nunique()
    counts = counts[counts["group"] > 1]
    members = class_members(counts.index.get_indexer(sets), len(counts))
    found = map(Copies, members, (counts["hash"] == 1).tolist(), (counts["code"] > 1).tolist())
    return tuple(sorted(found, key=lambda one: (-one.labels_differ, -one.exact, one.rows[0])))


def replicate_run(points: Array, codes: Integers, groups: Integers) -> int | None:
    """The length of the runs of like rows that the table comes in, if groups do not hold them."""
    steps = np.flatnonzero((codes[1:] == codes[:-1]) & (groups[1:] != groups[:-1]))[:10_000]
    lengths = np.linalg.norm(points[steps + 1] - points[steps], axis=1)
    p_values = {}
    for run in range(2, _LONGEST_RUN + 1):
        phases = (steps + 1) % run
        between = lengths[phases == 0]
        within = [lengths[phases == k] for k in range(1, run)]
        if between.size and all(map(len, within)):
            test = stats.mannwhitneyu(between, np.concatenate(within), alternative="greater")
            share = test.statistic / len(between) / (len(lengths) - len(between))
            # A fault in every tenth row makes two long steps, and replicates make only one.
            medians = list(map(np.median, within))
            if share > _SHORTER_SHARE and 2 * max(medians) < min(medians) + np.median(between):
                p_values[run] = test.pvalue, -share
    best = min(p_values, key=lambda run: p_values[run], default=None)
    return best if best and p_values[best][0] < _RUN_LEVEL else None


class Survey(NamedTuple):
    """`units` number the independent samples of all rows: the groups, or else sets of copies."""

    sample: Rows
    units: Integers
    duplicates: tuple[Copies, ...]
    replicate_run: int | None
    ranges: ColumnRanges


def surveyed(blocks: Scan, codes: Integers, n_classes: int, groups: Integers | None) -> Survey:
    n_rows = len(codes)
    pieces = []
    hashes = np.empty(n_rows, np.uint64)
    random_keys = fixed_random_keys(n_rows)
    for X, place in blocks():
        if not place.start:
            ranges = ColumnRanges.empty(n_classes, X.shape[1])
            projection = RandomProjection(X, n_rows)
            kept = stratified_sample(random_keys, codes, sample_size(X.shape[1]))
        ranges.add(X, codes[place])
        projection.add(X, place)
        hashes[place] = row_hashes(X)
        pieces.append(X if kept[place].all() else X[kept[place]])
    positions = np.flatnonzero(kept)
    points = projection.points
    sample = Rows(joined_rows(pieces), np.arange(n_classes), codes[kept], positions, n_rows)
    # Coarse values make rows equal by chance.
    is_coarse = Fingerprints.of(sample, n_rows).chance
    sets = np.arange(n_rows) if is_coarse else copy_sets(projection, hashes, codes)
    duplicates = listed_copies(sets, hashes, codes, np.arange(n_rows) if groups is None else groups)
    units = as_samples(sets, codes) if groups is None else groups
    return Survey(sample, units, duplicates, replicate_run(points, codes, units), ranges)
