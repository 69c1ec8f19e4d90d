"""Columns that only count the rows or number the samples."""

import re

import numpy as np

from ..._arrays import Floats
from ...axes import axis_in
from ._grid import PREVIEW_ROWS
from ._numbers import numbers
from ._table import Table

# Names such as "cetane number" and "NO" are those of measurements.
_SERIAL_NAME = re.compile(
    r"(?i:(.*[\s_.-])?(id|idx)|#|nr|index|row|number|replicate|sample.?(id|no|number)?)[.:]?"
    r"|[Nn]o[.:]?"
)
_LEAST_ROWS = 6
# Of 10 different random numbers, fewer than one set in 3,000 rises at eight steps of the nine.
_LEAST_STEPS = 9
# A count may start afresh for each batch, so that a few steps go back.
_MOST_STEPS_BACK = 0.1
# A count may leave numbers out, but a measurement that the rows are sorted by takes longer steps.
_MOST_USUAL_STEP = 4
# A table has few such columns. Where many rise together, they are measurements along a series.
_MOST_COUNTERS = 3


def counting_columns(table: Table, features: list[int]) -> list[int]:
    """Those of the features that look so in the first rows. Points and pixels never do."""
    if table.image_size is not None or table.row_names:
        return []
    axis = axis_in([table.names[k] for k in features]) if table.named else None
    on_axis = set() if axis is None else {features[k] for k in axis.positions}
    if not (others := [k for k in features if k not in on_axis]):
        return []
    first = _first_values(table, others)
    found = [column for column, values in first.items() if _is_counter(table.names[column], values)]
    return found if len(found) <= _MOST_COUNTERS and len(found) < len(features) else []


def _first_values(table: Table, columns: list[int]) -> dict[int, Floats]:
    """Those of the columns that hold only whole numbers."""
    if (cells := table.first_cells) is not None:
        # Parsing is slow, and two rows rule out most columns.
        columns = [k for k in columns if not (numbers(cells[:2, k]) % 1 > 0).any()]
        first = numbers(cells[:, columns])
    else:
        block = next(table.blocks(columns, []), None)
        first = np.empty((0, len(columns))) if block is None else block.numbers[:PREVIEW_ROWS]
    with np.errstate(invalid="ignore"):
        whole = np.flatnonzero(~(first % 1 > 0).any(axis=0))
    return {columns[k]: first[:, k].astype(np.float64) for k in whole}


def _is_counter(name: str, column: Floats) -> bool:
    values = column[np.isfinite(column)]
    if len(values) < _LEAST_ROWS:
        return False
    if _SERIAL_NAME.fullmatch(name):
        return True
    steps = np.diff(values)
    if steps[0] and (steps == steps[0]).all():
        return True
    n_up, n_back = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    # Replicates share their sample's number, so most steps may be 0.
    rises = n_up >= max(_LEAST_STEPS, len(steps) / 4) and n_back <= _MOST_STEPS_BACK * n_up
    rises = rises and np.median(steps[steps > 0]) <= _MOST_USUAL_STEP
    in_order = np.sort(values)
    is_shuffled_count = len(values) > 2 * _LEAST_STEPS and (np.diff(in_order) == 1).all()
    return bool(rises or is_shuffled_count)
