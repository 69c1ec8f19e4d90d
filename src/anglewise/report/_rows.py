"""The rows that an audit names, in tables."""

import numpy as np

from .._text import counted, percent
from ..diagnostics import Audit, ListedRows
from ._document import Chart, Section, Table, p_value
from ._places import numbering, row_cells, row_header

# A page shows so many of the worst rows.
_MOST_LISTED = 20


def mistakes_sections(audit: Audit) -> list[Section]:
    if (found := audit.mistakes) is None or not len(found.positions):
        return []
    order = (
        "foreign rows that passed first"
        if audit._validates_detector
        else "the surest mistakes first"
    )
    text = (
        f"{_shown(found)}, {order}. A sure mistake is often a wrong label; “anglewise explain” "
        f"shows what speaks for each class.{numbering(audit._naming)}"
    )
    return [Section("Misclassified rows", [text, _table(audit, found)], "measured")]


def stranger_parts(audit: Audit) -> list[str | Table | Chart]:
    if (found := audit.strangers) is None or not len(found.positions) or audit._validates_detector:
        return []
    text = (
        f"{_shown(found)} with a p-value of at most {audit._false_alarm:g}, the strangest first. "
        f"Ordinary rows get one now and then.{numbering(audit._naming)}"
    )
    return [text, _table(audit, found)]


def _shown(found: ListedRows) -> str:
    count = len(found.positions)
    if count <= _MOST_LISTED:
        return counted(count, "row")
    return f"{_MOST_LISTED} of {count:,} rows (--json has all)"


def _table(audit: Audit, found: ListedRows) -> Table:
    shown = slice(_MOST_LISTED)
    columns = {"Label": [] if found.labels is None else found.labels[shown].tolist()}
    columns["Classified as"] = found.predicted[shown].tolist()
    if audit._validates_detector:
        columns["Verdict"] = np.where(found.rejected[shown], "rejected", "accepted").tolist()
    n_names = len(row_header(audit._naming)) + sum(map(bool, columns.values()))
    if np.isfinite(found.probabilities).all():
        columns["Probability"] = list(map(percent, found.probabilities[shown]))
    if audit.strangers is not None:
        columns["p-value"] = list(map(p_value, found.p_values[shown]))
    columns = {name: cells for name, cells in columns.items() if cells}
    lines = zip(found.positions[shown].tolist(), *columns.values(), strict=True)
    rows = [[*row_cells(audit._naming, position), *cells] for position, *cells in lines]
    return Table([*row_header(audit._naming), *columns], rows, n_names)
