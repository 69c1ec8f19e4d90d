import numpy as np
import pytest
from planted import awkward_models, dense_log_density, random_model, rotation
from scipy import integrate, special, stats

from anglewise import SubspaceModel, theory
from anglewise.theory._forms import Forms
from anglewise.theory._tails import log_probabilities

AXES = np.eye(6)


@pytest.mark.parametrize("seed", range(24))
def test_agrees_with_dense_scores_of_sampled_rows(seed):
    true, assumed = awkward_models(seed, noise=0.3, means=seed % 2, n_classes=3)
    assumed = assumed.replace(noise_variance=[0.3, 0.1, 1.0][seed % 3])
    X, y = true.sample(30_000, random_state=seed)
    scores = dense_log_density(assumed, X) + np.log(assumed.priors)
    found = theory.exact_error(true, assumed)
    for i, exact in enumerate(found.pairwise):
        own = scores[y == i]
        observed = (own > own[:, [i]]).mean(axis=0)
        assert (abs(observed - exact) <= 4.5 * np.sqrt(exact * (1 - exact) / len(own)) + 2e-4).all()
    assert found.lower - 0.012 < (scores.argmax(axis=1) != y).mean() < found.upper + 0.012


@pytest.mark.parametrize("nearest", [False, True])
@pytest.mark.parametrize("seed", range(8))
def test_lies_in_the_interval_of_the_simulation(seed, nearest):
    true = random_model(seed, (2, 3), n_features=40, noise=6.0, means=seed % 2 / 3)
    assumed = true.refit(*true.sample(30)).replace(priors=[0.6, 0.4])
    simulated = theory.simulate_error(true, assumed, 40_000, nearest=nearest)
    exact = theory.exact_error(true, assumed, nearest=nearest).upper
    assert abs(simulated.error - exact) < simulated.high - simulated.low
    assert simulated.confusions.sum() == 40_000


def test_simulation_matches_rows_drawn_in_the_full_space():
    true = random_model(1, (2, 3, 0, 1), n_features=30, noise=4.0, means=0.4)
    assumed = true.refit(*true.sample(60))
    X, y = true.sample(50_000, random_state=1)
    expected = (assumed.predict(X) != y).mean()
    assert theory.simulate_error(true, assumed).error == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("noise", [1e3, 1.0, 1e-6, 1e-10, 1e-12])
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_far_tails_equal_the_incomplete_beta_function(rank, noise):
    axes = rotation(np.random.default_rng(rank), 40)
    true = SubspaceModel.from_factors([axes[:, :3], axes[:, 3:6]], noise)
    assumed = SubspaceModel.from_factors([axes[:, :rank], axes[:, 3 : 3 + rank]], noise)
    expected = special.betainc(rank / 2, rank / 2, noise / (1 + 2 * noise))
    assert theory.exact_error(true, assumed).upper == pytest.approx(expected, rel=1e-7, abs=0)


def test_means_inside_crossing_subspaces_keep_their_accuracy_at_tiny_noise():
    # Two lines cross at the origin, and each class is centred one unit from it. Near the crossing
    # the densities are flat, so the error is the density there times E|noise|.
    noise, axes = 1e-12, rotation(np.random.default_rng(0), 5)
    model = SubspaceModel([axes[:, :1], axes[:, 1:2]], [1, 1], noise, means=axes.T[:2])
    expected = 2 * stats.norm.pdf(1) * np.sqrt(2 * noise / np.pi)
    assert theory.exact_error(model, model).upper == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize("distance", [0.01, 3, 30, 70])
def test_equal_covariances_give_a_normal_tail(distance):
    model = SubspaceModel([AXES[:, :2]] * 2, [3, 3], 1.0, means=[0 * AXES[5], distance * AXES[5]])
    expected = stats.norm.sf(distance / 2)
    assert theory.exact_error(model, model).upper == pytest.approx(expected, rel=1e-8, abs=0)


@pytest.mark.parametrize("seed", range(60))
def test_a_square_plus_a_faint_or_strong_slope_matches_quadrature(seed):
    rng = np.random.default_rng(seed)
    weight, centre = rng.choice([-1.0, 1.0]), 10 ** rng.uniform(-2, 2)
    slope, faint = 10 ** rng.uniform(-9, 1), rng.choice([-1, 0, 1]) * 1e-30
    threshold = weight * (centre + rng.uniform(0, 4)) ** 2 * rng.uniform(0.9, 1)

    def given(z):
        room = max(weight * (threshold - 2 * slope * z), 0) ** 0.5
        inside = stats.norm.cdf(room - centre) - stats.norm.cdf(-room - centre)
        outside = stats.norm.sf(room - centre) + stats.norm.cdf(-room - centre)
        return stats.norm.pdf(z) * (outside if weight > 0 else inside)

    kink = np.clip(threshold / (2 * slope), -11, 11)
    expected = integrate.quad(given, -12, 12, points=[kink], epsabs=0, epsrel=1e-9, limit=200)[0]
    parts = [[weight, faint]], [[weight * centre**2, 0]], [[0, slope**2]], [threshold]
    found = np.exp(log_probabilities(Forms(*map(np.array, parts))))
    assert found[0] == pytest.approx(expected, rel=1e-7, abs=0)


@pytest.mark.parametrize("seed", range(20))
def test_rotating_moving_or_rescaling_everything_changes_nothing(seed):
    both = awkward_models(seed, noise=0.05, means=seed % 2)
    turn, scale = rotation(np.random.default_rng(seed), 7), [1e-6, 1e6][seed % 4 // 2]
    moved = [
        model.replace(
            bases=[turn @ basis for basis in model.bases],
            variances=[scale**2 * variances for variances in model.variances],
            noise_variance=scale**2 * model.noise_variance,
            means=scale * (model.means @ turn.T + seed % 2 * 50),
        )
        for model in both
    ]
    for function in (theory.exact_error, theory.error_floor, theory.mismatch_bound):
        np.testing.assert_allclose(function(*moved).pairwise, function(*both).pairwise, rtol=1e-6)


def test_of_two_identical_classes_the_first_wins():
    model = SubspaceModel([AXES[:, :2]] * 2, [1, 1], 0.1)
    for function in (theory.exact_error, theory.error_floor):
        assert function(model, model).pairwise.tolist() == [[0, 0], [1, 0]]


@pytest.mark.filterwarnings("ignore:The noise variance is under")
@pytest.mark.parametrize("means", [False, True])
@pytest.mark.parametrize("seed", range(40))
def test_the_floor_is_the_exact_error_at_tiny_noise(seed, means):
    true, assumed = awkward_models(seed, noise=1e-20, means=means)
    floor, exact = theory.error_floor(true, assumed), theory.exact_error(true, assumed)
    np.testing.assert_allclose(floor.pairwise, exact.pairwise, atol=2e-4)


def test_the_floor_of_one_affine_subspace_with_two_means_is_a_normal_tail():
    means = [AXES[5], AXES[5] + 2 * AXES[0]]
    model = SubspaceModel([AXES[:, :2]] * 2, [1, 1], 0.1, means=means)
    assert theory.error_floor(model, model).upper == pytest.approx(stats.norm.sf(1))


def test_noise_under_rounding_gets_a_warning():
    model = random_model(0, noise=1e-30)
    with pytest.warns(UserWarning, match="use error_floor"):
        theory.exact_error(model, model)


FUNCTIONS = [
    theory.exact_error,
    theory.error_floor,
    theory.mismatch_bound,
    theory.floor_conditions,
    theory.simulate_error,
    theory.divergence_bound,
    theory.rotation_test,
]


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize(
    ("other", "message"),
    [
        (random_model(0, (1, 1)), "3 classes, but the assumed one has 2"),
        (random_model(0, n_features=9), "8 features, the assumed one 9"),
        (random_model(0).replace(classes=[0, 1, 5]), "has 2 where the assumed one has 5"),
        (random_model(0).replace(whitener=2 * np.eye(8)), "different whiteners"),
        (random_model(0).replace(priors=[1, 0, 0]), "prior of class 1 is 0"),
    ],
)
def test_models_that_cannot_be_compared_are_refused(function, other, message):
    with pytest.raises(ValueError, match=message):
        function(random_model(0), other)
