"""Whether a file that was given alone is an instrument's export, or a table of many samples."""

import numpy as np

from ...axes import axis_in, counts, is_steady, quantity_in
from ...text import number
from .._names import LABEL_NAMES, key
from .._table import Options
from ._exports import Export
from ._titles import are_quantities, is_axis_title, role_in


def holds_one_sample(export: Export, options: Options) -> bool:
    """A map counts as one here, since it has one column of results."""
    if options.variable is not None:
        return True
    axis = export.axis[: export.n_points]
    is_map = len(axis) < len(export.axis)
    if options.samples_in is not None:
        return options.samples_in == "columns" and (is_map or len(export.values) == 1)
    if _names_a_wanted_column(export, options):
        return False
    title = export.titles.axis_name(export.axis_column)
    names = [export.titles.name(column) for column in export.values]
    is_axis = is_axis_title(title) or _lies_on_the_models_axis(axis, options)
    if export.has_words and not (is_axis and all(map(role_in, names))):
        return False
    if not is_axis and (is_map or _fits_the_model(export, options) or not _is_spaced(axis)):
        return False
    if not is_axis and counts(axis):
        # Beside a count stand the features of a table, or else the one signal of each pixel.
        return len(names) == 1 and (not export.titles.rows or bool(quantity_in(names[0])))
    if len(names) > 1:
        has_only_settings = not export.titles.rows and len(export.titles.above) > 1
        return is_axis and (is_map or has_only_settings or are_quantities(names))
    # A lone curve under a plain header, such as doses and responses, may be a table.
    is_untitled = len(title) < 2 or not export.titles.rows
    return is_axis or is_untitled or len(export.titles.above) > 1 or bool(quantity_in(names[0]))


def _is_spaced(axis: np.ndarray) -> bool:
    """Whether the values are spaced as those of an axis are. A point may be written twice."""
    start = axis[: len(axis) // 2 + 4]
    start = start[np.append(True, np.diff(start) != 0)]
    return is_steady(start)


def _names_a_wanted_column(export: Export, options: Options) -> bool:
    """Whether the header has a label, a column that the user gave, or a model's named feature."""
    words = {key(name) for name in (*options.expected, *options.features) if np.isnan(number(name))}
    titles = {key(title) for row in export.titles.rows for title in row.values()}
    if not export.titles.rows and options.width is None:
        numbered = {str(column + 1) for column in (export.axis_column, *export.values)}
        return not numbered.isdisjoint(options.expected)
    return not titles.isdisjoint({*LABEL_NAMES, *words})


def _lies_on_the_models_axis(axis: np.ndarray, options: Options) -> bool:
    ours = axis_in(options.features)
    if ours is not None:
        return bool(ours.values.min() < np.nanmax(axis) and np.nanmin(axis) < ours.values.max())
    # The points of a model may merely be numbered, as the pixels of a detector are.
    return bool(options.features) and {*map(key, options.features)} <= {*axis.tolist()}


def _fits_the_model(export: Export, options: Options) -> bool:
    return options.width is not None and max(export.values) + 1 >= options.width
