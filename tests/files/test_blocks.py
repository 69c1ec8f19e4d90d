"""Which blocks of an instrument's file are read, and which formats are refused by name."""

import struct
from pathlib import Path

import numpy as np
import pytest

import anglewise as aw
from examples.public_data import data_file

FILES = Path(__file__).parents[1] / "faults/files"


def pairs_in(name):
    """The first table of a JCAMP file that has a pair of numbers in each line."""
    table = (FILES / name).read_text().split("(XY..XY)")[1].split("##")[0]
    cells = [line.strip().split(", ") for line in table.strip().splitlines()]
    return np.char.replace(cells, ",", ".").astype(float)


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("group-of-three.spg", (3, 40)),
        ("opus-with-report.0", (1, 40)),
        ("random-z.spc", (3, 100)),
        ("dark-and-reference", (16, 40)),
    ],
)
def test_every_result_is_a_row(name, shape):
    assert aw.read(FILES / name).X.shape == shape


def test_dark_and_reference_are_no_samples():
    name = "dark-and-reference/a/0.jdx"
    data = aw.read(FILES / name)
    np.testing.assert_array_equal(data.X, [pairs_in(name)[:, 1]])
    assert 'For "DARK", "REFERENCE", name one with --variable' in data.notes[0]
    assert (aw.read(FILES / name, variable="dark").X != data.X).any()


@pytest.mark.parametrize(
    ("titles", "n_rows"),
    [
        (["Dark chocolate", "Reference oil 3"], 2),
        (["oil", "Made by X: DARK SPECTRUM"], 1),
        (["REFERENCE"], 1),
    ],
)
def test_a_title_gives_a_role_only_if_it_says_nothing_else(read, titles, n_rows):
    block = "##TITLE={}\n##NPOINTS=2\n##XYPOINTS=(XY..XY)\n1,5;2,6\n##END=\n"
    assert read("".join(map(block.format, titles)), "a.jdx").X.tolist() == [[5, 6]] * n_rows


def test_results_of_different_kinds_are_asked_about(read):
    block = "##TITLE=x\n##YUNITS={}\n##NPOINTS=2\n##XYPOINTS=(XY..XY)\n1,{}\n2,0.5\n##END=\n"
    content = block.format("ABSORBANCE", 0.1) + block.format("REFLECTANCE", 0.2)
    with pytest.raises(ValueError, match="for reflectance, add --variable 2"):
        read(content, "a.jdx")
    assert read(content, "a.jdx", variable="2").X.tolist() == [[0.2, 0.5]]


@pytest.mark.parametrize(
    ("name", "key"), [("opus-match-last.0", "a"), ("opus-derivative-last.0", "a_2")]
)
def test_opus_gives_the_absorbance_whatever_comes_after_it(name, key):
    from brukeropus import read_opus

    block, data = getattr(read_opus(FILES / name), key), aw.read(FILES / name)
    assert (block.label, data.quantity) == ("Absorbance", "absorbance")
    np.testing.assert_array_equal(data.X, [block.y])


@pytest.mark.parametrize("name", ["indented.jdx", "decimal-comma.jdx", "repeated-point.jdx"])
def test_untidy_jcamp(name):
    axis, values = np.unique(pairs_in(name), axis=0).T
    data = aw.read(FILES / name)
    np.testing.assert_array_equal(data.X, [values])
    np.testing.assert_array_equal(np.array(data.feature_names, float), axis)


def test_a_closing_check_of_zero_gets_a_warning():
    with pytest.warns(UserWarning, match="closing check"):
        data = aw.read(FILES / "last-check-zero.jdx")
    np.testing.assert_array_equal(data.X, [100 + np.cumsum([0, *[1, 2] * 5, 1])])


def test_jcamp_lines_must_start_where_the_header_says(read):
    with pytest.raises(ValueError, match="line 1 of its table starts at 2909"):
        aw.read(FILES / "lines-swapped.jdx")
    for name, first in [("wavenumbers.jdx", "=4000"), ("indented.jdx", "= 1000")]:
        content = (FILES / name).read_text().replace(f"FIRSTX{first}", "FIRSTX=3000")
        with pytest.raises(ValueError, match="FIRSTX"):
            read(content, name)


def test_a_block_on_another_grid_is_named():
    assert '"spectrum 3 of two-grids.jdx"' in aw.read(FILES / "two-grids.jdx").notes[0]


def test_a_real_omnic_group():
    content = (path := data_file("instruments/wodger.spg")).read_bytes()
    entries = struct.iter_unpack("<BxII6x", content[304 : 304 + 16 * content[294]])
    expected = [np.frombuffer(content, "<f4", size // 4, at) for k, at, size in entries if k == 3]
    data = aw.read(path)
    np.testing.assert_array_equal(data.X, expected)
    assert (data.X.shape, data.unit, data.quantity) == ((2, 5549), "1/cm", "absorbance")


def test_a_real_renishaw_series():
    from wdf import Wdf

    data = aw.read(path := data_file("instruments/depth.wdf"))
    with Wdf(path) as file:
        np.testing.assert_array_equal(data.X, list(file))
    assert (data.X.shape, data.unit) == ((40, 1015), "Raman shift")


def wdf(values, n_collected, size_of_data=None):
    header = bytearray(512)
    struct.pack_into("<4sIQ", header, 0, b"WDF1", 1, 512)
    n_spectra, n_points = values.shape
    struct.pack_into("<IQQIII", header, 60, n_points, n_spectra, n_collected, 1, 1, n_points)
    size = 16 + 4 * values.size if size_of_data is None else size_of_data
    axis = struct.pack("<4sIQII", b"XLST", 0, 24 + 4 * n_points, 19, 1)
    axis += np.arange(900, 900 - 2 * n_points, -2, dtype="<f4").tobytes()
    return header + struct.pack("<4sIQ", b"DATA", 0, size) + values.astype("<f4").tobytes() + axis


def test_a_map_that_was_stopped_early_gives_what_was_collected(read):
    values = np.arange(50.0).reshape(5, 10)
    np.testing.assert_array_equal(read(wdf(values, 3), "map.wdf").X, values[:3])
    for damaged in (wdf(values, 6), wdf(values, 5, size_of_data=0), wdf(values, 5)[:600]):
        with pytest.raises(ValueError, match="damaged"):
            read(damaged, "map.wdf")


@pytest.mark.parametrize(
    ("name", "content", "format_name"),
    [
        ("a.sp", b"PEPE2D constant interval DataSet file\0\0", "PerkinElmer"),
        ("a.001", b"as7" + bytes(480), "ASD"),
        ("a.asd", b"\x01\x02", "ASD"),
    ],
)
def test_formats_that_are_refused_by_name(read, tmp_path, name, content, format_name):
    with pytest.raises(ValueError, match=format_name):
        read(content, name)
    with pytest.raises(ValueError, match=f"{name}: .*{format_name}.*export the spectra as text"):
        aw.read(tmp_path)
    np.savetxt(tmp_path / "a.txt", np.c_[np.arange(400, 420, 2), np.ones(10)])
    assert aw.read(tmp_path).X.tolist() == [[1] * 10]


@pytest.mark.parametrize("name", ["cube.hdr", "cube.dat"])
def test_envi_is_refused_by_name(name):
    with pytest.raises(ValueError, match="ENVI"):
        aw.read(FILES / name)


def test_a_table_may_start_with_the_letters_of_a_format(read):
    assert read("ASD,b,label\n1,2,x\n3,4,y\n").X.shape == (2, 2)
