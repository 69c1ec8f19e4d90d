"""Drift without labels: do field rows lie where held-out training rows lay?

Each field row is ranked among the held-out rows that were given the same class. Comparing within
classes makes the test blind to class proportions, and ranking against held-out rows lets a small
training set widen the test instead of raising alarms.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from .._arrays import Array, Floats, Integers, row_blocks
from .._labels import class_members
from ..fitting import Fit, Limits
from ..model import Distances
from ._field import Field
from ._observed import Rate

ALARM_LEVEL, STRANGER_RATE = 0.01, 0.05
_ROWS_TO_LABEL = 60
# Held-out rows sit in each other's training folds, which about doubles the variance of their mean.
_DEPENDENCE = 2.0
# Held-out rows were measured by models fitted to fewer rows. That puts them further off the
# subspace, which is safe, but can move their other distances either way by about this mean rank.
_ALLOWANCES = np.array([0.0, 0.1, 0.05])
_LEVEL_SHARES = np.array([0.5, 0.25, 0.25])


@dataclass(frozen=True)
class ClassDrift:
    """The rows that were given one class.

    Attributes
    ----------
    label
    n_rows : int
    share, training_share : float
        Of the field rows, and of the held-out training rows.
    rank : float
        The share of held-out rows that a field row lies beyond, on average, by the measure that
        has changed most. Without drift it is about 0.5 or less.
    p_value : float
        For this class alone.
    """

    label: Any
    n_rows: int
    share: float
    training_share: float
    rank: float
    p_value: float


@dataclass(frozen=True, eq=False)
class Drift:
    """The test for drift.

    Attributes
    ----------
    p_value : float
        Small if the rows of the classes have changed. Class proportions play no part in it.
    proportions_p_value : float
        Small if the shares of the predicted classes have changed.
    strangers : Rate or None
        The rows that fit no class; without drift, at most about 5%. None if the training set
        was too small to set that limit.
    classes : tuple
        The predicted classes, most affected first.
    rows_to_label : ndarray
        Row numbers from 0. Each group is equally likely to be drawn, so the error on these rows
        estimates the field's without bias.
    """

    p_value: float
    proportions_p_value: float
    strangers: Rate | None
    classes: tuple[ClassDrift, ...]
    rows_to_label: Integers

    @property
    def alarm(self) -> bool:
        return self.p_value < ALARM_LEVEL

    @property
    def proportions_changed(self) -> bool:
        return self.proportions_p_value < ALARM_LEVEL


def find_drift(fit: Fit, data: Field) -> Drift:
    tested = data.kept[data.uniform]
    rows = data.rows if data.uniform.all() else data.rows[data.uniform]
    predicted, groups = data.predicted[tested], data.groups[tested]
    model, held, n_classes = fit.model, fit.baseline, len(fit.model.classes)
    found = fit.scorer.distances(rows, predicted)
    after, before = _measures(found), _measures(held.chosen)
    ranks = np.full(after.shape, 0.5)
    influence = np.zeros(len(before))
    field_members = class_members(predicted, n_classes)
    held_members = class_members(held.predicted, n_classes)
    classes = []
    for label, ours, theirs in zip(
        model.classes.tolist(), field_members, held_members, strict=True
    ):
        if ours.size:
            share = len(theirs) / len(before)
            theirs = theirs if theirs.size else np.arange(len(before))
            ranks[ours] = _ranks(after[ours], before[theirs])
            influence[theirs] += len(ours) / len(theirs)
            p_value = _p_value(ranks[ours], groups[ours], held.groups[theirs], None)
            rank = float(ranks[ours].mean(axis=0).max())
            classes.append(
                ClassDrift(label, len(ours), len(ours) / len(rows), share, rank, p_value)
            )
    classes.sort(key=lambda one: (one.p_value, -one.rank))
    # The rows given to a class that has become rare are mostly strays, which lie far out anyway.
    single = [one.p_value for one in classes if one.share >= 0.75 * one.training_share]
    overall = _p_value(ranks, groups, held.groups, influence)
    remoteness = np.full(len(data.predicted), 0.5)
    remoteness[tested] = ranks[:, 0]
    return Drift(
        min(overall / 0.8, min(single) * len(classes) / 0.2, 1.0),
        _proportions_p_value([(predicted, groups), (held.predicted, held.groups)], n_classes),
        _strangers(fit.limits(STRANGER_RATE), rows, predicted, found, groups),
        tuple(classes),
        _rows_to_label(np.lexsort((remoteness, data.predicted)), data.groups),
    )


def _measures(found: Distances) -> Floats:
    """Further off the subspace, at a wider angle to it, or further out within it."""
    return np.column_stack([found.off, found.angles, found.within])


def _ranks(values: Floats, reference: Floats) -> Floats:
    """The share of the reference under each value, column by column; a tie counts half."""
    columns = [
        np.searchsorted(known, new, "left") + np.searchsorted(known, new, "right")
        for known, new in zip(np.sort(reference, axis=0).T, values.T, strict=True)
    ]
    return np.column_stack(columns) / (2 * len(reference))


def _p_value(
    ranks: Floats, groups: Integers, held_groups: Integers, influence: Floats | None
) -> float:
    """Wilcoxon's test on each measure, with the rows of a group taken to move together."""
    variance = _concentration(groups) + _DEPENDENCE * _concentration(held_groups, influence)
    excess = ranks.mean(axis=0) - 0.5 - _ALLOWANCES
    return float(min((stats.norm.sf(excess / np.sqrt(variance / 12)) / _LEVEL_SHARES).min(), 1))


def _concentration(groups: Integers, weights: Floats | None = None) -> float:
    """One over the effective number of groups."""
    totals = np.bincount(np.unique(groups, return_inverse=True)[1], weights)
    return float(np.square(totals / totals.sum()).sum())


def _proportions_p_value(sides: list[tuple[Integers, Integers]], n_classes: int) -> float:
    counts = np.array(
        [
            np.bincount(codes, minlength=n_classes) / len(codes) / _concentration(groups)
            for codes, groups in sides
        ]
    )
    return float(stats.chi2_contingency(counts[:, counts.any(axis=0)]).pvalue)


def _strangers(
    limits: Limits, rows: Array, predicted: Integers, found: Distances, groups: Integers
) -> Rate | None:
    if limits.shortfall:
        return None
    scores = limits.weights[0, predicted] * found.off + limits.weights[1, predicted] * found.within
    outside = scores > limits.limits[predicted]
    doubtful = np.flatnonzero(outside)
    for block in row_blocks(len(doubtful), len(limits.limits) + rows.shape[1], 2**23):
        outside[doubtful[block]] = limits.ratios(rows[doubtful[block]]).min(axis=1) > 1
    return Rate.of(outside, groups)


def _rows_to_label(order: Integers, groups: Integers) -> Integers:
    """Every k-th group along `order`, from a random start, which spreads them over the classes."""
    in_order = groups[order][np.sort(np.unique(groups[order], return_index=True)[1])]
    count = min(_ROWS_TO_LABEL, len(in_order))
    rng = np.random.default_rng(order[:100])
    places = (rng.random() + np.arange(count)) * len(in_order) / count
    return np.flatnonzero(np.isin(groups, in_order[places.astype(int)]))
