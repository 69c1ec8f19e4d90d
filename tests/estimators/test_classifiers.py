from dataclasses import replace

import numpy as np
import pytest
import real_data
from planted import dense_log_density, random_model
from sklearn.datasets import load_digits
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_info, threadpool_limits

import anglewise as aw
from anglewise.fitting import Folds, Search, Whitening, estimate, summarise
from anglewise.fitting._candidates import try_candidates
from anglewise.model import Scorer
from anglewise.samples import Rows


def leading(rows, rank):
    _, values, vectors = np.linalg.svd(rows, full_matrices=False)
    return vectors[:rank].T, values[:rank] ** 2 / len(rows)


def test_the_papers_settings_give_the_papers_classifier_and_run_no_folds():
    X, y = random_model(0, (4, 4, 4), n_features=20, noise=1.0).sample(300)
    settings = {"noise_variance": 1e-5, "center": False, "whiten": False, "cv": "never used"}
    classifier = aw.SubspaceClassifier(4, **settings).fit(X, y)
    bases, variances = zip(*(leading(X[y == k], 4) for k in range(3)), strict=True)
    expected = dense_log_density(aw.SubspaceModel(bases, variances, 1e-5), X)
    np.testing.assert_allclose(classifier.model_.log_density(X), expected, rtol=1e-7)
    assert classifier.cross_validation_ is None


@pytest.mark.parametrize("center", [False, True])
def test_nearest_subspace_equals_the_least_residual(center):
    X, y = random_model(1, n_features=12, noise=2.0, means=0.5).sample(400)
    residuals = []
    for code in range(3):
        mean = center * X[y == code].mean(axis=0)
        basis = leading(X[y == code] - mean, 2)[0]
        residuals.append(np.linalg.norm((X - mean) @ (np.eye(12) - basis @ basis.T), axis=1))
    predicted = aw.NearestSubspaceClassifier(2, center=center).fit(X, y).predict(X)
    assert (predicted == np.argmin(residuals, axis=0)).all()


def test_large_classes_get_the_subspaces_of_an_exact_svd():
    X, y = random_model(2, (5, 5), n_features=400, noise=1.0).sample(1200)
    model = aw.SubspaceClassifier(5, center=False, whiten=False).fit(X, y).model_
    assert aw.geometry.principal_angles(model.bases[0], leading(X[y == 0], 5)[0]).max() < 1e-6


def test_the_defaults_find_a_planted_rank_and_whiten_coloured_noise():
    X, y = random_model(3, (4, 4, 4), n_features=30, noise=1.0).sample(900)
    plain = aw.SubspaceClassifier().fit(X, y)
    assert (plain.rank_, plain.center_, plain.whiten_) == (4, False, False)
    mixed = X @ (np.random.default_rng(0).normal(size=(30, 30)) * np.geomspace(1, 1e3, 30)[:, None])
    coloured = aw.SubspaceClassifier().fit(mixed[:90], y[:90])
    assert coloured.whiten_
    assert coloured.score(mixed[90:], y[90:]) > 0.85


@pytest.mark.parametrize("nearest", [False, True])
@pytest.mark.parametrize("n_features", [10, 90])
def test_the_quick_trial_of_candidates_equals_full_fits(n_features, nearest):
    X, y = random_model(4, n_features=n_features, noise=1.0, means=0.3).sample(60)
    search = replace(
        Search.of(n_features, nearest=nearest, **aw.SubspaceClassifier().get_params()),
        ranks=[1, 3],
        whitenings=[None, Whitening(0.3, False), Whitening(0.01, True)],
    )
    weights = np.random.default_rng(0).uniform(0.2, 1, size=60)
    (fold,) = Folds(Rows.of(X, y, weights=weights), search).run(lambda fold: fold, 1)
    for settings, margin in zip(search.candidates(), try_candidates(fold, search)[0], strict=True):
        model = estimate(summarise(fold.training, settings), settings)
        scorer = Scorer(model, nearest)
        (scores,), (truth,) = scorer.scores(fold.held.X), fold.held.codes
        rival = np.where(np.arange(len(scores)) == truth, -np.inf, scores).argmax()
        off, _, within = model._meter.from_chosen(fold.held.X[[0, 0]], np.array([truth, rival]))
        distances = off / model.noise_variance + (0 if nearest else within)
        expected = (scores[truth] - scores[rival]) / distances.sum()
        assert margin[0] == pytest.approx(expected, rel=1e-5)


def test_calibration_matches_confidence_to_accuracy_and_changes_no_prediction():
    X, y = load_digits(return_X_y=True)
    train, test = real_data.split(y, 15, 0)
    raw, calibrated = (
        aw.SubspaceClassifier(5, center=True, whiten=False, calibrate=flag).fit(X[train], y[train])
        for flag in (False, True)
    )
    accuracy = raw.score(X[test], y[test])
    gaps = [abs(c.predict_proba(X[test]).max(axis=1).mean() - accuracy) for c in (raw, calibrated)]
    assert gaps[1] < 0.025 < gaps[0]
    assert (calibrated.predict_proba(X[test]).argmax(axis=1) == raw.predict(X[test])).all()


@pytest.mark.parametrize(
    ("name", "best_peer"), [("ORL", 0.962), ("USPS", 0.93), ("meats", 0.983), ("gas", 0.958)]
)
def test_default_accuracy_is_near_the_best_peers(name, best_peer):
    X, y = real_data.load(name)
    train, test = real_data.split(y, real_data.TRAINING_ROWS[name], 0)
    assert (
        aw.SubspaceClassifier().fit(X[train], y[train]).score(X[test], y[test]) > best_peer - 0.03
    )


@pytest.mark.parametrize(
    "arguments",
    [{"rank": -1}, {"rank": 2.5}, {"noise_variance": 0}, {"center": "yes"}, {"cv": 1}],
)
def test_bad_arguments_are_named(arguments):
    with pytest.raises(ValueError, match=f"{next(iter(arguments))} must be"):
        aw.SubspaceClassifier(**arguments).fit(*random_model(0).sample(30))


def test_a_step_that_works_in_place_spoils_neither_the_folds_nor_the_rows():
    X, y = random_model(0, means=1.0).sample(120)
    rows = 5 * X + 10
    found = aw.SubspaceClassifier(transformer=StandardScaler(copy=False)).fit(rows, y)
    expected = aw.SubspaceClassifier(transformer=StandardScaler()).fit(rows, y)
    np.testing.assert_array_equal(found.predict_proba(rows), expected.predict_proba(rows))
    np.testing.assert_array_equal(rows, 5 * X + 10)


@pytest.mark.parametrize("noise", [0.5, 1e-10])
def test_folds_on_threads_and_in_float32_choose_as_plain_ones_do(noise, monkeypatch):
    X, y = random_model(0, (3,) * 8, n_features=60, noise=noise, means=0.5).sample(500)
    expected = aw.SubspaceClassifier().fit(X, y)
    monkeypatch.setattr("anglewise.fitting._candidates._LEAST_FLOAT32_WORK", 0)
    monkeypatch.setattr("anglewise.fitting._folds._LEAST_THREADED_CELLS", 0)
    with threadpool_limits(2):
        found = aw.SubspaceClassifier().fit(X, y)
    assert (found.rank_, found.whiten_) == (expected.rank_, expected.whiten_)
    losses = [one._fit.settings.evidence.rank_losses for one in (found, expected)]
    np.testing.assert_allclose(*losses, atol=1e-5)


@pytest.mark.parametrize("offset", [0, 1e4])
def test_many_float32_rows_on_threads_get_the_answers_of_float64(offset, monkeypatch):
    monkeypatch.setattr("anglewise.model._threads._THREADED_MULTIPLICATIONS", 0)
    truth = random_model(0, (3,) * 40, n_features=30, noise=0.5, means=0.5)
    X, y = truth.sample(12_000)
    X = (X + offset).astype(np.float32)
    classifier = aw.SubspaceClassifier(3, center=True, whiten=False, calibrate=True)
    expected = classifier.fit(X[:2000], y[:2000]).predict_log_proba(X.astype(float))
    with threadpool_limits(2):
        np.testing.assert_allclose(classifier.predict_proba(X), np.exp(expected), atol=1e-4)
        assert (classifier.predict(X) == expected.argmax(axis=1)).all()
        monkeypatch.setattr("anglewise.novelty._novelty._JUDGED_CELLS", 2**16)
        gaps = classifier.novelty_p_value(X) - classifier.novelty_p_value(X.astype(float))
        assert np.mean(np.abs(gaps) < 1e-3) > 0.999
        X[11_000, 3] = np.nan
        for method in (classifier.predict, classifier.predict_proba, classifier.novelty_p_value):
            with pytest.raises(ValueError, match="row 11000, column 3"):
                method(X)
        assert {library["num_threads"] for library in threadpool_info()} == {2}
