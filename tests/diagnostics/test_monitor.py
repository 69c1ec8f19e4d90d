"""`monitor` keeps its bound on false alarms, finds changes, and puts batches in order of time."""

import numpy as np
import pandas as pd
import pytest
from planted import random_model
from scipy import stats

import anglewise as aw
from anglewise.diagnostics.monitoring import batches_in_order
from anglewise.estimators import FittedModel
from anglewise.naming import Naming
from anglewise.novelty import History, Judged, SequentialTest, shift_p_value
from anglewise.novelty._sequential import looks_and_levels
from anglewise.novelty._shift import excess_chance
from anglewise.options import BatchOrder

TRUE = random_model(0, (3, 3, 3), n_features=30, noise=0.3, means=0.7).replace(priors=None)
FIXED = {"center": True, "whiten": False, "calibrate": True}


def words(record):
    return " ".join(str(record).split())


def history(n_rows, seed=1):
    X, y = TRUE.sample(n_rows, seed)
    order = np.random.default_rng(seed).permutation(n_rows)
    return X[order], y[order]


@pytest.fixture(scope="module")
def classifier():
    return aw.SubspaceClassifier(3, **FIXED).fit(*TRUE.sample(600))


def test_all_looks_together_spend_five_per_cent():
    """As the history grows, each run adds one look, at its latest batch."""
    assert 0.045 < sum(looks_and_levels(n)[1][-1] for n in range(1, 2500)) < 0.05


@pytest.mark.parametrize(("found", "n_field", "marked", "n"), [(7, 20, 3, 60), (90, 900, 0, 19)])
def test_the_chance_is_the_tail_of_the_beta_binomial(found, n_field, marked, n):
    expected = stats.betabinom.sf(found - 1, n_field, marked + 1, n - marked)
    assert excess_chance(found / n_field, n_field, marked, n) == pytest.approx(expected)


def test_the_first_look_is_the_test_of_an_audit(classifier):
    novelty = FittedModel(classifier).novelty
    judged = novelty.judge(1.1 * history(80)[0])
    rows = History.without_labels(np.zeros(80, int), judged)
    (evidence,) = SequentialTest(novelty, None, rows, 1).evidence
    assert evidence == pytest.approx(
        looks_and_levels(1)[1][0] / shift_p_value(novelty, judged, np.arange(80))
    )


def test_a_small_reference_raises_no_false_alarms_over_a_long_run():
    """A test that took the reference for the truth would raise one in most of these runs."""
    alarms = 0
    for seed in range(30):
        model = aw.SubspaceClassifier(1, **FIXED).fit(*TRUE.sample(45, 100 + seed))
        novelty, (X, y) = FittedModel(model).novelty, history(5000, seed)
        batches, wrong = np.arange(5000) // 100, model.predict(X) != y
        rows = History(batches, novelty.judge(X), np.ones(5000), y >= 0, y, wrong)
        alarms += (
            SequentialTest(novelty, FittedModel(model).held_out, rows, 50).change() is not None
        )
    assert alarms <= 1


def test_evidence_gathers_across_batches_and_a_longer_history_agrees(classifier):
    (X, y), days = history(600), np.arange(600) // 10
    X[(days >= 30) & (y == 1), 7] += 4
    found = aw.monitor(classifier, X, days)
    assert 30 <= found.first_alarm <= 45
    assert 28 <= found.change_began <= 33
    assert (found.changed_classes[0], found.changed_features[0]) == (1, 7)
    assert found.first_alarm > found.change_began
    earlier = days < found.first_alarm
    assert not aw.monitor(classifier, X[earlier], days[earlier]).alarm
    so_far = days <= found.first_alarm
    assert aw.monitor(classifier, X[so_far], days[so_far]).first_alarm == found.first_alarm


def test_the_figures_of_each_batch_are_plain_counts(classifier):
    (X, y), days = history(300), np.arange(300) % 3
    labels = np.where(np.arange(300) < 60, (y + (np.arange(300) < 3)) % 3, None)
    found = aw.monitor(classifier, X, days, labels)
    rejected = pd.Series(classifier.novelty_p_value(X) <= 0.05)
    np.testing.assert_allclose(found.strangers, rejected.groupby(days).mean())
    wrong = pd.Series(classifier.predict(X[:60]) != labels[:60])
    np.testing.assert_allclose(found.errors, wrong.groupby(days[:60]).mean())
    counts = pd.crosstab(days, classifier.predict(X))
    np.testing.assert_array_equal(found.class_counts.toarray(), counts)


def test_batches_of_one_class_and_unnamed_replicates_are_no_change(classifier):
    X, y = history(900)
    assert not aw.monitor(classifier, X[np.argsort(y)], np.arange(900) // 30).alarm
    far = X[np.argsort(classifier.novelty_p_value(X))[:1]]
    scans = np.vstack([X[:100], np.repeat(far, 3, axis=0), X[100:200]])
    assert not aw.monitor(classifier, scans, np.arange(203)).alarm
    assert aw.monitor(classifier, scans, np.arange(203), groups=np.arange(203)).alarm


def test_sample_numbers_that_start_afresh_each_day_hide_nothing(classifier):
    (X, _), days = history(300), np.arange(300) // 3
    X[days >= 90] *= 1.5
    assert 90 <= aw.monitor(classifier, X, days, groups=np.arange(300) % 3).first_alarm < 95


def test_swapped_labels_raise_the_alarm_though_the_rows_look_the_same(classifier):
    (X, y), days = history(400), np.arange(400) // 20
    labels = np.where(np.arange(400) % 4 == 0, np.where(days >= 12, (y + 1) % 3, y), None)
    found = aw.monitor(classifier, X, days, labels)
    assert (found.first_alarm, found.change_began) == (12, 12)
    assert "labelled rows are wrong" in words(found)


def test_too_little_is_not_called_quiet(classifier):
    X, _ = history(100)
    small = aw.SubspaceClassifier(1, **FIXED).fit(*TRUE.sample(9))
    for model, rows in [(classifier, X[:1]), (classifier, TRUE.sample(600)[0]), (small, X)]:
        found = aw.monitor(model, rows, np.arange(len(rows)) // 20)
        assert words(found).startswith("Not enough samples to tell.")
    with pytest.raises(ValueError, match="nothing to compare with"):
        aw.monitor(aw.NearestSubspaceClassifier(2).fit(*TRUE.sample(60)), X, np.zeros(100))


def test_a_long_history_of_single_samples_takes_few_looks(classifier):
    novelty, n = FittedModel(classifier).novelty, 30_000
    judged = novelty.judge(history(n)[0])
    scores = judged.scores + 10 * (np.arange(n) >= 25_000)
    rows = History.without_labels(np.arange(n), Judged(scores, judged.codes))
    test = SequentialTest(novelty, None, rows, n)
    assert len(test.looks) < 1500
    assert 25_000 <= test.change().alarm < 25_250


@pytest.mark.parametrize(
    "names",
    [
        ["2025-12-31", "2026-01-02", "2026-1-10"],
        ["31/12/2025", "02/01/2026", "10/01/2026"],
        ["12/31/25", "1/2/26", "1/10/26"],
        ["31.12.2025 23:10", "02.01.2026 8:05", "02.01.2026 10:00"],
        ["2026-01-02T10:00:00+05:00", "2026-01-02T08:00:00Z", "2026-01-02T07:00:00-03:00"],
        ["run_20251231", "run_20260102", "run_20260110"],
        ["31122025", "02012026", "10012026"],
        ["31 Dec 2025", "2 Jan 2026", "10 January 2026"],
        ["Dec 2025", "Jan 2026", "Feb 2026"],
        ["11.2025", "12.2025", "01.2026"],
        ["2026.1", "2026.2", "2026.10"],
        ["2025-12-31_run2", "2025-12-31_run10", "2026-01-02_run1"],
        ["31/12/2025 am", "31/12/2025 pm", "02/01/2026 am"],
        ["100101", "100102", "100107"],
        ["31122025", "2012026", "10012026"],
        ["12/2025", "01/2026", "02/2026"],
        ["2025-W52", "2026-W1", "2026-W10"],
        ["lot 9", "Lot 10", "lot 100"],
        ["9", "10", "100"],
        [9, 10, 100],
        list(pd.to_datetime(["2025-12-31", "2026-01-02", "2026-01-10"]).date),
    ],
)
def test_batches_are_put_in_order_of_time(names):
    given = np.array([names[k] for k in (1, 2, 0, 1)], dtype=object)
    ordered, places = batches_in_order(given, None, Naming())
    assert (ordered.tolist(), places.tolist()) == (names, [1, 2, 0, 1])


def test_other_names_keep_their_order():
    names = np.array(["Mon", "Tue", "Wed", "Thu", " Mon"])
    assert batches_in_order(names, None, Naming())[1].tolist() == [0, 1, 2, 3, 0]


def test_doubtful_dates_are_asked_about():
    dates = np.array(["03/04/2026", "04/03/2026"])
    with pytest.raises(ValueError, match="could be 03 April 2026 or 04 March 2026"):
        batches_in_order(dates, None, Naming())
    assert batches_in_order(dates, BatchOrder.dmy, Naming())[1].tolist() == [1, 0]
    assert batches_in_order(dates, BatchOrder.mdy, Naming())[1].tolist() == [0, 1]
    for wrong in ("31/02/2026", "later", "04/13/2026"):
        with pytest.raises(ValueError, match="look like dates"):
            batches_in_order(np.array(["13/04/2026", "14/04/2026", wrong]), None, Naming())
    for names in [("311225", "010126"), ("26-Mar-04", "25-Dec-30")]:
        with pytest.raises(ValueError, match="--order"):
            batches_in_order(np.array(names), None, Naming())
        assert batches_in_order(np.array(names), BatchOrder.dmy, Naming())[1].tolist() == [0, 1]
    for names in [("30.01", "01.02"), ("Mar-26", "Dec-25"), ("w2 d1", "w1 d2")]:
        with pytest.raises(ValueError, match="is in doubt"):
            batches_in_order(np.array(names), None, Naming())
    with pytest.raises(ValueError, match="no batch for position 1"):
        batches_in_order(np.array(["a", " "]), None, Naming())


def test_dates_in_python_come_back_as_dates(classifier):
    X, _ = history(100)
    X[50:] *= 2
    dates = pd.Series(pd.date_range("2026-03-01", periods=10).repeat(10))
    found = aw.monitor(classifier, X[::-1], dates[::-1])
    assert found.first_alarm == pd.Timestamp("2026-03-06")
    assert "ALARM at batch 2026-03-06:" in words(found)


def test_a_run_of_like_strangers_is_not_one_sample(classifier):
    X, _ = history(100)
    X[88:] = 3 * X[0] + 0.001 * np.random.default_rng(0).normal(size=(12, 30))
    assert aw.monitor(classifier, X, np.arange(100)).alarm
    assert aw.monitor(classifier, X, np.arange(100), groups=np.ones(100)).alarm


def test_a_silent_alarm_beside_many_strangers_is_no_comfort():
    small, (X, _) = aw.SubspaceClassifier(3, **FIXED).fit(*TRUE.sample(24)), history(1000)
    X[::5] *= 5
    assert not words(aw.monitor(small, X, np.arange(1000) // 20)).startswith("No alarm")


@pytest.mark.parametrize("model", [aw.SubspaceClassifier(), aw.SubspaceNoveltyDetector()])
def test_a_lookalike_that_only_its_labels_show_raises_the_alarm(model):
    (X, y), days = history(500), np.arange(500) // 20
    found = aw.monitor(model.fit(*TRUE.sample(300)), X, days, np.where(days >= 22, 9, y))
    assert (found.first_alarm, found.changed_classes[0]) == (22, 9)
    assert "accepts rows labelled 9" in words(found)


def test_a_model_that_guesses_is_not_called_good():
    X, y = np.random.default_rng(0).normal(size=(400, 5)), np.arange(400) % 2
    model = aw.SubspaceClassifier().fit(X[:200], y[:200])
    assert "only if" in words(aw.monitor(model, X[200:], np.arange(200) // 20))
    assert "only if" in words(aw.audit(model, X[200:]))
    assert not aw.verify(model, X[200:], y[200:]).passed.any()
