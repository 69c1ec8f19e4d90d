"""The report of a detector's audit with labels."""

from ...pages import (
    GOOD_ERROR,
    Content,
    Document,
    Finding,
    Json,
    Listing,
    Section,
    Tone,
    names,
    samples,
    span,
)
from ...text import percent
from .._rates import Rate
from ._column_report import columns_section
from ._json import audit_json
from ._new_rows import LabelFinding
from ._record import Audit
from ._sections import cause_advice, drift_section, mistakes_sections, repair_advice
from ._verdict import audit_document, drift_findings, seen_note, verdict


class DetectorAudit(Audit):
    """The audit of a detector on rows that are labelled as its own or as foreign."""

    def _document(self) -> Document:
        return _document(self)

    def _json(self) -> Json:
        return audit_json(self)

    @property
    def _highest_error(self) -> float:
        return max(1 - rate.low if rate else 1.0 for rate in (self.sensitivity, self.specificity))

    @property
    def _highest_error_in_words(self) -> str:
        own = _most_in_words(self.sensitivity, "new rows of its own", "rejected")
        foreign = _most_in_words(self.specificity, "foreign rows", "accepted")
        return f"{own}; {foreign}"


def _most_in_words(correct: Rate | None, rows: str, fate: str) -> str:
    if correct is None:
        return f"no {rows} were tested"
    return f"up to {percent(1 - correct.low)} of {rows} may be {fate}"


def _document(audit: Audit) -> Document:
    rates = {
        "Sensitivity, the share of its own rows that it accepts": audit.sensitivity,
        "Specificity, the share of foreign rows that it rejects": audit.specificity,
    }
    summary = " ".join(f"{name}: {_with_interval(rate)}." for name, rate in rates.items())
    sections = [
        Section(heading, [Listing([*header, "95% interval"], list(map(_row, labels)))], "measured")
        for heading, header, foreign in [
            ("Its own classes", ["Class", "Rows", "Accepted"], False),
            ("Foreign classes", ["Class", "Rows", "Rejected"], True),
        ]
        if (labels := [one for one in audit.per_label if one.foreign == foreign])
    ]
    sections += [
        *mistakes_sections(audit, "foreign rows that passed first"),
        columns_section(audit),
    ]
    if audit.drift is not None and audit.drift.classes:
        sections.append(drift_section(audit, audit.drift, []))
    found = verdict(
        audit, [*_detection(audit), *drift_findings(audit, "The rows of its own classes")]
    )
    sections.append(Section("What to do next", _advice(audit, found.tone)))
    summary += seen_note(audit)
    return audit_document(audit, "Validation of a class model", found, summary, sections)


def _with_interval(rate: Rate | None) -> str:
    if rate is None:
        return "not measured"
    interval = f"{span(rate.low, rate.high)}; {samples(rate.n_rows, rate.n_groups)}"
    return f"{percent(rate.value)} (95% interval: {interval})"


def _row(finding: LabelFinding) -> list[object]:
    rate = finding.correct
    return [finding.label, f"{rate.n_rows:,}", percent(rate.value), span(rate.low, rate.high)]


def _advice(audit: Audit, tone: str) -> list[Content]:
    advice: list[Content] = []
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


def _detection(audit: Audit) -> list[Finding]:
    findings = []
    for rate, failure, success, missing in [
        (
            audit.specificity,
            "accepts {} of the foreign rows",
            "rejects {} of the foreign rows",
            "foreign rows",
        ),
        (
            audit.sensitivity,
            "rejects {} of its own rows",
            "accepts {} of its own rows",
            "new rows of its own classes",
        ),
    ]:
        if rate is None:
            findings.append(Finding("unsure", f"There are no {missing} to test the detector on."))
        elif 1 - rate.value >= GOOD_ERROR:
            tone: Tone = "bad" if 1 - rate.high >= GOOD_ERROR else "unsure"
            findings.append(
                Finding(tone, f"The detector {failure.format(percent(1 - rate.value))}.")
            )
        else:
            # A few rows without a mistake do not show that mistakes are rare.
            tone = "good" if 1 - rate.low < 2 * GOOD_ERROR else "unsure"
            findings.append(Finding(tone, f"The detector {success.format(percent(rate.value))}."))
    passing = [one.label for one in audit.per_label if one.foreign and one.correct.high < 0.5]
    if passing and sum(one.foreign for one in audit.per_label) > 1:
        findings.append(Finding("bad", f"Most rows of {names(passing)} pass as its own."))
    return findings
