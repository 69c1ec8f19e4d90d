"""What to rule out after an audit, and the commands that mend a mismatch."""

import shlex
from collections import Counter
from pathlib import Path

import numpy as np

from .._text import counted, percent
from ..diagnostics import Audit
from ..fitting import samples_needed
from ._document import Command, names

# So many labels for each class were enough to mend most of ten real shifts.
_LABELS_A_CLASS = 3
# A calibrated model errs on one in twenty of the rows that it is so sure of.
_SURE = 0.95


def cause_advice(audit: Audit) -> list[str]:
    """The causes that adapting would hide."""
    return [*_foreign_material(audit), *_wrong_labels(audit)]


def _foreign_material(audit: Audit) -> list[str]:
    rate, rows = audit.drift and audit.drift.strangers, audit.strangers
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
        "rejected too, the conditions have changed. Adapt only with labels that you can vouch for."
    ]


def _wrong_labels(audit: Audit) -> list[str]:
    if (rows := audit.mistakes) is None or rows.labels is None or _has_drifted(audit):
        return []
    of_known_class = [label not in audit.unknown_labels for label in rows.labels.tolist()]
    n_sure = int(np.count_nonzero(rows.probabilities[of_known_class] >= _SURE))
    if not n_sure:
        return []
    return [
        f"Check these labels first: the model is sure of another class for {counted(n_sure, 'row')}"
        ", at the top of the misclassified rows, and the drift alarm is silent."
    ]


def _has_drifted(audit: Audit) -> bool:
    return audit.drift is not None and audit.drift.alarm


def repair_advice(audit: Audit) -> list[str]:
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
    return [text, *map(Command, commands)]


def repair_commands(audit: Audit) -> list[str]:
    """For the command line if the audit came from there, and otherwise for Python."""
    labelled = audit.mistakes is not None
    if not (_has_drifted(audit) or audit.outcome == "worse") or (audit._detects and not labelled):
        return []
    count = max(_LABELS_A_CLASS * len(audit.classes), samples_needed(audit._false_alarm))
    count = min(count, audit.n_groups)
    if audit._arguments is None:
        if labelled:
            return ["new = anglewise.adapt(classifier, X, y)"]
        return [
            f"rows = anglewise.suggest(classifier, X, {count})",
            "new = anglewise.adapt(classifier, X, y)  # y has the labels of those rows, else -1",
        ]
    given, (model, data) = shlex.join(audit._arguments), map(Path, audit._arguments[:2])
    new, sheet = shlex.quote(f"{model.stem}-adapted.npz"), shlex.quote(f"labels-{data.stem}.csv")
    if labelled:
        return [f"anglewise adapt {given} -o {new}"]
    return [
        f"anglewise suggest {given} -n {count} -o {sheet}",
        f"anglewise adapt {given} --labels {sheet} -o {new}",
    ]
