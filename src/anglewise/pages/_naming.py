"""Rows and columns as the user knows them, in words and in JSON."""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from ..arrays import Array, Floats, Integers
from ..axes import RAMAN_SHIFT, WAVENUMBERS, axis_in
from ..estimators import FittedModel
from ..samples import steps_of
from ._document import names

# More numbered columns than this are drawn as a curve, since bars could show only a few.
_MOST_BARS = 40
_NUMBERED = re.compile(r"(\D*)(\d+)")
_AXIS_TITLES = {
    "nm": "wavelength, nm",
    "µm": "wavelength, µm",
    WAVENUMBERS: "wavenumber, 1/cm",
    RAMAN_SHIFT: "Raman shift, 1/cm",
}
_UNITS_OF = {RAMAN_SHIFT: WAVENUMBERS}
Json = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Naming:
    """Whatever is None is not known. Rows and columns then go by their positions from 0.

    Attributes
    ----------
    features : list of str or None
    image_size : (width, height) or None
    ids : ndarray or None
        The id or file name of each row.
    places : ndarray or None
        Where each row stands in its file, counting from 1.
    line : str
        What a sample is in that file: a "row" or a "column"; or in a folder, a "file".
    unit, quantity : str
        Those of a spectrum's axis and of its values. They are empty if no file has said.
    """

    features: list[str] | None = None
    image_size: tuple[int, int] | None = None
    ids: Array | None = None
    places: Integers | None = None
    line: str = "row"
    unit: str = ""
    quantity: str = ""

    @classmethod
    def of(cls, X: Any) -> Self:
        """From the columns of a data frame, and from its index unless that only counts."""
        index = getattr(X, "index", None)
        columns = getattr(X, "columns", None)
        named = isinstance(index, pd.Index) and not index.equals(pd.RangeIndex(len(index)))
        if isinstance(columns, pd.RangeIndex) and columns.start == 0:
            columns = None
        return cls(
            None if columns is None else list(map(str, columns)),
            ids=np.asarray(index, dtype=object) if named else None,
        )

    @classmethod
    def for_model(cls, fitted: FittedModel, X: Any) -> Self:
        """The same, but the columns are in the model's order, and it may know their names."""
        naming = cls.of(X)
        first = steps_of(fitted.estimator)[0]
        columns = fitted.columns
        names = getattr(first, "feature_names_in_", getattr(first, "_numeric_names", None))
        if names is not None:
            naming = replace(naming, features=list(map(str, names.tolist())))
        if columns is not None:
            naming = replace(
                naming, image_size=columns.image_size, unit=columns.unit, quantity=columns.quantity
            )
        return naming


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


@dataclass(frozen=True, eq=False)
class Features:
    """The user's columns: the pixels of an image, the points of a curve, or those of a table."""

    names: list[str]
    kind: Literal["image", "curve", "table"]
    axis: Floats
    axis_name: str
    image_size: tuple[int, int]
    unit: str = ""
    quantity: str = "value"

    @classmethod
    def of(cls, naming: Naming, n_features: int) -> Self:
        counts = np.arange(n_features, dtype=float)
        size = naming.image_size
        if size is not None and size[0] * size[1] == n_features:
            pixels = [f"pixel x={k % size[0]} y={k // size[0]}" for k in range(n_features)]
            return cls(pixels, "image", counts, "", size)
        given = naming.features or [f"feature {k}" for k in range(n_features)]
        axis = axis_in(given)
        if axis is not None and len(axis.values) == n_features:
            unit = naming.unit or axis.unit
            title = _AXIS_TITLES.get(unit) or unit or "column, as the file names it"
            # Names that are more than a number may hold the unit already.
            after_names = "" if axis.affix else _UNITS_OF.get(unit, unit)
            quantity = naming.quantity or "value"
            return cls(given, "curve", axis.values, title, (0, 0), after_names, quantity)
        matches = [_NUMBERED.fullmatch(name) for name in given]
        if n_features > _MOST_BARS and len(stems := {m and m[1] for m in matches}) == 1:
            numbers = np.array([float(match[2]) for match in matches if match])
            if numbers.size and (np.diff(numbers) > 0).all():
                title = f"{str(stems.pop()).strip() or 'column'} number"
                return cls(given, "curve", numbers, title, (0, 0))
        return cls(given, "table", counts, "", (0, 0))

    def bands(self, features: Integers, kinds: Any) -> list[Integers]:
        """Places in `features`: along a curve, those of neighbours of one kind; else each alone.

        Each band and all the bands keep the order of `features`.
        """
        order = np.argsort(features)
        breaks = (np.diff(features[order]) > 1) | (kinds[order][1:] != kinds[order][:-1])
        starts = np.flatnonzero(breaks | (self.kind != "curve")) + 1
        if len(order):
            return sorted(map(np.sort, np.split(order, starts)), key=min)
        return []

    def band_name(self, features: Integers) -> str:
        first = self.names[features.min()]
        last = self.names[features.max()]
        name = first if len(features) == 1 else f"{first} to {last}"
        return f"{name} {self.unit}" if self.unit else name

    def listed(self, features: Integers, most: int = 8) -> str:
        """Whole names for a sentence, with neighbours along a curve as one range."""
        bands = self.bands(features, np.zeros(len(features)))
        return names([self.band_name(features[band]) for band in bands], most)


def finite_or_null(values: Floats) -> list[float | None]:
    return np.where(np.isfinite(values), values.astype(object), np.array(None)).tolist()


def feature_json(features: Features, position: int) -> Json:
    return {"position": position, "name": features.names[position]}


def rows_json(naming: Naming, positions: Integers, **columns: list[Any]) -> list[Json]:
    lines = zip(positions.tolist(), *columns.values(), strict=True)
    return [row_json(naming, k) | dict(zip(columns, cells, strict=True)) for k, *cells in lines]
