"""Finding a model's features in a table: by name, along an axis, or by position."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..._arrays import Array
from ...fitting import Columns
from ._axis import Axis, axis_in
from ._names import UNNAMED, positions
from ._numbers import number
from ._resampling import Resampling, resampling
from ._table import Table, listed


@dataclass(frozen=True, eq=False)
class Match:
    """The columns to read, and the way from those to the model's features if they are not those."""

    columns: list[int]
    resampling: Resampling | None = None
    notes: list[str] = field(default_factory=list)


def match_features(
    table: Table,
    like: Columns,
    numeric_names: Sequence[str],
    taken: set[int | None],
    spare: set[int],
) -> Match:
    """`taken` are the columns with other roles; `spare` those that the user set aside."""
    if table.named and like.named:
        return _by_name(table, like.features)
    if table.named and axis_in(numeric_names) and axis_in(table.names):
        return _by_name(table, numeric_names)
    columns = _by_position(table, like, taken, spare)
    order = positions(numeric_names, [table.names[k] for k in columns])
    if table.named and len(order) == len(set(order) - {None}) == len(columns):
        return Match([columns[k] for k in order if k is not None])
    note = "Matched the columns by position, since only one file has names."
    return Match(columns, notes=[note] if table.named != like.named else [])


def numeric_columns(table: Table, *others: int | None) -> list[int]:
    return [k for k, kind in enumerate(table.kinds) if kind == "number" and k not in others]


def is_index(table: Table, column: int) -> bool:
    """pandas and R write the row numbers first, under no name."""
    if column or table.names[0] not in UNNAMED:
        return False
    return all(cell.strip().isdigit() for cell in table.preview([0])[0])


def _by_name(table: Table, features: Sequence[str]) -> Match:
    found = np.array([-1 if k is None else k for k in positions(features, table.names)])
    if (found >= 0).all():
        return Match(found.tolist())
    wanted, given = axis_in(features), axis_in(table.names)
    if wanted is None or given is None or not wanted.is_like(given):
        raise ValueError(_lacking(features, found < 0) + _spans(features, table.names))
    along = resampling(given, wanted)
    left, right, share, missing = found, found.copy(), np.zeros(len(found)), found < 0
    left[wanted.positions], right[wanted.positions] = along.left, along.right
    share[wanted.positions], missing[wanted.positions] = along.share, along.missing
    if missing.any():
        grids = _not_covered(wanted, given) if along.missing.any() else ""
        raise ValueError(_lacking(features, missing) + grids)
    if not along.interpolates:
        return Match(left.tolist(), notes=["Took the axis for the model's, written another way."])
    columns, places = np.unique([left, right], return_inverse=True)
    left, right = places.reshape(2, -1)
    note = f"Interpolated from this grid, {given}, to the model's, {wanted}."
    return Match(columns.tolist(), replace(along, left=left, right=right, share=share), [note])


def _by_position(table: Table, like: Columns, taken: set[int | None], spare: set[int]) -> list[int]:
    if table.image_size and like.image_size and table.image_size != like.image_size:
        sizes = [" × ".join(map(str, size)) for size in (table.image_size, like.image_size)]
        raise ValueError(f"the images are {sizes[0]} pixels, but the model's are {sizes[1]}.")
    numeric = numeric_columns(table, *taken)
    fewer = [k for k in numeric if k not in spare and not is_index(table, k)]
    for columns in (numeric, fewer):
        if len(columns) == like.width:
            return columns if like.offsets is None else [columns[k] for k in like.offsets]
        if len(columns) == len(like.features):
            return columns
    raise ValueError(
        f"it has {len(numeric):,} columns of numbers, but the model takes "
        f"{len(like.features):,}. Without names in both, columns are matched by position."
    )


def _lacking(features: Sequence[str], missing: Array) -> str:
    names = [features[k] for k in np.flatnonzero(missing).tolist()]
    return f"it lacks {len(names):,} of the model's columns: {listed(names, 5)}."


def _not_covered(wanted: Axis, given: Axis) -> str:
    return (
        f" The model's grid has {wanted}; this file's has {given}. Values are not extrapolated, "
        "nor filled into a hole. Measure over the whole range, or fit again with --columns "
        "FROM:TO for each range that both cover."
    )


def _spans(*tables: Sequence[str]) -> str:
    """The ranges of names that are numbers but no axis, if both have such names."""
    grids = [[name for name in names if not np.isnan(number(name))] for names in tables]
    if min(map(len, grids)) < 2:
        return ""
    ours, theirs = (f"{len(grid):,} points from {grid[0]} to {grid[-1]}" for grid in grids)
    return (
        f" The model's grid has {ours}; this file's has {theirs}. Columns that are merely "
        "numbered, few or unevenly spaced are not interpolated."
    )
