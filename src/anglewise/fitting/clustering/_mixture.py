"""How well a partition describes the points: the likelihood of the classifier's own model.

Each cluster is a Gaussian near a subspace. All share one rank and one noise variance.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ...arrays import Floats, Integers
from ...labels import class_members
from ...model import SubspaceModel

# Variances under this are the rounding of points whose mean square is 1.
_LEAST_VARIANCE = 1e-13


@dataclass(frozen=True, eq=False)
class Mixture:
    """A partition, and its model.

    `score` is the log-likelihood of a point and its cluster, less the penalty of Akaike's criterion
    with the correction for few points (Hurvich and Tsai 1989). The rank is the best by it.
    """

    codes: Integers
    score: float
    means: Floats
    bases: list[Floats]
    variances: list[Floats]
    noise_variance: float

    @classmethod
    def of(cls, points: Floats, codes: Integers) -> Self:
        """For points whose mean square is about 1."""
        members = class_members(codes, codes.max() + 1)
        sizes = np.array(list(map(len, members)))
        means = np.array([points[rows].mean(axis=0) for rows in members])
        variances = np.zeros((len(members), points.shape[1]))
        directions = []
        for code, rows in enumerate(members):
            _, lengths, axes = np.linalg.svd(points[rows] - means[code], full_matrices=False)
            variances[code, : len(lengths)] = lengths**2 / len(rows)
            directions.append(axes.T)

        # Half the dimensions are left to show the noise. The correction needs points to spare.
        highest = max(min(points.shape[1] // 2, len(points) // len(sizes) - 3), 0)
        fits = [_fit_at_rank(variances, sizes, rank) for rank in range(highest + 1)]
        score, noise, ranks = max(fits, key=lambda fit: fit[0])
        bases = [axes[:, :rank] for axes, rank in zip(directions, ranks, strict=True)]
        signals = [own[:rank] - noise for own, rank in zip(variances, ranks, strict=True)]
        return cls(codes, score, means, bases, signals, noise)

    def refined(self, points: Floats, most_steps: int) -> "Mixture":
        """After classifying the points and fitting again (Celeux and Govaert 1992)."""
        best = self
        for _ in range(most_steps):
            sizes = np.bincount(best.codes)
            model = SubspaceModel(
                best.bases,
                best.variances,
                best.noise_variance,
                means=best.means,
                priors=sizes / len(points),
            )
            codes = model._scorer.winners(points)
            if np.array_equal(codes, best.codes) or len(np.unique(codes)) < len(sizes):
                break
            best = Mixture.of(points, codes)
        return best


def whitened_score(points: Floats, codes: Integers) -> float:
    """The same `score` for clusters that share one full covariance, as after whitening.

    Clusters of a few points cannot show their own subspaces, but together they show a common one.
    """
    n_points, n_dimensions = points.shape
    sizes = np.bincount(codes)
    deviations = points - pd.DataFrame(points).groupby(codes).transform("mean").to_numpy()
    variances = np.linalg.eigvalsh(deviations.T @ deviations / n_points)
    log_volume = np.log(np.maximum(variances, _LEAST_VARIANCE)).sum() / 2
    n_parameters = n_dimensions * (len(sizes) + (n_dimensions + 1) / 2)
    penalty = n_parameters / max(n_points - len(sizes) - n_dimensions - 1, 1)
    return sizes @ np.log(sizes / n_points) / n_points - log_volume - penalty


def _fit_at_rank(variances: Floats, sizes: Integers, rank: int) -> tuple[float, float, Integers]:
    """The score, the noise variance, and how many directions of each cluster exceed that."""
    n_clusters, n_dimensions = variances.shape
    n_points = sizes.sum()
    # A small cluster keeps half of its points to show the noise, or it would fit perfectly.
    ranks = np.clip((sizes - 3) // 2, 0, rank)
    is_signal = np.arange(n_dimensions) < ranks[:, None]
    residuals = np.where(is_signal, 0, variances).sum(axis=1)
    noise = max(sizes @ residuals / (sizes @ (n_dimensions - ranks)), _LEAST_VARIANCE)
    is_signal &= variances > noise
    log_volumes = np.log(np.where(is_signal, variances, noise)).sum(axis=1) / 2
    likelihood = sizes @ (np.log(sizes / n_points) - log_volumes)

    n_parameters = n_clusters * (n_dimensions + rank * (n_dimensions - (rank - 1) / 2))
    usual_size = n_points / n_clusters
    penalty = n_parameters * usual_size / max(usual_size - rank - 2, 1)
    return (likelihood - penalty) / n_points, noise, is_signal.sum(axis=1)
