import pickle

import numpy as np
import pytest
from planted import covariances, dense_log_density, random_model

from anglewise import SubspaceModel, geometry
from anglewise.model import distance_terms
from anglewise.summaries import Whitener


def whitening(seed):
    factor = np.random.default_rng(seed).normal(size=(8, 12))
    return factor @ factor.T


@pytest.mark.parametrize("seed", range(12))
def test_density_and_prediction_equal_the_dense_gaussian(seed):
    model = random_model(seed, (0, 3, 8, 1), means=seed % 2)
    model = model.replace(whitener=whitening(seed) if seed % 3 == 0 else None)
    X, _ = model.sample(300)
    dense = dense_log_density(model, X)
    np.testing.assert_allclose(model.log_density(X), dense, rtol=1e-9, atol=1e-9)
    assert (model.predict(X) == (dense + np.log(model.priors)).argmax(axis=1)).all()


def test_samples_have_the_models_moments():
    model = random_model(0, means=2).replace(whitener=whitening(0))
    X, y = model.sample(60_000)
    white = X @ whitening(0)
    np.testing.assert_allclose(np.bincount(y) / len(y), model.priors, atol=0.01)
    for code, covariance in enumerate(covariances(model)):
        np.testing.assert_allclose(white[y == code].mean(axis=0), model.means[code], atol=0.1)
        np.testing.assert_allclose(np.cov(white[y == code].T), covariance, atol=0.3)


def test_factors_and_covariances_give_one_model():
    factors = [np.random.default_rng(k).normal(size=(6, k)) for k in (0, 2, 9)]
    first = SubspaceModel.from_factors(factors, 0.1)
    second = SubspaceModel.from_covariances([f @ f.T for f in factors], 0.1)
    assert first.ranks.tolist() == second.ranks.tolist() == [0, 2, 6]
    np.testing.assert_allclose(covariances(first), covariances(second), atol=1e-12)


def test_refit_recovers_another_model_in_the_same_space():
    assumed = random_model(0, means=1).replace(whitener=whitening(1))
    true = random_model(1, noise=0.01, means=1).replace(whitener=assumed.whitener)
    fitted = assumed.refit(*true.sample(20_000))
    assert fitted.whitener == assumed.whitener
    assert fitted.noise_variance == pytest.approx(0.01, rel=0.05)
    for ours, theirs in zip(fitted.bases, true.bases, strict=True):
        assert geometry.principal_angles(ours, theirs).max() < 0.02


def test_refit_takes_classes_with_one_row_or_none():
    model = random_model(0, means=1)
    X, _ = model.sample(7)
    fitted = model.refit(X, [0] * 6 + [1])
    assert fitted.ranks.tolist() == [2, 0, 1]
    assert fitted.priors.tolist() == [6 / 7, 1 / 7, 0]


def test_a_model_is_an_immutable_value():
    model = random_model(0)
    with pytest.raises(AttributeError, match="replace"):
        model.noise_variance = 1
    for copy in (model, pickle.loads(pickle.dumps(model))):
        with pytest.raises(ValueError, match="read-only"):
            copy.bases[0][0, 0] = 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"noise_variance": 0}, "positive"),
        ({"noise_variance": np.nan}, "positive"),
        ({"priors": [0.5, 0.4, 0.3]}, "sum to 1.2"),
        ({"priors": [1.5, -0.5, 0]}, "negative"),
        ({"means": np.zeros((3, 7))}, r"shape \(3, 8\)"),
        ({"classes": ["a", "a", "b"]}, "different labels"),
        ({"bases": [np.ones((8, r)) for r in (2, 3, 1)]}, "from_factors"),
        ({"variances": [[1], [1], [1]]}, "2 columns, but there are 1"),
        ({"whitener": -np.eye(8)}, "positive definite"),
    ],
)
def test_bad_parameters_name_the_cause(changes, message):
    with pytest.raises(ValueError, match=message):
        random_model(0).replace(**changes)


def test_an_indefinite_covariance_is_refused():
    with pytest.raises(ValueError, match="Covariance 1 is not positive semidefinite"):
        SubspaceModel.from_covariances([np.eye(2), [[1, 2], [2, 1]]], 0.1)


@pytest.mark.parametrize("n_directions", [0, 5, 150])
@pytest.mark.parametrize(("offset", "noise"), [(0, 0.3), (1e4, 0.3), (0, 1e-8)])
def test_distances_of_many_float32_rows_are_those_of_the_definition(n_directions, offset, noise):
    rng = np.random.default_rng(0)
    directions = np.linalg.qr(rng.normal(size=(150, 150)))[0][:, :n_directions]
    whitener = Whitener(rng.uniform(1, 9, 150), directions, rng.uniform(0.02, 1, n_directions))
    model = random_model(0, (2, 0, 4), n_features=150, noise=noise, means=1.0)
    shift = whitener.transform(np.full((1, 150), offset))
    model = model.replace(whitener=whitener, means=model.means + shift)
    X = model.sample(400)[0].astype(np.float32)
    ((_, found),) = model._meter.from_all(X)
    for code, basis in enumerate(model.bases):
        gaps = whitener.transform(X) - model.means[code]
        off = np.square(gaps - gaps @ basis @ basis.T).sum(axis=1)
        np.testing.assert_allclose(found.off[:, code], off, rtol=1e-4)


@pytest.mark.parametrize("whitens", [False, True])
def test_distances_and_their_terms_equal_the_dense_quadratic_forms(whitens):
    rng, model = np.random.default_rng(0), random_model(5, means=1.0)
    mixing = rng.normal(size=(8, 8))
    matrix = mixing @ mixing.T + np.eye(8) if whitens else np.eye(8)
    model = model.replace(whitener=matrix if whitens else None)
    X, codes = model.sample(30)
    own, shares = model._meter.from_chosen(X, codes), np.empty((2, *X.shape))
    for kind, weights in enumerate(np.eye(2)):
        for at, gaps, gradients in distance_terms(model, X, codes, np.outer(weights, np.ones(5))):
            shares[kind, at] = gaps * gradients
    ((_, from_all),) = model._meter.from_all(X)
    for row, code in enumerate(codes):
        basis, gap = model.bases[code], X[row] - np.linalg.solve(matrix, model.means[code])
        within = basis / (model.variances[code] + model.noise_variance) @ basis.T
        for kind, form in enumerate([np.eye(8) - basis @ basis.T, basis @ basis.T, within]):
            expected = gap * (matrix @ form @ matrix @ gap)
            if kind != 1:
                np.testing.assert_allclose(shares[kind // 2, row], expected, atol=1e-8)
            assert own[kind][row] == pytest.approx(expected.sum())
            assert from_all[kind][row, code] == pytest.approx(expected.sum())
