"""Merging where sketches lose something: classes of 1,500 rows that fill all 200 features."""

import dask.array as da
import numpy as np
import pytest
from planted import dense_log_density, rotation

import anglewise as aw

RANK, N_FEATURES, SHRINKAGE = 5, 200, 0.1


def draw(seed, rows_per_class):
    """Classes whose variances fall slowly, on top of strong noise that they all share."""
    fixed, rng = np.random.default_rng(0), np.random.default_rng(seed)
    common = rotation(fixed, N_FEATURES) * np.geomspace(6, 0.3, N_FEATURES)
    parts = []
    for _ in range(3):
        own = rotation(fixed, N_FEATURES) * 4 / np.arange(1, N_FEATURES + 1) ** 0.7
        signal, noise = rng.normal(size=(2, rows_per_class, N_FEATURES))
        parts.append(0.05 * fixed.normal(size=N_FEATURES) + signal @ own.T + noise @ common.T)
    return np.vstack(parts), np.repeat(np.arange(3), rows_per_class)


X, y = draw(1, 1500)
NEW, NEW_LABELS = draw(2, 500)
ORDERS = {
    "shuffled": np.random.default_rng(0).permutation(len(y)),
    "by class": np.arange(len(y)),
    "by class, reversed": np.arange(len(y))[::-1],
    "along one feature": np.argsort(X[:, 0]),
    "by length": np.argsort(np.linalg.norm(X, axis=1)),
}


def dense_fit(whiten):
    """Probabilistic PCA of each class from its full covariance, with one pooled noise variance."""
    whitener = np.eye(N_FEATURES)
    if whiten:
        values, vectors = np.linalg.eigh(np.mean([np.cov(X[y == k].T) for k in range(3)], axis=0))
        whitener = (
            vectors / np.sqrt((1 - SHRINKAGE) * values + SHRINKAGE * values.mean()) @ vectors.T
        )
    classes = [X[y == k] @ whitener for k in range(3)]
    spectra = [np.linalg.eigh(np.cov(rows.T)) for rows in classes]
    noise = np.mean([values[:-RANK] for values, _ in spectra]) * 1499 / (1499 - RANK)
    return aw.SubspaceModel(
        [vectors[:, -RANK:] for _, vectors in spectra],
        [values[-RANK:] - noise for values, _ in spectra],
        noise,
        means=[rows.mean(axis=0) for rows in classes],
        whitener=whitener if whiten else None,
    )


def by_partial_fit(classifier, order, tmp_path):
    for block in np.array_split(order, 15):
        classifier.partial_fit(X[block], y[block])
    return classifier


def by_saved_updates(classifier, order, tmp_path):
    for block in np.array_split(order, 6):
        aw.save(classifier.partial_fit(X[block], y[block]), tmp_path / "model.npz")
        classifier = aw.load(tmp_path / "model.npz")
    return classifier


def by_dask(classifier, order, tmp_path):
    return classifier.fit(da.from_array(X[order], (300, -1)), y[order])


@pytest.mark.parametrize("whiten", [False, True])
@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("route", [by_partial_fit, by_saved_updates, by_dask])
def test_lossy_sketches_stay_close_to_a_dense_fit(route, order, whiten, tmp_path):
    given = {"center": True, "whiten": whiten, "shrinkage": SHRINKAGE, "standardize": False}
    model = route(aw.SubspaceClassifier(RANK, **given), ORDERS[order], tmp_path).model_
    dense = dense_fit(whiten)
    assert model.noise_variance == pytest.approx(dense.noise_variance, rel=0.005)

    found, expected = model.log_density(NEW), dense_log_density(dense, NEW)
    own = np.arange(len(NEW)), NEW_LABELS
    assert found[own].mean() > expected[own].mean() - 0.1
    accuracy = np.mean(found.argmax(axis=1) == NEW_LABELS)
    assert accuracy > np.mean(expected.argmax(axis=1) == NEW_LABELS) - 0.02
