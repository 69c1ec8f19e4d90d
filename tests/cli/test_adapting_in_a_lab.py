"""Adapting to a lab's files mends a new instrument, and never hides an adulterated lot."""

import json
from pathlib import Path

import pandas as pd
import pytest

import anglewise as aw

LAB = Path(__file__).parents[1] / "faults/lab"


def words(run):
    return " ".join(run.out.split())


def rejected(cli, model, data):
    return cli("predict", model, data, "--reject", 0.05).table.rejected.str.lower() == "true"


@pytest.fixture
def model(cli):
    cli("fit", LAB / "train.csv", "--preprocess", "snv", "-o", "m.npz")
    return "m.npz"


def test_a_lot_without_labels_is_still_rejected_after_adapting_to_it(cli, model):
    said = words(cli("adapt", model, LAB / "adulterated.csv", "--no-label", "-o", "a.npz"))
    assert "The limits of rejection have not moved, and 100.0% of these rows still fit no" in said
    assert "label 19 more samples" in said
    assert rejected(cli, "a.npz", LAB / "adulterated-next.csv").all()


def test_an_audit_names_foreign_material_before_it_advises_adapting(cli, model):
    said = words(cli("audit", model, LAB / "adulterated.csv"))
    assert "20 of those 20 are labelled alpha" in said
    assert said.index("foreign, adulterated or spoilt") < said.index("anglewise adapt")


def test_labels_move_the_limits_to_a_new_instrument_but_not_to_foreign_rows(cli, model):
    rows = pd.read_csv(LAB / "offset-plus-foreign.csv")
    genuine = rows.label.isin(pd.read_csv(LAB / "train.csv").label)
    rows.assign(label=rows.label.where(genuine & (rows.index % 3 > 0))).to_csv("f.csv", index=False)
    assert "limits of rejection have moved" in words(cli("adapt", model, "f.csv", "-o", "a.npz"))
    before, after = (rejected(cli, name, "f.csv") for name in (model, "a.npz"))
    assert before[genuine].mean() > 0.5
    assert after[genuine].mean() < 0.1
    assert after[~genuine].all()
    assert "limits of rejection come from labelled field rows" in words(cli("inspect", "a.npz"))
    assert aw.load("a.npz")[-1].adaptation_.limits_moved
    cli("fit", LAB / "offset.csv", "--update", "a.npz", "-o", "updated.npz")
    assert "It has been updated since" in words(cli("inspect", "updated.npz"))
    audit = json.loads(cli("audit", "a.npz", LAB / "offset.csv", "--json").out)
    assert audit["adapted"]["limits"] == "field"


def test_a_detector_is_adapted_from_the_samples_of_its_class(cli):
    training, field = pd.read_csv(LAB / "train.csv"), pd.read_csv(LAB / "offset.csv")
    training[training.label == "alpha"].to_csv("alpha.csv", index=False)
    cli("fit", "alpha.csv", "--preprocess", "snv", "--false-alarm", 0.1, "-o", "m.npz")
    assert "limits of rejection have moved" in words(
        cli("adapt", "m.npz", LAB / "offset.csv", "-o", "a.npz")
    )
    refused = cli("predict", "a.npz", LAB / "offset.csv").table.rejected.str.lower() == "true"
    assert refused[field.label == "alpha"].mean() < 0.2
    assert refused[field.label != "alpha"].all()
