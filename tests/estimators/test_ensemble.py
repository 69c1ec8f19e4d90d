"""The ensemble: its arithmetic against textbook formulas, and its answers on planted data."""

import pickle

import dask.array as da
import numpy as np
import pytest
from planted import random_model
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.datasets import load_iris, make_moons
from sklearn.decomposition import TruncatedSVD
from sklearn.impute import SimpleImputer
from sklearn.metrics.pairwise import rbf_kernel

import anglewise as aw
from anglewise.fitting._trials import weights_of_losses
from anglewise.fitting.averaging._features import gaussian_features
from anglewise.samples import Rows, Steps

X, y = make_moons(700, noise=0.12, random_state=0)
TRAIN, TEST = slice(0, 200), slice(200, None)


@pytest.fixture(scope="module")
def ensemble():
    return aw.SubspaceEnsembleClassifier().fit(X[TRAIN], y[TRAIN])


def spectra_with_a_ramp(seed, n_rows=40):
    """A narrow peak tells the classes apart, under gains that differ tenfold."""
    rng, axis = np.random.default_rng(seed), np.linspace(0, 1, 60)
    labels = np.arange(n_rows) % 2
    rows = np.sin(9 * axis) + 0.1 * labels[:, None] * np.exp(-(((axis - 0.5) / 0.05) ** 2))
    rows = rows + 0.02 * rng.normal(size=rows.shape)
    return rows * np.exp(2 * rng.normal(size=(n_rows, 1))) + rng.normal(size=(n_rows, 1)), labels


def test_it_parts_curved_classes_that_one_model_cannot(ensemble):
    single = aw.SubspaceClassifier().fit(X[TRAIN], y[TRAIN])
    assert single.score(X[TEST], y[TEST]) < 0.92 < 0.98 < ensemble.score(X[TEST], y[TEST])
    assert ensemble.cross_validation_.accuracy > 0.96
    assert not hasattr(ensemble, "partial_fit")


def test_its_probabilities_are_the_weighted_mean_of_gaussian_posteriors(ensemble):
    rows, mean = np.random.default_rng(0).uniform(-1, 2, (20, 2)), 0
    for member in ensemble.members_:
        model, features = member.model, member.transformer.transform(rows)
        white = features if model.whitener is None else model.whitener.transform(features)
        noise = model.noise_variance * np.eye(model.n_features)
        classes = zip(model.means, model.bases, model.variances, strict=True)
        densities = [
            multivariate_normal(centre, basis * variances @ basis.T + noise).logpdf(white)
            for centre, basis, variances in classes
        ]
        scores = np.transpose(densities) + np.log(model.priors)
        mean += member.weight * softmax(scores / member._fit.temperature, axis=1)
    sharpened = mean ** (1 / ensemble.temperature_)
    expected = sharpened / sharpened.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(ensemble.predict_proba(rows), expected, atol=1e-6)
    assert sum(member.weight for member in ensemble.members_) == pytest.approx(1)


def test_skipping_members_never_changes_a_label(ensemble):
    rows = np.random.default_rng(1).uniform(-2, 3, (3000, 2))
    assert (ensemble.predict(rows) == ensemble.predict_proba(rows).argmax(axis=1)).all()


@pytest.mark.parametrize("seed", range(3))
def test_products_of_kernel_features_are_the_kernel(seed):
    rng = np.random.default_rng(seed)
    rows = 1e4 + rng.normal(size=(40, 5))
    step = gaussian_features(Rows.of(rows, np.arange(40) % 2), (0.5, 8.0))
    unit = np.square(rows[:, None] - rows).sum(axis=2).mean()
    moved = rows - step.centre
    kernel = sum(rbf_kernel(moved, step.landmarks, gamma / unit) for gamma in (0.5, 8)) / 2
    products = step.transform(rows) @ step.transform(step.landmarks + step.centre).T
    np.testing.assert_allclose(products, kernel, atol=1e-5)


@pytest.mark.parametrize("grouping", ["none", "by sample", "by day", "by row"])
@pytest.mark.parametrize("noise", [0, 1e-4])
def test_no_landmark_lies_on_a_row_even_among_replicates(grouping, noise):
    rng = np.random.default_rng(0)
    samples, days = np.divmod(np.arange(240), 4)
    rows = rng.normal(size=(60, 6))[samples] + noise * rng.normal(size=(240, 6))
    groups = {"none": None, "by sample": samples, "by day": days, "by row": np.arange(240)}
    step = gaussian_features(Rows.of(rows, samples % 2, groups[grouping]), (1.0,))
    assert cdist(step.landmarks + step.centre, rows).min() > 0.1


def test_the_blends_follow_from_the_rows_and_from_nothing_that_is_saved():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(30, 200))

    def weights(X):
        step = gaussian_features(Rows.of(X, np.zeros(30)), (1.0,))
        return np.linalg.lstsq((X - step.centre).T, step.landmarks.T)[0]

    first = weights(rows)
    np.testing.assert_allclose(weights(1e6 * rows[::-1])[::-1], first, atol=1e-5)
    # The rows move by a hundredth of their spread, yet every weight is drawn anew.
    assert np.abs(weights(rows + 0.01 * rng.normal(size=rows.shape)) - first).max(0).min() > 0.01
    assert np.mean(np.abs(first) > 1e-4) > 0.99


def test_a_saved_kernel_holds_no_training_row(ensemble, tmp_path):
    aw.save(ensemble, tmp_path / "model.npz")
    kernels = [one for one in aw.load(tmp_path / "model.npz").members_ if "kernel" in one.view]
    assert kernels
    for member in kernels:
        *earlier, kernel = member.transformer.steps
        rows = Steps(tuple(earlier)).transform(X[TRAIN]) - kernel.centre
        assert cdist(kernel.landmarks, rows).min() > 1e-4


def test_a_loss_one_standard_error_worse_has_a_weight_e_times_less():
    best = np.tile([0.0, 1.0], 50)
    weights = weights_of_losses(np.array([best, best + 0.5 / 10]), np.full(100, 0.01), 100)
    assert weights[0] / weights[1] == pytest.approx(np.e)


@pytest.mark.parametrize("factor", [1e-6, 1e6])
def test_the_unit_of_the_data_changes_no_label(ensemble, factor):
    scaled = aw.SubspaceEnsembleClassifier().fit(factor * X[TRAIN], y[TRAIN])
    assert (scaled.predict(factor * X[TEST]) == ensemble.predict(X[TEST])).all()


def test_pure_noise_shows_no_signal():
    labels, rng = np.arange(70) % 2, np.random.default_rng(0)
    fits = [
        aw.SubspaceEnsembleClassifier().fit(rng.normal(size=(70, 30)), labels) for _ in range(4)
    ]
    assert np.mean([one.cross_validation_.accuracy for one in fits]) < 0.57


def test_replicates_with_groups_do_not_flatter_it():
    rng, groups = np.random.default_rng(0), np.arange(210) // 3
    rows = rng.normal(size=(70, 8))[groups] + 0.01 * rng.normal(size=(210, 8))
    found = aw.SubspaceEnsembleClassifier().fit(rows, groups % 2, groups=groups)
    assert found.cross_validation_.accuracy < 0.65


def test_priors_and_weights_move_the_border():
    rng, labels = np.random.default_rng(0), (np.arange(240) % 6 == 0).astype(int)
    rows, fresh = rng.normal(size=(240, 2)) + labels[:, None], rng.normal(size=(500, 2)) + 1
    plain = aw.SubspaceEnsembleClassifier().fit(rows, labels).predict(fresh).mean()
    uniform = aw.SubspaceEnsembleClassifier(priors="uniform").fit(rows, labels)
    weighted = aw.SubspaceEnsembleClassifier().fit(rows, labels, sample_weight=1 + 4 * labels)
    assert min(uniform.predict(fresh).mean(), weighted.predict(fresh).mean()) > plain + 0.15


def test_sets_and_rejection_keep_their_rates(ensemble):
    sets = ensemble.predict_set(X[TEST], error=0.05)
    assert sets[np.arange(500), y[TEST]].mean() > 0.94
    assert (ensemble.novelty_p_value(X[TEST]) <= 0.05).mean() < 0.1
    assert (ensemble.novelty_p_value(X[TEST] + 8) <= 0.05).all()


@pytest.mark.parametrize("kind", [aw.SubspaceEnsembleClassifier, aw.SubspaceClassifier])
def test_the_preprocessing_that_helps_is_found_and_saved(kind, tmp_path):
    (rows, labels), fresh = spectra_with_a_ramp(0), spectra_with_a_ramp(1, 400)
    choices = [aw.SavitzkyGolay(), aw.StandardNormalVariate()]
    found = kind(preprocessing=choices).fit(rows, labels)
    assert found.score(*fresh) > 0.97 > aw.SubspaceClassifier().fit(rows, labels).score(*fresh)
    aw.save(found, tmp_path / "model.npz")
    loaded = aw.load(tmp_path / "model.npz")
    np.testing.assert_allclose(
        loaded.predict_proba(fresh[0]), found.predict_proba(fresh[0]), atol=1e-5
    )
    assert repr(loaded.preprocessing) == repr(choices)


@pytest.mark.parametrize("wrong", ["snv", aw.StandardNormalVariate(), [aw.SavitzkyGolay], ["snv"]])
def test_preprocessing_must_be_a_list_of_transformers(wrong):
    with pytest.raises(ValueError, match="list of transformers"):
        aw.SubspaceEnsembleClassifier(preprocessing=wrong).fit(X, y)


@pytest.mark.parametrize("source", ["memory", "dask"])
def test_rows_beyond_the_sample_reach_every_member(source, monkeypatch):
    monkeypatch.setattr("anglewise.samples._sample.SAMPLE_ROWS", 200)
    monkeypatch.setattr("anglewise.fitting.averaging._route._ENSEMBLE_CELLS", 1)
    rows, labels = (da.from_array(part, 300) if source == "dask" else part for part in (X, y))
    found = aw.SubspaceEnsembleClassifier().fit(rows, labels)
    for member in found.members_:
        features = member.transformer.transform(X)
        means = [features[y == label].mean(axis=0) for label in (0, 1)]
        np.testing.assert_allclose(member._fit.summary.means, means, atol=1e-8)
    assert found.score(X, y) > 0.98


def test_it_takes_sparse_word_counts():
    rng, labels = np.random.default_rng(0), np.arange(280) % 2
    topics = rng.dirichlet(np.full(600, 0.2), 2)
    counts = sparse.csr_array([rng.multinomial(rng.integers(10, 200), topics[k]) for k in labels])
    found = aw.SubspaceEnsembleClassifier().fit(counts[:80], labels[:80])
    assert found.score(counts[80:], labels[80:]) > 0.97
    with pytest.raises(ValueError, match="max_features"):
        found.fit(sparse.csr_array((10**5, 10**5)), np.arange(10**5) % 2)


def test_gaps_go_through_the_transformer():
    rows = np.column_stack([X, X[:, 0] + X[:, 1]])
    rows[::9, 2] = np.nan
    found = aw.SubspaceEnsembleClassifier(transformer=SimpleImputer()).fit(rows[TRAIN], y[TRAIN])
    assert found.score(rows[TEST], y[TEST]) > 0.96


def test_with_one_row_a_class_it_is_one_plain_model():
    with pytest.warns(UserWarning, match="No row can be held out"):
        found = aw.SubspaceEnsembleClassifier().fit([[0, 1], [1, 0]], ["a", "b"])
    assert found.predict([[0.1, 2]]).tolist() == ["a"]
    assert (len(found.members_), found.cross_validation_) == (1, None)


def test_a_saved_or_pickled_ensemble_is_whole(ensemble, tmp_path):
    aw.save(ensemble, tmp_path / "model.npz")
    for copy in (aw.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(ensemble))):
        for method in ("predict_proba", "novelty_p_value", "predict_set"):
            found, expected = (getattr(one, method)(X[TEST]) for one in (copy, ensemble))
            np.testing.assert_allclose(found, expected, atol=1e-5)
        assert copy.cross_validation_.accuracy == ensemble.cross_validation_.accuracy
        assert repr(copy.members_) == repr(ensemble.members_)


@pytest.mark.parametrize("part", ["centre", "summaries.means"])
def test_a_damaged_member_is_refused(ensemble, tmp_path, part):
    aw.save(ensemble, path := tmp_path / "model.npz")
    arrays = dict(np.load(path))
    name = next(name for name in arrays if name.endswith(part))
    np.savez(path, **arrays | {name: arrays[name][:-1]})
    with pytest.raises(ValueError, match="damaged"):
        aw.load(path)


def test_folds_without_an_error_do_not_make_it_certain():
    rows, labels = load_iris(return_X_y=True)
    found = aw.SubspaceEnsembleClassifier().fit(rows[::2], np.append(labels[:-2:2], 7))
    assert found.predict_proba(rows[1::2]).max(axis=1).min() < 0.95


def test_a_choice_of_preprocessing_does_not_cap_the_rank_or_block_saving(tmp_path):
    rows, labels = random_model(0, (50, 50), n_features=80, noise=0.3).sample(600)
    found = aw.SubspaceClassifier(whiten=False, preprocessing=[TruncatedSVD(1)]).fit(rows, labels)
    assert found.rank_ > 32
    with pytest.warns(UserWarning, match="cannot hold the argument preprocessing"):
        aw.save(found, tmp_path / "model.npz")


def test_one_model_parts_classes_whose_means_are_opposite():
    """Two means that point opposite ways lie on one line through the origin."""
    rng, labels, right = np.random.default_rng(0), np.arange(430) % 2, []
    for _ in range(6):
        rows = rng.normal(size=(430, 100)) + 0.15 * (2 * labels[:, None] - 1)
        right.append(aw.SubspaceClassifier().fit(rows[:30], labels[:30]).center_)
    assert sum(right) >= 5
