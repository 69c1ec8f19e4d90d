"""Data frames follow the rules for grids, and filters stop at the holes in an axis."""

from pathlib import Path

import dask.dataframe as dd
import numpy as np
import onnxruntime
import pandas as pd
import polars as pl
import pytest
from scipy.signal import savgol_filter
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

import anglewise as aw
from anglewise.samples import steps_of

AXIS, y = np.linspace(1100, 2500, 40), np.arange(60) % 3
QUICK = aw.SubspaceClassifier(2, center=True, whiten=False)


def spectra(axis):
    shifts = np.random.default_rng(0).normal(0, 60, (60, 1))
    return np.exp(-(((axis - 1500 - 200 * y[:, None] - shifts) / 300) ** 2))


X = spectra(AXIS) + np.random.default_rng(1).normal(0, 0.05, (60, 40))


@pytest.fixture(params=[float, str], ids=["numbers", "texts"])
def model(request):
    return clone(QUICK).fit(pd.DataFrame(X, columns=AXIS).rename(columns=request.param), y)


@pytest.mark.parametrize("library", [lambda frame: frame, pl.from_pandas, dd.from_pandas])
def test_rounding_and_direction_change_nothing(model, library):
    frame = pd.DataFrame(X[:, ::-1], columns=AXIS[::-1].round(2).astype(str))
    expected = clone(QUICK).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(np.asarray(model.predict_proba(library(frame))), expected, atol=1e-9)


def test_another_grid_is_interpolated_and_said(model):
    fine = np.linspace(1000, 2600, 1234)
    with pytest.warns(UserWarning, match="Interpolated"):
        found = model.predict_proba(pd.DataFrame(spectra(fine), columns=fine))
    np.testing.assert_allclose(
        found, clone(QUICK).fit(X, y).predict_proba(spectra(AXIS)), atol=0.01
    )


@pytest.mark.parametrize("names", [AXIS + 5000, np.arange(1, 41), [f"x{k}" for k in range(40)]])
def test_another_range_is_refused(model, names):
    for use in (model.predict, lambda frame: aw.explain(model, frame)):
        with pytest.raises(ValueError, match="lacks 40 of the model's columns"):
            use(pd.DataFrame(X, columns=names))


def test_a_frame_without_names_goes_by_position():
    model = clone(QUICK).fit(pd.DataFrame(X, columns=AXIS), y)
    np.testing.assert_array_equal(model.predict(pd.DataFrame(X)), model.predict(X))


CUT = pd.DataFrame(X, columns=np.r_[1100:1136:2, 1420:1456:2, 1600:1608:2])
STRETCHES = [[0, 18], [18, 36], [36, 40]]


def stretches_in(estimator):
    steps = steps_of(estimator)
    steps += steps_of(getattr(steps[-1], "transformer_", None))
    return [step.stretches_.tolist() for step in steps if hasattr(step, "stretches_")]


@pytest.mark.parametrize("derivative", [0, 1, 2])
def test_a_filter_treats_each_stretch_on_its_own(derivative):
    found = aw.SavitzkyGolay(7, 2, derivative).fit_transform(CUT)
    parts = [savgol_filter(X[:, start:stop], 7, 2, derivative) for start, stop in STRETCHES[:2]]
    polynomials = np.polynomial.polynomial.polyfit(np.arange(4), X[:, 36:].T, 2)
    polynomials = np.polynomial.polynomial.polyder(polynomials, derivative)
    parts.append(np.polynomial.polynomial.polyval(np.arange(4), polynomials))
    np.testing.assert_allclose(found, np.hstack(parts), atol=1e-12)
    np.testing.assert_array_equal(aw.SavitzkyGolay(7, 2, derivative).transform(CUT), found)
    assert type(found.mean()) is np.float64


def test_so_does_a_baseline():
    parts = [aw.BaselineCorrection().fit_transform(X[:4, start:stop]) for start, stop in STRETCHES]
    np.testing.assert_allclose(aw.BaselineCorrection().fit_transform(CUT[:4]), np.hstack(parts))


@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(aw.StandardNormalVariate(), aw.SavitzkyGolay(5, 2, 1), QUICK),
        make_pipeline(aw.StandardNormalVariate(), aw.SavitzkyGolay(), clone(QUICK)).set_output(
            transform="pandas"
        ),
        clone(QUICK).set_params(transformer=make_pipeline(SimpleImputer(), aw.SavitzkyGolay(5))),
        make_pipeline(
            aw.StandardNormalVariate(), aw.SubspaceClassifier(2, transformer=aw.SavitzkyGolay())
        ),
    ],
)
def test_the_holes_reach_later_steps_the_model_file_and_onnx(tmp_path, estimator):
    estimator = clone(estimator).fit(CUT, y)
    aw.save(estimator, tmp_path / "m.npz")
    loaded = aw.load(tmp_path / "m.npz")
    assert stretches_in(estimator) == stretches_in(loaded) == [STRETCHES]
    aw.export_onnx(loaded, tmp_path / "m.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    (found,) = session.run(["probabilities"], {"X": X.astype("f4")})
    np.testing.assert_allclose(found, estimator.predict_proba(CUT), atol=1e-3)


def test_they_reach_the_choices_but_not_beyond_a_step_that_mixes_columns():
    choices = aw.SubspaceClassifier(2, preprocessing="spectra").fit(CUT, y)._search().preprocessing
    assert {s.holes for one in choices for s in steps_of(one) if hasattr(s, "holes")} == {(18, 36)}
    mixed = clone(QUICK).set_params(transformer=make_pipeline(PCA(9), aw.SavitzkyGolay(5)))
    assert stretches_in(mixed.fit(CUT, y)) == [[[0, 9]]]


def test_rounded_names_make_no_holes_and_wrong_holes_are_refused():
    rounded = pd.DataFrame(X, columns=(1100 + 1.05 * np.arange(40)).round().astype(int))
    assert aw.SavitzkyGolay().fit(rounded).stretches_.tolist() == [[0, 40]]
    with pytest.raises(ValueError, match="rising positions"):
        aw.SavitzkyGolay(holes=[40]).fit(X)


@pytest.mark.parametrize("header", [True, False])
def test_ranges_that_are_cut_out_on_the_command_line(cli, header):
    frame = pd.DataFrame(X, columns=range(1001, 1041)).assign(label=np.array(list("abc"))[y])
    frame.to_csv("rows.csv", index=False, header=header)
    first = 1000 * header
    ranges = f"--columns {first + 1}:{first + 12} --columns {first + 14}:{first + 40}".split()
    cli("fit", "rows.csv", *ranges, "--preprocess", "norm,savgol:5:2:1", "--rank", 2, "-o", "m")
    assert stretches_in(aw.load("m")) == [[[0, 12], [12, 39]]]


def test_columns_beside_the_axis_make_no_holes(cli):
    frame = pd.DataFrame(X, columns=range(1100, 1500, 10)).assign(label=y)
    frame.insert(20, "temperature", 20.5)
    frame.to_csv("rows.csv", index=False)
    cli("fit", "rows.csv", "--preprocess", "savgol", "--rank", 2, "-o", "m")
    assert stretches_in(aw.load("m")) == [[[0, 40]]]


def test_an_old_model_file_has_one_stretch():
    models = map(aw.load, Path(__file__).parents[1].glob("files/format_*/*.npz"))
    found = [(one, model.n_features_in_) for model in models for one in stretches_in(model)]
    assert found
    assert all(stretches == [[0, width]] for stretches, width in found)
