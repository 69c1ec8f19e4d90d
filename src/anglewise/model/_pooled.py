"""The pooled within-class scatter, and the whiteners that it gives."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Array, Floats, Integers
from .._devices import column_squares, joined_rows, to_host
from ._sketch import leading_eigenpairs, sketch
from ._summaries import Summaries
from ._whitener import Whitener

# The scatter is exact while rows or features number at most DENSE_WIDTH. Beyond that it keeps
# WIDE_RANK directions and its diagonal.
DENSE_WIDTH = 2048
WIDE_RANK = 512

# Added to each feature's variance, as a share of the median one, before features are
# standardised. Without it a nearly constant feature would be blown up.
_VARIANCE_FLOOR = 0.01


@dataclass(frozen=True, eq=False)
class PooledScatter:
    """The scatter of the rows about their class means, as low rank plus diagonal.

    Attributes
    ----------
    factor : ndarray of shape (k, n_features)
        FᵀF is the scatter, or its leading part.
    diagonal : ndarray of shape (n_features,)
        The diagonal of the whole scatter.
    freedom : int
        Rows less classes.
    """

    factor: Floats
    diagonal: Floats
    freedom: int

    @classmethod
    def of(
        cls, spreads: Iterable[Floats], counts: Integers, earlier: Sequence["PooledScatter"] = ()
    ) -> Self:
        """The scatter of `spreads` added to the `earlier` ones, for classes of these sizes."""
        spreads = iter(spreads)
        first = next(spreads)
        n_features, freedom = first.shape[1], int(np.maximum(counts - 1, 0).sum())
        diagonal = sum((one.diagonal for one in earlier), np.zeros(n_features))

        def counted() -> Iterator[Floats]:
            for spread in chain([first], spreads):
                if spread.shape[0]:
                    diagonal[:] += to_host(column_squares(spread))
                    yield spread

        factors = [one.factor for one in earlier]
        if n_features <= min(freedom, DENSE_WIDTH):
            blocks = _gathered(chain(factors, counted()))
            factor = _triangular_factor(sum(to_host(block.T @ block) for block in blocks))
        elif freedom <= DENSE_WIDTH:
            whole = [to_host(sketch(spread, spread.shape[0])) for spread in counted()]
            factor = np.vstack([np.empty((0, n_features)), *factors, *whole])
        else:
            factor = np.empty((0, n_features))
            for block in _gathered(chain(factors, counted())):
                factor = to_host(sketch(joined_rows([factor, block]), WIDE_RANK))
        return cls(factor, diagonal, freedom)

    def without(self, summaries: Summaries, gone: Array) -> "PooledScatter":
        """The scatter without some classes; exact if their sketches are whole.

        What lies outside all sketches cannot be told apart by class, so it shrinks in proportion.
        """
        unsketched = summaries.unsketched * (summaries.unsketched > 1e-9 * summaries.energies)
        share = unsketched[gone].sum() / (unsketched.sum() or 1.0)
        scales = np.sqrt(np.where(self.diagonal > 0, self.diagonal, 1.0))
        span, triangle = np.linalg.qr((self.factor / scales).T)
        scatter, diagonal = (1 - share) * triangle @ triangle.T, (1 - share) * self.diagonal
        for chosen, weight in [(gone, share - 1), (~gone & (share > 0), share)]:
            for rows in _gathered(summaries.sketches[code] for code in np.flatnonzero(chosen)):
                inside = (rows / scales) @ span
                scatter += weight * inside.T @ inside
                diagonal += weight * np.einsum("nd,nd->d", rows, rows)
        energies, vectors = leading_eigenpairs(scatter)
        varies = diagonal > 1e-9 * self.diagonal
        factor = (span @ (vectors * np.sqrt(energies))[:, energies > 1e-9]).T * scales * varies
        freedom = int(np.maximum(summaries.counts[~gone] - 1, 0).sum())
        return PooledScatter(factor, diagonal * varies, freedom)

    def spectrum(self, standardize: bool) -> "PooledSpectrum":
        """The eigenvalues of the pooled covariance, of raw or of standardised features."""
        n_features = len(self.diagonal)
        freedom = max(self.freedom, 1)
        variances = self.diagonal / freedom
        scales = np.ones(n_features)
        if standardize and variances.any():
            scales = np.sqrt(variances + _VARIANCE_FLOOR * np.median(variances[variances > 0]))
        rows = self.factor / (scales * np.sqrt(freedom))
        found, mixtures = leading_eigenpairs(rows @ rows.T)
        total = float((variances / scales**2).sum())
        # Weaker directions would come out skew, and any shrinkage drowns them.
        real = found > 1e-9 * total
        found = found[real]
        directions = rows.T @ (mixtures[:, real] / np.sqrt(found))
        others = n_features - len(found)
        rest = max(total - found.sum(), 0.0) / others if others else 0.0
        return PooledSpectrum(scales, directions, found, rest, total / n_features, freedom)


@dataclass(frozen=True, eq=False)
class PooledSpectrum:
    """A covariance of features divided by `scales`: `variances` along `directions`, else `rest`."""

    scales: Floats
    directions: Floats
    variances: Floats
    rest: float
    average: float
    freedom: int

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
        if sum(rows.shape[0] for rows in waiting) >= WIDE_RANK:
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
