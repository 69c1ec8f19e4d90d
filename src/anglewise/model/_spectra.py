"""From class summaries to bases, variances and the noise variance, at any rank."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .._arrays import Floats, Integers
from ._sketch import RESOLUTION, leading_eigenpairs
from ._summaries import Summaries

# A direction that is no stronger than the noise keeps this share of its variance, so that a class
# has the rank that was asked for.
_LEAST_SIGNAL = 0.01


@dataclass(frozen=True, eq=False)
class Spectra:
    """The principal directions of each class, padded with zeros to a common number.

    Attributes
    ----------
    directions : ndarray of shape (n_classes, max_rank, n_features)
    energies : ndarray of shape (n_classes, k)
        The sum of squares along every direction that the sketch holds, largest first.
    means : ndarray of shape (n_classes, n_features)
        Zero for subspaces through the origin.
    freedoms : ndarray of shape (n_classes,)
        Rows, less one if a mean was estimated.
    unsketched : float
        The energy that lies outside the sketches.
    scale : float
        The mean energy of a row, which sets the least noise that rounding lets one see.
    n_features : int
        The dimension of the space. The arrays may hold coordinates in a smaller part of it.
    """

    directions: Floats
    energies: Floats
    means: Floats
    freedoms: Integers
    unsketched: float
    scale: float
    n_features: int

    @classmethod
    def of(cls, summaries: Summaries, max_rank: int, center: bool) -> Self:
        n_classes, n_features = summaries.means.shape
        depth = max(max_rank, *(len(rows) + 1 for rows in summaries.sketches))
        directions = np.zeros((n_classes, max_rank, n_features))
        energies = np.zeros((n_classes, depth))
        mean_rows = np.sqrt(summaries.counts)[:, None] * summaries.means
        for code, rows in enumerate(summaries.sketches):
            rows = rows if center else np.vstack([mean_rows[code], rows])
            found, mixtures = leading_eigenpairs(rows @ rows.T)
            rank = min(max_rank, len(found))
            energies[code, : len(found)] = found
            directions[code, :rank] = (mixtures[:, :rank] / np.sqrt(found[:rank])).T @ rows
        unsketched = float(summaries.unsketched.sum())
        # Classes with no spread at all still need a noise; the distance between them scales it.
        scale = (energies.sum() + unsketched) / summaries.counts.sum()
        return cls(
            directions,
            energies,
            summaries.means if center else np.zeros_like(summaries.means),
            np.maximum(summaries.counts - center, 0),
            unsketched,
            float(scale or summaries.means.var(axis=0).sum() or 1.0),
            n_features,
        )

    def possible_ranks(self, rank: int | Integers) -> Integers:
        """The rank asked for, or for each class the dimension that its rows span if less."""
        return np.minimum(rank, np.count_nonzero(self.energies, axis=1))

    def noise_variance(self, ranks: Integers) -> float:
        """The residual energy over its degrees of freedom, pooled over the classes.

        Fitting r directions to n rows of d features leaves (n − r)(d − r) degrees of freedom.
        Dividing by n(d − r), as maximum likelihood does, is far too low when rows are few.
        """
        n_features = self.n_features
        full_ranks = np.minimum(self.freedoms, n_features)
        if (ranks >= full_ranks).all():
            # Nothing is left over, so the weakest direction of each class stands in for noise.
            ranks = np.maximum(full_ranks - 1, 0)
        freedom = ((self.freedoms - ranks) * (n_features - ranks)).sum()
        if freedom == 0:
            return self.scale / n_features
        beyond = np.arange(self.energies.shape[1]) >= ranks[:, None]
        residual = self.energies[beyond].sum() + self.unsketched
        return float(max(residual / freedom, 10 * RESOLUTION * self.scale))

    def variances(self, ranks: Integers, noise_variance: float | None) -> tuple[Floats, float]:
        """Signal variances of shape (n_classes, max_rank), zero past each rank; and the noise.

        An estimated noise is taken out of the variances. A given one comes on top of the
        maximum-likelihood variances, as in section V of Sokolić et al.
        """
        kept = np.arange(self.directions.shape[1]) < ranks[:, None]
        energies = self.energies[:, : kept.shape[1]] * kept
        totals = energies / np.maximum(self.freedoms, 1)[:, None]
        if noise_variance is not None:
            return totals, noise_variance
        noise = self.noise_variance(ranks)
        return np.maximum(totals - noise, _LEAST_SIGNAL * totals), noise

    def subspaces(
        self, rank: int | Integers, noise_variance: float | None = None
    ) -> tuple[list[Floats], list[Floats], float]:
        """Bases, variances and noise variance, as `SubspaceModel` takes them."""
        ranks = self.possible_ranks(rank)
        variances, noise = self.variances(ranks, noise_variance)
        # Weak directions come out of the Gram matrix slightly skew.
        bases = [
            np.linalg.qr(rows[:r].T)[0] for rows, r in zip(self.directions, ranks, strict=True)
        ]
        return bases, [row[:r] for row, r in zip(variances, ranks, strict=True)], noise
