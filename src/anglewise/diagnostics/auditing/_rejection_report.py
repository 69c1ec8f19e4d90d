"""What an audit says of rejection: for a detector, for foreign rows alone, or beside the errors."""

from typing import Any

from ...pages import (
    GOOD_ERROR,
    Chart,
    Content,
    Document,
    Finding,
    Json,
    Listing,
    Section,
    Tone,
    span,
)
from ...text import names, percent
from .._rates import Rate, further_samples
from ._column_report import columns_section
from ._json import audit_json
from ._new_rows import RejectionCurve
from ._record import Audit
from ._sections import cause_advice, drift_section, mistakes_sections, repair_advice
from ._verdict import (
    DO_NOT_USE,
    TOO_FEW,
    USE,
    drift_findings,
    figures_section,
    lost_findings,
    reason_of,
    seen_note,
)

# A few rows without a mistake do not show that mistakes are rare. They must rule out this share.
_RULED_OUT = 2 * GOOD_ERROR


class RejectionAudit(Audit):
    """The audit of a detector on labelled rows, or of a classifier on foreign ones alone."""

    def _document(self) -> Document:
        return _document(self)

    def _json(self) -> Json:
        return audit_json(self)

    @property
    def _highest_error(self) -> float:
        highest = [1 - rate.low if rate else 1.0 for rate in (self.sensitivity, self.specificity)]
        return max(*highest, self._on_own_rows.high if self._on_own_rows else 0.0)

    @property
    def _highest_error_in_words(self) -> str:
        own = _most_in_words(self.sensitivity, "new rows of its own", "rejected")
        foreign = _most_in_words(self.specificity, "foreign rows", "accepted")
        if self._on_own_rows is None:
            return f"{own}; {foreign}"
        return f"{own}; {foreign}; up to {percent(self._on_own_rows.high)} may get another class"


def _most_in_words(correct: Rate | None, rows: str, fate: str) -> str:
    if correct is None:
        return f"no {rows} were tested"
    return f"up to {percent(1 - correct.low)} of {rows} may be {fate}"


def _document(audit: Audit) -> Document:
    findings = [
        *lost_findings(audit),
        foreign_finding(audit.specificity),
        _own_finding(audit.sensitivity),
        *drift_findings(audit, "The rows of its own classes"),
    ]
    confused = audit._on_own_rows
    if confused is not None and confused.value:
        text = f"It gives {confused.counts} rows of its own classes another class."
        findings.append(Finding(_tone_of(confused), text))
    tone, reason = reason_of(audit, findings)
    decision = {"bad": DO_NOT_USE, "unsure": TOO_FEW, "good": USE}[tone]
    details = [
        *label_sections(audit),
        *mistakes_sections(audit, "foreign rows that passed first"),
        columns_section(audit),
    ]
    if audit.drift is not None and audit.drift.classes:
        details.append(drift_section(audit, audit.drift, []))
    note = "Each range is a 95% interval, which counts replicates once." + seen_note(audit)
    details.append(figures_section(audit, note))
    advice = _advice(audit, tone)
    sections = [rejection_section(audit)]
    return Document("Audit of rejection", decision, reason, tone, advice, sections, details)


def rejection_section(audit: Audit) -> Section:
    rates = {
        "Sensitivity: its own rows that it accepts": audit.sensitivity,
        "Specificity: foreign rows that it rejects": audit.specificity,
    }
    rows = [
        [name, *(_cells(rate) if rate else ["0", "not measured", "–"])]
        for name, rate in rates.items()
    ]
    parts: list[Content] = [Listing(["Figure", "Rows", "Share", "Could be"], rows)]
    curve = audit.rejection_curve
    if curve is not None and len(curve.rates) > 1:
        caption = (
            "A higher false-alarm rate rejects more foreign rows, and more of the model's own. The "
            "dashed line is the model's rate. If you choose another here, audit again on new rows."
        )
        parts.append(Chart(lambda ax: _draw_curve(ax, curve, audit._false_alarm), caption, 2.8))
    return Section("Rejection", parts, "measured")


def label_sections(audit: Audit) -> list[Section]:
    sections = []
    for heading, fate, foreign in [
        ("Its own classes", "Accepted", False),
        ("Foreign classes", "Rejected", True),
    ]:
        rows = [
            [one.label, *_cells(one.correct)] for one in audit.per_label if one.foreign == foreign
        ]
        if rows:
            table = Listing(["Class", "Rows", fate, "Could be"], rows)
            sections.append(Section(heading, [table], "measured"))
    return sections


def _cells(rate: Rate) -> list[str]:
    return [f"{rate.n_rows:,}", percent(rate.value), span(rate.low, rate.high)]


def _draw_curve(ax: Any, curve: RejectionCurve, false_alarm: float) -> None:
    from ...plots import draw_rejection_curve

    draw_rejection_curve(ax, curve.rates, curve.sensitivity, curve.specificity, false_alarm)


def foreign_finding(specificity: Rate | None) -> Finding:
    if specificity is None:
        return Finding("unsure", "There are no foreign rows to test it on.")
    return _finding(specificity, "foreign rows", "rejects", "accepts")


def _own_finding(sensitivity: Rate | None) -> Finding:
    if sensitivity is None:
        return Finding("unsure", "There are no new rows of its own classes to test it on.")
    return _finding(sensitivity, "rows of its own classes", "accepts", "rejects")


def _finding(correct: Rate, rows: str, succeeds: str, fails: str) -> Finding:
    failed = correct.complement()
    if failed.value >= GOOD_ERROR:
        text = f"It {fails} {failed.counts} {rows} ({percent(failed.value)})."
    else:
        text = f"It {succeeds} {correct.counts} {rows} ({percent(correct.value)})."
    return Finding(_tone_of(failed), text)


def _tone_of(failed: Rate) -> Tone:
    if failed.low >= GOOD_ERROR:
        return "bad"
    if failed.value < GOOD_ERROR and failed.high < _RULED_OUT:
        return "good"
    return "unsure"


def more_rows_advice(correct: Rate | None, rows: str) -> list[str]:
    """How many more of these rows would show whether mistakes are rare."""
    if correct is None or _tone_of(correct.complement()) != "unsure":
        return []
    count = further_samples(correct.complement(), lambda rate: _tone_of(rate) != "unsure")
    if count is None:
        return [f"Mistakes on {rows} are close to {GOOD_ERROR:.0%}; decide if that is acceptable."]
    return [f"Audit about {count:,} more {rows}, which would settle it."]


def foreign_advice(audit: Audit) -> list[str]:
    passing = [
        one.label for one in audit.per_label if one.foreign and 1 - one.correct.value >= GOOD_ERROR
    ]
    if not passing:
        return more_rows_advice(audit.specificity, "foreign samples")
    return [
        f"It lets too many rows of {names(passing)} pass. If that is a class of the model under "
        "another spelling, correct it. Otherwise add it to the training data as a class, or try "
        "preprocessing or a higher false-alarm rate."
    ]


def _advice(audit: Audit, tone: Tone) -> list[Content]:
    advice: list[Content] = []
    if audit.sensitivity is None:
        advice.append("Audit on rows of its own classes that it was not trained on.")
    elif 1 - audit.sensitivity.value >= GOOD_ERROR:
        advice += cause_advice(audit)
        advice += repair_advice(audit) or [
            "Fit again with more samples of its classes, and with some like these."
        ]
    advice += more_rows_advice(audit.sensitivity, "samples of its own classes")
    if audit.specificity is None:
        advice.append(
            "Add about 20 foreign samples: a model that accepts everything passes without."
        )
    advice += foreign_advice(audit)
    if not advice and tone != "good":
        advice.append("Audit on more new samples before you rely on these figures.")
    return advice or ["Nothing for now. Foreign classes unlike these may still pass."]
