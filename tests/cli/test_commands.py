import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from planted import random_model

import anglewise as aw

NAMES = np.array(["NA", "-1", "=1+1"])
TRUE = random_model(0, (2, 2, 2), n_features=12, noise=0.05, means=2).replace(priors=None)


def frame(n, seed):
    X, y = TRUE.sample(n, seed)
    return pd.DataFrame(X, columns=[str(900 + 2 * k) for k in range(12)]).assign(label=NAMES[y])


TRAIN, FIELD = frame(120, 0), frame(90, 1)
WRITTEN = FIELD["label"].replace("=1+1", "'=1+1").tolist()


@pytest.fixture
def fitted(cli):
    TRAIN.to_csv("train.csv", index=False)
    FIELD.to_csv("field.csv", index=False)
    return cli("fit", "train.csv", "-o", "model.npz")


def test_fit_says_what_it_read_and_found(cli, fitted):
    assert '120 rows, 12 features, 3 classes in "label"' in fitted.err
    assert "Cross-validated accuracy: 100.0%" in fitted.out
    assert "Closest pairs" not in fitted.out
    assert "Closest pairs" in cli("inspect", "model.npz", "--details").out
    assert "Features: 900, 902" in cli("inspect", "model.npz").out
    assert aw.load("model.npz").score(FIELD.iloc[:, :-1], FIELD["label"]) == 1


def test_predict_matches_columns_by_name_and_keeps_text_inert(cli, fitted):
    other = FIELD.iloc[:, ::-1].rename(columns={"900": "900.0"}).assign(extra=1.5, id="@a\x1b[0m")
    other.to_csv("other.csv", index=False, sep=";", decimal=",")
    table = cli("predict", "model.npz", "other.csv", "--keep", "id", "--top", 2).table
    assert list(table) == [
        "id",
        "predicted",
        "probability",
        "predicted_2",
        "probability_2",
        "rejected",
        "p_value",
    ]
    assert table["predicted"].tolist() == WRITTEN
    assert set(table["id"]) == {"'@a\\x1b[0m"}


def test_predict_names_a_missing_column_or_another_grid(cli, fitted):
    FIELD.drop(columns="904").to_csv("short.csv", index=False)
    assert 'columns: "904"' in cli("predict", "model.npz", "short.csv", status=2).err
    FIELD.rename(columns=lambda name: name.replace("9", "8")).to_csv("grid.csv", index=False)
    assert "12 points from 800 to 822" in cli("predict", "model.npz", "grid.csv", status=2).err


def test_a_bad_row_leaves_no_output_or_else_keeps_its_place(cli, fitted):
    FIELD.mask((FIELD.index == 50)[:, None] & (FIELD.columns == "902")).to_csv(
        "gap.csv", index=False
    )
    failed = cli("predict", "model.npz", "gap.csv", "-o", "out.csv", status=2)
    assert 'gap.csv, row 52, column "902"' in failed.err
    assert not Path("out.csv").exists()
    assert cli("predict", "model.npz", "gap.csv", status=2).out == ""
    table = cli("predict", "model.npz", "gap.csv", "--drop-incomplete").table
    assert table["predicted"].tolist() == [*WRITTEN[:50], "", *WRITTEN[51:]]


def test_files_without_a_header_are_matched_by_position(cli):
    TRAIN.iloc[:, ::-1].to_csv("train.csv", index=False, header=False)
    cli("fit", "train.csv", "-o", "model.npz", "--columns", "3:12")
    for columns in (slice(None, None, -1), slice(-2, None, -1)):
        FIELD.iloc[:, columns].to_csv("field.csv", index=False, header=False)
        assert cli("predict", "model.npz", "field.csv").table["predicted"].tolist() == WRITTEN
    FIELD.iloc[:, -2::-1].assign(serial=7).to_csv("named.csv", index=False)
    named = cli("predict", "model.npz", "named.csv", "--keep", "serial", "--header")
    assert (named.table["predicted"].tolist(), "by position" in named.err) == (WRITTEN, True)
    np.save("narrow.npy", np.ones((3, 5)))
    assert "5 columns of numbers" in cli("predict", "model.npz", "narrow.npy", status=2).err


@pytest.mark.parametrize(
    "options",
    [
        ["--preprocess", "savgol:5:2,snv", "--columns", "902:920"],
        ["--transform", "trait", "--components", 8],
        ["--transform", "lrt", "--nearest", "--rank", 3, "--preprocess", "norm"],
    ],
)
def test_steps_are_stored_and_repeated(cli, fitted, options):
    cli("fit", "train.csv", "-o", "model.npz", *options)
    table = cli("predict", "model.npz", "field.csv", "--reject", 0.05).table
    right = (table["predicted"] == WRITTEN).mean()
    assert right > 0.9
    assert (table["rejected"] == "True").mean() < 0.15
    found = json.loads(cli("audit", "model.npz", "field.csv", "--json").out)
    assert found["observed_error"] == pytest.approx(1 - right)


def test_the_gate(cli, fitted):
    assert "Use this model on" in cli("audit", "model.npz", "field.csv", "--max-error", 0.05).out
    assert "not met" in cli("audit", "model.npz", "field.csv", "--max-error", 0.01, status=3).err
    cli("audit", "model.npz", "field.csv", "--max-error", 0.05, "--no-label", status=2)


def test_an_audit_without_labels_works_from_the_model_file(cli, fitted):
    (FIELD.iloc[:, :-1] + 1).to_csv("bare.csv", index=False)
    found = json.loads(cli("audit", "model.npz", "bare.csv", "--json", "--report", "a.html").out)
    assert (found["observed_error"], found["drift"]["alarm"]) == (None, True)
    assert found["drift"]["file_rows_to_label"] == [k + 2 for k in found["drift"]["rows_to_label"]]
    assert "have drifted" in Path("a.html").read_text(encoding="utf-8")


def test_one_class_gives_a_detector(cli, fitted):
    TRAIN[TRAIN["label"] == "NA"].to_csv("one.csv", index=False)
    assert "novelty detector" in cli("fit", "one.csv", "-o", "one.npz").err
    rejected = cli("predict", "one.npz", "field.csv").table["rejected"] == "True"
    assert rejected[FIELD["label"] != "NA"].all()
    assert rejected[FIELD["label"] == "NA"].mean() < 0.15
    assert "at least 999" in cli("predict", "one.npz", "field.csv", "--reject", 0.001, status=2).err
    assert "have drifted" in cli("audit", "one.npz", "field.csv", "--no-label").out
    assert "rejects 60 of 60 foreign rows" in cli("audit", "one.npz", "field.csv").out


def test_empty_labels_and_an_unlabelled_file_are_learnt_from(cli, fitted):
    TRAIN.assign(label=TRAIN["label"].where(TRAIN.index < 20)).to_csv("few.csv", index=False)
    result = cli("fit", "few.csv", "-o", "model.npz", "--unlabelled", "field.csv")
    assert "190 rows without a label" in result.err
    assert aw.load("model.npz").classes_.tolist() == sorted(NAMES)
    assert json.loads(cli("audit", "model.npz", "field.csv", "--json").out)["observed_error"] == 0


def test_plan(cli, fitted):
    options = "--rank", 2, "--center", "--no-whiten", "--json", "--report", "plan.html"
    plan = json.loads(cli("plan", "train.csv", *options).out)
    assert plan["status"] == "reached"
    assert not any(point["error"] for point in plan["measured"])
    page = Path("plan.html").read_text(encoding="utf-8")
    assert "Label no more" in page
    assert "<svg" not in page, "a learning curve without errors says nothing"


def test_demo(cli):
    run = cli("demo")
    out = run.out
    assert len((out + run.err).splitlines()) <= 60
    assert out.index("PASS") < out.index("FAIL") < out.index("Do not use this model")
    assert "Theorem" not in out
    before, after = map(int, re.findall(r"gets (\d+) of 449", out))
    assert after < before / 2
    assert Path("anglewise-demo.html").stat().st_size < 1e6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fit", "none.csv", "-o", "model.npz"], "none.csv: No such file"),
        (["fit", "train.csv", "-o", "model.npz", "--label", "kind"], 'no column "kind"'),
        (["fit", "train.csv", "-o", "no/model.npz"], "there is no folder no"),
        (["fit", "train.csv", "-o", "train.csv"], "also an input"),
        (["fit", "train.csv", "-o", "model.npz", "--preprocess", "fft"], 'no step "fft"'),
        (["fit", "train.csv", "-o", "model.npz", "--encoding", "nope"], "nope"),
        (["predict", "train.csv", "field.csv"], "not a model file"),
        (["inspect", "none.npz"], "No such file"),
        (["plan", "train.csv", "--target-error", 5], "between 0 and 1"),
    ],
)
def test_bad_input_gets_a_short_message_and_loses_nothing(cli, fitted, arguments, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = cli(*arguments, status=2)
    assert message in result.err
    assert (result.out, {path: path.read_bytes() for path in Path().iterdir()}) == ("", before)


def test_standard_input_and_a_help_that_imports_no_numpy(fitted):
    command = [sys.executable, "-m", "anglewise", "predict", "model.npz", "-"]
    piped = subprocess.run(command, input=Path("field.csv").read_bytes(), capture_output=True)
    assert (piped.returncode, len(piped.stdout.splitlines())) == (0, 91)
    command = [sys.executable, "-X", "importtime", "-m", "anglewise", "--help"]
    assert b"numpy" not in subprocess.run(command, capture_output=True, check=True).stderr
