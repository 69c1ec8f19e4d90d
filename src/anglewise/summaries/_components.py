"""From a summary to bases, variances and the noise variance, at any rank."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..arrays import Floats, Integers, row_blocks
from ._sketch import RESOLUTION
from ._summary import Summary

# A batch of this many cells stays in the CPU's cache.
_BATCH_CELLS = 2**16
# A direction no stronger than the noise keeps this share of its variance, so that a class has the
# rank that was asked for.
_LEAST_SIGNAL = 0.01


@dataclass(frozen=True, eq=False)
class Components:
    """The principal components of each class, padded with zeros to a common number.

    Attributes
    ----------
    directions : ndarray of shape (n_classes, max_rank, n_features)
    energies : ndarray of shape (n_classes, k)
        The sum of squares along every direction that the sketch holds, largest first.
    n_features : int
        The dimension of the space. The arrays may hold coordinates in a smaller part of it.
    """

    summary: Summary
    center: bool
    directions: Floats
    energies: Floats
    n_features: int

    @classmethod
    def of(cls, summary: Summary, max_rank: int, center: bool, n_features: int = 0) -> Self:
        n_classes, width = summary.means.shape
        depth = max(map(len, summary.sketches)) + (not center)
        max_rank = min(max_rank, depth)
        directions = np.zeros((n_classes, max_rank, width))
        energies = np.zeros((n_classes, depth))
        mean_rows = np.sqrt(summary.masses)[:, None] * summary.means
        for codes in _batches_of_one_size(summary.sketches):
            rows = np.stack([summary.sketches[code] for code in codes])
            if not center:
                rows = np.concatenate([mean_rows[codes, None], rows], axis=1)
            found, mixtures = (part[..., ::-1] for part in np.linalg.eigh(rows @ rows.mT))
            real = found > RESOLUTION * found.max(axis=1, keepdims=True, initial=0.0)
            energies[codes, : found.shape[1]] = np.where(real, found, 0)
            lengths = np.sqrt(np.where(real, found, np.inf))[:, None, :max_rank]
            directions[codes, : lengths.shape[2]] = (mixtures[:, :, :max_rank] / lengths).mT @ rows
        return cls(summary, center, directions, energies, n_features or width)

    @property
    def means(self) -> Floats:
        if self.center:
            return self.summary.means
        return np.zeros_like(self.summary.means)

    def possible_ranks(self, rank: int | Integers) -> Integers:
        """The rank asked for, or for each class the dimension that its rows span if less."""
        return np.minimum(rank, np.count_nonzero(self.energies, axis=1))

    def noise_variances(self, ranks: Integers) -> Floats:
        """For each row of ranks, the classes' residual energy over its degrees of freedom.

        Fitting r directions to n rows of d features leaves (n − r)(d − r) degrees of freedom.
        Dividing by n(d − r), as maximum likelihood does, is far too low when rows are few.
        """
        summary = self.summary
        n_features = self.n_features
        full_ranks = np.clip(summary.sizes[0] - self.center, 0, n_features)
        # Where nothing is left over, the weakest direction of each class stands in for noise.
        exhausted = (ranks >= full_ranks).all(axis=1, keepdims=True)
        ranks = np.where(exhausted, np.maximum(full_ranks - 1, 0), ranks)
        freedom = np.vecdot(summary.freedoms(self.center + ranks), n_features - ranks)
        # The energy of a row sets the least noise that rounding lets one see. Classes with no
        # spread at all still need a noise, and the distance between them scales it.
        scale = (self.energies.sum() + summary.unsketched.sum()) / summary.masses.sum()
        scale = scale or summary.means.var(axis=0).sum() or 1.0
        beyond = np.arange(self.energies.shape[1]) >= ranks[:, :, None]
        residual = np.einsum("kce,ce->k", beyond, self.energies) + summary.unsketched.sum()
        noise = np.maximum(residual / np.where(freedom > 0, freedom, 1), 10 * RESOLUTION * scale)
        return np.where(freedom > 0, noise, scale / n_features)

    def variances(self, ranks: Integers, noise_variance: float | None) -> tuple[Floats, Floats]:
        """Signal variances, zero past each rank, and the noise, for several models at once.

        `ranks` has a row for each model, with a rank for each class or one for all. The signal
        variances have the shape (n_models, n_classes, max_rank).

        An estimated noise is taken out of the variances. A given one comes on top of the
        maximum-likelihood variances, as in section V of Sokolić et al.
        """
        ranks = self.possible_ranks(ranks)
        max_rank = self.directions.shape[1]
        kept = np.arange(max_rank) < ranks[:, :, None]
        freedoms = self.summary.freedoms(self.center)[:, None]
        totals = self.energies[:, :max_rank] * kept / np.where(freedoms > 0, freedoms, 1)
        if noise_variance is not None:
            return totals, np.full(len(ranks), float(noise_variance))
        noises = self.noise_variances(ranks)
        return np.maximum(totals - noises[:, None, None], _LEAST_SIGNAL * totals), noises

    def subspaces(
        self, rank: int | Integers, noise_variance: float | None
    ) -> tuple[list[Floats], list[Floats], float]:
        """Bases, variances and noise variance, as `SubspaceModel` takes them."""
        ranks = self.possible_ranks(rank)
        (variances,), (noise,) = self.variances(ranks[None], noise_variance)
        # Weak directions come out of the Gram matrix slightly skew.
        bases = [
            np.linalg.qr(rows[:r].T)[0] for rows, r in zip(self.directions, ranks, strict=True)
        ]
        return bases, [row[:r] for row, r in zip(variances, ranks, strict=True)], float(noise)


def _batches_of_one_size(sketches: Sequence[Floats]) -> Iterator[Integers]:
    """Codes of classes that can be decomposed in one call, which is far quicker for small ones."""
    by_size: dict[int, list[int]] = {}
    for code, sketch in enumerate(sketches):
        by_size.setdefault(len(sketch), []).append(code)
    for members in by_size.values():
        codes = np.array(members)
        for block in row_blocks(len(codes), sketches[codes[0]].size, _BATCH_CELLS):
            yield codes[block]
