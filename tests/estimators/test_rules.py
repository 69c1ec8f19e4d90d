"""Each tuned rule that a benchmark is worse without, and that no other test would miss.

docs/benchmarks.md has what each is worth.
"""

import numpy as np
import pytest
import real_data
from planted import unlabelled_subspaces
from scipy.special import softmax

import anglewise as aw
from anglewise.diagnostics.auditing._column_tests import _beyond_factors
from anglewise.estimators import FittedModel
from anglewise.fitting import _choose, soft_errors
from anglewise.fitting.averaging._views import PLAIN
from anglewise.fitting.averaging._weights import Forecasts, MemberWeighting
from anglewise.samples import Rows


def test_of_tied_candidates_the_plainest_wins_and_survives_a_change_of_light():
    training, field = real_data.shifts()["Yale B light 4"]
    assert aw.SubspaceClassifier().fit(*training).score(*field) > 0.85


def test_a_narrow_lead_counts_as_partly_wrong():
    margins = np.array([[1.0] * 9 + [0.01], [1.0] * 10])
    narrow, wide = soft_errors(margins).sum(axis=1)
    assert narrow > wide + 0.1


def test_few_rows_are_dealt_three_times(monkeypatch):
    n_held_out, trials = [], _choose.Trials

    def counting(search, margins, *others):
        n_held_out.append(margins.shape[1])
        return trials(search, margins, *others)

    monkeypatch.setattr(_choose, "Trials", counting)
    aw.SubspaceClassifier().fit(np.random.default_rng(0).normal(size=(40, 5)), np.arange(40) % 2)
    assert n_held_out == [120]


def test_an_ensemble_takes_a_weaker_member_that_mends_the_mistakes_of_the_best():
    """Twenty equal candidates are sure and wrong on a tenth of the rows, and one other is not."""
    truth, is_hard = np.zeros(200, dtype=int), np.arange(200) < 20
    best, other = np.where(is_hard, -3.0, 3.0), np.where(is_hard, 5.0, 0.0)
    leads = np.array([*[best] * 20, other])
    probabilities = softmax(np.stack([leads, 0 * leads], axis=2), axis=2).astype(np.float32)
    codes = np.broadcast_to(np.arange(2, dtype=np.int32), probabilities.shape)
    losses = 2 * np.square(probabilities[:, :, 1])
    forecasts = Forecasts(codes, probabilities, losses, np.ones(21))
    weights = MemberWeighting(forecasts, truth, 2, 200).member_weights(np.full(200, 1 / 200))
    assert weights[-1] > 0


@pytest.mark.parametrize("labelled", [True, False])
def test_skewed_columns_of_unchanged_spectra_are_not_named(labelled):
    X, y = real_data.load("purées")
    train, test = real_data.split(y, 50, 12)
    classifier = aw.SubspaceClassifier().fit(X[train], y[train])
    assert not aw.audit(classifier, X[test], y[test] if labelled else None).changed_features.size


def test_a_column_that_moves_the_predictions_is_named_alone():
    (X, y), rng = real_data.load("gas"), np.random.default_rng(0)
    train, test = np.array_split(rng.permutation(len(y))[:1200], 2)
    classifier = aw.SubspaceClassifier().fit(X[train], y[train])
    for column in rng.permutation(X.shape[1])[:5]:
        field = X[test] + 4 * X[:, column].std() * (np.arange(X.shape[1]) == column)
        assert aw.audit(classifier, field).changed_features.tolist() == [column]


@pytest.mark.parametrize(
    ("estimator", "n_fits", "least"),
    [(aw.SubspaceClassifier(), 20, 0.062), (aw.SubspaceEnsembleClassifier(), 8, 0.07)],
    ids=["one model", "ensemble"],
)
def test_enough_is_taken_off_for_the_luck_of_the_winner_in_pure_noise(estimator, n_fits, least):
    """`benchmarks.noise` has the many fits that show how much is enough."""
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    fits = (estimator.fit(rng.normal(size=(40, 10)), y) for _ in range(n_fits))
    assert np.mean([FittedModel(one).held_out.optimism for one in fits]) > least


def test_a_large_shift_along_the_factors_does_not_name_the_columns_that_they_miss():
    """The factors are estimates, so a true shift along them leaves a little in every column."""
    rng = np.random.default_rng(0)
    factors, noise = rng.normal(size=(3, 200)), np.ones(200)
    mean = 20 * (factors + 0.05 * rng.normal(size=factors.shape)).sum(axis=0)
    left, variances = _beyond_factors(mean, factors, noise)
    assert np.abs(left / np.sqrt(variances)).max() < 3


def test_an_ensemble_without_a_held_out_error_is_not_sharpened_to_certainty():
    X, y = real_data.load("purées")
    losses = []
    for seed in (0, 1):
        train, test = real_data.split(y, 50, seed)
        ensemble = aw.SubspaceEnsembleClassifier().fit(X[train], y[train])
        is_true = y[test, None] == ensemble.classes_
        losses.append(-ensemble.predict_log_proba(X[test])[is_true].mean())
    assert np.mean(losses) < 0.3


def test_an_ensemble_saves_time_by_skipping_neighbouring_shrinkages():
    X, y = np.random.default_rng(0).normal(size=(40, 5)), np.arange(40) % 2
    search = FittedModel(aw.SubspaceClassifier().fit(X, y)).search
    narrowed = PLAIN.narrowed(search, Rows(X, np.arange(2), y, np.arange(40), 40))
    every, tried = ({w.shrinkage for w in one.whitenings if w} for one in (search, narrowed))
    assert {min(every), max(every)} <= tried < every


def test_rows_that_the_classifier_mistakes_do_not_widen_the_class_models_limits():
    """Means alone cannot tell two crossing subspaces apart. A third one is foreign."""
    X, y = unlabelled_subspaces(0, [100] * 3)
    classifier = aw.SubspaceClassifier(0, calibrate=True).fit(X[y < 2], y[y < 2])
    assert np.mean(classifier.novelty_p_value(X[y == 2]) <= 0.05) > 0.8
