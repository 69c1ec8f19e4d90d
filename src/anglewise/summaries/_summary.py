"""All that estimation needs to know about the rows, in a form that merges."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ..arrays import (
    Array,
    Floats,
    Integers,
    as_float64,
    column_squares,
    joined_rows,
    namespace,
    to_device_of,
    to_host,
)
from ..labels import class_codes
from ._pooled import NEGLIGIBLE, PooledScatter, PooledSpectrum
from ._sketch import RESOLUTION, SKETCH_ROWS_PER_RANK, sketch
from ._whitener import Whitener

# Classes of up to so many rows are kept whole.
_LEAST_SKETCH_ROWS = 32
# Each merge loses a little, so sketches that will merge keep more.
_LEAST_MERGING_SKETCH_ROWS = 64
# Weights count as copies if they are whole multiples of one unit, of which the lightest weight has
# at most so many.
_MOST_UNITS_IN_LIGHTEST = 10
# Beyond this multiple, rounding could make any weight look whole.
_MOST_COPIES = 10_000


class ClassSummary(NamedTuple):
    """Some rows of one class.

    Attributes
    ----------
    n_rows, mass : int, float
        The number of rows, and the sum of their weights.
    effective_rows : float
        Kish's effective number: so many rows of equal weight would give as steady a mean.
    unit : float
        The weight of which all weights are whole multiples, or 0 if there is none.
    mean : ndarray of shape (n_features,)
    sketch : array of shape (any, n_features)
        Rows whose scatter is the weighted scatter about the mean, or its leading part.
    energy : float
        The trace of the whole scatter.
    """

    n_rows: int
    mass: float
    effective_rows: float
    unit: float
    mean: Floats
    sketch: Floats
    energy: float

    @classmethod
    def of(cls, rows: Floats, weights: Floats | None = None) -> Self:
        """The whole summary. The rows must be a copy, since they become its sketch."""
        n_rows = rows.shape[0]
        if not n_rows:
            return cls(0, 0.0, 0.0, 0.0, np.zeros(rows.shape[1]), np.empty(rows.shape), 0.0)
        xp = namespace(rows)
        rows = as_float64(rows)
        # Measuring from one row makes a constant feature exactly zero.
        first = xp.asarray(rows[0, :], copy=True)
        rows -= first
        mass = float(n_rows)
        effective = float(n_rows)
        unit = 1.0
        if weights is None:
            shift = xp.mean(rows, axis=0)
            rows -= shift
        else:
            mass = float(weights.sum())
            unit = common_unit(weights)
            effective = 1 / float(np.square(weights / mass).sum())
            shift = to_device_of(rows, weights / mass) @ rows
            rows -= shift
            rows *= to_device_of(rows, np.sqrt(weights)[:, None])
        energy = float(xp.sum(xp.vecdot(rows, rows)))
        return cls(n_rows, mass, effective, unit, to_host(first + shift), rows, energy)

    @classmethod
    def merged(cls, parts: Sequence["ClassSummary"]) -> "ClassSummary":
        """The summary of all the parts' rows. The sketches are stacked, so nothing is lost."""
        parts = [part for part in parts if part.n_rows] or parts[:1]
        if len(parts) == 1:
            return parts[0]
        mass = sum(part.mass for part in parts)
        mean, gaps = gaps_between(parts)
        return cls(
            sum(part.n_rows for part in parts),
            mass,
            1 / sum((part.mass / mass) ** 2 / part.effective_rows for part in parts),
            common_unit(np.array([part.unit for part in parts])),
            mean,
            joined_rows([gaps, *(part.sketch for part in parts)]),
            sum(part.energy for part in parts) + float(np.vdot(gaps, gaps)),
        )


def gaps_between(parts: Sequence[ClassSummary]) -> tuple[Floats, Floats]:
    """The common mean of some parts, and rows that carry the scatter of their means about it."""
    mean = parts[0].mean
    mass = 0.0
    gaps = []
    for part in parts:
        if part.mass and mass:
            share = part.mass / (mass + part.mass)
            gaps.append(np.sqrt(mass * share) * (part.mean - mean))
            mean = mean + share * (part.mean - mean)
        elif part.mass:
            mean = part.mean
        mass += part.mass
    return mean, np.reshape(gaps, (len(gaps), len(mean)))


def common_unit(weights: Floats) -> float:
    """The largest weight of which all these are whole multiples; 0 if there is none."""
    heaviest = weights.max()
    for unit in weights.min() / np.arange(1, _MOST_UNITS_IN_LIGHTEST + 1):
        if heaviest >= _MOST_COPIES * unit:
            break
        # The tolerance lets weights pass that were divided by their sum in float32.
        multiples = weights / unit
        if (np.abs(multiples - multiples.round()) <= 1e-6 * multiples).all():
            return float(unit)
    return 0.0


@dataclass(frozen=True, eq=False)
class Summary:
    """For each class the fields of a `ClassSummary`; and for whitening, the pooled scatter."""

    classes: Array
    counts: Integers
    masses: Floats
    effective_counts: Floats
    units: Floats
    means: Floats
    sketches: tuple[Floats, ...]
    energies: Floats
    pooled: PooledScatter | None = None

    @classmethod
    def of(
        cls, classes: Array, parts: Iterable[ClassSummary], pooled: PooledScatter | None = None
    ) -> Self:
        *numbers, sketches, energies = zip(*parts, strict=True)
        counts, masses, effective, units, means, totals = map(np.array, [*numbers, energies])
        return cls(classes, counts, masses, effective, units, means, sketches, totals, pooled)

    def over(self, classes: Array) -> "Summary":
        """The same for these classes. One that is not here has no rows."""
        codes = class_codes(classes, self.classes)
        nothing = np.empty((0, self.means.shape[1]))
        sketches = tuple(nothing if code < 0 else self.sketches[code] for code in codes)
        arrays = {
            name: np.insert(getattr(self, name), len(self.classes), 0, axis=0)[codes]
            for name in ("counts", "masses", "effective_counts", "units", "means", "energies")
        }
        return Summary(classes, sketches=sketches, pooled=self.pooled, **arrays)

    def without(self, dropped: Array) -> "Summary":
        """Without the classes that have these labels."""
        gone = class_codes(self.classes, dropped) >= 0
        pooled = self.pooled
        if pooled is not None and self.counts[gone].any():
            unsketched = self.unsketched * (self.unsketched > NEGLIGIBLE * self.energies)
            pooled = pooled.without(self.sketches, unsketched, gone)
        return replace(self.over(self.classes[~gone]), pooled=pooled)

    @property
    def parts(self) -> list[ClassSummary]:
        sizes = self.counts, self.masses, self.effective_counts, self.units
        return list(map(ClassSummary, *sizes, self.means, self.sketches, self.energies))

    @cached_property
    def unsketched(self) -> Floats:
        """The energy of each class that lies outside its sketch."""
        return np.maximum(self.energies - [np.vdot(rows, rows) for rows in self.sketches], 0)

    @property
    def overall_mean(self) -> Floats:
        return np.average(self.means, axis=0, weights=self.masses)

    @property
    def sketches_hold_pooled(self) -> bool:
        """Whether the pooled scatter is that of the sketches, as when all classes are small."""
        if self.pooled is None:
            return False
        diagonal = sum(map(column_squares, self.sketches))
        return np.allclose(diagonal, self.pooled.diagonal, rtol=NEGLIGIBLE, atol=0)

    @cached_property
    def sizes(self) -> tuple[Integers, Floats]:
        """The number of rows that each class stands for, and their effective number.

        Weights that are whole multiples of one unit stand for so many copies of their rows.
        """
        unit = common_unit(self.units[self.counts > 0])
        if unit:
            copies = np.round(self.masses / unit)
            return copies.astype(np.intp), copies
        return self.counts, self.effective_counts

    def freedoms(self, n_fitted: int | Integers) -> Floats:
        """The mass that each class has left after so many vectors are fitted to its rows.

        With equal weights, that is n − k of n rows. With others, the first vectors take a share
        of 1/(effective number) each, and the mass still runs out only with the rows.
        """
        n_rows, effective = (np.maximum(size, 1) for size in self.sizes)
        return self.masses * np.maximum(1 - n_fitted / n_rows, 0) ** (n_rows / effective)

    def pooled_spectrum(self, standardize: bool) -> PooledSpectrum:
        assert self.pooled is not None
        return self.pooled.spectrum(standardize, float(self.freedoms(1).sum()) or 1.0)

    def mapped(
        self, means: Floats, sketches: Sequence[Floats], energy: float, most_gain: float = np.inf
    ) -> Self:
        """This summary after a linear map, under which all classes together have `energy`.

        The map multiplies no energy by more than `most_gain`.
        """
        sketched = np.array([np.vdot(rows, rows) for rows in sketches])
        # What features in small units leave out can be lost in the rounding of the others.
        before = self.unsketched + RESOLUTION * self.energies
        gain = np.clip((energy - sketched.sum()) / (before.sum() or np.inf), 0, most_gain)
        energies = sketched + gain * before
        found = replace(self, means=means, sketches=tuple(sketches), energies=energies)
        # Each of thousands of candidates would otherwise work these out again.
        vars(found).update(sizes=self.sizes, unsketched=gain * before)
        return found


@dataclass(frozen=True, eq=False)
class Sketching:
    """What sketches keep: `size` rows, for the directions that lead after whitening.

    Those are directions about the class's mean, or about the origin without `center`.
    """

    size: int
    center: bool = True
    whitener: Whitener | None = None
    rough: bool = False

    @classmethod
    def for_rank(cls, rank: int, center: bool, merging: bool = False) -> Self:
        least = _LEAST_MERGING_SKETCH_ROWS if merging else _LEAST_SKETCH_ROWS
        return cls(max(SKETCH_ROWS_PER_RANK * rank, least), center)

    def reduced(self, part: ClassSummary) -> ClassSummary:
        """The part with its sketch cut down, and in NumPy."""
        mean_row = (
            None if self.center else to_device_of(part.sketch, np.sqrt(part.mass) * part.mean)
        )
        kept = sketch(part.sketch, self.size, mean_row, self.whitener, self.rough)
        return part._replace(sketch=to_host(kept))
