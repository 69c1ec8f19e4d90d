"""Data frames and labels as people have them."""

import unicodedata

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.datasets import load_digits, load_iris
from sklearn.pipeline import make_pipeline

import anglewise as aw

X, y = load_iris(return_X_y=True)
GIVEN = aw.SubspaceClassifier(8, center=True, whiten=False, calibrate=True)
DIGITS, LABELS = load_digits(return_X_y=True)
TABLE = pd.DataFrame(DIGITS).add_prefix("x").assign(y=LABELS, key=np.arange(len(LABELS)) % 7)
PIXELS = list(TABLE.columns[:64])


@pytest.mark.parametrize("names", [[0, 1, 2, 3], [900.5, 902.5, 904.5, 906.5]])
@pytest.mark.parametrize("first", [None, aw.SavitzkyGolay(3, 1), aw.TRAIT()])
def test_columns_named_by_numbers_are_matched_by_name(names, first, tmp_path):
    table, estimator = pd.DataFrame(X, columns=names), aw.SubspaceClassifier()
    estimator = (estimator if first is None else make_pipeline(clone(first), estimator)).fit(
        table, y
    )
    aw.save(estimator, tmp_path / "model.npz")
    for fitted in (estimator, aw.load(tmp_path / "model.npz")):
        assert fitted.score(table.iloc[:, ::-1], y) > 0.9
        assert fitted.score(table.set_axis([7, 6, 5, 4], axis=1), y) > 0.9  # By position.
    assert estimator.fit(X[:, ::-1], y).score(table.iloc[:, ::-1], y) > 0.9


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize(("cells", "fault"), [(X.tolist(), "holds a vector"), ("abc" * 50, "does")])
def test_a_column_that_is_no_numbers_is_named(kind, cells, fault):
    table = kind({"size": X[:, 0], "embedding": list(cells)})
    for call in (aw.SubspaceClassifier().fit, aw.StandardNormalVariate().fit, aw.plan_labels):
        with pytest.raises(ValueError, match=f"column 'embedding' of X {fault}"):
            call(table, y)


def test_equal_unicode_is_one_class():
    composed = np.array(["café", "thé", "eau"])[y]
    decomposed = np.array([unicodedata.normalize("NFD", label) for label in composed])
    mixed = np.where(np.arange(150) % 2, composed, decomposed)
    for classifier in (
        aw.SubspaceClassifier().fit(X, mixed),
        aw.SubspaceClassifier().fit(X, decomposed).partial_fit(X - 0.01, composed),
        aw.SubspaceClassifier().partial_fit(X, composed).partial_fit(X, decomposed),
    ):
        assert len(classifier.classes_) == 3
        assert classifier.score(X, mixed) > 0.9
        assert aw.audit(classifier, X + 0.01, mixed).unknown_labels == {}


def test_a_new_class_that_differs_by_case_gets_a_warning():
    classifier = aw.SubspaceClassifier().fit(X, np.array(list("abc"))[y])
    with pytest.warns(UserWarning, match="'A' differs from the class 'a' only by letter case"):
        classifier.partial_fit(X[:9], ["A"] * 9)


def test_an_audit_matches_labels_of_equal_value_but_keeps_neighbours_apart():
    classifier = aw.SubspaceClassifier().fit(X, np.array(["1.1", "2", "3"])[y])
    assert aw.audit(classifier, X + 0.01, np.array([1.1, 2.0, 3.0])[y]).observed_error < 0.1
    found = aw.audit(classifier, X + 0.01, np.array(["1.1", "1.10", "3e0"])[y])
    assert found.unknown_labels == {"1.10": 50}


REORDERINGS = {
    "merge": lambda frame: frame.merge(
        dd.from_pandas(pd.DataFrame({"key": range(7), "z": 0}), 3), on="key", broadcast=False
    ),
    "shuffle": lambda frame: frame.shuffle("key"),
    "sort_values": lambda frame: frame.sort_values("key"),
    "set_index": lambda frame: frame.set_index("key"),
    "none": lambda frame: frame,
}


@pytest.mark.parametrize("how", REORDERINGS)
def test_columns_of_one_dask_frame_stay_in_step(how, tmp_path, monkeypatch):
    monkeypatch.setattr("anglewise.samples._sample.SAMPLE_ROWS", 500)
    dd.from_pandas(TABLE, npartitions=8).to_parquet(tmp_path)
    frame = REORDERINGS[how](dd.read_parquet(tmp_path))
    rows, labels = frame[PIXELS], frame["y"]
    fitted, expected = clone(GIVEN).fit(rows, labels), clone(GIVEN).fit(TABLE[PIXELS], LABELS)
    # Equal means show that each row was counted once, in the sample or outside it.
    np.testing.assert_allclose(fitted.model_.means, expected.model_.means, atol=1e-9)
    assert fitted.score(rows, labels) == fitted.score(TABLE[PIXELS], LABELS) > 0.98
    assert aw.audit(fitted, rows + 0.01, labels).observed_error < 0.02
    assert clone(GIVEN).partial_fit(rows, labels).score(TABLE[PIXELS], LABELS) > 0.98


@pytest.mark.parametrize("cut", ["other count", "same count", "in memory"])
def test_x_and_y_may_be_cut_into_different_blocks(cut, tmp_path):
    dd.from_pandas(TABLE, npartitions=8).to_parquet(tmp_path)
    labels = {
        "other count": dd.from_pandas(TABLE["y"], npartitions=3),
        "same count": dd.concat(
            [dd.from_pandas(TABLE["y"][:7], 7), dd.from_pandas(TABLE["y"][7:], 1)]
        ),
        "in memory": TABLE["y"],
    }[cut]
    rows = dd.read_parquet(tmp_path)[PIXELS]
    assert clone(GIVEN).fit(rows, labels).score(rows, labels) > 0.98
    with pytest.raises(ValueError, match="X has 1797 rows, but y has 1796"):
        clone(GIVEN).fit(rows, LABELS[1:])


def test_shuffles_that_were_taken_apart_are_refused():
    frame = dd.from_pandas(TABLE, npartitions=4).shuffle("key")
    with pytest.raises(ValueError, match="rows may come in different orders"):
        clone(GIVEN).fit(frame[PIXELS].to_dask_array(), frame["y"].to_dask_array())
