"""`SubspaceImputer`, and the p-values of rows with gaps."""

import numpy as np
import onnxruntime
import pytest
from planted import random_model
from scipy.stats import multivariate_normal
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

import anglewise as aw
from anglewise.fitting import Filler

TRUE = random_model(0, (3, 3, 3), n_features=120, noise=0.01)
GIVEN = {"center": True, "whiten": False, "calibrate": True}


def with_gaps(X, share, seed=0):
    return np.where(np.random.default_rng(seed).random(X.shape) < share, np.nan, X)


@pytest.fixture(scope="module")
def classifier():
    return aw.SubspaceClassifier(3, transformer=aw.SubspaceImputer(), **GIVEN).fit(
        *TRUE.sample(240)
    )


@pytest.mark.parametrize("n_subspaces", [1, 3])
def test_a_gap_gets_its_conditional_mean_under_the_mixture(n_subspaces):
    rng = np.random.default_rng(0)
    scales = rng.uniform(1, 2, 8)
    means = rng.normal(size=(3, 8))
    factors = rng.normal(size=(n_subspaces, 2, 8))
    filler = Filler(np.zeros(8), np.full(8, -99.0), np.zeros(8, bool), scales, means, factors)
    covariances = np.resize(
        (factors.mT @ factors + np.eye(8)) * np.outer(scales, scales), (3, 8, 8)
    )
    X = with_gaps(3 * rng.normal(size=(30, 8)), 0.3)
    for row, found in zip(X, filler.filled(X), strict=True):
        seen = ~np.isnan(row)
        densities, guesses = [], []
        for mean, covariance in zip(means, covariances, strict=True):
            part = covariance[seen][:, seen]
            densities.append(multivariate_normal.pdf(row[seen], mean[seen], part))
            guesses.append(mean + covariance[:, seen] @ np.linalg.solve(part, (row - mean)[seen]))
        np.testing.assert_allclose(found, np.average(guesses, axis=0, weights=densities))


@pytest.mark.parametrize("selects", [False, True])
def test_a_guess_at_the_columns_that_tell_is_neither_sure_nor_verified(selects, tmp_path):
    """Only the first two columns tell class 2 from class 0."""
    rng = np.random.default_rng(0)
    y = np.arange(600) % 3
    X = rng.normal(size=(600, 20)).astype(np.float32)
    X[y == 2, :2] += 6
    X[y == 1, 2:4] += 6
    steps = [aw.SubspaceImputer(), *[aw.FeatureSelector(4)] * selects]
    classifier = aw.SubspaceClassifier(transformer=make_pipeline(*steps)).fit(X[:300], y[:300])
    gappy = np.where(np.arange(20) < 2, np.nan, X[300:])
    found = aw.verify(classifier, gappy[2::3], 0)
    assert found.passed.mean() < 0.05
    assert "missing values hide whether it is" in str(found)
    assert aw.verify(classifier, gappy[1::3], 1).passed.mean() > 0.85
    probabilities = classifier.predict_proba(gappy)
    assert probabilities[2::3].max(axis=1).mean() < 0.8
    assert probabilities[1::3, 1].mean() > 0.95
    aw.export_onnx(classifier, tmp_path / "graph")
    served = onnxruntime.InferenceSession(tmp_path / "graph").run(None, {"X": gappy})[1]
    np.testing.assert_allclose(served, probabilities, atol=1e-3)


def test_a_row_that_is_mostly_gaps_does_not_pass_as_the_only_class():
    X, _ = random_model(0, (2,), n_features=10, noise=0.01).sample(120)
    detector = aw.SubspaceNoveltyDetector(transformer=aw.SubspaceImputer()).fit(X[:80])
    for n_missing, low, high in [(2, 0.8, 1), (6, 0, 0)]:
        gappy = np.where(np.arange(10) < n_missing, np.nan, X[80:])
        assert low <= aw.verify(detector, gappy).passed.mean() <= high


def test_positive_columns_stay_so_for_a_logarithm():
    rng = np.random.default_rng(0)
    X = np.exp(2 * rng.normal(size=(150, 2)) @ rng.normal(size=(2, 12)))
    assert aw.SubspaceImputer().fit_transform(with_gaps(X, 0.1)).min() > 0


def test_rows_that_end_early_are_classified_where_medians_fail():
    rng = np.random.default_rng(0)
    bases = rng.normal(size=(4, 60)) + 0.05 * rng.normal(size=(3, 4, 60))
    y = np.repeat(range(3), 60)
    X = np.einsum("knr,nrd->knd", rng.normal(size=(2, 180, 4)), bases[y])
    train, test = X + 0.01 * rng.normal(size=X.shape)
    cut = np.where(np.arange(60) >= 60 - rng.integers(2, 24, size=(180, 1)), np.nan, test)
    ours, medians = (
        aw.SubspaceClassifier(4, center=False, whiten=False, transformer=one).fit(train, y)
        for one in (aw.SubspaceImputer(), SimpleImputer(strategy="median"))
    )
    assert ours.score(cut, y) > 0.98
    assert medians.score(cut, y) < 0.7


def test_it_learns_when_no_row_is_whole_and_changes_no_observed_cell():
    X, y = TRUE.sample(240)
    gappy = with_gaps(X, 0.25)
    found = aw.SubspaceImputer().fit_transform(gappy, y)
    missing = np.isnan(gappy)
    assert missing.any(axis=1).all()
    np.testing.assert_array_equal(found[~missing], X[~missing])
    assert np.std((found - X)[missing]) < 1.25 * np.sqrt(TRUE.noise_variance)


def test_a_skewed_column_that_nothing_predicts_keeps_its_median():
    X, _ = random_model(0, (2,), n_features=10, noise=0.001).sample(300)
    X[:, 0] = np.random.default_rng(0).lognormal(sigma=1.5, size=300)
    imputer = aw.SubspaceImputer().fit(X)
    assert imputer.keeps_median_.tolist() == [True] + [False] * 9
    assert imputer.transform([[np.nan, *X[0, 1:]]])[0, 0] == np.median(X[:, 0])


def test_p_values_allow_for_the_missing_cells(classifier):
    """Without that, gaps would make every row look ordinary, and let the noisy ones pass."""
    X, y = TRUE.sample(600, 1)
    gappy = with_gaps(X, 0.4)
    p_values = classifier.novelty_p_value(gappy)
    assert 0.35 < np.median(p_values) < 0.65
    assert np.mean(p_values <= 0.05) < 0.12
    noisy = gappy + 0.12 * np.random.default_rng(5).normal(size=X.shape)
    assert np.mean(classifier.novelty_p_value(noisy) <= 0.05) > 0.9
    assert aw.verify(classifier, noisy, y).passed.mean() < 0.1
    assert aw.audit(classifier, noisy).drift.strangers.value > 0.9
    np.testing.assert_allclose(aw.explain(classifier, gappy[:20]).p_values, p_values[:20])


def test_gaps_in_training_do_not_narrow_the_limits():
    X, y = TRUE.sample(150)
    detector = aw.SubspaceNoveltyDetector(3, transformer=aw.SubspaceImputer(), cv=3, robust=False)
    detector.fit(with_gaps(X, 0.3), y)
    assert np.mean(detector.predict(TRUE.sample(600, 1)[0]) < 0) < 0.09


def test_a_row_of_nothing_but_gaps_is_rejected(classifier):
    assert classifier.novelty_p_value(np.full((1, 120), np.nan))[0] < 0.01


def test_the_file_and_the_graph_give_the_same_answers(classifier, tmp_path):
    X = with_gaps(TRUE.sample(60, 2)[0], 0.3).astype(np.float32)
    X[0] = np.nan
    aw.save(classifier, tmp_path / "model")
    np.testing.assert_allclose(
        aw.load(tmp_path / "model").predict_proba(X), classifier.predict_proba(X), atol=1e-5
    )
    assert len(classifier.transformer_._filler.factors) == 3
    aw.export_onnx(classifier, tmp_path / "graph", novelty=True)
    _, probabilities, p_values = onnxruntime.InferenceSession(tmp_path / "graph").run(
        None, {"X": X}
    )
    np.testing.assert_allclose(probabilities, classifier.predict_proba(X), atol=1e-3)
    np.testing.assert_allclose(p_values, classifier.novelty_p_value(X), atol=1e-3)
