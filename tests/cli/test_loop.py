"""From an audit that finds a mismatch to a model that is mended, by the commands that it prints."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from browser import check_pages
from planted import random_model

from anglewise.readers import _gathering

TRUE = random_model(1, (2, 2, 2), n_features=16, noise=0.1, means=1.0)


def table(n_rows, seed, shift=0):
    X, y = TRUE.sample(n_rows, seed)
    found = pd.DataFrame(X + shift * np.cos(np.arange(16))).add_prefix("x")
    found.insert(0, "id", [f"{k:03}-{seed}" for k in range(n_rows)])
    return found.assign(label=np.array(["pork", "beef", "lamb"])[y])


@pytest.fixture
def field(cli):
    """Its labels, by the number of the row in the file."""
    table(150, 0).to_csv("train.csv", index=False)
    cli("fit", "train.csv", "--rank", 3, "--no-whiten", "-o", "old.npz")
    rows = table(120, 1, shift=6)
    rows.drop(columns="label").to_csv("my field.csv", index=False)
    table(200, 2, shift=6).to_csv("fresh.csv", index=False)
    return rows.label.set_axis(range(2, 122))


def error_of(cli, model):
    return json.loads(cli("audit", model, "fresh.csv", "--json").out)["observed_error"]


def filled_sheet(cli, field):
    sheet = cli("suggest", "old.npz", "my field.csv", "-n", 9).table
    assert (sheet.columns.tolist(), set(sheet.label)) == (["file_row", "id", "label"], {""})
    return sheet.assign(label=field[sheet.file_row.astype(int)].to_numpy())


@pytest.mark.parametrize("in_blocks", [False, True])
def test_the_printed_commands_mend_the_mismatch(cli, field, monkeypatch, in_blocks):
    if in_blocks:
        monkeypatch.setattr(_gathering, "LARGE_CELLS", 500)
    before = Path("old.npz").read_bytes()
    lines = cli("audit", "old.npz", "my field.csv", "--no-label").out.splitlines()
    suggest, adapt = (shlex.split(line)[1:] for line in lines if line.startswith("anglewise "))
    cli(*suggest)
    sheet = pd.read_csv("labels-my field.csv")
    sheet.assign(label=field[sheet.file_row].to_numpy()).to_csv("labels-my field.csv", index=False)
    assert "has been filled in" in cli(*suggest, status=2).err
    result = cli(*adapt, "--report", "adapt.html")
    assert "120 field rows, 19 with a label" in " ".join(result.out.split())
    assert error_of(cli, "old-adapted.npz") < 0.03 < 0.2 < error_of(cli, "old.npz")
    assert not json.loads(cli("audit", "old-adapted.npz", "fresh.csv", "--json").out)[
        "next_commands"
    ]
    assert Path("old.npz").read_bytes() == before
    if in_blocks:
        cli("audit", "old.npz", "fresh.csv", "--report", "audit.html")
        check_pages([Path("adapt.html"), Path("audit.html")])


def test_a_sheet_may_be_sorted_cut_or_saved_in_another_way(cli, field):
    sheet = filled_sheet(cli, field)
    sheet.loc[0, "label"] = ""
    sheet.to_csv("plain.csv", index=False)
    sheet[::-1].rename(columns=str.title).to_csv("semicolons.csv", index=False, sep=";")
    sheet[1:].drop(columns="id").astype({"file_row": int}).assign(note="ok").to_excel(
        "b.xlsx", index=False
    )
    sheet.assign(file_row=sheet.file_row[::-1].to_numpy()).to_csv("moved.csv", index=False)
    pd.read_csv("moved.csv").rename(columns={"id": "name"}).to_csv("renamed.csv", index=False)
    names = "plain.csv", "moved.csv", "renamed.csv", "semicolons.csv", "b.xlsx"
    outs = {
        cli("adapt", "old.npz", "my field.csv", "--labels", n, "-o", "new.npz").out for n in names
    }
    assert len(outs) == 1
    assert "8 with a label" in outs.pop()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda sheet: sheet.assign(label=""), "no label is filled in"),
        (lambda sheet: sheet.assign(id=["1-Feb", *sheet.id[1:]]), 'no sample "1-Feb"'),
        (lambda sheet: sheet.drop(columns="id").assign(file_row=500), "which sample row 500 is"),
        (lambda sheet: pd.concat([sheet, sheet[:1].assign(label="goat")]), "two labels"),
    ],
)
def test_a_sheet_that_does_not_fit_is_refused(cli, field, spoil, message):
    spoil(filled_sheet(cli, field)).to_csv("sheet.csv", index=False)
    result = cli(
        "adapt", "old.npz", "my field.csv", "--labels", "sheet.csv", "-o", "new.npz", status=2
    )
    assert message in result.err
    assert not Path("new.npz").exists()


def test_empty_labels_mean_unlabelled_and_minus_one_is_a_class(cli, field):
    rows = table(120, 1, shift=6)
    rows.loc[12:, "label"] = ""
    rows.loc[118:, "label"] = "-1"
    rows.to_csv("mixed.csv", index=False)
    assert "New classes: -1" in " ".join(
        cli("adapt", "old.npz", "mixed.csv", "-o", "new.npz").out.split()
    )
    assert "unchecked" in cli("adapt", "old.npz", "my field.csv", "-o", "new.npz").out
    assert "rejected" in cli("predict", "new.npz", "fresh.csv", "--reject", 0.05).table


def test_bad_input_writes_no_file(cli, field):
    table(50, 1).drop(columns="x3").to_csv("narrow.csv", index=False)
    table(0, 1).to_csv("empty.csv", index=False)
    for data in ("narrow.csv", "empty.csv"):
        cli("adapt", "old.npz", data, "-o", "new.npz", status=2)
    assert "also an input" in cli("adapt", "old.npz", "fresh.csv", "-o", "old.npz", status=2).err
    assert (
        "only 120"
        in cli("suggest", "old.npz", "my field.csv", "-n", 500, "-o", "s.csv", status=2).err
    )
    assert not [*Path().glob("new.npz"), *Path().glob("s.csv")]


def test_a_sheet_for_rows_without_ids_finds_them_by_their_values(cli, field):
    rows = table(120, 1, shift=6).drop(columns=["id", "label"])
    rows.to_csv("bare.csv", index=False), rows[::-1].to_csv("sorted.csv", index=False)
    sheet = cli("suggest", "old.npz", "bare.csv", "-n", 9).table
    sheet.assign(label=field[sheet.file_row.astype(int)].to_numpy()).to_csv("s.csv", index=False)
    options = "--labels", "s.csv", "-o", "new.npz"
    for name in ("bare.csv", "sorted.csv"):
        assert "9 with a label" in " ".join(cli("adapt", "old.npz", name, *options).out.split())
        assert error_of(cli, "new.npz") < 0.05
    cli("fit", "sorted.csv", *options)
    assert error_of(cli, "new.npz") < 0.2
    (rows + 1).to_csv("other.csv", index=False)
    assert "is for other data" in cli("adapt", "old.npz", "other.csv", *options, status=2).err


def with_batches(rows):
    return rows.drop(columns="id").assign(batch=[f"b{k // 3}" for k in range(len(rows))])


def test_the_models_group_column_is_never_taken_for_the_label(cli):
    with_batches(table(150, 0)).to_csv("train.csv", index=False)
    with_batches(table(60, 1)).drop(columns="label").to_csv("field.csv", index=False)
    cli("fit", "train.csv", "--group", "batch", "--rank", 3, "--no-whiten", "-o", "old.npz")
    found = json.loads(cli("audit", "old.npz", "field.csv", "--json").out)
    assert (found["observed"], found["n_groups"]) == (None, 20)
    cli("adapt", "old.npz", "field.csv", "-o", "new.npz")
    assert set(cli("predict", "new.npz", "field.csv").table.predicted) == {"pork", "beef", "lamb"}
    assert "needs labels" in cli("fit", "field.csv", "--update", "old.npz", status=2).err


@pytest.mark.parametrize("command", [["audit"], ["adapt", "-o", "new.npz"]], ids=lambda c: c[0])
def test_a_column_of_other_words_is_not_taken_for_the_label(cli, field, command):
    rows = with_batches(table(60, 1))
    rows.drop(columns="label").to_csv("batches.csv", index=False)
    message = cli(*command, "old.npz", "batches.csv", status=2).err
    assert '"batch" was taken for the labels' in message
    cli(*command, "old.npz", "batches.csv", "--no-label")
    rows.drop(columns="batch").rename(columns={"label": "meat"}).to_csv("meat.csv", index=False)
    assert '3 classes in "meat"' in cli(*command, "old.npz", "meat.csv").err
