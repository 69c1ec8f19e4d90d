"""What all reports of an audit share: the rows that it names, drift, and the next steps."""

import shlex
from collections import Counter
from collections.abc import Sequence
from functools import partial

import numpy as np

from ...novelty import ALARM_LEVEL, samples_needed
from ...pages import (
    CLUSTER_THEM,
    MOST_LISTED_ROWS,
    CommandCall,
    Commands,
    Content,
    Listing,
    Section,
    numbering,
    p_value,
    row_cells,
    row_header,
    short_percent,
    span,
)
from ...text import counted, names, percent
from ._drift import Drift
from ._field import ListedRows
from ._record import Audit

# So many labels for each class were enough to mend most of ten real shifts.
_LABELS_A_CLASS = 3
# A calibrated model errs on one in twenty of the rows that it is so sure of.
_SURE = 0.95


def mistakes_sections(audit: Audit, order: str) -> list[Section]:
    """`order` says which come first."""
    found = audit.mistakes
    if found is None or not len(found.positions):
        return []
    text = (
        f"{counted(len(found.positions), 'row')}, {order}. A sure mistake is often a wrong label; "
        f"“anglewise explain” shows what speaks for each class.{numbering(audit._naming)}"
    )
    return [Section("Misclassified rows", [text, _table(audit, found)], "measured")]


def stranger_parts(audit: Audit) -> list[Content]:
    found = audit.strangers
    if found is None or not len(found.positions):
        return []
    text = (
        f"Rejected: {counted(len(found.positions), 'row')}, the strangest first. A row's p-value "
        f"is the share of genuine rows that are as unusual; the limit is {audit._false_alarm:g}."
    )
    return [text + numbering(audit._naming), _table(audit, found)]


def _table(audit: Audit, found: ListedRows) -> Listing:
    shown = slice(MOST_LISTED_ROWS)
    columns = {"Label": [] if found.labels is None else found.labels[shown].tolist()}
    columns["Classified as"] = found.predicted[shown].tolist()
    if audit._detects and found is audit.mistakes:
        columns["Verdict"] = np.where(found.rejected[shown], "rejected", "accepted").tolist()
    n_names = len(row_header(audit._naming)) + sum(map(bool, columns.values()))
    if np.isfinite(found.probabilities).all():
        columns["Probability"] = list(map(percent, found.probabilities[shown]))
    if audit.strangers is not None:
        columns["p-value"] = list(map(p_value, found.p_values[shown]))
    columns = {name: cells for name, cells in columns.items() if cells}
    lines = zip(found.positions[shown].tolist(), *columns.values(), strict=True)
    rows = [[*row_cells(audit._naming, position), *cells] for position, *cells in lines]
    header = [*row_header(audit._naming), *columns]
    return Listing(header, rows, n_names, n_omitted=len(found.positions) - len(rows))


def cause_advice(audit: Audit) -> list[Content]:
    """The causes that adapting would hide."""
    return [*_foreign_material(audit), *_wrong_labels(audit)]


def _foreign_material(audit: Audit) -> list[str]:
    rate = audit.drift and audit.drift.strangers
    rows = audit.strangers
    if not rate or rows is None or rate.low <= audit._false_alarm:
        return []
    named = rows.predicted if rows.labels is None else rows.labels
    ((commonest, count),) = Counter(named.tolist()).most_common(1)
    where = ""
    if len(audit.classes) > 1 and 2 * count > len(named) and commonest in audit.classes.tolist():
        how = "classified as" if rows.labels is None else "labelled"
        where = f", and {count:,} of those {len(named):,} are {how} {names([commonest])}"
    return [
        f"First rule out foreign, adulterated or spoilt material: {percent(rate.value)} of the "
        f"rows fit no class{where}. Measure a sample that is known to be good. If that is "
        "rejected too, the conditions have changed. Adapt only with labels that you can vouch for. "
        + CLUSTER_THEM
    ]


def _wrong_labels(audit: Audit) -> list[str]:
    rows = audit.mistakes
    if rows is None or rows.labels is None or _has_drifted(audit):
        return []
    of_known_class = [label not in audit.unknown_labels for label in rows.labels.tolist()]
    n_sure = int(np.count_nonzero(rows.probabilities[of_known_class] >= _SURE))
    if not n_sure:
        return []
    return [
        f"Check these labels first: the model is sure of another class for {counted(n_sure, 'row')}"
        ", and the drift alarm is silent. The details list those rows first."
    ]


def _has_drifted(audit: Audit) -> bool:
    return audit.drift is not None and audit.drift.alarm


def repair_advice(audit: Audit) -> list[Content]:
    commands = repair_commands(audit)
    if audit._detects and _has_drifted(audit) and not commands:
        return [
            f"If the conditions have changed, label at least {samples_needed(audit._false_alarm)} "
            "genuine samples, drawn at random, and adapt the model."
        ]
    if not commands:
        return []
    condition = "If the conditions have changed" if _has_drifted(audit) else "If the labels hold"
    if audit.mistakes is not None:
        text = f"{condition}, adapt the model to these rows. Then audit it on fresh ones."
    else:
        text = f"{condition}, label the rows that are suggested, and adapt the model."
    return [text, commands]


def repair_commands(audit: Audit) -> Commands | None:
    """Those that would mend a mismatch, if the audit has found one."""
    if not (_has_drifted(audit) or audit.outcome == "worse"):
        return None
    if audit.mistakes is not None:
        return Commands(["new = anglewise.adapt(classifier, X, y)"], _adapt_commands)
    if audit._detects:
        return None
    count = max(_LABELS_A_CLASS * len(audit.classes), samples_needed(audit._false_alarm))
    count = min(count, audit.n_groups)
    python = [
        f"rows = anglewise.suggest(classifier, X, {count})",
        "new = anglewise.adapt(classifier, X, y)  # y has the labels of those rows, else -1",
    ]
    return Commands(python, partial(_adapt_commands, n_to_label=count))


def _adapt_commands(call: CommandCall, n_to_label: int = 0) -> list[str]:
    given = shlex.join([str(call.model), str(call.data), *call.options])
    new = shlex.quote(f"{call.model.stem}-adapted.npz")
    if not n_to_label:
        return [f"anglewise adapt {given} -o {new}"]
    sheet = shlex.quote(f"labels-{call.data.stem}.csv")
    return [
        f"anglewise suggest {given} -n {n_to_label} -o {sheet}",
        f"anglewise adapt {given} --labels {sheet} -o {new}",
    ]


def drift_section(audit: Audit, drift: Drift, listed: Sequence[Content]) -> Section:
    """The test without labels, in brief, for the reports of audits that have some."""
    state = "sounds" if drift.alarm else "is silent"
    lines = [
        f"The drift alarm {state}: p is {p_value(drift.p_value)}, and its limit {ALARM_LEVEL:g}."
    ]
    changed = [one.label for one in drift.classes if drift.alarm and one.p_value < ALARM_LEVEL]
    if changed:
        lines.append(f"Most affected are the rows classified as {names(changed)}.")
    return Section(
        "Drift", [" ".join([*lines, strangers_in_words(audit, drift)]), *listed], "measured"
    )


def strangers_in_words(audit: Audit, drift: Drift) -> str:
    rate = drift.strangers
    if rate is None:
        return (
            "The training set is too small to tell which rows fit no class: that takes at least "
            f"{samples_needed(audit._false_alarm)} samples."
        )
    return (
        f"{percent(rate.value)} of the rows fit no class (could be "
        f"{span(rate.low, rate.high)}). Without drift, up to {short_percent(audit._false_alarm)} "
        "would."
    )
