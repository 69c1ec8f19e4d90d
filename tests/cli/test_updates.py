"""Weights, labels and columns on their way through fit, --update and the model file."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from planted import random_model
from sklearn.datasets import load_digits

import anglewise as aw

FAULTS = Path(__file__).parents[1] / "faults"
X, y = random_model(0, (2, 2, 2), n_features=10, noise=1.0, means=1).sample(300)
FEATURES = pd.DataFrame(X).add_prefix("x")
WEIGHTS = np.random.default_rng(0).integers(0, 4, size=300)
TABLE = FEATURES.assign(mass=WEIGHTS / 8, label=np.array(list("abc"))[y])
GIVEN = "--rank", 2, "--center", "--no-whiten"


def assert_weighted(path):
    model = aw.load(path)
    model = (model[-1] if hasattr(model, "steps") else model).model_
    np.testing.assert_allclose(model.priors, np.bincount(y, WEIGHTS) / WEIGHTS.sum())
    np.testing.assert_allclose(model.means[0], np.average(X, axis=0, weights=WEIGHTS * (y == 0)))


@pytest.mark.parametrize("limit", [(), ("--max-gb", 1.5e-5)])
@pytest.mark.parametrize("name", ["comma.csv", "semicolon.csv", "bare.csv", "rows.parquet"])
def test_a_column_of_weights_is_no_feature(cli, name, limit):
    if name.endswith("parquet"):
        TABLE.to_parquet(name)
    else:
        options = {"sep": ";", "decimal": ","} if "semi" in name else {"header": "bare" not in name}
        TABLE.to_csv(name, index=False, **options)
    column = "11" if "bare" in name else "mass"
    assert "10 features" in cli("fit", name, "-o", "m", "--weight", column, *GIVEN, *limit).err
    assert_weighted("m")
    assert (cli("predict", "m", name).table["predicted"] == TABLE["label"]).mean() > 0.9


def test_weights_beside_a_matrix(cli):
    np.savez("rows.npz", X=X, y=y, w=WEIGHTS / 7)
    cli("fit", "rows.npz", "-o", "m", "--weight", "w", *GIVEN)
    assert_weighted("m")


def test_an_update_takes_the_same_column_of_weights_or_says_that_it_has_none(cli):
    TABLE[:150].to_csv("early.csv", index=False)
    TABLE[150:].to_csv("late.csv", index=False)
    TABLE[150:].drop(columns="mass").to_csv("plain.csv", index=False)
    cli("fit", "early.csv", "-o", "m", "--weight", "mass", *GIVEN)
    assert "each new row gets 1" in cli("fit", "plain.csv", "--update", "m", "-o", "other").err
    assert 'weights from "mass"' in cli("fit", "late.csv", "--update", "m").err
    assert_weighted("m")


@pytest.mark.parametrize(
    ("cell", "message"), [(-1, "is negative"), ("", "is missing"), ("n/a", "is missing")]
)
def test_a_bad_weight_is_named(cli, cell, message):
    TABLE.assign(mass=[1] * 9 + [cell] + [1] * 290).to_csv("rows.csv", index=False)
    found = cli("fit", "rows.csv", "-o", "m", "--weight", "mass", status=2).err
    assert f'row 11, column "mass": the weight {message}' in found
    TABLE.assign(mass=0).to_csv("rows.csv", index=False)
    assert "is zero" in cli("fit", "rows.csv", "-o", "m", "--weight", "mass", status=2).err


def test_balanced_priors_survive_an_update(cli):
    TABLE[y < 2].to_csv("early.csv", index=False)
    TABLE[y == 2][:9].to_csv("late.csv", index=False)
    cli("fit", "early.csv", "-o", "m", "--balanced", "--ignore", "mass")
    cli("fit", "late.csv", "--update", "m")
    assert aw.load("m").model_.priors == pytest.approx([1 / 3] * 3)


@pytest.mark.parametrize(("first", "second"), [("whole", "decimal"), ("decimal", "whole")])
def test_labels_of_equal_value_are_one_class(cli, first, second):
    first, second = (FAULTS / f"labels-{name}.csv" for name in (first, second))
    cli("fit", first, "-o", "m")
    assert json.loads(cli("audit", "m", second, "--json").out)["unknown_labels"] == []
    assert "3 classes" in cli("fit", second, "--update", "m").out


@pytest.mark.parametrize(
    ("early", "late", "n_classes", "warning"),
    [
        (["é", "b", "c"], ["e\u0301", "b", "c"], 3, False),
        (["a", "b", "c"], ["A", "b", "c"], 4, True),
        (["1.1", "2", "3"], ["1.1", "1.10", "3"], 4, False),
    ],
)
def test_new_spellings_in_an_update(cli, early, late, n_classes, warning):
    for name, labels in [("early.csv", early), ("late.csv", late)]:
        FEATURES.assign(label=np.array(labels)[y]).to_csv(name, index=False)
    cli("fit", "early.csv", "-o", "m", *GIVEN)
    found = cli("fit", "late.csv", "--update", "m", "--encoding", "utf-8")
    assert (len(aw.load("m").classes_), "letter case" in found.err) == (n_classes, warning)


def test_equal_unicode_in_one_file_is_one_class(cli):
    labels = np.array(["é", "e\u0301", "c"])[y]
    FEATURES.assign(label=labels).to_csv("rows.csv", index=False)
    assert "2 classes" in cli("fit", "rows.csv", "-o", "m", *GIVEN, "--encoding", "utf-8").err


@pytest.mark.parametrize("steps", [(), ("--preprocess", "snv")])
@pytest.mark.parametrize("kind", ["array", "frame", "numbered frame"])
def test_a_refit_forgets_the_columns_of_the_file(cli, kind, steps):
    FEATURES.assign(label=y).to_csv("rows.csv", index=False)
    cli("fit", "rows.csv", "-o", "m", *steps)
    turned = FEATURES.iloc[:, ::-1]
    if kind == "numbered frame":
        turned = turned.set_axis(range(918, 898, -2), axis=1)
    aw.save(aw.load("m").fit(turned.to_numpy() if kind == "array" else turned, y), "m")
    # Columns with names are found in any order; a model that has none takes them as they come.
    for table in [turned] if kind == "array" else [turned, turned.iloc[:, ::-1]]:
        table.assign(label=y).to_csv("rows.csv", index=False)
        predicted = cli("predict", "m", "rows.csv").table["predicted"]
        assert (predicted == y.astype(str)).mean() > 0.9


def test_updates_at_the_same_time_lose_nothing(cli):
    digits, labels = load_digits(return_X_y=True)
    table = pd.DataFrame(digits).add_prefix("p").assign(label=labels)
    for name, chosen in [("first", labels < 7), *((k, labels == k) for k in (7, 8, 9))]:
        table[chosen].to_csv(f"{name}.csv", index=False)
    cli("fit", "first.csv", "-o", "m")
    command = [sys.executable, "-m", "anglewise", "fit", "--update", "m"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    running = [subprocess.Popen([*command, f"{k}.csv"], **quiet) for k in (7, 8, 9)]
    assert [process.wait() for process in running] == [0, 0, 0]
    assert aw.load("m").classes_.tolist() == list(range(10))


def test_a_class_may_fill_the_plane(cli):
    assert "accuracy: 100.0%" in cli("fit", FAULTS / "line-and-blob.csv", "-o", "m").out
