"""Contributions add up, and residuals point at what was planted, in the user's own columns."""

import tracemalloc

import numpy as np
import pytest
import real_data
import spoilt
from planted import dense_log_density, random_model
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, StandardScaler

import anglewise as aw

TRUE = random_model(2, (2, 3, 2), n_features=30, noise=0.01, means=0.5)
(X, Y), FRESH = TRUE.sample(240), TRUE.sample(200, 1)[0] + 30
X += 30
QUICK = {"rank": 4, "center": True, "whiten": False, "calibrate": True}
KEEPING = [
    aw.StandardNormalVariate(),
    aw.MultiplicativeScatterCorrection(),
    aw.LogTransform(),
    Normalizer(),
    StandardScaler(),
    SimpleImputer(),
    FunctionTransformer(np.sqrt),
]


@pytest.mark.parametrize(
    "estimator",
    [
        aw.SubspaceClassifier(),
        aw.SubspaceClassifier(2, center=False, whiten=True, priors=[0.9, 0.09, 0.01]),
        aw.SubspaceClassifier(0, center=True, whiten=True, shrinkage=0.1, standardize=True),
        aw.NearestSubspaceClassifier(3),
        aw.SubspaceClassifier(transformer=aw.TRAIT(8), **QUICK),
        make_pipeline(aw.SavitzkyGolay(5, 2, 1), PCA(10), aw.SubspaceClassifier(**QUICK)),
    ],
    ids=range(6),
)
def test_contributions_add_up_to_the_lead_over_the_runner_up(estimator):
    found = aw.explain(fitted := clone(estimator).fit(X, Y), FRESH)
    logs = fitted.predict_log_proba(FRESH)
    rivals, best = logs.argsort(axis=1)[:, -2:].T
    assert found.contributions.shape == found.residuals.shape == FRESH.shape
    assert (found.predicted == best).all()
    assert (found.runner_up == rivals).all()
    leads = logs[range(200), best] - logs[range(200), rivals]
    np.testing.assert_allclose(found.contributions.sum(axis=1), leads, rtol=1e-7)


@pytest.mark.parametrize("whiten", [False, True])
def test_contributions_are_the_integrated_gradients_of_the_dense_densities(whiten):
    options = {"shrinkage": 0.5, "standardize": True, "calibrate": False}
    classifier = aw.SubspaceClassifier(2, center=True, whiten=whiten, **options).fit(X, Y)
    found, model = aw.explain(classifier, FRESH[:1]), classifier.model_
    ours, theirs = found.predicted[0], found.runner_up[0]

    def lead(rows):
        logs = dense_log_density(model, rows) + np.log(model.priors)
        return logs[:, ours] - logs[:, theirs]

    line = np.linspace(*(X[code == Y].mean(axis=0) for code in (ours, theirs)), 20_001)
    border = line[abs(lead(line)).argmin()]
    middle = (FRESH[0] + border) / 2
    gradient = (lead(middle + np.eye(30)) - lead(middle - np.eye(30))) / 2
    expected = (FRESH[0] - border) * gradient
    np.testing.assert_allclose(found.contributions[0], expected, atol=2e-3 * abs(expected).max())


@pytest.mark.parametrize("transformer", [None, PCA(whiten=True), aw.TRAIT()], ids=str)
def test_the_one_column_that_tells_the_classes_apart_contributes_most(transformer):
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    rows = rng.normal(size=(400, 8)) * np.arange(1, 9) + np.outer(y, 30 * np.eye(8)[3])
    found = aw.explain(aw.SubspaceClassifier(transformer=transformer).fit(rows, y), rows)
    assert np.mean(found.contributions.argmax(axis=1) == 3) > 0.97


def test_a_residual_is_what_least_squares_on_the_class_leaves():
    found = aw.explain(aw.SubspaceClassifier(2, center=True, whiten=False).fit(X, Y), FRESH[:20])
    for row, label, residual in zip(FRESH, found.predicted, found.residuals, strict=False):
        peer = PCA(2).fit(X[label == Y])
        expected = row - peer.inverse_transform(peer.transform([row]))[0]
        np.testing.assert_allclose(residual, expected, atol=1e-4)


@pytest.mark.parametrize("step", [*KEEPING, PCA(), aw.TRAIT()], ids=str)
def test_a_spike_comes_back_in_its_own_column_and_units(step):
    fitted = make_pipeline(clone(step), aw.SubspaceClassifier(3, center=True, whiten=False))
    spiked = FRESH[:20] + 1.5 * np.eye(30)[11]
    found = aw.explain(fitted.fit(X, Y), spiked)
    assert np.mean(found.residuals.argmax(axis=1) == 11) >= 0.9
    assert np.median(found.residuals[:, 11]) == pytest.approx(1.5, rel=0.3)


@pytest.mark.parametrize(
    "step", [None, aw.StandardNormalVariate(), aw.SavitzkyGolay(5, 2, 1)], ids=str
)
def test_the_band_holds_about_95_per_cent_of_fresh_residuals(step):
    found = aw.explain(aw.SubspaceClassifier(transformer=step, **QUICK).fit(X, Y), FRESH[:60])
    bands = 2 * np.array([found.usual_deviations(row) for row in range(60)])
    assert 0.9 < np.mean(abs(found.residuals) < bands) < 0.985


def test_a_small_peak_in_real_spectra_is_the_most_unusual_place():
    rows, y = real_data.load("meats")
    places = np.random.default_rng(0).integers(10, 438, 60)
    classifier = aw.SubspaceClassifier().fit(rows[::2], y[::2])
    found = aw.explain(classifier, rows[1::2] + spoilt.peaks(rows, places))
    unusual = abs(found.residuals) / [found.usual_deviations(row) for row in range(60)]
    assert np.mean(abs(unusual.argmax(axis=1) - places) <= 10) > 0.85


def test_a_detector_says_why_it_rejects():
    detector, rows = aw.SubspaceNoveltyDetector().fit(X, Y), FRESH[:4].copy()
    rows[2, 17] += 3
    found = aw.explain(detector, rows)
    np.testing.assert_allclose(found.contributions.sum(axis=1), -detector.score_samples(rows))
    np.testing.assert_allclose(found.p_values, detector.novelty_p_value(rows))
    assert found.contributions[2].argmax() == 17
    assert "is rejected" in aw.explain(detector, rows[2:3]).details
    assert "has learnt from this row" in aw.explain(detector, X[:1]).details


def test_memory_beside_the_results_does_not_grow_with_the_rows():
    classifier, rows = aw.SubspaceClassifier(**QUICK).fit(X, Y), np.tile(FRESH, (1500, 1))
    tracemalloc.start()
    aw.explain(classifier, rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2.8 * rows.nbytes


def test_bad_input_is_refused():
    classifier = aw.SubspaceClassifier(**QUICK).fit(X, Y)
    with pytest.raises(ValueError, match="29 features"):
        aw.explain(classifier, FRESH[:, 1:])
    with pytest.raises(ValueError, match="width and height of 30 pixels"):
        aw.explain(classifier, FRESH, image_size=(8, 8))
    with pytest.raises(IndexError, match="from 0 to 199"):
        aw.explain(classifier, FRESH).usual_deviations(200)
    with pytest.raises(ValueError, match="traced back through Nystroem"):
        aw.explain(make_pipeline(Nystroem(n_components=20), clone(classifier)).fit(X, Y), FRESH)


@pytest.mark.parametrize(
    "estimator", [aw.SubspaceClassifier(), aw.SubspaceNoveltyDetector()], ids=str
)
def test_the_report_on_a_small_table_names_the_wrong_value_first(estimator):
    rows, y = load_iris(return_X_y=True, as_frame=True)
    fitted = clone(estimator).fit(rows[::2], y[::2])
    for name in rows:
        wrong = rows[1:2].copy()
        wrong[name] += 10 * rows[name].std()
        assert aw.explain(fitted, wrong).details.split("─\n")[1].startswith(name)


def test_a_record_prints_the_same_after_its_estimator_is_fitted_again():
    pipeline = make_pipeline(StandardScaler(), aw.SubspaceClassifier()).fit(X, Y)
    before, record = aw.explain(pipeline, FRESH[:3]).details, aw.explain(pipeline, FRESH[:3])
    pipeline.fit(3 * X[Y[0] != Y], Y[Y[0] != Y])
    assert record.details == before
