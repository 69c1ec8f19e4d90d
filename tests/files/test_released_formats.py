"""Files that earlier releases wrote still open, whole."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import anglewise as aw

FILES = sorted(Path(__file__).parent.glob("format_*/*.npz"))
CLASSIFIERS = [path for path in FILES if path.stem not in ("trait", "lrt", "detector")]
DETECTORS = [path for path in FILES if path.stem == "detector"]


def name_of(path):
    return f"{path.parent.name}/{path.stem}"


@pytest.mark.parametrize("path", sorted(set(FILES) - set(DETECTORS)), ids=name_of)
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


@pytest.mark.parametrize("path", DETECTORS, ids=name_of)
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
def test_it_can_be_audited_and_continued(path, cli):
    rows = path.with_name("rows.csv")
    before = json.loads(cli("audit", path, rows, "--json").out)
    if path.stem == "ensemble":
        cli("adapt", path, rows, "-o", "next.npz")
    else:
        n_rows = 140 if path.stem == "adapted" else 110
        assert f"{n_rows} rows" in cli("fit", rows, "--update", path, "-o", "next.npz").out
    after = json.loads(cli("audit", "next.npz", rows, "--json").out)
    # Steps for spectra take most of the signal from these planted rows. Guessing gets 0.67 wrong.
    most_error = 0.6 if path.stem == "steps" else 0.4
    assert max(before["observed_error"], after["observed_error"]) < most_error
    if path.stem != "papers":
        assert len(cli("predict", path, rows, "--reject", 0.05).table["p_value"]) == 20


def test_version_1_says_how_to_get_what_it_does_not_hold():
    found = aw.load(Path(__file__).parent / "format_1/classifier.npz").cross_validation_
    assert len(found.predicted) == found.n_rows == 90
    with pytest.raises(ValueError, match="Fit the model again"):
        _ = found.rows
