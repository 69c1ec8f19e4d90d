"""Class summaries: all that estimation needs to know about the rows, in a form that merges."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from .._arrays import Array, Floats, Integers
from .._devices import as_float64, beside, joined_rows, namespace, take_rows, to_host
from ._sketch import RESOLUTION, sketch
from ._whitener import Whitener


class Part(NamedTuple):
    """Some rows of one class. The scatter of `spread` is theirs, or its leading part."""

    n_rows: int
    mean: Floats
    spread: Floats
    energy: float

    @classmethod
    def of(cls, X: Array, members: Integers, whitener: Whitener | None = None) -> Self:
        if not len(members):
            return cls.empty(X.shape[1])
        xp, rows = namespace(X), as_float64(take_rows(X, members))
        rows = rows if whitener is None else whitener.transform(rows)
        # Measuring from one row makes a constant feature exactly zero.
        first = xp.asarray(rows[0, :], copy=True)
        rows -= first
        shift = xp.mean(rows, axis=0)
        rows -= shift
        energy = float(xp.sum(xp.vecdot(rows, rows)))
        return cls(len(members), to_host(first + shift), rows, energy)

    @classmethod
    def empty(cls, n_features: int) -> Self:
        return cls(0, np.zeros(n_features), np.empty((0, n_features)), 0.0)


def gaps_between(parts: Sequence[Part]) -> tuple[Floats, Floats]:
    """The common mean of some parts, and rows that carry the scatter of their means about it."""
    mean, n_rows, gaps = parts[0].mean, 0, []
    for part in parts:
        if part.n_rows and n_rows:
            share = part.n_rows / (n_rows + part.n_rows)
            gaps.append(np.sqrt(n_rows * share) * (part.mean - mean))
            mean = mean + share * (part.mean - mean)
        elif part.n_rows:
            mean = part.mean
        n_rows += part.n_rows
    return mean, np.reshape(gaps, (len(gaps), len(mean)))


@dataclass(frozen=True, eq=False)
class Sketching:
    """What sketches keep: `size` rows, for the directions that lead after whitening.

    Those are directions about the class's mean, or about the origin without `center`.
    """

    size: int
    center: bool = True
    whitener: Whitener | None = None
    rough: bool = False

    def reduced(self, parts: Sequence[Part]) -> Part:
        """One part, in NumPy, for the rows of all these. Only the last may be on a device."""
        mean, gaps = gaps_between(parts)
        last, n_rows = parts[-1].spread, sum(part.n_rows for part in parts)
        spread = joined_rows([gaps, *(part.spread for part in parts)]) if parts[1:] else last
        mean_row = None if self.center else beside(last, np.sqrt(n_rows) * mean)
        kept = sketch(
            spread, self.size, mean_row=mean_row, whitener=self.whitener, rough=self.rough
        )
        energy = sum(part.energy for part in parts) + float(np.vdot(gaps, gaps))
        return Part(n_rows, mean, to_host(kept), energy)


def sketch_size(rank: int, merging: bool = False) -> int:
    """Four times the rank keeps what a merge, or another whitener, moves into the lead."""
    return max(4 * rank, 64 if merging else 32)


@dataclass(frozen=True, eq=False)
class Summaries:
    """Count, mean and a low-rank sketch of each class. A class may have no rows.

    Attributes
    ----------
    counts : ndarray of shape (n_classes,)
    means : ndarray of shape (n_classes, n_features)
    sketches : tuple of ndarray of shape (size, n_features)
        Rows whose scatter is the leading part of the class's scatter about its mean.
    energies : ndarray of shape (n_classes,)
        The sum of squared distances from the rows to their mean, in full.
    """

    counts: Integers
    means: Floats
    sketches: tuple[Floats, ...]
    energies: Floats

    @classmethod
    def of(cls, parts: Iterable[Part]) -> Self:
        counts, means, sketches, energies = zip(*parts, strict=True)
        return cls(np.array(counts), np.array(means), sketches, np.array(energies))

    def part(self, code: int) -> Part:
        count, energy = int(self.counts[code]), float(self.energies[code])
        return Part(count, self.means[code], self.sketches[code], energy)

    @property
    def unsketched(self) -> Floats:
        """The energy of each class that lies outside its sketch."""
        return np.maximum(self.energies - [np.vdot(rows, rows) for rows in self.sketches], 0)

    def mapped(
        self, means: Floats, sketches: Sequence[Floats], energy: float, most_gain: float = np.inf
    ) -> "Summaries":
        """These summaries after a linear map, under which all classes together have `energy`.

        The map multiplies no energy by more than `most_gain`.
        """
        sketched = np.array([np.vdot(rows, rows) for rows in sketches])
        # What features in small units leave out can be lost in the rounding of the others.
        before = self.unsketched + RESOLUTION * self.energies
        gain = np.clip((energy - sketched.sum()) / (before.sum() or np.inf), 0, most_gain)
        return Summaries(self.counts, means, tuple(sketches), sketched + gain * before)

    def whitened(self, whitener: Whitener, energy: float) -> "Summaries":
        sketches = [whitener.transform(rows) for rows in self.sketches]
        most_gain = (whitener.gains.max(initial=1.0) / whitener.scales.min()) ** 2
        return self.mapped(whitener.transform(self.means), sketches, energy, most_gain)


def summarise(
    X: Array, members: Sequence[Integers], sketching: Sketching, known: Summaries | None = None
) -> Summaries:
    """Summarise the rows of each class, together with those that are `known` already."""

    def summary(code: int, rows: Integers) -> Part:
        earlier = [] if known is None else [known.part(code)]
        if earlier and not len(rows):
            return earlier[0]
        return sketching.reduced([*earlier, Part.of(X, rows)])

    return Summaries.of(summary(code, rows) for code, rows in enumerate(members))
