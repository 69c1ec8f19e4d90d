"""Which column is the label, which the group, and which are the features."""

import re
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..axes import Columns, Resampling, axis_in
from ..text import listed, number
from ._grid import PREVIEW_ROWS
from ._labels import nearly_all_differ
from ._matching import is_index, match_features, numeric_columns
from ._names import LABEL_NAMES, choose, columns_between, key, positions
from ._numbers import numbers
from ._request import Request
from ._table import Table

# So many points on an axis make a spectrum.
_LEAST_SPECTRUM = 20
# Columns with words for names are no part of it if they are under this share of its points.
_MOST_BESIDE = 0.1
# Beside an axis of any length, a map has the place of each spectrum under such a name, or none.
_POSITION = re.compile(r"column \d+|#?[xyz]( ?[(\[].*)?", re.IGNORECASE)
# Names such as "cetane number" and "NO" are those of measurements.
_SERIAL_NAME = re.compile(
    r"(?i:(.*[\s_.-])?(id|idx)|#|nr|index|row|number|replicate|sample.?(id|no|number)?)[.:]?"
    r"|[Nn]o[.:]?"
)
# Fewer values may count up by chance.
_LEAST_ROWS = 6
# Of 10 different random numbers, fewer than one set in 3,000 rises at eight steps of the nine.
_LEAST_STEPS = 9
# A count may start afresh for each batch, so that a few steps go back.
_MOST_STEPS_BACK = 0.1
# A count may leave numbers out, but a measurement that the rows are sorted by takes longer steps.
_MOST_USUAL_STEP = 4
# A table has few such columns. Where many rise together, they are measurements along a series.
_MOST_COUNTERS = 3


@dataclass(frozen=True)
class Roles:
    """Positions in a table, and what the user should know about them.

    With a `resampling`, the model's features are interpolated from `features`. The `id` column is
    also the first that is `kept`.
    """

    features: list[int]
    label: int | None
    groups: list[int]
    kept: list[int]
    columns: Columns
    notes: list[str]
    weight: int | None = None
    resampling: Resampling | None = None
    id: int | None = None


def assign_roles(table: Table, request: Request) -> Roles:
    names = table.names
    groups = list(dict.fromkeys(choose(name, names) for name in request.groups))
    ignored = {choose(name, names) for name in request.ignore}
    kept = [choose(name, names) for name in request.keep]
    weight = None if request.weight is None else choose(request.weight, names)
    free = [k for k in range(len(names)) if k not in (*groups, weight) and k not in ignored]
    label = choose(request.label, names) if isinstance(request.label, str) else None
    if request.like is not None:
        if label is None:
            label = _former_label(table, request.like, free)
            # A column that is set aside, such as subfolders that are batches, holds no labels.
            label = None if label in ignored else label
        groups, weight = _former_roles(table, request.like, label, groups, weight)
    elif request.label is True:
        label = _evident_label(table, free)
        if label is None and (request.needs_label or _label_candidates(table, free)):
            raise ValueError(_no_label_message(table, free))
    _require_one_role(names, label, groups, weight)
    named = _Named(label, groups, weight, ignored, kept)
    if request.like is None:
        return _with_own_features(table, request, named)
    return _with_features_like(request.like, table, request, named)


class _Named(NamedTuple):
    """The columns that are no features."""

    label: int | None
    groups: list[int]
    weight: int | None
    ignored: set[int]
    kept: list[int]


def _with_features_like(like: Columns, table: Table, request: Request, named: _Named) -> Roles:
    names = table.names
    label, groups, weight, ignored, kept = named
    taken = {label, *groups, weight}
    match = match_features(table, like, request.numeric_names, taken, {*ignored, *kept})
    used = {*match.columns, *taken, *kept, *_file_columns(table)}
    if match.resampling is not None and (axis := axis_in(names)) is not None:
        used |= set(axis.positions.tolist())
    unused = [name for k, name in enumerate(names) if k not in used]
    notes = [f"Not used, since the model has no such columns: {listed(unused)}."] if unused else []
    if not request.label:
        label = None
    return Roles(
        match.columns, label, groups, kept, like, notes + match.notes, weight, match.resampling
    )


def _with_own_features(table: Table, request: Request, named: _Named) -> Roles:
    names = table.names
    label, groups, weight, ignored, kept = named
    numeric = numeric_columns(table, label, *groups, weight)
    features = [k for k in numeric if k not in ignored and not is_index(table, k)]
    if not features:
        raise ValueError("no column of numbers is left to be a feature.")
    counters: list[int] = []
    if request.columns:
        features = sorted(
            {k for text in request.columns for k in columns_between(text, names, features)}
        )
    else:
        features = _spectrum_among(names, features)
        counters = counting_columns(table, features)
        features = [k for k in features if k not in counters]
    positions([names[k] for k in features], names)
    used = {*features, label, *groups, weight, *ignored, *counters, *_file_columns(table)}
    left_out = [
        name
        for k, name in enumerate(names)
        if k not in used and not (request.columns and table.kinds[k] == "number")
    ]
    offset = {column: place for place, column in enumerate(numeric)}
    columns = Columns(
        [names[k] for k in features],
        table.named,
        len(numeric),
        None if label is None else names[label],
        [names[k] for k in groups],
        table.image_size,
        None if len(features) == len(numeric) else [offset[k] for k in features],
        None if weight is None else names[weight],
        table.unit,
        table.quantity,
        table.image_depth,
        table.unmarked_per_cent,
    )
    notes = [f"Not used as features: {listed(left_out)}."] if left_out else []
    if counters:
        notes.append(
            f"Left out {listed([names[k] for k in counters])}: a row number or a sample id can "
            "give the label away. To use every column of numbers, add --columns :"
        )
    return Roles(features, label, groups, kept, columns, notes, weight)


def _spectrum_among(names: list[str], features: list[int]) -> list[int]:
    """The columns along an axis, if nearly all are; otherwise all."""
    points = [k for k in features if not np.isnan(number(names[k]))]
    axis = axis_in([names[k] for k in features])
    if axis is not None and len(axis.positions) > len(points):
        points = [features[k] for k in axis.positions]
    if axis is not None:
        features = [k for k in features if not _POSITION.fullmatch(names[k])]
    few_beside = len(features) - len(points) <= _MOST_BESIDE * len(points)
    if len(points) >= _LEAST_SPECTRUM and few_beside:
        return points
    return features


def _file_columns(table: Table) -> list[int]:
    """The columns that say which file a spectrum came from, which nobody would miss."""
    if table.row_names:
        return [k for k, kind in enumerate(table.kinds) if kind == "side"]
    return []


def _require_one_role(
    names: list[str], label: int | None, groups: list[int], weight: int | None
) -> None:
    # Beside other columns, the label may be part of a group: samples are often numbered by class.
    others = [column for column in groups if column != label or len(groups) == 1]
    roles = [("label", label), *(("group", column) for column in others), ("weight", weight)]
    for (first, column), (second, other) in combinations(roles, 2):
        if column is not None and column == other:
            raise ValueError(f'"{names[column]}" cannot be both the {first} and the {second}.')


def _former_roles(
    table: Table, like: Columns, label: int | None, groups: list[int], weight: int | None
) -> tuple[list[int], int | None]:
    """The group and weight columns: those asked for, or else those of the model's training file."""
    if table.named != like.named and not table.named:
        return groups, weight

    def former(names: list[str]) -> list[int]:
        """Their columns, if the table has them all."""
        found = [k for k in positions(names, table.names) if k is not None]
        return found if len(found) == len(names) and found != [label] else []

    found_groups = groups or former(like.groups)
    found_weight = weight
    if weight is None and like.weight is not None:
        found_weight = next(iter(former([like.weight])), None)
    # Without a header, a file that has lost those columns has features in their places.
    n_features = len(numeric_columns(table, label, *found_groups, found_weight))
    fits = table.named or n_features == like.width
    return (found_groups, found_weight) if fits else (groups, weight)


def _evident_label(table: Table, free: list[int]) -> int | None:
    if table.label in free:
        return table.label
    named = [k for k in free if key(table.names[k]) in LABEL_NAMES]
    if named:
        return named[0] if len(named) == 1 else None
    words = [k for k in free if table.kinds[k] in ("text", "side")]
    found = _repeating(table, words) or [k for k in free if key(table.names[k]) == "y"]
    return found[0] if len(found) == 1 else None


def _repeating(table: Table, columns: list[int]) -> list[int]:
    previews = table.preview(columns)
    return [k for k, cells in zip(columns, previews, strict=True) if not nearly_all_differ(cells)]


def _label_candidates(table: Table, free: list[int]) -> list[int]:
    words = [k for k in free if table.kinds[k] in ("text", "side")]
    candidates = _repeating(table, words)
    ends = [k for k in dict.fromkeys([*free[:5], *free[-5:]]) if table.kinds[k] == "number"]
    if "side" in table.kinds:
        ends = []
    return candidates + [
        k
        for k, cells in zip(ends, table.preview(ends), strict=True)
        if not any(number(cell) % 1 > 0 for cell in cells) and not nearly_all_differ(cells)
    ]


def _no_label_message(table: Table, free: list[int]) -> str:
    candidates = _label_candidates(table, free)
    turn = (
        "" if table.samples_in_columns else " If each sample is a column, add --samples-in columns."
    )
    if not candidates:
        return (
            "no column looks like a label. Name one with --label, or a file of labels with "
            f"--labels; or add --no-label.{turn}"
        )
    names = listed([table.names[k] for k in sorted(candidates)])
    return (
        f"the label is not evident. Choose it with --label; the candidates are {names}. If there "
        f"is none, add --no-label.{turn}"
    )


def _former_label(table: Table, like: Columns, free: list[int]) -> int | None:
    """The label column of a file like the one that a model was fitted on, if it has one."""
    if like.label is not None and table.named == like.named:
        (found,) = positions([like.label], table.names)
        # Without a header, a file that has lost its label has a feature in that place.
        if found is not None and (table.named or len(numeric_columns(table, found)) >= like.width):
            return found
    if table.named and like.named:
        others = [name for name in (*like.groups, like.weight) if name is not None]
        known = set(positions([*like.features, *others], table.names))
        free = [k for k in free if k not in known]
    return _evident_label(table, free)


def counting_columns(table: Table, features: list[int]) -> list[int]:
    """Those of the features that look so in the first rows. Points and pixels never do."""
    if table.image_size is not None or table.row_names:
        return []
    axis = axis_in([table.names[k] for k in features]) if table.named else None
    on_axis = set() if axis is None else {features[k] for k in axis.positions}
    others = [k for k in features if k not in on_axis]
    if not others:
        return []
    first = _first_values(table, others)
    found = [column for column, values in first.items() if _is_counter(table.names[column], values)]
    if len(found) <= _MOST_COUNTERS and len(found) < len(features):
        return found
    return []


def _first_values(table: Table, columns: list[int]) -> dict[int, Floats]:
    """Those of the columns that hold only whole numbers."""
    cells = table.first_cells
    if cells is not None:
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
    n_up = np.count_nonzero(steps > 0)
    n_back = np.count_nonzero(steps < 0)
    # Replicates share their sample's number, so most steps may be 0.
    rises = n_up >= max(_LEAST_STEPS, len(steps) / 4) and n_back <= _MOST_STEPS_BACK * n_up
    rises = rises and np.median(steps[steps > 0]) <= _MOST_USUAL_STEP
    in_order = np.sort(values)
    is_shuffled_count = len(values) > 2 * _LEAST_STEPS and (np.diff(in_order) == 1).all()
    return bool(rises or is_shuffled_count)
