"""Headers, axes and orientations: read rightly, or refused with the option that reads them."""

from pathlib import Path

import fuzz
import numpy as np
import pandas as pd
import pytest
from layouts import written_table

import anglewise as aw
from examples.public_data import data_file

FAULTS = Path(__file__).parents[1] / "faults"


@pytest.mark.parametrize("seed", range(150))
def test_any_layout_reads_back(read, seed):
    content, X, y, names, in_columns = written_table(seed)
    try:
        data = read(content, label=y is not None)
    except ValueError as error:
        if not (in_columns and "--samples-in columns" in str(error)):
            raise
        data = read(content, label=y is not None, samples_in="columns")
    np.testing.assert_allclose(data.X, X, rtol=1e-11)
    assert (y and data.y.tolist(), data.feature_names) == (y, names)


@pytest.mark.parametrize(
    ("name", "options", "numbers", "labels"),
    [
        ("utf8-label.csv", {}, np.s_[1:, :4], np.s_[1:, 4]),
        ("unicode-minus.csv", {}, np.s_[1:, 1:5], np.s_[1:, 5]),
        ("two-axis-rows.csv", {"label": False}, np.s_[2:, 1:], None),
        ("prefixed-axis.csv", {}, np.s_[1:, 3:], np.s_[1:, 0]),
        ("prefixed-axis.csv", {"columns": "1050:1200"}, np.s_[1:, 8:24], np.s_[1:, 0]),
        ("orange.tab", {}, np.s_[3:, :3], np.s_[3:, 3]),
        ("names-over-axis.csv", {"label": "sick"}, np.s_[2:, 2:], np.s_[2:, 1]),
        ("columns-with-index.csv", {"label": False}, np.s_[1:, 2:], None),
        ("columns-with-index.csv", {"label": False, "samples_in": "columns"}, np.s_[1:, 2:], None),
        ("feature-rows.txt", {}, np.s_[2:, 1:], np.s_[1, 1:]),
        ("value-flag-pairs.csv", {"label": False, "samples_in": "columns"}, np.s_[1:, 2::2], None),
    ],
)
def test_files_from_other_programs(name, options, numbers, labels):
    lines = (FAULTS / name).read_text(encoding="utf-8").replace("−", "-").splitlines()
    separator = max("\t;,", key=lines[0].count)
    cells = np.array([line.split(separator) for line in lines])
    X = cells[numbers].astype(float)
    data = aw.read(FAULTS / name, **options)
    np.testing.assert_array_equal(data.X, X.T if name[:3] in ("col", "fea", "val") else X)
    assert labels is None or data.y.astype(str).tolist() == cells[labels].tolist()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("value-flag-pairs.csv", "--samples-in columns.*--samples-in rows"),
        ("series.arff", "ARFF.*Export it as CSV"),
        ("r-data.rda", "Export it as CSV"),
        ("scattered-gaps.csv", "--impute"),
        ("keyed-data.csv", "no column looks like a label"),
    ],
)
def test_files_that_are_refused(name, message):
    with pytest.raises(ValueError, match=message):
        aw.read(FAULTS / name)


def test_what_would_flatter_a_model_is_said():
    with pytest.warns(UserWarning, match='No group in "animal" has two rows'):
        aw.read(FAULTS / "replicate-suffix.csv", group="animal")
    assert 'the classes: "weight change"' in aw.read(FAULTS / "outcome-column.csv").notes[0]
    assert aw.read(FAULTS / "pure-noise.csv").notes == []


def test_a_stray_quote_is_named():
    with pytest.warns(UserWarning, match="starts in line 7 and spans 5 lines"):
        aw.read(FAULTS / "stray-quotes.csv")


def test_names_that_merely_count_are_no_axis(read):
    frame = pd.DataFrame(np.random.default_rng(0).random((9, 30))).add_prefix("c").assign(age=0.5)
    assert read(frame.to_csv(index=False), label=False).feature_names == list(frame)


def test_a_first_row_that_happens_to_rise_is_data_if_its_label_recurs(read):
    X = np.vstack([np.arange(9) + 0.5, np.random.default_rng(0).random((9, 9))])
    data = read(pd.DataFrame(X).assign(label=list("xy" * 5)).to_csv(index=False, header=False))
    np.testing.assert_allclose(data.X, X)


def test_an_unnamed_axis_beside_smooth_columns_is_asked_about(read):
    table = np.sin(np.arange(30)[:, None] / [1e9, 5, 6, 7])
    table[:, 0] = 400 + 2 * np.arange(30)
    frame = pd.DataFrame(table, columns=["time", "a", "b", "c"])
    content = frame.to_csv(index=False, header=False)
    with pytest.raises(ValueError, match="two layouts are plausible"):
        read(content, label=False)
    assert read(content, label=False, samples_in="columns").X.shape == (3, 30)
    assert read(content, label=False, ignore="1").X.shape == (30, 3)
    with pytest.raises(ValueError, match="two layouts are plausible"):
        read(frame.to_csv(index=False), label=False)
    assert read(frame.rename(columns={"time": "id"}).to_csv(index=False), label=False).X.shape == (
        30,
        3,
    )


def test_orange_marks_the_class_and_what_is_no_feature(read):
    data = read("x,a,b,kind,site\nc,c,c,d,d\nmeta,,,class,\n7,1,2,c,p\n8,3,4,d,p\n9,5,6,d,p\n")
    assert (data.X.tolist(), data.y.tolist()) == ([[1, 2], [3, 4], [5, 6]], ["c", "d", "d"])
    assert "the header from rows 1 to 3" in data.layout


def test_collagen():
    path = data_file("spectra/collagen.csv")
    expected, found = pd.read_csv(path, skiprows=[1, 2]), aw.read(path)
    np.testing.assert_array_equal(found.X, expected.iloc[:, 1:])
    assert found.y.tolist() == expected["type"].tolist()


def test_damaged_files_are_read_or_refused(tmp_path):
    known = fuzz.samples()
    for seed in range(100):
        fuzz.trial(seed, known, tmp_path)


NOISE = np.random.default_rng(0).random((12, 24))
AXIS = np.arange(1000, 1048, 2)


@pytest.mark.parametrize("names", [AXIS, [f"f{k}" for k in range(24)]])
def test_a_blank_on_a_slope_is_no_header(read, names):
    frame = pd.DataFrame(np.vstack([np.linspace(0.01, 0.05, 24), NOISE]), columns=names)
    data = read(frame.assign(label=["blank", *"xy" * 6]).to_csv(index=False))
    np.testing.assert_allclose(data.X, frame)


@pytest.mark.parametrize(
    "names",
    [
        [f"{k / 10:.1f} ppm" for k in range(20, -4, -1)],
        [*(f"lag_{5 * k}" for k in range(23)), "age"],
    ],
)
def test_no_point_of_an_axis_nor_a_feature_beside_serials_is_left_out(read, names):
    frame = pd.DataFrame(NOISE, columns=names)
    assert read(frame.to_csv(index=False), label=False).feature_names == names


def test_an_axis_before_each_sample_is_no_sample(read):
    pairs = np.column_stack([column for row in NOISE[:3] for column in (AXIS, row)])
    content = "S1,,S2,,S3,\n" + pd.DataFrame(pairs, columns=["nm", "Abs"] * 3).to_csv(index=False)
    np.testing.assert_allclose(read(content, label=False).X, NOISE[:3])
    with pytest.raises(ValueError, match="column 3 is another axis"):
        read(content.replace(",1002.0,", ",1003.0,"), label=False)


def test_what_a_table_of_peaks_says_of_each_is_no_sample(read):
    frame = pd.DataFrame(NOISE[:, :5], columns=["mz", "rt", "S1", "S2", "S3"])
    data = read(frame.rename(index="peak {}".format).to_csv(), label=False, samples_in="columns")
    np.testing.assert_allclose(data.X, NOISE[:, 2:5].T)


@pytest.mark.parametrize("overlaps", [False, True])
def test_one_row_of_a_long_file_decides_whether_a_column_gives_the_class_away(tmp_path, overlaps):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(5000, 6))).add_prefix("x")
    frame["label"] = rng.choice(["a", "b"], len(frame))
    frame.loc[1, "label"] = "rare"
    frame["x2"] += frame["label"].map({"a": 0, "b": 100, "rare": 0 if overlaps else 200})
    frame.to_csv(tmp_path / "rows.csv", index=False)
    notes = [note for note in aw.read(tmp_path / "rows.csv").notes if "alone separates" in note]
    assert len(notes) == (not overlaps)
    assert all("x2" in note for note in notes)
