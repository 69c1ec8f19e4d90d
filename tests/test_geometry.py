import numpy as np
import pytest
from planted import rotation
from sklearn.neighbors import KNeighborsClassifier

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


SINGLE_DISTANCES = {
    "chordal": geometry.chordal_distance,
    "geodesic": geometry.geodesic_distance,
    "max_correlation": geometry.max_correlation_distance,
    "min_correlation": geometry.min_correlation_distance,
}


@pytest.mark.parametrize("metric", SINGLE_DISTANCES)
def test_pairwise_distances_are_the_single_ones_at_any_ranks_and_angles(metric):
    rng = np.random.default_rng(0)
    bases = [rng.normal(size=(12, rank)) * 10.0 ** rng.integers(-9, 9) for rank in (1, 3, 3, 5, 2)]
    bases += [bases[1] * (1 + step * rng.normal(size=(12, 3))) for step in (1e-3, 1e-8, 1e-13)]
    bases += [np.hstack([bases[4], bases[4]]), bases[3][:, :2], np.vander(np.arange(12.0), 6)]
    expected = np.array([[SINGLE_DISTANCES[metric](a, b) for b in bases] for a in bases])
    found = geometry.pairwise_distances(bases, metric=metric)
    assert found == pytest.approx(expected, rel=1e-9, abs=2e-15)
    assert (found == found.T).all()
    assert not found.diagonal().any()
    between = geometry.pairwise_distances(bases[:4], bases[2:], metric)
    assert between == pytest.approx(expected[:4, 2:], rel=1e-9, abs=2e-15)


def test_pairwise_distances_of_many_lines_are_the_sines_and_suit_scikit_learn():
    turns = np.random.default_rng(0).random(2500) * np.pi
    lines = np.column_stack([np.cos(turns), np.sin(turns)])[:, :, None]
    found = geometry.pairwise_distances(lines, lines[:3])
    assert found == pytest.approx(np.abs(np.sin(turns[:, None] - turns[:3])), abs=1e-12)
    distances = geometry.pairwise_distances(lines[:50])
    nearest = KNeighborsClassifier(1, metric="precomputed").fit(distances, turns[:50] > 1)
    assert nearest.predict(distances).tolist() == (turns[:50] > 1).tolist()


def test_the_mean_subspace_is_that_of_the_mean_projector_and_nothing_near_it_is_closer():
    rng = np.random.default_rng(0)
    centre = rng.normal(size=(10, 3))
    bases = [(centre + 0.3 * rng.normal(size=(10, 3))) * [1, 50, 0.01] for _ in range(8)]
    mean = geometry.mean_subspace(bases)
    projector = sum(basis @ np.linalg.pinv(basis) for basis in bases)
    assert geometry.chordal_distance(mean, np.linalg.eigh(projector)[1][:, -3:]) < 1e-9
    others = [mean + 0.02 * rng.normal(size=(10, 3)) for _ in range(20)]
    costs = np.square(geometry.pairwise_distances([mean, *others], bases)).sum(axis=1)
    assert costs.argmin() == 0
    assert geometry.mean_subspace(bases, 1) == pytest.approx(mean[:, :1])


@pytest.mark.parametrize(
    "call",
    [
        geometry.chordal_distance,
        geometry.principal_angles,
        lambda a, b: geometry.orthonormal_basis(a),
        lambda a, b: geometry.pairwise_distances([a, b]),
        lambda a, b: geometry.mean_subspace([a, b]),
    ],
)
def test_sets_of_images_given_as_rows_are_refused(call):
    images = np.random.default_rng(0).random((2, 5, 64))
    for given in (images, images - images.mean(axis=1, keepdims=True)):
        with pytest.raises(ValueError, match="transpose"):
            call(*given)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: geometry.pairwise_distances([]), "no subspace"),
        (lambda: geometry.pairwise_distances(np.eye(3)), "is one matrix"),
        (lambda: geometry.pairwise_distances([[1, 0]], [[1, 0, 0]]), r"others\[0\] have 3"),
        (lambda: geometry.pairwise_distances([[1, 0], [0, 0]]), r"bases\[1\] has dimension 0"),
        (lambda: geometry.pairwise_distances([[1, 0]], metric="cosine"), "one of 'chordal'"),
        (lambda: geometry.mean_subspace([[1, 0], [2, 0]], 2), "from 1 to 1"),
    ],
)
def test_bad_lists_of_subspaces_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
