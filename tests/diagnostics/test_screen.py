"""`screen` finds what was planted, and little else."""

import numpy as np
import pandas as pd
import pytest
import real_data
import spoilt
from planted import random_model
from sklearn.datasets import load_digits, load_wine

import anglewise as aw


def planted(n_rows=240, seed=0):
    return random_model(1, (2, 3, 2), n_features=24, means=1.0).sample(n_rows, seed)


def test_wrong_labels_in_real_data_are_listed_with_the_right_one():
    X, y = real_data.load("collagen")
    given, changed = spoilt.with_wrong_labels(y, 0.1, 0)
    found = aw.screen(X, given)
    assert spoilt.f1(found.suspect_labels, changed) > 0.92
    truth = np.unique(y, return_inverse=True)[1]
    assert np.mean(found.better_labels == truth[found.suspect_labels]) > 0.93
    assert len(found.outliers) <= 0.02 * len(X)


@pytest.mark.parametrize("seed", range(3))
def test_clean_rows_give_short_lists_and_are_not_changed(seed):
    X, y = planted(seed=seed)
    before = X.copy(), y.copy()
    for found in (aw.screen(X, y), aw.screen(X)):
        assert len(found.outliers) <= 0.02 * len(X)
        assert (found.suspect_labels.size, found.duplicates, found.replicate_run) == (0, (), None)
    np.testing.assert_array_equal(X, before[0])
    np.testing.assert_array_equal(y, before[1])


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_outliers_come_worst_first_at_any_scale(labelled, scale):
    X, y = planted()
    X[10] = 0
    X[20, 3] += 100
    X[30, 5] += 10
    found = aw.screen(X * scale, y if labelled else None)
    assert found.outliers[:3].tolist() == [10, 20, 30]
    assert not found.suspect_labels.size


def test_many_foreign_rows_of_one_kind_do_not_hide_each_other():
    X, y = planted(400)
    X[:24] = random_model(7, (2,), n_features=24, means=1.0).sample(24)[0]
    assert set(range(24)) <= set(aw.screen(X, y).outliers)


def test_every_row_is_judged_though_the_folds_learn_from_a_sample(monkeypatch):
    monkeypatch.setattr("anglewise.samples._sample.SAMPLE_ROWS", 300)
    X, y = planted(6000)
    given, changed = spoilt.with_wrong_labels(y, 0.05, 0)
    X[5999, 0] += 50
    found = aw.screen(X, given)
    assert spoilt.f1(found.suspect_labels, changed) > 0.98
    assert found.outliers[0] == 5999
    assert "a sample of 300 rows" in " ".join(found.details.split())


def test_copies_are_listed_unless_a_group_holds_them():
    X, y = planted()
    X[100], y[100] = X[1], y[1]
    X[101], y[101] = X[2] + 1e-3 * np.random.default_rng(0).normal(size=24), y[2]
    X[102], y[102] = X[3], (y[3] + 1) % 3
    found = aw.screen(X, y)
    listed = [(one.rows.tolist(), one.exact, one.labels_differ) for one in found.duplicates]
    assert listed == [([3, 102], True, True), ([1, 100], True, False), ([2, 101], False, False)]
    assert found.suspect_labels.tolist() == [102]
    groups = np.arange(len(X))
    groups[100:103] = 1, 2, 3
    assert not aw.screen(X, y, groups=groups).duplicates


def test_near_copies_are_found_among_more_rows_than_are_compared_in_full():
    X, _ = planted(12_000)
    X[-20:] = X[:20] + 1e-3
    assert len(aw.screen(X).duplicates) >= 19


def test_coarse_values_that_repeat_by_chance_are_no_duplicates():
    X = np.random.default_rng(0).integers(3, size=(300, 4))
    assert not aw.screen(X, X[:, 0] + X[:, 1] > 2).duplicates


def test_real_replicates_are_noticed_until_they_are_grouped():
    X, y = real_data.load("meats")
    assert aw.screen(X, y).replicate_run == 2
    assert aw.screen(X, y, groups=np.arange(len(X)) // 2).replicate_run is None


def test_dead_and_giveaway_columns_are_named():
    X, y = planted()
    table = pd.DataFrame(X, index=[f"s{k}" for k in range(len(X))]).add_prefix("c")
    table["c4"], table["c9"] = 7.0, y + np.linspace(0, 0.5, len(y))
    table.iloc[8, 0] += 80
    found = aw.screen(table, y)
    assert (found.dead_features.tolist(), found.giveaway_features.tolist()) == ([4], [9])
    assert all(words in found.details for words in ["classes: c9", "every row: c4", "s8"])


def test_a_misspelt_label_is_corrected_and_a_missing_one_is_not():
    X, y = planted()
    labels = np.array(["pork", "beef", "lamb"], dtype=object)[y]
    right, labels[5], labels[6], labels[7] = labels[5], "prok", None, ""
    found = aw.screen(X, labels)
    assert (found.suspect_labels.tolist(), found.better_labels.tolist()) == ([5], [right])
    assert found.lone_classes == ("prok",)


@pytest.mark.parametrize("seed", range(3))
def test_pure_noise_gives_no_comfort(seed):
    rng = np.random.default_rng(seed)
    found = aw.screen(rng.normal(size=(80, 20)), np.arange(80) % 2)
    assert "wrong ones cannot be found" in " ".join(found.details.split())


def test_bad_input_is_refused():
    X, y = planted()
    with pytest.raises(ValueError, match="at least 10 independent samples"):
        aw.screen(X, y, groups=y)
    with pytest.raises(ValueError, match=r"y must have shape \(240,\)"):
        aw.screen(X, y[1:])
    X[3, 2] = np.nan
    with pytest.raises(ValueError, match="NaN at row 3, column 2"):
        aw.screen(X, y)


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize("columns", [[5], slice(None)], ids=["a code for a gap", "blank"])
def test_a_tenth_of_the_rows_with_one_gross_fault_are_all_listed(labelled, columns):
    X, y = load_wine(return_X_y=True)
    X[::10, columns] = 9999 if columns == [5] else 0
    found = aw.screen(X, y if labelled else None)
    assert set(found.outliers[:18]) == set(range(0, 178, 10))
    assert (found.duplicates, found.replicate_run) == ((), None)


def test_labels_that_are_all_wrong_in_one_way_are_listed():
    X, y = load_digits(return_X_y=True)
    X, y = X[y % 2 == 0], y[y % 2 == 0]
    y[wrong := np.flatnonzero(y == 6)[::6]] = 2
    assert np.isin(wrong, aw.screen(X, y).suspect_labels).mean() > 0.8


def test_one_wrong_label_does_not_hide_a_giveaway():
    X, y = planted(seed=1)
    X[:, 9], y[0] = y, (y[0] + 1) % 3
    assert aw.screen(X, y).giveaway_features.tolist() == [9]
