import numpy as np
import pytest
import real_data
from planted import random_model
from scipy import linalg, optimize, signal
from sklearn.pipeline import make_pipeline

import anglewise as aw


def problem(seed, n_features=5):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(12, n_features)) + 1, np.repeat([0, 1, 2], 4)


def objective(A, X, target):
    residual = X @ A.T @ A @ X.T - target
    return np.square(residual).sum(), (4 * A @ X.T @ residual @ X).ravel()


@pytest.mark.parametrize("own_target", [False, True])
@pytest.mark.parametrize(("n_features", "n_components"), [(3, 3), (5, 2), (20, 6)])
def test_trait_reaches_what_a_general_optimiser_does(n_features, n_components, own_target):
    X, y = problem(0, n_features)
    rng = np.random.default_rng(1)
    blocks = [X[y == k] @ X[y == k].T for k in range(3)]
    blocks = [np.diag(rng.normal(size=4)) + 1 for _ in blocks] if own_target else blocks
    target = linalg.block_diag(*blocks)
    found = optimize.minimize(
        lambda flat: objective(flat.reshape(n_components, -1), X, target),
        rng.normal(size=n_components * n_features),
        jac=True,
    )
    trait = aw.TRAIT(n_components, ridge=0, target=blocks if own_target else None).fit(X, y)
    assert objective(trait.components_, X, target)[0] == pytest.approx(found.fun, rel=1e-7)


def test_the_ridge_is_the_same_objective_on_added_rows():
    X, y = problem(2)
    added = np.vstack([X, np.sqrt(0.3 * np.square(X).sum() / 5) * np.eye(5)])
    target = added @ added.T
    target[:12, :12] *= y[:, None] == y
    slope = objective(aw.TRAIT(3, ridge=0.3).fit(X, y).components_, added, target)[1]
    assert np.abs(slope).max() < 1e-8 * np.abs(target).max() ** 2


def test_an_infinite_ridge_is_the_principal_projection():
    X, y = problem(3)
    components = aw.TRAIT(2, ridge=np.inf).fit(X, y).components_
    np.testing.assert_allclose(abs(components), abs(np.linalg.svd(X)[2][:2]), atol=1e-10)


def test_targets_by_label_and_by_function_agree():
    X, y = problem(4)
    targets = [{k: np.eye(4) + 1 for k in (2, 0, 1)}, lambda rows: np.eye(len(rows)) + 1]
    first, second = (aw.TRAIT(target=target).fit(X, y).components_ for target in targets)
    np.testing.assert_allclose(first.T @ first, second.T @ second, atol=1e-10)


@pytest.mark.parametrize("scale", [0.01, 1, 255])
def test_lrt_opens_two_lines_at_any_scale(scale):
    lines = np.array([[1, 0, 0], [np.cos(np.pi / 10), np.sin(np.pi / 10), 0]])
    rng, y = np.random.default_rng(0), np.repeat([0, 1], 100)
    X = scale * (lines[y] * rng.normal(size=(200, 1)) + 0.001 * rng.normal(size=(200, 3)))
    lrt = aw.LRT().fit(X, y)
    assert np.degrees(aw.geometry.principal_angles(*lrt.transform(lines))) > 85
    assert lrt.n_iter_ < lrt.max_iter


def test_lrt_keeps_its_best_iterate_at_unit_norm():
    X, y = random_model(0).sample(200)
    lrt = aw.LRT().fit(X, y)
    Z = lrt.transform(X)
    value = sum(np.linalg.norm(Z[y == k], "nuc") for k in range(3)) - np.linalg.norm(Z, "nuc")
    assert value == pytest.approx(lrt.objective_curve_.min(), rel=1e-4)
    assert value < lrt.objective_curve_[0] / 2
    assert np.linalg.norm(lrt.components_, 2) == pytest.approx(1)


@pytest.mark.parametrize("kind", [aw.TRAIT, aw.LRT])
def test_impossible_demands_name_the_cause(kind):
    X, y = problem(0, 20)
    with pytest.raises(ValueError, match="one class"):
        kind().fit(X, 0 * y)
    with pytest.raises(ValueError, match="13 components are more than the data allow"):
        kind(13).fit(X, y)
    classifier = aw.SubspaceClassifier(transformer=kind(12)).fit(X, y)  # Folds have fewer rows.
    assert classifier.model_.n_features == 12


def test_a_target_of_the_wrong_shape_is_named():
    with pytest.raises(ValueError, match="class 1 has shape"):
        aw.TRAIT(target=[np.eye(4), np.eye(3), np.eye(4)]).fit(*problem(0))


def test_a_transform_is_refitted_in_each_fold_or_its_accuracy_is_withheld():
    X, y = np.random.default_rng(0).normal(size=(60, 200)), np.arange(60) % 3
    inside = aw.SubspaceClassifier(transformer=aw.TRAIT(ridge=0)).fit(X, y)
    assert inside.cross_validation_.accuracy < 0.55
    outside = make_pipeline(aw.TRAIT(3, ridge=0), aw.SubspaceClassifier()).fit(X, y)
    assert outside[-1].cross_validation_.accuracy > 0.7
    assert aw.audit(outside, X, y).cross_validated is None


def test_default_trait_gains_on_faces():
    X, y = real_data.load("ORL")
    train, test = real_data.split(y, 5, 0)
    before, after = (
        aw.NearestSubspaceClassifier(5, transformer=step)
        .fit(X[train], y[train])
        .score(X[test], y[test])
        for step in (None, aw.TRAIT())
    )
    assert after > before + 0.015


def test_preprocessing_equals_its_definitions():
    X = np.random.default_rng(0).normal(size=(4, 30))
    expected = (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True)
    np.testing.assert_allclose(aw.StandardNormalVariate().fit_transform(3 * X + 5), expected)
    np.testing.assert_allclose(
        aw.SavitzkyGolay(7, 3, 2).fit_transform(X), signal.savgol_filter(X, 7, 3, 2)
    )
    assert not aw.StandardNormalVariate().fit_transform(np.full((1, 3), 0.1)).any()
    with pytest.raises(ValueError, match="30 feature"):
        aw.SavitzkyGolay(31).fit(X)
