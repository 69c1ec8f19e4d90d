"""From cells to a table: find the orientation and the layout, then read the rows by them."""

import csv
import io
import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..axes import AXIS_NAME, is_steady
from ..text import listed, number
from ._axis_column import axis_column, repeated_axes
from ._cells import Cells
from ._decoding import OpenText, has_short_lines
from ._dialect import Dialect, find_dialect
from ._grid import Grid, TextRows, is_filled
from ._layout import find_layout
from ._names import numbered
from ._numbers import numbers
from ._orientation import has_samples_in_columns
from ._table import Kind, Options, Table

# A table of peaks says this of each before the samples begin.
_FEATURE_FACT = re.compile(
    r"(row )?(m/?z|rt|retention.time|mass)(.?(min|max|med|\(.*\)))?|npeaks", re.I
)


def text_table(
    open_text: OpenText, lines: list[str], options: Options, path: Path, plain: bool
) -> Table:
    """The table in text that starts with `lines`. A `plain` file is UTF-8 and not compressed."""
    dialect = find_dialect(lines, options)
    options = replace(options, separator=dialect.separator)
    grid = Grid.of(dialect.rows(lines))
    if has_samples_in_columns(grid, options):
        return _table_by_columns(dialect.all_rows(open_text, options), options)
    whole = path if plain and _can_be_read_at_once(path, options) else None
    table = _table_by_rows(open_text, dialect, grid, options, whole)
    if not path.is_file():
        return table
    # Half the rows that the size suggests, since a character may take two bytes.
    least_rows = path.stat().st_size // (2 * max(map(len, lines)) + 4)
    return replace(table, least_rows=least_rows, rereadable=True)


def grid_table(rows: TextRows, options: Options) -> Table:
    """The table in cells that are at hand, such as a workbook's."""
    grid = Grid.of(rows)
    if has_samples_in_columns(grid, options):
        return _table_by_columns(rows, options)
    open_text = partial(io.StringIO, as_csv(rows))
    return _table_by_rows(open_text, Dialect(), grid, options, None, check_quotes=False)


def as_csv(rows: TextRows) -> str:
    buffer = io.StringIO()
    # A cell is quoted only for the line breaks that the terminator has.
    csv.writer(buffer, lineterminator="\r\n").writerows(rows)
    return buffer.getvalue()


def _can_be_read_at_once(path: Path, options: Options) -> bool:
    # A cell takes at least 2 bytes of the file, and 8 of memory.
    if 4 * path.stat().st_size > options.max_gb * 1e9:
        return False
    with path.open("rb") as file:
        # pandas miscounts the rows that it skips if lines end in a bare carriage return.
        return not re.search(rb"\r[^\n]", file.read(2**20)) and has_short_lines(path)


def _table_by_rows(
    open_text: OpenText,
    dialect: Dialect,
    grid: Grid,
    options: Options,
    file: Path | None,
    check_quotes: bool = True,
) -> Table:
    layout = find_layout(grid, options)
    names = [str(column + 1) for column in range(len(layout.kinds))]
    if layout.names is not None:
        names = [name or f"column {k}" for name, k in zip(layout.names, names, strict=True)]
    notes = [f"Skipped {layout.n_titles} line(s) above the table."] if layout.n_titles else []
    repeats = [new for old, new in zip(names, numbered(names), strict=True) if old != new]
    if repeats:
        notes.append(f"Columns that share a name are told apart by their order: {listed(repeats)}.")
    cells = Cells(open_text, dialect, layout, max(grid.lengths), options, check_quotes)
    took = ["a sample from each row", _header_words(layout.header_rows)]
    if layout.number_format.decimal == ",":
        took.append("a decimal comma")
    return Table(
        numbered(names),
        layout.kinds,
        layout.names is not None,
        cells.blocks,
        label=layout.label,
        whole=None if file is None else partial(cells.whole, file),
        notes=notes,
        took=took,
        first_cells=grid.cells[np.array(grid.places) >= layout.start],
    )


def _header_words(rows: list[int]) -> str:
    if len(rows) > 1:
        return f"the header from rows {rows[0] + 1} to {rows[-1] + 1}"
    return f"the header from row {rows[0] + 1}" if rows else "no header"


def _table_by_columns(rows: TextRows, options: Options) -> Table:
    turned = turn(rows, options)
    header = True if turned.has_axis and options.header is None else options.header
    table = grid_table(turned.rows, replace(options, samples_in="rows", header=header))
    kinds = kinds_without_sample_names(table, turned.n_top)
    return replace(table, kinds=kinds, samples_in_columns=True, notes=turned.notes, took=[])


@dataclass(frozen=True)
class Turned:
    """The first `n_top` cells of each row stood above the features, and may name the sample."""

    rows: TextRows
    has_axis: bool
    n_top: int
    notes: list[str]


def turn(rows: TextRows, options: Options) -> Turned:
    """A column that is no sample becomes an empty row, so that messages still count rightly."""
    rows = _without_titles([row for row in rows if is_filled(row)])
    axis = axis_column(rows)
    if axis is not None and not is_steady(axis.values):
        axis = None
    if axis is not None:
        rows = _without_comments(rows, axis.column)
    width = max(map(len, rows))
    options.require_size(8 * width * len(rows), "the cells")
    columns = list(zip(*([*row, *[""] * (width - len(row))] for row in rows), strict=True))
    notes = ["Read one sample from each column."]
    skipped = _columns_of_words(columns)
    if skipped:
        notes.append(f"Left out {len(skipped):,} column(s) that hold no numbers.")
    if axis is not None:
        skipped |= {*range(axis.column), *repeated_axes(rows, axis)}
    named = range(1 if axis is None else axis.column + 1, width)
    facts = [k for k in named if _FEATURE_FACT.fullmatch(columns[k][0].strip())]
    if facts:
        titles = listed([columns[k][0] for k in facts])
        notes.append(f"Left out the columns that describe the features: {titles}.")
        skipped |= set(facts)
    kept = [() if k in skipped else column for k, column in enumerate(columns)]
    return Turned(kept, axis is not None, 1 if axis is None else axis.start, notes)


def kinds_without_sample_names(table: Table, n_top: int) -> list[Kind]:
    """The kinds of a turned table's columns, where numbers that name the samples count as text."""
    kinds = list(table.kinds)
    top = [k for k, kind in enumerate(kinds[:n_top]) if table.named and kind == "number"]
    for column, cells in zip(top, table.preview(top), strict=True):
        if AXIS_NAME.search(table.names[column]) or _are_serials(cells):
            kinds[column] = "text"
    return kinds


def _columns_of_words(columns: TextRows) -> set[int]:
    """Text among the samples, such as a flag after each. Text before them names the features."""
    has_numbers = [
        any(not np.isnan(number(cell)) for cell in cells[len(cells) // 2 :]) for cells in columns
    ]
    first = has_numbers.index(True) if any(has_numbers) else len(columns)
    return {k for k in range(first, len(columns)) if not has_numbers[k] and any(columns[k][1:])}


def _without_titles(rows: TextRows) -> TextRows:
    """The rows from the first full one on, but for settings such as "Resolution,4"."""
    filled = [[k for k, cell in enumerate(row) if cell.strip()] for row in rows]
    most = max(map(len, filled))
    full = [2 * len(places) > most and (most < 3 or places[-1] > 1) for places in filled]
    return rows[full.index(True) :]


def _without_comments(rows: TextRows, axis: int) -> TextRows:
    """The rows up to the last that is a point of the axis, or has a cell for most samples."""
    n_filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    least = max(max(n_filled) / 2, 2)
    last = max(
        k
        for k, row in enumerate(rows)
        if n_filled[k] > least or (axis < len(row) and not np.isnan(number(row[axis])))
    )
    return rows[: last + 1]


def _are_serials(cells: Array) -> bool:
    """Whether they are a run of whole numbers, in any order."""
    return len(cells) > 3 and bool((np.diff(np.sort(numbers(cells))) == 1).all())
