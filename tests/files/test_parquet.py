import numpy as np
import pandas as pd
import pytest

import anglewise as aw

X = np.random.default_rng(0).random((12, 3))
FRAME = pd.DataFrame(X, columns=list("abc"))
Y = list("pq") * 6


def write(folder, parts):
    for name, frame in parts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        frame.to_parquet(folder / name, index=False)
    return folder


def test_parts_come_in_numeric_order_without_unfinished_ones(tmp_path):
    frame = FRAME.assign(label=Y)
    write(tmp_path, {f"part.{k}.parquet": frame[k : k + 1] for k in range(12)})
    data = aw.read(write(tmp_path, {"_temporary/0/part.0.parquet": frame, ".old.parquet": frame}))
    assert data.X.tolist() == X.tolist()
    assert "_temporary" in data.notes[0]


def test_a_folder_of_only_unfinished_parts_is_refused(tmp_path):
    with pytest.raises(ValueError, match="only the unfinished"):
        aw.read(write(tmp_path, {"_temporary/part.parquet": FRAME}))


@pytest.mark.parametrize("name", ["label", "kind of oil"])
@pytest.mark.parametrize("vectors", [False, True])
def test_partitions_keep_their_labels_as_typed(tmp_path, name, vectors):
    labels = ["01", "1", "a/b é", None] * 3
    frame = pd.DataFrame({"embedding": list(X)}) if vectors else FRAME
    frame.assign(**{name: labels}).to_parquet(tmp_path, partition_cols=[name], index=False)
    data = aw.read(tmp_path)
    found = dict(zip(map(tuple, data.X), data.y, strict=True))
    assert found == {tuple(row): label or "" for row, label in zip(X, labels, strict=True)}


@pytest.mark.parametrize("label", ["y", "label"])
def test_another_partition_is_neither_feature_nor_label_but_can_be_the_group(tmp_path, label):
    frame = FRAME.assign(**{label: [1, 2] * 6}, id=list("abcdefghijkl"))
    write(tmp_path, {"year=2020/0.parquet": frame[:6], "year=2021/0.parquet": frame[6:]})
    data = aw.read(tmp_path)
    assert (data.X.tolist(), data.y.tolist()) == (X.tolist(), [1, 2] * 6)
    assert aw.read(tmp_path, group="year").groups.tolist() == ["2020"] * 6 + ["2021"] * 6


def test_a_key_that_the_parts_also_hold_is_one_column(tmp_path):
    frame = FRAME.assign(label=sorted(Y))
    write(tmp_path, {"label=p/0.parquet": frame[:6], "label=q/0.parquet": frame[6:]})
    assert aw.read(tmp_path).y.tolist() == sorted(Y)


def test_an_empty_first_part_and_a_column_that_comes_later(tmp_path):
    frame = pd.DataFrame({"embedding": list(X), "label": Y})
    parts = {"0.parquet": frame[:0], "1.parquet": frame[:6], "2.parquet": frame[6:].assign(new=1)}
    data = aw.read(write(tmp_path, parts))
    assert data.X.tolist() == X.tolist()
    assert 'Left out, as not in the first part: "new".' in data.notes


@pytest.mark.parametrize("frame", [FRAME, pd.DataFrame({"embedding": list(X)})])
def test_lists_of_strings_are_left_out(tmp_path, frame):
    frame.assign(tags=[["x", "y"], []] * 6, label=Y).to_parquet(tmp_path / "a.parquet")
    data = aw.read(tmp_path / "a.parquet")
    assert (data.X.tolist(), data.y.tolist()) == (X.tolist(), Y)
    assert 'Left out, as columns of lists: "tags".' in data.notes
