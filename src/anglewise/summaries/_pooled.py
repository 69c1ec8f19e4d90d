"""The pooled within-class scatter, and the whiteners that it gives."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, compress
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Floats, Integers, column_squares, joined_rows, to_host
from ._sketch import leading_eigenpairs, sketch
from ._whitener import Whitener

# What remains of a sum of squares after a subtraction is rounding if it is under this share of it.
NEGLIGIBLE = 1e-9
# The scatter is exact up to this many rows or features, where its eigenvectors take about a second.
EXACT_POOLED_WIDTH = 2048
# Beyond that it keeps its diagonal and so many directions.
_WIDE_POOLED_RANK = 512
# This share of the median variance is added to each feature's before standardising, or a nearly
# constant feature would be blown up.
VARIANCE_FLOOR = 0.01


@dataclass(frozen=True, eq=False)
class PooledScatter:
    """The scatter of the rows about their class means, as low rank plus diagonal.

    FᵀF of the `factor` F is the scatter, or its leading part; `diagonal` is that of all of it.
    """

    factor: Floats
    diagonal: Floats
    _spectra: dict[bool, "PooledSpectrum"] = field(default_factory=dict, init=False)

    @classmethod
    def of(
        cls, deviations: Iterable[Floats], counts: Integers, earlier: Sequence["PooledScatter"]
    ) -> Self:
        """The scatter of `deviations` added to the `earlier` ones, for classes of these sizes."""
        deviations = iter(deviations)
        first = next(deviations)
        n_features = first.shape[1]
        most_rank = np.maximum(counts - 1, 0).sum()
        diagonal = sum((one.diagonal for one in earlier), np.zeros(n_features))

        def counted() -> Iterator[Floats]:
            for rows in chain([first], deviations):
                if rows.shape[0]:
                    diagonal[:] += to_host(column_squares(rows))
                    yield rows

        factors = [one.factor for one in earlier]
        if n_features <= min(most_rank, EXACT_POOLED_WIDTH):
            blocks = _gathered(chain(factors, counted()))
            factor = _triangular_factor(sum(to_host(block.T @ block) for block in blocks))
        elif most_rank <= EXACT_POOLED_WIDTH:
            whole = [to_host(sketch(rows, rows.shape[0])) for rows in counted()]
            factor = np.vstack([np.empty((0, n_features)), *factors, *whole])
        else:
            factor = np.empty((0, n_features))
            for block in _gathered(chain(factors, counted())):
                factor = to_host(sketch(joined_rows([factor, block]), _WIDE_POOLED_RANK))
        return cls(factor, diagonal)

    def without(self, sketches: Sequence[Floats], unsketched: Floats, gone: Array) -> Self:
        """The scatter without the classes that are marked; exact if their sketches are whole.

        What lies outside all sketches cannot be told apart by class, so it shrinks in proportion.
        """
        share = unsketched[gone].sum() / (unsketched.sum() or 1.0)
        scales = np.sqrt(np.where(self.diagonal > 0, self.diagonal, 1.0))
        span, triangle = np.linalg.qr((self.factor / scales).T)
        scatter = (1 - share) * triangle @ triangle.T
        diagonal = (1 - share) * self.diagonal
        for chosen, weight in [(gone, share - 1), (~gone & (share > 0), share)]:
            for rows in _gathered(compress(sketches, chosen)):
                inside = (rows / scales) @ span
                scatter += weight * inside.T @ inside
                diagonal += weight * np.einsum("nd,nd->d", rows, rows)
        energies, vectors = leading_eigenpairs(scatter)
        varies = diagonal > NEGLIGIBLE * self.diagonal
        real = energies > NEGLIGIBLE
        factor = (span @ (vectors * np.sqrt(energies))[:, real]).T * scales * varies
        return type(self)(factor, diagonal * varies)

    def spectrum(self, standardize: bool, freedom: float = 1.0) -> "PooledSpectrum":
        """The eigenvalues of the scatter over `freedom`, of raw or of standardised features."""
        if standardize not in self._spectra:
            self._spectra[standardize] = self._decomposed(standardize)
        found = self._spectra[standardize]
        return replace(found, scales=found.scales / np.sqrt(freedom), freedom=freedom)

    def _decomposed(self, standardize: bool) -> "PooledSpectrum":
        variances = self.diagonal
        n_features = len(self.diagonal)
        scales = np.ones(n_features)
        if standardize and variances.any():
            floor = VARIANCE_FLOOR * np.median(variances[variances > 0])
            scales = np.sqrt(variances + floor)
        rows = self.factor / scales
        found, mixtures = leading_eigenpairs(rows @ rows.T)
        total = float((variances / scales**2).sum())
        # Weaker directions would come out skew, and any shrinkage drowns them.
        real = found > NEGLIGIBLE * total
        found = found[real]
        directions = rows.T @ (mixtures[:, real] / np.sqrt(found))
        others = n_features - len(found)
        rest = max(total - found.sum(), 0.0) / others if others else 0.0
        return PooledSpectrum(scales, directions, found, rest, total / n_features)


@dataclass(frozen=True, eq=False)
class PooledSpectrum:
    """A covariance of features divided by `scales`: `variances` along `directions`, else `rest`."""

    scales: Floats
    directions: Floats
    variances: Floats
    rest: float
    average: float
    freedom: float = 1.0

    def shrunk(self, shrinkage: float) -> tuple[Floats, float]:
        """`variances` and `rest`, moved this share of the way to their average."""
        target = shrinkage * (self.average or 1.0)
        return (1 - shrinkage) * self.variances + target, (1 - shrinkage) * self.rest + target

    def whitener(self, shrinkage: float) -> Whitener:
        """The whitener that turns the shrunk covariance into the identity."""
        variances, rest = self.shrunk(shrinkage)
        kept = len(variances) if shrinkage < 1 else 0
        return Whitener(
            self.scales * np.sqrt(rest), self.directions[:, :kept], np.sqrt(rest / variances[:kept])
        )

    def whitened_energy(self, shrinkage: float) -> float:
        """The trace of the scatter after that whitener."""
        variances, rest = self.shrunk(shrinkage)
        others = len(self.scales) - len(variances)
        return float(
            self.freedom * ((self.variances / variances).sum() + others * self.rest / rest)
        )


def _gathered(parts: Iterable[Floats]) -> Iterator[Floats]:
    """The parts, with small ones joined into blocks that are worth a matrix product."""
    waiting: list[Floats] = []
    for part in parts:
        waiting.append(part)
        if sum(rows.shape[0] for rows in waiting) >= _WIDE_POOLED_RANK:
            yield joined_rows(waiting)
            waiting = []
    if waiting:
        yield joined_rows(waiting)


def _triangular_factor(scatter: ArrayLike) -> Floats:
    scales = np.sqrt(np.diag(scatter))
    divisors = np.where(scales > 0, scales, 1.0)
    # The scatter may be singular. This ridge is far below any shrinkage.
    correlations = scatter / divisors / divisors[:, None] + 1e-11 * np.eye(len(scales))
    return np.linalg.cholesky(correlations).T * scales
