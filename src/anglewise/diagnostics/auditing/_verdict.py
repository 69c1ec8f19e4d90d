"""The verdict of an audit. It is derived here, from the figures that the sections show."""

from ...pages import Finding, Section, first_member_note
from ...text import counted, names, percent
from ._column_report import column_findings
from ._drift import Drift
from ._record import Audit

# Short of the alarm, drift is doubted at this p-value.
_DOUBTED_P_VALUE = 0.05


USE = "Use this model on rows like these."
DO_NOT_USE = "Do not use this model on rows like these."
TOO_FEW = "Not enough samples to tell."
AUDIT_NEW_ROWS = "Audit on rows that the model was not trained on."


def figures_section(audit: Audit, text: str) -> Section:
    """One of the details, on where the figures come from."""
    if audit._method is not None and audit._method.members:
        figures = (
            "Errors are the ensemble's. Drift, strangers, changes, angles and modelled figures"
        )
        text += " " + first_member_note(audit._method.members, figures)
    return Section("About these figures", [text.strip()])


def reason_of(audit: Audit, findings: list[Finding]) -> Finding:
    """All findings in one text, the worst first, with the tone of the worst."""
    if audit._nothing_is_new and not (audit.drift and audit.drift.alarm):
        return Finding(
            "unsure", "The model has seen these rows in training, so they say nothing of new ones."
        )
    findings = [*findings, *_seen(audit)]
    findings.sort(key=lambda finding: ("bad", "unsure", "good").index(finding.tone))
    findings = findings or [Finding("good", "No drift was found.")]
    return Finding(findings[0].tone, " ".join(finding.text for finding in findings))


def lost_findings(audit: Audit) -> list[Finding]:
    """A small class can be lost altogether and leave the overall error low."""
    foreign = [label for label in audit.lost_classes if label in audit.unknown_labels]
    own = [label for label in audit.lost_classes if label not in foreign]
    mistaken = {one.label for one in audit.per_class if one.observed and one.observed.value > 0.5}
    fates = {
        "given another class": [label for label in own if label in mistaken],
        "rejected": [label for label in own if label not in mistaken],
    }
    findings = [
        Finding("bad", f"Most rows of {names(labels)} are {fate}.")
        for fate, labels in fates.items()
        if labels
    ]
    if foreign:
        findings.append(
            Finding("bad", f"Most rows of {names(foreign)} pass as one of its classes.")
        )
    return findings


def drift_findings(audit: Audit, rows: str = "These rows") -> list[Finding]:
    """`rows` names those that were tested."""
    drift = audit.drift
    doubts = []
    # With labels, the user knows which classes the rows are of.
    unlabelled = audit.mistakes is None
    gone = _vanished(drift) if drift is not None and unlabelled else []
    if drift is not None and drift.alarm:
        cause = _cause(audit) or "they do not look like the training rows"
        texts = [
            f"{rows} have drifted: {cause}.",
            *column_findings(audit.columns, audit._naming),
            *gone,
        ]
        return [Finding("bad", text) for text in texts]
    if drift is not None and drift.p_value < _DOUBTED_P_VALUE:
        cause = f": {_cause(audit)}" if _cause(audit) else ""
        doubts.append(f"{rows} may have drifted{cause}. It takes more samples to be sure.")
    elif drift is not None and drift.strangers is None and unlabelled:
        doubts.append("The model has too few training samples to notice most changes.")
    doubts += column_findings(audit.columns, audit._naming)
    changed = [one.label for one in audit.per_class if one.change.moved or one.change.turned]
    if changed:
        doubts.append(f"{counted(len(changed), 'class')} changed: {names(changed)}.")
    if drift is not None and unlabelled and (drift.proportions_changed or gone):
        rest = "" if doubts else ", but the rows of each class show no drift"
        doubts += [f"The class proportions have changed{rest}.", *gone]
    return [Finding("unsure", text) for text in doubts]


def _vanished(drift: Drift) -> list[str]:
    gone = [one for one in drift.classes if one.vanished]
    if not gone:
        return []
    before = sum(one.training_share for one in gone)
    now = sum(one.share for one in gone)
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
    seen = audit.seen
    if seen is None:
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
