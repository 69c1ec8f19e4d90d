"""Updates, and files that do not fit in memory."""

import json

import numpy as np
import pandas as pd
import pytest
from planted import random_model

import anglewise as aw
from anglewise.diagnostics.auditing import _field

TRUE = random_model(0, (2, 2, 2), n_features=30, noise=2.0, means=0.5)
X, y = TRUE.sample(3000)
TABLE = pd.DataFrame(X).add_prefix("x").assign(label=y + 9)
GIVEN = "--rank", 2, "--center", "--no-whiten"
TIGHT = "--max-gb", 0.0006


def predicted(cli, model):
    TABLE.to_csv("all.csv", index=False)
    return cli("predict", model, "all.csv").table["predicted"]


@pytest.mark.parametrize("name", ["rows.csv", "rows.csv.gz", "rows.parquet", "rows.npy"])
def test_a_file_beyond_the_memory_limit_gives_the_same_results(cli, name, monkeypatch):
    monkeypatch.setattr("anglewise.samples._sample.SAMPLE_ROWS", 1000)
    monkeypatch.setattr(_field, "_KEPT_ROWS", 1000)
    table, data = TABLE.copy(), [name, "--drop-incomplete"]
    table.loc[5, "x3"] = np.nan
    if name.endswith("npy"):
        np.save(name, table.iloc[:, :-1].to_numpy())
        np.save("labels.npy", table["label"])
        data += ["--labels", "labels.npy"]
    else:
        (table.to_parquet if name.endswith("parquet") else table.to_csv)(name, index=False)
    assert "--max-gb" in cli("plan", *data, *TIGHT, status=2).err
    for model, limit in [("whole", ()), ("streamed", TIGHT)]:
        assert "2,999 rows" in cli("fit", *data, "-o", model, *GIVEN, *limit).out
    assert predicted(cli, "streamed").equals(predicted(cli, "whole"))

    assert "has seen these rows" in cli("audit", "streamed", *data, *TIGHT).out

    others, labels = TRUE.sample(1000, 1)
    pd.DataFrame(others).add_prefix("x").assign(label=labels + 9).to_csv("other.csv", index=False)
    cli("fit", "other.csv", "-o", "other", *GIVEN)
    whole, streamed = (
        json.loads(cli("audit", "other", *data, "--json", *limit).out) for limit in [(), TIGHT]
    )
    assert (whole["n_modelled"], streamed["n_modelled"]) == (2999, 1000)
    assert all(streamed[key] == whole[key] for key in ("observed", "confusions"))
    assert streamed["model"]["modelled"] == pytest.approx(whole["model"]["modelled"], abs=0.02)
    blind = cli("audit", "other", *data[:2], "--no-label", *TIGHT).out
    assert "No drift was found" in blind


def test_a_bad_cell_in_a_large_file_is_named(cli):
    TABLE.replace(X[2000, 1], np.nan).to_csv("rows.csv", index=False, na_rep="n/a")
    assert 'row 2002, column "x1"' in cli("fit", "rows.csv", "-o", "m", *TIGHT, status=2).err


@pytest.mark.parametrize("late", [11, "new"])
def test_an_update_adds_rows_and_classes_and_drops_them(cli, late):
    table = TABLE.assign(label=np.array([9, 10, late], dtype=object)[y])
    early = (y < 2) & (np.arange(len(y)) < 2000)
    for name, rows in [("early", early), ("late", ~early), ("both", y >= 0), ("fewer", y != 1)]:
        table[rows].to_csv(f"{name}.csv", index=False)
        cli("fit", f"{name}.csv", "-o", name, *GIVEN, "--preprocess", "snv")
    cli("fit", "late.csv", "--update", "early")
    assert aw.load("early").classes_.tolist() == aw.load("both").classes_.tolist()
    assert predicted(cli, "early").equals(predicted(cli, "both"))
    assert "has seen these rows" in cli("audit", "early", "both.csv").out

    cli("fit", "--update", "early", "--drop", 10, "-o", "dropped")
    assert predicted(cli, "dropped").equals(predicted(cli, "fewer"))
    assert len(aw.load("early").classes_) == 3


def test_a_detector_stays_one(cli):
    for name, rows in [("first", slice(500)), ("second", slice(500, None))]:
        TABLE[y == 0][rows].iloc[:, :-1].to_csv(f"{name}.csv", index=False)
    cli("fit", "first.csv", "--no-label", "-o", "model")
    assert (
        f"1 class, 30 features, {(y == 0).sum():,} rows"
        in cli("fit", "second.csv", "--update", "model").out
    )
    assert aw.load("model").predict(TABLE[y == 0].iloc[:, :-1]).mean() == pytest.approx(
        0.9, abs=0.05
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--drop", "7"], "no class '7'"),
        (["--drop", "9", "--drop", "10", "--drop", "11"], "every class"),
        (["narrow.csv"], "lacks 1 of the model's columns"),
        (["gap.csv"], "the cell is empty"),
        (["bare.csv"], "needs labels"),
        (["rows.csv", "--rank", "3"], "keeps the model's settings"),
        ([], "Name the DATA"),
    ],
)
def test_a_refused_update_leaves_the_file(cli, tmp_path, arguments, message):
    rows = TABLE[:100]
    variants = {"rows": rows, "narrow": rows.iloc[:, 1:], "bare": rows.iloc[:, :-1]}
    for name, table in (variants | {"gap": rows.replace(X[50, 1], np.nan)}).items():
        table.to_csv(f"{name}.csv", index=False)
    cli("fit", "rows.csv", "-o", "model", *GIVEN)
    before = (tmp_path / "model").read_bytes()
    assert message in cli("fit", "--update", "model", *arguments, status=2).err
    assert (tmp_path / "model").read_bytes() == before
