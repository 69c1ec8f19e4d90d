"""The 46 reference cases, computed at 50 digits from the dense definitions."""

import json
from pathlib import Path

import numpy as np
import pytest

from anglewise import SubspaceModel, geometry, theory


@pytest.fixture(scope="module")
def cases():
    found = json.loads(Path(__file__).with_name("oracle.json").read_text(encoding="utf-8"))["cases"]
    assert len(found) == 46
    return lambda kind: [(c["input"], c["expected"]) for c in found if c["kind"] == kind]


def close(expected, rel=1e-8):
    if expected is None:
        return None
    return pytest.approx(expected, rel=rel, abs=0 if expected else 1e-8)


def model(given, side, noise=1.0):
    return SubspaceModel.from_factors(
        given[f"{side}_factors"],
        noise,
        means=given.get(f"{side}_means"),
        priors=given.get(f"{side}_priors"),
    )


def models(given, noise=1.0):
    return model(given, "true", noise), model(given, "model", noise)


def test_principal_angles(cases):
    for given, expected in cases("principal_angles"):
        angles = geometry.principal_angles(given["A"], given["B"])
        np.testing.assert_allclose(angles, expected["angles"], rtol=0, atol=1e-14)
        shared = geometry.intersection(given["A"], given["B"])
        assert shared.shape[1] == expected["intersection_dim"]


def test_bhattacharyya(cases):
    for given, expected in cases("bhattacharyya"):
        for row in expected["by_sigma2"]:
            matched = model(given, "true", row["sigma2"])
            bound = theory.bhattacharyya_bound(matched)
            assert bound.distances[0, 1] == close(row["K"])
            assert bound.total == close(row["bound"])
            assert theory.high_snr_bound(matched).constants["c1"] == close(expected["c1"])


def test_theorem_1(cases):
    for given, expected in cases("theorem1"):
        for row in expected["by_sigma2"]:
            both = models(given, row["sigma2"])
            fixed = theory.mismatch_bound(*both, alpha=given["alpha"])
            best = theory.mismatch_bound(*both)
            for pair in row["pairs"]:
                cell = pair["i"], pair["j"]
                assert fixed.alpha_max[cell] == close(pair["alpha_max"] or np.inf)
                assert fixed.pairwise[cell] == close(pair["bound_at_alpha"] or 1.0)
                alpha = np.inf if pair["alpha_opt"] is None else pair["alpha_opt"]
                assert best.alpha[cell] == close(alpha, rel=1e-6)
                assert best.pairwise[cell] == close(pair["bound_opt"])
            assert best.total == close(row["total_opt"])
            if row["total_at_alpha"] is not None:
                assert fixed.total == close(row["total_at_alpha"])


def test_theorem_2(cases):
    for given, expected in cases("theorem2"):
        found = theory.floor_conditions(*models(given), alpha=given["alpha"])
        assert found.conditions_hold == expected["conditions_hold"]
        assert found.certified == expected["corollary1"]
        assert found.certified_by_angles == expected["corollary2_corrected"]
        assert found.bound_exponent == close(expected["d"])
        assert found.constant == close(expected["A"])
        for pair in expected["pairs"]:
            detail = found.pairs[pair["i"], pair["j"]]
            assert detail.shared_dimension == pair["r_cap"]
            assert (detail.unseen.shape[1], detail.seen.shape[1]) == (pair["sW"], pair["sV"])
            assert detail.unseen_is_clear == pair["cond16"]
            assert detail.seen_is_nearer == pair["cond17"]
            assert detail.margin == close(pair["c0"])
            assert detail.alpha_zero == close(pair["alpha0"])
            assert detail.bound_exponent == close(pair["d_ij"])
            assert detail.constant == close(pair["A_ij"])


def test_exact_error(cases):
    for given, expected in cases("exact_error"):
        for row in expected["by_sigma2"]:
            true, assumed = models(given, row["sigma2"])
            found = theory.exact_error(true, assumed)
            for pair in row["pairs"]:
                assert found.pairwise[pair["i"], pair["j"]] == close(pair["error"])
            assert true.priors @ found.pairwise.sum(axis=1) == close(row["total"])
            if len(true.classes) == 2:
                assert found.lower == found.upper == close(row["total"])


def test_error_floor(cases):
    for given, expected in cases("error_floor"):
        true, assumed = models(given)
        found = theory.error_floor(true, assumed)
        for pair in expected["pairs"]:
            assert found.pairwise[pair["i"], pair["j"]] == close(pair["floor"])
        assert true.priors @ found.pairwise.sum(axis=1) == close(expected["total"])
