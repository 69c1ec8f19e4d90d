"""All that estimation needs to know about the rows, in a form that merges."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from .._arrays import Array, Floats, Integers
from .._labels import class_codes
from ._class_summary import ClassSummary, common_unit
from ._pooled import NEGLIGIBLE, PooledScatter, PooledSpectrum
from ._sketch import RESOLUTION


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
        codes, nothing = class_codes(classes, self.classes), np.empty((0, self.means.shape[1]))
        sketches = tuple(nothing if code < 0 else self.sketches[code] for code in codes)
        arrays = {
            name: np.insert(getattr(self, name), len(self.classes), 0, axis=0)[codes]
            for name in ("counts", "masses", "effective_counts", "units", "means", "energies")
        }
        return Summary(classes, sketches=sketches, pooled=self.pooled, **arrays)

    def without(self, dropped: Array) -> "Summary":
        """Without the classes that have these labels."""
        gone, pooled = class_codes(self.classes, dropped) >= 0, self.pooled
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

    @cached_property
    def sizes(self) -> tuple[Integers, Floats]:
        """The number of rows that each class stands for, and their effective number.

        Weights that are whole multiples of one unit stand for so many copies of their rows.
        """
        if unit := common_unit(self.units[self.counts > 0]):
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
        return replace(self, means=means, sketches=tuple(sketches), energies=energies)
