"""Turning a table that has a sample in each column, so that it has one in each row."""

import re
from dataclasses import dataclass

import numpy as np

from ..._arrays import Array
from ..._text import listed, number
from ...axes import AXIS_NAME, is_steady
from ._axis_column import axis_column, repeated_axes
from ._grid import Rows, is_filled
from ._numbers import numbers
from ._table import Kind, Options, Table

# A table of peaks says this of each before the samples begin.
_FEATURE_FACT = re.compile(
    r"(row )?(m/?z|rt|retention.time|mass)(.?(min|max|med|\(.*\)))?|npeaks", re.I
)


@dataclass(frozen=True)
class Turned:
    """The first `n_top` cells of each row stood above the features, and may name the sample."""

    rows: Rows
    has_axis: bool
    n_top: int
    notes: list[str]


def turn(rows: Rows, options: Options) -> Turned:
    """A column that is no sample becomes an empty row, so that messages still count rightly."""
    rows = _without_titles([row for row in rows if is_filled(row)])
    if (axis := axis_column(rows)) is not None and not is_steady(axis.values):
        axis = None
    if axis is not None:
        rows = _without_comments(rows, axis.column)
    width = max(map(len, rows))
    options.require_size(8 * width * len(rows), "the cells")
    columns = list(zip(*([*row, *[""] * (width - len(row))] for row in rows), strict=True))
    notes = ["Read one sample from each column."]
    if skipped := _columns_of_words(columns):
        notes.append(f"Left out {len(skipped):,} column(s) that hold no numbers.")
    if axis is not None:
        skipped |= {*range(axis.column), *repeated_axes(rows, axis)}
    named = range(1 if axis is None else axis.column + 1, width)
    if facts := [k for k in named if _FEATURE_FACT.fullmatch(columns[k][0].strip())]:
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


def _columns_of_words(columns: Rows) -> set[int]:
    """Text among the samples, such as a flag after each. Text before them names the features."""
    has_numbers = [
        any(not np.isnan(number(cell)) for cell in cells[len(cells) // 2 :]) for cells in columns
    ]
    first = has_numbers.index(True) if any(has_numbers) else len(columns)
    return {k for k in range(first, len(columns)) if not has_numbers[k] and any(columns[k][1:])}


def _without_titles(rows: Rows) -> Rows:
    """The rows from the first full one on, but for settings such as "Resolution,4"."""
    filled = [[k for k, cell in enumerate(row) if cell.strip()] for row in rows]
    most = max(map(len, filled))
    full = [2 * len(places) > most and (most < 3 or places[-1] > 1) for places in filled]
    return rows[full.index(True) :]


def _without_comments(rows: Rows, axis: int) -> Rows:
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
