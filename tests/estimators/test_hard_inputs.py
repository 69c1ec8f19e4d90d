"""Small inputs that break peer libraries."""

import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from planted import dense_log_density, random_model
from sklearn.datasets import load_digits, load_iris

import anglewise as aw
from benchmarks.measure import run_alone

both = pytest.mark.parametrize("kind", [aw.SubspaceClassifier, aw.NearestSubspaceClassifier])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_class_exactly_on_a_line(rng):
    X = np.vstack([rng.normal(size=(300, 1)) * [1, 2], rng.normal([4, -2], size=(300, 2))])
    classifier = aw.SubspaceClassifier().fit(X, np.repeat([0, 1], 300))
    assert np.isfinite(classifier.decision_function(X)).all()
    assert (classifier.predict(X[:300]) == 0).all()


@both
def test_a_constant_column_changes_no_label(rng, kind):
    X, y = (
        rng.normal(size=(80, 3)) + np.repeat([[9, 0, 0], [0, 9, 0]], 40, axis=0),
        [0] * 40 + [1] * 40,
    )
    wider = np.column_stack([X, np.full(80, 7.0)])
    assert (kind().fit(wider, y).predict(wider) == kind().fit(X, y).predict(X)).all()


def test_far_more_features_than_rows():
    X, y = random_model(0, [3] * 5, n_features=2000, noise=1.0).replace(priors=None).sample(100)
    assert aw.SubspaceClassifier().fit(X, y).model_.ranks.tolist() == [3] * 5


@both
def test_a_class_of_one_row_wins_no_others(rng, kind):
    y = np.repeat([0, 1, 2], [40, 40, 1])
    X = rng.normal(size=(81, 6)) + 8 * np.eye(6)[y]
    assert (kind().fit(X, y).predict(X)[:80] == y[:80]).all()


@both
def test_one_class_points_to_the_detector(rng, kind):
    with pytest.raises(ValueError, match="SubspaceNoveltyDetector"):
        kind().fit(rng.normal(size=(9, 3)), ["a"] * 9)


def test_a_rank_beyond_the_rows_is_named(rng):
    X, y = rng.normal(size=(16, 30)), np.repeat(["a", "b"], 8)
    with pytest.warns(UserWarning, match="class 'a' has rank 7"):
        classifier = aw.SubspaceClassifier(10, center=True).fit(X, y)
    assert np.isfinite(classifier.predict_proba(X)).all()


def test_five_rows_leave_noise(rng):
    assert (
        aw.SubspaceClassifier().fit(rng.normal(size=(5, 100)), [0, 0, 1, 1, 1]).noise_variance_
        > 0.1
    )


@pytest.mark.parametrize("center", [False, True])
def test_the_noise_estimate_is_unbiased_with_few_rows(rng, center):
    signals = [rng.normal(size=(20, 5)) @ rng.normal(size=(5, 200)) for _ in range(2)]
    X = np.vstack(signals) + 0.05 * rng.normal(size=(40, 200))
    classifier = aw.SubspaceClassifier(5, center=center, whiten=False).fit(X, np.repeat([0, 1], 20))
    assert classifier.noise_variance_ == pytest.approx(0.0025, rel=0.06)


@pytest.mark.parametrize("whiten", [False, True])
def test_a_fitted_density_is_the_dense_gaussian(whiten):
    X, y = load_iris(return_X_y=True)
    classifier = aw.SubspaceClassifier(whiten=whiten).fit(X, y)
    expected = dense_log_density(classifier.model_, X)
    np.testing.assert_allclose(classifier.model_.log_density(X), expected, atol=1e-7)
    np.testing.assert_allclose(classifier.predict_proba(X).sum(axis=1), 1)


def test_float32_with_a_large_offset():
    X, y = random_model(0, n_features=30, means=0.3).sample(600)
    single = (X + 10_000).astype(np.float32)
    fits = [
        aw.SubspaceClassifier(center=True).fit(rows, y) for rows in (single, single.astype(float))
    ]
    assert aw.geometry.principal_angles(*(c.model_.bases[1] for c in fits)).max() < 1e-8
    assert (fits[0].predict(single) == fits[1].predict(single.astype(float))).all()
    assert fits[0].score(single, y) > 0.95


@both
def test_uint8_images_do_not_overflow(kind):
    X, y = load_digits(return_X_y=True)
    X, y = 15 * X[:300], y[:300]
    found = [kind().fit(rows, y).predict_proba(rows) for rows in (X.astype(np.uint8), X)]
    np.testing.assert_allclose(*found, atol=1e-9)


@both
@pytest.mark.parametrize("factor", [0.01, 1e-6, 1e6])
def test_the_unit_plays_no_part(kind, factor):
    X, y = load_iris(return_X_y=True)
    assert (kind().fit(factor * X, y).predict(factor * X) == kind().fit(X, y).predict(X)).all()


@pytest.mark.parametrize("shape", [(30, 20_000), (200_000, 64)])
def test_memory_is_in_proportion_to_the_data(rng, shape):
    X, y = rng.normal(size=shape), np.arange(shape[0]) % 3
    tracemalloc.start()
    aw.SubspaceClassifier(whiten=True).fit(X, y).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * X.nbytes + 100e6


def test_labels_that_look_like_missing_values_or_numbers(rng):
    y = np.repeat(["NA", "None", "nan", "01", "1"], 10)
    X = rng.normal(size=(50, 5)) + 20 * np.repeat(np.eye(5), 10, axis=0)
    assert aw.SubspaceClassifier().fit(X, y).predict(X).tolist() == y.tolist()


@pytest.mark.parametrize(("value", "name"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_the_first_bad_cell_is_named(value, name):
    X, y = load_iris(return_X_y=True)
    classifier = aw.SubspaceClassifier().fit(X, y)
    X[[14, 90], [2, 0]] = value
    for call in (
        classifier.predict,
        classifier.predict_proba,
        lambda rows: classifier.fit(rows, y),
    ):
        with pytest.raises(ValueError, match=f"{name} at row 14, column 2"):
            call(X)


def test_complex_rows_are_refused():
    X, y = load_iris(return_X_y=True)
    classifier = aw.SubspaceClassifier().fit(X, y)
    for call in (
        classifier.predict,
        classifier.model_.predict,
        lambda rows: classifier.fit(rows, y),
    ):
        with pytest.raises(ValueError, match="Complex"):
            call(X + 1j)


@pytest.mark.parametrize("factor", [1e-17, 1e-80, 1e80])
def test_extreme_units_change_no_verdict(rng, factor):
    X, y = random_model(0, (3, 3), n_features=20, noise=0.01).sample(300)
    new = X[200:] + np.linspace(0, 0.3, 100)[:, None] * rng.normal(size=(100, 20))

    def results(unit):
        rows, labels = unit * X[:200], y[:200]
        audit = aw.audit(aw.SubspaceClassifier().fit(rows, labels), unit * new, y[200:])
        return np.hstack(
            [
                aw.SubspaceNoveltyDetector().fit(rows, labels).score_samples(unit * new),
                abs(aw.TRAIT(2).fit(rows, labels).components_.ravel()),
                abs(aw.LRT(2).fit(rows, labels).components_.ravel()),
                [audit.drift_p_value, audit.drift.strangers.value, audit.per_class[0].change.shift],
            ]
        )

    np.testing.assert_allclose(results(factor), results(1), rtol=1e-5, atol=1e-9)


@pytest.mark.skipif(sys.platform != "linux", reason="The peak is read in the units of Linux.")
def test_memory_does_not_grow_with_the_square_of_the_classes(rng, cli):
    y = np.repeat(np.arange(10_001), 2)
    X = 100 * rng.normal(size=(10_001, 4))[y] + rng.normal(size=(len(y), 4))
    np.savez("rows.npz", X=X, y=y)
    np.save("new.npy", X[:5000])
    for command in (
        ["fit", "rows.npz", "-o", "model", "--rank", 0, "--center", "--no-whiten"],
        ["predict", "model", "new.npy", "-o", "classes.csv"],
    ):
        # A number for each pair of classes would take 800 MB, beside 200 MB for the libraries.
        assert run_alone("-m", "anglewise", *command)[1] < 600
    predicted = pd.read_csv("classes.csv")["predicted"]
    assert (predicted == y[:5000]).mean() > 0.95
    assert "up to 10,000 classes" in cli("audit", "model", "rows.npz", status=2).err
