"""The pooled within-class scatter, and the whiteners that it gives."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Array, Floats, Integers
from ._sketch import leading_eigenpairs, sketch
from ._summaries import deviations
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
    def of(cls, X: Array, members: Sequence[Integers]) -> Self:
        n_rows, n_features = sum(map(len, members)), X.shape[1]
        diagonal = np.zeros(n_features)

        def spreads() -> Iterator[Floats]:
            for rows in members:
                spread = deviations(X, rows)[1]
                diagonal[:] += np.einsum("nd,nd->d", spread, spread)
                yield spread

        if n_features <= min(n_rows - len(members), DENSE_WIDTH):
            factor = _triangular_factor(sum(block.T @ block for block in _gathered(spreads())))
        elif n_rows <= DENSE_WIDTH:
            factor = np.vstack([sketch(spread, len(spread)) for spread in spreads()])
        else:
            factor = np.empty((0, n_features))
            for block in _gathered(spreads()):
                factor = sketch(np.vstack([factor, block]), WIDE_RANK)
        return cls(factor, diagonal, n_rows - len(members))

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
        return PooledSpectrum(scales, directions, found, rest, total / n_features)


@dataclass(frozen=True, eq=False)
class PooledSpectrum:
    """A covariance of features divided by `scales`: `variances` along `directions`, else `rest`."""

    scales: Floats
    directions: Floats
    variances: Floats
    rest: float
    average: float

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


def _gathered(parts: Iterable[Floats]) -> Iterator[Floats]:
    """The parts, with small ones joined into blocks that are worth a matrix product."""
    waiting: list[Floats] = []
    for part in parts:
        waiting.append(part)
        if sum(map(len, waiting)) >= WIDE_RANK:
            yield part if len(waiting) == 1 else np.vstack(waiting)
            waiting = []
    if waiting:
        yield np.vstack(waiting)


def _triangular_factor(scatter: ArrayLike) -> Floats:
    scales = np.sqrt(np.diag(scatter))
    divisors = np.where(scales > 0, scales, 1.0)
    # The scatter may be singular. This ridge is far below any shrinkage.
    correlations = scatter / divisors / divisors[:, None] + 1e-11 * np.eye(len(scales))
    return np.linalg.cholesky(correlations).T * scales
