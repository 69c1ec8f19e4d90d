"""Drift without labels: do field rows lie where held-out training rows lay?

Each field row is ranked among the held-out rows that were given the same class. Comparing within
classes makes the test blind to class proportions, and ranking against held-out rows lets a small
training set widen the test instead of raising alarms.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from .._arrays import Array, Floats, Integers
from .._intervals import effective_size
from .._labels import class_members
from ..fitting import Fit, HeldOut
from ._drift_tests import (
    FarRows,
    measures,
    proportions_p_value,
    rank_p_value,
    ranks_among,
)
from ._field import Field
from ._observed import Rate
from ._pipelines import STRANGER_RATE

ALARM_LEVEL = 0.01
_ROWS_TO_LABEL = 60
# The rank test of all rows takes this share of the level, and those of the classes the rest.
_OVERALL_LEVEL_SHARE = 0.8
# The two counts of far rows overlap, and each is tried at several limits, so they have no exact
# joint p-value. Their geometric mean times this gave 2% of false alarms on 20 public tasks.
_FAR_ROWS_FACTOR = 3.0
# The rows given to a class that has become rare are mostly strays from other classes, which lie
# far out anyway. So under the first share of its old frequency, it is tested only if strays should
# make up less than the second share of its rows.
_RARE_SHARE, _FEW_STRAYS = 0.75, 0.1
# A class has vanished if it has under this share of its old frequency.
_VANISHED_SHARE = 0.2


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
    vanished : bool
        Whether far fewer rows were given this class than its share in training would explain.
    """

    label: Any
    n_rows: int
    share: float
    training_share: float
    rank: float
    p_value: float
    vanished: bool


@dataclass(frozen=True, eq=False)
class Drift:
    """The test for drift.

    Attributes
    ----------
    p_value : float
        Small if the rows have changed: all of them, those of one class, or a minority that fits no
        class. Class proportions play no part in it.
    proportions_p_value : float
        Small if the shares of the predicted classes have changed.
    strangers : Rate or None
        The rows that fit no class; without drift, about 5%. None if the training set
        was too small to set that limit.
    classes : tuple
        The classes that were predicted or have vanished, most affected first.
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


def find_drift(fit: Fit, data: Field, counted: Array) -> Drift:
    """The test on those of the field's fair sample that are marked as `counted`."""
    chosen = data.uniform & counted[data.kept]
    if not chosen.any():
        return Drift(1.0, 1.0, None, (), np.empty(0, dtype=np.intp))
    tested = data.kept[chosen]
    predicted, groups = data.nearest[tested], data.groups[tested]
    held, novelty, labels = fit.baseline, fit.novelty, fit.model.classes.tolist()
    # Measuring the few rows that are not chosen costs less than a copy of all the others.
    winners = data.nearest[data.kept]
    after = measures(fit.scorer.distances(data.rows, winners))[chosen]
    scores = data.novelty_scores[tested]
    before, far_rows = measures(held.chosen), FarRows(novelty.held_scores, held)
    shares, old_shares = (
        np.bincount(codes, minlength=len(labels)) / len(codes)
        for codes in (predicted, held.predicted)
    )

    ranks, influence = np.full(after.shape, 0.5), np.zeros(len(held))
    mean_ranks, by_ranks, by_far_rows = np.full(len(labels), 0.5), *np.ones((2, len(labels)))
    members = (class_members(codes, len(labels)) for codes in (predicted, held.predicted))
    for code, (ours, theirs) in enumerate(zip(*members, strict=True)):
        if ours.size:
            by_far_rows[code] = far_rows.in_class(scores[ours], groups[ours], theirs)
            theirs = theirs if theirs.size else np.arange(len(held))
            ranks[ours] = ranks_among(after[ours], before[theirs])
            influence[theirs] += len(ours) / len(theirs)
            by_ranks[code] = rank_p_value(ranks[ours], groups[ours], held.groups[theirs])
            mean_ranks[code] = ranks[ours].mean(axis=0).max()

    testable, n_tests = _testable(shares, old_shares, held), np.count_nonzero(shares)
    gathered = min(n_tests * by_far_rows[testable].min(), 1)
    p_value = min(
        rank_p_value(ranks, groups, held.groups, influence) / _OVERALL_LEVEL_SHARE,
        n_tests * by_ranks[testable].min() / (1 - _OVERALL_LEVEL_SHARE),
        _FAR_ROWS_FACTOR * np.sqrt(gathered * far_rows.overall(scores, groups)),
        1.0,
    )
    columns = (
        np.bincount(predicted, minlength=len(labels)),
        shares,
        old_shares,
        mean_ranks,
        np.minimum(2 * np.minimum(by_ranks, by_far_rows), 1),
        _vanished(shares, old_shares, min(effective_size(groups), held.effective_size)),
    )
    classes = map(ClassDrift, labels, *(column.tolist() for column in columns))
    strangers = Rate.of(novelty.p_values(scores) <= STRANGER_RATE, groups)
    remoteness = np.full(len(data.nearest), 0.5)
    remoteness[tested] = ranks[:, 0]
    order = np.lexsort((remoteness, data.nearest))
    return Drift(
        float(p_value),
        proportions_p_value([(predicted, groups), (held.predicted, held.groups)], len(labels)),
        None if novelty.caveat(STRANGER_RATE) else strangers,
        _most_affected_first([one for one in classes if one.n_rows or one.vanished]),
        _rows_to_label(order[counted[order]], data.groups),
    )


def _testable(shares: Floats, old_shares: Floats, held: HeldOut) -> Array:
    """The classes whose rows are still mostly their own."""
    growth = (shares / old_shares.clip(1 / len(held)))[held.truth]
    seen = np.bincount(held.predicted, held.wrong * growth, len(shares)) / len(held)
    # Few held-out rows show only some of the confusions that there are.
    unseen = (held.error + 1 / len(held)) / len(shares)
    return (shares >= _RARE_SHARE * old_shares) | (seen + unseen < _FEW_STRAYS * shares)


def _vanished(shares: Floats, old_shares: Floats, n_samples: float) -> Array:
    """The classes that have lost most of their share, by more than chance explains."""
    chance = stats.binom.cdf(np.ceil(shares * n_samples), round(n_samples), old_shares)
    return (shares < _VANISHED_SHARE * old_shares) & (chance * len(shares) < ALARM_LEVEL)


def _most_affected_first(classes: list[ClassDrift]) -> tuple[ClassDrift, ...]:
    # If most classes are gone, the rows are a batch of the others, and those are what matters.
    gone_first = 2 * sum(one.vanished for one in classes) <= len(classes)
    return tuple(
        sorted(classes, key=lambda one: (one.vanished != gone_first, one.p_value, -one.rank))
    )


def _rows_to_label(order: Integers, groups: Integers) -> Integers:
    """Every k-th group along `order`, from a random start, which spreads them over the classes."""
    in_order = groups[order][np.sort(np.unique(groups[order], return_index=True)[1])]
    count = min(_ROWS_TO_LABEL, len(in_order))
    rng = np.random.default_rng(order[:100])
    places = (rng.random() + np.arange(count)) * len(in_order) / count
    return np.flatnonzero(np.isin(groups, in_order[places.astype(int)]))
