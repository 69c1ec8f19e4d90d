"""The fourth stage: from a summary to bases, variances and the noise variance, at any rank."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Array, Floats, Integers, one_for_each_row, require_finite_rows, row_blocks
from .._devices import has_float64, take_rows, to_host
from .._labels import class_codes, class_members
from ..model import SubspaceModel
from . import _tuning as tuning
from ._class_summary import ClassSummary
from ._priors import class_priors
from ._search import Settings
from ._sketch import RESOLUTION
from ._summarise import Sketching
from ._summary import Summary

# A batch of this many cells stays in the CPU's cache.
_BATCH_CELLS = 2**16


def estimate(summary: Summary, settings: Settings) -> SubspaceModel:
    white, whitener = summary, None
    if (whitening := settings.whitening) is not None:
        spectrum = summary.pooled_spectrum(whitening.standardize)
        whitener = spectrum.whitener(whitening.shrinkage)
        white = summary.mapped(
            whitener.transform(summary.means),
            [whitener.transform(rows) for rows in summary.sketches],
            spectrum.whitened_energy(whitening.shrinkage),
            most_gain=(whitener.gains.max(initial=1.0) / whitener.scales.min()) ** 2,
        )
    rank = min(settings.rank, summary.means.shape[1])
    components = Components.of(white, rank, settings.center)
    return SubspaceModel(
        *components.subspaces(rank, settings.noise_variance),
        means=components.means,
        priors=class_priors(settings.priors, summary.classes, summary.masses),
        classes=summary.classes,
        whitener=whitener,
    )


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
        directions, energies = np.zeros((n_classes, max_rank, width)), np.zeros((n_classes, depth))
        mean_rows = np.sqrt(summary.masses)[:, None] * summary.means
        for codes in _batches_of_one_size(summary.sketches):
            rows = np.stack([summary.sketches[code] for code in codes])
            rows = rows if center else np.concatenate([mean_rows[codes, None], rows], axis=1)
            found, mixtures = (part[..., ::-1] for part in np.linalg.eigh(rows @ rows.mT))
            real = found > RESOLUTION * found.max(axis=1, keepdims=True, initial=0.0)
            energies[codes, : found.shape[1]] = np.where(real, found, 0)
            lengths = np.sqrt(np.where(real, found, np.inf))[:, None, :max_rank]
            directions[codes, : lengths.shape[2]] = (mixtures[:, :, :max_rank] / lengths).mT @ rows
        return cls(summary, center, directions, energies, n_features or width)

    @property
    def means(self) -> Floats:
        return self.summary.means if self.center else np.zeros_like(self.summary.means)

    def possible_ranks(self, rank: int | Integers) -> Integers:
        """The rank asked for, or for each class the dimension that its rows span if less."""
        return np.minimum(rank, np.count_nonzero(self.energies, axis=1))

    def noise_variances(self, ranks: Integers) -> Floats:
        """For each row of ranks, the classes' residual energy over its degrees of freedom.

        Fitting r directions to n rows of d features leaves (n − r)(d − r) degrees of freedom.
        Dividing by n(d − r), as maximum likelihood does, is far too low when rows are few.
        """
        summary, n_features = self.summary, self.n_features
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
        ranks, max_rank = self.possible_ranks(ranks), self.directions.shape[1]
        kept = np.arange(max_rank) < ranks[:, :, None]
        freedoms = self.summary.freedoms(self.center)[:, None]
        totals = self.energies[:, :max_rank] * kept / np.where(freedoms > 0, freedoms, 1)
        if noise_variance is not None:
            return totals, np.full(len(ranks), float(noise_variance))
        noises = self.noise_variances(ranks)
        return np.maximum(totals - noises[:, None, None], tuning.LEAST_SIGNAL * totals), noises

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
    sizes = np.array(list(map(len, sketches)))
    for size in np.unique(sizes):
        codes = np.flatnonzero(sizes == size)
        for block in row_blocks(len(codes), sketches[codes[0]].size, _BATCH_CELLS):
            yield codes[block]


def refit(
    model: SubspaceModel, rows: Array, y: ArrayLike, rank: int | None, center: bool | None
) -> SubspaceModel:
    """The work of `SubspaceModel.refit`."""
    require_finite_rows(rows)
    labels = one_for_each_row(y, rows.shape[0], "y")
    codes = class_codes(labels, model.classes)
    if not len(labels):
        raise ValueError("X has no rows to fit.")
    if (codes < 0).any():
        stranger = labels[codes < 0].tolist()[0]
        raise ValueError(f"y holds the label {stranger!r}, which the model does not have.")
    if rank is not None and (not isinstance(rank, Integral) or rank < 0):
        raise ValueError(f"rank must be a whole number from 0 up, not {rank!r}.")
    center = model.centered if center is None else center
    counts = np.bincount(codes, minlength=len(model.classes))
    present = np.flatnonzero(counts)
    ranks = np.clip(counts - center - 1, int(not center), model.n_features)
    ranks = np.minimum(model.ranks if rank is None else rank, ranks)[present]

    rows, members = rows if has_float64(rows) else to_host(rows), class_members(codes, len(counts))
    white = (model._scorer.whitened(take_rows(rows, members[code])) for code in present)
    sketching = Sketching.of(Settings(int(ranks.max()), center), None)
    summary = Summary.of(present, map(sketching.reduced, map(ClassSummary.of, white)))
    components = Components.of(summary, ranks.max(), center)
    measurable = summary.freedoms(center + ranks).any()
    *fitted, noise = components.subspaces(ranks, None if measurable else model.noise_variance)
    bases, variances, means = list(model.bases), list(model.variances), model.means.copy()
    for code, basis, found in zip(present, *fitted, strict=True):
        bases[code], variances[code] = basis, found
    means[present] = components.means
    changes = {"noise_variance": noise, "means": means, "priors": counts / counts.sum()}
    return model.replace(bases=bases, variances=variances, **changes)
