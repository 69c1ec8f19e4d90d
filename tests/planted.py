"""Random models with known structure, and the dense textbook formulas to check against."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.stats import multivariate_normal
from sklearn.metrics.cluster import contingency_matrix

from anglewise import SubspaceModel


def rotation(rng, n):
    return np.linalg.qr(rng.normal(size=(n, n)))[0]


def random_model(seed, ranks=(2, 3, 1), n_features=8, noise=0.1, means=0.0):
    rng = np.random.default_rng(seed)
    return SubspaceModel.from_factors(
        [rng.normal(size=(n_features, rank)) for rank in ranks],
        noise,
        means=means * rng.normal(size=(len(ranks), n_features)),
        priors=rng.dirichlet(np.full(len(ranks), 8)),
    )


def awkward_models(seed, noise=0.1, means=False, n_classes=2, n_features=7):
    """A true and an assumed model, built from one small pool of directions.

    Shared directions, nested subspaces, unequal ranks and rank 0 therefore all come up often.
    """
    rng = np.random.default_rng(seed)
    pool = rotation(rng, n_features)[:, :5]
    pool = np.column_stack([pool, pool[:, 0] + 0.4 * pool[:, 4], rng.normal(size=n_features)])
    chosen = [rng.permutation(7)[: rng.integers(4)] for _ in range(n_classes)]
    altered = [rng.permutation(7)[: rng.integers(4)] if rng.random() < 0.3 else c for c in chosen]
    centres = means * rng.normal(size=(n_classes, n_features)) / 3

    def build(columns, turn):
        factors = [pool[:, c] @ rng.normal(size=(len(c), len(c) + 2)) for c in columns]
        if turn:
            tilt = np.eye(n_features) + turn * rng.normal(size=(n_features, n_features))
            factors = [tilt @ factor for factor in factors]
        return SubspaceModel.from_factors(
            factors,
            noise,
            means=centres + means * turn * rng.normal(size=centres.shape),
            priors=rng.dirichlet(np.full(n_classes, 8)),
        )

    return build(chosen, 0), build(altered, rng.choice([0, 0, 0.1]))


def covariances(model):
    noise = model.noise_variance * np.eye(model.n_features)
    return [(b * v) @ b.T + noise for b, v in zip(model.bases, model.variances, strict=True)]


def dense_log_density(model, X):
    matrix = np.eye(model.n_features)
    if model.whitener is not None:
        matrix = model.whitener.transform(matrix)
    columns = [
        multivariate_normal(mean, covariance).logpdf(X @ matrix)
        for mean, covariance in zip(model.means, covariances(model), strict=True)
    ]
    return np.column_stack(columns) + np.linalg.slogdet(matrix)[1]


def dense_theorem_1(true, assumed, i, j, alpha):
    """Equation (14) of Sokolić et al., as printed. None where (12) is not positive definite."""
    actual, (own, rival) = covariances(true)[i], (covariances(assumed)[k] for k in (i, j))
    matrix = np.linalg.inv(actual) + alpha * (np.linalg.inv(rival) - np.linalg.inv(own))
    try:
        log_determinant = 2 * np.log(np.diag(np.linalg.cholesky(matrix))).sum()
    except np.linalg.LinAlgError:
        return None
    ratio = np.log(assumed.priors[j] / assumed.priors[i])
    ratio += (np.linalg.slogdet(own)[1] - np.linalg.slogdet(rival)[1]) / 2
    return np.exp(alpha * ratio - (np.linalg.slogdet(actual)[1] + log_determinant) / 2)


def unlabelled_subspaces(seed, sizes, n_features=30, rank=4, noise=0.1, offset=0.0):
    """Rows near random subspaces, and their codes. Signal, noise and offset are in row lengths."""
    rng = np.random.default_rng(seed)
    parts = []
    for size in sizes:
        signal = rng.normal(size=(size, rank)) @ rotation(rng, n_features)[:rank] / np.sqrt(rank)
        rest = noise * rng.normal(size=(size, n_features)) + offset * rng.normal(size=n_features)
        parts.append(signal + rest / np.sqrt(n_features))
    return np.vstack(parts), np.repeat(np.arange(len(sizes)), sizes)


def matched_accuracy(truth, labels):
    """The share of rows that are right after the best matching. An outlier counts as wrong."""
    counts = contingency_matrix(truth[labels >= 0], labels[labels >= 0])
    return counts[linear_sum_assignment(counts, maximize=True)].sum() / len(truth)
