"""Scattered rows between the clusters, which would join those up or claim one of their own."""

import numpy as np
from scipy.stats import false_discovery_control
from sklearn.metrics import euclidean_distances

from ...arrays import Array, Floats
from ...novelty import outlier_limit
from .._fit import Fit
from .._outliers import LEAST_ROBUST_SAMPLES, stand_apart

# A point's spacing is its squared distance from this neighbour. Fewer can be near by chance.
_NEIGHBOUR = 5
# The spacing of dense points is that of this share, so that most points may be scattered.
_DENSE_SHARE = 0.02
# Of the rows that are taken for background, this share may belong to a cluster.
_FALSE_DISCOVERIES = 0.05


def are_isolated(points: Floats) -> Array:
    """Marks the points whose neighbours are more like any others than like those of dense points.

    Compare the removal of clutter by Byers and Raftery (1998). Such points are only kept out of the
    graphs. Whether they are outliers is for the novelty score to say.
    """
    isolated = np.zeros(len(points), dtype=bool)
    if len(points) < LEAST_ROBUST_SAMPLES:
        return isolated
    distances = euclidean_distances(points - np.median(points, axis=0), squared=True)
    spacings = np.partition(distances, _NEIGHBOUR, axis=1)[:, _NEIGHBOUR]
    dense = np.quantile(spacings, _DENSE_SHARE)
    limits = (dense + np.median(distances, axis=1)) / 2
    is_near = distances <= limits[:, None]
    # Once the isolated points are gone, those that had only them for neighbours stand alone too.
    while True:
        alone = is_near[:, ~isolated].sum(axis=1) <= _NEIGHBOUR
        if np.array_equal(alone, isolated):
            return isolated
        isolated = alone


def are_remote(points: Floats) -> Array:
    """Marks the points so far from the middle that they would decide the principal components."""
    distances = np.linalg.norm(points - np.median(points, axis=0), axis=1)
    return stand_apart(np.log(distances + np.finfo(float).tiny))


def outlier_score(fit: Fit, unlearnt: Array) -> float:
    """The novelty score from which on a row is an outlier, given the rows that the fit left out.

    If many of those are far out, a row at a lower score is likelier to be one of them than to be
    genuine. The limit then falls to that of Benjamini and Hochberg, as in Bates et al. (2023).
    """
    if not fit.has_baseline or fit.group_counts.sum() < LEAST_ROBUST_SAMPLES:
        return np.inf
    novelty = fit.novelty
    judged = novelty.judge(unlearnt)
    p_values = np.append(novelty.p_values(judged), np.ones(len(novelty.held)))
    discovered = false_discovery_control(p_values)[: len(unlearnt)] <= _FALSE_DISCOVERIES
    return float(judged.scores[discovered].min(initial=outlier_limit(len(novelty.held))))
