"""From cells to a table: find the orientation and the layout, then read the rows by them."""

import csv
import io
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ..._arrays import Array
from ._axis import AXIS_NAME, is_steady
from ._cells import Cells
from ._decoding import OpenText, has_short_lines
from ._dialect import Dialect, find_dialect
from ._grid import Grid, Rows
from ._layout import find_layout
from ._names import numbered
from ._numbers import number, numbers
from ._orientation import axis_column, find_orientation, repeated_axes
from ._table import Options, Table, listed
from .spectra import one_spectrum, spectra_table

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
    orientation = find_orientation(grid, options)
    if orientation.in_columns:
        return _table_by_columns(dialect.all_rows(open_text, options), options, path.name)
    whole = path if plain and _can_be_read_at_once(path, options) else None
    table = replace(
        _table_by_rows(open_text, dialect, grid, options, whole), doubt=orientation.doubt
    )
    if not path.is_file():
        return table
    # Half the rows that the size suggests, since a character may take two bytes.
    least_rows = path.stat().st_size // (2 * max(map(len, lines)) + 4)
    return replace(table, least_rows=least_rows, rereadable=True)


def grid_table(rows: Rows, options: Options, file_name: str = "") -> Table:
    """The table in cells that are at hand, such as a workbook's."""
    grid = Grid.of(rows)
    orientation = find_orientation(grid, options)
    if orientation.in_columns:
        return _table_by_columns(rows, options, file_name)
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(rows)
    open_text = partial(io.StringIO, buffer.getvalue())
    table = _table_by_rows(open_text, Dialect(), grid, options, None, check_quotes=False)
    return replace(table, doubt=orientation.doubt)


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
    )


def _header_words(rows: list[int]) -> str:
    if len(rows) > 1:
        return f"the header from rows {rows[0] + 1} to {rows[-1] + 1}"
    return f"the header from row {rows[0] + 1}" if rows else "no header"


def _table_by_columns(rows: Rows, options: Options, file_name: str) -> Table:
    if (spectrum := one_spectrum(rows, options)) is not None:
        return spectra_table({Path(file_name): [spectrum]}, options)
    rows = _without_titles([row for row in rows if any(cell.strip() for cell in row)])
    width = max(map(len, rows))
    options.require_size(8 * width * len(rows), "the cells")
    columns = list(zip(*([*row, *[""] * (width - len(row))] for row in rows), strict=True))
    axis = axis_column(rows)
    axis = axis if axis is not None and is_steady(axis.values) else None
    # Other text beside the numbers, such as a flag after each sample, is no sample.
    has_numbers = [any(not np.isnan(number(cell)) for cell in c[len(c) // 2 :]) for c in columns]
    first = has_numbers.index(True) if any(has_numbers) else width
    words = [k for k in range(first, width) if not has_numbers[k] and any(columns[k][1:])]
    described = [k for k in range(1, width) if _FEATURE_FACT.fullmatch(columns[k][0].strip())]
    others = [] if axis is None else [*range(axis.column), *repeated_axes(rows, axis)]
    described = described if axis is None else []
    skipped = {*words, *described, *others}
    # An emptied column keeps its place, so that messages give the right one.
    columns = [() if k in skipped else column for k, column in enumerate(columns)]
    header = True if axis is not None and options.header is None else options.header
    table = grid_table(columns, replace(options, samples_in="rows", header=header))
    kinds = list(table.kinds)
    # A row at the top holds the samples' names, which may be numbers.
    n_top = min(1 if axis is None else axis.start, len(kinds)) if table.named else 0
    top = [row for row in range(n_top) if kinds[row] == "number"]
    for row, cells in zip(top, table.preview(top) if top else [], strict=True):
        if AXIS_NAME.search(table.names[row]) or _are_serials(cells):
            kinds[row] = "text"
    notes = ["Read one sample from each column."]
    if words:
        notes.append(f"Left out {len(words):,} column(s) that hold no numbers.")
    if described:
        titles = listed([rows[0][k] for k in described])
        notes.append(f"Left out the columns that describe the features: {titles}.")
    return replace(table, kinds=kinds, samples_in_columns=True, notes=notes, took=[])


def _without_titles(rows: Rows) -> Rows:
    """The rows from the first full one on, but for settings such as "Resolution,4"."""
    filled = [[k for k, cell in enumerate(row) if cell.strip()] for row in rows]
    most = max(map(len, filled))
    full = [2 * len(places) > most and (most < 3 or places[-1] > 1) for places in filled]
    return rows[full.index(True) :]


def _are_serials(cells: Array) -> bool:
    """Whether they are a run of whole numbers, in any order."""
    return len(cells) > 3 and bool((np.diff(np.sort(numbers(cells))) == 1).all())
