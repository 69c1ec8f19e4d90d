"""`--ensemble`, `--preprocess auto`, and the advice on curved classes."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs, make_moons

import anglewise as aw
from anglewise.readers import _gathering

X, y = make_moons(500, noise=0.12, random_state=0)


def write(name, rows, labels, **others):
    pd.DataFrame(rows).add_prefix("x").assign(label=labels, **others).to_csv(name, index=False)


@pytest.mark.parametrize("streamed", [False, True])
def test_curved_classes_lead_to_an_ensemble_that_works_everywhere(cli, monkeypatch, streamed):
    monkeypatch.setattr(_gathering, "LARGE_CELLS", 10 if streamed else 10**6)
    write("train.csv", X[:250], y[:250])
    write("field.csv", X[250:], y[250:])
    assert "Try --ensemble" in cli("fit", "train.csv", "-o", "one.npz").err
    fitted = cli("fit", "train.csv", "-o", "m.npz", "--ensemble", "--report", "fit.html")
    assert "Try --ensemble" not in fitted.err
    assert "Gaussian" in cli("inspect", "m.npz").out
    predicted = cli("predict", "m.npz", "field.csv", "--reject", 0.05, "--set-error", 0.1).table
    assert np.mean(predicted["predicted"].astype(int) == y[250:]) > 0.97
    audit = json.loads(cli("audit", "m.npz", "field.csv", "--json").out)
    assert audit["observed_error"] < 0.03
    assert sum(member["weight"] for member in audit["members"]) == pytest.approx(1)
    assert "cannot be updated" in cli("fit", "field.csv", "--update", "m.npz", status=2).err


def test_neither_gaussian_classes_nor_named_replicates_look_curved(cli):
    rows, labels = make_blobs(400, 4, centers=3, cluster_std=6, random_state=0)
    write("blobs.csv", rows, labels)
    assert "curved" not in cli("fit", "blobs.csv", "-o", "m.npz").err
    groups, rng = np.arange(240) // 3, np.random.default_rng(0)
    write("copies.csv", rows[groups] + 0.01 * rng.normal(size=(240, 4)), labels[groups], jar=groups)
    assert "curved" not in cli("fit", "copies.csv", "--group", "jar", "-o", "m.npz").err
    assert "--group" in cli("fit", "copies.csv", "--ignore", "jar", "--ensemble", "-o", "m.npz").err
    rare = (np.arange(600) < 40).astype(int)
    write("rare.csv", rng.normal(size=(600, 4)) + 0.7 * rare[:, None], rare)
    assert "curved" not in cli("fit", "rare.csv", "--balanced", "-o", "m.npz").err


def test_auto_says_steps_that_give_the_same_features(cli):
    rng, labels, axis = np.random.default_rng(0), np.arange(40) % 2, np.linspace(0, 1, 40)
    rows = np.sin(9 * axis) + 0.1 * np.outer(labels, axis > 0.8) + 0.02 * rng.normal(size=(40, 40))
    write("train.csv", rows * np.exp(2 * rng.normal(size=(40, 1))), labels)
    said = cli("fit", "train.csv", "--preprocess", "auto", "-o", "auto.npz").err
    steps = said.split("auto chose ")[1].split(".\n")[0]
    cli("fit", "train.csv", "--preprocess", steps, "-o", "named.npz")
    auto, named = aw.load("auto.npz"), aw.load("named.npz")
    assert steps in ("snv", "msc", "savgol:11:2:1,snv")
    table = pd.read_csv("train.csv").drop(columns="label")
    assert (auto.predict(table) == named.predict(table)).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--ensemble", "--rank", 0], "does not go with --rank"),
        (["--ensemble", "--nearest"], "does not go with --nearest"),
        (["--ensemble", "--no-label", "--ignore", "label"], "two or more classes"),
        (["--preprocess", "auto,snv"], "as its last step"),
        (["--preprocess", "auto", "--transform", "trait"], "does not go with --transform"),
    ],
)
def test_options_that_clash_are_refused(cli, options, message):
    write("train.csv", X, y)
    assert message in cli("fit", "train.csv", "-o", "m.npz", *options, status=2).err
