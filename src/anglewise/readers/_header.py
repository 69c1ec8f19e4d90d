"""Which rows of a table are its header, and the name that they give each column."""

import re
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..axes import AXIS_NAME, LEAST_POINTS, counts, is_monotonic
from ._grid import Grid
from ._names import LABEL_NAMES, key, wanted_keys
from ._numbers import matches, numbers
from ._table import Options

# Under the names, the program Orange writes a row of types and a row of roles.
_TYPE = re.compile(r"|[cdst]|continuous|discrete|string|time")
_ROLE = re.compile(r"|[cimw]|class|ignore|meta|weight|.*=.*")
# A row of numbers is compared with this many rows below it.
_COMPARED_ROWS = 19
# Absorbances and reflectances in per cent stay under this, and wavelengths in nm do not.
_SMALL_VALUES = 100
# A sample may be the only one of its class, its site and its batch, but hardly of more.
_MOST_LONE_LABELS = 3


@dataclass(frozen=True)
class Header:
    """Rows of a grid: one of names, any that describe the columns, any of axis values."""

    names: int | None
    descriptions: list[int]
    axes: list[int]

    @property
    def rows(self) -> list[int]:
        names = [] if self.names is None else [self.names]
        return sorted([*names, *self.descriptions, *self.axes])


def find_header(grid: Grid, first: int, options: Options) -> Header:
    if options.header is False:
        return Header(None, [], [])
    names = _row_of_names(grid, first, options)
    if _is_header_of_numbers(grid, first, options, under_names=names is not None):
        axes = [first]
        while _is_second_axis(grid, axes[-1] + 1):
            axes.append(axes[-1] + 1)
        return Header(names if names == first - 1 else None, _descriptions(grid, axes[-1]), axes)
    if names is None:
        return Header(first if options.header else None, [], [])
    return Header(names, _descriptions(grid, names), [])


def _descriptions(grid: Grid, names: int) -> list[int]:
    """The rows under the names that give units; or types, and perhaps roles."""
    first = names + 1
    second = names + 2
    if second >= len(grid):
        return []
    if _has_types(grid, first):
        if matches(_ROLE, grid.cells[second]).all():
            return [first, second]
        return [first]
    return [first] if _has_units(grid, first) else []


def _row_of_names(grid: Grid, first: int, options: Options) -> int | None:
    """The best of the rows above the numbers that are about as full as they are."""
    filled = grid.filled.sum(axis=1)
    wanted = wanted_keys(options) | {*LABEL_NAMES}
    rows = [
        row
        for row in range(first)
        if filled[row] >= max(0.75 * filled[first] - 0.5, 1)
        and grid.filled[row, grid.number_columns].mean() >= 0.5
        # One cell with an empty row under it is a title, also above just two columns.
        and not (filled[row] == 1 < filled[first] and grid.places[row + 1] > grid.places[row] + 1)
    ]

    def merit(row: int) -> tuple[bool, bool, bool, int, int]:
        cells = set(grid.cells[row]) - {""}
        # A sentence has more words than the table has columns. Units repeat; names do not.
        fits = filled[row] <= max(grid.lengths[first:])
        known = len(rows) > 1 and any(key(cell) in wanted for cell in cells)
        return fits, not _has_types(grid, row), known, len(cells), row

    return max(rows, key=merit, default=None)


def _has_types(grid: Grid, row: int) -> bool:
    cells = grid.cells[row, grid.number_columns]
    return bool(row and matches(_TYPE, cells).all() and np.isin(cells, ("c", "continuous")).any())


def _has_units(grid: Grid, row: int) -> bool:
    columns = grid.number_columns
    only_words = not grid.numeric[row, columns].any() and grid.words[row, columns].any()
    # A sample with one remark for a value would have a name too.
    is_sparse = grid.words[row, columns].mean() < 0.5 and grid.words[row, ~columns].any()
    return bool(only_words and not is_sparse and not grid.recurs(row))


def _is_header_of_numbers(grid: Grid, row: int, options: Options, under_names: bool) -> bool:
    if row + 1 == len(grid):
        return False
    top = grid.cells[row]
    wanted = wanted_keys(options) | {*LABEL_NAMES}
    for column in np.flatnonzero(grid.words[row] & (not under_names)):
        is_name = grid.number_columns[column] or key(top[column]) in wanted
        if is_name and top[column] not in grid.cells[row + 1 :, column]:
            return True
    if not under_names and _count_titles_of_flags(grid, row) > _MOST_LONE_LABELS:
        return True
    axis, below = _values(grid, row)
    known = {key(name) for name in options.features} & set(axis.tolist())
    if len(known) >= max(0.8 * len(options.features), 2):
        return True
    if not is_monotonic(axis) or grid.recurs(row) or (under_names and _is_a_ramp(grid, row)):
        return False
    if len(axis) >= LEAST_POINTS:
        if _is_second_axis(grid, row + 1):
            below = below[1:]
        alone = not any(map(is_monotonic, below)) and not _follows(axis, below)
        return alone or _lies_apart(axis, below) or _alone_is_regular(axis, below)
    if under_names or len(axis) < 3 or not _is_even(axis):
        return False
    return bool((axis[0] in (0, 1) and axis[1] == axis[0] + 1) or _lies_apart(axis, below))


def _count_titles_of_flags(grid: Grid, row: int) -> int:
    """How many of the row's words stand above a column of other words, which all repeat."""
    columns = grid.cells[row:, grid.words[row]].T
    return sum(top not in below and 2 * len(set(below)) < len(below) for top, *below in columns)


def _is_second_axis(grid: Grid, row: int) -> bool:
    """Whether a row under an axis is another, as wavelengths under wavenumbers."""
    if row + 1 >= len(grid) or grid.recurs(row):
        return False
    axis, below = _values(grid, row)
    if len(axis) < LEAST_POINTS or not is_monotonic(axis) or _is_a_ramp(grid, row):
        return False
    alone = not any(map(is_monotonic, below))
    return _alone_is_regular(axis, below) or (alone and _lies_apart(axis, below))


def _is_a_ramp(grid: Grid, row: int) -> bool:
    """Whether a rising row under a header is a sample, such as a blank on a sloping baseline.

    Its values are then small, and it has a label or lies among the values below.
    """
    values, below = _values(grid, row)
    if abs(values).max() >= _SMALL_VALUES or any(map(AXIS_NAME.search, grid.cells[row, :2])):
        return False
    labels = [key(name) in LABEL_NAMES for name in grid.cells[row - 1]]
    low = np.fmin.reduce(below, axis=None)
    high = np.fmax.reduce(below, axis=None)
    return bool(
        grid.words[row, labels].any() or 2 * low - high <= values.min() <= values.max() <= high
    )


def _alone_is_regular(values: Floats, below: Floats) -> bool:
    """Whether they or their reciprocals rise evenly, and no row of the few below them does."""
    with np.errstate(all="ignore"):
        regular = [_is_even(row) or _is_even(1 / row) for row in (values, *below)]
    # The next row may be a second axis.
    return len(below) > 2 and regular[0] and not any(regular[2:])


def _values(grid: Grid, row: int) -> tuple[Floats, Floats]:
    """The numbers in a row, and those below them."""
    columns = grid.number_columns & grid.numeric[row]
    axis = numbers(grid.cells[row, columns])
    n_below = _COMPARED_ROWS if is_monotonic(axis) else 0
    return axis, numbers(grid.cells[row + 1 : row + 1 + n_below, columns])


def _is_even(values: Floats) -> bool:
    """Whether the steps are equal, but for rounding."""
    steps = np.diff(values)
    return bool(steps[0] and np.allclose(steps, steps[0], rtol=0.02, atol=0))


def _follows(values: Floats, below: Floats) -> bool:
    """Whether they have the shape and the size of the rows below, as one more sample would."""
    with np.errstate(all="ignore"):
        usual = np.median(below, axis=0)
        return bool(abs(values - usual).max() < np.ptp(usual) / 2)


def _lies_apart(values: Floats, below: Floats) -> bool:
    """Whether each value is five times its column's range from the middle of that range."""
    if len(below) < 3:
        return False
    low = np.fmin.reduce(below)
    high = np.fmax.reduce(below)
    with np.errstate(all="ignore"):
        return bool((abs(values - (low + high) / 2) > 5 * (high - low)).all())


def column_names(grid: Grid, header: Header, options: Options) -> list[str]:
    """One name for each column, of those that the rows of the header give it."""
    if not header.axes:
        return list(grid.cells[header.names])
    wanted = wanted_keys(options)

    def merit(row: int) -> tuple[int, bool]:
        axis = _values(grid, row)[0]
        return len(wanted & set(axis.tolist())), len(axis) > 1 and not counts(axis)

    main = max(header.axes, key=merit)
    names = list(grid.cells[main])
    rows = [main, *(row for row in header.rows if row != main)]
    for column in np.flatnonzero(~grid.numeric[main]):
        offered = [grid.cells[row, column] for row in rows]
        for chosen in (
            [name for name in offered if key(name or f"column {column + 1}") in wanted],
            [name for name in offered if key(name) in LABEL_NAMES],
            [name for name, row in zip(offered, rows, strict=True) if grid.words[row, column]],
        ):
            if chosen:
                names[column] = chosen[0]
                break
    return names
