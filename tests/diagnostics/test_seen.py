"""An audit knows training rows by their values, and they do not help to pass a gate."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
import rdata
from planted import random_model

import anglewise as aw
from examples.public_data import data_file

TRUE = random_model(0, n_features=20, means=2)
X, y = TRUE.sample(300)


@pytest.fixture(scope="module")
def classifier():
    return aw.SubspaceClassifier().fit(X, y)


def write(name, rows, labels, **columns):
    pd.DataFrame(rows).add_prefix("x").assign(**columns, label=labels).to_csv(name, index=False)


def test_the_training_file_meets_no_gate(cli):
    write("train.csv", X, y)
    write("new.csv", *TRUE.sample(300, 1))
    cli("fit", "train.csv", "-o", "m")
    assert "has seen these rows" in cli("audit", "m", "train.csv", "--max-error", 0.5, status=3).out
    assert "has seen these rows" in cli("audit", "m", "train.csv", "--no-label").out
    assert (
        json.loads(cli("audit", "m", "new.csv", "--max-error", 0.05, "--json").out)["seen"] is None
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_training_rows_do_not_dilute_the_error_on_new_ones(classifier, dtype):
    fresh, labels = TRUE.sample(40, 1)
    labels[:10] = (labels[:10] + 1) % 3
    found = aw.audit(classifier, np.vstack([X[::-1], fresh]).astype(dtype), np.r_[y[::-1], labels])
    assert (found.seen.n_rows, found.on_new_rows.value, found.outcome) == (300, 0.25, "worse")
    assert found.observed_error == pytest.approx(10 / 340)


def test_a_group_is_seen_only_through_one_of_its_rows():
    groups = np.arange(300) // 3
    classifier = aw.SubspaceClassifier().fit(X, y, groups=groups)
    fresh, labels = TRUE.sample(300, 1)
    assert aw.audit(classifier, fresh, labels, groups=groups).seen is None
    fresh[0], labels[0] = X[50], y[50]
    seen = aw.audit(classifier, fresh, labels, groups=groups).seen
    assert (seen.n_recognised, seen.n_rows) == (1, 3)


def test_a_sample_of_fingerprints_stands_for_the_other_rows(cli, monkeypatch):
    monkeypatch.setattr("anglewise.samples._sample.SAMPLE_ROWS", 1000)
    write("train.csv", *TRUE.sample(5000))
    cli("fit", "train.csv", "-o", "m")
    assert len(np.load("m")["fingerprints.hashes"]) == 1000
    cli("audit", "m", "train.csv", "--max-error", 0.005, status=3)


def test_rows_of_an_update_are_known_too():
    later = TRUE.sample(100, 1)
    classifier = aw.SubspaceClassifier().fit(X, y).partial_fit(*later)
    assert aw.audit(classifier, np.vstack([X, later[0]])).seen.n_rows == 400


def test_chance_duplicates_of_coarse_rows_count_as_new():
    rows, labels = random_model(0, n_features=5, means=2).sample(4000)
    rows = rows.round()
    classifier = aw.SubspaceClassifier().fit(rows[:2000], labels[:2000])
    found = aw.audit(classifier, rows[2000:], labels[2000:])
    assert found.seen.n_recognised > 200
    assert (found.seen.by_chance, found.on_new_rows) == (True, found.observed)
    assert not aw.audit(classifier, rows[:2000], labels[:2000]).seen.by_chance


def test_the_duplicates_of_letter_recognition_are_chance():
    with warnings.catch_warnings(action="ignore"):  # This old file does not name its encoding.
        table = rdata.read_rda(data_file("suite/LetterRecognition.rda"))["LetterRecognition"]
    rows, labels = table.iloc[:, 1:].to_numpy(float), table.iloc[:, 0].to_numpy(str)
    classifier = aw.SubspaceClassifier().fit(rows[:16000], labels[:16000])
    assert aw.audit(classifier, rows[16000:], labels[16000:]).seen.by_chance
