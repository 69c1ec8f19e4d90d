"""`SubspaceClustering` against planted clusters, and against peers on real data."""

import numpy as np
import pandas as pd
import pytest
import real_data
from planted import matched_accuracy, unlabelled_subspaces
from scipy import stats
from scipy.sparse import block_diag, csgraph, csr_array
from sklearn.cluster import SpectralClustering
from sklearn.datasets import load_digits, make_blobs

import anglewise as aw
from anglewise.fitting.clustering import _route
from anglewise.fitting.clustering._graphs import Graph
from anglewise.fitting.clustering._mixture import Mixture
from benchmarks import suite_data

X, Y = unlabelled_subspaces(0, [70, 50, 40], rank=3, noise=0.05)


@pytest.fixture(scope="module")
def fitted():
    return aw.SubspaceClustering().fit(X[::2])


@pytest.mark.parametrize("seed", range(4))
def test_planted_subspaces_are_counted_and_found(seed):
    rows, truth = unlabelled_subspaces(seed, [45] * (seed + 2), rank=2 + seed, offset=seed % 2)
    found = aw.SubspaceClustering().fit(rows)
    assert found.n_clusters_ == seed + 2
    assert found.clarity_ > 0.5
    assert matched_accuracy(truth, found.labels_) > 0.95


def test_subspaces_that_cross_defeat_plain_neighbours_but_not_this():
    rows, truth = unlabelled_subspaces(1, [30] * 4, n_features=40, rank=8, noise=0.01)
    peer = SpectralClustering(4, affinity="nearest_neighbors", random_state=0).fit_predict(rows)
    assert matched_accuracy(truth, aw.SubspaceClustering(4).fit_predict(rows)) > 0.97
    assert matched_accuracy(truth, peer) < 0.9


def test_blobs_about_the_origin_are_found():
    rows, truth = make_blobs(120, centers=[[-6, 0], [6, 0], [0, 9]], random_state=0)
    assert matched_accuracy(truth, aw.SubspaceClustering().fit_predict(rows)) > 0.97


@pytest.mark.parametrize(
    "cloud",
    [
        lambda rng: rng.normal(size=(100, 30)),
        lambda rng: rng.random((150, 2)),
        lambda rng: rng.normal(size=(120, 5)) * [30, 1, 1, 1, 1] + 50,
        lambda rng: np.ones((30, 4)),
        lambda rng: np.zeros((30, 4)),
    ],
)
def test_one_cloud_is_one_cluster(cloud):
    found = aw.SubspaceClustering().fit(cloud(np.random.default_rng(1)))
    assert found.n_clusters_ == 1
    assert np.mean(found.labels_ == 0) > 0.95


def test_a_given_number_is_kept_but_noise_gives_it_no_clarity():
    found = aw.SubspaceClustering(3).fit(np.random.default_rng(0).normal(size=(90, 10)))
    assert set(found.labels_) - {-1} == {0, 1, 2}
    assert found.clarity_ == 0


def test_outliers_and_blank_rows_get_no_cluster():
    rng = np.random.default_rng(3)
    scattered = rng.normal(size=(12, 30)) / np.sqrt(30)
    shifted = X + 1
    rows = np.vstack([shifted, 1 + scattered, 1e5 * scattered[:3], np.zeros((4, 30))])
    found = aw.SubspaceClustering().fit(rows)
    assert matched_accuracy(Y, found.labels_[: len(X)]) > 0.96
    assert (found.labels_[len(X) :] == -1).all()
    assert not found.probabilities_[len(X) :].any()


def test_gross_outliers_stay_out_of_the_graphs_of_thinly_filled_subspaces():
    rows, truth = unlabelled_subspaces(0, [50] * 4, n_features=50, rank=8)
    gross = 1e4 * np.random.default_rng(1).normal(size=(10, 50))
    labels = aw.SubspaceClustering().fit_predict(np.vstack([rows, gross]))
    assert matched_accuracy(truth, labels[:200]) > 0.97
    assert (labels[200:] == -1).all()


def test_a_few_tight_clusters_are_found_in_a_large_background():
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(3, 60))
    tight = np.repeat(centres, 25, axis=0) + 0.45 * rng.lognormal(0, 0.25, (75, 1)) * rng.normal(
        size=(75, 60)
    )
    found = aw.SubspaceClustering().fit(np.vstack([tight, rng.normal(size=(200, 60))]))
    assert matched_accuracy(np.repeat(range(3), 25), found.labels_[:75]) > 0.9
    assert np.mean(found.labels_[75:] == -1) > 0.9


@pytest.mark.parametrize("named", [False, True])
def test_replicates_stay_together_and_make_no_clusters(named):
    rng = np.random.default_rng(0)
    groups = np.repeat(range(80), 6)
    rows = X[::2][groups] + rng.normal(0, 0.02 if named else 1e-4, (480, 30))
    found = aw.SubspaceClustering().fit(rows, groups=groups if named else None)
    assert found.n_clusters_ == 3
    assert (pd.Series(found.labels_).groupby(groups).nunique() == 1).all()


def test_new_rows_are_placed_and_strangers_are_not(fitted):
    assert matched_accuracy(Y[1::2], fitted.predict(X[1::2])) > 0.93
    assert np.mean(fitted.predict(X[::2]) == fitted.labels_) > 0.96
    assert (fitted.predict(np.random.default_rng(5).normal(size=(20, 30))) == -1).all()


def test_rows_between_two_clusters_are_unsure():
    rows, truth = make_blobs(300, centers=[[-2, 5], [2, 5]], random_state=0)
    found = aw.SubspaceClustering(2).fit(rows)
    sure = found.probabilities_ >= 0.9
    assert np.abs(rows[~sure, 0]).mean() < 0.5 * np.abs(rows[sure, 0]).mean()
    labels = found.labels_
    assert matched_accuracy(truth[sure], labels[sure]) > matched_accuracy(truth, labels) > 0.9


@pytest.mark.parametrize("factor", [1e-6, 1e6])
def test_the_unit_of_the_data_changes_nothing(fitted, factor):
    assert aw.SubspaceClustering().fit_predict(factor * X[::2]).tolist() == fitted.labels_.tolist()


def test_only_a_bounded_sample_is_linked_and_the_rest_is_classified(monkeypatch):
    sizes = []
    partition = _route.best_partition
    monkeypatch.setattr(_route, "_SAMPLES", 120)
    monkeypatch.setattr(
        _route,
        "best_partition",
        lambda points, k: sizes.append(len(points)) or partition(points, k),
    )
    rows, truth = unlabelled_subspaces(0, [4000] * 3, offset=1)
    assert matched_accuracy(truth, aw.SubspaceClustering().fit_predict(rows)) > 0.98
    assert max(sizes) <= 120


def test_a_saved_clustering_places_rows_as_before(tmp_path):
    fitted = aw.SubspaceClustering().fit(np.vstack([X[::2], X[:1] + 9]))
    assert fitted.labels_[-1] == -1
    aw.save(fitted, tmp_path / "clusters.npz")
    loaded = aw.load(tmp_path / "clusters.npz")
    rows = np.vstack([X, X[:5] + 1])
    assert loaded.predict(rows).tolist() == fitted.predict(rows).tolist()
    assert loaded.labels_.tolist() == fitted.labels_.tolist()
    assert (loaded.n_clusters_, loaded.clarity_) == (3, fitted.clarity_)


@pytest.mark.parametrize("count", [0, -1, 2.5, "many", True])
def test_a_bad_number_of_clusters_is_refused(count):
    with pytest.raises(ValueError, match="n_clusters must be"):
        aw.SubspaceClustering(count).fit(X)


def test_more_clusters_than_samples_are_refused():
    with pytest.raises(ValueError, match="only 4 samples"):
        aw.SubspaceClustering(5).fit(X[:8], groups=np.arange(8) // 2)


@pytest.mark.parametrize("is_dense", [False, True])
def test_a_graph_is_cut_into_its_parts_and_its_gaps_are_the_laplacians(is_dense):
    rng = np.random.default_rng(0)
    blocks = [rng.random((size, size)) for size in (230, 40, 30, 30)]
    links = csr_array(block_diag([block + block.T for block in blocks]))
    links.setdiag(0)
    dense = links.toarray()
    graph = Graph("angle", dense if is_dense else links)
    codes, gap = graph.partition(4)
    assert matched_accuracy(np.repeat(range(4), [230, 40, 30, 30]), codes) == 1
    spectrum = np.linalg.eigvalsh(csgraph.laplacian(dense, normed=True))
    assert graph.gaps() == pytest.approx(np.diff(np.log(spectrum + 0.003)), abs=1e-3)
    assert gap == pytest.approx(graph.gaps()[3], rel=0.05)


def test_a_mixtures_score_is_its_dense_likelihood_less_the_penalty():
    points = X[:, :8] / np.sqrt(np.square(X[:, :8]).sum(axis=1).mean())
    mixture = Mixture.of(points, Y)
    total = 0.0
    for code, (basis, variances) in enumerate(zip(mixture.bases, mixture.variances, strict=True)):
        own = points[code == Y]
        covariance = basis * variances @ basis.T + mixture.noise_variance * np.eye(8)
        total += stats.multivariate_normal(own.mean(axis=0), covariance).logpdf(own).sum()
        total += len(own) * np.log(len(own) / len(points))
    size = len(points) / 3
    penalty = 3 * (8 + 8 + 7 + 6) * size / (size - 3 - 2)
    constant = 4 * np.log(2 * np.pi * np.e)
    assert mixture.score == pytest.approx((total - penalty) / len(points) + constant)


def test_digits_are_clustered_better_than_by_spectral_clustering():
    rows, truth = load_digits(return_X_y=True)
    # With one start of k-means, under 90% are right.
    assert matched_accuracy(truth, aw.SubspaceClustering(10).fit_predict(rows)) > 0.905


def test_faces_are_grouped_by_person_and_not_by_light():
    rows, truth = real_data.load("Yale B")
    found = aw.SubspaceClustering(5).fit_predict(rows[truth <= 5])
    assert matched_accuracy(truth[truth <= 5], found) > 0.93


def test_motions_are_segmented():
    right = [
        matched_accuracy(truth, aw.SubspaceClustering(3).fit_predict(tracks))
        for tracks, truth in real_data.motions()
    ]
    # Without the eigengap, the whitened score or the dense graphs, over 2.2% are wrong.
    assert np.mean(right) > 0.979


def test_clusters_of_a_few_faces_are_judged_by_the_covariance_that_they_share():
    rows, truth, _ = suite_data.load("warpAR10P")
    assert matched_accuracy(truth, aw.SubspaceClustering(10).fit_predict(rows)) > 0.5


def test_many_subspaces_of_a_few_points_each_are_not_taken_for_background():
    rows, truth = unlabelled_subspaces(0, [12] * 25, n_features=100, rank=3, noise=0.05)
    assert matched_accuracy(truth, aw.SubspaceClustering(25).fit_predict(rows)) > 0.95


def test_the_tails_of_skewed_noise_are_no_clear_clusters():
    rows = np.random.default_rng(0).lognormal(size=(300, 10))
    assert aw.SubspaceClustering().fit(rows).clarity_ < 0.5


def test_wide_rows_that_were_clustered_are_no_outliers_when_they_come_again():
    rows = np.random.default_rng(0).normal(size=(40, 500))
    found = aw.SubspaceClustering().fit(rows)
    assert found.predict(rows).tolist() == found.labels_.tolist()
