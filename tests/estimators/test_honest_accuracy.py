"""The printed accuracy is not flattered by the choice of settings."""

from pathlib import Path

import numpy as np
import pytest
from planted import random_model

import anglewise as aw
from anglewise.estimators import FittedModel

FAULTS = Path(__file__).parents[1] / "faults"


def test_pure_noise_is_at_chance_on_average():
    rng, y = np.random.default_rng(0), np.arange(30) % 2
    fits = [aw.SubspaceClassifier().fit(rng.normal(size=(30, 40)), y) for _ in range(50)]
    # The mean of 50 fits has a standard error of about 1.5 points.
    assert np.mean([fit.cross_validation_.accuracy for fit in fits]) == pytest.approx(0.5, abs=0.04)


def test_the_fit_says_when_the_data_show_no_signal(cli):
    assert "no signal" in cli("fit", FAULTS / "pure-noise.csv", "-o", "m").out.replace(" \n", " ")
    assert "signal" not in cli("fit", FAULTS / "blank-train.csv", "-o", "m").out


def test_at_given_settings_it_is_the_plain_count():
    X, y = random_model(0, noise=2.0).sample(200)
    classifier = aw.SubspaceClassifier(2, center=False, whiten=False, calibrate=True).fit(X, y)
    found = classifier.cross_validation_
    assert found.accuracy == pytest.approx((found.predicted == y[found.rows]).mean())
    assert found.majority_accuracy == pytest.approx(np.bincount(y).max() / 200)


def test_the_audit_and_the_model_file_have_the_same_figure(tmp_path):
    true = random_model(0, noise=4.0)
    X, y = true.sample(60)
    classifier = aw.SubspaceClassifier().fit(X, y)
    found = classifier.cross_validation_
    assert found.accuracy < (found.predicted == y[found.rows]).mean()
    aw.save(classifier, tmp_path / "model.npz")
    baseline = aw.audit(aw.load(tmp_path / "model.npz"), *true.sample(50, 1)).cross_validated
    assert baseline.value == pytest.approx(1 - found.accuracy)


def test_copies_of_a_row_are_held_out_together():
    X, y = np.random.default_rng(0).normal(size=(60, 100)), np.arange(60) % 2
    thrice = aw.SubspaceClassifier().fit(np.tile(X, (3, 1)), np.tile(y, 3))
    assert thrice.cross_validation_.accuracy < 0.65


@pytest.mark.parametrize("scans", [11, 32, np.arange(40) % 25 + 1], ids=["11", "32", "1 to 25"])
def test_many_unnamed_scans_of_each_sample_are_held_out_together(scans):
    rng = np.random.default_rng(0)
    samples = np.repeat(np.arange(40), scans)
    X = rng.normal(size=(40, 100))[samples] + 0.1 * rng.normal(size=(len(samples), 100))
    classifier = aw.SubspaceClassifier().fit(X, samples % 2)
    assert FittedModel(classifier).linear.sample_counts.tolist() == [20, 20]
    assert classifier.cross_validation_.accuracy < 0.7


@pytest.mark.parametrize(
    ("n_clumps", "size", "n_classes", "n_features"),
    [(12, 30, 3, 50), (30, 15, 30, 50), (30, 15, 3, 2)],
    ids=["a few forms of each class", "tight classes with wrong labels", "blobs in a plane"],
)
def test_other_clumps_are_not_taken_for_scans(n_clumps, size, n_classes, n_features):
    rng = np.random.default_rng(0)
    clumps = np.repeat(np.arange(n_clumps), size)
    X = rng.normal(size=(n_clumps, n_features))[clumps]
    X += 0.02 * rng.normal(size=X.shape)
    y = clumps % n_classes
    if n_classes == n_clumps:
        y[::size] = np.roll(y[::size], 1)
    fitted = FittedModel(aw.SubspaceClassifier().fit(X, y))
    assert fitted.linear.sample_counts.sum() > 0.95 * len(y)


def test_an_update_with_the_same_rows_warns_and_keeps_the_accuracy():
    X, y = np.random.default_rng(0).normal(size=(60, 100)), np.arange(60) % 2
    classifier = aw.SubspaceClassifier().fit(X, y)
    before = classifier.cross_validation_.accuracy
    with pytest.warns(UserWarning, match="already had at least 60 of these rows"):
        after = classifier.partial_fit(X, y).cross_validation_
    assert (after.accuracy, after.n_rows) == (before, 60)


@pytest.mark.parametrize(("gap", "no_signal"), [(0, True), (2, False)])
def test_balanced_classes_need_not_beat_the_largest_to_show_a_signal(cli, gap, no_signal):
    y = np.arange(600) % 10 == 0
    X = np.random.default_rng(0).normal(size=(600, 4)) + gap * np.outer(y, [1, 0, 0, 0])
    np.savetxt("rows.csv", np.c_[X, y], "%g", ",", header="a,b,c,d,label", comments="")
    printed = " ".join(cli("fit", "rows.csv", "--balanced", "-o", "m").out.split())
    assert "Priors: equal" in printed
    assert ("no signal" in printed) == no_signal
