"""A real cluster: two worker processes on the loopback address."""

import os
import socket
import threading
import time

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, get_worker
from planted import random_model
from sklearn.base import clone

import anglewise as aw

GIVEN = aw.SubspaceClassifier(2, center=True, whiten=True, shrinkage=0.1, standardize=False)
TRUTH = random_model(0, (2, 2, 2, 2), n_features=12, noise=0.5, means=0.5)
X, y = TRUTH.sample(12_000)
TABLE = pd.DataFrame(X).add_prefix("x").assign(label=np.array(["1", "2", "10", "NA"])[y])


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "rows").mkdir()
    for number, (_, part) in enumerate(TABLE.groupby("label")):
        part.to_parquet(tmp_path / "rows" / f"{number}.parquet", index=False)
    return tmp_path / "rows"


def assert_same(found, expected, rows=X):
    np.testing.assert_allclose(found.predict_proba(rows), expected.predict_proba(rows), atol=1e-6)


def test_arrays_sorted_by_class_give_the_model_of_one_fit(client):
    order = np.argsort(y)
    rows, labels = da.from_array(X[order], (1100, 5)), da.from_array(y[order], 5000)
    fitted, expected = clone(GIVEN).fit(rows, labels), clone(GIVEN).fit(X, y)
    assert_same(fitted, expected)
    for method in ("predict", "predict_proba"):
        lazy = getattr(fitted, method)(rows)
        assert isinstance(lazy, da.Array)
        np.testing.assert_allclose(lazy.compute(), getattr(expected, method)(X[order]), atol=1e-6)


def test_data_frames_with_text_labels_groups_and_an_empty_partition(client):
    table = TABLE.assign(group=np.arange(len(y)) // 2)
    frame = dd.from_pandas(table, npartitions=6).query("group >= 1000")
    table, names = table.query("group >= 1000"), list(TABLE.columns[:-1])
    fitted = clone(GIVEN).fit(frame[names], frame["label"], groups=frame["group"])
    expected = clone(GIVEN).fit(table[names], table["label"])
    assert_same(fitted, expected, table[names])
    assert (fitted.predict(frame[names]).compute() == expected.predict(table[names])).all()
    with pytest.raises(ValueError, match="feature names"):
        fitted.predict(frame[names[::-1]])


def test_open_settings_are_chosen_without_rows_on_the_client(client):
    def on_a_worker(block):
        get_worker()
        return block

    fitted = aw.SubspaceClassifier().fit(
        da.from_array(X, (2000, -1)).map_blocks(on_a_worker, meta=X[:0]), y
    )
    assert fitted.score(X, y) > np.mean(TRUTH.predict(X) == y) - 0.01
    assert fitted.cross_validation_.accuracy == pytest.approx(fitted.score(X, y), abs=0.02)


def test_a_bad_block_leaves_the_model(client):
    fitted, spoilt = clone(GIVEN).fit(X, y), X.copy()
    spoilt[5003, 2] = np.nan
    with pytest.raises(ValueError, match=r"block 5 .* NaN at row 3, column 2"):
        fitted.fit(da.from_array(spoilt, (1000, -1)), y)
    assert_same(fitted, clone(GIVEN).fit(X, y))


def test_the_command_line_on_a_cluster(client, cli, folder):
    cluster = "--scheduler", client.scheduler.address
    given = "--rank", 2, "--center", "--no-whiten", "--preprocess", "snv"
    assert (
        "12,000 rows, 12 features, 4 classes" in cli("fit", folder, "-o", "a", *given, *cluster).err
    )
    cli("fit", folder, "-o", "b", *given)
    there, here = cli("predict", "a", folder, *cluster).table, cli("predict", "b", folder).table
    assert there["predicted"].equals(here["predicted"])

    cli("fit", folder / "3.parquet", "--update", "a", "--drop", "NA", *cluster)
    assert cli("predict", "a", folder).table["predicted"].equals(here["predicted"])

    TABLE[:5].assign(x3=[0, 0, np.nan, 0, 0]).to_parquet(folder / "4.parquet")
    for command in (["fit", "-o", "c"], ["predict", "a"]):
        assert 'row 12003, column "x3"' in cli(*command, folder, *cluster, status=2).err
    kept = cli("fit", folder, "-o", "c", "--drop-incomplete", *given, *cluster).err
    assert "Left out 1 incomplete" in kept


def test_a_worker_that_dies_in_the_middle_changes_nothing(client, tmp_path):
    def slowly(block):
        (tmp_path / f"{os.getpid()}-{time.monotonic_ns()}").touch()
        time.sleep(0.05)
        return block

    def end_a_worker():
        while len(begun := list(tmp_path.iterdir())) < 18:
            time.sleep(0.01)
        ended.append(int(begun[0].name.partition("-")[0]))
        assert ended[0] in ours
        os.kill(ended[0], 9)

    ours, ended = set(client.run(os.getpid).values()), []
    rows = da.from_array(X, (1000, -1))
    expected = clone(GIVEN).set_params(calibrate=True).fit(rows, y)
    thread = threading.Thread(target=end_a_worker, daemon=True)
    thread.start()
    fitted = clone(expected).fit(rows.map_blocks(slowly, meta=X[:0]), y)
    thread.join(10)
    assert ended
    assert_same(fitted, expected)


def test_a_scheduler_that_does_not_answer(cli, folder):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        result = cli("fit", folder, "-o", "model", "--scheduler", address, status=2)
    assert f"No Dask scheduler answers at {address}" in result.err


def test_a_missing_extra_gives_its_command(cli, folder, monkeypatch):
    monkeypatch.setattr("anglewise.text._messages.find_spec", lambda name: None)
    result = cli("fit", folder, "-o", "model", "--scheduler", "unused", status=2)
    assert "pip install '.[dask]'" in result.err


@pytest.mark.parametrize("method", ["p2p", "disk", "tasks"])
def test_frames_that_were_sorted_apart_are_refused(client, method):
    frame = dd.from_pandas(TABLE.assign(key=np.arange(len(TABLE)) % 7), npartitions=3)
    parts = frame.drop(columns="label"), frame[["key", "label"]]
    rows, labels = (part.shuffle("key", shuffle_method=method) for part in parts)
    with pytest.raises(ValueError, match="sorted apart"):
        aw.SubspaceClassifier(2).fit(rows.drop(columns="key"), labels["label"])
