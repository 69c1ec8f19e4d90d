import numpy as np
import pytest
from planted import rotation

from anglewise import geometry

E = np.eye(5)


def pair_with_angles(rng, angles, extra=0):
    """Two spanning sets with these principal angles; the first has `extra` more dimensions."""
    k = len(angles)
    axes = rotation(rng, 2 * k + extra + 2)
    first = axes[:, : k + extra]
    second = axes[:, :k] * np.cos(angles) + axes[:, k + extra : 2 * k + extra] * np.sin(angles)
    return first @ rotation(rng, k + extra), second @ rotation(rng, k)


@pytest.mark.parametrize("seed", range(20))
def test_tiny_and_large_angles_are_right_together(seed):
    rng = np.random.default_rng(seed)
    angles = np.sort([0, 1e-12, 1e-7, rng.uniform(0.1, 1.5), np.pi / 2 - 1e-9, np.pi / 2])
    A, B = pair_with_angles(rng, angles, extra=seed % 3)
    for first, second in [(A, B), (B, A), (1e-150 * A, 1e150 * B)]:
        np.testing.assert_allclose(geometry.principal_angles(first, second), angles, atol=1e-14)


@pytest.mark.parametrize("seed", range(10))
def test_principal_vectors_are_orthonormal_and_make_the_angles(seed):
    angles = np.array([1e-11, 1e-9, 0.3, 1.2])
    in_A, in_B = geometry.principal_vectors(
        *pair_with_angles(np.random.default_rng(seed), angles, 1)
    )
    np.testing.assert_allclose(in_A.T @ in_A, np.eye(4), atol=1e-13)
    np.testing.assert_allclose(in_A.T @ in_B, np.diag(np.cos(angles)), atol=1e-13)
    chords = np.linalg.norm(in_A - in_B, axis=0)
    np.testing.assert_allclose(chords, 2 * np.sin(angles / 2), atol=1e-13)


def test_shared_axes_and_a_tiny_tilt():
    first, second = E[:, :3], E[:, [0, 1, 4]]
    assert geometry.principal_angles(first, second) == pytest.approx([0, 0, np.pi / 2], abs=1e-15)
    second[3, 1] = 1e-10
    assert geometry.principal_angles(first, second)[1] == pytest.approx(1e-10, rel=1e-6)


def test_dependent_columns_count_once():
    A = np.column_stack([E[0], E[1], E[0] + E[1], 0 * E[0]])
    assert geometry.principal_angles(A, E[:, [0, 2, 3]]) == pytest.approx([0, np.pi / 2])


def test_intersection_and_complement_split_a_subspace():
    A, B = pair_with_angles(np.random.default_rng(0), np.array([0, 0, 0.4]))
    shared = geometry.intersection(A, B)
    rest = geometry.complement(shared, within=A)
    assert (shared.shape[1], rest.shape[1], geometry.complement(A).shape[1]) == (2, 1, 5)
    assert geometry.principal_angles(rest, B) == pytest.approx([0.4])


def test_distances():
    angles = np.array([0.2, 0.9])
    A, B = pair_with_angles(np.random.default_rng(0), angles)
    assert geometry.max_correlation_distance(A, B) == pytest.approx(np.sin(0.2))
    assert geometry.min_correlation_distance(A, B) == pytest.approx(np.sin(0.9))
    assert geometry.geodesic_distance(A, B) == pytest.approx(np.hypot(0.2, 0.9))
    assert geometry.chordal_distance(A, B) == pytest.approx(
        np.linalg.norm(A @ A.T - B @ B.T) / 2**0.5
    )


@pytest.mark.parametrize(
    ("A", "message"),
    [(E * 1j, "Complex"), (E * np.nan, "NaN"), (np.eye(4), "4 and 5 entries")],
)
def test_bad_input_is_refused(A, message):
    with pytest.raises(ValueError, match=message):
        geometry.principal_angles(A, E)
