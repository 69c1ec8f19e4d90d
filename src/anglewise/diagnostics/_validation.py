"""What the held-out rows of a fit say of each class."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Array, Floats, Integers
from .._labels import class_members
from ..estimators import SubspaceNoveltyDetector
from ..fitting import HeldOut, Novelty
from ._baseline import honest_held_out
from ._description import Description, describe
from ._method import Method, method_of
from ._observed import Rate
from ._pipelines import final_step


class ClassValidation(NamedTuple):
    """The rates are None without held-out rows to count them on.

    Sensitivity is the share of its rows that were given to it, or that a detector accepted.
    Specificity is the share of the other classes' rows that were not given to it.
    `rejected` is the share of its rows that fit no class, at the model's false-alarm rate.
    """

    label: Any
    n_rows: int
    n_samples: int
    sensitivity: Rate | None
    specificity: Rate | None
    rejected: Rate | None


class Acceptance(NamedTuple):
    """Each held-out row's distances within and off its likeliest class, as shares of the limit."""

    within: Floats
    off: Floats
    wrong: Array
    false_alarm: float


@dataclass(frozen=True, eq=False)
class Validation:
    """`truth` and `predicted` have the codes of the held-out rows."""

    description: Description
    per_class: list[ClassValidation]
    truth: Integers
    predicted: Integers
    acceptance: Acceptance | None
    method: Method


def validation_of(estimator: Any) -> Validation:
    last, held = final_step(estimator), honest_held_out(estimator)
    fit, labels, nothing = last._fit, last.classes_.tolist(), np.empty(0, dtype=np.intp)
    rates: list[tuple[Rate | None, ...]] = [(None, None, None)] * len(labels)
    acceptance, codes = None, (nothing, nothing)
    if held is not None:
        # After self-training, novelty has held-out rows of its own, some with predicted labels.
        novelty = fit.novelty
        judged, passed = novelty.held, ~held.wrong
        set_aside = ~novelty.counted & fit.settings.detects
        rejected = novelty.p_values(novelty.held_judged) <= last._rate
        if isinstance(last, SubspaceNoveltyDetector):
            judged, rejected = judged[~set_aside], rejected[~set_aside]
            held, passed = judged, ~judged.wrong & ~rejected
        codes = held.truth, held.predicted
        rates = [
            (*of_decisions, Rate.of(rejected[own], judged.groups[own]))
            for of_decisions, own in zip(
                _rates(held, passed), class_members(judged.truth, len(labels)), strict=True
            )
        ]
        if novelty.can_reject(last._rate):
            acceptance = _acceptance(novelty, last._rate, set_aside)
    sizes = fit.summary.counts.tolist(), fit.group_counts.tolist()
    per_class = [
        ClassValidation._make([*one, *two]) for *one, two in zip(labels, *sizes, rates, strict=True)
    ]
    return Validation(describe(estimator), per_class, *codes, acceptance, method_of(estimator))


def _rates(held: HeldOut, passed: Array) -> list[tuple[Rate | None, Rate | None]]:
    return [
        (
            Rate.of(passed[own], held.groups[own]),
            Rate.of(np.delete(held.predicted, own) != code, np.delete(held.groups, own)),
        )
        for code, own in enumerate(class_members(held.truth, held.n_classes))
    ]


def _acceptance(novelty: Novelty, false_alarm: float, set_aside: Array) -> Acceptance:
    """Each row's ratio to its limit, parted as the two distances are in the last view."""
    ratios = novelty.ratios(novelty.held_judged, false_alarm)
    off, within = (novelty.views[-1].yardstick.weights * novelty.held.nearest[:, -1]).T
    share_off = np.divide(off, off + within, out=np.ones(len(off)), where=off + within > 0)
    shown = np.isfinite(novelty.held_judged.scores) & ~set_aside
    wrong = novelty.held.wrong[shown]
    return Acceptance(
        (ratios * (1 - share_off))[shown], (ratios * share_off)[shown], wrong, false_alarm
    )
