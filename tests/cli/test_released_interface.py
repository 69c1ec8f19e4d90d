"""The flags, CSV columns and JSON keys that scripts rely on. More may come; none may go.

released_interface.json has those of the latest release. At a release, and only then, write it
again: WRITE_INTERFACE=1 pytest tests/cli/test_released_interface.py
"""

import json
import os
from pathlib import Path

import pandas as pd
import pytest
import typer
from planted import random_model

from anglewise.cli import app

RECORD = Path(__file__).with_name("released_interface.json")
COMMANDS = (
    "cluster screen fit predict verify explain audit monitor suggest adapt plan inspect export demo"
)
CSV_COMMANDS = [
    "predict model.npz field.csv",
    "predict model.npz field.csv --top 2 --reject 0.05 --set-error 0.1 --keep label",
    "predict model.npz field.csv --per-group --group id",
    "predict detector.npz field.csv",
    "suggest model.npz field.csv -n 5",
    "suggest model.npz bare.csv -n 5",
]
JSON_COMMANDS = [
    "screen spoilt.csv --json",
    "cluster train.csv --clusters 3 --json",
    "verify model.npz field.csv --expect a --json",
    "monitor model.npz history.csv --batch day --json",
    "explain model.npz field.csv --json",
    "explain ensemble.npz field.csv --json",
    "audit model.npz field.csv --json",
    "audit model.npz spoilt.csv --json",
    "audit model.npz field.csv --no-label --json",
    "audit ensemble.npz field.csv --json",
    "audit detector.npz field.csv --json",
    "plan train.csv --rank 2 --center --no-whiten --json",
]


@pytest.fixture
def files(cli):
    """Tables that give every list in the results an entry."""
    truth = random_model(0, (2, 2, 2), means=1).replace(priors=None, classes=list("abc"))

    def table(seed):
        X, y = truth.sample(90, seed)
        ids = [f"sample {seed}x{k}" for k in range(90)]
        return pd.DataFrame(X).add_prefix("x").assign(label=y, id=ids)

    train, field, spoilt = table(0), table(1), table(0)
    field.loc[0, "label"] = "z"
    field.loc[1, "label"] = "a" if field.loc[1, "label"] != "a" else "b"
    field["x3"] += 5
    spoilt.loc[0, "x2"] = 1000
    spoilt.loc[1, "label"] = "a" if spoilt.loc[1, "label"] != "a" else "b"
    spoilt.iloc[3, :-1] = spoilt.iloc[2, :-1]
    spoilt["dead"] = 1.0
    spoilt["giveaway"] = train["label"].map({"a": 0.0, "b": 0.01, "c": 0.02})
    for name, rows in {"train": train, "field": field, "spoilt": spoilt}.items():
        rows.to_csv(f"{name}.csv", index=False)
    field.assign(day=[k // 30 for k in range(90)]).to_csv("history.csv", index=False)
    field.drop(columns="id").to_csv("bare.csv", index=False)
    train[train["label"] == "a"].to_csv("one.csv", index=False)
    return cli("fit", "train.csv", "-o", "model.npz")


def run(cli, command):
    if "detector.npz" in command:
        cli("fit", "one.csv", "-o", "detector.npz")
    if "ensemble.npz" in command:
        cli("fit", "train.csv", "--ensemble", "-o", "ensemble.npz")
    fails = command.startswith(("verify", "monitor"))
    return cli(*command.split(), status=3 if fails else 0).out


def released(name, found):
    record = json.loads(RECORD.read_text())
    if os.environ.get("WRITE_INTERFACE"):
        record[name] = " ".join(found)
        RECORD.write_text(json.dumps(record, indent=1) + "\n")
    return record[name].split()


def key_paths(tree, prefix=""):
    if isinstance(tree, list):
        return {path for entry in tree for path in key_paths(entry, prefix)}
    paths = set()
    if isinstance(tree, dict):
        for key, value in tree.items():
            paths |= {prefix + key} | key_paths(value, f"{prefix}{key}.")
    return paths


@pytest.mark.parametrize("command", COMMANDS.split())
def test_flags(command):
    parameters = typer.main.get_command(app).commands[command].params
    flags = [flag for one in parameters for flag in [*one.opts, *one.secondary_opts]]
    assert set(released(command, flags)) <= set(flags)


def test_the_line_that_says_what_was_read(files):
    assert files.err.startswith("Read train.csv: 90 rows, 8 features, 3 classes")


@pytest.mark.parametrize("command", CSV_COMMANDS)
def test_csv_columns_keep_their_places(cli, files, command):
    header = run(cli, command).partition("\n")[0].split(",")
    expected = released(command, header)
    assert header[: len(expected)] == expected


@pytest.mark.parametrize("command", JSON_COMMANDS)
def test_json_keys(cli, files, command):
    tree = json.loads(run(cli, command))
    paths = key_paths(tree)
    assert set(released(command, sorted(paths))) - paths == set()
    assert tree.get("outcome") in (None, "holds", "worse", "unclear", "no baseline")
    assert tree.get("status") in (
        None,
        "reached",
        "forecast",
        "too far to forecast",
        "not reachable",
    )
