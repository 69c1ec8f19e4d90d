"""What a model's held-out rows say of its verdicts on the classes that are claimed."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from ...arrays import Integers
from ...estimators import FittedModel
from ...novelty import HeldOut
from ...pages import Content, Listing, Section, span
from ...text import counted, names, percent
from .._rates import Rate

# A class with fewer samples is known so poorly that its limit lets most things pass. Classes of two
# or three passed every adulterated sample.
_LEAST_SAMPLES = 5


class ClassFigures(NamedTuple):
    """A claimed class. `obstacle` is empty unless nothing can pass as it.

    `recognised` is the share of its held-out rows that got its label, if that is known. `impostors`
    are the other classes of which most did.
    """

    code: int
    label: Any
    n_samples: int
    recognised: Rate | None
    impostors: list[Any]
    obstacle: str


@dataclass(frozen=True)
class ModelFigures:
    """What a certificate says of the model."""

    false_alarm: float
    can_reject: bool
    n_classes: int
    # Of so many columns, its steps make so many features.
    n_columns: int
    n_features: int
    accuracy: Rate | None
    rejected: Rate | None
    claimed: list[ClassFigures]

    @classmethod
    def of(cls, fitted: FittedModel, claims: Integers) -> Self:
        held = fitted.fair_baseline if len(fitted.classes) > 1 else None
        accuracy = None if held is None else Rate.of_held_out(held).complement()
        obstacle = fitted.why_it_cannot_reject
        if held is not None and accuracy is not None and accuracy.low <= held.chance_accuracy:
            obstacle = obstacle or "This model tells its classes apart no better than guessing."
        rejected = None
        if fitted.can_reject:
            novelty = fitted.novelty
            is_rejected = novelty.p_values(novelty.held_judged) <= fitted.false_alarm
            rejected = Rate.of(is_rejected, novelty.held.groups)
        claimed = [_of_class(fitted, held, code, obstacle) for code in np.unique(claims).tolist()]
        n_features = fitted.reference.model.n_features
        return cls(
            false_alarm=fitted.false_alarm,
            can_reject=fitted.can_reject,
            n_classes=len(fitted.classes),
            n_columns=getattr(fitted.estimator, "n_features_in_", n_features),
            n_features=n_features,
            accuracy=accuracy,
            rejected=rejected,
            claimed=claimed,
        )

    @cached_property
    def obstacles(self) -> dict[int, str]:
        """By the code of each claimed class that nothing can pass as."""
        return {one.code: one.obstacle for one in self.claimed if one.obstacle}


def _of_class(fitted: FittedModel, held: HeldOut | None, code: int, obstacle: str) -> ClassFigures:
    label = fitted.classes[[code]].tolist()[0]
    n_samples = int(fitted.reference.sample_counts[code])
    if n_samples < _LEAST_SAMPLES and not obstacle:
        obstacle = (
            f"The model has learnt {names([label])} from {counted(n_samples, 'sample')}, and "
            f"cannot yet reject for it. That takes at least {_LEAST_SAMPLES - n_samples} more."
        )
    if held is None:
        return ClassFigures(code, label, n_samples, None, [], obstacle)
    is_own = held.truth == code
    is_taken = held.predicted == code
    sizes = np.bincount(held.truth, minlength=held.n_classes)
    n_taken = np.bincount(held.truth, is_taken & ~is_own, held.n_classes)
    impostors = fitted.classes[2 * n_taken > sizes].tolist()
    recognised = Rate.of(is_taken[is_own], held.groups[is_own])
    return ClassFigures(code, label, n_samples, recognised, impostors, obstacle)


def impostor_warnings(model: ModelFigures, passed_codes: Integers) -> list[str]:
    """A sentence for each class whose PASS does not rule out some other class."""
    return [
        f"A pass as {names([one.label])} does not rule out {names(one.impostors)}, which the model "
        "mostly takes for it."
        for one in model.claimed
        if one.impostors and one.code in passed_codes
    ]


def model_section(model: ModelFigures) -> Section:
    sentences = []
    tables: list[Content] = []
    if len(model.claimed) == 1:
        (one,) = model.claimed
        text = f"It has learnt {names([one.label])} from {counted(one.n_samples, 'sample')}"
        if one.recognised is not None:
            text += f", and recognises {_with_range(one.recognised)} of them"
        sentences.append(f"{text}.")
    else:
        rows = [
            [one.label, f"{one.n_samples:,}", _with_range(one.recognised)] for one in model.claimed
        ]
        tables.append(Listing(["Class", "Training samples", "Recognised"], rows))
    if model.accuracy is not None:
        sentences.append(f"It classifies {_with_range(model.accuracy)} of held-out rows rightly.")
    if model.rejected is not None:
        sentences.append(f"It rejects {_with_range(model.rejected)} of genuine held-out rows.")
        sentences.append("Only an audit with foreign samples shows how many of those would pass.")
    return Section("The model's validation", [" ".join(sentences), *tables], "measured")


def _with_range(rate: Rate | None) -> str:
    if rate is None:
        return "–"
    return f"{percent(rate.value)} ({span(rate.low, rate.high)})"
