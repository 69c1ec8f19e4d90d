"""Rows with NaN, which only a transformer that takes them may be given."""

import dask
import dask.array as da
import numpy as np
import pytest
from planted import random_model
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import anglewise as aw
from anglewise.diagnostics.planning import _plan
from anglewise.estimators import fills_gaps

WHOLE, y = random_model(0, (2, 2), n_features=10, noise=0.3, means=1).sample(120)
X = np.where(np.random.default_rng(0).random(WHOLE.shape) < 0.1, np.nan, WHOLE)
MEDIAN = SimpleImputer(strategy="median")
PLAIN = aw.SubspaceClassifier(2, center=True, whiten=False)
FILLING = clone(PLAIN).set_params(transformer=MEDIAN)


def filled(rows, training=X):
    return np.where(np.isnan(rows), np.nanmedian(training, axis=0), rows)


@pytest.mark.parametrize(
    ("estimator", "labels", "method"),
    [
        (PLAIN, y, "predict_proba"),
        (aw.SubspaceNoveltyDetector(2, cv=3), y, "p_values"),
        (
            aw.SemiSupervisedSubspaceClassifier(2, center=True, whiten=False),
            np.where(np.arange(120) % 2, y, -1),
            "predict_proba",
        ),
    ],
)
def test_a_saved_model_fills_in_the_training_medians(estimator, labels, method, tmp_path):
    aw.save(clone(estimator).set_params(transformer=MEDIAN).fit(X, labels), tmp_path / "model")
    loaded, rows = aw.load(tmp_path / "model"), filled(X, X[labels >= 0])
    by_hand = clone(estimator).fit(rows, labels)
    assert (fills_gaps(loaded), fills_gaps(clone(loaded)), fills_gaps(by_hand)) == (1, 1, 0)
    np.testing.assert_allclose(loaded.model_.means, by_hand.model_.means)
    np.testing.assert_allclose(getattr(loaded, method)(X[:9]), getattr(loaded, method)(rows[:9]))


def test_each_fold_learns_its_own_medians_and_reference():
    steps, folds = (MEDIAN, aw.MultiplicativeScatterCorrection()), KFold(3)
    inside = clone(PLAIN).set_params(transformer=make_pipeline(*steps), calibrate=True, cv=folds)
    order = np.random.default_rng(0).permutation(len(y))
    # Labels that mean nothing leave many rows near the boundary, where any leak would show.
    expected = cross_val_predict(make_pipeline(*steps, PLAIN), X, y[order], cv=folds)
    assert inside.fit(X, y[order]).cross_validation_.predicted.tolist() == expected.tolist()


def test_more_rows_take_the_first_medians():
    updated = clone(FILLING).fit(X[::2], y[::2]).partial_fit(X[1::4], y[1::4])
    updated.partial_fit(X[3::4], y[3::4])
    expected = clone(PLAIN).fit(filled(X, X[::2]), y)
    np.testing.assert_allclose(updated.predict_proba(X), expected.predict_proba(filled(X, X[::2])))


def test_blocks_beyond_the_sample_are_filled_too(monkeypatch):
    monkeypatch.setattr("anglewise.samples._sample.SAMPLE_ROWS", 60)
    with dask.config.set(scheduler="sync"):
        fitted = clone(FILLING).fit(blocks := da.from_array(X, (50, -1)), y)
        found = fitted.predict_proba(blocks).compute()
    rows = np.where(np.isnan(X), fitted.transformer_.statistics_, X)
    assert (fitted.transformer_.statistics_ != np.nanmedian(X, axis=0)).any()
    np.testing.assert_allclose(found, clone(PLAIN).fit(rows, y).predict_proba(rows))


def test_an_audit_recognises_training_rows_with_any_kind_of_nan():
    fitted = clone(FILLING).set_params(calibrate=True, cv=2).fit(X[::2], y[::2])
    found = aw.audit(fitted, np.where(np.isnan(X), -np.nan, X), y)
    assert found.seen.n_recognised == 60
    assert found.observed_error == (fitted.predict(filled(X, X[::2])) != y).mean()


def test_a_plan_takes_gaps_if_a_classifier_of_ours_gets_them_filled(monkeypatch):
    monkeypatch.setattr(_plan, "_N_SIZES", 3)
    monkeypatch.setattr(_plan, "_CRITERION_RUNS", 1)
    assert aw.plan_labels(X, y, estimator=FILLING, target_error=0.3, n_jobs=1).status == "reached"
    with pytest.raises(ValueError, match="needs those gaps filled"):
        aw.plan_labels(X, y, estimator=make_pipeline(MEDIAN, GaussianNB()))
    with pytest.raises(ValueError, match="NaN at row"):
        aw.plan_labels(X, y)


@pytest.mark.parametrize(
    ("transformer", "rows", "message"),
    [
        (None, X, "NaN at row"),
        (make_pipeline(aw.StandardNormalVariate(), MEDIAN), X, "NaN at row"),
        (StandardScaler(), X, "begin the transformer with a step that fills"),
        (MEDIAN, np.where(X > 2, np.inf, X), "infinity at row"),
    ],
)
def test_what_is_not_filled_is_refused(transformer, rows, message):
    estimator = clone(PLAIN).set_params(transformer=transformer)
    with pytest.raises(ValueError, match=message):
        estimator.fit(rows, y)
    estimator.fit(WHOLE, y)
    with pytest.raises(ValueError, match=message):
        estimator.partial_fit(rows, y)
    with pytest.raises(ValueError, match=r"NaN|infinity"):
        estimator.predict(rows)


@pytest.mark.filterwarnings("ignore:Skipping features")
@pytest.mark.parametrize(
    "imputer", [MEDIAN, SimpleImputer(), SimpleImputer(keep_empty_features=True)], ids=repr
)
def test_a_column_without_values_survives_the_model_file(imputer, tmp_path):
    rows = np.column_stack([np.full(len(X), np.nan), X])
    aw.save(imputer := clone(imputer).fit(rows), tmp_path / "imputer")
    assert (aw.load(tmp_path / "imputer").transform(rows) == imputer.transform(rows)).all()


def test_an_imputer_that_a_file_cannot_hold_is_refused(tmp_path):
    with pytest.raises(TypeError, match="add_indicator=False"):
        aw.save(SimpleImputer(add_indicator=True).fit(X), tmp_path / "imputer")
