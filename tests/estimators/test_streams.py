import pickle

import numpy as np
import pytest
import real_data
from planted import random_model
from sklearn.base import clone

import anglewise as aw

GIVEN = [
    aw.SubspaceClassifier(2, center=False, whiten=False),
    aw.SubspaceClassifier(2, center=True, whiten=True, shrinkage=0.1, standardize=True),
    aw.NearestSubspaceClassifier(2, center=True),
]


@pytest.fixture
def rows():
    X, y = random_model(0, (2, 2, 2, 2), n_features=12, noise=0.5, means=0.5).sample(3000)
    return X + 100, y


@pytest.fixture
def small_sample(monkeypatch):
    monkeypatch.setattr("anglewise.samples._sample.SAMPLE_ROWS", 1000)


def streamed(estimator, X, y, n_blocks=7):
    for block in np.array_split(np.arange(len(y)), n_blocks):
        estimator.partial_fit(X[block], y[block])
    return estimator


def assert_same(found, expected, X):
    assert found.classes_.tolist() == expected.classes_.tolist()
    np.testing.assert_allclose(found.predict_proba(X), expected.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize("estimator", GIVEN)
@pytest.mark.parametrize("by_class", [False, True])
def test_blocks_in_any_order_give_the_model_of_one_fit(rows, estimator, by_class):
    X, y = rows
    order = np.argsort(-y) if by_class else np.arange(len(y))
    assert_same(streamed(clone(estimator), X[order], y[order]), clone(estimator).fit(X, y), X)


@pytest.mark.parametrize("estimator", GIVEN)
def test_a_dropped_class_leaves_no_trace(rows, estimator):
    X, y = rows
    expected = clone(estimator).fit(X[y != 1], y[y != 1])
    assert_same(streamed(clone(estimator), X, y).drop_classes(1), expected, X)
    again = clone(estimator).fit(X, y).drop_classes([1])
    assert_same(again, expected, X)
    assert_same(again.partial_fit(X[y == 1], y[y == 1]), clone(estimator).fit(X, y), X)


@pytest.mark.parametrize("estimator", GIVEN)
@pytest.mark.parametrize("n_first_classes", [1, 2])
def test_a_saved_model_goes_on(rows, estimator, n_first_classes, tmp_path):
    X, y = rows
    first = (y < n_first_classes) & (np.arange(len(y)) < 2000)
    aw.save(clone(estimator).partial_fit(X[first], y[first]), tmp_path / "model.npz")
    resumed = aw.load(tmp_path / "model.npz").partial_fit(X[~first], y[~first])
    assert_same(resumed, clone(estimator).fit(X, y), X)


def test_single_rows_from_one_reused_buffer(rows):
    X, y = rows[0][:200], rows[1][:200]
    estimator, buffer = clone(GIVEN[1]), np.empty((1, 12))
    for row, label in zip(X, y, strict=True):
        buffer[:] = row
        estimator.partial_fit(buffer, [label])
    assert_same(estimator, clone(GIVEN[1]).fit(X, y), X)


@pytest.mark.parametrize("estimator", [*GIVEN, aw.SubspaceClassifier()])
def test_one_row_is_a_model_and_listed_classes_wait_for_theirs(estimator):
    fitted = clone(estimator).partial_fit([[1.0, 2.0, 3.0]], ["b"], classes=["a", "b"])
    assert fitted.predict([[0, 0, 1]]).tolist() == ["b"]
    assert fitted.predict_proba([[0, 0, 1]]).tolist() == [[0, 1]]


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (np.ones((2, 11)), [0, 9], "11 features"),
        (np.full((2, 12), np.nan), [0, 9], "NaN at row 0"),
        (np.ones((2, 12)), [0], "inconsistent"),
        (np.ones((2, 12)), ["a", "b"], "mix text"),
    ],
)
def test_a_refused_block_changes_nothing(rows, X, y, message):
    estimator = streamed(clone(GIVEN[1]), *rows)
    with pytest.raises(ValueError, match=message):
        estimator.partial_fit(X, y)
    assert_same(estimator, clone(GIVEN[1]).fit(*rows), rows[0])


@pytest.mark.parametrize(("labels", "message"), [(7, "no class 7"), ([0, 1, 2, 3], "every class")])
def test_a_refused_drop_changes_nothing(rows, labels, message):
    estimator = clone(GIVEN[0]).fit(*rows)
    with pytest.raises(ValueError, match=message):
        estimator.drop_classes(labels)
    assert estimator.classes_.tolist() == [0, 1, 2, 3]


def test_the_state_does_not_grow_with_the_rows(small_sample):
    model, estimator, sizes = random_model(1, n_features=100), aw.SubspaceClassifier(), []
    for seed in range(12):
        sizes.append(len(pickle.dumps(estimator.partial_fit(*model.sample(2000, seed)))))
    assert sizes[-1] < 1.05 * sizes[1]


def test_open_settings_are_chosen_from_a_sample_of_sorted_rows(small_sample):
    truth = random_model(3, (4, 4, 4), n_features=30, noise=6.0)
    (X, y), (new, labels) = truth.sample(6000), truth.sample(6000, 1)
    estimator = streamed(aw.SubspaceClassifier(), X[np.argsort(y)], np.sort(y), 12)
    best = np.mean(truth.predict(new) == labels)
    assert estimator.score(new, labels) > best - 0.01
    assert estimator.cross_validation_.accuracy == pytest.approx(best, abs=0.03)
    assert estimator.predict_proba(new).max(axis=1).mean() == pytest.approx(best, abs=0.03)
    assert aw.audit(estimator, new).drift.alarm is False


def test_an_updated_model_keeps_its_settings_and_can_be_audited():
    X, y = real_data.load("digits")
    early, test = (y < 6) & (np.arange(len(y)) % 2 == 0), slice(1, None, 2)
    estimator = aw.SubspaceClassifier().fit(X[early], y[early])
    rank = estimator.rank_
    for label in range(6, 10):
        estimator.partial_fit(X[::2][y[::2] == label], y[::2][y[::2] == label])
    result = aw.audit(estimator, X[test], y[test])
    assert (estimator.rank_, result.outcome) == (rank, "holds")
    assert result.observed_error < 0.04


def test_groups_that_span_blocks_stay_out_of_each_others_folds():
    rng = np.random.default_rng(0)
    groups = np.tile(np.arange(60), 3)
    X, y = rng.normal(size=(60, 40))[groups] + 0.01 * rng.normal(size=(180, 40)), groups % 2
    estimator = aw.SubspaceClassifier()
    for block in np.split(np.arange(180), 3):
        estimator.partial_fit(X[block], y[block], groups=groups[block])
    assert estimator.cross_validation_.accuracy < 0.75


@pytest.mark.parametrize("name", ["USPS", "purées"])
def test_sketches_of_real_classes_lose_next_to_nothing(name):
    X, y = real_data.load(name)
    given = aw.SubspaceClassifier(8, center=True, whiten=True, shrinkage=0.01, standardize=False)
    order = np.argsort(y)
    stream = streamed(clone(given), X[order], y[order], 20)
    assert np.mean(stream.predict(X) == given.fit(X, y).predict(X)) > 0.995
