"""`FeatureSelector` and `feature_importances_`."""

from itertools import combinations, islice

import numpy as np
import pandas as pd
import pytest
from planted import covariances, random_model
from scipy.linalg import fractional_matrix_power
from sklearn.decomposition import PCA
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.preprocessing import PolynomialFeatures

import anglewise as aw
from anglewise.estimators._importance import _divergence_terms
from anglewise.fitting import _selection
from anglewise.samples import Rows


def spectra(seed=0, n_rows=90):
    """Broad baselines hide a narrow peak at 20 in class 1, and one at 45 in class 2."""
    rng = np.random.default_rng(seed)
    axis = np.arange(60)
    y = np.arange(n_rows) % 3
    X = 10 * rng.normal(size=(n_rows, 3)) @ np.cos(np.outer(range(3), axis) * np.pi / 60)
    peaks = 4 * np.exp(-((axis - np.array([[-99], [20], [45]])) ** 2) / 2)
    return X + peaks[y] + rng.normal(size=X.shape), y


@pytest.mark.parametrize("width", [1, 3])
def test_each_band_lowers_the_dense_bound_most(width):
    X, y = random_model(2, (2, 3, 1), n_features=18, noise=1, means=0.3).sample(120)
    classes = _selection._classes_of(Rows.of(X, y))
    covariance = 0.7 * classes.deviations.T @ classes.deviations
    np.fill_diagonal(covariance, 1)

    def bound(columns):
        precision = np.linalg.inv(covariance[np.ix_(columns, columns)])
        total = 0
        for pair in map(list, combinations(range(3), 2)):
            (gap,) = np.diff(classes.means[pair][:, columns], axis=0)
            total += np.sqrt(classes.priors[pair].prod()) * np.exp(-gap @ precision @ gap / 8)
        return total

    chosen = []
    path = _selection._path(classes, 0.3, width, np.ones(19 - width, bool), X[:0])
    for start, _ in islice(path, 3):
        bands = [list(range(k, k + width)) for k in range(19 - width)]
        free = [band for band in bands if not set(band) & set(chosen)]
        best = min(free, key=lambda band: bound(chosen + band))
        assert best[0] == start
        chosen += best


def test_auto_takes_the_peaks_and_a_few_columns_for_the_baseline():
    X, y = spectra()
    selector = aw.FeatureSelector().fit(X, y)
    assert {20, 45} <= set(selector.order_)
    assert len(selector.order_) <= 20
    assert selector.frequencies_[[20, 45]].min() >= 0.8
    np.testing.assert_array_equal(selector.transform(X), X[:, np.sort(selector.order_)])
    classifier = aw.SubspaceClassifier(transformer=selector).fit(X, y)
    assert classifier.score(*spectra(1, 600)) > 0.85


def test_units_and_the_order_of_the_rows_change_nothing():
    X, y = spectra()
    order = aw.FeatureSelector(4).fit(X, y).order_
    for unit in (1e-6, 1e6):
        assert (aw.FeatureSelector(4).fit(unit * X[::-1], y[::-1]).order_ == order).all()


def test_no_band_crosses_a_hole():
    X, y = spectra()
    axis = 1000 + np.arange(60) + 300 * (np.arange(60) >= 20)
    bands = aw.FeatureSelector(2, 5).fit(pd.DataFrame(X, columns=axis), y).order_.reshape(2, 5)
    assert (np.diff(axis[bands]) == 1).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((0,), "from 1 up"), ((61,), "cannot be chosen"), ((2, 0), "width"), ((6, 10), "room for")],
)
def test_impossible_requests(arguments, message):
    with pytest.raises(ValueError, match=message):
        aw.FeatureSelector(*arguments).fit(*spectra())


def test_selecting_in_pure_noise_prints_chance():
    printed = []
    for seed in range(6):
        X = np.random.default_rng(seed).normal(size=(40, 100))
        classifier = aw.SubspaceClassifier(0, center=True, whiten=False, calibrate=True)
        classifier.set_params(transformer=aw.FeatureSelector(3)).fit(X, np.arange(40) % 2)
        printed.append(classifier.cross_validation_.accuracy)
    assert 0.38 < np.mean(printed) < 0.6


@pytest.mark.parametrize("seed", range(3))
def test_the_terms_sum_to_the_symmetric_divergence(seed):
    model = random_model(seed, (2, 3), n_features=9, means=1.0)
    first, second = covariances(model)
    gap = model.means[0] - model.means[1]
    inverses = np.linalg.inv(first), np.linalg.inv(second)
    twice = np.trace(first @ inverses[1] + second @ inverses[0]) - 18 + gap @ sum(inverses) @ gap
    assert np.square(_divergence_terms(model, 0, 1)).sum() == pytest.approx(twice)


def test_with_one_covariance_they_are_the_correlation_adjusted_scores():
    X, y = spectra()
    X, y = X[y < 2], y[y < 2]
    settings = {"center": True, "whiten": True, "shrinkage": 0.1, "standardize": False}
    means = np.array([X[y == code].mean(axis=0) for code in range(2)])
    pooled = np.cov((X - means[y]).T)
    shrunk = 0.9 * pooled + 0.1 * np.trace(pooled) / 60 * np.eye(60)
    scores = fractional_matrix_power(shrunk, -0.5) @ (means[0] - means[1])
    found = aw.SubspaceClassifier(0, **settings).fit(X, y).feature_importances_
    np.testing.assert_allclose(found, scores**2 / (scores @ scores), atol=1e-8)


@pytest.mark.parametrize("step", [None, PCA(40), aw.FeatureSelector(8), aw.StandardNormalVariate()])
def test_the_peaks_are_the_most_important_through_any_step(step):
    shares = aw.SubspaceClassifier(transformer=step).fit(*spectra()).feature_importances_
    assert shares.shape == (60,)
    assert shares.sum() == pytest.approx(1)
    assert set(np.argsort(-shares)[:2]) == {20, 45}


def test_classes_that_differ_only_in_their_subspaces():
    model = aw.SubspaceModel([np.eye(10)[:, [0, 3]], np.eye(10)[:, [0, 7]]], [[9, 4]] * 2, 0.1)
    shares = aw.SubspaceClassifier().fit(*model.sample(300)).feature_importances_
    assert shares[[3, 7]].sum() > 0.9


def test_scikit_learn_selects_by_them():
    X, y = spectra()
    classifier = aw.SubspaceClassifier(0, center=True, whiten=True, shrinkage=0.01)
    for selector in (
        RFE(classifier, n_features_to_select=10, step=10),
        SelectFromModel(classifier),
    ):
        assert selector.fit(X, y).get_support()[[20, 45]].all()


def test_a_step_that_cannot_be_traced_leaves_none():
    X, y = spectra()
    classifier = aw.SubspaceClassifier(1, transformer=PolynomialFeatures()).fit(X[:, :4], y)
    assert not hasattr(classifier, "feature_importances_")
    with pytest.raises(ValueError, match="PolynomialFeatures"):
        aw.plots.importance(classifier)
