"""The exact error against the dense Theorem 1 formula, and against gx2 (pip install gx2)."""

from functools import partial

import gx2
import numpy as np

from anglewise import SubspaceModel, theory
from tests.planted import covariances

from .measure import compare, planted, seconds


def mismatched(n_classes: int, n_features: int, rank: int) -> tuple[SubspaceModel, SubspaceModel]:
    true = planted(n_classes, n_features, rank, noise=0.5).replace(means=None)
    rng = np.random.default_rng(1)
    tilt = 0.5 / np.sqrt(n_features)
    turned = [np.linalg.qr(b + tilt * rng.normal(size=b.shape))[0] for b in true.bases]
    return true, true.replace(bases=turned)


def dense_bound(actual: np.ndarray, own: np.ndarray, rival: np.ndarray, alpha: float = 0.25):
    """Equation (14) for one ordered pair, from covariances that are built already."""
    matrix = np.linalg.inv(actual) + alpha * (np.linalg.inv(rival) - np.linalg.inv(own))
    logs = [np.log(np.diag(np.linalg.cholesky(m))).sum() for m in (own, rival, actual, matrix)]
    return np.exp(alpha * (logs[0] - logs[1]) - logs[2] - logs[3])


def dense_pair(true: SubspaceModel, assumed: SubspaceModel):
    two = [m.replace(bases=m.bases[:2], variances=m.variances[:2], means=None, priors=None,
                     classes=None) for m in (true, assumed)]  # fmt: skip
    return partial(dense_bound, covariances(two[0])[0], *covariances(two[1]))


both = mismatched(2, 1024, 9)
ours, peer = seconds(partial(theory.exact_error, *both), dense_pair(*both), repeats=9)
compare("one ordered pair, 1,024 features", ours / 2, "dense Theorem 1", peer)

true, assumed = mismatched(2, 24, 4)
actual, (own, rival) = covariances(true)[0], covariances(assumed)


def by_gx2() -> float:
    root = np.linalg.cholesky(actual)
    weights = np.linalg.eigvalsh(root.T @ (np.linalg.inv(own) - np.linalg.inv(rival)) @ root)
    weights = weights[np.abs(weights) > 1e-10]
    ones = np.ones(len(weights))
    return float(1 - np.squeeze(gx2.cdf(0.0, weights, ones, 0 * ones, 0, 0)))


print(f"error {theory.exact_error(true, assumed).pairwise[0, 1]:.9f}; by gx2 {by_gx2():.9f}")
ours, peer = seconds(partial(theory.exact_error, true, assumed), by_gx2)
compare("one ordered pair, 24 features", ours / 2, "gx2", peer)

both = mismatched(100, 768, 16)
ours, peer = seconds(partial(theory.exact_error, *both), dense_pair(*both), repeats=3)
compare("9,900 pairs, 768 features", ours, "100 dense pairs", 100 * peer)

tasks = [partial(theory.exact_error, *mismatched(10, width, 16)) for width in (10_000, 1000)]
wide, narrow = seconds(*tasks)
compare("90 pairs, 10,000 features", wide, "1,000 features", narrow)
