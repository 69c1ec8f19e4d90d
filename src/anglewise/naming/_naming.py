"""What the user calls the rows and the columns, and whether those are a curve or an image."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from ..arrays import Array, Floats, Integers
from ..axes import RAMAN_SHIFT, WAVENUMBERS, axis_in
from ..estimators import FittedModel
from ..samples import steps_of
from ..text import names

# More numbered columns than this are drawn as a curve, since bars could show only a few.
_MOST_BARS = 40
# So many groups of bars can be read on a phone.
_SHOWN_BARS = 15
_NUMBERED = re.compile(r"(\D*)(\d+)")
_AXIS_TITLES = {
    "nm": "wavelength, nm",
    "µm": "wavelength, µm",
    WAVENUMBERS: "wavenumber, 1/cm",
    RAMAN_SHIFT: "Raman shift, 1/cm",
}
_UNITS_OF = {RAMAN_SHIFT: WAVENUMBERS}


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
            if columns.image_size and columns.offsets and columns.selected_from:
                naming = replace(naming, features=_pixel_names(columns.offsets, columns.image_size))
        return naming

    def of_images(self, image_size: tuple[int, int], n_features: int) -> Self:
        """The same for rows that are images of this width and height."""
        if np.shape(image_size) != (2,) or min(image_size) < 1 or np.prod(image_size) != n_features:
            raise ValueError(
                f"image_size must be the width and height of {n_features:,} pixels, "
                f"not {image_size!r}."
            )
        return replace(self, image_size=image_size)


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
            return cls(_pixel_names(range(n_features), size), "image", counts, "", size)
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

    @property
    def n_bars(self) -> int:
        """How many columns of a table a plot shows."""
        return min(len(self.names), _SHOWN_BARS)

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


def _pixel_names(positions: Iterable[int], image_size: tuple[int, int]) -> list[str]:
    width = image_size[0]
    return [f"pixel x={position % width} y={position // width}" for position in positions]
