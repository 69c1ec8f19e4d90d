"""The event "class j beats class i" as a quadratic form in independent normal variables."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from ..arrays import EPS, Array, Floats, Integers
from ..model import SubspaceModel
from ._pairs import Pairs, pairs_of

# Up to this ratio of signal to noise variance, one eigendecomposition resolves all weights.
_EASY_SPREAD = 1e8
# Up to this one, two do.
_HARD_SPREAD = 1e13
# So many pairs are integrated together, which saves the overhead of a call for each.
_BATCH = 64

ClassPairs = tuple[Integers, Integers]


@dataclass(frozen=True, eq=False)
class Forms:
    """Events Σ μ_k (z_k + δ_k)² + Σ 2 b_k z_k > t, one a row, for standard normal z.

    Attributes
    ----------
    weights, shifts, slopes : ndarray of shape (n_forms, n_terms)
        μ, μδ² and b². A term has a shift or a slope, not both.
    thresholds : ndarray of shape (n_forms,)
    """

    weights: Floats
    shifts: Floats
    slopes: Floats
    thresholds: Floats

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        thresholds = np.concatenate([part.thresholds for part in parts])
        terms = np.zeros((3, len(thresholds), max(part.weights.shape[1] for part in parts)))
        start = 0
        for part in parts:
            count, width = part.weights.shape
            terms[:, start : start + count, :width] = part.weights, part.shifts, part.slopes
            start += count
        return cls(terms[0], terms[1], terms[2], thresholds)

    def __getitem__(self, chosen: Array) -> Self:
        return type(self)(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def scaled(self, factors: Floats) -> Self:
        """Both sides multiplied by a factor. A negative one gives the opposite event."""
        column = factors[:, None]
        return type(self)(
            self.weights * column,
            self.shifts * column,
            self.slopes * column**2,
            self.thresholds * factors,
        )

    @property
    def is_constant(self) -> Array:
        return np.count_nonzero(self.weights, axis=1) + np.count_nonzero(self.slopes, axis=1) == 0

    @property
    def mean(self) -> Floats:
        return (self.weights + self.shifts).sum(axis=1)

    @property
    def highest(self) -> Floats:
        """The supremum of the left side."""
        unbounded = (self.weights > 0) | ((self.weights == 0) & (self.slopes > 0))
        peaks = self.slopes / np.where(self.weights < 0, -self.weights, 1.0)
        return np.where(unbounded.any(axis=1), np.inf, peaks.sum(axis=1))


def score_forms(
    true: SubspaceModel, assumed: SubspaceModel, wanted: Array | None = None
) -> Iterator[tuple[ClassPairs, Forms]]:
    """Batches of cells of a pairwise array, and the events that the rival scores higher."""
    cells: list[tuple[int, int]] = []
    waiting = []
    for pairs, forms in _forms_by_class(true, assumed, wanted):
        cells += [(pairs.code, rival) for rival in pairs.rivals]
        waiting.append(forms)
        if len(cells) >= _BATCH:
            yield tuple(np.array(cells).T), Forms.joined(waiting)
            cells = []
            waiting = []
    if cells:
        yield tuple(np.array(cells).T), Forms.joined(waiting)


def _forms_by_class(
    true: SubspaceModel, assumed: SubspaceModel, wanted: Array | None
) -> Iterator[tuple[Pairs, Forms]]:
    noise = assumed.noise_variance
    variances = assumed._padded_variances
    signal = max(v.max(initial=0.0) for v in true.variances) + true.means.var(axis=0).sum()
    spread = signal / true.noise_variance
    if spread > _HARD_SPREAD:
        warnings.warn(
            f"The noise variance is under {1 / _HARD_SPREAD:g} of the signal's, where rounding "
            "can outweigh it. For the limit, use error_floor.",
            stacklevel=5,
        )
    for pairs in pairs_of(true, assumed, wanted):
        code = pairs.code
        rivals = pairs.rivals
        deviations = np.full(len(pairs.own_gap), true.noise_variance)
        deviations[: len(true.variances[code])] += true.variances[code]
        factor = np.diag(np.sqrt(deviations))
        own, theirs = with_gaps(factor, pairs)
        yield (
            pairs,
            difference_forms(
                whiten(own, pairs.own_basis, assumed.variances[code], noise),
                whiten(theirs, pairs.rival_bases, variances[rivals], noise),
                2 * (assumed._offsets[code] - assumed._offsets[rivals]),
                32 * EPS * column_lengths(own, theirs) / np.sqrt(noise),
                refine=spread > _EASY_SPREAD,
            ),
        )


def with_gaps(factor: Floats, pairs: Pairs) -> tuple[Floats, Floats]:
    """[factor | gap], which takes (z, 1) to a row less an assumed mean: its own, each rival's."""
    copies = np.broadcast_to(factor, (len(pairs.rivals), *factor.shape))
    theirs = np.concatenate([copies, pairs.rival_gaps[:, :, None]], axis=2)
    return np.column_stack([factor, pairs.own_gap]), theirs


def column_lengths(own: Floats, theirs: Floats) -> Floats:
    return np.maximum(np.linalg.norm(own, axis=-2), np.linalg.norm(theirs, axis=-2))


def whiten(columns: Floats, basis: Floats, variances: Floats, noise: float) -> Floats:
    """Columns whose squared lengths are the Mahalanobis ones under U Λ Uᵀ + σ²I.

    The parts off and along the subspace stay apart, so that neither's rounding reaches the other.
    """
    along = basis.mT @ columns
    off = (columns - basis @ along) / np.sqrt(noise)
    return np.concatenate([off, along / np.sqrt(variances + noise)[..., None]], axis=-2)


def difference_forms(
    own: Floats, theirs: Floats, thresholds: Floats, doubt: Floats, *, refine: bool = False
) -> Forms:
    """The events ‖own (z, 1)‖² − ‖theirs (z, 1)‖² > threshold.

    `doubt` is how far each column may be off. A term that it could explain is set to zero.
    """
    matrices = own[..., :-1], theirs[..., :-1]
    axes = np.linalg.eigh(matrices[0].mT @ matrices[0] - matrices[1].mT @ matrices[1])[1]
    if refine:
        axes = axes @ _small_axes(matrices[0] @ axes, matrices[1] @ axes)
    ours = matrices[0] @ axes
    rivals = matrices[1] @ axes
    # Squared lengths keep the accuracy of small weights, which eigenvalues do not.
    squares = np.vecdot(ours.mT, ours.mT), np.vecdot(rivals.mT, rivals.mT)
    lengths = np.sqrt(squares[0]) + np.sqrt(squares[1])
    errors = np.sqrt(np.vecdot(axes.mT**2, doubt[:, None, :-1] ** 2))
    weights = _unless_within(squares[0] - squares[1], errors * (lengths + errors))

    gaps = own[..., -1], theirs[..., -1]
    gap_lengths = (np.linalg.norm(gaps[0], axis=-1) + np.linalg.norm(gaps[1], axis=-1))[:, None]
    slopes = np.vecdot(ours.mT, gaps[0][..., None, :]) - np.vecdot(rivals.mT, gaps[1][:, None])
    slopes = _unless_within(slopes, errors * gap_lengths + doubt[:, -1:] * (lengths + errors))
    # Completing the squares, and taking the constant at their centre, spares it a cancellation.
    completed = np.abs(slopes) < 100 * np.abs(weights)
    centre = -np.divide(slopes, weights, out=np.zeros_like(slopes), where=completed)
    ends = [
        np.linalg.norm(np.vecdot(matrix, centre[:, None]) + gap, axis=1)
        for matrix, gap in zip((ours, rivals), gaps, strict=True)
    ]
    error = doubt[:, -1] + np.vecdot(errors, np.abs(centre))
    constants = _unless_within(ends[0] ** 2 - ends[1] ** 2, error * (ends[0] + ends[1] + error))
    return Forms(weights, weights * centre**2, (slopes * ~completed) ** 2, thresholds - constants)


def _small_axes(ours: Floats, rivals: Floats) -> Floats:
    """Diagonalise again among the weights that the largest ones blurred."""
    matrix = ours.mT @ ours - rivals.mT @ rivals
    sizes = np.abs(np.linalg.diagonal(matrix))
    limit = 1e-9 * sizes.max(axis=1, keepdims=True)
    small = sizes <= limit
    matrix *= small[:, None, :] & small[:, :, None]
    # Distinct stand-ins above all the small weights keep the other axes where they are.
    terms = np.arange(sizes.shape[1])
    stand_ins = np.abs(matrix).sum(axis=(1, 2))[:, None] * (2 + terms)
    matrix[:, terms, terms] += np.where(small, 0, stand_ins)
    return np.linalg.eigh(matrix)[1]


def _unless_within(values: Floats, errors: Floats) -> Floats:
    return np.where(np.abs(values) > errors, values, 0.0)
