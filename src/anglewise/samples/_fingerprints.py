"""Fingerprints of rows, by which folds, updates and audits know a copy from a new row."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import stats

from ..arrays import Array, row_blocks, take_rows, to_host
from ..labels import group_hashes
from ._rows import Rows
from ._sample import sample_size

UNKNOWN_CLASS = 0
# float64 has this many more bits than float32. They go, so that a float32 copy of a row matches.
_SPARE_BITS = 29
# After updates a model keeps this many, in 0.4 MB.
_MOST_FINGERPRINTS = 50_000
# So many distinct rows show whether values are coarse.
_COARSE_ROWS = 1000
# They are if no column has this share as many values as there are rows.
_COARSE_SHARE = 0.5
# Chance gives more rows that agree in half of their columns than in all, so under this ratio of the
# two, equal rows are copies.
_NEAR_COPY_SHARE = 0.5
# Matches count as chance up to this multiple of the training set's own share of duplicates, since
# new rows may hold more of the classes that repeat most.
_CHANCE_ALLOWANCE = 1.5
# So one set of fresh rows in a thousand is taken for training rows.
_CHANCE_QUANTILE = 0.999


@dataclass(frozen=True, eq=False)
class Fingerprints:
    """Those of a bounded sample of the training rows.

    Attributes
    ----------
    hashes : ndarray
        Sorted and distinct.
    class_hashes : ndarray
        For each of those, 32 bits that stand for its row's class, or `UNKNOWN_CLASS`.
    coverage : float
        The share of the training rows that the sample holds.
    chance : float
        The share of fresh rows that would match all the same, because the values are coarse.
    """

    hashes: Array
    class_hashes: Array
    coverage: float
    chance: float

    @classmethod
    def of(cls, sample: Rows, n_rows: int) -> Self:
        """From a sample of `n_rows` training rows."""
        count = sample_size(sample.X.shape[1])
        chosen = np.sort(np.random.default_rng(0).permutation(len(sample))[:count])
        blocks = row_blocks(len(chosen), sample.X.shape[1])
        parts = [row_hashes(to_host(take_rows(sample.X, chosen[block]))) for block in blocks]
        hashes = np.concatenate([np.empty(0, dtype=np.uint64), *parts])
        distinct, first, kinds = np.unique(hashes, return_index=True, return_inverse=True)
        # As often as a row equals one of another sample, so will a fresh one; Good and Turing.
        samples = sample.positions if sample.groups is None else sample.units
        pairs = np.unique(np.column_stack([kinds, samples[chosen]]), axis=0)
        repeated = np.bincount(pairs[:, 0], minlength=len(distinct))[kinds] > 1
        coarse = repeated.any() and is_coarse(take_rows(sample.X, chosen), hashes)
        of_classes = np.append(_class_hashes(sample.classes), np.uint32(UNKNOWN_CLASS))
        coverage = len(chosen) / max(n_rows, 1)
        chance = float(repeated.mean()) if coarse else 0.0
        return cls(distinct, of_classes[sample.codes[chosen[first]]], coverage, chance)

    def without(self, classes: Array) -> Self:
        """Without those of the rows of these classes."""
        kept = ~np.isin(self.class_hashes, _class_hashes(classes))
        return replace(self, hashes=self.hashes[kept], class_hashes=self.class_hashes[kept])

    def matches(self, X: Array) -> Array:
        return np.isin(row_hashes(X), self.hashes)

    def by_chance(self, n_matches: int, n_rows: int) -> bool:
        """Whether coarse values explain so many matches among so many rows."""
        chance = min(_CHANCE_ALLOWANCE * self.chance, (1 + self.chance) / 2)
        return bool(n_matches <= stats.binom.ppf(_CHANCE_QUANTILE, n_rows, chance))

    def joined(self, later: "Fingerprints", sizes: tuple[int, int]) -> "Fingerprints":
        """Those of two sets of rows of these sizes, thinned at random if they are too many."""
        # The class of a row that has come again is the one that it was given last.
        hashes, first = np.unique(np.append(later.hashes, self.hashes), return_index=True)
        class_hashes = np.append(later.class_hashes, self.class_hashes)[first]
        kept = np.sort(np.random.default_rng(0).permutation(len(hashes))[:_MOST_FINGERPRINTS])
        both = [one for one, size in zip((self, later), sizes, strict=True) if size]
        coverage = min((one.coverage for one in both), default=1.0)
        coverage *= len(kept) / len(hashes) if len(hashes) else 1.0
        chance = min(self.chance + later.chance, 1.0)
        return Fingerprints(hashes[kept], class_hashes[kept], coverage, chance)


def _class_hashes(classes: Array) -> Array:
    """Unlike codes, they stay the same when classes come and go."""
    return group_hashes(classes, len(classes)).astype(np.uint32)


def row_hashes(X: Array) -> Array:
    """A 64-bit hash of each row's values, to the precision of float32."""
    # RandomState's stream is frozen by NumPy, so a saved hash means the same in every version.
    factors = np.random.RandomState(0).randint(0, 2**63, X.shape[1], dtype=np.uint64) * 2 + 1
    hashes = np.empty(len(X), dtype=np.uint64)
    for block in row_blocks(len(X), X.shape[1], cells=2**16):
        # Adding 0 turns -0 into 0. NaN has several bit patterns too, and all stand for one gap.
        values = np.add(X[block], 0.0, dtype=np.float64)
        values[np.isnan(values)] = np.nan
        bits = values.view(np.uint64)
        bits += np.uint64(1 << (_SPARE_BITS - 1))
        bits >>= np.uint64(_SPARE_BITS)
        hashes[block] = bits @ factors
    return hashes


def is_coarse(X: Array, hashes: Array) -> bool:
    """Whether some of the rows, which have these hashes, are equal by chance and not as copies.

    If they are, values repeat in every column, and many other rows agree in half of the columns.
    """
    _, distinct, counts = np.unique(hashes, return_index=True, return_counts=True)
    if len(distinct) == len(hashes):
        return False
    count = sample_size(X.shape[1])
    repeated = counts > 1
    rows = to_host(take_rows(X, distinct[:count]))
    some = rows[:_COARSE_ROWS]
    n_steps = np.count_nonzero(np.diff(np.sort(some, axis=0), axis=0) > 0, axis=0)
    if n_steps.max() >= _COARSE_SHARE * len(some):
        return False
    sizes = np.unique(row_hashes(rows[:, 1::2]), return_counts=True)[1]
    return bool(sizes[sizes > 1].sum() >= _NEAR_COPY_SHARE * repeated[:count].sum())
