"""Instruments' files, and folders of them."""

import re
import struct

import numpy as np
import pytest

import anglewise as aw
from anglewise.text import _messages
from examples.public_data import data_file

AXIS = np.arange(1000.0, 1048, 2)


def instrument(name):
    return data_file(f"instruments/{name}")


def axis_of(data):
    return np.array(data.feature_names, dtype=float)


def jcamp(table, n_points, labels=""):
    return (
        f"##TITLE=made up\n##JCAMP-DX=4.24\n##FIRSTX=1\n##LASTX={n_points}\n{labels}"
        f"##NPOINTS={n_points}\n##XYDATA=(X++(Y..Y))\n{table}\n##END=\n"
    )


def write_export(path, axis=AXIS, quantity="Absorbance", slope=1.0):
    path.parent.mkdir(exist_ok=True)
    points = "".join(f"{x:.10g};{slope * x:.10g}\n" for x in axis).replace(".", ",")
    path.write_text(f"Sample;{path.stem}\nScans;16\n\nnm;{quantity}\n{points}End of data\n")


@pytest.mark.parametrize(
    ("name", "twin"), [("Ft-ir.spc", "Ft-ir.spc.txt"), ("peach_juice.0", "peach_juice.dpt")]
)
def test_binary_files_and_their_text_twins(name, twin):
    axis, values = np.loadtxt(instrument(twin), comments=["#", ";"]).T
    for found in (aw.read(instrument(name)), aw.read(instrument(twin))):
        np.testing.assert_allclose(found.X, [values], atol=6e-6)
        np.testing.assert_allclose(axis_of(found), axis, atol=1e-4)


def test_an_spc_file_with_many_spectra():
    content = (instrument("nir.spc")).read_bytes()
    # After 512 bytes of header, each spectrum has 32 of its own and then 700 floats.
    expected = np.frombuffer(content, "<f4", 20 * 708, 512).reshape(20, 708)[:, 8:].astype(float)
    # Only the first has integers, which its second byte scales.
    expected[0] = np.frombuffer(content, "<i4", 700, 544) * 2.0 ** (content[513] - 32)
    found = aw.read(instrument("nir.spc"))
    np.testing.assert_array_equal(found.X, expected)
    np.testing.assert_array_equal(axis_of(found), np.arange(1100, 2500, 2))
    with pytest.raises(ValueError, match="Lists of peaks"):
        aw.read(instrument("m_xyxy.spc"))


def test_omnic():
    content = (instrument("sample1.spa")).read_bytes()
    entries = struct.iter_unpack("<BxII6x", content[304 : 304 + 160])
    start, size = next(entry[1:] for entry in entries if entry[0] == 3)
    expected = np.frombuffer(content[start : start + size], "<f4")
    np.testing.assert_array_equal(aw.read(instrument("sample1.spa")).X, [expected])


def test_real_jcamp_files():
    import jcamp

    lines = (instrument("ethanol.jdx")).read_text().split("(Y..Y))\n")[1].splitlines()[:-1]
    expected = [float(word) for line in lines for word in line.split()[1:]]
    np.testing.assert_array_equal(aw.read(instrument("ethanol.jdx")).X, [expected])
    path = instrument("example_compound_file.jdx")
    tables = re.findall(r"\(XY\.\.XY\)([^#]*)", path.read_text())
    pairs = np.array([re.findall(r"[-\d.]+", table) for table in tables], dtype=float)
    np.testing.assert_allclose(aw.read(path).X, pairs[:, 1::2] / 1e6)
    path = instrument("isopropanol_ASDF.jdx")
    np.testing.assert_allclose(aw.read(path).X, [jcamp.readfile(path)["y"]])


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("1 1 2 3 3 2\n6 1 0 -1 -2 -3", [1, 2, 3, 3, 2, 1, 0, -1, -2, -3]),
        ("1+1+2+3+3+2+1+0-1-2-3", [1, 2, 3, 3, 2, 1, 0, -1, -2, -3]),
        ("1ABCCBA@abc $$ squeezed", [1, 2, 3, 3, 2, 1, 0, -1, -2, -3]),
        ("1AJT%jX\n10c", [1, 2, 3, 3, 2, 1, 0, -1, -2, -3]),
        ("1A%S1\n12AJ", [1] * 12 + [2]),
        ("1BUJ0E5\n6E0E1", [2, 2, 2, 12, 55, 50, 51]),
        ("1 1.5E+01 2.5e-1 1.0E2", [15, 0.25, 100]),
    ],
)
def test_each_compression_of_jcamp(read, table, expected):
    found = read(jcamp(table, len(expected), "##YFACTOR=0.5\n"), "scan.jdx")
    np.testing.assert_array_equal(2 * found.X, [expected])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (jcamp("1AJJ\n3DJ", 4), "point 3 fails its check"),
        (jcamp("1 1 2 3", 4), "declares 4 points, and has 3"),
        (jcamp("1 1 2 3", 3)[:-8], "ends before"),
        (jcamp("1As999999999", 3), "do not add up"),
        (jcamp("1 1 2 3", 10**9), "1,000,000,000 points"),
    ],
    ids=range(5),
)
def test_damaged_jcamp(read, content, message):
    with pytest.raises(ValueError, match=f"scan.jdx: .*{message}"):
        read(content, "scan.jdx")


@pytest.mark.parametrize("name", ["Ft-ir.spc", "peach_juice.0", "sample1.spa", "ethanol.jdx"])
def test_a_damaged_file_in_a_folder_is_named(tmp_path, name):
    content = (instrument(name)).read_bytes()
    (tmp_path / name).write_bytes(content)
    (tmp_path / f"cut {name}").write_bytes(content[: len(content) // 2])
    with pytest.raises(ValueError, match=f"cut {name}: it is damaged"):
        aw.read(tmp_path)


def test_a_missing_extra_gives_its_command(read, monkeypatch):
    monkeypatch.setattr(_messages, "find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r"pip install '\.\[spectra\]'"):
        read(b"WDF1", "scan.wdf")


def test_an_export_has_one_spectrum_beside_its_signals():
    paths = sorted((instrument("nirscan")).iterdir())
    tables = np.array([np.loadtxt(path, delimiter=",", skiprows=22) for path in paths])
    np.testing.assert_array_equal(aw.read(paths[0], label=False).X, tables[:1, :, 1])
    np.testing.assert_array_equal(aw.read(paths[0].parent).X, tables[:, :, 1])
    np.testing.assert_array_equal(aw.read(paths[0].parent, variable="sample").X, tables[:, :, 3])


def test_two_quantities_are_asked_about(read):
    content = "nm,Absorbance,Transmittance\n" + "".join(f"{x},1,2\n" for x in AXIS)
    with pytest.raises(ValueError, match=r"--variable.*--samples-in columns"):
        read(content, label=False)
    assert read(content, variable="transmittance").X.tolist() == [[2] * 24]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["oops,1", "1050,2"], 'row 26: "oops,1" is not on the axis'),
        (["1000,1", "1002,2"], "row 26: the axis turns back"),
        (["1048,"], 'a.csv, column "1048": '),
    ],
)
def test_no_part_of_an_export_is_lost_in_silence(tmp_path, lines, message):
    (tmp_path / "a.csv").write_text("\n".join(["nm,A", *(f"{x},1" for x in AXIS), *lines]))
    with pytest.raises(ValueError, match=message):
        aw.read(tmp_path)


def test_subfolders_are_classes_and_other_files_are_named(tmp_path):
    for slope, name in enumerate(["a/2.csv", "a/10.csv", "b/1.txt"], 1):
        write_export(tmp_path / name, slope=slope / 4)
    (tmp_path / "b/README.txt").write_text("Measured in May.")
    data = aw.read(tmp_path, group="folder", label="file")
    np.testing.assert_array_equal(data.X, np.outer([0.25, 0.5, 0.75], AXIS))
    assert (data.y.tolist(), "".join(data.groups)) == (["a/2.csv", "a/10.csv", "b/1.txt"], "aab")
    assert data.notes == ['Skipped 1 file(s) that hold no spectrum: "b/README.txt".']
    (tmp_path / "a/3.csv").write_text("Sample;3\nScans;16\n")
    with pytest.raises(ValueError, match=r"3\.csv is damaged"):
        aw.read(tmp_path)


def test_grids_in_a_folder(tmp_path):
    axes = AXIS, AXIS, AXIS[::-1], np.arange(990, 1060, 1.5)
    for k, axis in enumerate(axes):
        write_export(tmp_path / f"{k}.csv", axis)
    data = aw.read(tmp_path)
    np.testing.assert_allclose(data.X, [AXIS] * 4)
    assert data.notes == ['Interpolated 1 of the spectra to the grid of 0.csv: "3.csv".']
    write_export(tmp_path / "short.csv", AXIS[3:])
    with pytest.raises(
        ValueError, match=r"short.csv has .* 1006 to 1046, .* 1000 to 1046\. .* 1006:1046"
    ):
        aw.read(tmp_path)
    np.testing.assert_allclose(aw.read(tmp_path, columns="1006:1046").X, [AXIS[3:]] * 5)


def test_from_a_folder_to_predictions_by_file(cli, tmp_path):
    for k in range(12):
        write_export(tmp_path / "ab"[k % 2] / f"{k}.csv", slope=1 + k % 2 + k / 100)
    cli("fit", ".", "-o", "m.npz", "--rank", 1, "--center", "--no-whiten")
    write_export(tmp_path / "b/1.csv", np.arange(990, 1060, 1.5), slope=2.01)
    table = cli("predict", "m.npz", ".", "--keep", "file").table
    assert (
        table["predicted"].tolist() == [name[0] for name in table["file"]] == list("aaaaaabbbbbb")
    )
    assert cli("predict", "m.npz", "b/1.csv").table["predicted"].tolist() == ["b"]


def write_columns(path, header, row):
    path.write_text(
        "\n".join([header, *(row.format(x=x, y=x / 8, k=k) for k, x in enumerate(AXIS))])
    )


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Wavelength,Mean,SD", "{x},{y},0.1"),
        ("Wavelength,Intensity,Pixel", "{x},{y},{k}"),
        ("Frame,Row,Column,Wavelength,Intensity", "1,1,{k},{x},{y}"),
        ("nm;Dark;Raw data;Absorbance", "{x};3;{y};0"),
    ],
)
def test_columns_beside_the_values_are_no_samples(tmp_path, header, row):
    write_columns(tmp_path / "1.txt", header, row)
    for path in (tmp_path, tmp_path / "1.txt"):
        np.testing.assert_array_equal(aw.read(path).X, [AXIS / 8])


def test_unnamed_columns_in_a_folder_are_asked_about(tmp_path):
    write_columns(tmp_path / "1.txt", "XYDATA", "{x} {y} 7.5")
    with pytest.raises(ValueError, match=r"--variable.*--samples-in columns"):
        aw.read(tmp_path)
    for path in (tmp_path, tmp_path / "1.txt"):
        np.testing.assert_array_equal(aw.read(path, variable="2").X, [AXIS / 8])
    assert len(aw.read(tmp_path, samples_in="columns").X) == 2


def test_thousands_in_a_later_file_are_asked_about(tmp_path):
    for name, start in [("1.txt", 900), ("2.txt", 990), ("3.txt", 995)]:
        (tmp_path / name).write_text("".join(f"{x:g}\t{start + k:,}\n" for k, x in enumerate(AXIS)))
    with pytest.raises(ValueError, match=r"2\.txt.*thousands"):
        aw.read(tmp_path)
    assert aw.read(tmp_path, decimal=".").X[:, -1].tolist() == [923, 1013, 1018]


def test_jcamp_labels_commas_and_missing_values(read):
    found = read(jcamp("1,2,?,6", 3, "##Y_FACTOR = 0.5\n"), "scan.jdx", impute=True)
    np.testing.assert_array_equal(found.X, [[1, np.nan, 3]])
    assert read(jcamp("1, 2.5, 4, 6", 3), "scan.jdx").X.tolist() == [[2.5, 4, 6]]


@pytest.mark.parametrize(
    "header", ["nm,PVC,ABS,PET", "nm,Raman Shift,Dark,Dark Subtracted", "nm,Absorbance,T,pH"]
)
def test_names_of_samples_or_of_quantities_are_asked_about(tmp_path, header):
    write_columns(tmp_path / "1.txt", header, "{x},{y},2.5,{k}.5")
    with pytest.raises(ValueError, match="two layouts are plausible"):
        aw.read(tmp_path / "1.txt", label=False)


def test_a_spectrum_in_two_formats_gets_a_warning(tmp_path):
    for name in ("a.0", "a.1", "b.csv"):
        write_export(tmp_path / name)
    aw.read(tmp_path)
    write_export(tmp_path / "b.txt")
    with pytest.warns(UserWarning, match=r"b\.csv and b\.txt may be one spectrum"):
        aw.read(tmp_path)
