"""The audit of a detector with labels, in words."""

from .._text import percent
from ..diagnostics import Audit, LabelFinding, Rate
from ._columns import columns_section
from ._document import Document, Section, Table, names, samples, span
from ._drift import drift_section
from ._next_steps import cause_advice, repair_advice
from ._rows import mistakes_sections
from ._verdict import GOOD_ERROR, seen_note, verdict


def detector_document(audit: Audit) -> Document:
    rates = {
        "Sensitivity, the share of its own rows that it accepts": audit.sensitivity,
        "Specificity, the share of foreign rows that it rejects": audit.specificity,
    }
    summary = " ".join(f"{name}: {_with_interval(rate)}." for name, rate in rates.items())
    sections = [
        Section(heading, [Table([*header, "95% interval"], list(map(_row, found)))], "measured")
        for heading, header, foreign in [
            ("Its own classes", ["Class", "Rows", "Accepted"], False),
            ("Foreign classes", ["Class", "Rows", "Rejected"], True),
        ]
        if (found := [one for one in audit.per_label if one.foreign == foreign])
    ]
    sections += [*mistakes_sections(audit), columns_section(audit)]
    if audit.drift is not None and audit.drift.classes:
        sections.append(drift_section(audit, audit.drift))
    tone, text = verdict(audit)
    sections.append(Section("What to do next", _advice(audit, tone)))
    return Document("Validation of a class model", text, summary + seen_note(audit), sections, tone)


def _with_interval(rate: Rate | None) -> str:
    if rate is None:
        return "not measured"
    interval = f"{span(rate.low, rate.high)}; {samples(rate.n_rows, rate.n_groups)}"
    return f"{percent(rate.value)} (95% interval: {interval})"


def _row(finding: LabelFinding) -> list[object]:
    rate = finding.correct
    return [finding.label, f"{rate.n_rows:,}", percent(rate.value), span(rate.low, rate.high)]


def _advice(audit: Audit, tone: str) -> list[str]:
    advice = []
    if audit.sensitivity is None:
        advice.append("Audit on rows of its own classes that it was not trained on.")
    elif 1 - audit.sensitivity.value >= GOOD_ERROR:
        advice += cause_advice(audit)
        advice += repair_advice(audit) or [
            "Fit again with more samples of its classes, and with some like these."
        ]
    if audit.specificity is None:
        advice.append("Add foreign rows: a detector that accepts everything would pass this test.")
    passing = [
        one for one in audit.per_label if one.foreign and 1 - one.correct.value >= GOOD_ERROR
    ]
    if passing:
        advice.append(
            f"It lets too many rows of {names([one.label for one in passing])} pass. Try "
            "preprocessing or a higher false-alarm rate; or fit a classifier that has those "
            "classes too, and predict with --reject."
        )
    if not advice and tone != "good":
        advice.append("Audit on more new samples before you rely on these figures.")
    return advice or ["Nothing for now. Foreign classes unlike these may still pass."]
