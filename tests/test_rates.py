"""A small, seeded part of benchmarks/rates.py. Its limits allow for the error of so few draws."""

from functools import partial

import numpy as np
import pytest
import real_data

import anglewise as aw
from benchmarks import rate_cells as cells

CLASSIFIER, DETECTOR = aw.SubspaceClassifier, aw.SubspaceNoveltyDetector
N_DRAWS = 10
CASES = [
    ("one with 2× the noise", CLASSIFIER),
    ("one with 5× the noise", CLASSIFIER),
    ("the same, other shares", CLASSIFIER),
    ("heavy tails", CLASSIFIER),
    ("unnamed replicates", CLASSIFIER),
    ("an update with classes", CLASSIFIER),
    ("5 classes of 3", CLASSIFIER),
    ("20 classes of 2", CLASSIFIER),
    ("one with 2× the noise", DETECTOR),
    ("the same, other shares", DETECTOR),
    ("20 classes of 2", DETECTOR),
]


def assert_rates_hold(found):
    """A figure that a cell does not have is NaN, and so never beyond a limit."""
    assert found["all rows rejected"] <= 9
    assert not found["worst class rejected"] > 10.5
    assert not found["worst class covered"] < 83
    assert round(found["drift alarms"] / 100 * N_DRAWS) <= 1
    assert not found["printed less fresh"] > 8


@pytest.mark.parametrize(
    ("name", "estimator"), CASES, ids=lambda one: getattr(one, "__name__", one)
)
def test_planted_cells(name, estimator):
    assert_rates_hold(cells.rates(estimator, cells.PLANTED[name], N_DRAWS))


@pytest.mark.parametrize("name", cells.ONE_CLASS)
def test_one_class(name):
    assert_rates_hold(cells.rates(DETECTOR, cells.ONE_CLASS[name], N_DRAWS))


@pytest.mark.parametrize(("name", "label"), [("purées", "Strawberry"), ("gas", 1)])
def test_halves_of_a_real_class_with_heavy_tails(name, label):
    X, y = real_data.load(name)
    halves = partial(cells.halved, X=X[y == label], labels=y[y == label])
    assert_rates_hold(cells.rates(DETECTOR, halves, N_DRAWS))


def test_a_noisy_class_among_forty_gets_the_benefit_of_the_doubt():
    cell = partial(cells.planted, counts=(20,) * 40, fresh=[1] * 39 + [300], last_noise=2)
    rejected = []
    for draw in map(cell, range(6)):
        detector = cells.fitted(DETECTOR(), draw)
        rejected.append(np.mean(detector.predict(draw.X[draw.y == 39]) == -1))
    assert np.mean(rejected) < 0.115


@pytest.mark.parametrize("estimator", [CLASSIFIER, DETECTOR])
@pytest.mark.parametrize("seed", [0, 3])
def test_means_in_wide_white_noise_keep_the_rate_also_on_training_rows(estimator, seed):
    """The classifier takes lines through the origin, along which foreign rows are nearest."""
    rng = np.random.default_rng(seed)
    y = np.arange(690) % 3
    X = rng.normal(size=(690, 500)) + 0.5 * rng.normal(size=(3, 500))[y]
    rejected = estimator().fit(X[:90], y[:90]).novelty_p_value(X) <= 0.05
    assert max(rejected[:90].mean(), rejected[90:].mean()) < 0.1


def test_a_large_class_rejects_rows_that_lie_far_out_within_its_subspace():
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(3, 100))
    X, far = (scale * rng.normal(size=(2000, 3)) @ factors for scale in (1, 2.5))
    detector = DETECTOR().fit(X + rng.normal(size=X.shape))
    assert np.mean(detector.predict(far + rng.normal(size=far.shape)) == -1) > 0.4


def test_an_update_with_twins_of_the_old_classes_prints_what_it_scores():
    rng = np.random.default_rng(0)
    means = 2 * rng.normal(size=(4, 20))

    def draw(labels, count):
        y = np.repeat(labels, count)
        return means[y % 4] + rng.normal(size=(len(y), 20)), y

    classifier = CLASSIFIER().fit(*draw(range(4), 200)).partial_fit(*draw(range(4, 8), 200))
    X, y = draw(range(8), 300)
    assert classifier.cross_validation_.accuracy == pytest.approx(classifier.score(X, y), abs=0.08)
    assert aw.audit(classifier, X, y).outcome != "worse"
    assert classifier.predict_set(X, 0.1)[np.arange(len(y)), y].mean() > 0.85
