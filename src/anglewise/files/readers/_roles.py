"""Which column is the label, which the group, and which are the features."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from ..._arrays import Array
from ...fitting import Columns
from ._layout import LABEL_NAMES, number
from ._names import choose, key, positions, span
from ._table import Table, listed


@dataclass(frozen=True)
class Request:
    """What the user asked for; see `read`. With `like`, the features are a model's.

    `numeric_names` are those of a model that was fitted in Python to columns named by numbers.
    """

    label: str | bool = True
    group: str | None = None
    ignore: Sequence[str] = ()
    columns: str | None = None
    keep: Sequence[str] = ()
    like: Columns | None = None
    numeric_names: Sequence[str] = ()
    weight: str | None = None


@dataclass(frozen=True)
class Roles:
    """Positions in a table, and what the user should know about them."""

    features: list[int]
    label: int | None
    group: int | None
    kept: list[int]
    columns: Columns
    notes: list[str]
    weight: int | None = None


def assign_roles(table: Table, request: Request) -> Roles:
    names, like = table.names, request.like
    group = None if request.group is None else choose(request.group, names)
    ignored = {choose(name, names) for name in request.ignore}
    kept = [choose(name, names) for name in request.keep]
    weight = None if request.weight is None else choose(request.weight, names)
    free = [k for k in range(len(names)) if k not in (group, weight) and k not in ignored]
    label = choose(request.label, names) if isinstance(request.label, str) else None
    if like is not None:
        label = _former_label(table, like, free) if label is None else label
        group, weight = _former_roles(table, like, label, group, weight)
        _require_one_role(names, label=label, group=group, weight=weight)
        features = _matching_features(table, like, {label, group, weight}, {*ignored, *kept})
        order = positions(request.numeric_names, [names[k] for k in features])
        by_name = table.named and len(order) == len(set(order) - {None}) == len(features)
        features = [features[k] for k in order if k is not None] if by_name else features
        used = {*features, label, group, weight, *kept}
        unused = [name for k, name in enumerate(names) if k not in used]
        notes = [f"Left out, as not in the model: {listed(unused)}."] if unused else []
        if table.named != like.named and not by_name:
            notes.append("Matched the columns by position, since only one file has names.")
        return Roles(features, label if request.label else None, group, kept, like, notes, weight)

    if request.label is True:
        label = _evident_label(table, free)
        if label is None:
            raise ValueError(_no_label_message(table, free))
    _require_one_role(names, label=label, group=group, weight=weight)
    numeric = _numeric_columns(table, label, group, weight)
    features = [k for k in numeric if k not in ignored and not _is_index(table, k)]
    if not features:
        raise ValueError("no column of numbers is left to be a feature.")
    if request.columns is not None:
        features = span(request.columns, names, features)
    elif len(axis := [k for k in features if not np.isnan(number(names[k]))]) >= 20:
        # Beside a spectrum, a column with a word for a name is no part of it.
        features = axis if len(features) - len(axis) <= len(axis) / 10 else features
    positions([names[k] for k in features], names)
    used = {*features, label, group, weight, *ignored}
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
        None if group is None else names[group],
        table.image_size,
        None if len(features) == len(numeric) else [offset[k] for k in features],
        None if weight is None else names[weight],
    )
    notes = [f"Left out, as no features: {listed(left_out)}."] if left_out else []
    return Roles(features, label, group, kept, columns, notes, weight)


def nearly_all_differ(labels: Array) -> bool:
    """Whether most of the classes would have a single row."""
    counts = np.bincount(pd.factorize(labels)[0])
    return len(labels) > 3 and 2 * (counts == 1).sum() > len(labels)


def _require_one_role(names: list[str], **roles: int | None) -> None:
    for (first, column), (second, other) in combinations(roles.items(), 2):
        if column is not None and column == other:
            raise ValueError(f'"{names[column]}" cannot be both the {first} and the {second}.')


def _former_roles(
    table: Table, like: Columns, label: int | None, group: int | None, weight: int | None
) -> tuple[int | None, int | None]:
    """The group and weight columns: those asked for, or else those of the model's training file."""
    if table.named != like.named and not table.named:
        return group, weight
    former = [
        None if name is None else positions([name], table.names)[0]
        for name in (like.group, like.weight)
    ]
    former = [None if column == label else column for column in former]
    found = former[0] if group is None else group, former[1] if weight is None else weight
    # Without a header, a file that has lost those columns has features in their places.
    fits = table.named or len(_numeric_columns(table, label, *found)) == like.width
    return found if fits else (group, weight)


def _numeric_columns(table: Table, *others: int | None) -> list[int]:
    return [k for k, kind in enumerate(table.kinds) if kind == "number" and k not in others]


def _is_index(table: Table, column: int) -> bool:
    """pandas and R write the row numbers first, under no name."""
    if column or table.names[0] not in ("column 1", "Unnamed: 0"):
        return False
    return all(cell.strip().isdigit() for cell in table.preview([0])[0])


def _evident_label(table: Table, free: list[int]) -> int | None:
    if table.label in free:
        return table.label
    named = [k for k in free if key(table.names[k]) in LABEL_NAMES]
    if named:
        return named[0] if len(named) == 1 else None
    words = [k for k in free if table.kinds[k] in ("text", "side")]
    repeating = [
        k
        for k, cells in zip(words, table.preview(words) if words else [], strict=True)
        if not nearly_all_differ(cells)
    ]
    found = repeating or [k for k in free if key(table.names[k]) == "y"]
    return found[0] if len(found) == 1 else None


def _no_label_message(table: Table, free: list[int]) -> str:
    candidates = [k for k in free if table.kinds[k] in ("text", "side")]
    ends = [k for k in dict.fromkeys([*free[:5], *free[-5:]]) if table.kinds[k] == "number"]
    ends = [] if "side" in table.kinds else ends
    candidates += [
        k
        for k, cells in zip(ends, table.preview(ends), strict=True)
        if not any(number(cell) % 1 > 0 for cell in cells) and not nearly_all_differ(cells)
    ]
    if not candidates:
        return (
            "no column looks like a label. Name one with --label, or a file of labels with "
            "--labels. If each sample is a column, add --samples-in columns."
        )
    names = listed([table.names[k] for k in sorted(candidates)])
    return f"the label is not evident. Choose it with --label; the candidates are {names}."


def _former_label(table: Table, like: Columns, free: list[int]) -> int | None:
    """The label column of a file like the one that a model was fitted on, if it has one."""
    if like.label is not None and table.named == like.named:
        (found,) = positions([like.label], table.names)
        # Without a header, a file that has lost its label has a feature in that place.
        if found is not None and (table.named or len(_numeric_columns(table, found)) >= like.width):
            return found
    if table.named and like.named:
        features = set(positions(like.features, table.names))
        free = [k for k in free if k not in features]
    return _evident_label(table, free)


def _matching_features(
    table: Table, like: Columns, taken: set[int | None], spare: set[int]
) -> list[int]:
    if table.named and like.named:
        found = positions(like.features, table.names)
        missing = [name for name, k in zip(like.features, found, strict=True) if k is None]
        if missing:
            raise ValueError(_missing_message(table, like, missing))
        return [k for k in found if k is not None]
    if table.image_size and like.image_size and table.image_size != like.image_size:
        sizes = [" × ".join(map(str, size)) for size in (table.image_size, like.image_size)]
        raise ValueError(f"the images are {sizes[0]} pixels, but the model's are {sizes[1]}.")
    numeric = _numeric_columns(table, *taken)
    fewer = [k for k in numeric if k not in spare and not _is_index(table, k)]
    for columns in (numeric, fewer):
        if len(columns) == like.width:
            return columns if like.offsets is None else [columns[k] for k in like.offsets]
        if len(columns) == len(like.features):
            return columns
    raise ValueError(
        f"it has {len(numeric):,} columns of numbers, but the model takes "
        f"{len(like.features):,}. Without names in both, columns are matched by position."
    )


def _missing_message(table: Table, like: Columns, missing: list[str]) -> str:
    message = f"it lacks {len(missing):,} of the model's columns: {listed(missing, 5)}."
    grids = [
        [name for name in names if not np.isnan(number(name))]
        for names in (like.features, table.names)
    ]
    if min(map(len, grids)) > 1:
        ours, theirs = (f"{len(grid):,} points from {grid[0]} to {grid[-1]}" for grid in grids)
        message += f" The model's grid has {ours}; this file's has {theirs}."
    return message
