"""Rows go by their number in the file and their id, and columns by their names."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from browser import check_pages
from PIL import Image
from planted import random_model
from sklearn.metrics import recall_score

import anglewise as aw
from anglewise.readers import _gathering

TRUE = random_model(1, (2, 2, 2), n_features=48, noise=0.05, means=1.0)
CLASSES = np.array(["pork", "beef", "<b>lamb</b>, minced | fresh"])
AXIS = [str(900 + 2 * k) for k in range(48)]
QUICK = "--rank", "2", "--center", "--no-whiten"


def table(n_rows, seed, columns=AXIS):
    X, y = TRUE.sample(n_rows, seed)
    found = pd.DataFrame(X + 20, columns=columns)
    found.insert(0, "id", [f"S{seed}-{k:03}" for k in range(n_rows)])
    return found.assign(label=CLASSES[y])


def write(rows, name):
    """With a title above the header, so the first sample is in row 3."""
    Path(name).write_text("Run of Monday\n" + rows.to_csv(index=False))
    return name


def another(label):
    return "pork" if label != "pork" else "beef"


@pytest.fixture
def model(cli):
    cli("fit", write(table(120, 0), "train.csv"), *QUICK, "-o", "model.npz")
    return "model.npz"


@pytest.fixture(params=["in memory", "in blocks"])
def any_size(request, monkeypatch):
    if request.param == "in blocks":
        monkeypatch.setattr(_gathering, "LARGE_CELLS", 500)


def test_screen_names_rows_by_line_and_id(cli, any_size):
    rows = table(120, 0)
    rows.loc[4, "label"], right = another(rows.label[4]), rows.label[4]
    rows.loc[2, "910"], rows.loc[9, "920"], rows["940"] = np.nan, 99, 1.0
    before = Path(write(rows, "data.csv")).read_bytes()
    found = json.loads(cli("screen", "data.csv", *QUICK, "--drop-incomplete", "--json").out)
    (suspect,) = found["suspect_labels"]
    assert (suspect["row"], suspect["id"], suspect["better_label"]) == (7, "S0-004", right)
    assert (found["outliers"][0]["row"], found["outliers"][0]["id"]) == (12, "S0-009")
    assert found["dead_features"] == [{"position": 20, "name": "940"}]
    assert Path("data.csv").read_bytes() == before


def test_screen_without_labels_lists_outliers(cli):
    rows = table(120, 0).drop(columns="label")
    rows.loc[9, AXIS], rows.loc[3, "910"] = 0, np.nan
    assert "S0-009" in cli("screen", write(rows, "data.csv"), "--impute").out


def test_an_audit_lists_every_mistake_and_the_changed_band(cli, model, any_size):
    rows = table(150, 1)
    rows.loc[:29, "label"] = rows.label[:30].map(another)
    rows.loc[1, "label"] = ""
    rows[AXIS[10:14]] += 2
    write(rows, "field.csv")
    found = json.loads(cli("audit", model, "field.csv", "--json").out)
    listed = sorted((one["row"], one["id"]) for one in found["misclassified"])
    assert listed == [(k + 3, f"S1-{k:03}") for k in range(30) if k != 1]
    assert len(found["strangers"]) == round(149 * found["drift"]["strangers"]["value"])
    assert "29 rows, the surest" in cli("audit", model, "field.csv", "--details").out
    found = json.loads(cli("audit", model, "field.csv", "--no-label", "--json").out)
    assert {one["name"] for one in found["changed_features"]} == set(AXIS[10:14])
    assert "920 to 926 are up to 10% higher" in found["verdict"]


def test_explain_finds_a_row_by_number_or_id(cli, model, any_size):
    rows = table(40, 1)
    rows.loc[30, "950"] += 9
    write(rows, "field.csv")
    asked = ("--row", 33), ("--row", "s1-030"), ("--sample", "S1-030"), ()
    for options in asked:
        found = json.loads(cli("explain", model, "field.csv", *options, "--json").out)
        first = found["rows"][0]
        assert (first["row"], first["id"], first["rejected"]) == (33, "S1-030", True)
        assert found["features"][np.argmax(first["residuals"])] == "950"
        assert sum(first["contributions"]) == pytest.approx(first["score"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--row", 43], "rows from 3 to 42"),
        (["--row", 0], "rows from 3 to 42"),
        (["--sample", "S1-0300"], 'The closest are "S1-030"'),
        (["--row", "nobody"], 'The ids begin "S1-000"'),
        (["--id", "name"], 'no column "name"'),
    ],
)
def test_explain_says_what_would_work(cli, model, options, message):
    assert message in cli("explain", model, write(table(40, 1), "f.csv"), *options, status=2).err


def test_sets_and_groups_in_predict(cli, model):
    rows = table(12, 1)
    rows[AXIS] += np.random.default_rng(0).normal(scale=6, size=(12, 48))
    write(rows, "once.csv"), write(pd.concat([rows] * 3), "thrice.csv")
    options = "--set-error", 0.02, "--reject", 0.05, "--top", 2
    single = cli("predict", model, "once.csv", "--keep", "id", *options).table
    pooled = cli("predict", model, "thrice.csv", "--per-group", "--group", "id", *options).table
    # Three copies of a row are no more evidence than one.
    pd.testing.assert_frame_equal(pooled.drop(columns=["n_rows", "n_agreeing"]), single)
    assert set(pooled.n_rows) == set(pooled.n_agreeing) == {"3"}
    sizes = aw.load(model).predict_set(rows[AXIS], 0.02).sum(axis=1)
    assert single.set_size.astype(int).tolist() == sizes.tolist()
    assert f'"{CLASSES[2]}"' in set(single.set)
    assert "add --group" in cli("predict", model, "once.csv", "--per-group", status=2).err
    assert "is 0.0083" in cli("predict", model, "once.csv", "--set-error", 0.001, status=2).err


def test_the_report_is_never_the_model_or_an_input(cli, model):
    for report in ("train.csv", "new.npz"):
        cli("fit", "train.csv", "-o", "new.npz", "--report", report, status=2)
    assert not Path("new.npz").exists()


def test_the_new_pages_fit_phones_and_paper(cli):
    rows = table(120, 0)
    rows.loc[:5, "label"] = rows.label[:6].map(another)
    rows.loc[9, "920"] = 99
    named = rows.set_axis(
        ["id", *(f"a long name of acid {c}{c}" for c in map(chr, range(192, 240))), "label"], axis=1
    )
    for k, row in enumerate(rows[AXIS].to_numpy()[:60]):
        folder = Path("images", rows.label[k].replace("/", ""))
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray((6 * row).clip(0, 255).astype(np.uint8).reshape(6, 8)).save(
            folder / f"{k}.png"
        )
    cli("screen", write(rows, "curves.csv"), *QUICK, "--report", "screen.html")
    for data in ("curves.csv", write(named, "bars.csv"), "images"):
        cli("fit", data, *QUICK, "-o", "m.npz", "--report", f"fit {data}.html")
        cli("explain", "m.npz", data, "--row", 12, "--report", f"explain {data}.html")
    field = table(80, 1)
    field[AXIS[10:14]] += 2
    cli("fit", "curves.csv", *QUICK, "-o", "m.npz")
    cli("audit", "m.npz", write(field, "field.csv"), "--report", "audit.html")
    check_pages(sorted(Path().glob("*.html")))

    page = Path("fit curves.csv.html").read_text()
    assert hashlib.sha256(Path("curves.csv").read_bytes()).hexdigest() in page
    assert all(part in page for part in ("Specificity", "Acceptance", "Fits better", "S0-009"))
    assert "<b>lamb" not in page
    assert "pixel x=" in Path("explain images.html").read_text()


def test_the_report_counts_sensitivity_and_specificity_as_scikit_learn_does(cli):
    rows = table(150, 0)
    rows[AXIS] += np.random.default_rng(0).normal(scale=3, size=(150, 48))
    cli("fit", write(rows, "hard.csv"), *QUICK, "-o", "m.npz", "--report", "fit.html")
    folds, page = aw.load("m.npz").cross_validation_, Path("fit.html").read_text()
    truth, given = rows.label.to_numpy()[folds.rows] == "pork", folds.predicted == "pork"
    line = page[page.index(">pork<") :].partition("</tr>")[0]
    for side in (True, False):
        assert f">{recall_score(truth, given, pos_label=side):.1%}<" in line
