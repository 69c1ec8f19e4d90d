"""The validation report of a fit: what its held-out rows say of each class."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, Floats, Integers
from ..estimators import FittedModel
from ..labels import class_members
from ..novelty import HeldOut
from ..pages import (
    Chart,
    Content,
    Document,
    Listing,
    Method,
    Section,
    confusion_parts,
    method_of,
    numbering,
    short_percent,
    span,
)
from ..text import counted, percent, printable
from ._description import Description, describe, model_document
from ._rates import Rate
from .screening import Screening, screening_sections, screening_verdict

# More points than this only make the page heavy. All that are outside or wrong are drawn besides.
_MOST_POINTS = 1000
# More ids than this would hide the points.
_MOST_NAMED = 5
# So would longer ones.
_LONGEST_ID = 24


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
    labels: Array
    positions: Integers | None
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
            acceptance = _acceptance(fitted, set_aside)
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


def _acceptance(fitted: FittedModel, set_aside: Array) -> Acceptance:
    """Each row's ratio to its limit, parted as the two distances are in the last view."""
    novelty = fitted.novelty
    held = novelty.held
    ratios = novelty.ratios(novelty.held_judged, fitted.false_alarm)
    off, within = (novelty.views[-1].scaler.weights * novelty.held.nearest[:, -1]).T
    share_off = np.divide(off, off + within, out=np.ones(len(off)), where=off + within > 0)
    shown = np.isfinite(novelty.held_judged.scores) & ~set_aside
    return Acceptance(
        (ratios * (1 - share_off))[shown],
        (ratios * share_off)[shown],
        held.wrong[shown],
        fitted.classes[held.truth[shown]],
        None if held.positions is None else held.positions[shown],
        fitted.false_alarm,
    )


def validation_document(
    found: Validation,
    inside: list[Section],
    screening: Screening | str,
    name_row: Callable[[int], str | None],
) -> Document:
    """`inside` has the sections of `inside_sections`, and `screening` may say why there was none.

    `name_row` takes a training row's position.
    """
    model = model_document(found.description, every_class=False)
    steps = [] if found.description.steps else ["No step is applied first."]
    # Agreement with the names of clusters measures nothing.
    is_measured = not found.description.has_labels_from_clusters
    sections = [
        Section(
            "Each class, on held-out rows", _classes(found), "measured" if is_measured else None
        ),
        Section("Confusions", _confusions(found), "measured" if is_measured else None),
        Section("Acceptance", _acceptance_parts(found, name_row), "measured"),
        *inside,
        Section("Data, steps and settings", [*model.sections[0].parts, *steps]),
    ]
    if isinstance(screening, str):
        details = [Section("Screening", [screening])]
    else:
        tone, text = screening_verdict(screening)
        scope = f" This is of the {counted(screening.n_rows, 'row')} in the file."
        details = [Section("Screening", [text + scope + numbering(screening._naming)])]
        details += screening_sections(screening, "anglewise screen --json")
        if tone != "good":
            model = replace(
                model,
                reason=f"{model.reason} {text}",
                tone="unsure" if model.tone == "good" else model.tone,
                next_steps=["Look at what screening found, under the details.", *model.next_steps],
            )
    return replace(
        model,
        title="Validation report",
        sections=[section for section in sections if section.parts],
        details=details,
        method=found.method,
    )


def _rate_cells(rate: Rate | None) -> list[str]:
    if rate is None:
        return ["–", "–"]
    return [percent(rate.value), span(rate.low, rate.high)]


def _classes(found: Validation) -> list[Content]:
    if found.description.detects:
        text = "Sensitivity is the share of a class's held-out rows that are accepted. The limit "
        text += "was set on those very rows. To test it, audit on new and on foreign samples."
    else:
        text = "Sensitivity is the share of a class's held-out rows that were given to it."
    header = ["Class", "Sensitivity", "Sensitivity could be"]
    rows = [[one.label, *_rate_cells(one.sensitivity)] for one in found.per_class]
    if len(rows) > 1:
        text += " Specificity is the share of the other classes' rows that were not given to it."
        header += ["Specificity", "Specificity could be"]
        for row, one in zip(rows, found.per_class, strict=True):
            row += _rate_cells(one.specificity)
    text += " Each range is a 95% interval, which counts replicates once."
    if found.description.settings.optimism:
        text += " These are plain counts; only the overall accuracy is corrected for the choice of"
        text += " settings."
    return [text, Listing(header, rows, 1, "inspect"), *_sizes(found)]


def _sizes(found: Validation) -> list[Content]:
    header = ["Class", "Rows", "Samples", "Held out"]
    rows = [
        [
            one.label,
            f"{one.n_rows:,}",
            f"{one.n_samples:,}",
            f"{one.sensitivity.n_rows if one.sensitivity else 0:,}",
        ]
        for one in found.per_class
    ]
    text = "A sample is a row, or a set of replicates."
    if found.acceptance is not None:
        rate = short_percent(found.acceptance.false_alarm)
        text += f" Rejected is the share of held-out rows that fit no class; {rate} is allowed."
        header.append("Rejected")
        for row, one in zip(rows, found.per_class, strict=True):
            row.append(_rate_cells(one.rejected)[0])
    return [text, Listing(header, rows, 1, "inspect")]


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


def _acceptance_parts(found: Validation, name_row: Callable[[int], str | None]) -> list[Content]:
    points = found.acceptance
    if points is None:
        return [found.description.cannot_reject or "No row could be held out to set a limit."]
    caption = (
        "Each held-out row's two distances from its likeliest class, as multiples of that class's "
        "limit. A row is rejected if they add up to more than 1, beyond the dashed line. That is "
        f"set to happen to {short_percent(points.false_alarm)} of genuine rows."
    )
    outside = points.within + points.off > 1
    wrong = points.wrong
    shown = outside | wrong | (np.arange(len(wrong)) % (len(wrong) // _MOST_POINTS + 1) == 0)
    if not shown.all():
        caption += " Of the ordinary rows, a sample is drawn."

    within = points.within[shown]
    off = points.off[shown]
    ids = {}
    if points.positions is not None:
        farthest = np.argsort(-(within + off), kind="stable")[: min(outside.sum(), _MOST_NAMED)]
        named = {place: name_row(points.positions[shown][place]) for place in farthest.tolist()}
        ids = {place: printable(name, _LONGEST_ID) for place, name in named.items() if name}
    if ids:
        caption += " The farthest are named, and any beyond 100 are drawn at 100."

    def draw(ax: Any) -> None:
        from ..plots import draw_held_out

        draw_held_out(ax, within, off, points.labels[shown], ids)

    return [Chart(draw, caption, 4.2 if len(found.per_class) > 1 else 3.3)]
