"""The report of a classifier's audit with labels."""

from itertools import compress

import numpy as np

from ...pages import (
    GOOD_ERROR,
    Content,
    Document,
    Finding,
    Json,
    Listing,
    Section,
    Tone,
    baseline_in_words,
    confusion_parts,
    is_from_field,
    samples,
    span,
    when_measured,
)
from ...text import counted, names, percent
from .._rates import TOLERATED_RISE, Rate, chance_accuracy, compare, further_samples
from ._column_report import columns_section
from ._json import audit_json
from ._record import Audit, ClassFinding
from ._rejection_report import foreign_advice, foreign_finding, label_sections, rejection_section
from ._risk import Explanation
from ._sections import cause_advice, drift_section, mistakes_sections, repair_advice, stranger_parts
from ._theory_report import is_of_an_ensemble, noise_section, pairs_section
from ._verdict import (
    AUDIT_NEW_ROWS,
    DO_NOT_USE,
    TOO_FEW,
    USE,
    drift_findings,
    figures_section,
    lost_findings,
    reason_of,
    seen_note,
)


class ClassifierAudit(Audit):
    """The audit of a classifier on labelled rows."""

    def _document(self) -> Document:
        return _document(self)

    def _json(self) -> Json:
        return audit_json(self)


def _document(audit: Audit) -> Document:
    observed = audit.observed
    explanation = audit.explanation
    assert observed is not None
    assert explanation is not None
    findings = [*lost_findings(audit), *_error(audit), *_foreign(audit), *drift_findings(audit)]
    tone, reason = reason_of(audit, findings)
    errors = _errors(audit)
    confusions = _confusions(audit)
    rejection = [rejection_section(audit)] if audit.per_label else []
    # Without foreign rows, rejection is the lesser half of the result.
    sections, later = (rejection, [errors]) if audit.specificity else ([errors], rejection)
    details = [
        *later,
        *confusions,
        *label_sections(audit),
        *mistakes_sections(audit, "the surest mistakes first"),
        _changes(audit),
        columns_section(audit),
    ]
    if audit.drift and audit.drift.classes:
        details.append(drift_section(audit, audit.drift, stranger_parts(audit)))
    details += [
        *_mismatch(audit, observed, explanation),
        pairs_section(audit),
        noise_section(audit, observed, explanation),
        figures_section(audit, _about(audit, observed)),
    ]
    advice = _advice(audit, observed, explanation, tone)
    decision = _decision(audit, tone)
    return Document("Audit with labels", decision, reason, tone, advice, sections, details)


def _baseline(audit: Audit) -> str:
    before = audit.cross_validated
    origin = audit._origin
    if before is None and origin is not None and not origin.has_fair_baseline:
        return f" The model was adapted. {baseline_in_words(origin)}"
    if before is None:
        return " There is no honest cross-validated error from training to compare it with."
    source = "Cross-validation in training"
    if is_from_field(origin):
        source = "When the model was adapted, held-out field labels"
    return f" {source} gave {percent(before.value)} ({span(before.low, before.high)})."


def _errors(audit: Audit) -> Section:
    assert audit.confusions is not None
    labels = audit.classes.tolist()
    counts = audit.confusions
    errors = counts - np.diag(np.diag(counts))

    def row(code: int) -> list[object]:
        rate = audit.per_class[code].observed
        before = audit.per_class[code].cross_validated
        now = ["0", "–", "–"]
        if rate is not None:
            now = [f"{rate.n_rows:,}", percent(rate.value), span(rate.low, rate.high)]
        mistake = labels[errors[code].argmax()] if errors[code].any() else "–"
        return [labels[code], mistake, *now, percent(before.value) if before else "–"]

    rates = [-finding.observed.value if finding.observed else 1 for finding in audit.per_class]
    header = ["Class", "Most often taken for", "Rows", "Error", "Could be"]
    header.append(when_measured(audit._origin).capitalize())
    rows = [row(code) for code in np.argsort(rates, kind="stable").tolist()]
    return Section("Errors by class", [Listing(header, rows, 2)], "measured")


def _confusions(audit: Audit) -> list[Section]:
    assert audit.confusions is not None
    errors = audit.confusions - np.diag(np.diag(audit.confusions))
    true, given = np.nonzero(errors)
    mistakes = np.column_stack([true, given, errors[true, given]])
    mistakes = mistakes[np.argsort(-mistakes[:, 2], kind="stable")]
    parts = confusion_parts(mistakes, audit.classes.tolist())
    return [Section("Confusions", parts, "measured")] if parts else []


def _changes(audit: Audit) -> Section:
    changed = [one for one in audit.per_class if one.change.moved or one.change.turned]
    changed.sort(key=lambda one: -(one.observed.value if one.observed else 0))
    untested = [one.label for one in audit.per_class if one.change.moved is None]
    parts: list[Content] = []
    if changed:
        parts += [
            f"{counted(len(changed), 'class')} changed by more than so few rows would show by "
            "chance. A class has moved if its average row is elsewhere; the shift is in units of "
            "its spread. It has turned if its rows lie at a wider angle to its training subspace: "
            "it varies in new ways, or is noisier.",
            Listing(
                ["Class", "Change", "Shift", "Angle now", "In training"],
                [_change(one) for one in changed],
                2,
            ),
        ]
    elif len(untested) < len(audit.per_class):
        tests = "moved or turned" if audit.cross_validated else "moved"
        parts.append(f"No class has {tests} by more than so few rows would show by chance.")
    if untested:
        parts.append(
            f"Too few new samples to tell, where at least 2 are needed: {names(untested)}."
        )
    return Section("What has changed", parts, "measured")


def _change(finding: ClassFinding) -> list[object]:
    change = finding.change
    kinds = compress(["moved", "turned"], [change.moved, change.turned])
    angles = [
        "–" if angle is None else f"{np.degrees(angle):.0f}°"
        for angle in (change.angle, change.expected_angle)
    ]
    return [finding.label, " and ".join(kinds), f"{change.shift:.2f}", *angles]


def _mismatch(audit: Audit, observed: Rate, found: Explanation) -> list[Section]:
    if not observed.value or audit.on_new_rows is None or is_of_an_ensemble(audit):
        return []
    opening = {
        True: "Labels from the field would help.",
        False: "Little of the error is mismatch between training and these rows.",
        None: "These rows cannot tell how much of the error is mismatch with training.",
    }[found.labels_help]
    text = (
        f"{opening} A model that also learns from them, or from them alone, cures "
        f"{found.mismatch_share:.0%} of the mistakes on rows that it has not seen. The share that "
        f"is mismatch lies between {found.mismatch_low:.0%} and {found.mismatch_high:.0%}."
    )
    return [Section("Mismatch", [text], "measured")]


def _advice(audit: Audit, observed: Rate, found: Explanation, tone: str) -> list[Content]:
    if audit.on_new_rows is None:
        return [AUDIT_NEW_ROWS]
    advice = cause_advice(audit)
    if not advice and audit.drift is not None and audit.drift.alarm and audit.outcome != "worse":
        advice.append(
            "Find out what has changed in these rows. The error shows no clear rise yet, but a "
            "larger change of the same kind may bring one."
        )
    if audit.changed_features.size:
        advice.append("Check the sensor, the units and the preparation behind the changed columns.")
    if audit.specificity is not None:
        advice += foreign_advice(audit)
    elif audit.unknown_labels:
        labels = names(list(audit.unknown_labels))
        advice.append(f"Add {labels} to the training data, or correct the spelling.")
    if tone != "bad" and audit.outcome == "unclear":
        advice.append(_more_samples_advice(audit))
    repair = repair_advice(audit)
    if repair:
        advice += repair
    elif audit.relabel and audit.outcome == "worse":
        advice.append(
            f"Label new rows from the field and fit again, starting with {names(audit.relabel)}, "
            "where most of the errors are. “anglewise plan” estimates how many you need."
        )
    elif (
        tone != "good"
        and audit.relabel
        and found.labels_help is False
        and not is_of_an_ensemble(audit)
    ):
        advice.append(
            "More labels will not help this classifier: the classes overlap in these features. Try "
            "other features, or merge the classes that it cannot tell apart."
        )
    elif audit.relabel and found.labels_help:
        advice.append(
            f"To lower the error, add training labels for {names(audit.relabel)}, where most of "
            "the errors are."
        )
    explained = not (found.is_negligible or is_of_an_ensemble(audit))
    if tone != "good" and observed.value and found.cleaner_helps and explained:
        advice.append("Average repeated measurements, or reduce their noise in another way.")
    absent = [one.label for one in audit.per_class if one.observed is None]
    if absent:
        advice.append(f"Label some rows of {names(absent)}: this audit says nothing of them.")
    calm = "Nothing for now. Audit again when conditions change."
    return advice or [calm if tone == "good" else "Audit again soon, on more new samples."]


def _more_samples_advice(audit: Audit) -> str:
    further = _further_samples(audit)
    if further:
        return f"Label about {further:,} more samples, which would settle it."
    return (
        f"More samples here would not rule out a rise of {100 * TOLERATED_RISE:.0f} points. "
        "To make the comparison sharper, fit again with more training samples."
    )


def _error(audit: Audit) -> list[Finding]:
    rate = audit._on_own_rows
    if rate is None:
        return [Finding("unsure", "No new row is of one of its classes.")]
    rows = "new rows" if audit._n_set_aside else "rows"
    if audit.unknown_labels:
        rows += " of its own classes"
    wrong = f"It gets {rate.counts} {rows} wrong"
    wrong += f" ({percent(rate.value)}; could be up to {percent(rate.high)})"
    before = audit.cross_validated
    if before is None:
        text = f"{wrong}. There is no earlier figure to compare that with."
    else:
        earlier = f"{percent(before.value)} {when_measured(audit._origin)}"
        text = f"{wrong}, against {earlier}."
        if audit.outcome == "worse":
            return [Finding("bad", f"{wrong}, which is worse than the {earlier}.")]
        if audit.outcome == "holds":
            text = f"{wrong}, which is no worse than the {earlier}."
    if _like_guessing(audit):
        return [Finding("unsure", f"{text} These rows do not show that it beats guessing.")]
    holds = audit.outcome == "holds" and rate.value < GOOD_ERROR
    return [Finding("good" if holds else "unsure", text)]


def _like_guessing(audit: Audit) -> bool:
    counts = audit.confusions
    rate = audit._on_own_rows
    if counts is None or rate is None or (counts.sum(axis=1) > 0).sum() < 2:
        return False
    return 1 - rate.high <= chance_accuracy(counts.sum(axis=1), counts.sum(axis=0))


def _decision(audit: Audit, tone: Tone) -> str:
    if tone != "unsure":
        return USE if tone == "good" else DO_NOT_USE
    if audit._on_own_rows is None:
        return TOO_FEW
    if _further_samples(audit):
        return "Not enough samples to tell whether the error has risen."
    if audit.specificity is not None and foreign_finding(audit.specificity).tone != "good":
        return "Not enough samples to tell whether it rejects foreign ones."
    return f"Use this model only if up to {percent(audit._highest_error)} of errors is acceptable."


def _further_samples(audit: Audit) -> int | None:
    """How many would show whether the error has risen; None if it is known or none would."""
    if audit.outcome != "unclear" or audit._on_own_rows is None:
        return None
    before = audit.cross_validated
    return further_samples(audit._on_own_rows, lambda rate: compare(rate, before) != "unclear")


def _about(audit: Audit, observed: Rate) -> str:
    new = audit.on_new_rows
    if new is None:
        text = f"It gets {percent(observed.value)} of these rows wrong, which flatters it."
    else:
        text = (
            f"The true error lies between {percent(new.low)} and {percent(new.high)} "
            f"(95% interval, from {samples(new.n_rows, new.n_groups)})."
        )
    text += _baseline(audit)
    if audit.n_modelled < audit.n_rows:
        text += f" Errors are counted on all rows, and explained from {audit.n_modelled:,}."
    text += seen_note(audit)
    if audit._n_set_aside:
        text += " The table of errors counts all rows."
    return text


def _foreign(audit: Audit) -> list[Finding]:
    if audit.specificity is not None:
        return [foreign_finding(audit.specificity)]
    if not audit.unknown_labels:
        return []
    rows = counted(sum(audit.unknown_labels.values()), "row")
    labels = names(list(audit.unknown_labels))
    return [Finding("unsure", f"It has no class for {rows} ({labels}), and cannot reject them.")]
