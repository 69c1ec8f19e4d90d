"""From cells to a table: find the orientation and the layout, then read the rows by them."""

import csv
import io
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ..._text import listed
from ._cells import Cells
from ._decoding import OpenText, has_short_lines
from ._dialect import Dialect, find_dialect
from ._grid import Grid, Rows
from ._layout import find_layout
from ._names import numbered
from ._orientation import has_samples_in_columns
from ._table import Options, Table
from ._turning import kinds_without_sample_names, turn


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


def grid_table(rows: Rows, options: Options) -> Table:
    """The table in cells that are at hand, such as a workbook's."""
    grid = Grid.of(rows)
    if has_samples_in_columns(grid, options):
        return _table_by_columns(rows, options)
    open_text = partial(io.StringIO, as_csv(rows))
    return _table_by_rows(open_text, Dialect(), grid, options, None, check_quotes=False)


def as_csv(rows: Rows) -> str:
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
    if repeats := [new for old, new in zip(names, numbered(names), strict=True) if old != new]:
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


def _table_by_columns(rows: Rows, options: Options) -> Table:
    turned = turn(rows, options)
    header = True if turned.has_axis and options.header is None else options.header
    table = grid_table(turned.rows, replace(options, samples_in="rows", header=header))
    kinds = kinds_without_sample_names(table, turned.n_top)
    return replace(table, kinds=kinds, samples_in_columns=True, notes=turned.notes, took=[])
