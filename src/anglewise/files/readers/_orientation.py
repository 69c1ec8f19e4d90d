"""Whether a table has a sample in each row or in each column."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..._arrays import Array, Floats
from ._axis import AXIS_NAME, LEAST_POINTS, QUANTITY_NAME, axis_in, counts, is_steady
from ._axis_column import AxisColumn, axis_column
from ._grid import Grid
from ._names import LABEL_NAMES, key, wanted_keys
from ._numbers import number, numbers
from ._table import Options

# The rows that describe the samples of a turned table stand among its first few.
_MOST_HEADER_ROWS = 10
# Steps between neighbours, over the spread of all values: 1.4 for noise, near 0 for a spectrum.
_SMOOTH = 0.7


@dataclass(frozen=True)
class Orientation:
    """`doubt` says what speaks for columns, in a table that is read by rows."""

    in_columns: bool
    doubt: str | None = None


def find_orientation(grid: Grid, options: Options) -> Orientation:
    """What the user or a model says comes first, then the table's names, then its numbers."""
    if options.samples_in is not None:
        return Orientation(options.samples_in == "columns")
    axis = axis_column(grid.cells)
    if _has_features_down(grid, 0 if axis is None else axis.column, options):
        return Orientation(True)
    if axis is not None and not grid.words[axis.stop - 1].any():
        return _beside_axis(grid, axis, options)
    return _beside_names(grid, options)


def _has_features_down(grid: Grid, column: int, options: Options) -> bool:
    features = {key(name) for name in options.features}
    down = len(features & {key(cell) for cell in grid.cells[:, column]})
    if not features or down < min(LEAST_POINTS, max(len(features), 3)):
        return False
    above = next(row for row, cell in enumerate(grid.cells[:, column]) if key(cell) in features)
    # An axis across has its first value in the first column, or lies above the rows that match.
    return all(len(features & set(map(key, row))) < down for row in grid.cells[: above + 1])


def _beside_axis(grid: Grid, axis: AxisColumn, options: Options) -> Orientation:
    """For a table of numbers, whose first column rises or falls."""
    width = np.flatnonzero(grid.filled[axis.start : axis.stop].any(axis=0))[-1] + 1
    if width == axis.column + 1:
        return Orientation(False)
    cells = grid.cells[:, axis.column : width]
    header = [row for row in cells[: axis.start] if (row != "").mean() > 0.5]
    across = [name for row in header for name in row[1:]]
    names_label = any(key(name) in LABEL_NAMES for name in across)
    words = [name for name in across if np.isnan(number(name))]
    labelled = any(_repeats(row[1:]) and not _are_units(header, k) for k, row in enumerate(header))
    if labelled and not (counts(axis.values) and (names_label or _are_wanted(words, options))):
        return Orientation(True)
    if counts(axis.values) or not is_steady(axis.values):
        return Orientation(False)
    titles = [row[0] for row in header if row[0]]
    named_as_axis = any(AXIS_NAME.search(title) for title in titles)
    if options.width is None:
        offered = across if header else [str(column + 1) for column in range(width)]
        if names_label or _are_wanted([*offered, *([] if named_as_axis else titles)], options):
            return Orientation(False)
    elif _fits_model(header, width, options):
        return Orientation(False)
    span = f"column {axis.column + 1} runs steadily from {axis.values[0]:g}, as an axis would"
    if options.variable is not None or _overlaps_model(axis, options):
        return Orientation(True)
    if any(axis_in(list(row[1:])) for row in header):
        return Orientation(False, span)
    untitled = all(len(title) < 2 for title in titles)
    # A lone curve under a plain header, such as doses and responses, may be a table.
    is_export = untitled or axis.start > 1 or any(map(QUANTITY_NAME.search, across))
    if named_as_axis or (width == axis.column + 2 and is_export):
        return Orientation(True)
    smooth = _is_smooth(numbers(cells[axis.start : axis.stop, 1:]))
    if smooth and options.width is None and untitled:
        raise _two_layouts(
            span, " If it is one spectrum, give the number of its column as --variable."
        )
    serial = not smooth and (abs(np.diff(axis.values)) == 1).all()
    return Orientation(False, None if serial else span)


def _beside_names(grid: Grid, options: Options) -> Orientation:
    """For a table whose first column may hold the names of features."""
    n_filled = grid.filled.sum(axis=1)
    cells = grid.cells[n_filled > n_filled.max() / 2]
    names = cells[:, 0]
    if len(cells) < LEAST_POINTS or len(set(names)) < len(names) or not grid.words[-1, 0]:
        return Orientation(False)
    if any(key(name) in LABEL_NAMES for name in cells[0, 1:]) or _are_wanted(cells[0, 1:], options):
        return Orientation(False)
    for row in cells[:_MOST_HEADER_ROWS]:
        is_word = np.isnan(number(row[0]))
        if (key(row[0]) in LABEL_NAMES or (is_word and _are_wanted(row[:1], options))) and (
            _repeats(row[1:]) and not _are_wanted(row[1:], options)
        ):
            return Orientation(True)
    values = numbers(cells[0, 1:])
    words, serials = cells[0, 1:][np.isnan(values)], np.sort(values[~np.isnan(values)])
    if options.width is not None or (words != "").sum() < 4 or not _repeats(words):
        return Orientation(False)
    doubt = "the names in the header repeat, and those in the first column do not"
    if len(serials) > 3 and counts(serials) and not grid.numeric[-1, 1:][np.isnan(values)].any():
        raise _two_layouts(f"the columns of numbers are merely numbered, {doubt}")
    return Orientation(False, doubt)


def _two_layouts(reason: str, more: str = "") -> ValueError:
    return ValueError(
        f"two layouts are plausible: {reason}. If each column of values is a sample, add "
        "--samples-in columns. If each row is one, add --samples-in rows." + more
    )


def _repeats(cells: Array) -> bool:
    """Whether each value stands there twice on average, as labels do."""
    cells = cells[cells != ""]
    return 0 < 2 * len(set(cells)) <= len(cells)


def _are_units(header: list[Array], row: int) -> bool:
    """Whether a row under the names starts with a unit such as "min", where labels have a title."""
    first = header[row][0]
    is_unit = key(first) in ("unit", "units") or (len(first) <= 3 and not AXIS_NAME.search(first))
    return row > 0 and is_unit and bool(np.isnan(numbers(header[row - 1][1:])).all())


def _are_wanted(names: Sequence[str] | Array, options: Options) -> bool:
    return not wanted_keys(options).isdisjoint(map(key, names))


def _fits_model(header: list[Array], width: int, options: Options) -> bool:
    """Whether the columns can be the model's features."""
    if header and options.features:
        features = {key(name) for name in options.features}
        return any(features <= set(map(key, row)) or axis_in(list(row)) for row in header)
    return width >= (len(options.features) or options.width or 0)


def _overlaps_model(axis: AxisColumn, options: Options) -> bool:
    ours = axis_in(options.features)
    return ours is not None and bool(
        ours.values.min() < axis.values.max() and axis.values.min() < ours.values.max()
    )


def _is_smooth(columns: Floats) -> bool:
    with np.errstate(all="ignore"):
        roughness = np.sqrt(np.mean(np.diff(columns, axis=0) ** 2, axis=0) / columns.var(axis=0))
    return bool(np.mean(roughness < _SMOOTH) > 0.5)
