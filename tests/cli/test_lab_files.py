"""Made-up files of a laboratory: replicates, foreign rows and a rare class."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from planted import random_model

import anglewise as aw
from benchmarks import suite_data
from examples.public_data import data_file

LAB = Path(__file__).parents[1] / "faults/lab"
X, Y = random_model(0, (2, 2), n_features=12, noise=1.0, means=0.2).replace(priors=None).sample(60)


def accuracy(run):
    return float(re.search(r"accuracy: ([0-9.]+)%", run.out)[1])


def write(name, rows, **columns):
    pd.DataFrame(rows).add_prefix("x").assign(**columns).to_csv(name, index=False)


def scans(scatter):
    """Three of each sample."""
    return np.repeat(X, 3, axis=0) + scatter * np.random.default_rng(0).normal(size=(180, 12))


def test_a_subject_in_the_id_makes_groups(cli):
    command = "fit", LAB / "subject-in-id.csv", "--label", "status", "-o", "m"
    found, apart = cli(*command), cli(*command, "--no-group")
    assert "120 rows are 24 samples" in found.err
    assert accuracy(found) < 75 < 90 < accuracy(apart)
    assert "replicates" not in apart.err


@pytest.mark.parametrize("form", ["s{}_{}", "S-{}-rep{}", "lot {} ({})", "s{}.{}.jdx", "s{0}"])
def test_ids_that_count_repeats(cli, form):
    ids = [form.format(k // 3, k % 3 + 1) for k in range(180)]
    write("scans.csv", scans(0.8), id=ids, label=np.repeat(Y, 3))
    assert "180 rows are 60 samples" in cli("fit", "scans.csv", "-o", "m").err


def test_a_class_that_is_merely_numbered_beside_real_replicates(cli):
    ids = [f"s{k // 3}_{k % 3}" for k in range(180)] + [f"ctrl_{k}" for k in range(10)]
    write(
        "scans.csv",
        np.vstack([scans(0.8), X[:10] + 9]),
        id=ids,
        label=[*np.repeat(Y, 3), *[2] * 10],
    )
    found = cli("fit", "scans.csv", "-o", "m")
    assert "190 rows are 70 samples" in found.err
    assert "190 held-out rows" in " ".join(found.out.split())


def test_an_audit_counts_those_replicates_once(cli):
    write("train.csv", X + 0.01, label=Y)
    cli("fit", "train.csv", "-o", "m")
    write("named.csv", scans(0.8), id=[f"s{k // 3}{'abc'[k % 3]}" for k in range(180)])
    write("near.csv", scans(0.01))
    for name in ("named.csv", "near.csv"):
        assert json.loads(cli("audit", "m", name, "--json").out)["n_groups"] == 60


@pytest.mark.parametrize(
    "ids",
    [
        [f"{['apple', 'pear'][label]}_{k}" for k, label in enumerate(np.sort(Y))],
        [f"tray{label}{k // 3}_{k % 3}" for k, label in enumerate(np.sort(Y))],
    ],
    ids=["numbered", "not alike"],
)
def test_ids_that_merely_number_samples(cli, ids):
    write("rows.csv", X[Y.argsort()], id=ids, label=np.sort(Y))
    assert "replicates" not in cli("fit", "rows.csv", "-o", "m").err


@pytest.mark.parametrize("name", ["MTBLS92", "MTBLS404"])
def test_real_ids_that_merely_number_samples(cli, name):
    table = suite_data.workbook(name)
    table = table.dropna(subset="Class").filter(regex=r"^(M\d+|SampleID|Class)$").fillna(0)
    table.to_csv("rows.csv", index=False)
    assert "for replicates" not in cli("fit", "rows.csv", "--rank", 1, "--no-whiten", "-o", "m").err


def test_near_copies_are_held_out_together_and_said(cli):
    write("scans.csv", scans(0.05), label=np.repeat(Y, 3))
    found = cli("fit", "scans.csv", "-o", "m")
    assert "180 rows are 60 samples" in found.err
    assert accuracy(found) < accuracy(cli("fit", "scans.csv", "-o", "m", "--no-group"))
    assert (
        "--no-group"
        in cli("fit", "scans.csv", "-o", "m", "--no-group", "--group", "x0", status=2).err
    )


def test_tight_classes_are_no_replicates():
    rng, y = np.random.default_rng(0), np.repeat(range(10), 3)
    classifier = aw.SubspaceClassifier().fit(
        rng.normal(size=(10, 9))[y] + rng.normal(size=(30, 9)) / 1000, y
    )
    assert (classifier.cross_validation_.n_rows, classifier.cross_validation_.accuracy) == (30, 1)


def test_samples_that_are_numbered_afresh_for_each_supplier(cli):
    samples = np.arange(180) // 3
    columns = {"supplier": np.array(list("ABC"))[samples // 20], "sample": samples % 20}
    write("scans.csv", scans(0.8), label=np.repeat(Y, 3), **columns)
    options = "--label", "label", "--group", "supplier", "--group", "sample"
    assert "60 groups" in cli("fit", "scans.csv", *options, "-o", "m").err
    table = cli("predict", "m", "scans.csv", "--per-group").table
    assert (len(table), table["supplier | sample"][20]) == (60, "B | 0")
    assert len(set(aw.read("scans.csv", label="label", group=["supplier", "sample"]).groups)) == 60


def test_the_label_may_be_part_of_a_group(cli):
    meats = data_file("spectra/Fresh_meats.csv")
    groups = "--group", "meat", "--group", "supplier", "--group", "sample"
    assert "60 groups" in cli("fit", meats, "--label", "meat", *groups, "--rank", 2, "-o", "m").err
    assert len(cli("predict", "m", meats, "--per-group").table) == 60


def test_groups_from_the_data_and_from_a_table_of_labels(cli):
    samples, ids = np.arange(180) // 3, [f"n{k}" for k in range(180)]
    write("scans.csv", scans(0.8), id=ids, sample=samples % 20)
    sheet = {"id": ids, "label": np.repeat(Y, 3), "supplier": np.array(list("ABC"))[samples // 20]}
    pd.DataFrame(sheet).to_csv("labels.csv", index=False)
    options = "--labels", "labels.csv", "--group", "supplier", "--group", "sample"
    assert "60 groups" in cli("fit", "scans.csv", *options, "-o", "m").err


def test_two_foreign_training_rows_cost_no_specificity_and_make_one_list(cli):
    clean = aw.read(LAB / "one-clean.csv")
    noise = clean.X.std(axis=0).mean() * np.random.default_rng(0).normal(size=clean.X.shape)
    rejected = []
    for name in ("one-clean.csv", "one-dirty.csv"):
        run = cli("fit", LAB / name, "-o", "m", "--report", "page.html")
        detector, frame = aw.load("m"), clean.to_frame()
        rejected.append(
            [np.mean(detector.predict(frame + noise * k) == -1) for k in (0.1, 0.15, 0.2, 0.3)]
        )
    np.testing.assert_allclose(*rejected, atol=0.2)
    assert "rows 52, 53" in run.err
    page = Path("page.html").read_text()
    assert "2 outliers need a look" in page
    assert "Set aside as outliers: 2 " in page


def test_a_rare_class_is_covered_and_not_called_wrong(cli):
    cli("fit", LAB / "rare-train.csv", "-o", "m")
    table = cli("predict", "m", LAB / "rare-new.csv", "--set-error", 0.05, "--keep", "label").table
    assert table["set"][table["label"] == "rare"].str.contains("rare").mean() > 0.88
    assert json.loads(cli("screen", LAB / "rare-train.csv", "--json").out)["suspect_labels"] == []


def test_foreign_rows_play_no_part_in_the_size_of_a_change(cli):
    cli("fit", LAB / "train.csv", "--preprocess", "snv", "-o", "m")
    alone, beside = (
        json.loads(cli("audit", "m", LAB / name, "--json").out)["changed_features"][0]
        for name in ("offset.csv", "offset-plus-foreign.csv")
    )
    assert beside["relative"] == pytest.approx(alone["relative"], rel=0.02)


def test_the_rate_of_a_fit_is_stored_and_reported_for_each_class(cli):
    cli("fit", LAB / "train.csv", "--false-alarm", 0.2, "-o", "m", "--report", "page.html")
    assert aw.load("m").false_alarm == 0.2
    assert "20% of each class" in cli("inspect", "m").out
    assert "fit no class; 20% is allowed" in Path("page.html").read_text()
    assert (
        "takes a share"
        in cli("fit", LAB / "train.csv", "--false-alarm", 5, "-o", "m", status=2).err
    )


def test_a_detector_of_four_lots_says_how_many_it_takes(cli):
    write("lots.csv", X[:40], lot=np.arange(40) % 4)
    said = " ".join(cli("fit", "lots.csv", "--no-label", "--group", "lot", "-o", "m").out.split())
    assert "cannot yet reject" in said
    assert "at least 19 held-out samples, and there are 4" in said
