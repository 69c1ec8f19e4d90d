import numpy as np
import pytest
from planted import random_model
from scipy.stats import binomtest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import anglewise as aw
from anglewise.diagnostics.auditing import _risk

TRUE = random_model(0, [3] * 5, n_features=40, noise=4.0, means=0.5).replace(priors=None)


@pytest.fixture(scope="module")
def classifier():
    return aw.SubspaceClassifier(3, center=True, whiten=False, calibrate=True).fit(
        *TRUE.sample(500)
    )


def with_class_2_turned_towards_4():
    bases = list(TRUE.bases)
    bases[2] = np.linalg.qr(bases[2] + 1.5 * bases[4])[0]
    return TRUE.replace(bases=bases)


def test_the_observed_error_has_the_exact_binomial_interval(classifier):
    X, y = TRUE.sample(300, 1)
    wrong = classifier.predict(X) != y
    found = aw.audit(classifier, X, y)
    assert found.observed_error == wrong.mean()
    expected = binomtest(int(wrong.sum()), 300).proportion_ci()
    assert (found.observed.low, found.observed.high) == pytest.approx(tuple(expected))
    assert [c.observed.value for c in found.per_class] == [wrong[y == k].mean() for k in range(5)]


def test_replicates_do_not_narrow_the_interval(classifier):
    X, y = TRUE.sample(60, 1)
    copies = np.repeat(np.arange(60), 4)
    once, repeated = (
        aw.audit(classifier, X, y),
        aw.audit(classifier, X[copies], y[copies], groups=copies),
    )
    assert repeated.observed.high == pytest.approx(once.observed.high)
    assert repeated.drift_p_value == pytest.approx(once.drift_p_value)


def test_a_turned_class_is_found_ranked_first_and_blamed_on_mismatch(classifier):
    field = with_class_2_turned_towards_4()
    found = aw.audit(classifier, *field.sample(1500, 1))
    assert (found.outcome, found.relabel[0]) == ("worse", 2)
    assert (found.pairs[0].true, found.pairs[0].rival) == (2, 4)
    assert [c.label for c in found.per_class if c.change.turned or c.change.moved] == [2]
    assert found.per_class[2].change.moved is False
    expected = aw.theory.exact_error(field, classifier.model_).pairwise
    np.testing.assert_allclose(found.pair_risk, expected, atol=0.05)
    assert found.explanation.mismatch_share > 0.5
    assert all(pair.modelled_error <= pair.bound and pair.certified is None for pair in found.pairs)


def test_a_moved_class_is_found(classifier):
    X, y = TRUE.sample(150, 1)
    found = aw.audit(classifier, X + 2.0 * (y == 3)[:, None], y)
    assert [(c.label, c.change.turned) for c in found.per_class if c.change.moved] == [(3, False)]


def test_chance_alone_rarely_changes_a_class(classifier):
    audits = [aw.audit(classifier, *TRUE.sample(30, seed)) for seed in range(1, 21)]
    assert sum(any(c.change.moved or c.change.turned for c in a.per_class) for a in audits) <= 2


@pytest.mark.parametrize("kind", [aw.SubspaceClassifier, aw.NearestSubspaceClassifier])
def test_noise_and_floors_are_told_apart(kind):
    lines = aw.SubspaceModel.from_factors([np.eye(6, 1), np.eye(6, 1, -1)], 0.05)
    classifier = kind(1, center=False, whiten=False).fit(*lines.sample(2000))
    noisy = aw.audit(classifier, *lines.sample(4000, 1))
    assert noisy.explanation.cleaner_helps
    assert noisy.explanation.mismatch_share < 0.1
    assert [pair.certified for pair in noisy.pairs] == [True, True]
    wider = aw.SubspaceModel.from_factors([np.eye(6, 2), np.eye(6, 1, -1)], 0.05)
    floored = aw.audit(classifier, *wider.sample(4000, 1))
    assert not floored.explanation.cleaner_helps
    assert floored.explanation.floor.upper == pytest.approx(0.25, abs=0.03)
    assert [pair.certified for pair in floored.pairs] == [False, True]


def test_classes_with_one_row_or_none_and_unknown_labels(classifier):
    X, y = TRUE.sample(100, 1)
    rows = np.append(np.flatnonzero(y < 3), np.argmax(y == 3))
    labels = np.where(np.arange(len(rows)) < 4, 9, y[rows])
    found = aw.audit(classifier, X[rows], labels)
    assert found.unknown_labels == {9: 4}
    assert found.observed_error == (classifier.predict(X[rows]) != labels).mean()
    assert (found.per_class[3].observed.n_rows, found.per_class[4].observed) == (1, None)
    assert np.isfinite(found.pair_risk).all()
    assert not found.pair_risk[4].any()


def test_a_pipeline_is_audited_through_its_steps():
    pipeline = make_pipeline(StandardScaler(), aw.SubspaceClassifier()).fit(*TRUE.sample(200))
    X, y = TRUE.sample(100, 1)
    assert aw.audit(pipeline, X, y).observed_error == pytest.approx(1 - pipeline.score(X, y))


def test_screening_keeps_the_riskiest_pairs(classifier, monkeypatch):
    field = with_class_2_turned_towards_4().sample(200, 1)
    everything = aw.audit(classifier, *field)
    monkeypatch.setattr(_risk, "_EXACT_PAIRS", 8)
    first, second = aw.audit(classifier, *field).pairs[0], everything.pairs[0]
    assert (first.true, first.rival) == (second.true, second.rival)
    assert first.modelled_error == pytest.approx(second.modelled_error)


def test_too_little_or_the_wrong_data_gets_a_message(classifier):
    X, y = TRUE.sample(40, 1)
    with pytest.raises(ValueError, match="at least 5 independent samples, and there are 2"):
        aw.audit(classifier, X, y, groups=np.arange(40) % 2)
    with pytest.raises(ValueError, match="None of the labels"):
        aw.audit(aw.NearestSubspaceClassifier(3).fit(X, y), X, y + 7)
    with pytest.raises(ValueError, match="calibrate=True"):
        aw.audit(aw.NearestSubspaceClassifier(3).fit(X, y), X)


def test_drift_raises_the_alarm_names_the_class_and_gives_no_error(classifier):
    X, y = TRUE.sample(400, 1)
    X[y == 1] += np.random.default_rng(0).normal(size=((y == 1).sum(), 40)) * 2
    found = aw.audit(classifier, X)
    assert found.drift_p_value < 0.01
    assert found.drift.classes[0].label == 1
    assert found.drift.strangers.value > 0.1
    assert (found.observed_error, found.pair_risk) == (None, None)


def test_a_small_training_set_raises_no_alarm_on_a_large_field():
    X, _ = TRUE.sample(10_000, 99)
    fits = (aw.SubspaceClassifier().fit(*TRUE.sample(50, seed)) for seed in range(12))
    assert min(aw.audit(fit, X).drift_p_value for fit in fits) > 0.01


def test_new_proportions_are_reported_as_that(classifier):
    found = aw.audit(classifier, TRUE.replace(priors=[0.8, 0.1, 0.1, 0, 0]).sample(3000, 1)[0])
    assert (found.drift.alarm, found.drift.proportions_changed) == (False, True)
    assert str(found).splitlines()[1].startswith("The class proportions have changed")


def test_the_rows_to_label_estimate_the_error_without_bias(classifier):
    misses = []
    for seed in range(40):
        X, y = with_class_2_turned_towards_4().sample(400, seed)
        wrong = classifier.predict(X) != y
        misses.append(wrong[aw.audit(classifier, X).drift.rows_to_label].mean() - wrong.mean())
    assert abs(np.mean(misses)) < 3 * np.std(misses) / np.sqrt(40)


def test_a_shift_that_few_samples_cannot_prove_is_not_called_no_drift():
    X, y = np.random.default_rng(0).normal(size=(9, 20)), np.arange(4) % 2
    classifier = aw.SubspaceClassifier(1, calibrate=True).fit(X[:4], y)
    result = aw.audit(classifier, 50 * X[4:])
    assert not result.drift.alarm
    assert "may have drifted" in result.details
