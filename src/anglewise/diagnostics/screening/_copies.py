"""The copies and the runs of replicates that `screen` reports."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from ..._arrays import Array, Integers
from ..._labels import class_members

# Runs of replicates are up to so long. A step within one must be shorter than a step between two
# this often, and beyond chance at this level.
_LONGEST_RUN, _SHORTER_SHARE, _RUN_LEVEL = 10, 0.65, 5e-4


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
    lengths, p_values = np.linalg.norm(points[steps + 1] - points[steps], axis=1), {}
    for run in range(2, _LONGEST_RUN + 1):
        phases = (steps + 1) % run
        between, within = lengths[phases == 0], [lengths[phases == k] for k in range(1, run)]
        if between.size and all(map(len, within)):
            test = stats.mannwhitneyu(between, np.concatenate(within), alternative="greater")
            share = test.statistic / len(between) / (len(lengths) - len(between))
            # A fault in every tenth row makes two long steps, and replicates make only one.
            medians = list(map(np.median, within))
            if share > _SHORTER_SHARE and 2 * max(medians) < min(medians) + np.median(between):
                p_values[run] = test.pvalue, -share
    best = min(p_values, key=lambda run: p_values[run], default=None)
    return best if best and p_values[best][0] < _RUN_LEVEL else None
