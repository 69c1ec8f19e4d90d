"""Labels in a table of their own, joined to the data by id."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import anglewise as aw

FAULTS = Path(__file__).parents[1] / "faults"
DATA = "id,a,b\n" + "".join(f"s{k},{k % 3}.5,{k % 4}.25\n" for k in range(6))
SHEET = pd.DataFrame(
    {"name": [f"s{k}" for k in range(6)], "kind": list("xxyyzz"), "farm": list("pqpqrr")}
).iloc[[4, 2, 0, 5, 3, 1]]


@pytest.fixture
def join(read, tmp_path):
    def join(sheet, data=DATA, **options):
        (tmp_path / "sheet.csv").write_text(sheet if isinstance(sheet, str) else sheet.to_csv())
        return read(data, labels=tmp_path / "sheet.csv", **options)

    return join


@pytest.mark.parametrize("name", ["keyed-labels.csv", "keyed-labels.tsv"])
def test_labels_are_joined_by_id(name):
    expected = pd.read_csv(FAULTS / "keyed-data.csv").merge(
        pd.read_csv(FAULTS / "keyed-labels.csv")
    )
    data = aw.read(FAULTS / "keyed-data.csv", labels=FAULTS / name)
    assert (data.y.tolist(), data.X.shape) == (expected["class"].tolist(), (75, 24))


def test_label_and_group_name_its_columns(join):
    data = join(SHEET, label="kind", group="farm")
    assert ("".join(data.y), "".join(data.groups)) == ("xxyyzz", "pqpqrr")
    assert 'labels from "kind", where "name" matches "id"' in data.layout
    with pytest.raises(ValueError, match='--label from "kind", "farm"'):
        join(SHEET)


@pytest.mark.parametrize(
    "sheet",
    [
        SHEET[["name", "kind"]].to_csv(index=False, header=False, sep=" "),
        SHEET[["kind", "name"]].to_csv(index=False, sep=";").replace("s", "S"),
        "Samples of May\n\n" + SHEET[["name", "kind"]].reset_index(drop=True).to_csv(),
    ],
)
def test_untidy_tables_of_labels(join, sheet):
    assert "".join(join(sheet).y) == "xxyyzz"


def test_ids_that_are_numbers_are_no_feature(join):
    data = join(
        SHEET.assign(name=[4, 2, 0, 5, 3, 1]).set_index("name"),
        DATA.replace("s", "0"),
        label="kind",
    )
    assert ("".join(data.y), data.feature_names) == ("xxyyzz", ["a", "b"])


NUMBERED = "{},a,b\n" + "".join(f"{k},{k % 3}.5,{k % 2}.25\n" for k in (1, 2, 3, 4))


@pytest.mark.parametrize(
    ("name", "sheet"),
    [
        ("id", "run,sample_id,class\n1,4,y\n2,3,y\n3,2,x\n4,1,x"),
        ("id", ",sample_id,class\n1,4,y\n2,3,y\n3,2,x\n4,1,x"),
        ("Subject", "class,Subject\ny,4\ny,3\nx,2\nx,1"),
        ("Mouse", "class,animal_id\ny,4\ny,3\nx,2\nx,1"),
        ("id", "sex\tclass\tbatch\n4\tm\ty\t1\n3\tf\ty\t1\n2\tm\tx\t2\n1\tf\tx\t2"),
    ],
)
def test_the_ids_are_told_from_other_numbers(join, name, sheet):
    data = join(sheet, NUMBERED.format(name), label="class")
    assert ("".join(data.y), data.feature_names) == ("xxyy", ["a", "b"])


def test_two_columns_that_could_be_the_ids_are_asked_about(join):
    sheet = SHEET.assign(twin=SHEET["name"].to_numpy()[::-1]).rename(columns={"name": "self"})
    with pytest.raises(ValueError, match='either of its columns "self", "twin"'):
        join(sheet, label="kind")
    assert "".join(join(sheet.rename(columns={"self": "ID"}), label="kind").y) == "xxyyzz"


def test_unmatched_and_repeated_ids_are_named(join):
    with pytest.warns(UserWarning, match="id") as caught:
        data = join(pd.concat([SHEET.replace("s1", "s9"), SHEET[:1]]), label="kind")
    assert [str(warning.message)[-5:-1] for warning in caught] == ['"s1"', '"s9"', '"s4"']
    assert data.y.tolist() == ["x", "", "y", "y", "z", "z"]
    with pytest.raises(ValueError, match='repeated, and their rows differ: "s4"'):
        join(pd.concat([SHEET, SHEET[:1].assign(kind="x")]), label="kind")


def test_ids_that_match_nothing_are_not_joined_by_order(join):
    with pytest.raises(ValueError, match="shares ids"):
        join(SHEET.assign(name=list("abcdef")).set_index("name"), label="kind")


def test_without_ids_a_named_column_goes_by_order(join):
    data = join("kind,dose\nx,1\ny,1\n", "1.5,2\n3,4\n", label="kind")
    assert (data.y.tolist(), "in the order of the rows" in data.layout) == (["x", "y"], True)


@pytest.mark.parametrize("spelling", ["{}/scan.1.txt", "C:\\lab\\{}\\SCAN.1", "{}"])
def test_files_are_joined_by_name(tmp_path, spelling):
    for k, folder in enumerate("abc"):
        (tmp_path / folder).mkdir()
        np.savetxt(tmp_path / folder / "scan.1.txt", np.c_[np.arange(400, 420, 2), np.full(10, k)])
    rows = [f"{spelling.format(folder)},{label}" for folder, label in ("cz", "ax", "by")]
    (tmp_path / "sheet.csv").write_text("\n".join(["which,kind", *rows]))
    assert aw.read(tmp_path, labels=tmp_path / "sheet.csv").y.tolist() == ["x", "y", "z"]


def test_an_audit_finds_the_columns_of_the_training_labels_again(cli):
    sheet = pd.read_csv(FAULTS / "keyed-labels.csv").set_axis(["id", "kind"], axis=1)
    sheet.assign(farm=np.arange(75) // 3, note="ok").to_csv("sheet.csv", index=False)
    given = FAULTS / "keyed-data.csv", "--labels", "sheet.csv"
    cli("fit", *given, "--label", "kind", "--group", "farm", "--rank", 1, "-o", "m.npz")
    assert '3 classes in "sheet.csv", 25 groups' in cli("audit", "m.npz", *given).err
    assert len(cli("predict", "m.npz", *given, "--label", "kind").table) == 75


@pytest.mark.parametrize("label", ["Grade {} 2019", "a|{}", "a;{}"])
def test_labels_may_hold_numbers_and_marks(join, label):
    labels = [label.format(k % 2) for k in range(6)]
    sheet = "name,kind\n" + "".join(f"s{k},{one}\n" for k, one in enumerate(labels))
    assert join(sheet).y.tolist() == labels


def test_classes_that_are_named_as_columns_are_no_ids(join):
    sheet = pd.Series(list("abcabc"), name="kind").to_csv()
    data = join(sheet, "a,b,c\n" + "1.5,2,3\n" * 6, label="kind")
    assert "".join(data.y) == "abcabc"
