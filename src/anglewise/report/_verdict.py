"""The verdict of an audit. It is derived here, from the figures that the sections show."""

from typing import Literal, NamedTuple

from .._text import counted, percent
from ..diagnostics import Audit, Drift, chance_accuracy
from ._columns import column_findings
from ._document import names
from ._origin import when_measured

Tone = Literal["bad", "unsure", "good"]

# A classifier or detector is called good only if it fails on fewer rows than this.
GOOD_ERROR = 0.1
# Short of the alarm, drift is doubted at this p-value.
_DOUBTED_P_VALUE = 0.05


class Finding(NamedTuple):
    tone: Tone
    text: str


def verdict(audit: Audit) -> Finding:
    """All findings in one text, the worst first, with the tone of the worst."""
    if audit._nothing_is_new and not (audit.drift and audit.drift.alarm):
        return Finding(
            "unsure", "The model has seen these rows in training, so they say nothing of new ones."
        )
    findings = [
        *_detection(audit),
        *_error(audit),
        *_lost_classes(audit),
        *_unknown_labels(audit),
        *_drift(audit),
        *_seen(audit),
    ]
    findings.sort(key=lambda finding: ("bad", "unsure", "good").index(finding.tone))
    findings = findings or [Finding("good", "No drift was found.")]
    return Finding(findings[0].tone, " ".join(finding.text for finding in findings))


def _error(audit: Audit) -> list[Finding]:
    if audit._validates_detector or (rate := audit.on_new_rows) is None:
        return []
    rows = "the new rows" if audit._n_set_aside else "these rows"
    wrong = f"gets {percent(rate.value)} of {rows} wrong"
    before = when_measured(audit._origin)
    if audit.outcome == "worse":
        return [Finding("bad", f"The classifier does worse here than {before}: it {wrong}.")]
    if audit.outcome == "unclear":
        text = f"The classifier {wrong}. That shows no clear rise, and rules none out."
    elif audit.outcome != "holds":
        text = f"The classifier {wrong}."
    elif rate.value >= GOOD_ERROR:
        text = f"No worse than {before}, but the classifier {wrong}."
    elif _lost_classes(audit) or audit.unknown_labels:
        text = f"Overall the classifier is no worse than {before}: it {wrong}."
    elif _drift(audit):
        text = f"So far the classifier is no worse than {before}: it {wrong}."
    else:
        return [Finding("good", f"The classifier holds: it {wrong}, no worse than {before}.")]
    text += " These rows do not show that it beats guessing." * _like_guessing(audit)
    return [Finding("unsure", text)]


def _like_guessing(audit: Audit) -> bool:
    counts, rate = audit.confusions, audit.on_new_rows
    if counts is None or rate is None or (counts.sum(axis=1) > 0).sum() < 2:
        return False
    return 1 - rate.high <= chance_accuracy(counts.sum(axis=1), counts.sum(axis=0))


def _lost_classes(audit: Audit) -> list[Finding]:
    """A small class can be lost altogether and leave the overall error low."""
    lost = [one.label for one in audit.per_class if one.observed and one.observed.low > 0.5]
    if not lost or audit._validates_detector:
        return []
    return [Finding("bad", f"Most rows of {names(lost)} are given another class.")]


def _unknown_labels(audit: Audit) -> list[Finding]:
    if not audit.unknown_labels or audit._validates_detector:
        return []
    rows = counted(sum(audit.unknown_labels.values()), "row")
    return [Finding("unsure", f"It has no class for {rows}: {names(list(audit.unknown_labels))}.")]


def _detection(audit: Audit) -> list[Finding]:
    if not audit._validates_detector:
        return []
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


def _drift(audit: Audit) -> list[Finding]:
    drift, doubts = audit.drift, []
    rows = "The rows of its own classes" if audit._validates_detector else "These rows"
    # With labels, the user knows which classes the rows are of.
    unlabelled = audit.observed is None and not audit._validates_detector
    gone = _vanished(drift) if drift is not None and unlabelled else []
    if drift is not None and drift.alarm:
        cause = _cause(audit) or "they do not look like the training rows"
        texts = [f"{rows} have drifted: {cause}.", *column_findings(audit), *gone]
        return [Finding("bad", text) for text in texts]
    if drift is not None and drift.p_value < _DOUBTED_P_VALUE:
        cause = f": {_cause(audit)}" if _cause(audit) else ""
        doubts.append(f"{rows} may have drifted{cause}. It takes more samples to be sure.")
    elif drift is not None and drift.strangers is None and unlabelled:
        doubts.append("The model has too few training samples to notice most changes.")
    doubts += column_findings(audit)
    if changed := [one.label for one in audit.per_class if one.change.moved or one.change.turned]:
        doubts.append(f"{counted(len(changed), 'class')} changed: {names(changed)}.")
    if drift is not None and unlabelled and (drift.proportions_changed or gone):
        rest = "" if doubts else ", but the rows of each class show no drift"
        doubts += [f"The class proportions have changed{rest}.", *gone]
    return [Finding("unsure", text) for text in doubts]


def _vanished(drift: Drift) -> list[str]:
    if not (gone := [one for one in drift.classes if one.vanished]):
        return []
    before, now = sum(one.training_share for one in gone), sum(one.share for one in gone)
    fall = f"from {percent(before)} in training to {percent(now) if now else 'none'}"
    return [f"The share classified as {names([one.label for one in gone])} fell {fall}."]


def _cause(audit: Audit) -> str | None:
    strangers = audit.drift and audit.drift.strangers
    if strangers and strangers.low > audit._false_alarm:
        return f"{percent(strangers.value)} of them fit no class"
    return None


def _seen(audit: Audit) -> list[Finding]:
    if not audit._n_set_aside:
        return []
    text = (
        f"The model has seen {audit._n_set_aside:,} of these rows in training; they do not count."
    )
    return [Finding("unsure", text)]


def seen_note(audit: Audit) -> str:
    """A sentence for the summary on rows that equal training rows, with a leading space."""
    if (seen := audit.seen) is None:
        return ""
    equal = f" {counted(seen.n_recognised, 'row')} had the values of a training row"
    if seen.by_chance:
        return f"{equal}, which values as coarse as these give by chance."
    replicates = seen.n_rows - seen.n_recognised
    note = equal + (f", and {replicates:,} more belong to their groups." if replicates else ".")
    if seen.n_hidden:
        note += (
            f" The model file knows only a sample of its rows, so up to {seen.n_hidden:,} others "
            "may be training rows too."
        )
    return note + " Only new rows count towards a gate."


def gate_reason(audit: Audit) -> str:
    """What the gate of `audit --max-error` judged."""
    if audit._nothing_is_new:
        return "the model has seen these rows in training"
    if not audit._validates_detector:
        return f"the error may be as high as {percent(audit._highest_error)}"
    return "; ".join(
        f"no {rows} were tested"
        if rate is None
        else f"up to {percent(1 - rate.low)} of {rows} may be {fate}"
        for rate, rows, fate in [
            (audit.sensitivity, "new rows of its own", "rejected"),
            (audit.specificity, "foreign rows", "accepted"),
        ]
    )
