"""What `--preprocess` and `--impute` build, and how it is fitted to a file."""

import numpy as np
import pandas as pd
import pytest
from planted import random_model

import anglewise as aw
from anglewise.options import Learning
from anglewise.readers import _gathering
from anglewise.samples import steps_of
from anglewise.workflows._estimators import estimator_for

X, y = random_model(0, (2, 2), n_features=10, noise=0.1, means=1).sample(60)
TABLE = pd.DataFrame(X + 20).add_prefix("x")
GAPS = TABLE.mask(np.random.default_rng(0).random(X.shape) < 0.1)
GIVEN = "--rank", 2, "--center", "--no-whiten"


@pytest.fixture
def give(cli, monkeypatch):
    """Writes rows.csv, which `fit` then holds in memory or streams as a large file."""

    def prepare(table, streamed, labels=y):
        table.assign(label=labels).to_csv("rows.csv", index=False)
        monkeypatch.setattr(_gathering, "LARGE_CELLS", 10 if streamed else 10**6)

    return prepare


@pytest.mark.parametrize(
    ("learning", "before", "inside"),
    [
        (
            Learning(preprocess=["log:0.5,baseline:1e4", "msc,snv"], transform="trait"),
            "[LogTransform(offset=0.5), BaselineCorrection(smoothness=10000.0)]",
            "[MultiplicativeScatterCorrection(), StandardNormalVariate(), TRAIT()]",
        ),
        (
            Learning(preprocess=["log"], impute=True),
            "[]",
            "[SubspaceImputer(), LogTransform()]",
        ),
        (Learning(preprocess=["baseline"]), "[BaselineCorrection()]", "[None]"),
    ],
)
def test_steps_from_the_first_that_learns_are_refitted_in_folds(learning, before, inside):
    *first, last = steps_of(estimator_for(learning))
    assert (repr(first), repr(steps_of(last.transformer))) == (before, inside)


@pytest.mark.parametrize("step", ["msc:1", "log:one", "log:", "baseline:1:2"])
def test_a_misspelt_step_gets_the_list_of_steps(step):
    with pytest.raises(ValueError, match=r"no step .* baseline\[:SMOOTHNESS\]"):
        estimator_for(Learning(preprocess=[step]))


@pytest.mark.parametrize(
    ("table", "options"), [(TABLE, ["--preprocess", "log,msc"]), (GAPS, ["--impute"])]
)
def test_a_streamed_fit_equals_one_in_memory(cli, give, table, options):
    for name, streamed in [("memory", False), ("streamed", True)]:
        give(table, streamed)
        assert "Pipeline" not in cli("fit", "rows.csv", "-o", name, *GIVEN, *options).out
    found, expected = (aw.load(name).decision_function(table) for name in ("streamed", "memory"))
    np.testing.assert_allclose(found, expected, rtol=1e-3)


def test_an_update_fills_its_rows_with_the_first_imputer(cli, give):
    give(GAPS, streamed=False)
    cli("fit", "rows.csv", "-o", "model", *GIVEN, "--impute")
    imputer = aw.load("model").transformer_
    give(GAPS + 1, streamed=True)
    cli("fit", "rows.csv", "--update", "model")
    rows = pd.DataFrame(imputer.transform(np.vstack([GAPS, GAPS + 1])))
    np.testing.assert_allclose(aw.load("model").model_.means, rows.groupby(np.tile(y, 2)).mean())


def test_a_column_needs_a_value_in_one_labelled_row(cli, give):
    give(sparse := GAPS.assign(x3=[1.0] + [np.nan] * 59), streamed=False)
    assert "Warning" not in cli("fit", "rows.csv", "-o", "model", *GIVEN, "--impute").err
    give(sparse, streamed=False, labels=["", *y[1:]])
    refusal = cli("fit", "rows.csv", "-o", "model", *GIVEN, "--impute", status=2).err
    assert 'no value in 1 column, such as "x3"' in refusal


def test_gaps_are_filled_and_counted_by_every_command(cli, give):
    give(GAPS, streamed=False)
    said = f"{GAPS.isna().sum().sum()} missing cell(s) are filled"
    assert said in cli("fit", "rows.csv", "-o", "model", *GIVEN, "--impute").err
    assert said in cli("audit", "model", "rows.csv").err
    predicted = cli("predict", "model", "rows.csv")
    assert said in predicted.err
    expected = aw.load("model").predict(GAPS.fillna(GAPS.median()))
    assert predicted.table["predicted"].astype(int).tolist() == expected.tolist()
