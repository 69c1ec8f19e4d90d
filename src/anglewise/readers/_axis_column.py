"""An axis that runs down a column."""

import re
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from ..arrays import Array, Floats
from ..axes import AXIS_NAME, LEAST_POINTS, counts, is_monotonic, is_steady
from ..text import number
from ._grid import TextRows, is_filled
from ._numbers import numbers

# An axis stands among this many first columns.
_MOST_LEADING_COLUMNS = 5
# The share of an axis's steps that go one way, at least.
_ONWARD = 0.95


@dataclass(frozen=True, eq=False)
class AxisColumn:
    """A column whose numbers rise or fall in the rows from `start` to before `stop`.

    `values` are those up to the first that turns back, if any does.
    """

    column: int
    start: int
    stop: int
    values: Floats


def axis_column(rows: TextRows | Array) -> AxisColumn | None:
    """The first column, or the first after some that only number the rows; if it is an axis."""
    first = _longest_run(rows, 0)
    if first is not None and not counts(first.values):
        return first
    for column in range(1, _MOST_LEADING_COLUMNS):
        found = _longest_run(rows, column)
        if found is None or counts(found.values):
            continue
        has_values = is_filled(rows[found.start][column + 1 :])
        if not (has_values and is_steady(found.values)):
            break
        if first is not None and column == 1:
            return found
        # Cameras and stages write their frame and position first, the same in every row.
        before = [[row[k] for row in rows[found.start : found.stop]] for k in range(column)]
        plain = all(len(set(cells)) == 1 or counts(numbers(np.array(cells))) for cells in before)
        if plain and _title_is_an_axis(rows, found.start, column):
            return found
    return first


def long_form_column(cells: Array) -> int | None:
    """A column that has the title of an axis and goes through it once for each sample."""
    for column, titled in enumerate(cells.T[:_MOST_LEADING_COLUMNS]):
        values = numbers(titled)
        start = int(np.isnan(values).argmin())
        if _title_is_an_axis(cells, start, column):
            again = np.flatnonzero(values[start + 1 :] == values[start])
            cycle = values[start : start + 1 + again[0]] if again.size else values[start:]
            has_ids = column > 0 and len(set(cells[start : start + len(cycle), 0])) == 1
            if has_ids and len(cycle) >= LEAST_POINTS and is_steady(cycle):
                if again.size or np.isnan(number(cells[start, 0])):
                    return column
                return None
    return None


def repeated_axes(rows: TextRows, axis: AxisColumn) -> list[int]:
    """The later columns that hold the axis again, as where each sample has a pair of columns."""
    body = rows[axis.start : axis.start + len(axis.values)]
    found = []
    for column in range(axis.column + 2, len(body[0])):
        titled = _title_is_an_axis(rows, axis.start, column)
        if titled or number(body[0][column]) == axis.values[0]:
            if [number(row[column]) for row in body if column < len(row)] == axis.values.tolist():
                found.append(column)
            elif titled and not _title_is_an_axis(rows, axis.start, column - 1):
                raise ValueError(
                    f"column {column + 1} is another axis than column {axis.column + 1}. Save "
                    "each spectrum as a file of its own, and give their folder."
                )
    return found


def _title_is_an_axis(rows: TextRows | Array, start: int, column: int) -> bool:
    titles = [row[column] for row in rows[max(start - 2, 0) : start] if column < len(row)]
    # A sample's name may hold a wavelength, as "gold 40 nm" does.
    return any(AXIS_NAME.search(title) and not re.search("[02-9]", title) for title in titles)


def _longest_run(rows: TextRows | Array, column: int) -> AxisColumn | None:
    values = np.array([number(row[column]) if column < len(row) else np.nan for row in rows])
    runs = [list(run) for gap, run in groupby(range(len(rows)), np.isnan(values).item) if not gap]
    run = max(runs, key=len, default=[])
    if len(run) < LEAST_POINTS:
        return None
    with np.errstate(all="ignore"):
        directions = np.sign(np.diff(values[run]))
    # An axis that repeats a point or overlaps itself is an axis all the same.
    onward = np.append(True, directions == directions[0])
    start = values[run][np.logical_and.accumulate(onward)]
    if onward.mean() < _ONWARD or len(start) < LEAST_POINTS or not is_monotonic(start):
        return None
    return AxisColumn(column, run[0], run[-1] + 1, start)
