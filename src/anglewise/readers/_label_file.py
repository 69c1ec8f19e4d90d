"""Labels in a file of their own. Any such file is a table, whose lines are joined to the data."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..text import listed, number
from . import _workbook
from ._cluster_sheet import is_cluster_sheet, with_labels_of_clusters
from ._decoding import decoded, first_lines, opener
from ._dialect import find_dialect
from ._formats import VARIABLES
from ._grid import PREVIEW_ROWS, TextRows, is_filled
from ._joining import DataRows, Join, find_join, id_columns
from ._labels import joined_groups, nearly_all_differ
from ._names import ID_NAME, LABEL_NAMES, choose, key, positions
from ._own_files import SHEET_LABEL, SHEET_ROW
from ._request import Request
from ._row_sheet import SheetJoin
from ._table import Options, Table, as_texts
from ._variables import label_vector


@dataclass(frozen=True, eq=False)
class LabelCells:
    """What a file of labels holds. `lines` are its rows uncut, if they may be labels themselves."""

    cells: Array
    lines: list[str] | None = None

    @property
    def ids(self) -> frozenset[str]:
        """The cells of the columns that may name samples."""
        columns = list(self.cells[1:].T) if self.cells.shape[1] > 1 else []
        return frozenset(cell for column in filter(nearly_all_differ, columns) for cell in column)


@dataclass(frozen=True, eq=False)
class LabelFile:
    """Without a `join`, its lines are in the order of the data's rows."""

    names: list[str]
    body: Array
    label: int
    groups: list[int]
    join: Join | SheetJoin | None
    names_clusters: bool = False

    def labels(self, data: DataRows) -> tuple[Array, Array | None]:
        """The label of each row of the data, and its group if the file gives those."""
        used = [self.label, *self.groups]
        if self.join is None:
            rows = self._in_order(len(data.places))
        else:
            rows = self.join.rows(data, self.body, used)
        labels = np.where(rows < 0, "", self.body[rows, self.label])
        if not self.groups:
            return labels, None
        groups = joined_groups([self.body[rows, column] for column in self.groups])
        # A sample that is not listed is a group of its own.
        return labels, groups if data.ids is None else np.where(rows < 0, data.ids, groups)

    def _in_order(self, n_rows: int) -> Array:
        """Only its length shows whether a bare list has a header."""
        cells = self.body[:, self.label]
        has_header = len(self.names) == 1 and len(cells) == n_rows + 1 and cells[0] not in cells[1:]
        if len(cells) - has_header != n_rows:
            raise ValueError(f"it holds {len(cells):,} labels, but the data have {n_rows:,} rows.")
        return np.arange(n_rows) + has_header


def read_label_cells(path: Path, label: str | bool, options: Options) -> LabelCells:
    options = replace(options, sheet=None, separator=None)
    variables = VARIABLES.get(path.suffix.lower())
    if variables is not None:
        name, vector = _label_variable(variables(path, options), label)
        return LabelCells(np.append(name, vector).reshape(-1, 1))
    rows, separator = rows_of(path, options)
    filled = [[cell for cell in row if cell.strip()] for row in rows if is_filled(row)]
    if len(filled) == 1:
        return LabelCells(np.array(filled, dtype=object).T)
    # In a list, a label may hold any mark but a comma or a tab.
    lines = None if separator in ",\t" else [separator.join(row) for row in filled]
    return LabelCells(_table_cells(rows), lines)


def rows_of(path: Path, options: Options) -> tuple[TextRows, str]:
    """All cells of a workbook or a text, and what parts them."""
    open_bytes = opener(path, options)
    if path.suffix.lower() in _workbook.SUFFIXES:
        return _workbook.workbook_grid(path, options), ","
    open_text = decoded(open_bytes, options)[0]
    dialect = find_dialect(first_lines(open_text), options)
    return dialect.all_rows(open_text, options), dialect.separator


def first_rows(path: Path) -> TextRows:
    """Those in which a header may stand."""
    options = Options()
    if path.suffix.lower() in _workbook.SUFFIXES:
        return _workbook.first_rows_of_each_sheet(path, options)
    lines = first_lines(decoded(opener(path, options), options)[0])
    return find_dialect(lines, options).rows(lines)


def label_file(found: LabelCells, table: Table, request: Request) -> LabelFile:
    """The columns of the labels and of the groups, and the way in which lines find their rows."""
    cells = found.cells
    if not cells.size:
        raise ValueError("it is empty.")
    if found.lines and key(found.lines[0]) == key(str(request.label)):
        cells = np.array(found.lines, dtype=object).reshape(-1, 1)
    if cells.shape[1] > 1:
        header = [name.strip() or f"column {k + 1}" for k, name in enumerate(cells[0])]
        if SHEET_ROW in map(key, header):
            return _sheet(header, cells[1:], table, request)
        keyed = _label_table(header, cells, table, request)
        if keyed is not None:
            return keyed
        has_ids = any(map(nearly_all_differ, cells.T))
        if found.lines is None or (has_ids and " " not in found.lines[-1]):
            raise ValueError(
                f"none of its columns, which start with {listed(cells[0].tolist())}, shares ids "
                "with the data. Give both a column of sample ids or file names. Or, if its rows "
                "are in the order of the data, give it none and name its --label."
            )
        cells = np.array(found.lines, dtype=object).reshape(-1, 1)
    if isinstance(request.label, str):
        choose(request.label, [cells[0, 0]])
    return LabelFile(["1"], cells, 0, [], None)


def _label_variable(variables: dict[str, Array], label: str | bool) -> tuple[str, Array]:
    vectors = {}
    for name, value in variables.items():
        shape = (len(value),) if isinstance(value, list) else getattr(value, "shape", ())
        found = (label_vector(value, length) for length in sorted(shape, reverse=True))
        vector = next((one for one in found if one is not None), None)
        if vector is not None:
            vectors[name] = as_texts(vector)
    names = list(vectors)
    if not names:
        raise ValueError("it holds no vector of labels.")
    if isinstance(label, str):
        names = [names[choose(label, names, "vector")]]
    evident = [name for name in names if key(name) in (*LABEL_NAMES, "y")] or names
    if len(evident) > 1:
        raise ValueError(f"the label is not evident. Choose it with --label from {listed(names)}.")
    return evident[0], vectors[evident[0]]


def _sheet(names: list[str], body: Array, table: Table, request: Request) -> LabelFile:
    wanted = request.label, SHEET_LABEL, request.like and request.like.label
    found = positions([name for name in wanted if isinstance(name, str)], names)
    label = next((column for column in found if column is not None), None)
    if label is None:
        raise ValueError(f'it has no column "{SHEET_LABEL}". Name the labels\' with --label.')
    names_clusters = is_cluster_sheet(names)
    if names_clusters:
        names, body = with_labels_of_clusters(names, body, label)
        label = len(names) - 1
    join = SheetJoin.of(names, body, label, table)
    return LabelFile(names, body, label, [], join, names_clusters)


def _label_table(
    header: list[str], cells: Array, table: Table, request: Request
) -> LabelFile | None:
    named = request.label if isinstance(request.label, str) else None
    taken = {k for k in positions([named] if named else [], header) if k is not None}
    join = find_join(table, cells, taken)
    if join is None and (named is None or _both_have_ids(cells, table)):
        return None
    # A first row whose id is unknown is a sample all the same, if its label is one of the others.
    recurs = any(cell.strip() and cell in cells[1:, k] for k, cell in enumerate(cells[0]))
    has_header = bool(taken) or (not recurs and (join is None or join.has_header))
    names = header if has_header else [str(k + 1) for k in range(len(header))]
    like = request.like
    ids = None if join is None else join.theirs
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
    return LabelFile(names, cells[has_header:], label, groups, join)


def _both_have_ids(cells: Array, table: Table) -> bool:
    """Whether the order of the rows would be a guess against what the files say."""
    theirs = any(
        ID_NAME.fullmatch(column[0]) or (nearly_all_differ(column) and np.isnan(number(column[-1])))
        for column in cells.T
    )
    ours = (np.array(ids, dtype=object) for ids in id_columns(table, cells[0]).values())
    return theirs and any(map(nearly_all_differ, ours))


def _table_cells(rows: TextRows) -> Array:
    """The rows and columns that hold anything, from the first row that is no title."""
    rows = [row for row in rows if is_filled(row)]
    n_cells = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = np.median(n_cells or [0])
    # pandas leaves the cell above its index empty.
    is_full = (2 * (n + (not row[0].strip())) > usual for n, row in zip(n_cells, rows, strict=True))
    rows = rows[next((k for k, full in enumerate(is_full) if full), 0) :]
    if len(rows) > 2 and all(len(row) == len(rows[0]) + 1 and row[-1] for row in rows[1:3]):
        rows = [["", *rows[0]], *rows[1:]]  # R leaves out the cell above its row names.
    width = max(map(len, rows[:PREVIEW_ROWS]), default=0)
    cells = np.full((len(rows), width), "", dtype=object)
    for target, row in zip(cells, rows, strict=True):
        target[: len(row)] = row[:width]
    return cells[:, (cells != "").any(axis=0)]
