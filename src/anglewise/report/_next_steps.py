"""The commands that mend a mismatch which an audit has found."""

import shlex
from pathlib import Path

from ..diagnostics import Audit
from ._document import Command

# So many labels for each class were enough to mend most of ten real shifts.
_LABELS_A_CLASS = 3


def repair_advice(audit: Audit) -> list[str]:
    if not (commands := repair_commands(audit)):
        return []
    if audit.mistakes is not None:
        text = "To mend the mismatch, adapt the model to these rows. Then audit it on fresh ones."
    else:
        text = "To mend the mismatch, label the rows that are suggested, and adapt the model."
    return [text, *map(Command, commands)]


def repair_commands(audit: Audit) -> list[str]:
    """For the command line if the audit came from there, and otherwise for Python."""
    drifted = audit.drift is not None and audit.drift.alarm
    if not (audit._adaptable and (drifted or audit.outcome == "worse")):
        return []
    count, labelled = (
        min(_LABELS_A_CLASS * len(audit.classes), audit.n_groups),
        audit.mistakes is not None,
    )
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
