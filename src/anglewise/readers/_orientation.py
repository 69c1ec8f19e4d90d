"""Whether a table has a sample in each row or in each column. In doubt, the user is asked."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array
from ..axes import AXIS_NAME, LEAST_POINTS, axis_in, counts, is_steady
from ..text import number
from ._axis_column import AxisColumn, axis_column, long_form_column
from ._grid import Grid
from ._names import ID_NAME, LABEL_NAMES, key, wanted_keys
from ._numbers import numbers
from ._table import Options

# The rows that describe the samples of a turned table stand among its first few.
_MOST_HEADER_ROWS = 10


def has_samples_in_columns(grid: Grid, options: Options) -> bool:
    """What the user, a model or a file of labels says comes first, then the table's names."""
    if options.samples_in is not None:
        return options.samples_in == "columns"
    axis = axis_column(grid.cells)
    if _has_features_down(grid, 0 if axis is None else axis.column, options):
        return True
    if _has_ids_across(grid, options):
        return True
    column = long_form_column(grid.cells)
    if column is not None:
        raise ValueError(
            f"two layouts are plausible: column {column + 1} goes through one axis again and "
            "again. If each pass is a spectrum, save the table with a column for each point. If "
            "each row is a sample, add --samples-in rows."
        )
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


def _has_ids_across(grid: Grid, options: Options) -> bool:
    """Whether the file of labels lists most names in the header, and fewer cells of any column."""
    if not options.sample_ids:
        return False
    is_word = grid.words[:_MOST_HEADER_ROWS]
    across = max(
        len(options.sample_ids.intersection(row[words]))
        for row, words in zip(grid.cells, is_word, strict=False)
    )
    down = max(len(options.sample_ids.intersection(column[1:])) for column in grid.cells.T[:3])
    return across > max(down, grid.cells.shape[1] / 2, 2)


def _beside_axis(grid: Grid, axis: AxisColumn, options: Options) -> bool:
    """For a table of numbers, whose first column rises or falls."""
    width = np.flatnonzero(grid.filled[axis.start : axis.stop].any(axis=0))[-1] + 1
    if width == axis.column + 1:
        return False
    cells = grid.cells[:, axis.column : width]
    header = [row for row in cells[: axis.start] if (row != "").mean() > 0.5]
    across = [name for row in header for name in row[1:]]
    names_label = any(key(name) in LABEL_NAMES for name in across)
    words = [name for name in across if np.isnan(number(name))]
    labelled = any(_repeats(row[1:]) and not _are_units(header, k) for k, row in enumerate(header))
    if labelled and not (counts(axis.values) and (names_label or _are_wanted(words, options))):
        return True
    if counts(axis.values) or not is_steady(axis.values):
        return False
    titles = [row[0] for row in header if row[0]]
    named_as_axis = any(AXIS_NAME.search(title) for title in titles)
    if options.width is None:
        offered = across if header else [str(column + 1) for column in range(width)]
        if names_label or _are_wanted([*offered, *([] if named_as_axis else titles)], options):
            return False
    elif _fits_model(header, width, options):
        return False
    elif _overlaps_model(axis, options):
        return True
    has_axis_across = any(axis_in(list(row[1:])) for row in header)
    if named_as_axis and not has_axis_across:
        return True
    if any(map(ID_NAME.fullmatch, titles)) or (has_axis_across and titles and not named_as_axis):
        return False
    raise two_layouts(
        f"column {axis.column + 1} runs steadily from {axis.values[0]:g}, as an axis would",
        " If it is one spectrum, give --variable the number of its column, "
        f"from {axis.column + 2} to {width}.",
    )


def _beside_names(grid: Grid, options: Options) -> bool:
    """For a table whose first columns may hold the names of features."""
    n_filled = grid.filled.sum(axis=1)
    cells = grid.cells[n_filled > n_filled.max() / 2]
    # Before the column that names the features may stand one that describes them.
    leading = cells.T[: np.append(grid.words[-1], False).argmin()]
    if len(cells) < LEAST_POINTS or all(len(set(names)) < len(names) for names in leading):
        return False
    if any(key(name) in LABEL_NAMES for name in cells[0, 1:]) or _are_wanted(cells[0, 1:], options):
        return False
    for row in cells[:_MOST_HEADER_ROWS]:
        is_word = np.isnan(number(row[0]))
        if (key(row[0]) in LABEL_NAMES or (is_word and _are_wanted(row[:1], options))) and (
            _repeats(row[1:]) and not _are_wanted(row[1:], options)
        ):
            return True
    words = cells[0, 1:][np.isnan(numbers(cells[0, 1:]))]
    if options.width is not None or (words != "").sum() < 4 or not _repeats(words):
        return False
    raise two_layouts("the names in the header repeat, and those at the left do not")


def two_layouts(reason: str, more: str = "") -> ValueError:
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
