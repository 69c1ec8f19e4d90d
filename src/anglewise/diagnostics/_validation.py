"""What the held-out rows of a fit say of each class."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Array, Floats, Integers
from .._labels import class_members
from ..estimators import SubspaceNoveltyDetector
from ..fitting import HeldOut
from ._baseline import honest_held_out
from ._description import Description, describe
from ._method import Method, method_of
from ._observed import Rate
from ._pipelines import false_alarm_of, final_step


class ClassValidation(NamedTuple):
    """The rates are None without held-out rows to count them on.

    Sensitivity is the share of its rows that were given to it, or that a detector accepted.
    Specificity is the share of the other classes' rows that were not given to it.
    """

    label: Any
    n_rows: int
    n_samples: int
    sensitivity: Rate | None
    specificity: Rate | None


class Acceptance(NamedTuple):
    """Each held-out row's distances within and off its class, as shares of their joint limit."""

    within: Floats
    off: Floats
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
    rates: list[tuple[Rate | None, Rate | None]] = [(None, None)] * len(labels)
    acceptance, codes = None, (nothing, nothing)
    if held is not None:
        acceptance, codes = _acceptance(last, held), (held.truth, held.predicted)
        passed = ~held.wrong
        if isinstance(last, SubspaceNoveltyDetector) and acceptance is not None:
            passed &= acceptance.within + acceptance.off <= 1
        rates = _rates(held, passed)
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


def _acceptance(estimator: Any, held: HeldOut) -> Acceptance | None:
    rate, detects = false_alarm_of(estimator), isinstance(estimator, SubspaceNoveltyDetector)
    limits = estimator._limits if detects else estimator._fit.class_tests(rate).limits
    if not (np.isfinite(limits.limits) & (limits.limits > 0))[held.truth].all():
        return None
    off, within = limits.weights[:, held.truth] * [held.own.off, held.own.within]
    return Acceptance(within / limits.limits[held.truth], off / limits.limits[held.truth], rate)
