"""Files that earlier releases wrote still open, whole."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import anglewise as aw
from anglewise.estimators import FittedModel

FILES = sorted(Path(__file__).parent.glob("format_*/*.npz"))
CLASSIFIERS = [
    path for path in FILES if path.stem not in ("trait", "lrt", "detector", "clustering")
]
DETECTORS = [path for path in FILES if path.stem == "detector"]
ENSEMBLES = [path for path in FILES if path.stem.startswith("ensemble")]
EARLY_DETECTORS = [path for path in DETECTORS if path.parent.name < "format_3"]
SUMMARY_MEANS = r"(\d\.)?summaries\.means"


def labels_of(rows):
    return pd.read_csv(rows, dtype=str, keep_default_na=False)["label"].to_numpy(str)


def name_of(path):
    return f"{path.parent.name}/{path.stem}"


@pytest.mark.parametrize("path", sorted(set(FILES) - set(EARLY_DETECTORS)), ids=name_of)
def test_it_gives_the_outputs_of_its_day(path):
    rows = pd.read_csv(path.with_name("rows.csv")).drop(columns="label")
    estimator = aw.load(path)
    outputs = json.loads(path.with_name("expected.json").read_text())[path.stem]
    for method, expected in outputs.items():
        found = getattr(estimator, method)(rows)
        if method == "predict":
            assert found.tolist() == expected
        else:
            np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("path", EARLY_DETECTORS, ids=name_of)
def test_a_detector_judges_nearly_as_in_its_day(path):
    """Its limits are now those of each class, so a row near one may change sides."""
    rows = pd.read_csv(path.with_name("rows.csv")).drop(columns="label")
    expected = json.loads(path.with_name("expected.json").read_text())["detector"]
    detector = aw.load(path)
    changed = detector.predict(rows) != expected["predict"]
    assert (np.max(expected["p_values"], axis=1)[changed] < 0.1).all()
    assert np.abs(detector.p_values(rows) - expected["p_values"]).mean() < 0.07
    assert (detector.predict(rows + 10) == -1).all()


@pytest.mark.parametrize("path", CLASSIFIERS + DETECTORS, ids=name_of)
def test_it_is_saved_again_in_the_present_version(path, tmp_path):
    rows, old = pd.read_csv(path.with_name("rows.csv")).drop(columns="label"), aw.load(path)
    aw.save(old, tmp_path / "again.npz")
    new = aw.load(tmp_path / "again.npz")
    assert (new.predict(rows) == old.predict(rows)).all()
    if path.stem != "papers":
        np.testing.assert_allclose(aw.explain(new, rows).p_values, aw.explain(old, rows).p_values)


@pytest.mark.parametrize("path", CLASSIFIERS, ids=name_of)
def test_its_audit_counts_the_errors_of_its_day(path, cli):
    rows = path.with_name("rows.csv")
    expected = json.loads(path.with_name("expected.json").read_text())[path.stem]["predict"]
    wrong = labels_of(rows) != np.array(expected).astype(str)
    found = json.loads(cli("audit", path, rows, "--json").out)
    assert sorted(row["position"] for row in found["misclassified"]) == [*np.flatnonzero(wrong)]
    if path.stem != "papers":
        assert len(cli("predict", path, rows, "--reject", 0.05).table["p_value"]) == 20


@pytest.mark.parametrize("path", sorted(set(CLASSIFIERS) - set(ENSEMBLES)), ids=name_of)
def test_an_update_adds_its_rows_to_the_stored_means(path, cli):
    cli("fit", path.with_name("rows.csv"), "--update", path, "-o", "next.npz")
    rows, old = pd.read_csv(path.with_name("rows.csv")), FittedModel(aw.load(path))
    features = old.model_rows(rows.drop(columns="label"))
    members = labels_of(path.with_name("rows.csv")) == old.classes.astype(str)[:, None]
    before, after = stored_sums(path), stored_sums("next.npz")
    np.testing.assert_allclose(after[0] - before[0], members.sum(axis=1))
    np.testing.assert_allclose(after[1] - before[1], members @ features, atol=1e-8)


def stored_sums(path):
    """The weight of each class and the weighted sum of its rows, straight from the archive."""
    with np.load(path) as file:
        (prefix,) = {
            name.removesuffix("means") for name in file if re.fullmatch(SUMMARY_MEANS, name)
        }
        masses = file.get(f"{prefix}masses", file[f"{prefix}counts"])
        return masses, masses[:, None] * file[f"{prefix}means"]


@pytest.mark.parametrize("path", ENSEMBLES, ids=name_of)
def test_an_ensemble_is_adapted_and_loses_no_row(path, cli):
    rows = path.with_name("rows.csv")
    cli("adapt", path, rows, "-o", "next.npz")
    before, after = (json.loads(cli("audit", m, rows, "--json").out) for m in (path, "next.npz"))
    assert after["observed_error"] <= before["observed_error"]


def test_version_1_says_how_to_get_what_it_does_not_hold():
    found = aw.load(Path(__file__).parent / "format_1/classifier.npz").cross_validation_
    assert len(found.predicted) == found.n_rows == 90
    with pytest.raises(ValueError, match="Fit the model again"):
        _ = found.rows
