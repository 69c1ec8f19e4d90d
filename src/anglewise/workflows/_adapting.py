"""Adapting a model to the rows of a file, and the sheet of those that are worth labelling."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array, Integers
from ..diagnostics import (
    Adaptation,
    adapt_model,
    candidate_rows,
    most_typical_rows,
    require_classifier,
)
from ..fitting.adapting import sampled_rows
from ..options import Reading
from ..readers import (
    CLUSTER_HEADINGS,
    SHEET_CHECK,
    SHEET_FILE,
    SHEET_LABEL,
    SHEET_ROW,
    Contents,
    key,
    row_checks,
)
from ..samples import steps_of
from ..text import say
from ..writing import csv_lines
from ._reading import doubt_guessed_labels, open_model, read_for_model, table_for, with_replicates


def sheet_to_label(
    model: Path, path: Path, reading: Reading, n: int, id_column: str | None
) -> bytes:
    """A CSV file that names `n` rows, and has an empty column for their labels."""
    fitted = open_model(model, reading.max_gb)
    require_classifier(fitted)
    found = read_for_model(fitted, path, reading, id_column)
    source = found.source
    some = candidate_rows(len(found), n, found.groups)
    given = found.rows(some)
    rows = fitted.input_rows(table_for(source.roles.columns, given))
    best = most_typical_rows(fitted.linear, rows, n)

    columns = sheet_columns(found, some[best], given[best])
    columns[SHEET_LABEL] = [""] * n
    return csv_lines([list(columns), *zip(*columns.values(), strict=True)])


def sheet_columns(found: Contents, positions: Integers, rows: Array) -> dict[str, list[Any]]:
    """The first columns of a sheet, by which its lines find these rows again."""
    source = found.source
    columns = {SHEET_ROW: found.places[positions].tolist()}
    if found.ids is not None:
        name = SHEET_FILE if source.roles.id is None else source.table.names[source.roles.id]
        # A heading of the sheet's own cannot stand for the ids as well.
        is_taken = key(name) in (SHEET_ROW, SHEET_CHECK, SHEET_LABEL, *CLUSTER_HEADINGS)
        columns["id" if is_taken else name] = found.ids[positions].tolist()
    if source.roles.id is None or not _identify_rows(found.ids):
        columns[SHEET_CHECK] = row_checks(rows)
    return columns


def _identify_rows(ids: Any) -> bool:
    """Ids that repeat do not, and plain numbers may be dealt anew when the rows are sorted."""
    return len(set(ids)) == len(ids) and not all(name.strip().isdecimal() for name in ids)


def adapt_to_file(model: Path, path: Path, reading: Reading) -> tuple[Any, Adaptation]:
    """The new estimator, and the record of its adaptation."""
    fitted = open_model(model, reading.max_gb)
    # The options of an audit without labels stay good when a sheet is added to them.
    reading = replace(reading, no_label=reading.no_label and reading.labels is None)
    found = read_for_model(fitted, path, reading, learns=True)
    if not fitted.detects:
        doubt_guessed_labels(found, fitted.classes)
    found = with_replicates(found, reading, fitted)
    used = np.arange(len(found))
    if found.X is None:
        marked = sampled_rows(np.where(found.labelled, 0, -1), len(fitted.classes))
        used = np.flatnonzero(found.labelled | marked)
        say(f"Took {len(used):,} of the rows: those with a label, and others at random.")
    new = adapt_model(
        fitted,
        table_for(found.source.roles.columns, found.rows(used)),
        None if found.y is None else found.y[used],
        groups=None if found.groups is None else found.groups[used],
        unlabelled="",
        from_clusters=found.source.labels_name_clusters,
    )
    return new, steps_of(new)[-1].adaptation_
