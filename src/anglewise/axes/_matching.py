"""Finding a model's points among other columns, for files and data frames alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import Array
from ..text import listed, number
from ._axis import Axis, axis_in
from ._resampling import Resampling, resampling
from ._units import can_convert_axis, converted_axis, units_differ


@dataclass(frozen=True, eq=False)
class Match:
    """The columns to read, and the way from those to the model's features if they are not those."""

    columns: list[int]
    resampling: Resampling | None = None
    notes: list[str] = field(default_factory=list)


def match_axis(
    features: Sequence[str],
    names: Sequence[str],
    places: Sequence[int | None],
    model_unit: str = "",
    unit: str = "",
    quantities: Sequence[str] = (),
    selected_from: str = "",
) -> Match:
    """Find the features along the axis of the names, or raise an error that gives both ranges.

    `places` says where each feature stands among the names, if it does. The units are those that
    are known besides any in the names themselves, and so are the `quantities` of both. For
    `selected_from`, see `Columns`.
    """
    found = np.array([-1 if place is None else place for place in places])
    if (found >= 0).all() and not units_differ(unit, model_unit, quantities):
        return Match(found.tolist())
    wanted = axis_in(features, selected_from == "axis")
    given = axis_in(names)
    if wanted is None or given is None or not wanted.is_like(given):
        if units_differ(unit, model_unit, quantities):
            raise ValueError(_other_unit(unit, model_unit))
        raise ValueError(_lacking(features, found < 0) + _spans(features, names))
    unit = unit or given.unit
    model_unit = model_unit or wanted.unit
    notes = []
    if units_differ(unit, model_unit, quantities):
        given = _in_unit(given, unit, model_unit)
        notes.append(f"Converted the axis from {unit} to {model_unit}.")
    along = resampling(given, wanted)
    left = found
    right = found.copy()
    share = np.zeros(len(found))
    missing = found < 0
    left[wanted.positions] = along.left
    right[wanted.positions] = along.right
    share[wanted.positions] = along.share
    missing[wanted.positions] = along.missing
    if missing.any():
        grids = [_not_covered(wanted, given)] if along.missing.any() else []
        raise ValueError(" ".join([_lacking(features, missing), *notes, *grids]))
    if not along.interpolates:
        notes = notes or ["Took the axis for the model's, written another way."]
        return Match(left.tolist(), notes=notes)
    columns, read_at = np.unique([left, right], return_inverse=True)
    left, right = read_at.reshape(2, -1)
    notes.append(f"Interpolated from this grid, {given}, to the model's, {wanted}.")
    return Match(columns.tolist(), replace(along, left=left, right=right, share=share), notes)


def _in_unit(axis: Axis, unit: str, model_unit: str) -> Axis:
    if not can_convert_axis(unit, model_unit) or axis.values.min() <= 0:
        raise ValueError(_other_unit(unit, model_unit))
    return Axis(converted_axis(axis.values, unit, model_unit), axis.positions)


def _other_unit(unit: str, model_unit: str) -> str:
    return (
        f"its axis is in {unit}, and the model's is in {model_unit}. There is no exact conversion. "
        "Export it in the model's unit, or fit a model to such spectra."
    )


def _lacking(features: Sequence[str], missing: Array) -> str:
    names = [features[k] for k in np.flatnonzero(missing).tolist()]
    return f"it lacks {len(names):,} of the model's columns: {listed(names, 5)}."


def _not_covered(wanted: Axis, given: Axis) -> str:
    return (
        f"The model's grid has {wanted}; this one has {given}. Values are not extrapolated, "
        "nor filled into a hole. Measure over the whole range, or fit again on the ranges that "
        "both cover, with --columns FROM:TO for each."
    )


def _spans(*tables: Sequence[str]) -> str:
    """The ranges of names that are numbers but no axis, if both have such names."""
    grids = [[name for name in names if not np.isnan(number(name))] for names in tables]
    if min(map(len, grids)) < 2:
        return ""
    ours, theirs = (f"{len(grid):,} points from {grid[0]} to {grid[-1]}" for grid in grids)
    return (
        f" The model's grid has {ours}; this one has {theirs}. Columns that are merely "
        "numbered, few or unevenly spaced are not interpolated."
    )
