"""A model knows its unit, its quantity and the scale of its images."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import anglewise as aw
from anglewise.readers import DataFile, Options, Request, gather
from anglewise.workflows._reading import columns_for

FILES = Path(__file__).parents[1] / "faults/files"
NM = np.linspace(1100, 2500, 36)
QUICK = "--rank", 1, "--center", "--no-whiten"


def absorbance(nanometres, peak=1500):
    return 0.2 + np.exp(-(((nanometres - peak) / 400) ** 2))


def write(path, titles, axis, *values):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, np.column_stack([axis, *values]), delimiter=",", header=titles, comments="")


@pytest.fixture
def train(cli):
    def train(titles="Wavelength (nm),Absorbance", change=lambda values: values):
        for k in range(8):
            values = change(absorbance(NM, 1500 + 500 * (k % 2) + k))
            write(f"scans/{'ab'[k % 2]}/{k}.csv", titles, NM, values)
        cli("fit", "scans", *QUICK, "-o", "m.npz")

    return train


def for_model(path):
    """What the model gets of a file, and what is said."""
    request = Request(False, **columns_for(aw.load("m.npz")))
    found = gather(DataFile(Path(path), Options(), request), False)
    return found.X, " ".join(found.notes)


FINE = np.linspace(1050, 2600, 900)


@pytest.mark.parametrize("n_spectra", [1, 2])
@pytest.mark.parametrize(
    ("unit", "axis", "quantity", "values", "said"),
    [
        ("nm", NM, "Transmittance", 10 ** -absorbance(NM), "from transmittance to absorbance"),
        ("nm", NM, "%T", 100 * 10 ** -absorbance(NM), "in per cent to absorbance"),
        ("nm", NM, "Transmittance", 100 * 10 ** -absorbance(NM), "in per cent to absorbance"),
        ("µm", NM / 1000, "Abs", absorbance(NM), "from µm to nm"),
        ("cm-1", 1e7 / FINE, "%T", 100 * 10 ** -absorbance(FINE), "from 1/cm to nm"),
    ],
)
def test_exact_conversions(train, unit, axis, quantity, values, said, n_spectra):
    train()
    write("new.csv", ",".join([unit, *[quantity] * n_spectra]), axis, *[values] * n_spectra)
    X, notes = for_model("new.csv")
    np.testing.assert_allclose(X, [absorbance(NM)] * n_spectra, atol=1e-4)
    assert said in notes


def test_absorbance_to_per_cent_and_reflectance_to_fractions(train):
    train("nm,%T", lambda values: 100 * 10**-values)
    write("new.csv", "nm,Absorbance", NM, np.full(36, 2.0))
    np.testing.assert_allclose(for_model("new.csv")[0], 1)
    train("nm,Reflectance", lambda values: values / 2)
    write("new.csv", "nm,Reflectance (%)", NM, np.full(36, 40.0))
    np.testing.assert_allclose(for_model("new.csv")[0], 0.4)


@pytest.mark.parametrize("n_spectra", [1, 2])
@pytest.mark.parametrize(
    ("unit", "quantity", "both"),
    [
        ("Raman shift (cm-1)", "Abs", ["Raman shift", "nm"]),
        ("nm", "Reflectance", ["reflectance", "absorbance"]),
        ("nm", "Counts", ["intensity", "absorbance"]),
    ],
)
def test_anything_else_is_refused_with_both(cli, train, unit, quantity, both, n_spectra):
    train()
    write("new.csv", ",".join([unit, *[quantity] * n_spectra]), NM, *[absorbance(NM)] * n_spectra)
    message = cli("predict", "m.npz", "new.csv", status=2).err
    assert all(word in message for word in [*both, "no exact conversion"])


def test_nothing_is_assumed_where_either_does_not_say(cli, train):
    values = absorbance(NM) / 2
    write("bare.csv", "", NM, values)
    write("t/said.csv", "cm-1,Transmittance", NM, values)
    train()
    assert for_model("bare.csv") == (pytest.approx(values[None]), "")
    train("")
    assert for_model("t/said.csv") == (pytest.approx(values[None]), "")
    write("t/other.csv", "cm-1,Absorbance", NM, values)
    assert "does not say which" in cli("predict", "m.npz", "t", status=2).err


def test_a_dark_sample_keeps_the_scale_of_the_files_like_it(train):
    train("nm,Reflectance", lambda values: 50 * values)
    write("new/dark.csv", "nm,Reflectance", NM, np.full(36, 0.8))
    assert for_model("new") == (pytest.approx(np.full((1, 36), 0.8)), "")
    write("new/light.csv", "nm,Reflectance", NM, np.full(36, 60.0))
    assert aw.read("new").X[:, 0].tolist() == [0.8, 60]


def test_names_that_may_mean_the_same(cli, train):
    train("Raman shift (cm-1),Intensity")
    write("new.csv", "Wavenumber (cm-1),Counts", NM, absorbance(NM))
    np.testing.assert_allclose(for_model("new.csv")[0], [absorbance(NM)])
    train("cm-1,Absorbance")
    write("new.csv", "Raman shift,Value", NM, absorbance(NM))
    assert "no exact conversion" in cli("predict", "m.npz", "new.csv", status=2).err
    write("new.csv", "cm-1,Log(1/R)", NM, absorbance(NM))
    np.testing.assert_allclose(for_model("new.csv")[0], [absorbance(NM)])


def test_a_data_frame_is_converted_to_a_loaded_models_unit(train):
    train()
    frame = pd.DataFrame([absorbance(NM, 2000)], columns=[f"{value / 1000} um" for value in NM])
    with pytest.warns(UserWarning, match="from µm to nm"):
        assert aw.load("m.npz").predict(frame).tolist() == ["b"]


def test_no_light_is_a_gap_with_its_reason(cli, train):
    train()
    write("new.csv", "nm,%T", NM, np.arange(36.0))
    assert "transmittance of 0 or less" in cli("predict", "m.npz", "new.csv", status=2).err


def test_an_update_keeps_the_unit_and_the_quantity(cli, train):
    train()
    write("more/a/1.csv", "nm,%T", NM, 100 * 10 ** -absorbance(NM, 1510))
    assert "to absorbance" in cli("fit", "more", "--update", "m.npz").err
    np.testing.assert_allclose(for_model("more")[0], [absorbance(NM, 1510)])


def test_jcamp_against_a_model_in_nanometres(cli):
    cli("fit", FILES / "nm-absorbance", *QUICK, "-o", "m.npz")
    message = cli("predict", "m.npz", FILES / "wavenumbers.jdx", status=2).err
    assert all(part in message for part in ("from 2500 to 25000", "from 1/cm to nm"))
    transmittance = aw.read(FILES / "nm-transmittance.jdx").X
    np.testing.assert_allclose(
        for_model(FILES / "nm-transmittance.jdx")[0], -np.log10(transmittance)
    )


def test_a_mixed_folder_is_fitted_in_one_quantity():
    first, second = (aw.read(FILES / "mixed-spc" / name) for name in "xy")
    data = aw.read(FILES / "mixed-spc")
    fractions = second.X / (100 if second.quantity.endswith("per cent") else 1)
    np.testing.assert_allclose(data.X, np.vstack([first.X, -np.log10(fractions)]))
    assert (data.quantity, "1 of the spectra" in data.notes[0]) == ("absorbance", True)


def test_a_table_whose_names_have_another_unit(train):
    train()
    names = [f"{value:.6f} cm-1" for value in 1e7 / NM]
    pd.DataFrame([absorbance(NM)] * 2, columns=names).to_csv("new.csv", index=False)
    np.testing.assert_allclose(for_model("new.csv")[0], [absorbance(NM)] * 2)


@pytest.mark.parametrize("shallow", [[0], []])
def test_images_are_brought_to_the_models_scale(cli, shallow):
    pixels = np.random.default_rng(0).integers(256, size=(8, 4, 4))

    def save(path, image, bits):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image.astype("u1") if bits == 8 else (257 * image).astype("u2")).save(path)

    for k, image in enumerate(pixels):
        save(f"train/{k % 2}/{k}.png", image, 8 if k in shallow else 16)
    cli("fit", "train", *QUICK, "-o", "m.npz")
    for bits in (8, 16):
        save("new/1.png", pixels[1], bits)
        assert for_model("new")[0].tolist() == [
            (pixels[1].ravel() * (1 if shallow else 257)).tolist()
        ]
    shutil.rmtree("new")
    Image.fromarray(pixels[1].astype("f4")).save("float.tif")
    assert "32 bits" in cli("predict", "m.npz", "float.tif", status=2).err
