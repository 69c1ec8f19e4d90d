"""The out-of-fold figures: which rows they come from, and that nothing leaks into them."""

import dask.array as da
import numpy as np
import pytest
from chemotools.scatter import RobustNormalVariate
from planted import random_model
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_selection import SelectFromModel, SelectKBest, VarianceThreshold
from sklearn.model_selection import (
    KFold,
    LeaveOneGroupOut,
    PredefinedSplit,
    cross_val_predict,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import KBinsDiscretizer, StandardScaler
from sklearn.utils import get_tags

import anglewise as aw

TRUTH = random_model(0, (2, 2, 2), noise=1.5, means=0.5).replace(classes=list("abc"))
GIVEN = aw.SubspaceClassifier(2, center=True, whiten=False, calibrate=True)


def test_each_held_out_row_is_what_scikit_learn_predicts_for_it():
    X, y = TRUTH.sample(600)
    folds = KFold(4, shuffle=True, random_state=0)
    found = clone(GIVEN).set_params(cv=folds).fit(X, y).cross_validation_
    assert found.rows.tolist() == list(range(600))
    assert found.predicted.tolist() == cross_val_predict(GIVEN, X, y, cv=folds).tolist()
    right = found.predicted == y
    sure = found.probability > np.median(found.probability)
    for rows in (sure, ~sure):
        assert found.probability[rows].mean() == pytest.approx(right[rows].mean(), abs=0.05)


@pytest.mark.parametrize("route", ["memory", "Dask", "partial_fit", "update"])
def test_positions_count_all_rows_given_on_every_route(route, monkeypatch, tmp_path):
    monkeypatch.setattr("anglewise.samples._sample.SAMPLE_ROWS", 500)
    X, y = random_model(1, noise=0.001, means=3).sample(3000)
    weights, classifier = np.arange(3000) % 3, clone(GIVEN)
    if route in ("memory", "Dask"):
        classifier.fit(X if route == "memory" else da.from_array(X, (700, -1)), y, None, weights)
    else:
        for block in np.split(np.arange(3000), 5):
            classifier.partial_fit(X[block], y[block], sample_weight=weights[block])
            if route == "update":
                aw.save(classifier, tmp_path / "model.npz")
                classifier = aw.load(tmp_path / "model.npz")
    found = classifier.cross_validation_
    assert (found.predicted == y[found.rows]).all()
    assert weights[found.rows].all()
    assert found.rows.min() < 100 < 2900 < found.rows.max()
    assert len(set(found.rows)) == len(found.probability) == found.n_rows


@pytest.mark.parametrize("cv", ["groups", "predefined", 4])
def test_the_budget_is_spread_over_all_folds_and_groups(cv):
    rng, groups, y = np.random.default_rng(0), np.repeat(np.arange(4), 4000), np.arange(16_000) % 2
    X = rng.normal(size=(16_000, 5)) + (np.array([3, 0.2, 0.2, 0.2])[groups] * (2 * y - 1))[:, None]
    cv = {"groups": LeaveOneGroupOut(), "predefined": PredefinedSplit(groups)}.get(cv, cv)
    given = aw.SubspaceClassifier(0, center=True, whiten=False)
    expected = cross_val_score(given, X, y, groups=groups, cv=LeaveOneGroupOut()).mean()
    found = given.set_params(cv=cv, calibrate=True).fit(X, y, groups).cross_validation_
    assert found.accuracy == pytest.approx(expected, abs=0.02)
    assert np.bincount(groups[found.rows]).tolist() == [1000] * 4


@pytest.mark.parametrize("sizes", [[500] * 100, [30_000] + [3] * 99])
def test_a_detector_counts_every_group(sizes):
    groups = np.repeat(np.arange(100), sizes)
    X = np.random.default_rng(0).normal(size=(len(groups), 6))
    detector = aw.SubspaceNoveltyDetector(1).fit(X, groups=groups)
    assert detector.p_values(X[:1] + 50) == pytest.approx(1 / 101)


@pytest.mark.parametrize("start", ["fit", "partial_fit", "file"])
@pytest.mark.parametrize("later", [int, float, str])
def test_later_replicates_of_earlier_groups_flatter_nothing(start, later, tmp_path):
    rng, groups = np.random.default_rng(0), np.arange(200)
    samples, y = rng.normal(size=(200, 300)), groups % 2
    classifier = aw.SubspaceClassifier(40, center=True, whiten=False, calibrate=True)
    getattr(classifier, "partial_fit" if start == "partial_fit" else "fit")(
        samples, y, groups=groups
    )
    if start == "file":
        aw.save(classifier, tmp_path / "model.npz")
        classifier = aw.load(tmp_path / "model.npz")
    again = samples + 0.01 * rng.normal(size=samples.shape)
    classifier.partial_fit(again, y, groups=groups.astype(later))
    assert classifier.cross_validation_.accuracy < 0.6


def test_later_rows_of_new_groups_are_held_out():
    X, y = TRUTH.sample(400)
    groups = np.arange(400) // 2
    classifier = clone(GIVEN).fit(X[:200], y[:200], groups[:200])
    rows = classifier.partial_fit(
        X[150:] + 0.01, y[150:], groups=groups[150:]
    ).cross_validation_.rows
    assert rows.tolist() == [*range(200), *range(250, 450)]


class ClassMeans(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.means_ = np.array([X[y == label].mean(axis=0) for label in np.unique(y)])
        return self

    def transform(self, X):
        return X @ self.means_.T


class Centring(ClassMeans):
    def fit(self, X, y=None):
        self.means_ = np.eye(X.shape[1]) - 1 / X.shape[1]
        return self


@pytest.mark.parametrize(
    ("step", "may_read_labels"),
    [
        (SelectKBest(k=5), True),
        (SelectFromModel(ExtraTreesClassifier(5, random_state=0)), True),
        (make_union(PCA(2), SelectKBest(k=5)), True),
        (make_column_transformer((SelectKBest(k=5), slice(0, 200))), True),
        (ClassMeans(), True),
        (LinearDiscriminantAnalysis(), True),
        (RobustNormalVariate(), False),
        (StandardScaler(), False),
        (PCA(5), False),
        (VarianceThreshold(), False),
        (make_union(PCA(2), aw.StandardNormalVariate()), False),
        (Centring(), True),
    ],
    ids=repr,
)
def test_no_baseline_after_a_step_that_may_have_read_the_labels(step, may_read_labels):
    X, y = np.random.default_rng(0).normal(size=(120, 200)), np.arange(120) % 2
    pipeline = make_pipeline(step, aw.SubspaceClassifier(1, center=True)).fit(X[:60], y[:60])
    found = aw.audit(pipeline, X[60:], y[60:])
    assert (found.outcome == "no baseline") == (found.cross_validated is None) == may_read_labels
    needs_labels = get_tags(getattr(step, "estimator", step)).target_tags.required
    assert (found.drift is None) == needs_labels


@pytest.mark.parametrize("counted", ["all rows", "labelled rows"])
def test_self_training_takes_fixed_splits(counted):
    X, y = random_model(0, noise=0.01, means=2).sample(300)
    labelled = np.flatnonzero(np.arange(300) % 3 == 1)
    few = np.where(np.isin(np.arange(300), labelled), y, -1)
    splits = list(KFold(3).split(X if counted == "all rows" else labelled))
    found = aw.SemiSupervisedSubspaceClassifier(cv=splits).fit(X, few).cross_validation_
    assert found.rows.tolist() == labelled.tolist()
    assert (found.predicted == y[labelled]).mean() > 0.95


def test_a_transformer_may_give_sparse_rows():
    X, y = random_model(0, noise=0.01, means=2).sample(300)
    bins = KBinsDiscretizer(4, strategy="uniform")
    assert aw.SubspaceClassifier(transformer=bins).fit(X, y).score(X, y) > 0.9
