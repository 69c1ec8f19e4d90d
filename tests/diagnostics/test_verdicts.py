"""Alarms fire when they should, and no verdict is calmer than the figures under it."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import real_data
from planted import random_model

import anglewise as aw
from examples.public_data import data_file

FAULTS = Path(__file__).parents[1] / "faults"


def words(record):
    return " ".join(record.details.split())


@pytest.fixture(scope="module")
def olive():
    """A classifier of olive oils, and the test rows with their labels."""
    train, test = (
        pd.read_csv(data_file(f"tables/olive_{part}.csv"), sep=";", keep_default_na=False)
        for part in ("training", "test")
    )
    labels = train.pop("Category")
    return aw.SubspaceClassifier().fit(train, labels), test.iloc[:, 1:], test["Category"]


@pytest.mark.parametrize("options", [(), ("--preprocess", "snv")])
def test_blank_scans_are_rejected_and_raise_the_alarm(cli, options):
    cli("fit", FAULTS / "blank-train.csv", "-o", "m", *options)
    scans = FAULTS / "blank-scans.csv"
    assert set(cli("predict", "m", scans, "--reject", 0.05).table["rejected"]) == {"True"}
    assert json.loads(cli("audit", "m", scans, "--no-label", "--json").out)["drift"]["alarm"]


def test_a_tenth_of_strangers_raises_the_alarm():
    X, y = random_model(0, [3] * 5, n_features=30, means=1).replace(priors=None).sample(1200)
    known, strangers = X[y < 4], X[y == 4]
    classifier = aw.SubspaceClassifier().fit(known[:200], y[y < 4][:200])
    assert not aw.audit(classifier, known[200:700]).drift.alarm
    assert aw.audit(classifier, np.vstack([known[200:650], strangers[:50]])).drift.alarm


def test_one_class_of_twenty_that_moves_raises_the_alarm():
    true = random_model(0, [2] * 20, n_features=30, means=1).replace(priors=None)
    classifier, (X, y) = aw.SubspaceClassifier().fit(*true.sample(800)), true.sample(800, 1)
    slight, clear = (aw.audit(classifier, X + step * (y == 7)[:, None]) for step in (0.3, 0.5))
    assert (clear.drift.alarm, clear.drift.classes[0].label) == (True, 7)
    assert slight.drift.classes[0].label == 7
    assert "No drift was found" not in words(slight)


def test_every_seventh_oil_is_spoilt(olive):
    classifier, X, _ = olive
    assert not aw.audit(classifier, X).drift.alarm
    factors = np.where(np.arange(len(X)) % 7, 1, 3)
    found = aw.audit(classifier, X.assign(StearicAcid=X["StearicAcid"] * factors))
    assert found.drift.alarm
    assert re.match("Do not [^.]*. These rows have drifted", words(found))


def test_a_class_that_has_vanished_comes_first(olive):
    classifier, X, _ = olive
    found = aw.audit(classifier, X.assign(PalmiticAcid=X["PalmiticAcid"] * 1.2))
    assert (found.drift.classes[0].label, found.drift.classes[0].vanished) == ("U", True)
    assert "The share classified as U fell" in words(found)


def test_an_audit_with_labels_shows_the_alarm(olive):
    classifier, X, y = olive
    factors = np.where(y == "SA", 1.25, 1)
    found = aw.audit(classifier, X.assign(PalmitoleicAcid=X["PalmitoleicAcid"] * factors), y)
    assert found.drift.alarm
    assert re.match("Do not [^.]*. These rows have drifted", words(found))
    assert "Nothing for now" not in words(found)


def test_no_worse_than_in_training_is_not_called_good():
    X, y = np.random.default_rng(0).normal(size=(8000, 5)), np.arange(8000) % 2
    X[:, 0] += 0.4 * y
    found = aw.audit(aw.SubspaceClassifier().fit(X[:4000], y[:4000]), X[4000:], y[4000:])
    assert found.outcome == "holds"
    assert re.match(r"Use this model only if up to 4\d\.\d% of errors", words(found))
    assert "More labels will not help" in words(found)


def test_a_classifier_that_loses_a_small_class_does_not_hold():
    train, field = np.random.default_rng(0).normal(size=(2, 800, 5))
    y = np.where(np.arange(800) % 20, "common", "rare")
    printed = words(aw.audit(aw.SubspaceClassifier().fit(train, y), field, y))
    assert re.match("Do not use [^.]*. Most rows of rare are given another class", printed)
    assert "do not show that it beats guessing" in printed


def test_a_file_without_a_header_keeps_its_groups(cli):
    cli("fit", FAULTS / "headerless-train.csv", "--label", 1, "--group", 2, "-o", "m")
    run = cli("audit", "m", FAULTS / "headerless-field.csv", "--max-error", 0.1, status=3)
    assert "20 groups" in run.err


def test_a_pilot_is_enough_only_if_its_whole_interval_is():
    X, y = real_data.load("purées")
    pilot, _ = real_data.split(y, 20, 1)
    estimator = aw.SubspaceClassifier(4, center=True, whiten=True)
    plan = aw.plan_labels(X[pilot], y[pilot], target_error=0.05, estimator=estimator, n_jobs=1)
    assert plan.labels_low <= 20 < plan.labels_high
    assert plan.status == "forecast"
