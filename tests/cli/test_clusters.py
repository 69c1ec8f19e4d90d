"""`anglewise cluster`, and the way from its sheet to a model."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from browser import check_pages
from PIL import Image
from planted import matched_accuracy, unlabelled_subspaces

import anglewise as aw
from anglewise.cli import main

KINDS = np.array(["oak", "elm", "ash", "fir"])
ROWS, CODES = unlabelled_subspaces(0, [360] * 4, n_features=40, rank=3, noise=0.05, offset=1)
X = ROWS[::3]
Y = CODES[::3]
TRAINING = np.arange(len(Y)) % 3 > 0


def write(path, rows, labels=None):
    table = pd.DataFrame(rows, columns=900 + 2 * np.arange(rows.shape[1]))
    table.insert(0, "id", [f"{Path(path).stem}{k}x{k * 7 % 13}" for k in range(len(rows))])
    if labels is not None:
        table["label"] = labels
    table.to_csv(path, index=False)


def words(run):
    return " ".join(run.out.split())


def named(path, truth):
    """The sheet, with each cluster's name typed into one of its rows. `truth` is by file row."""
    sheet = pd.read_csv(path, dtype={"label": str})
    for _, rows in sheet[sheet["sure"] == "yes"].groupby("cluster"):
        sheet.loc[rows.index[-1], "label"] = truth[rows["file_row"].iloc[-1] - 2]
    return sheet


def kinds(run):
    return [(one["kind"], one["nearest_class"]) for one in json.loads(run.out)["clusters"]]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("known")
    known = TRAINING & (Y < 3)
    write(folder / "train.csv", X[known], KINDS[Y[known]])
    with pytest.raises(SystemExit):
        main(["fit", str(folder / "train.csv"), "-o", str(folder / "m.npz")])
    return folder / "m.npz"


def test_named_clusters_train_a_model_that_claims_no_accuracy(cli):
    write("all.csv", np.vstack([X[~TRAINING], np.zeros((2, 40))]))
    run = cli("cluster", "all.csv", "-o", "sheet.csv")
    assert run.out.startswith("Found 4 clusters.")
    sheet = named("sheet.csv", KINDS[Y[~TRAINING]])
    assert matched_accuracy(Y[~TRAINING], sheet["cluster"].to_numpy()[:-2]) > 0.97
    assert sheet[["cluster", "sure"]][-2:].to_numpy().tolist() == [[-1, "no"]] * 2
    sheet.loc[:4, "sure"] = "no"
    sheet.sort_values("cluster").to_csv("sheet.csv", index=False, sep=";", decimal=",")

    run = cli("fit", "all.csv", "--labels", "sheet.csv", "-o", "m.npz")
    assert f"Left out {(sheet['sure'] == 'no').sum()} rows without a label" in run.err
    assert "Its accuracy is not measured" in words(run)
    assert "Its accuracy is not measured" in words(cli("inspect", "m.npz"))
    write("fresh.csv", X[TRAINING], KINDS[Y[TRAINING]])
    assert (
        np.mean(cli("predict", "m.npz", "fresh.csv").table["predicted"] == KINDS[Y[TRAINING]])
        > 0.98
    )
    fresh = aw.read("fresh.csv")
    assert aw.audit(aw.load("m.npz"), fresh.to_frame(), fresh.y).cross_validated is None
    assert "has been filled in" in cli("cluster", "all.csv", "-o", "sheet.csv", status=2).err


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([(0, "yes", ""), (1, "yes", "")], "no cluster has a name"),
        ([(0, "yes", "oak"), (0, "yes", "elm")], 'cluster 0 several names: "oak", "elm"'),
        ([(0, "yes", "oak"), (-1, "no", "elm")], "to an outlier"),
        ([(0, "yes", "oak"), (1, "maybe", "elm")], 'takes yes or no, not "maybe"'),
        ([(0, "yes", "oak"), ("one", "yes", "elm")], '"one", which is no number'),
        ([(0, "no", "oak"), (1, "yes", "")], "no row of the named clusters"),
    ],
)
def test_a_sheet_that_is_unclear_is_refused(cli, cells, message):
    write("all.csv", X[:10])
    sheet = pd.DataFrame(cells, columns=["cluster", "sure", "label"], index=[2, 3])
    sheet.to_csv("sheet.csv", index_label="file_row")
    assert message in cli("fit", "all.csv", "--labels", "sheet.csv", "-o", "m.npz", status=2).err


def test_an_empty_sheet_is_replaced_by_the_same_one(cli):
    write("all.csv", X[::8])
    cli("cluster", "all.csv", "--clusters", 4, "-o", "sheet.csv")
    first = Path("sheet.csv").read_bytes()
    cli("cluster", "all.csv", "--clusters", 4, "-o", "sheet.csv")
    assert Path("sheet.csv").read_bytes() == first


@pytest.mark.parametrize("column", ["cluster", "sure"])
def test_a_name_in_the_wrong_column_is_not_overwritten(cli, column):
    line = {"file_row": 2, "cluster": 0, "probability": 1.0, "sure": "yes", "label": ""}
    pd.DataFrame([line | {column: "oak"}]).to_csv("sheet.csv", index=False)
    write("all.csv", X[:10])
    assert "has been filled in" in cli("cluster", "all.csv", "-o", "sheet.csv", status=2).err


def test_nothing_is_checked_against_the_names_of_clusters(cli, model):
    write("all.csv", X[:10])
    sheet = pd.DataFrame({"file_row": [2], "cluster": 0, "probability": 1, "sure": "yes"})
    sheet.assign(label="oak").to_csv("sheet.csv", index=False)
    for command in (["audit", model], ["verify", model], ["plan"], ["screen"]):
        assert (
            "names of clusters" in cli(*command, "all.csv", "--labels", "sheet.csv", status=2).err
        )
    sheet.assign(label="oak").drop(columns="sure").to_csv("sheet.csv", index=False)
    run = cli("fit", "all.csv", "--labels", "sheet.csv", "-o", "m.npz", status=2)
    assert 'lost its column "sure"' in run.err


def test_near_copies_are_said_to_be_taken_for_replicates(cli):
    write("all.csv", np.repeat(X[::20], 3, 0) + np.random.default_rng(0).normal(0, 1e-4, (72, 40)))
    assert "near copies of others: 48" in words(cli("cluster", "all.csv"))


def test_classes_that_have_all_changed_are_no_new_kinds(cli, model):
    rows = X[~TRAINING & (Y < 3)]
    write("field.csv", rows + np.random.default_rng(0).normal(0, 0.009, rows.shape))
    run = cli("cluster", "field.csv", "--strangers-of", model, "--json")
    assert {kind for kind, _ in kinds(run)} <= {"new or moved", "moved", "scattered"}
    assert "known to be good" in " ".join(json.loads(run.out)["next_steps"])


def test_strangers_that_are_unlike_each_other_take_no_name(cli, model):
    junk = np.random.default_rng(0).normal(0, 1, (40, 40))
    write("field.csv", np.vstack([X[~TRAINING & (Y < 3)], junk]))
    run = cli("cluster", "field.csv", "--strangers-of", model, "-o", "sheet.csv")
    assert run.out.startswith("Too many rows fit no class, but they form no clear kind.")
    assert "are scattered" in words(run)
    assert set(pd.read_csv("sheet.csv")["sure"]) == {"no"}


def test_noise_and_few_rows_give_no_comfort(cli):
    write("noise.csv", np.random.default_rng(0).normal(size=(80, 12)))
    assert cli("cluster", "noise.csv").out.startswith("No clusters were found.")
    assert "the cut may be arbitrary" in cli("cluster", "noise.csv", "--clusters", 3).out
    write("few.csv", X[::80])
    assert cli("cluster", "few.csv").out.startswith("Not enough samples to tell.")


def test_strangers_are_told_from_a_class_that_has_moved_and_update_the_model(cli, model):
    truth = Y[~TRAINING]
    write("field.csv", X[~TRAINING] + 0.3 * (truth == 1)[:, None] * np.sin(np.arange(40)))
    assert "cluster DATA --strangers-of MODEL" in words(cli("audit", model, "field.csv"))
    pd.read_csv("field.csv").assign(day=np.arange(160) % 4).to_csv("days.csv", index=False)
    run = cli("monitor", model, "days.csv", "--batch", "day", status=3)
    assert "cluster DATA --strangers-of MODEL" in words(run)
    run = cli("cluster", "field.csv", "--strangers-of", model, "-o", "sheet.csv", "--json")
    assert sorted(kind for kind, _ in kinds(run)) == ["moved", "new"]
    assert ("moved", "elm") in kinds(run)
    named("sheet.csv", KINDS[truth]).to_csv("sheet.csv", index=False)

    run = cli("fit", "field.csv", "--update", model, "--labels", "sheet.csv", "-o", "new.npz")
    assert "Its accuracy is not measured" in words(run)
    run = cli("adapt", model, "field.csv", "--labels", "sheet.csv", "-o", "adapted.npz")
    assert "no error against them is a measurement" in words(run)
    for name in ("new.npz", "adapted.npz"):
        assert np.mean(cli("predict", name, "field.csv").table["predicted"] == KINDS[truth]) > 0.95


def test_a_moved_class_alone_could_be_a_new_kind(cli, model):
    write("field.csv", X[~TRAINING & (Y == 1)] + 0.3 * np.sin(np.arange(40)))
    run = cli("cluster", "field.csv", "--strangers-of", model, "--json")
    assert kinds(run) == [("new or moved", "elm")]


def test_a_moved_class_in_many_times_its_usual_numbers_could_hide_a_new_kind(cli, model):
    moved = ROWS[CODES == 1] + 0.3 * np.sin(np.arange(40))
    write("field.csv", np.vstack([X[~TRAINING & np.isin(Y, [0, 2])], moved]))
    run = cli("cluster", "field.csv", "--strangers-of", model, "--json")
    assert kinds(run) == [("new or moved", "elm")]


def test_a_kind_far_out_within_an_old_subspace_is_not_called_scattered(cli, model):
    elms = X[~TRAINING & (Y == 1)]
    axis = np.linalg.svd(ROWS[CODES == 1] - elms.mean(axis=0))[2][0]
    noise = np.random.default_rng(0).normal(0, 0.005, elms.shape)
    write("field.csv", np.vstack([X[~TRAINING & (Y < 3)], elms + 2.5 * axis + noise]))
    run = cli("cluster", "field.csv", "--strangers-of", model, "--clusters", 1, "--json")
    assert kinds(run) == [("new", "elm")]


def test_the_usual_false_alarms_are_no_new_kind(cli, model):
    write("field.csv", ROWS[(CODES < 3) & (np.arange(len(ROWS)) % 3 > 0)])
    run = cli("cluster", "field.csv", "--strangers-of", model, "--json")
    assert json.loads(run.out)["verdict"].startswith("No new kind stands out.")
    assert {kind for kind, _ in kinds(run)} == {"false alarms"}


def test_a_file_without_strangers_says_so(cli, model):
    write("field.csv", np.array([X[code == Y].mean(axis=0) for code in range(3)]))
    run = cli("cluster", "field.csv", "--strangers-of", model, "-o", "sheet.csv")
    assert "0 of 3 rows fit no class" in words(run)


def test_the_pages_show_a_map_typical_rows_angles_and_the_labels(cli):
    write("curves.csv", X[::6], [f"<b>{kind}</b>" for kind in KINDS[Y[::6]]])
    pd.DataFrame(X[::8, :6], columns=list("uvwxpq")).to_csv("table.csv", index=False)
    Path("images").mkdir()
    for number, row in enumerate(X[::8]):
        Image.fromarray((128 + 100 * row).astype(np.uint8).reshape(5, 8)).save(
            f"images/{number}.png"
        )
    run = cli("cluster", "curves.csv", "--report", "curves.html", "--json")
    assert json.loads(run.out)["adjusted_rand_index"] > 0.95
    cli("cluster", "table.csv", "--clusters", 4, "--report", "table.html")
    cli("cluster", "images", "--clusters", 4, "--report", "images.html")
    text = Path("curves.html").read_text(encoding="utf-8")
    for part in ("t-SNE", "Typical rows", "typical principal angle", "&lt;b&gt;oak"):
        assert part in text
    check_pages([Path(f"{name}.html") for name in ("curves", "table", "images")])
