"""Rates on new rows. Those that the model was trained on cannot show how it does on others."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import betainc

from ...arrays import Array, Floats, Integers
from ...labels import class_members, effective_size, proportion_interval
from ...samples import Fingerprints
from .._rates import Rate

# The doubt that may remain when a class is called lost.
_LOST_LEVEL = 0.05
# The curve has a point at each of these false-alarm rates that the model can keep.
_CURVE_RATES = (0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3)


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
    """The rows of one label in an audit.

    Attributes
    ----------
    label
    foreign : bool
        Whether the model has no such class.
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


@dataclass(frozen=True, eq=False)
class RejectionCurve:
    """Sensitivity and specificity at each false-alarm rate. One is None without rows for it."""

    rates: Floats
    sensitivity: Floats | None
    specificity: Floats

    @classmethod
    def of(cls, own: Floats, foreign: Floats, least_rate: float, false_alarm: float) -> Self:
        """From the p-values of the model's own rows and of foreign ones."""
        rates = np.union1d(_CURVE_RATES, [false_alarm])
        rates = rates[rates >= least_rate]

        def rejected(p_values: Floats) -> Floats:
            return np.searchsorted(np.sort(p_values), rates, "right") / len(p_values)

        return cls(rates, 1 - rejected(own) if own.size else None, rejected(foreign))


def lost_labels(wrong: Array, labels: Array, groups: Integers) -> tuple[Any, ...]:
    """The labels of which most rows are wrong beyond doubt, the worst first.

    Among many labels one may seem so by chance, so it must also be clearly worse than the others.
    """
    kinds, distinct = pd.factorize(labels)
    shares = {}
    for label, rows in zip(distinct.tolist(), class_members(kinds, len(distinct)), strict=True):
        share = wrong[rows].mean()
        n_samples = effective_size(groups[rows])
        # By Jeffreys' prior, under which three mistakes in three leave no doubt.
        if betainc(share * n_samples + 0.5, (1 - share) * n_samples + 0.5, 0.5) >= _LOST_LEVEL:
            continue
        n_others = max(len(wrong) - len(rows), 1) * n_samples / len(rows)
        others = (wrong.sum() - wrong[rows].sum()) * n_samples / len(rows)
        usual = min(proportion_interval(others, n_others)[1], 0.5)
        # The binomial tail, for counts that need not be whole.
        chance = betainc(share * n_samples, (1 - share) * n_samples + 1, usual)
        if chance * len(distinct) < _LOST_LEVEL:
            shares[label] = share
    return tuple(sorted(shares, key=lambda label: -shares[label]))
