import numpy as np
import pytest
from planted import awkward_models, random_model
from scipy.linalg import expm

from anglewise import SubspaceModel, geometry, theory


def at_noise(both, noise, ratio=1.0):
    return both[0].replace(noise_variance=noise), both[1].replace(noise_variance=ratio * noise)


@pytest.mark.parametrize("seed", range(150))
def test_conditions_match_the_rank_test_and_a_certificate_implies_no_floor(seed):
    true, assumed = awkward_models(seed)
    floors = theory.error_floor(true, assumed).pairwise
    for (i, j), pair in theory.floor_conditions(true, assumed).pairs.items():
        own, rival, signal = assumed.bases[i], assumed.bases[j], true.bases[i]
        moved = (own @ own.T - rival @ rival.T) @ signal
        leads = np.linalg.eigvalsh(signal.T @ moved)
        rank = (np.linalg.svd(moved, compute_uv=False) > 1e-9).sum()
        assert pair.conditions_hold == ((leads > -1e-9).all() and (leads > 1e-9).sum() == rank)
        assert (
            geometry.intersection(np.hstack([pair.seen, pair.unseen]), signal).shape == signal.shape
        )
        assert pair.seen_is_nearer or not pair.angle_test
        assert pair.certified or not (pair.certified_by_angles or pair.certified_by_orthogonality)
        assert floors[i, j] == 0 or not pair.certified


@pytest.mark.filterwarnings("ignore:The noise variance is under")
@pytest.mark.parametrize("ratio", [1.0, 0.4])
@pytest.mark.parametrize("seed", range(40))
def test_the_expansion_is_the_limit_of_the_bound_and_the_true_exponent_its_slope(seed, ratio):
    both = awkward_models(seed)
    low, lower = at_noise(both, 1e-11, ratio), at_noise(both, 1e-14, ratio)
    errors = [theory.exact_error(*models).pairwise for models in (low, lower)]
    for cell, pair in theory.floor_conditions(*low).pairs.items():
        if pair.conditions_hold:
            bound = theory.mismatch_bound(*low, alpha=pair.alpha).pairwise[cell]
            assert bound == pytest.approx(pair.constant * 1e-11**pair.bound_exponent, rel=1e-4)
            noisy = theory.mismatch_bound(*at_noise(both, 1.0, ratio))
            assert pair.alpha_zero <= noisy.alpha_max[cell]
        if pair.certified:
            assert 0 < pair.bound_exponent <= pair.true_exponent
            slope = np.log(errors[0][cell] / errors[1][cell]) / np.log(1e3)
            assert slope == pytest.approx(pair.true_exponent, abs=0.06)


def test_true_exponent_is_0_with_a_floor_and_unknown_without_a_certificate():
    true = SubspaceModel.from_factors([[[1], [0]], [[0], [1]]], 0.1)
    crossed = SubspaceModel.from_factors([[[0], [1]], [[1], [0]]], 0.1)
    full = SubspaceModel.from_covariances([np.diag([4, 1]), np.diag([1, 4])], 0.1)
    assert theory.floor_conditions(true, crossed).true_exponent == 0
    found = theory.floor_conditions(true, full)
    assert (found.conditions_hold, found.certified, found.true_exponent) == (True, False, None)


def test_the_tolerance_decides_what_counts_as_shared():
    tilted = [[1, 0], [0, 0], [0, 1], [1e-5, 0]]
    model = SubspaceModel.from_factors([np.eye(4, 2), tilted], 0.1)
    assert theory.floor_conditions(model, model).pairs[0, 1].shared_dimension == 0
    assert theory.floor_conditions(model, model, tol=1e-3).pairs[0, 1].shared_dimension == 1


def test_example_1_certifies_only_rotations_without_a_floor():
    rng, verdicts = np.random.default_rng(0), []
    for seed in range(80):
        true = random_model(seed, (2, 2), n_features=12)
        skews = rng.uniform(0, 0.1) * rng.normal(size=(2, 12, 12))
        turns = [expm(skew - skew.T) for skew in skews]
        assumed = true.replace(bases=[q @ b for q, b in zip(turns, true.bases, strict=True)])
        found = theory.rotation_test(true, assumed)
        assert (found.rotations <= [np.linalg.norm(np.eye(12) - q, 2) for q in turns]).all()
        overlap = np.linalg.norm(true.bases[0].T @ true.bases[1], 2)
        assert found.tolerated[0, 1] == pytest.approx(1 - overlap)
        assert theory.floor_conditions(true, assumed).certified or not found.certified
        verdicts.append(found.certified)
    assert 5 < sum(verdicts) < 75


@pytest.mark.parametrize("function", [theory.floor_conditions, theory.rotation_test])
def test_means_are_refused(function):
    with pytest.raises(ValueError, match="only for zero means"):
        function(random_model(0, means=1), random_model(0))


def test_the_quick_test_of_all_pairs_agrees_with_the_full_one():
    outcomes = []
    for seed in range(150):
        true, assumed = awkward_models(seed, n_classes=3)
        outcomes.append(theory.floor_conditions(true, assumed).certified)
        assert theory.all_certified(true, assumed) == outcomes[-1]
    assert 5 < sum(outcomes) < 145
