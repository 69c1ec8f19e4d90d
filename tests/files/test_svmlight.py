import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file

import anglewise as aw
from anglewise.readers import DataFile, Options, Request, gather

FAULTS = Path(__file__).parents[1] / "faults"
X = np.arange(1.0, 25).reshape(6, 4) ** 2 % 7 + 0.5
Y = [1, 2] * 3


def for_model(training, path, content):
    """What a model that was fitted to one file reads from another."""
    like = DataFile(training, Options(), Request()).roles.columns
    path.write_text(content)
    return gather(DataFile(path, Options(), Request(like=like)), False)


@pytest.mark.parametrize(
    ("zero_based", "line", "expected", "note"),
    [
        (False, "1 1:5 4:6 9:7 39000000:1", [5, 0, 0, 6], 'model: "9", "39000000".'),
        (True, "1 1:5 4:6", [0, 5, 0, 0], 'model: "4".'),
        (False, "1 0:7 1:5 4:6", [5, 0, 0, 6], 'model: "0".'),
        (False, "1 0:7 2:5", [0, 5, 0, 0], 'model: "0".'),
        (False, "1 0:7 3:5", [7, 0, 0, 5], "Took index 0 for the model's first column."),
        (False, "1 2:5", [0, 5, 0, 0], ""),
    ],
)
def test_indices_that_training_lacked_are_left_out(tmp_path, zero_based, line, expected, note):
    dump_svmlight_file(X, Y, str(tmp_path / "train"), zero_based=zero_based)
    found = for_model(tmp_path / "train", tmp_path / "test", f"{line}\n")
    assert found.X.tolist() == [expected]
    assert "".join(found.notes).endswith(note)


def test_too_many_indices_for_a_model_with_named_columns_are_refused(tmp_path):
    pd.DataFrame(X, columns=list("abcd")).assign(label=Y).to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(ValueError, match="9 columns of numbers, but the model takes 4"):
        for_model(tmp_path / "a.csv", tmp_path / "test", "1 1:5 9:7\n")


def test_a_huge_index_is_refused():
    with pytest.raises(ValueError, match=r"39,000,000 columns would take .* over the limit"):
        aw.read(FAULTS / "huge-index.svm")


@pytest.mark.parametrize("rest", [b"1 1:1 2:1\n" * 20_000, b"1 1:1 #" + b"x" * 20_000], ids=len)
def test_gzip_is_refused_before_it_is_parsed(tmp_path, rest):
    # The parser would stop at the last line with another error.
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"1 1:1 2:1\n" * 300 + rest + b"\nno number\n"))
    with pytest.raises(ValueError, match=r"line.* over the limit"):
        aw.read(tmp_path / "a.gz", max_gb=1e-4)


def test_a_model_that_left_out_index_0_still_counts_from_it(cli):
    values = np.random.default_rng(0).normal(size=(20, 3)) + 9 * (np.arange(20) % 2)[:, None] * [
        0,
        1,
        0,
    ]
    lines = [f"{k % 2} 0:{a} 1:{b} 2:{c}\n" for k, (a, b, c) in enumerate(values)]
    Path("train").write_text("".join(lines))
    Path("test").write_text("0 1:0.1 2:0.1\n1 1:9 2:0.1\n")
    cli("fit", "train", "--ignore", 0, "--rank", 0, "--center", "--no-whiten", "-o", "m")
    assert cli("predict", "m", "test").table["predicted"].tolist() == ["0", "1"]
