"""scikit-learn's contract: its checks, pipelines, searches and metadata routing."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import anglewise as aw
from anglewise.fitting.averaging import _members


def expected_failures(estimator):
    """At given settings a weight does equal so many copies, which test_weights.py checks."""
    if isinstance(estimator, aw.MultiplicativeScatterCorrection):
        return {}
    reason = "Folds and limits count rows, not weight."
    if isinstance(estimator, aw.TRAIT | aw.LRT):
        reason = "By default there are as many components as rows, so copies add columns of zeros."
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")
    }


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks(
    [
        aw.SubspaceClassifier(),
        aw.NearestSubspaceClassifier(),
        aw.SubspaceEnsembleClassifier(cv=2),
        aw.SemiSupervisedSubspaceClassifier(unlabelled=-9),
        aw.SubspaceNoveltyDetector(),
        aw.SubspaceClustering(),
        aw.TRAIT(),
        aw.LRT(),
        aw.FeatureSelector(),
        aw.SubspaceImputer(),
        aw.StandardNormalVariate(),
        aw.SavitzkyGolay(1, 0),
        aw.MultiplicativeScatterCorrection(),
        aw.BaselineCorrection(),
        aw.LogTransform(offset=100),
    ],
    expected_failed_checks=expected_failures,
)
def test_estimator_checks(estimator, check, monkeypatch):
    # The checks make hundreds of tiny fits, and do not depend on how often a choice is repeated.
    monkeypatch.setattr("anglewise.fitting.averaging._members._LEAST_AVERAGING_ROWS", 0)
    monkeypatch.setattr("anglewise.fitting._trials._BOOTSTRAPS", 3)
    # Nor do they depend on how many views an ensemble has, beyond a plain one and a kernel.
    views = _members.usual_views
    monkeypatch.setattr(_members, "usual_views", lambda sample: views(sample)[:4:3])
    check(estimator)


@pytest.mark.parametrize("kind", [aw.SubspaceClassifier, aw.NearestSubspaceClassifier])
def test_a_search_over_a_pipeline_takes_frames_strings_and_float32(kind):
    iris = load_iris(as_frame=True)
    X, y = iris.data.astype("float32"), pd.Series(iris.target_names[iris.target])
    pipeline = make_pipeline(StandardScaler(), kind(center=True))
    search = GridSearchCV(pipeline, {f"{kind.__name__.lower()}__rank": [0, 1]}, cv=3).fit(X, y)
    assert (search.predict(X) == y).mean() > 0.85


def replicates():
    """Pure noise measured twice: only a fold that splits a pair can beat chance."""
    rng = np.random.default_rng(0)
    X = np.repeat(rng.normal(size=(40, 100)), 2, axis=0) + 0.01 * rng.normal(size=(80, 100))
    return X, np.repeat([0, 1], 40), np.repeat(np.arange(40), 2)


def test_replicates_never_straddle_a_fold():
    X, y, groups = replicates()
    apart = np.arange(len(y))
    assert aw.SubspaceClassifier().fit(X, y, apart).cross_validation_.accuracy > 0.8
    assert aw.SubspaceClassifier().fit(X, y, groups).cross_validation_.accuracy < 0.75
    with pytest.raises(ValueError, match="both sides of a split"):
        aw.SubspaceClassifier(cv=list(KFold(5, shuffle=True, random_state=0).split(X))).fit(
            X, y, groups
        )


def test_groups_reach_the_classifier_through_a_pipeline_and_a_search():
    X, y, groups = replicates()
    pipeline = make_pipeline(StandardScaler(), aw.SubspaceClassifier())
    pipeline.fit(X, y, subspaceclassifier__groups=groups)
    assert pipeline[-1].cross_validation_.accuracy < 0.75
    with sklearn.config_context(enable_metadata_routing=True):
        search = GridSearchCV(pipeline, {"subspaceclassifier__center": [True]}, cv=GroupKFold(2))
        search.fit(X, y, groups=groups)
    assert search.best_estimator_[-1].cross_validation_.accuracy < 0.75


def test_a_failed_fit_leaves_the_estimator_as_it_was():
    X, y = load_iris(return_X_y=True)
    classifier = aw.SubspaceClassifier().fit(X, y)
    with pytest.raises(ValueError, match="one class"):
        classifier.fit(X[:, :2], 0 * y)
    assert classifier.score(X, y) > 0.9
