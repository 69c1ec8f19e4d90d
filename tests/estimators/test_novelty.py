"""One p-value a row: it is calibrated, and it catches strangers however many the classes are."""

import numpy as np
import pandas as pd
import pytest
import real_data
from planted import random_model
from sklearn.datasets import load_digits
from sklearn.pipeline import make_pipeline

import anglewise as aw
from examples.public_data import data_file

ESTIMATORS = [
    aw.SubspaceClassifier(),
    aw.NearestSubspaceClassifier(),
    aw.SemiSupervisedSubspaceClassifier(),
    aw.SubspaceNoveltyDetector(),
]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda one: type(one).__name__)
def test_p_values_of_fresh_rows_are_uniform_and_those_of_a_new_class_small(estimator):
    X, y = random_model(0, [3] * 5, n_features=30, means=1).replace(priors=None).sample(4000)
    known, training = y < 4, np.arange(len(y)) < 1000
    p_values = estimator.fit(X[known & training], y[known & training]).novelty_p_value(X)
    for rate in (0.01, 0.05, 0.3):
        # The limit comes from 800 held-out rows, and is tried on 2,400.
        deviation = np.sqrt(rate * (1 - rate) * (1 / 800 + 1 / 2400))
        found = (p_values[known & ~training] <= rate).mean()
        assert found == pytest.approx(rate, abs=2.4 * deviation)
    assert p_values[~known].max() < 0.01


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda one: type(one).__name__)
def test_blank_rows_are_rejected_though_they_lie_in_every_subspace(estimator):
    X, y = random_model(0, [6] * 3, n_features=40, noise=0.01).replace(priors=None).sample(150)
    blanks = np.vstack([np.zeros(40), np.full(40, 0.01), X[:5] / 1000])
    assert estimator.fit(X, y).novelty_p_value(blanks).max() < 0.01


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda one: type(one).__name__)
def test_two_blank_training_rows_do_not_make_blanks_ordinary(estimator):
    X, y = random_model(0, [6] * 3, n_features=40, noise=0.01).replace(priors=None).sample(150)
    X[:2] = 0
    assert estimator.fit(X, y).novelty_p_value([X[0], X[5] / 1000]).max() < 0.02
    assert {0, 1} <= set(getattr(estimator, "outliers_", [0, 1]))


def test_a_small_class_of_blanks_is_no_stranger():
    X, y = random_model(0, [6] * 3, n_features=40, noise=0.01).replace(priors=None).sample(1000)
    background = np.random.default_rng(0).normal(size=(30, 40)) / 1000
    X[:15], y[:15] = background[:15], 3
    assert aw.SubspaceClassifier().fit(X, y).novelty_p_value(background[15:]).min() > 0.05


def test_copies_of_the_training_rows_do_not_narrow_the_limit():
    X, y = load_digits(return_X_y=True)
    accepted = []
    for seed in range(8):
        train, fresh = np.split(np.random.default_rng(seed).permutation(X[y == 3]), [30])
        detector = aw.SubspaceNoveltyDetector().fit(np.vstack([train, train]))
        accepted.append(np.mean(detector.predict(fresh) == 1))
    assert np.mean(accepted) > 0.88


def test_a_p_value_does_not_depend_on_the_batch_or_on_the_unit():
    true = random_model(1, means=1)
    (X, y), fresh = true.sample(200), true.sample(20, 1)[0]
    classifier = aw.SubspaceClassifier().fit(X, y)
    together = classifier.novelty_p_value(fresh)
    assert [classifier.novelty_p_value([row])[0] for row in fresh] == pytest.approx(together)
    tiny = aw.SubspaceClassifier().fit(X * 1e-9, y)
    assert tiny.novelty_p_value(fresh * 1e-9) == pytest.approx(together, abs=1e-4)


def test_a_fit_without_held_out_rows_says_how_to_get_them():
    X, y = random_model(0).sample(100)
    with pytest.raises(ValueError, match="calibrate=True"):
        aw.SubspaceClassifier(2, center=False, whiten=False).fit(X, y).novelty_p_value(X)


def test_queries_out_of_scope_are_rejected_among_150_classes():
    X, y, training = real_data.queries("clinc150")
    known = y >= 0
    classifier = aw.SubspaceClassifier().fit(X[known & training], y[known & training])
    rejected = classifier.novelty_p_value(X) <= 0.05
    assert rejected[~known].mean() > 0.8
    assert rejected[known & ~training].mean() < 0.08


def test_turkey_is_rejected_far_more_often_than_chance():
    table = pd.read_csv(data_file("spectra/Fresh_meats.csv"))
    X, turkey = table.iloc[:, 4:].to_numpy(), (table["meat"] == "Turkey").to_numpy()
    groups = table.groupby(["meat", "supplier", "sample"]).ngroup()[~turkey]
    pipeline = make_pipeline(aw.StandardNormalVariate(), aw.SubspaceClassifier())
    pipeline.fit(X[~turkey], table["meat"][~turkey], subspaceclassifier__groups=groups)
    # The two are alike, and the limit of 20 chickens is wide. Chance would reject 5%.
    assert (pipeline[-1].novelty_p_value(pipeline[0].transform(X[turkey])) <= 0.05).mean() > 0.25


def test_a_class_with_a_far_form_of_its_own_keeps_its_false_alarm_rate():
    X, y = real_data.load("purées")
    alarms = []
    for seed in range(10):
        train, fresh = np.split(
            np.random.default_rng(seed).permutation(X[y == "Strawberry"]), [200]
        )
        alarms.append(np.mean(aw.SubspaceNoveltyDetector().fit(train).predict(fresh) == -1))
    # The mean of 10 runs has a standard error of about a point.
    assert np.mean(alarms) < 0.08
