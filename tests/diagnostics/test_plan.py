from functools import partial

import numpy as np
import pytest
from planted import random_model
from sklearn.dummy import DummyClassifier
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

import anglewise as aw
from anglewise.diagnostics.planning._forecast import Curves

plan_labels = partial(aw.plan_labels, n_jobs=1)


def blobs(n_per_class, seed, distance=0.22, n_features=300):
    rng, y = np.random.default_rng(seed), np.repeat(np.arange(8), n_per_class)
    means = distance * np.random.default_rng(0).normal(size=(8, n_features))
    return means[y] + rng.normal(size=(len(y), n_features)), y


def test_a_planted_power_law_is_recovered():
    rng, sizes = np.random.default_rng(0), np.array([2, 3, 4, 7, 10])
    wrong = (rng.random(20_000) < 0.5 * sizes[:, None] ** -0.8).astype(float)
    curves = Curves.of(sizes, wrong, np.arange(20_000), rng)
    estimates, low, high = curves.quantiles(np.array([3, 10, 40]))
    assert estimates[:2] == pytest.approx(0.5 * np.array([3, 10]) ** -0.8, rel=0.05)
    assert low[2] < estimates[2] < 0.5 * 40**-0.8 < high[2]


def test_the_forecast_covers_what_more_labels_give():
    plan = plan_labels(*blobs(12, 1), target_error=0.15, estimator=NearestCentroid())
    error = 1 - NearestCentroid().fit(*blobs(24, 2)).score(*blobs(400, 3))
    assert plan.forecast(24).low <= error <= plan.forecast(24).high
    assert plan.status == "forecast"
    assert plan.forecast(plan.labels_per_class).estimate <= 0.15
    assert plan.forecast(plan.labels_per_class - 1).estimate > 0.15
    assert plan.labels_low <= plan.labels_per_class


@pytest.mark.parametrize(
    ("data", "target", "status"),
    [
        (blobs(12, 1, distance=1), 0.05, "reached"),
        (blobs(12, 1), 1e-5, "too far to forecast"),
        (blobs(60, 1, distance=1, n_features=2), 0.05, "not reachable"),
    ],
)
def test_the_status_tells_the_truth(data, target, status):
    plan = plan_labels(*data, target_error=target, estimator=NearestCentroid())
    assert plan.status == status
    assert (plan.labels_per_class is None) == (status != "reached")


def test_the_users_estimator_is_the_one_planned_for():
    plan = plan_labels(
        *blobs(8, 1, distance=2), estimator=make_pipeline(Normalizer(), DummyClassifier())
    )
    assert plan.errors == pytest.approx(7 / 8)


def test_the_budget_counts_groups_and_keeps_them_whole():
    X, y = blobs(6, 1, distance=0)
    copies = np.repeat(np.arange(48), 3)
    plan = plan_labels(X[copies], y[copies], groups=copies, estimator=KNeighborsClassifier(1))
    assert (plan.pilot_size, plan.grouped) == (6, True)
    assert plan.errors.min() > 0.7


def test_the_classes_that_are_hard_to_learn_gain_most():
    X, y = blobs(12, 1)
    X += 15 * np.eye(8, 300)[y] * np.isin(y, [2, 5], invert=True)[:, None]
    assert {gain.label for gain in plan_labels(X, y, estimator=NearestCentroid()).gains[:2]} == {
        2,
        5,
    }


def test_the_papers_criterion_begins_to_hold_at_the_rank():
    X, y = random_model(0, (4, 4, 4), n_features=12, noise=1e-8).replace(priors=None).sample(50)
    criterion = plan_labels(X, y, estimator=aw.NearestSubspaceClassifier(4)).criterion
    assert criterion.certified[0] == 0
    assert criterion.labels_to_certify == min(size for size in criterion.sizes if size >= 4)
    assert criterion.labels_for_no_error <= criterion.labels_to_certify


def test_processes_give_the_same_plan():
    pilot, estimator = blobs(5, 1, 1, 10), aw.SubspaceClassifier(whiten=False)
    both = [aw.plan_labels(*pilot, estimator=estimator, n_jobs=n_jobs) for n_jobs in (1, 2)]
    assert str(both[0]) == str(both[1])


def test_too_small_a_pilot_says_how_much_is_needed():
    with pytest.raises(ValueError, match=r"at least 4 labelled rows a class.*Class 0 has 3"):
        plan_labels(*blobs(3, 1))
    with pytest.raises(ValueError, match=r"0\.05 for 5%"):
        plan_labels(*blobs(9, 1), target_error=5)
