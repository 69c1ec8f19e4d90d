"""The layout of a table that has a sample in each row: titles, header, data, kinds of column."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ._grid import Grid
from ._header import column_names, find_header
from ._numbers import NumberFormat, number_format, numbers
from ._table import Kind, Options


@dataclass(frozen=True)
class Layout:
    """Rows count from 0 here, and empty ones count.

    Attributes
    ----------
    n_titles : int
        How many rows above the table are skipped.
    header_rows : list of int
    start : int
        The first row of data.
    names : list of str or None
        None if there is no header.
    kinds : list of str
    label : int or None
        The column that the header marks as the class.
    """

    n_titles: int
    header_rows: list[int]
    start: int
    names: list[str] | None
    kinds: list[Kind]
    label: int | None
    number_format: NumberFormat


def find_layout(grid: Grid, options: Options) -> Layout:
    if not grid.number_columns.any():
        only_one = len(grid) == 1
        raise ValueError("there are no rows of data." if only_one else "no column holds numbers.")
    first = _first_row_of_numbers(grid)
    header = find_header(grid, first, options)
    rows = header.rows
    start = rows[-1] + 1 if rows else first
    if start == len(grid):
        raise ValueError("there is a header, but no rows of data.")
    ends = [np.flatnonzero(row)[-1] + 1 for row in grid.filled[start:]]
    names = None
    width = max(ends)
    if rows:
        usual = Counter(ends).most_common(1)[0][0]
        names = column_names(grid, header, options)
        if grid.lengths[rows[-1]] == usual - 1 and _names_rows(grid.cells[start:, 0]):
            names = ["", *names]  # R leaves out the cell above its row names.
        width = max(usual, max((k for k, name in enumerate(names) if name), default=0) + 1)
        width = min(width, grid.cells.shape[1])
        names = names[:width]
    kinds = [_kind(grid, start, column) for column in range(width)]
    label = None
    for row in header.descriptions[1:]:
        for column, role in enumerate(grid.cells[row, :width]):
            if role in ("c", "class"):
                label = column
            kinds[column] = "text" if role and "=" not in role else kinds[column]
    body = grid.cells[start:, :width][:, np.array(kinds) == "number"]
    return Layout(
        rows[0] if rows else first,
        [grid.places[row] for row in rows],
        grid.places[rows[-1]] + 1 if rows else grid.places[first],
        names,
        kinds,
        label,
        number_format(body, options.decimal, options.separator or ","),
    )


def _first_row_of_numbers(grid: Grid) -> int:
    """The first row that has numbers where the data do, below any row of names."""
    filled = grid.filled.sum(axis=1)
    columns = grid.number_columns
    full = filled > np.median(filled[grid.body]) / 2
    n_numbers = grid.numeric[:, columns].sum(axis=1)
    first = int((full & (2 * n_numbers >= n_numbers.max())).argmax())
    # Settings such as "Resolution,4" can pass for the data of a narrow table.
    whole = np.flatnonzero((n_numbers == n_numbers.max()) & (filled >= np.median(filled)))
    if whole.size and whole[0] > first and full[whole[0] - 1]:
        if grid.words[whole[0] - 1, columns].all():
            return int(whole[0])
        return first
    return first


def _names_rows(cells: Array) -> bool:
    has_decimals = any("." in cell for cell in cells[~np.isnan(numbers(cells))])
    return len(set(cells)) == len(cells) and not has_decimals


def _kind(grid: Grid, start: int, column: int) -> Kind:
    if not grid.filled[start:, column].any():
        return "empty"
    n_numbers = grid.numeric[start:, column].sum()
    n_words = grid.words[start:, column].sum()
    return "number" if n_numbers >= max(n_words, 1) else "text"
