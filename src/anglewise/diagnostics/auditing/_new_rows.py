"""Rates on new rows. Those that the model was trained on cannot show how it does on others."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ...arrays import Array, Integers
from ...labels import class_members
from ...samples import Fingerprints
from .._rates import Rate


@dataclass(frozen=True)
class Seen:
    """The rows of an audit that equal training rows.

    Attributes
    ----------
    n_recognised : int
    by_chance : bool
        Whether coarse values explain that many. All rows then count as new.
    n_rows : int
        Those that are set aside: the recognised rows and their replicates.
    n_hidden : int
        How many more may be training rows, if the model file has fingerprints of only a sample.
    """

    n_recognised: int
    by_chance: bool
    n_rows: int
    n_hidden: int


def find_seen(
    fingerprints: Fingerprints | None, recognised: Array, groups: Integers
) -> tuple[Seen | None, Array]:
    """The record, or None if no row is recognised; and which rows count as new."""
    everything = np.ones(len(groups), dtype=bool)
    count = int(recognised.sum())
    if fingerprints is None or not count:
        return None, everything
    if fingerprints.by_chance(count, len(groups)):
        return Seen(count, True, 0, 0), everything
    # Labs reuse sample numbers, so a group counts as seen only through one of its rows.
    fresh = ~np.isin(groups, groups[recognised])
    # For each row that is recognised, the sample of fingerprints misses a number of others.
    hidden = stats.nbinom.ppf(0.975, count + 1, max(fingerprints.coverage, 1e-9))
    n_hidden = int(np.clip(count + hidden - (~fresh).sum(), 0, fresh.sum()))
    return Seen(count, False, int((~fresh).sum()), n_hidden), fresh


def rate_of_new_rows(
    failed: Array, groups: Integers, seen: Seen | None, fresh: Array
) -> Rate | None:
    """The share of failures among new rows. Hidden training rows are taken to have passed."""
    failed = failed[fresh]
    groups = groups[fresh]
    share = seen.n_hidden / max(len(fresh) - seen.n_rows, 1) if seen else 0.0
    n_hidden = round(share * len(failed))
    passed = np.random.default_rng(0).permutation(np.flatnonzero(~failed))
    if n_hidden and n_hidden >= len(passed):
        return None
    return Rate.of(np.delete(failed, passed[:n_hidden]), np.delete(groups, passed[:n_hidden]))


@dataclass(frozen=True)
class LabelFinding:
    """The rows of one label in the audit of a detector.

    Attributes
    ----------
    label
    foreign : bool
        Whether the detector has no such class.
    correct : Rate
        The share accepted of a class of its own, or the share rejected of a foreign one.
    """

    label: Any
    foreign: bool
    correct: Rate


def detection_rates(
    rejected: Array,
    labels: Array,
    codes: Integers,
    groups: Integers,
    seen: Seen | None,
    fresh: Array,
) -> tuple[Rate | None, Rate | None, tuple[LabelFinding, ...]]:
    """Sensitivity, specificity, and the same for each label, worst first."""
    own = codes >= 0
    missed = rate_of_new_rows(rejected, groups, seen, fresh & own)
    kinds, distinct = pd.factorize(labels)
    findings = []
    for label, rows in zip(distinct.tolist(), class_members(kinds, len(distinct)), strict=True):
        rows = rows[fresh[rows]]
        correct = Rate.of(rejected[rows] != own[rows], groups[rows])
        if correct is not None:
            findings.append(LabelFinding(label, not own[rows[0]], correct))
    return (
        missed and missed.complement(),
        Rate.of(rejected[fresh & ~own], groups[fresh & ~own]),
        tuple(sorted(findings, key=lambda finding: finding.correct.value)),
    )
