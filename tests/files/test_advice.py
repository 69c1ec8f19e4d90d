"""Where the reader stops or leaves something out, its advice is followed and must work."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import anglewise as aw

FILES = Path(__file__).parents[1] / "faults/files"
NOISE = np.random.default_rng(0).random((40, 5)).round(3)
AXIS = 900 + 2 * np.arange(40)
ADVICE = re.compile(
    r"(?:add --([a-z-]+)|--variable the number of its column, from \d+ to) "
    r'("[^"]*"|[\w:]+(?:\.[\w:]+)*)'
)


def advised(message):
    """The options that a message offers, as arguments of `read`."""
    found = ADVICE.findall(message)
    return [
        {(name or "variable").replace("-", "_"): shlex.split(value)[0]} for name, value in found
    ]


def shapes_by_advice(path):
    with pytest.raises(ValueError, match="--") as refusal:
        aw.read(path, label=False)
    return [aw.read(path, label=False, **option).X.shape for option in advised(str(refusal.value))]


@pytest.mark.parametrize(
    ("content", "shapes"),
    [
        (pd.DataFrame(np.c_[AXIS, NOISE]).to_csv(index=False, header=False), "5×40 40×5 1×40"),
        (
            pd.DataFrame({"dose": AXIS / 8, "effect": NOISE[:, 0]}).to_csv(index=False),
            "1×40 40×2 1×40",
        ),
        (pd.DataFrame(np.tile(NOISE, 2), AXIS, AXIS[:10] / 4).to_csv(), "10×40 40×10 1×40"),
        (pd.DataFrame(NOISE[:, :2], AXIS, ["%T", "Abs"]).to_csv(index_label="nm"), "1×40 2×40"),
        ("a;b\n1,234;2\n987;4\n", "2×2 2×2"),
    ],
    ids=["unnamed axis", "lone curve", "two axes", "two quantities", "thousands"],
)
def test_each_option_of_a_question_gives_its_layout(tmp_path, content, shapes):
    (tmp_path / "a.csv").write_text(content)
    assert [f"{n}×{d}" for n, d in shapes_by_advice(tmp_path / "a.csv")] == shapes.split()


@pytest.mark.parametrize("name", ["lettered-columns.txt", "lettered-columns-long.txt"])
def test_lettered_columns(tmp_path, name):
    table = np.loadtxt(FILES / name, skiprows=4, comments=">")
    assert [n_rows for n_rows, _ in shapes_by_advice(FILES / name)] == [4, len(table), 1]
    for variable in ("5", "P"):
        np.testing.assert_array_equal(aw.read(FILES / name, variable=variable).X, [table[:, 4]])
    (tmp_path / name).write_bytes((FILES / name).read_bytes())
    assert shapes_by_advice(tmp_path) == [(1, len(table)), (4, len(table))]


def test_two_axes_in_a_folder(tmp_path):
    pd.DataFrame(np.tile(NOISE, 2), AXIS, AXIS[:10] / 4).to_csv(tmp_path / "a.csv")
    assert shapes_by_advice(tmp_path) == [(10, 40), (40, 10)]


def test_genes_in_rows():
    assert shapes_by_advice(FILES / "genes-in-rows.csv") == [(12, 300), (300, 12)]


def test_ids_in_the_header_show_that_samples_are_columns():
    labels = FILES / "ids-in-header-labels.tsv"
    data = aw.read(FILES / "ids-in-header.tsv", labels=labels, label="kind")
    table = pd.read_csv(FILES / "ids-in-header.tsv", sep="\t", index_col=0).T
    np.testing.assert_allclose(data.X, table)
    assert data.y.tolist() == pd.read_csv(labels, sep="\t", index_col=0).kind[table.index].tolist()


def test_a_counter_is_left_out_and_can_be_put_back():
    table = np.loadtxt(path := FILES / "restarting-counter.csv", delimiter=",")
    data = aw.read(path, label="7")
    np.testing.assert_array_equal(data.X, table[:, 1:6])
    (option,) = advised(data.notes[0])
    np.testing.assert_array_equal(aw.read(path, label="7", **option).X, table[:, :6])


SHUFFLED = np.random.default_rng(1).permutation(40)


@pytest.mark.parametrize(
    ("name", "column", "is_counter"),
    [
        ("n", np.arange(40) // 3, True),
        ("patient", 101 + SHUFFLED, True),
        ("Sample ID", 7 * SHUFFLED, True),
        ("price", np.sort(137 * SHUFFLED**2), False),
        ("cetane number", 40 + SHUFFLED // 3, False),
        ("NO", 7 * SHUFFLED, False),
        ("sex", np.arange(40) % 2, False),
        ("batch", np.arange(40) // 10, False),
    ],
)
def test_what_counts_as_a_counter(read, name, column, is_counter):
    frame = pd.DataFrame(NOISE).add_prefix("x").assign(**{name: column}, label=list("ab") * 20)
    assert (name not in read(frame.to_csv(index=False)).feature_names) == is_counter


def test_counts_that_rise_together_are_measurements(read):
    frame = pd.DataFrame((50 * NOISE).astype(int).cumsum(axis=0)).add_prefix("x")
    assert read(frame.assign(label=list("ab") * 20).to_csv(index=False)).X.shape == (40, 5)


def test_infinity_is_a_gap_that_impute_lets_through(read):
    content = "a,b,c,label\n1,inf,2,x\n3,4,-inf,y\nnan,6,7,x\n"
    with pytest.raises(ValueError, match="fill gaps with --impute"):
        read(content)
    assert np.argwhere(np.isnan(read(content, impute=True).X)).tolist() == [[0, 1], [1, 2], [2, 0]]


def test_a_carriage_return_in_a_workbooks_cell_parts_no_row(tmp_path):
    frame = pd.DataFrame(
        {"a": [1.5, 3], "note": ["x_x000D_y", "z"], "b": [2, 4], "label": ["p", "q"]}
    )
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    data = aw.read(tmp_path / "a.xlsx", label="note")
    assert (data.X.tolist(), len(data.y[0])) == ([[1.5, 2], [3, 4]], 3)
