import struct
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy import sparse
from scipy.io import loadmat, savemat

import anglewise as aw

FAULTS = Path(__file__).parents[1] / "faults"
X = np.random.default_rng(0).random((6, 4))
Y = np.array([1, 1, 1, 2, 3, 3])
# All that a variable holds of an object; with six numbers it could pass for the labels.
HANDLE = np.array([0xDD000000, 2, 1, 1, 1, 1], dtype="<u4")


def cells(*parts):
    array = np.empty(len(parts), dtype=object)
    for position, part in enumerate(parts):
        array[position] = part
    return array


def element(kind, content):
    return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)


def array(kind, shape, name, content):
    shape = b"" if shape is None else element(5, struct.pack("<ii", *shape))
    return element(14, element(6, struct.pack("<II", kind, 0)) + shape + element(1, name) + content)


def opaque(name, kind):
    handle = array(13, (6, 1), b"", element(6, HANDLE.tobytes()))
    return array(17, None, name, element(1, b"MCOS") + element(1, kind) + handle)


def version_5(path, variables, *extras):
    savemat(path, variables)
    packed = [zlib.compress(extra) for extra in extras]
    path.write_bytes(
        path.read_bytes() + b"".join(struct.pack("<II", 15, len(p)) + p for p in packed)
    )
    return path


def version_73(path, variables):
    def put(file, name, value):
        if isinstance(value, list):
            places = [put(file, f"#refs#/{name}{k}", cell).ref for k, cell in enumerate(value)]
            value, marks = np.array([places], dtype=h5py.ref_dtype), {"class": b"cell"}
        elif value is HANDLE:
            value, marks = HANDLE[None], {"class": b"datetime", "object_decode": 3}
        elif isinstance(value, str) and not value:
            value, marks = np.zeros(2, dtype="u8"), {"class": b"char", "empty": 1}
        elif (value := np.atleast_2d(value)).dtype.kind == "U":
            value, marks = value.view("u4").astype("u2").T, {"class": b"char"}
        else:
            value, marks = value.astype(float).T, {"class": b"double"}
        dataset = file.create_dataset(name, data=value)
        for key, mark in marks.items():
            dataset.attrs[f"MATLAB_{key}"] = np.bytes_(mark) if key == "class" else mark
        return dataset

    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            put(file, name, value)
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    return path


def either_version(path, version, variables):
    if version == 7.3:
        return version_73(path, variables)
    return version_5(
        path, {k: cells(*v) if isinstance(v, list) else v for k, v in variables.items()}
    )


def check(path, labels=Y):
    data = aw.read(path)
    assert (data.X.tolist(), data.y.tolist()) == (X.tolist(), list(labels))
    return data


def test_a_string_beside_the_matrix():
    data, stored = aw.read(FAULTS / "with-object.mat"), loadmat(FAULTS / "with-object.mat")
    assert (data.X.shape, len(set(data.y))) == ((30, 24), 3)
    assert (data.X.tolist(), data.y.tolist()) == (stored["X"].tolist(), stored["Y"][:, 0].tolist())


def test_objects_beside_the_matrix_are_left_out_by_name(tmp_path):
    field = (
        element(5, struct.pack("<i", 8)) + element(1, b"when\0\0\0\0") + opaque(b"", b"datetime")
    )
    extras = opaque(b"note", b"string"), opaque(b"t", b"table"), array(2, (1, 1), b"study", field)
    data = check(version_5(tmp_path / "a.mat", {"spectra": X, "kind": Y}, *extras))
    assert data.notes[1].endswith('only MATLAB can read: "note", "study.when", "t".')


def test_objects_in_version_73(tmp_path):
    objects = {"t": HANDLE, "study/when": HANDLE, "#subsystem#/MCOS": [X, Y]}
    data = check(version_73(tmp_path / "a.mat", {"spectra": X, "kind": Y} | objects))
    assert data.notes[1].endswith('only MATLAB can read: "study.when", "t".')


def test_an_object_in_place_of_the_labels_or_the_matrix_gets_advice(tmp_path):
    path = version_5(tmp_path / "a.mat", {"X": X, "batch": Y}, opaque(b"Y", b"categorical"))
    with pytest.warns(UserWarning, match='"Y" may hold the labels.*cellstr'):
        aw.read(path)
    with pytest.raises(ValueError, match=r'only MATLAB can read "T".*table2array'):
        aw.read(version_5(path, {}, opaque(b"T", b"table")))


@pytest.mark.parametrize("version", [5, 7.3])
@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_a_class_cell_of_one_row(tmp_path, version, turn):
    check(either_version(tmp_path / "a.mat", version, {"C": [turn(X[k == Y]) for k in (1, 2, 3)]}))


def test_an_empty_class_cell_keeps_its_number(tmp_path):
    path = version_5(tmp_path / "a.mat", {"X": cells(X[:1], np.empty((0, 0)), X[1:])})
    check(path, [1, 3, 3, 3, 3, 3])


@pytest.mark.parametrize("version", [5, 7.3])
def test_labels_in_a_cell_with_gaps(tmp_path, version):
    labels = ["oak", "", "oak", "b", "b", ""]
    check(either_version(tmp_path / "a.mat", version, {"X": X, "Y": labels}), labels)


@pytest.mark.parametrize("version", [5, 7.3])
def test_labels_in_a_column_of_characters(tmp_path, version):
    variables = {"X": X, "kind": np.array(list("aabbcc"))[:, None], "title": "sample"}
    check(either_version(tmp_path / "a.mat", version, variables), "aabbcc")


def test_sparse_one_hot_labels_and_a_large_sparse_stranger(tmp_path):
    hot, wide = sparse.csc_array(np.eye(3)[Y - 1]), sparse.csc_array((2**30, 6))
    check(version_5(tmp_path / "a.mat", {"X": X, "Y": hot.T, "links": wide}))
    with pytest.raises(ValueError, match="over the limit"):
        aw.read(tmp_path / "a.mat", variable="links")


def test_version_4(tmp_path):
    savemat(tmp_path / "a.mat", {"X": X, "Y": Y}, format="4")
    check(tmp_path / "a.mat")


@pytest.mark.parametrize("wrap", [cells, lambda matrix: {"inner": {"X": matrix}}])
def test_a_compressed_cell_or_struct_is_refused_before_it_is_loaded(tmp_path, wrap):
    savemat(path := tmp_path / "a.mat", {"X": wrap(np.zeros((500, 300)))}, do_compression=True)
    # With its end cut off, any attempt to load it would end in another error.
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(ValueError, match=r"its variables would take 0\.0012 GB"):
        aw.read(path, max_gb=0.001)
