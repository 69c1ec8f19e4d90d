"""A file on another grid than the model's."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import anglewise as aw
from anglewise.axes import Columns
from anglewise.readers import DataFile, Options, Request, gather

FAULTS = Path(__file__).parents[1] / "faults"
MODEL = 1000.1234 + 3.857 * np.arange(30)


@pytest.fixture
def match(tmp_path):
    """Reads three random spectra for a model, and gives them before and after, and the notes."""

    def match(names, model=MODEL):
        X = np.random.default_rng(0).random((3, len(names)))
        pd.DataFrame(X, columns=names).to_csv(tmp_path / "new.csv", index=False)
        like = Columns([str(name) for name in model], True, len(model))
        source = DataFile(tmp_path / "new.csv", Options(), Request(False, like=like))
        found = gather(source, False)
        return X, found.X, " ".join(found.notes)

    return match


@pytest.mark.parametrize(
    "names",
    [MODEL.round(2), MODEL.round().astype(int), MODEL.astype("f4"), [f"X{x:.1f}" for x in MODEL]],
)
@pytest.mark.parametrize("direction", [1, -1])
def test_rounding_and_direction_change_nothing(match, names, direction):
    X, found, notes = match(names[::direction])
    np.testing.assert_allclose(found, X[:, ::direction], rtol=1e-12)
    assert "Interpolated" not in notes


@pytest.mark.parametrize("seed", range(8))
def test_a_grid_that_covers_the_range_is_interpolated(match, seed):
    rng = np.random.default_rng(seed)
    axis = 1e7 / np.linspace(1e7 / rng.uniform(900, 1000), 1e7 / 1200, rng.integers(12, 200))
    X, found, notes = match(axis[:: (-1) ** seed])
    expected = [np.interp(MODEL, axis, row[:: (-1) ** seed]) for row in X]
    # A point within a fiftieth of a step is taken as it is.
    np.testing.assert_allclose(found, expected, atol=0.02)
    assert np.median(abs(found - expected)) < 1e-9
    assert "Interpolated" in notes


@pytest.mark.parametrize(
    "names",
    [MODEL + 1, MODEL[:-1], np.delete(MODEL, 7), np.r_[990:1030:1.5, 1060:1200:1.5], MODEL * 4],
)
def test_nothing_is_extrapolated_or_bridged(match, names):
    with pytest.raises(ValueError, match=f"from 1000.123 to 1111.976; .* from {names[0]:.7g} to"):
        match(names)


@pytest.mark.parametrize("name", ["{}", "c{}"])
def test_numbered_columns_are_not_interpolated(match, name):
    odd, every = ([name.format(k) for k in range(1, 40, step)] for step in (2, 1))
    with pytest.raises(ValueError, match="lacks 19"):
        match(odd, every)


def test_a_rounded_grid_from_the_command_line(cli):
    cli("fit", FAULTS / "grid-train.csv", "-o", "m.npz", "--rank", 2, "--center", "--no-whiten")
    field = pd.read_csv(FAULTS / "grid-rounded.csv")
    predicted = cli("predict", "m.npz", FAULTS / "grid-rounded.csv").table["predicted"]
    assert predicted.tolist() == field["class"].tolist()


def test_a_model_from_python_keeps_its_axis_too(cli):
    train = pd.read_csv(FAULTS / "grid-train.csv", index_col=0).rename(columns=float)
    aw.save(
        aw.SubspaceClassifier(rank=2, center=True, whiten=False).fit(train, train.index), "m.npz"
    )
    field = pd.read_csv(FAULTS / "grid-rounded.csv")
    field.iloc[:, ::-1].to_csv("reversed.csv", index=False)
    assert (cli("predict", "m.npz", "reversed.csv").table["predicted"] == field["class"]).all()


@pytest.mark.parametrize(("ours", "theirs"), [("{} nm", "{} cm-1"), ("V{}", "gene{}")])
def test_axes_of_other_things_are_not_matched(match, ours, theirs):
    values = range(1000, 1060, 2)
    with pytest.raises(ValueError, match="lacks 30"):
        match([theirs.format(k) for k in values], [ours.format(k) for k in values])
