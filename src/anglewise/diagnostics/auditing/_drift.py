"""Drift without labels: the one test of shift, and the classes in which the change shows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from ...arrays import Array, Floats, Integers
from ...estimators import FittedModel
from ...labels import class_members, effective_size
from ...novelty import ALARM_LEVEL, Judged, WeightedScores, excess_p_value, shift_p_value, votes_of
from .._rates import Rate
from ._field import Field

# So many labels without a mistake show an error under 6%.
_ROWS_TO_LABEL = 60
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
        The share of held-out rows that a field row lies beyond, on average. Without drift it is
        about 0.5 or less.
    p_value : float
        For this class alone. It says where a change is, and raises no alarm.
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
        The rows that fit no class; without drift, the model's `false_alarm` or fewer. None if the
        training set was too small to set that limit.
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


def find_drift(fitted: FittedModel, data: Field, counted: Array) -> Drift:
    """The test on those of the field's fair sample that are marked as `counted`."""
    tested = data.kept[data.uniform & counted[data.kept]]
    if not tested.size:
        return Drift(1.0, 1.0, None, (), np.empty(0, dtype=np.intp))
    held = fitted.novelty.held
    predicted = data.nearest[tested]
    groups = data.groups[tested]
    judged = Judged(data.judged.scores[tested], data.judged.codes[tested])
    strangers = Rate.of(data.rejected[tested], groups)
    order = np.lexsort((data.judged.scores, data.nearest))
    return Drift(
        shift_p_value(fitted.novelty, judged, groups),
        _proportions_p_value([(predicted, groups), (held.predicted, held.groups)], held.n_classes),
        strangers if fitted.novelty.can_reject(fitted.false_alarm) else None,
        _most_affected_first(_by_class(fitted, judged.scores, predicted, groups)),
        _rows_to_label(order[counted[order]], data.groups),
    )


def _by_class(
    fitted: FittedModel, scores: Floats, predicted: Integers, groups: Integers
) -> list[ClassDrift]:
    """Those of the classes that were predicted or have vanished."""
    held = fitted.novelty.held
    held_scores = fitted.novelty.held_judged.scores
    shares = np.bincount(predicted, minlength=held.n_classes) / len(predicted)
    old_shares = np.bincount(held.predicted, minlength=held.n_classes) / len(held)
    vanished = _vanished(shares, old_shares, min(effective_size(groups), held.effective_size))
    members = class_members(predicted, held.n_classes)
    held_members = class_members(held.predicted, held.n_classes)
    labels = fitted.classes.tolist()
    found = []
    for code in np.flatnonzero((shares > 0) | vanished):
        ours = members[code]
        rank = 0.5
        p_value = 1.0
        if ours.size:
            theirs = held_members[code] if held_members[code].size else np.arange(len(held))
            rank = np.searchsorted(np.sort(held_scores[theirs]), scores[ours]).mean() / len(theirs)
            p_value = excess_p_value(
                WeightedScores(scores[ours], votes_of(groups[ours]), groups[ours]),
                WeightedScores(
                    held_scores[theirs], votes_of(held.groups[theirs]), held.groups[theirs]
                ),
            )
        figures = float(shares[code]), float(old_shares[code]), float(rank), p_value
        found.append(ClassDrift(labels[code], len(ours), *figures, bool(vanished[code])))
    return found


def _proportions_p_value(sides: list[tuple[Integers, Integers]], n_classes: int) -> float:
    """The chi-squared test of the predicted classes; each side has their codes, and groups."""
    counts: Array = np.array(
        [
            np.bincount(codes, minlength=n_classes) / len(codes) * effective_size(groups)
            for codes, groups in sides
        ]
    )
    return float(stats.chi2_contingency(counts[:, counts.any(axis=0)]).pvalue)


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
