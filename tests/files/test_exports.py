"""Text from instruments, made up in the layouts that their programs write."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import anglewise as aw

FILES = Path(__file__).parents[1] / "faults/files"
AXIS = 400 + 2.5 * np.arange(30)
VALUES = np.random.default_rng(0).uniform(0.1, 0.9, 30).round(4)
SETTINGS = "".join(f"Setting {k}: {k}.5, {k}\n" for k in range(300))

# What stands above the numbers, each line of them, what stands below, the unit and the quantity.
LAYOUTS = {
    "bare": ("", "{x},{y}", "", "", ""),
    "pandas": ("0,1\n", "{x},{y}", "", "", ""),
    "long settings": (SETTINGS, "{x}\t{y}", SETTINGS, "", ""),
    "markers": (">>>>>Begin Data<<<<<\n", "{X}\t{Y}", ">>>>>End Data<<<<<\n", "", ""),
    "aligned commas": ("", "{X:>9}{Y:>12}", "", "", ""),
    "figures around": ("15/05/12\n30\n", "{x} {y}", "12.05.2020 end\n", "", ""),
    "quoted": (
        '"a.spc - RawData"\n"Wavelength nm.","Abs."\n',
        '"{x}","{y}"',
        "",
        "nm",
        "absorbance",
    ),
    "one letter": ("Created by,Lab 3\ncm-1,A\n", "{x},{y}", "", "1/cm", "absorbance"),
    "per cent": ("cm-1,%T\n", "{x},{y},", "", "1/cm", "transmittance in per cent"),
    "declared": (
        "TITLE\t\nXUNITS\t1/CM\nYUNITS\tABSORBANCE\nNPOINTS\t30\nXYDATA\n",
        "{x}\t{y}",
        "\n##### Extended Information\n[Comments]\nTemperature\t25 °C\n",
        "1/cm",
        "absorbance",
    ),
    "spaced titles": ("Wavelength (nm) Absorbance (AU)\n", "{x} {y}", "", "nm", "absorbance"),
    "library": (
        "X Units: Wavelength (micrometers)\nY Units: Reflectance (percent)\n\n",
        "{x}\t {y}",
        "",
        "µm",
        "reflectance in per cent",
    ),
    "names over units": (
        "Wave   ;Sample   ;Dark     ;Reference;Transmittance\n"
        "[nm]   ;[counts] ;[counts] ;[counts] ;[%]\n\n",
        " {X};  310,5;   2,0;  900,0;  {Y}",
        "",
        "nm",
        "transmittance in per cent",
    ),
    "field": (
        "Data:\nWvl\tRad. (Ref.)\tRad. (Target)\tTgt./Ref. %\n",
        "{x}\t9.1e-002\t3.2e-002\t{y}",
        "",
        "",
        "reflectance in per cent",
    ),
    "sample over quantity": (
        "Oil 7,,\nWavelength (nm),Abs,\n",
        "{x},{y},",
        "\nOil 7\nCollection Time: 1/1/2020 10:00\nStart (nm) 800.0\n",
        "nm",
        "absorbance",
    ),
    "pixel first": ("Pixel,Raman shift,Intensity\n", "{k},{x},{y}", "", "Raman shift", "intensity"),
    "raman": ("Mode=Raman\nWavenumber;Counts\n", "{x};{y}", "", "Raman shift", "intensity"),
    "laser": ("Laser: 785 nm\n", "{x} {y}", "", "", ""),
    "named sample": ("Wavelength (nm),Transmission fluid\n", "{x},{y}", "", "nm", ""),
    "double tabs": ("#Wave\t\t#Intensity\n", "{x}\t{y}", "", "", "intensity"),
    "double spacing": ("nm,Abs\n\n", "{x},{y}\n", "", "nm", "absorbance"),
    "values first": ("Abs,nm\n", "{y},{x}", "", "nm", "absorbance"),
    "remarks": ("nm,Abs,Remark\n", "{x},{y},ok", "", "nm", "absorbance"),
    "two lines": (
        "PE IR\n#GR\nCM-1\n%T\n1.0\n30\n#DATA\n",
        "{x}\t{y}",
        "",
        "1/cm",
        "transmittance in per cent",
    ),
    "sample and sign": ("nm,sample1 T [%]\n", "{x},{y}", "", "nm", "transmittance in per cent"),
    "two axes": ("Wavelength (nm),Energy (eV),Intensity\n", "{x},{k}.5,{y}", "", "nm", "intensity"),
    "count first": ("30 2\n", "{x} {y}", "", "", ""),
    "fat": ("nm,50% trans\n", "{x},{y}", "", "nm", ""),
    "offset": (",nm,Abs\n", ",{x},{y}", ",,\n", "nm", "absorbance"),
}


def export(above, line, below, values=VALUES):
    lines = [
        line.format(k=k, x=x, y=y, X=str(x).replace(".", ","), Y=str(y).replace(".", ","))
        for k, (x, y) in enumerate(zip(AXIS.tolist(), values.tolist(), strict=True))
    ]
    return above + "\n".join(lines) + "\n" + below


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_alone_or_in_a_folder_it_is_one_spectrum(tmp_path, name, encoding, ending):
    *parts, unit, quantity = LAYOUTS[name]
    (tmp_path / "a.xyz").write_text(export(*parts), encoding, newline=ending)
    for data in (aw.read(tmp_path / "a.xyz"), aw.read(tmp_path)):
        np.testing.assert_array_equal(data.X, [VALUES])
        np.testing.assert_array_equal(np.array(data.feature_names, float), AXIS)
        assert (data.unit, data.quantity) == (unit, quantity)


def test_settings_in_another_code_page_do_no_harm(read):
    assert len(read(export("試料名\t、油\nXYDATA\n", "{x}\t{y}", "").encode("shift-jis")).X) == 1


def test_a_detector_with_several_axes_and_pixels_beyond_them(read):
    above = (
        "Pixel;Wavelength;Raman Shift;Dark;Dark Subtracted #1;Absorbance #1;\n99; ; ;9,5;1,5;0,0;\n"
    )
    content = export(above, "1{k:02};8{k:02},5;{X};9,5;{Y};0,0;", "130; ; ;9,5;1,5;0,0;\n")
    with pytest.raises(ValueError, match="from 4 to 6"):
        read(content)
    data = read(content, variable="5")
    np.testing.assert_array_equal(data.X, [VALUES])
    assert (data.feature_names[0], data.unit) == ("400", "Raman shift")


def test_one_signal_beside_the_numbers_of_its_pixels(read):
    np.testing.assert_array_equal(read(export("", "{k}\t{y}", "")).X, [VALUES])
    assert read(export("id,dose\n", "{k},{y}", ""), label=False).X.shape == (30, 1)


def test_each_block_of_the_same_axis_is_a_spectrum_and_any_other_is_named(read):
    scans = [export("Scan\nnm,Abs\n", "{x},{y}", "", k * VALUES) for k in (1, 2, 4)]
    peaks = "Peaks\nPlace,Height\n" + "".join(f"{x},1\n" for x in AXIS[::3])
    data = read("".join(scans) + peaks)
    np.testing.assert_array_equal(data.X, np.outer([1, 2, 4], VALUES))
    assert "the table from row 99" in data.notes[0]


def test_dark_blocks_and_baselines_are_no_samples(read, tmp_path):
    blocks = [
        export(f"[{title}]\n", "{x},{y}", "", k * VALUES) for k, title in enumerate(["Dark", "Oil"])
    ]
    np.testing.assert_array_equal(read("".join(blocks)).X, [VALUES])
    pairs = export("Baseline 100%T,,oil,,\nnm,Abs,nm,Abs,\n", "{x},0.5,{x},{y},", "")
    (tmp_path / "data.csv").write_text(pairs)
    np.testing.assert_array_equal(aw.read(tmp_path).X, [VALUES])


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (("nm,Abs\n", "{x},{y}", "2 peaks found\n410,0.5\n440,0.7\n"), "row 32 has no place"),
        (("nm,Sample,Dark,Reference,Irradiance\n", "{x},{y},1,9,{y}", ""), "two layouts"),
    ],
)
def test_what_is_doubtful_in_a_folder_is_so_alone(read, parts, message):
    with pytest.raises(ValueError, match=message):
        read(export(*parts), label=False)


def test_a_series_given_alone_keeps_its_quantity(read):
    lines = [
        "YUNITS\t%T",
        *("\t".join(map(str, row)) for row in (["", *AXIS], [1, *VALUES], [2, *VALUES])),
    ]
    assert read("\n".join(lines), label=False).quantity == "transmittance in per cent"


def test_samples_in_columns_above_a_log(read):
    content = export(
        "S1,,S2,,\nnm,Abs,nm,Abs,\n", "{x},{y},{x},0.5,", "\nS1\nMethod Log\nStart,800\n"
    )
    data = read(content, label=False)
    np.testing.assert_array_equal(data.X, [VALUES, [0.5] * 30])
    assert (data.unit, data.quantity) == ("nm", "absorbance")


@pytest.mark.parametrize(
    ("name", "n_above", "part"),
    [
        ("short-series.txt", 39, lambda table: table[:, 1:]),
        ("field.sig", 6, lambda table: table[:, 3:].T),
        ("sed-folder/a/0.sed", 3, lambda table: table[:, 1:].T),
        ("long-map.txt", 1, lambda table: table[:, 3].reshape(12, 40)),
        ("map-short-axis.txt", 1, lambda table: table[:, 2:]),
    ],
)
def test_series_maps_and_field_spectra(tmp_path, name, n_above, part):
    expected = part(np.loadtxt(FILES / name, skiprows=n_above))
    for path in (shutil.copy(FILES / name, tmp_path), tmp_path):
        np.testing.assert_array_equal(aw.read(path, label=False).X, expected)


def test_zeros_in_the_settings_and_suffixes_of_any_kind():
    assert aw.read(FILES / "nul-in-header.ttt").X.shape == (1, 40)
    assert aw.read(FILES / "sed-folder").y.tolist() == list("aabb")


def test_a_long_table_of_named_spectra_is_not_read_point_by_point(read):
    content = "id,wavelength,value\n" + "".join(
        export("", f"s{k},{{x}},{{y}}", "") for k in range(3)
    )
    with pytest.raises(ValueError, match="column 2 goes through one axis again"):
        read(content)
