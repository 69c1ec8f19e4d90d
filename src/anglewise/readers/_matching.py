"""Finding a model's features in a table: by name, along an axis, or by position."""

from collections.abc import Sequence

from ..axes import Columns, Match, axis_in, match_axis
from ._names import UNNAMED, positions
from ._table import Table


def match_features(
    table: Table,
    like: Columns,
    numeric_names: Sequence[str],
    taken: set[int | None],
    spare: set[int],
) -> Match:
    """`taken` are the columns with other roles; `spare` those that the user set aside."""
    if table.named and like.named:
        return _by_name(table, like.features, like)
    if table.named and axis_in(numeric_names) and axis_in(table.names):
        return _by_name(table, numeric_names, like)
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


def _by_name(table: Table, features: Sequence[str], like: Columns) -> Match:
    places = positions(features, table.names)
    quantities = (like.quantity, table.quantity)
    return match_axis(
        features, table.names, places, like.unit, table.unit, quantities, like.selected_from
    )


def _by_position(table: Table, like: Columns, taken: set[int | None], spare: set[int]) -> list[int]:
    if table.image_size and like.image_size and table.image_size != like.image_size:
        sizes = [" × ".join(map(str, size)) for size in (table.image_size, like.image_size)]
        raise ValueError(f"the images are {sizes[0]} pixels, but the model's are {sizes[1]}.")
    numeric = numeric_columns(table, *taken)
    fewer = [k for k in numeric if k not in spare and not is_index(table, k)]
    for columns in (numeric, fewer):
        if len(columns) == like.width:
            if like.offsets is None:
                return columns
            return [columns[k] for k in like.offsets]
        if len(columns) == len(like.features):
            return columns
    raise ValueError(
        f"it has {len(numeric):,} columns of numbers, but the model takes "
        f"{len(like.features):,}. Without names in both, columns are matched by position."
    )
