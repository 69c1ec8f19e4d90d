import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from PIL import Image
from scipy import sparse
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

import anglewise as aw

X = np.random.default_rng(0).random((9, 4))
Y = np.repeat([1, 2, 3], [2, 3, 4])
FRAME = pd.DataFrame(X, columns=list("abcd")).assign(label=Y)


def check(data):
    np.testing.assert_allclose(data.X, X)
    assert data.y.tolist() == Y.tolist()


@pytest.mark.parametrize("suffix", [".xlsx", ".ods"])
def test_workbooks(tmp_path, suffix):
    path = tmp_path / f"book{suffix}"
    with pd.ExcelWriter(str(path)) as writer:
        FRAME.to_excel(writer, sheet_name="Train", index=False, startrow=2, startcol=1)
        FRAME.T.to_excel(writer, sheet_name="Turned", header=False)
    with pytest.raises(ValueError, match='sheets "Train", "Turned"'):
        aw.read(path)
    check(aw.read(path, sheet="train"))
    check(aw.read(path, sheet="Turned", samples_in="columns"))


def cells(parts):
    array = np.empty(len(parts), dtype=object)
    for position, part in enumerate(parts):
        array[position] = part
    return array


@pytest.mark.parametrize(
    "variables",
    [
        {"X": X, "Y": Y},
        {"fea": X.T, "gnd": Y[:, None], "extra": X},
        {"spectra": X, "kind": np.eye(3)[Y - 1]},
        {"X": sparse.csc_array(X), "y": Y, "batch": Y},
        {"study": {"data": X, "labels": Y}},
        {"X": cells([X[k == Y].T for k in (1, 2, 3)])},
    ],
)
def test_matlab(tmp_path, variables):
    savemat(tmp_path / "data.mat", variables)
    check(aw.read(tmp_path / "data.mat"))


def test_what_is_not_evident_lists_the_candidates(tmp_path):
    path = tmp_path / "data.npz"
    np.savez(path, Xs=X, Ys=Y, Xt=X + 1, Yt=Y + 1)
    with pytest.raises(ValueError, match=r'matrices "Xs", "Xt"\. Choose one with --variable'):
        aw.read(path)
    check(aw.read(path, variable="Xs"))
    np.savez(path, X=X[:4], y=Y[:4])
    with pytest.raises(ValueError, match="--samples-in"):
        aw.read(path)


def test_numpy_stacks_and_separate_labels(tmp_path):
    np.savez(tmp_path / "stack.npz", images=X.reshape(9, 2, 2), subject=Y)
    check(aw.read(tmp_path / "stack.npz"))
    np.save(tmp_path / "X.npy", X)
    np.save(tmp_path / "y.npy", Y)
    check(aw.read(tmp_path / "X.npy", labels=tmp_path / "y.npy"))


def test_parquet_columns_and_vectors(tmp_path):
    path = tmp_path / "data.parquet"
    FRAME.set_axis(3 * FRAME.index.to_numpy() ** 2).to_parquet(path)
    check(aw.read(path))
    pd.DataFrame({"id": range(9), "embedding": list(X), "label": Y}).to_parquet(path)
    check(aw.read(path))
    pd.DataFrame({"embedding": [[1.0, 2], [3.0]], "label": [1, 2]}).to_parquet(path)
    with pytest.raises(ValueError, match="row 2 has a vector of 1 values"):
        aw.read(path)


@pytest.mark.parametrize("zero_based", [False, True])
def test_svmlight(tmp_path, zero_based):
    dump_svmlight_file(X, Y, str(tmp_path / "data"), zero_based=zero_based, comment="note")
    check(aw.read(tmp_path / "data"))


def test_a_folder_of_images(tmp_path):
    pixels = np.random.default_rng(0).integers(256, size=(3, 4, 6), dtype=np.uint8)
    for name, image in zip(["cat/2.png", "cat/10.png", "dog/1.bmp"], pixels, strict=True):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.fromarray(image).save(tmp_path / name)
    (tmp_path / "README").write_text("Pets")
    data = aw.read(tmp_path)
    np.testing.assert_allclose(data.X, pixels.reshape(3, -1), atol=1e-4)
    assert data.y.tolist() == ["cat", "cat", "dog"]
    assert data.notes[0].startswith("Skipped 1 file")
    assert aw.read(tmp_path / "dog/1.bmp").X.tolist() == [data.X[2].tolist()]
    Image.new("RGB", (9, 9), "white").save(tmp_path / "dog/2.png")
    with pytest.raises(ValueError, match=r"9 × 9 pixels.*--resize"):
        aw.read(tmp_path)
    assert aw.read(tmp_path, resize=(3, 2)).X[-1] == pytest.approx([255] * 6)
    (tmp_path / "dog/2.png").write_bytes(b"")
    with pytest.raises(ValueError, match=r"dog/2\.png is damaged"):
        aw.read(tmp_path)


def test_tiny_files_that_declare_huge_arrays_are_refused(tmp_path):
    header = io.BytesIO()
    layout = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(header, layout)
    with zipfile.ZipFile(tmp_path / "huge.npz", "w") as archive:
        archive.writestr("X.npy", header.getvalue())
    (tmp_path / "huge.svm").write_text("1 1:1 2000000000:1\n-1 2:1\n")
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "huge.xlsx")
    for name in ("huge.npz", "huge.svm", "huge.xlsx"):
        with pytest.raises(ValueError, match="over the limit of 4 GB"):
            aw.read(tmp_path / name)
    with pytest.raises(ValueError, match="over the limit of 4 GB"):
        aw.load(tmp_path / "huge.npz")


@pytest.mark.parametrize("suffix", [".npy", ".npz", ".mat", ".xlsx", ".parquet"])
def test_a_truncated_file_gets_one_line(tmp_path, suffix):
    path = tmp_path / f"data{suffix}"
    writers = {
        ".npy": lambda: np.save(path, X),
        ".npz": lambda: np.savez(path, X=X, y=Y),
        ".mat": lambda: savemat(path, {"X": X, "y": Y}),
        ".xlsx": lambda: FRAME.to_excel(path),
        ".parquet": lambda: FRAME.to_parquet(path),
    }
    writers[suffix]()
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(ValueError, match=rf"^\S+data{suffix}: it is damaged[^\n]*$"):
        aw.read(path)


def test_objects_in_an_archive_are_never_unpickled(tmp_path):
    np.savez(tmp_path / "data.npz", X=X, y=Y.astype(object))
    with pytest.raises(ValueError, match="could run code"):
        aw.read(tmp_path / "data.npz")


def test_a_few_rows_of_very_many_columns_count_towards_the_limit(tmp_path):
    np.savez_compressed(tmp_path / "wide.npz", X=np.zeros((2, 100_000), dtype=np.uint8), y=[1, 2])
    with pytest.raises(ValueError, match="100,000 columns would take"):
        aw.read(tmp_path / "wide.npz", max_gb=0.01)
