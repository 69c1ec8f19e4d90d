"""Sample weights and priors."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import sklearn
from planted import random_model
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import Normalizer, StandardScaler

import anglewise as aw

TRUTH = random_model(0, (2, 2, 2), n_features=12, noise=1.0, means=0.5)
X, y = TRUTH.sample(150)
NEW, NEW_LABELS = TRUTH.sample(3000, 1)
WHOLE = np.random.default_rng(0).integers(0, 5, size=len(y))
REAL = np.random.default_rng(1).lognormal(size=len(y))
GIVEN = [
    aw.SubspaceClassifier(2, center=False, whiten=False),
    aw.SubspaceClassifier(2, center=True, noise_variance=0.5),
    aw.SubspaceClassifier(2, center=True, whiten=True, shrinkage=0.1, standardize=True),
    aw.NearestSubspaceClassifier(2, center=True),
    aw.SubspaceClassifier(2, center=True, whiten=False, transformer=aw.TRAIT(6, ridge=0.1)),
]
ALL = [
    aw.SubspaceClassifier(),
    aw.NearestSubspaceClassifier(),
    aw.SemiSupervisedSubspaceClassifier(unlabelled=2),
    aw.SubspaceNoveltyDetector(),
    aw.TRAIT(4),
    aw.LRT(4),
]


def output(fitted):
    name = next(n for n in ("predict_proba", "p_values", "transform") if hasattr(fitted, n))
    return np.abs(getattr(fitted, name)(NEW))


def assert_same(found, expected):
    np.testing.assert_allclose(output(found), output(expected), atol=1e-6)


@pytest.mark.parametrize("weights", [WHOLE, np.array([2, 3, 7])[WHOLE % 3]])
@pytest.mark.parametrize("estimator", [*GIVEN, aw.TRAIT(4, ridge=0.1), aw.LRT(4)], ids=repr)
def test_a_whole_weight_is_so_many_copies(estimator, weights):
    copies = clone(estimator).fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert_same(clone(estimator).fit(X, y, sample_weight=weights), copies)


@pytest.mark.parametrize("weights", [WHOLE, REAL])
@pytest.mark.parametrize("estimator", ALL, ids=repr)
def test_only_ratios_matter(estimator, weights):
    expected = clone(estimator).fit(X, y, sample_weight=weights)
    for factor in (1 / weights.sum(), 1e-30, 1e30):
        assert_same(clone(estimator).fit(X, y, sample_weight=factor * weights), expected)


@pytest.mark.parametrize("estimator", ALL, ids=repr)
def test_zero_leaves_a_row_out_even_of_the_folds(estimator):
    kept = WHOLE > 0
    spoilt = np.where(kept[:, None], X, 1e9)
    fitted = clone(estimator).fit(spoilt, y, sample_weight=kept)
    assert_same(fitted, clone(estimator).fit(X[kept], y[kept]))


def test_a_class_without_weight_is_no_class():
    assert aw.SubspaceClassifier().fit(X, y, sample_weight=y != 1).classes_.tolist() == [0, 2]


@pytest.mark.parametrize("weights", [WHOLE, REAL])
@pytest.mark.parametrize("estimator", GIVEN[:4], ids=repr)
def test_weights_take_every_route(estimator, weights, tmp_path, monkeypatch):
    monkeypatch.setattr("anglewise.samples._sample.SAMPLE_ROWS", 20)
    expected = clone(estimator).fit(X, y, sample_weight=weights)
    assert_same(clone(estimator).fit(da.from_array(X, (40, -1)), y, None, weights), expected)
    streamed = clone(estimator)
    for block in np.array_split(np.argsort(y), 6):
        streamed.partial_fit(X[block], y[block], sample_weight=weights[block])
        aw.save(streamed, tmp_path / "model.npz")
        streamed = aw.load(tmp_path / "model.npz")
    assert_same(streamed, expected)


def test_means_priors_and_directions_equal_the_weighted_textbook_ones():
    model = aw.SubspaceClassifier(2, center=True, whiten=False).fit(X, y, None, REAL).model_
    np.testing.assert_allclose(model.priors, np.bincount(y, REAL) / REAL.sum())
    for k in range(3):
        rows, weights = X[y == k], REAL[y == k]
        np.testing.assert_allclose(model.means[k], np.average(rows, axis=0, weights=weights))
        leading = np.linalg.eigh(np.cov(rows.T, aweights=weights))[1][:, -2:]
        assert aw.geometry.principal_angles(model.bases[k], leading).max() < 1e-8


def test_uneven_weights_leave_the_noise_estimate_nearly_unbiased():
    truth, found = random_model(1, (3, 3), n_features=200, noise=0.01).replace(priors=None), []
    for seed in range(20):
        weights = np.random.default_rng(seed).exponential(size=40)
        classifier = aw.SubspaceClassifier(3, center=True, whiten=False)
        found.append(classifier.fit(*truth.sample(40, seed), None, weights).noise_variance_)
    assert np.mean(found) == pytest.approx(0.01, rel=0.1)


def test_intervals_and_limits_count_rows():
    heavy = np.full(len(y), 1000)
    audit = aw.audit(aw.SubspaceClassifier().fit(X, y, None, heavy), NEW, NEW_LABELS)
    assert audit.cross_validated.n_groups == len(y)
    detector = aw.SubspaceNoveltyDetector().fit(X, sample_weight=heavy)
    assert detector.p_values(NEW + 99).min() == pytest.approx(1 / 151)


@pytest.mark.parametrize(
    ("value", "message"),
    [(-1, "is -1 at row 7"), (np.nan, "missing at row 7"), (None, "missing"), (np.inf, "is inf")],
)
@pytest.mark.parametrize("estimator", ALL, ids=repr)
def test_bad_weights_are_named(estimator, value, message):
    weights = [*[1] * 7, value, *[1] * 142]
    with pytest.raises(ValueError, match=message):
        clone(estimator).fit(X, y, sample_weight=weights)
    with pytest.raises(ValueError, match="weight of every row is zero"):
        clone(estimator).fit(X, y, sample_weight=np.zeros(150))


def test_a_missing_weight_of_pandas_is_named():
    weights = pd.Series([1, pd.NA] * 75, dtype=object)
    with pytest.raises(ValueError, match="missing at row 1"):
        aw.SubspaceClassifier().partial_fit(X, y, sample_weight=weights)


def test_weights_are_routed_through_a_pipeline():
    steps = aw.StandardNormalVariate(), clone(GIVEN[0])
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(*steps).fit(X, y, sample_weight=REAL)
    np.testing.assert_allclose(pipeline[-1].model_.priors, np.bincount(y, REAL) / REAL.sum())


@pytest.mark.parametrize(
    ("priors", "first", "grown", "dropped"),
    [
        ("uniform", [1 / 2, 1 / 2], [1 / 3] * 3, [1 / 2, 1 / 2]),
        ({2: 4, 0: 1, 1: 3}, [1 / 4, 3 / 4], [1 / 8, 3 / 8, 4 / 8], [3 / 7, 4 / 7]),
    ],
)
def test_priors_by_label_survive_new_and_dropped_classes(priors, first, grown, dropped, tmp_path):
    classifier = aw.SubspaceClassifier(priors=priors).fit(X[y < 2], y[y < 2])
    assert classifier.model_.priors == pytest.approx(first)
    aw.save(classifier, tmp_path / "model.npz")
    classifier = aw.load(tmp_path / "model.npz").partial_fit(X[y == 2], y[y == 2])
    assert (classifier.priors, classifier.model_.priors) == (priors, pytest.approx(grown))
    assert classifier.drop_classes([0]).model_.priors == pytest.approx(dropped)


def test_a_mapping_must_name_the_first_classes_and_gives_later_ones_its_mean():
    classifier = aw.SubspaceClassifier(priors={0: 1, 1: 3})
    with pytest.raises(ValueError, match="no weight for the class 2"):
        classifier.fit(X, y)
    classifier.fit(X[y < 2], y[y < 2])
    with pytest.warns(UserWarning, match="new class 2, so it gets their mean"):
        classifier.partial_fit(X[y == 2], y[y == 2])
    assert classifier.model_.priors == pytest.approx([1 / 6, 3 / 6, 2 / 6])


def test_a_list_of_priors_can_lose_a_class_but_not_gain_one(tmp_path):
    classifier = aw.SubspaceClassifier(priors=[0.2, 0.3, 0.5]).fit(X, y)
    with pytest.raises(ValueError, match='"uniform", or a mapping'):
        classifier.partial_fit(X[:5], [9] * 5)
    aw.save(classifier.drop_classes([1]), tmp_path / "model.npz")
    classifier = aw.load(tmp_path / "model.npz").partial_fit(X[y == 0] + 0.01, y[y == 0])
    assert classifier.model_.priors == pytest.approx([2 / 7, 5 / 7])
    # There are three classes again, but the list is not for these three.
    with pytest.raises(ValueError, match="no weight for the class 9"):
        classifier.partial_fit(X[:5], [9] * 5)
    classifier.set_params(priors=[0.1, 0.1, 0.8]).partial_fit(X[:5], [9] * 5)
    assert classifier.model_.priors == pytest.approx([0.1, 0.1, 0.8])


@pytest.mark.parametrize("priors", ["balanced", {0: -1, 1: 1, 2: 1}, {0: 0, 1: 0, 2: 0}, {}, [1]])
def test_bad_priors_are_refused(priors):
    with pytest.raises(ValueError, match="priors"):
        aw.SubspaceClassifier(priors=priors).fit(X, y)


@pytest.mark.skipif(
    sklearn.__version__.startswith("1.6."), reason="Its searches route no weights to any Pipeline."
)
def test_a_search_scores_with_routed_weights():
    pipeline = make_pipeline(aw.StandardNormalVariate(), clone(GIVEN[0]))
    with sklearn.config_context(enable_metadata_routing=True):
        search = GridSearchCV(pipeline, {"subspaceclassifier__rank": [1, 2]}, cv=3)
        scores = search.fit(X, y, sample_weight=REAL).cv_results_["mean_test_score"]
    assert np.isfinite(scores).all()


@pytest.mark.parametrize(
    "holder", [make_union, lambda one: make_column_transformer((one, slice(0, X.shape[1])))]
)
def test_a_nested_step_gets_the_weights(holder):
    step = holder(make_pipeline(StandardScaler(), Normalizer()))
    fitted = aw.SubspaceClassifier(1, transformer=step).fit(X, y, sample_weight=REAL).transformer_
    centre = np.average(X, axis=0, weights=REAL)
    by_hand = Normalizer().transform((X - centre) / np.sqrt(np.average((X - centre) ** 2, 0, REAL)))
    np.testing.assert_allclose(fitted.transform(X), by_hand)
