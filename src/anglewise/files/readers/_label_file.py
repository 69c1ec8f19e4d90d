"""Labels in a file of their own: a list in the order of the rows, or a table with ids."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

import numpy as np

from ..._arrays import Array
from . import _workbook
from ._decoding import decoded, first_lines, opener
from ._dialect import Dialect, find_dialect
from ._formats import VARIABLES
from ._grid import PREVIEW_ROWS, Rows, is_filled
from ._joining import Join, find_join, id_columns
from ._labels import joined_groups, nearly_all_differ
from ._names import ID_NAME, LABEL_NAMES, choose, key, positions
from ._numbers import number
from ._request import Request
from ._row_sheet import RowSheet
from ._table import Options, Table, as_texts, listed
from ._variables import label_vector


class LabelFile(Protocol):
    def labels(self, places: Array, ids: Array | None) -> tuple[Array, Array | None]:
        """The label of the data's rows at these places, and their group if the file gives those."""


@dataclass(frozen=True, eq=False)
class _Vectors:
    variables: dict[str, Array]

    def labels(self, places: Array, ids: Array | None) -> tuple[Array, None]:
        n_rows = len(places)
        vectors = [label_vector(value, n_rows) for value in self.variables.values()]
        found = [vector for vector in vectors if vector is not None]
        if len(found) != 1:
            raise ValueError(f"it must hold one vector of {n_rows:,} labels, not {len(found)}.")
        return as_texts(found[0]), None


@dataclass(frozen=True)
class _List:
    cells: list[str]

    def labels(self, places: Array, ids: Array | None) -> tuple[Array, None]:
        n_rows = len(places)
        has_header = len(self.cells) == n_rows + 1 and self.cells[0] not in self.cells[1:]
        _require_count(len(self.cells) - has_header, n_rows)
        return np.array(self.cells[has_header:], dtype=object), None


@dataclass(frozen=True, eq=False)
class LabelTable:
    """Without a `join`, its rows are in the order of the data's."""

    names: list[str]
    body: Array
    join: Join | None
    label: int
    groups: list[int]

    def labels(self, places: Array, ids: Array | None) -> tuple[Array, Array | None]:
        columns = [self.body[:, k] for k in (self.label, *self.groups)]
        groups = joined_groups(columns[1:]) if self.groups else None
        if self.join is None or ids is None:
            _require_count(len(self.body), len(places))
            return columns[0], groups
        rows = self.join.rows(ids, self.body[:, self.join.theirs], columns)
        labels = np.where(rows < 0, "", columns[0][rows])
        # A sample that is not listed is a group of its own.
        return labels, None if groups is None else np.where(rows < 0, ids, groups[rows])


def open_label_file(path: Path, table: Table, request: Request, options: Options) -> LabelFile:
    suffix, open_bytes = path.suffix.lower(), opener(path, options)
    options = replace(options, sheet=None, separator=None)
    if suffix in VARIABLES:
        variables = dict(VARIABLES[suffix](path, options))
        if isinstance(request.label, str):
            name = list(variables)[choose(request.label, list(variables), "variable")]
            variables = {name: variables[name]}
        return _Vectors(variables)
    if suffix in _workbook.SUFFIXES:
        rows: Rows = _workbook.workbook_grid(path, options)
        as_list, separator = rows, ","
    else:
        open_text = decoded(open_bytes, options)[0]
        dialect = find_dialect(first_lines(open_text), options)
        rows, separator = dialect.all_rows(open_text, options), dialect.separator
        # In a list, a label may hold any mark but a comma.
        as_list = (
            rows
            if dialect == Dialect() or _n_filled(rows) == 1
            else Dialect().all_rows(open_text, options)
        )
    cells = _table_cells(rows)
    if len(cells) > 1 and cells.shape[1] > 1:
        found = RowSheet.of(cells, table, request) or _label_table(cells, table, request)
        if found is not None:
            return found
        if separator in ",\t" or (separator != " " and any(map(nearly_all_differ, cells.T))):
            raise ValueError(
                f"none of its columns, which start with {listed(cells[0].tolist())}, shares ids "
                "with the data. Give both a column of sample ids or file names. Or, if its rows "
                "are in the order of the data, give it none and name its --label."
            )
    filled = [[cell for cell in row if cell.strip()] for row in as_list]
    if _n_filled(as_list) > 1 and max(map(len, filled)) > 1:
        raise ValueError("it must hold one label a line, or be a table with a column of ids.")
    labels = [cell for row in filled for cell in row]
    if isinstance(request.label, str):
        choose(request.label, labels[:1])
    return _List(labels)


def _label_table(cells: Array, table: Table, request: Request) -> LabelTable | None:
    header = [name.strip() or f"column {k + 1}" for k, name in enumerate(cells[0])]
    named = request.label if isinstance(request.label, str) else None
    taken = {k for k in positions([named] if named else [], header) if k is not None}
    join = find_join(table, cells, taken)
    if join is None and (named is None or _both_have_ids(cells, table)):
        return None
    # A first row whose id is unknown is a sample all the same, if its label is one of the others.
    recurs = any(cell.strip() and cell in cells[1:, k] for k, cell in enumerate(cells[0]))
    has_header = bool(taken) or (not recurs and (join is None or join.has_header))
    names = header if has_header else [str(k + 1) for k in range(len(header))]
    like, ids = request.like, None if join is None else join.theirs
    wanted = request.groups or (like.groups if like is not None and has_header else [])
    groups = [k for k in positions(wanted, names) if k is not None]
    for name in request.groups:
        if positions([name], names) == positions([name], table.names) == [None]:
            groups.append(choose(name, names))
    if named is not None:
        label = choose(named, names)
    else:
        free = [k for k in range(len(names)) if k not in (ids, *groups) and names[k] != "column 1"]
        former = [k for k in free if like is not None and names[k] == like.label]
        evident = former or [k for k in free if key(names[k]) in LABEL_NAMES] or free
        if len(evident) != 1:
            candidates = listed([names[k] for k in free])
            raise ValueError(f"the label is not evident. Choose it with --label from {candidates}.")
        (label,) = evident
    if [label] == groups and len(wanted) == 1:
        raise ValueError(f'"{names[label]}" cannot be both the label and the group.')
    return LabelTable(names, cells[has_header:], join, label, groups)


def _both_have_ids(cells: Array, table: Table) -> bool:
    """Whether the order of the rows would be a guess against what the files say."""
    theirs = any(
        ID_NAME.fullmatch(column[0]) or (nearly_all_differ(column) and np.isnan(number(column[-1])))
        for column in cells.T
    )
    ours = (np.array(ids, dtype=object) for ids in id_columns(table, cells[0]).values())
    return theirs and any(map(nearly_all_differ, ours))


def _table_cells(rows: Rows) -> Array:
    """The rows and columns that hold anything, from the first row that is no title."""
    rows = [row for row in rows if is_filled(row)]
    n_cells = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = np.median(n_cells or [0])
    rows = rows[next((k for k, count in enumerate(n_cells) if 2 * count > usual), 0) :]
    if len(rows) > 2 and all(len(row) == len(rows[0]) + 1 and row[-1] for row in rows[1:3]):
        rows = [["", *rows[0]], *rows[1:]]  # R leaves out the cell above its row names.
    width = max(map(len, rows[:PREVIEW_ROWS]), default=0)
    cells = np.full((len(rows), width), "", dtype=object)
    for target, row in zip(cells, rows, strict=True):
        target[: len(row)] = row[:width]
    return cells[:, (cells != "").any(axis=0)]


def _n_filled(rows: Rows) -> int:
    return sum(is_filled(row) for row in rows)


def _require_count(n_labels: int, n_rows: int) -> None:
    if n_labels != n_rows:
        raise ValueError(f"it holds {n_labels:,} labels, but the data have {n_rows:,} rows.")
