"""`fit --select`, the plots of what a model sees, and the pages that show them."""

import html
import json
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from browser import check_pages
from matplotlib.figure import Figure
from sklearn.datasets import load_digits, load_wine

import anglewise as aw

LAB = Path(__file__).parents[1] / "faults" / "lab"
TRAIN = pd.read_csv(LAB / "train.csv")
SPECTRA = TRAIN.drop(columns=["id", "label"])


def axes():
    return Figure().subplots()


def words(path):
    return " ".join(html.unescape(Path(path).read_text(encoding="utf-8")).split())


def separation(ax):
    """The distance between two clouds of points, in their own deviations."""
    first, second = (np.asarray(points.get_offsets())[:, 0] for points in ax.collections)
    return abs(first.mean() - second.mean()) / np.sqrt((first.var() + second.var()) / 2)


def test_training_rows_of_pure_noise_do_not_look_apart():
    X, y = np.random.default_rng(0).normal(size=(60, 500)), np.arange(60) % 2
    classifier = aw.SubspaceClassifier().fit(X, y)
    assert separation(aw.plots.scores(classifier, X, y, ax=axes())) < 1
    # Rows that it does not recognise are placed by the model itself, which shows what was avoided.
    assert separation(aw.plots.scores(classifier, 1.001 * X, y, ax=axes())) > 4
    with pytest.raises(ValueError, match="need y"):
        aw.plots.scores(classifier, X, ax=axes())
    X[:, :30] += 2 * y[:, None]
    assert separation(aw.plots.scores(classifier.fit(X, y), X, y, ax=axes())) > 4


def test_spectra_get_curves_on_their_axis_images_get_images_and_tables_get_bars():
    classifier = aw.SubspaceClassifier().fit(SPECTRA, TRAIN["label"])
    (line,) = aw.plots.importance(classifier, ax=axes()).lines
    np.testing.assert_array_equal(line.get_xdata(), SPECTRA.columns.astype(float))
    np.testing.assert_allclose(line.get_ydata(), 100 * classifier.feature_importances_)

    first = aw.plots.loadings(classifier, label="beta", ax=axes()).lines[0].get_ydata()
    own = SPECTRA[TRAIN["label"] == "beta"]
    assert abs(np.linalg.svd(own - own.mean())[2][0] @ first) == pytest.approx(1, abs=1e-3)

    digits = aw.SubspaceClassifier(3).fit(*load_digits(return_X_y=True))
    (image,) = aw.plots.importance(digits, image_size=(8, 8), ax=axes()).images
    np.testing.assert_allclose(image.get_array().ravel(), 100 * digits.feature_importances_)

    X, y = load_wine(return_X_y=True, as_frame=True)
    wine = aw.SubspaceClassifier().fit(X, y)
    top = aw.plots.importance(wine, ax=axes()).get_yticklabels()[0].get_text()
    assert top.replace("\n", "") == X.columns[wine.feature_importances_.argmax()]


@pytest.mark.parametrize("steps", [[], ["--preprocess", "log:9,savgol:7:2:1,savgol:5"]])
def test_a_selected_model_needs_only_its_columns_and_answers_as_the_whole_one(cli, steps):
    cli("fit", LAB / "train.csv", "-o", "model", "--select", 2, "--select-width", 3, *steps)
    narrow = aw.load("model")
    needed = narrow.feature_names_in_.tolist()
    assert len(needed) <= (26 if steps else 6)
    rows = SPECTRA.to_numpy()
    if steps:
        rows = aw.SavitzkyGolay(5).transform(
            aw.SavitzkyGolay(7, 2, 1).transform(np.log10(rows + 9))
        )
    whole = aw.SubspaceClassifier(transformer=aw.FeatureSelector(2, 3)).fit(rows, TRAIN["label"])
    np.testing.assert_allclose(
        narrow.predict_proba(SPECTRA[needed]), whole.predict_proba(rows), atol=1e-5
    )

    TRAIN[["id", "label", *needed]].to_csv("few.csv", index=False)
    assert cli("predict", "model", "few.csv").out == cli("predict", "model", LAB / "train.csv").out
    assert "has seen these rows" in cli("audit", "model", "few.csv").out
    explained = json.loads(cli("explain", "model", "few.csv", "--row", 2, "--json").out)
    assert explained["features"] == needed
    cli("adapt", "model", LAB / "offset.csv", "-o", "adapted")
    cli("fit", LAB / "offset.csv", "--update", "model", "-o", "updated")
    cli("export", "model", "-o", "graph")
    given = {"X": SPECTRA[needed].to_numpy(np.float32)}
    labels = onnxruntime.InferenceSession("graph").run(["label"], given)[0]
    assert labels.tolist() == whole.predict(rows).tolist()


def test_a_step_that_reads_the_whole_row_keeps_all_columns(cli):
    run = cli("fit", LAB / "train.csv", "-o", "model", "--select", 3, "--preprocess", "snv")
    assert "still needs all 120 columns" in run.err
    assert aw.load("model").n_features_in_ == 120


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--select", "few"], "--select takes a number"),
        (["--select-width", 3], "needs --select"),
        (["--select", 3, "--no-label"], "two or more classes"),
        (["--preprocess", "auto", "--no-label"], "would need some foreign samples"),
    ],
)
def test_what_cannot_be_done_says_why(cli, options, message):
    assert message in cli("fit", LAB / "train.csv", "-o", "model", *options, status=2).err


def test_the_pages_show_the_model_and_the_evidence(cli):
    cli("fit", LAB / "train.csv", "-o", "auto", "--preprocess", "auto", "--report", "fit.html")
    cli("inspect", "auto", "--report", "inspect.html")
    for page in ("fit.html", "inspect.html"):
        for part in (
            "The mean of each class",
            "Loadings",
            "nearest rivals",
            "StandardNormalVariate",
        ):
            assert part in words(page)
        assert f"Rank {aw.load('auto').rank_} was chosen on held-out rows" in words(page)
    assert "Scores of held-out rows" in words("fit.html")
    assert "A score plot needs rows" in words("inspect.html")

    TRAIN[TRAIN["label"] == "beta"].to_csv("one.csv", index=False)
    cli("fit", "one.csv", "-o", "one", "--report", "one.html")
    assert "Sensitivity against rank" in words("one.html")
    load_wine(as_frame=True).frame.to_csv("wine.csv", index=False)
    cli("fit", "wine.csv", "-o", "wine", "--select", 3, "--report", "wine.html")
    assert "Folds that chose it" in words("wine.html")
    check_pages([Path("one.html"), Path("wine.html")])


def test_a_page_replaces_the_last_one_whatever_words_that_holds(cli):
    load_wine(as_frame=True).frame.to_csv("wine.csv", index=False)
    for _ in range(2):
        cli("fit", "wine.csv", "-o", "wine", "--report", "wine.html")
    assert " label " in Path("wine.html").read_text()


def test_a_selected_model_takes_a_whole_frame_and_a_finer_grid(cli):
    cli("fit", LAB / "train.csv", "-o", "model", "--select", 3)
    narrow = aw.load("model")
    expected = narrow.predict_proba(SPECTRA[narrow.feature_names_in_])
    np.testing.assert_array_equal(narrow.predict_proba(SPECTRA), expected)

    axis = SPECTRA.columns.astype(float)
    step = axis[1] - axis[0]
    finer = np.arange(axis[0] - step / 8, axis[-1] + step / 2, step / 4)
    other = pd.DataFrame([np.interp(finer, axis, row) for row in SPECTRA.to_numpy()], columns=finer)
    other.to_csv("finer.csv", index=False)
    run = cli("predict", "model", "finer.csv", "-o", "out.csv")
    assert "Interpolated" in run.err
    assert np.mean(pd.read_csv("out.csv")["predicted"] == narrow.predict(SPECTRA)) > 0.95
