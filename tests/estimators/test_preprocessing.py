"""The steps for spectra, against their peers and against planted answers."""

import json
import warnings

import dask.array as da
import numpy as np
import pytest
from numpy.polynomial import Chebyshev
from pybaselines import Baseline
from scipy.signal import savgol_filter
from sklearn.base import clone

import anglewise as aw

# Its docstrings have invalid escapes, of which Python warns unless they were compiled beforehand.
with warnings.catch_warnings(action="ignore"):
    from chemotools.physics import IntensityConversion
    from chemotools.scatter import MultiplicativeScatterCorrection

RNG, AXIS = np.random.default_rng(0), np.linspace(0, 1, 120)
PEAKS = np.exp(-(((AXIS - 0.3) / 0.02) ** 2)) + np.exp(-(((AXIS - 0.7) / 0.03) ** 2))
SPECTRA = RNG.uniform(0.5, 2, (8, 1)) * (PEAKS + AXIS) + RNG.uniform(1, 1.05, (8, 120))
STEPS = [aw.MultiplicativeScatterCorrection(), aw.BaselineCorrection(1e4), aw.LogTransform(0.5)]


def test_scatter_correction_equals_chemotools():
    ours, theirs = aw.MultiplicativeScatterCorrection(), MultiplicativeScatterCorrection()
    found, expected = (one.fit(SPECTRA[:5]).transform(SPECTRA[5:]) for one in (ours, theirs))
    np.testing.assert_allclose(found, expected)


def test_the_baseline_equals_pybaselines():
    found = aw.BaselineCorrection(1e4).fit_transform(SPECTRA)
    np.testing.assert_allclose(
        found, [row - Baseline().asls(row, 1e4)[0] for row in SPECTRA], atol=1e-7
    )


def test_the_logarithm_is_minus_the_absorbance_of_chemotools():
    absorbance = IntensityConversion("transmittance", "absorbance").fit_transform(SPECTRA / 10)
    np.testing.assert_allclose(aw.LogTransform().fit_transform(SPECTRA / 10), -absorbance)


@pytest.mark.parametrize("step", STEPS[:2], ids=repr)
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_unit_does_not_matter(step, unit):
    found, expected = (clone(step).fit_transform(X) for X in (unit * SPECTRA, SPECTRA))
    np.testing.assert_allclose(found / unit, expected, atol=1e-7)


@pytest.mark.parametrize("step", [*STEPS, aw.SavitzkyGolay(), aw.SavitzkyGolay(9, 3, 1)], ids=repr)
def test_a_blank_row_stays_exactly_flat(step):
    blanks = np.outer([0, 0.1, 1e6 / 3], np.ones(120))
    for training in (SPECTRA, blanks):
        assert np.ptp(clone(step).fit(training).transform(blanks), axis=1).tolist() == [0, 0, 0]


def test_a_row_without_a_share_of_the_reference_keeps_its_size():
    correction = aw.MultiplicativeScatterCorrection().fit([[0.1, 0.2, 0.3]])
    np.testing.assert_allclose(correction.transform([[1, -2, 1]]), [[1.2, -1.8, 1.2]])


@pytest.mark.parametrize("step", STEPS, ids=repr)
def test_a_step_comes_back_from_a_file(step, tmp_path):
    aw.save(fitted := clone(step).fit(SPECTRA[:5]), tmp_path / "step")
    assert (aw.load(tmp_path / "step").transform(SPECTRA) == fitted.transform(SPECTRA)).all()


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (aw.LogTransform(1), r"(?s)value -3 in feature 1 .* offset above 3: --preprocess log:"),
        (aw.LogTransform(np.nan), "must be a number"),
        (aw.BaselineCorrection(0), "above 0"),
        (aw.BaselineCorrection(1e14), "up to 1e"),
        (aw.SavitzkyGolay(101, 90, 2), "Lower the order"),
    ],
)
def test_what_cannot_be_done_is_refused(step, message):
    with pytest.raises(ValueError, match=message):
        step.fit_transform([np.where(np.arange(120) == 1, -3, 1)])


def test_the_logarithm_as_a_transformer_takes_dask_and_refuses_a_bad_block_at_once():
    y = np.arange(8) % 2
    classifier = aw.NearestSubspaceClassifier(1, transformer=aw.LogTransform()).fit(SPECTRA, y)
    with pytest.raises(ValueError, match="logarithm"):
        classifier.partial_fit(0 * SPECTRA[:1], y[:1])
    found = classifier.predict(da.from_array(SPECTRA, (4, -1))).compute(scheduler="sync")
    assert found.tolist() == classifier.predict(SPECTRA).tolist()


@pytest.mark.parametrize(
    ("window", "order", "derivative"),
    [(101, 9, 0), (101, 9, 2), (119, 30, 1), (101, 100, 0), (5, 4, 4), (1, 0, 0)],
)
def test_savitzky_golay_is_exact_for_polynomials(window, order, derivative):
    places = np.arange(120)
    for degree in (min(order, 2), order):
        curve = Chebyshev(np.ones(degree + 1), domain=[0, 119])
        found = aw.SavitzkyGolay(window, order, derivative).fit_transform([curve(places)])
        np.testing.assert_allclose(found[0], curve.deriv(derivative)(places), atol=1e-10)


def test_a_file_of_format_1_keeps_the_filter_that_it_was_trained_on(tmp_path):
    aw.save(exact := aw.SavitzkyGolay(101, 9).fit(SPECTRA), path := tmp_path / "step.npz")
    with np.load(path) as file:
        header = json.loads(file["header"].tobytes()) | {"version": 1}
    np.savez(path, header=np.frombuffer(json.dumps(header).encode(), np.uint8))
    aw.save(aw.load(path), path)
    expected = savgol_filter(SPECTRA, 101, 9)
    np.testing.assert_allclose(aw.load(path).transform(SPECTRA), expected, atol=1e-9)
    assert not np.allclose(exact.transform(SPECTRA), expected)
    assert (aw.load(path).fit_transform(SPECTRA) == exact.transform(SPECTRA)).all()
