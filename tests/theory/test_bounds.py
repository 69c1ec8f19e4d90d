import numpy as np
import pytest
from planted import awkward_models, covariances, dense_theorem_1, random_model, rotation
from scipy import stats

from anglewise import SubspaceModel, geometry, theory

SNR_BOUNDS = theory.high_snr_bound, theory.low_snr_bound, theory.moderate_snr_bound


@pytest.mark.parametrize("seed", range(60))
def test_error_is_under_best_bound_is_under_any_bound(seed):
    both = awkward_models(seed, 10.0 ** (1 - seed % 5 * 2), means=seed % 2, n_classes=3)
    exact, best = theory.exact_error(*both), theory.mismatch_bound(*both)
    assert (exact.pairwise <= best.pairwise * (1 + 1e-9)).all()
    assert exact.upper <= theory.divergence_bound(*both).total + 1e-9
    for alpha in (1e-3, 0.1, 0.5, 0.9, 3):
        fixed = theory.mismatch_bound(*both, alpha=alpha)
        assert (best.pairwise <= fixed.pairwise * (1 + 1e-9)).all()


@pytest.mark.parametrize("seed", range(20))
def test_theorem_1_equals_the_dense_formula_and_an_infeasible_pair_is_1(seed):
    true, assumed = awkward_models(seed, n_classes=3)
    assumed = assumed.replace(noise_variance=0.1 * (1 + seed % 2))
    alphas = np.random.default_rng(seed).uniform(0.01, 1.5, (3, 3))
    found = theory.mismatch_bound(true, assumed, alpha=alphas)
    for i, j in np.argwhere(1 - np.eye(3)):
        dense = dense_theorem_1(true, assumed, i, j, alphas[i, j])
        assert (dense is not None) == (alphas[i, j] < found.alpha_max[i, j])
        assert found.pairwise[i, j] == pytest.approx(dense or 1.0, rel=1e-8)


@pytest.mark.parametrize("alpha", [0, -1, np.nan, [0.1, 0.2]])
def test_a_bad_alpha_is_refused(alpha):
    with pytest.raises(ValueError, match="alpha must"):
        theory.mismatch_bound(random_model(0), random_model(1), alpha=alpha)


def test_bhattacharyya_with_means_equals_the_textbook_formula():
    model = random_model(3, (2, 3), means=0.3)
    (first, second), gap = covariances(model), model.means[0] - model.means[1]
    middle = (first + second) / 2
    ratio = np.linalg.det(middle) / np.sqrt(np.linalg.det(first) * np.linalg.det(second))
    distance = gap @ np.linalg.solve(middle, gap) / 8 + np.log(ratio) / 2
    found = theory.bhattacharyya_bound(model)
    assert found.distances[1, 0] == pytest.approx(distance)
    assert found.total == pytest.approx(np.sqrt(model.priors.prod()) * np.exp(-distance))


def test_divergences_equal_the_textbook_formula():
    true, assumed = random_model(0, means=1), random_model(1, (0, 2, 4), noise=0.3, means=1)
    parts = covariances(assumed), covariances(true), true.means - assumed.means
    expected = [
        (np.trace(np.linalg.solve(b, a + np.outer(gap, gap))) - 8) / 2
        + np.log(np.linalg.det(b) / np.linalg.det(a)) / 2
        for a, b, gap in zip(*parts, strict=True)
    ]
    np.testing.assert_allclose(theory.divergence_bound(true, assumed).divergences, expected)


def two_classes(rng, noise):
    rank = rng.integers(1, 4)
    first = rng.normal(size=(7, rank))
    second = first + rng.normal(size=(7, rank)) * rng.choice([0, 0.1, 3], size=rank)
    bases = [np.linalg.qr(columns)[0] for columns in (first, second)]
    return SubspaceModel(bases, rng.uniform(0.5, 2, (2, rank)), noise)


@pytest.mark.parametrize("function", SNR_BOUNDS)
def test_the_snr_forms_are_never_under_the_bhattacharyya_bound(function):
    rng = np.random.default_rng(0)
    for _ in range(300):
        model = two_classes(rng, 10 ** rng.uniform(-4, 4))
        assert function(model).total >= theory.bhattacharyya_bound(model).total * (1 - 1e-10)


def test_each_snr_form_is_tight_in_its_regime():
    rng = np.random.default_rng(1)
    for _ in range(10):
        model = two_classes(rng, 1e-10)
        expected = theory.bhattacharyya_bound(model).total
        assert theory.high_snr_bound(model).total == pytest.approx(expected, rel=1e-4)
    noisy = SubspaceModel.from_factors([[[1], [0]], [[0.6], [0.8]]], 1e4)
    distance = theory.bhattacharyya_bound(noisy).distances[0, 1]
    assert -np.log(2 * theory.low_snr_bound(noisy).total) == pytest.approx(distance, rel=1e-3)


def test_the_moderate_form_states_a_range_that_depends_on_the_angle():
    model = SubspaceModel.from_factors([[[1], [0]], [[np.cos(0.1)], [np.sin(0.1)]]], 0.1)
    found = theory.moderate_snr_bound(model)
    assert not found.valid_noise[0] <= 0.1 <= found.valid_noise[1]
    assert found.total >= theory.bhattacharyya_bound(model).total


@pytest.mark.parametrize("function", SNR_BOUNDS)
def test_the_snr_forms_refuse_other_settings(function):
    with pytest.raises(ValueError, match="only for zero means"):
        function(random_model(0, (2, 2), means=1))
    with pytest.raises(ValueError, match=r"ranks \[2, 3\]"):
        function(random_model(0, (2, 3)).replace(priors=None))


@pytest.mark.parametrize("seed", range(5))
def test_nearest_subspace_figures_cover_a_simulation_in_any_basis(seed):
    rng = np.random.default_rng(seed)
    first = np.eye(4, 2)
    second = np.array([[0.866, 0], [0, 0.5], [0.5, 0], [0, 0.866]])
    bases = [geometry.orthonormal_basis(b) @ rotation(rng, 2) for b in (first, second)]
    coefficients = 4 * rng.normal(size=(2, 2))
    found = theory.nearest_subspace_bound(SubspaceModel(bases, [1, 1], 1.0), coefficients)
    errors, approximations = [], []
    for own, rival, signal in zip(bases, bases[::-1], coefficients, strict=True):
        X = own @ signal + rng.normal(size=(100_000, 4))
        statistic = np.square(X @ own).sum(axis=1) - np.square(X @ rival).sum(axis=1)
        errors.append((statistic < 0).mean())
        approximations.append(np.exp(-(statistic.mean() ** 2) / (2 * statistic.var())) / 2)
    assert np.mean(errors) <= found.total
    assert found.approximation == pytest.approx(np.mean(approximations), rel=0.05)


def test_equal_subspaces_give_a_half():
    model = SubspaceModel([np.eye(3, 2)] * 2, [1, 1], 1.0)
    sample = stats.norm.rvs(size=(2, 5, 2), random_state=0)
    assert theory.nearest_subspace_bound(model, sample).approximation == 0.5
