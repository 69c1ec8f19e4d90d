"""The axis of a spectrum: wavelengths or the like, as numbers or in the names of columns."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Floats
from ..text import number
from ._units import unit_in

# Fewer values may rise or fall by chance: 8 random ones do so once in 20,000 times.
LEAST_POINTS = 8
# Counts start near 0, and wavelengths in steps of 1 nm start above this.
_HIGHEST_FIRST_COUNT = 100

AXIS_NAME = re.compile(
    r"wave.?(length|number)|wellen|(raman|chemical).?shift|lambda|λ|2.?(theta|θ)|m/z"
    r"|(?<![a-z/])(wave|wvl|wl|wn|nm|[uµμ]m|1/cm|cm.{0,2}[-⁻−].?[1¹])(?![a-z])",
    re.IGNORECASE,
)
_AFFIXED = re.compile(r"(\D*?)((?:(?<![^\s_])-)?\d+(?:[.,]\d+)?)(\D*(?:-1\)?|1/cm\)?)?)")
_UNIT = re.compile(r"(?<![a-z])(nm|[uµμ]m|cm|ppm)(?![a-z])")


@dataclass(frozen=True, eq=False)
class Axis:
    """Steadily rising or falling values, and their positions among some names.

    `rounding` is the most by which writing them as names can have changed them, and `affix` has
    the letters around them.
    """

    values: Floats
    positions: Array
    rounding: float = 0.0
    affix: str = ""

    @property
    def unit(self) -> str:
        return unit_in(self.affix)

    def is_like(self, other: "Axis") -> bool:
        """Whether nothing in their names, other than a unit, says that they differ in kind."""
        return self.affix == other.affix or (_is_plain(self.affix) and _is_plain(other.affix))

    def __str__(self) -> str:
        return f"{len(self.values):,} points from {self.values[0]:.7g} to {self.values[-1]:.7g}"


def axis_in(names: Sequence[str], are_selected: bool = False) -> Axis | None:
    """The axis in names such as 1000, WL1000 or 1000 nm; None if they merely number columns.

    Names that `are_selected` from an axis may be few and unevenly spaced.
    """
    families: dict[str, dict[int, str]] = defaultdict(dict)
    for position, name in enumerate(names):
        if not np.isnan(number(name)):
            families[" "][position] = name.strip()
        elif match := _AFFIXED.fullmatch(name):
            families[f"{match[1]} {match[3]}"][position] = match[2]
    affix, written = max(families.items(), key=lambda item: len(item[1]), default=("", {}))
    values = np.array([number(text) for text in written.values()])
    affix = affix.strip().casefold()
    if not (len(values) if are_selected else _is_axis(values, affix)):
        return None
    decimals = max(len(re.sub(r"^[^.,]*[.,]?", "", text)) for text in written.values())
    return Axis(values, np.array(list(written)), 0.5 * 10.0**-decimals, affix)


def _is_axis(values: Floats, affix: str) -> bool:
    if len(values) < LEAST_POINTS or not is_steady(values) or counts(values):
        return False
    # After other letters, small or consecutive whole numbers are serials, as in V1, V3 or lag_5.
    small = (values % 1 == 0).all() and values.min() < _HIGHEST_FIRST_COUNT
    return _is_plain(affix) or not (small or _rises_by_one(values))


def _is_plain(affix: str) -> bool:
    """Whether the letters are none, a unit, an axis's name, or the X that R puts before numbers."""
    return affix in ("", "x") or bool(AXIS_NAME.search(affix) or _UNIT.search(affix))


def is_monotonic(values: Floats) -> bool:
    with np.errstate(all="ignore"):
        steps = np.diff(values)
    return steps.size > 0 and bool(
        np.isfinite(steps).all() and abs(np.sign(steps).sum()) == len(steps)
    )


def is_steady(values: Floats) -> bool:
    """Whether they rise or fall, mostly by a step within a factor of 2 of the step before.

    Of sorted random numbers, a third of the steps do. The rest allows for ranges cut out.
    """
    if len(values) < 3 or not is_monotonic(values):
        return False
    changes = abs(np.diff(np.log2(abs(np.diff(values)))))
    return bool(np.mean(changes < 1.001) >= 0.75)


def counts(values: Floats) -> bool:
    """Whether they are such as 1, 2, 3, perhaps with a few left out."""
    return _rises_by_one(values) and values.min() < _HIGHEST_FIRST_COUNT


def _rises_by_one(values: Floats) -> bool:
    return bool((values % 1 == 0).all() and np.median(abs(np.diff(values))) == 1)
