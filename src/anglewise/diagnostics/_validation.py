"""The validation report of a fit: what its held-out rows say of each class."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, Floats, Integers
from ..estimators import FittedModel
from ..labels import class_members
from ..novelty import HeldOut, Novelty
from ..pages import (
    GOOD_ERROR,
    Chart,
    Content,
    Document,
    Listing,
    Method,
    Section,
    confusion_parts,
    method_of,
    names,
    numbering,
    span,
)
from ..text import counted, percent
from ._description import Description, describe, model_document
from ._rates import Rate
from .screening import Screening, screening_sections, screening_verdict

# More points than this only make the page heavy. All that are outside or wrong are drawn besides.
_MOST_POINTS = 1000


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
    fitted = FittedModel(estimator)
    held = fitted.held_out
    labels = fitted.classes.tolist()
    nothing = np.empty(0, dtype=np.intp)
    rates: list[tuple[Rate | None, ...]] = [(None, None, None)] * len(labels)
    acceptance = None
    codes = (nothing, nothing)
    if held is not None:
        # After self-training, novelty has held-out rows of its own, some with predicted labels.
        novelty = fitted.novelty
        judged = novelty.held
        passed = ~held.wrong
        set_aside = ~novelty.counted & fitted.detects
        rejected = novelty.p_values(novelty.held_judged) <= fitted.false_alarm
        if fitted.detects:
            judged = judged[~set_aside]
            rejected = rejected[~set_aside]
            held = judged
            passed = ~judged.wrong & ~rejected
        codes = held.truth, held.predicted
        rates = [
            (*of_decisions, Rate.of(rejected[own], judged.groups[own]))
            for of_decisions, own in zip(
                _rates(held, passed), class_members(judged.truth, len(labels)), strict=True
            )
        ]
        if novelty.can_reject(fitted.false_alarm):
            acceptance = _acceptance(novelty, fitted.false_alarm, set_aside)
    sizes = fitted.linear.summary.counts.tolist(), fitted.linear.sample_counts.tolist()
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
    off, within = (novelty.views[-1].scaler.weights * novelty.held.nearest[:, -1]).T
    share_off = np.divide(off, off + within, out=np.ones(len(off)), where=off + within > 0)
    shown = np.isfinite(novelty.held_judged.scores) & ~set_aside
    wrong = novelty.held.wrong[shown]
    return Acceptance(
        (ratios * (1 - share_off))[shown], (ratios * share_off)[shown], wrong, false_alarm
    )


def validation_document(
    found: Validation, reading: Sequence[str], screening: Screening | str
) -> Document:
    """`reading` has the notes on the file, and `screening` may say why there was none."""
    described = found.description
    model = model_document(found.description, every_class=False)
    data = [model.verdict, *reading]
    if described.features and not reading:
        data.append(f"Features: {names(described.features)}.")
    steps = [] if described.steps else ["No step is applied first."]
    sections = [
        Section("Data", data),
        Section("Steps and settings", [*steps, *model.sections[0].parts]),
        Section("Each class, out of fold", _classes(found), "measured"),
        Section("Confusions", _confusions(found), "measured"),
        Section("Acceptance", _acceptance_parts(found), "measured"),
    ]
    verdict, doubted = _verdict(found)
    if isinstance(screening, str):
        sections.append(Section("Screening", [screening]))
    else:
        tone, text = screening_verdict(screening)
        scope = f" This is of the {counted(screening.n_rows, 'row')} in the file."
        sections.append(Section("Screening", [text + scope + numbering(screening._naming)]))
        sections += screening_sections(screening, "anglewise screen --json")
        if tone != "good":
            verdict += " Screening has findings."
        doubted |= tone != "good"
    summary = f"{model.summary} Only an audit on new samples shows how it does in the field."
    sections = [section for section in sections if section.parts]
    return Document(
        "Validation report",
        verdict,
        summary,
        sections,
        "unsure" if doubted else "good",
        found.method,
    )


def _verdict(found: Validation) -> tuple[str, bool]:
    """The sentences, and whether they leave a doubt."""
    error = found.description.error
    if error is None:
        detects = found.description.detects
        foreign = "This detector has not been tested on foreign samples."
        return foreign if detects else "No row could be held out, so nothing is validated.", True
    text = f"Out of fold, the classifier gets {percent(1 - error.value)} right."
    no_signal = 1 - error.high <= (found.description.majority_accuracy or 0)
    if no_signal:
        text += " That is not clearly better than always guessing the largest class."
    lost = [one.label for one in found.per_class if one.sensitivity and one.sensitivity.value < 0.5]
    untested = [one.label for one in found.per_class if one.n_rows and one.sensitivity is None]
    if lost:
        text += f" Most rows of {names(lost)} are given another class."
    if untested:
        text += f" No row of {names(untested)} could be held out."
    return text, bool(
        no_signal or lost or untested or error.value >= GOOD_ERROR or error.high >= 2 * GOOD_ERROR
    )


def _rate_cells(rate: Rate | None) -> list[str]:
    if rate is None:
        return ["–", "–"]
    return [percent(rate.value), span(rate.low, rate.high)]


def _classes(found: Validation) -> list[Content]:
    grouped = any(one.n_samples < one.n_rows for one in found.per_class)
    samples = ["Samples"] if grouped else []
    header = ["Class", "Rows", *samples, "Held out", "Sensitivity", "95% interval"]
    rows = [
        [
            one.label,
            f"{one.n_rows:,}",
            *([f"{one.n_samples:,}"] if grouped else []),
            f"{one.sensitivity.n_rows if one.sensitivity else 0:,}",
            *_rate_cells(one.sensitivity),
        ]
        for one in found.per_class
    ]
    if not found.description.detects:
        text = "Sensitivity is the share of a class's held-out rows that were given to it."
    else:
        text = "Sensitivity is the share of a class's held-out rows that are accepted. The limit "
        text += "was set on those very rows. To test it, audit on new and on foreign samples."
    if len(rows) > 1:
        text += " Specificity is the share of the other classes' rows that were not given to it."
        header += ["Specificity", "95% interval"]
        rows = [
            [*row, *_rate_cells(one.specificity)]
            for row, one in zip(rows, found.per_class, strict=True)
        ]
    if found.acceptance is not None:
        rate = f"{100 * found.acceptance.false_alarm:g}%"
        text += f" Rejected is the share of its own that fit no class, where {rate} is allowed."
        header.append("Rejected")
        for row, one in zip(rows, found.per_class, strict=True):
            row.append(_rate_cells(one.rejected)[0])
    if found.description.settings.optimism:
        text += " These are plain counts; only the overall accuracy is corrected for the choice of"
        text += " settings."
    if grouped:
        text += " Intervals count replicates once."
    return [
        text,
        Listing(header, rows, 1, "inspect"),
    ]


def _confusions(found: Validation) -> list[Content]:
    labels = found.description.classes
    wrong = found.truth != found.predicted
    if len(labels) < 2 or not len(wrong):
        return []
    if not wrong.any():
        return [f"None of the {counted(len(wrong), 'held-out row')} was given another class."]
    pairs, counts = np.unique(
        np.array([found.truth, found.predicted])[:, wrong], axis=1, return_counts=True
    )
    mistakes = np.column_stack([*pairs, counts])[np.argsort(-counts, kind="stable")]
    rows = [[labels[true], labels[given], count] for true, given, count in mistakes.tolist()]
    maps = [part for part in confusion_parts(mistakes, labels) if isinstance(part, Chart)]
    return [
        f"{wrong.sum():,} of {counted(len(wrong), 'held-out row')} got another class.",
        Listing(["True class", "Taken for", "Rows"], rows, 2, "cross_validation_.confusions"),
        *maps,
    ]


def _acceptance_parts(found: Validation) -> list[Content]:
    points = found.acceptance
    if points is None:
        return [found.description.cannot_reject or "No row could be held out to set a limit."]
    caption = (
        "Each held-out row's two distances from its likeliest class, as shares of its limit. "
        f"The dashed limit is set to leave out {100 * points.false_alarm:g}% of such rows."
    )
    outside = points.within + points.off > 1
    wrong = points.wrong
    shown = outside | wrong | (np.arange(len(wrong)) % (len(wrong) // _MOST_POINTS + 1) == 0)
    if not shown.all():
        caption += " Of the ordinary rows, a sample is drawn."

    def draw(ax: Any) -> None:
        from ..plots import draw_acceptance

        kinds = np.where(wrong, "wrong class", "own class")[shown] if wrong.any() else None
        draw_acceptance(ax, points.within[shown], points.off[shown], 1.0, kinds)

    return [Chart(draw, caption)]
