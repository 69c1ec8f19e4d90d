"""Rows and columns in words and in JSON, by the names that the user knows."""

from typing import Any

import numpy as np

from ..arrays import Floats, Integers
from ..naming import Features, Naming
from ..text import names

Json = dict[str, Any]


def row_header(naming: Naming) -> list[str]:
    """The headings of the cells that say which row is meant."""
    if naming.line == "file":
        return ["No.", "File"]
    first = "Position" if naming.places is None else naming.line.capitalize()
    return [first] if naming.ids is None else [first, "Id"]


def row_cells(naming: Naming, position: int) -> list[object]:
    number = position if naming.places is None else int(naming.places[position])
    return [number, *([] if naming.ids is None else [naming.ids[position]])]


def row_name(naming: Naming, position: int) -> str:
    number, *ids = row_cells(naming, position)
    if naming.line == "file" and ids:
        return str(ids[0])
    line = "position" if naming.places is None else naming.line
    return f"{line} {number}" + "".join(f" (id {name})" for name in ids if name != "")


def short_row_name(naming: Naming, position: int) -> str:
    """Its id, if it has one."""
    if naming.ids is not None and str(naming.ids[position]).strip():
        return str(naming.ids[position])
    return row_name(naming, position)


def row_names(naming: Naming, positions: Integers, most: int = 8) -> str:
    shown = [row_name(naming, position) for position in positions[:most].tolist()]
    return names([*shown, *positions[most:]], most)


def numbering(naming: Naming) -> str:
    """A sentence on what the numbers of the rows mean, with a leading space."""
    if naming.places is None:
        return " Positions count from 0."
    if naming.line == "file":
        return ""
    return f" {naming.line.capitalize()}s are numbered as in the file."


def row_json(naming: Naming, position: int) -> dict[str, Any]:
    return {
        "position": position,
        "row": None if naming.places is None else naming.places[position],
        "id": None if naming.ids is None else str(naming.ids[position]),
    }


def finite_or_null(values: Floats) -> list[float | None]:
    return np.where(np.isfinite(values), values.astype(object), np.array(None)).tolist()


def feature_json(features: Features, position: int) -> Json:
    return {"position": position, "name": features.names[position]}


def rows_json(naming: Naming, positions: Integers, **columns: list[Any]) -> list[Json]:
    lines = zip(positions.tolist(), *columns.values(), strict=True)
    return [row_json(naming, k) | dict(zip(columns, cells, strict=True)) for k, *cells in lines]
