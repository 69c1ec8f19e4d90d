"""Everything that says how unusual a row is agrees, at the model's own rate."""

import numpy as np
import pytest
from planted import random_model
from sklearn.datasets import load_digits, make_moons

import anglewise as aw
from benchmarks.rate_cells import planted

DIGITS, DIGIT = load_digits(return_X_y=True)
CLASSIFIERS = [
    aw.SubspaceClassifier,
    aw.NearestSubspaceClassifier,
    aw.SemiSupervisedSubspaceClassifier,
    aw.SubspaceEnsembleClassifier,
]


def test_p_values_and_predict_agree():
    one = aw.SubspaceNoveltyDetector().fit(DIGITS[DIGIT == 3][:60])
    assert (one.p_values(DIGITS)[:, 0] == one.novelty_p_value(DIGITS)).all()
    assert ((one.p_values(DIGITS)[:, 0] > 0.05) == (one.predict(DIGITS) == 1)).all()
    many = aw.SubspaceNoveltyDetector().fit(DIGITS[:600], DIGIT[:600])
    judged = aw.explain(many, DIGITS).predicted
    own = many.p_values(DIGITS)[np.arange(len(DIGITS)), judged]
    np.testing.assert_allclose(own, many.novelty_p_value(DIGITS))


@pytest.mark.parametrize("seed", range(3))
def test_a_detector_and_screen_list_the_same_outliers(seed):
    rng = np.random.default_rng(seed)
    X = np.vstack([rng.permutation(DIGITS[DIGIT == 0])[:80], rng.permutation(DIGITS)[:6]])
    found = aw.SubspaceNoveltyDetector().fit(X).outliers_
    assert len(found) >= 2
    assert sorted(aw.screen(X).outliers) == found.tolist()


@pytest.mark.parametrize(
    "kind", [aw.SubspaceNoveltyDetector, aw.SubspaceClassifier, aw.SubspaceEnsembleClassifier]
)
def test_the_order_of_the_rows_changes_nothing(kind):
    X, y = DIGITS[DIGIT < 3][:75], DIGIT[DIGIT < 3][:75]
    order = np.random.default_rng(0).permutation(len(y))
    first, second = kind().fit(X, y), kind().fit(X[order], y[order])
    fresh = DIGITS[-200:]
    np.testing.assert_allclose(
        first.novelty_p_value(fresh), second.novelty_p_value(fresh), atol=1e-4
    )
    assert (first.predict(fresh) == second.predict(fresh)).all()


@pytest.mark.parametrize("count", [45, 150])
def test_scattered_outliers_are_found_up_to_a_quarter_of_the_rows(count):
    rng = np.random.default_rng(0)
    X = np.vstack([rng.normal(size=(150, 4)) @ rng.normal(size=(4, 60)) for _ in range(3)])
    X = np.vstack([X + 0.01 * rng.normal(size=X.shape), 2 * rng.normal(size=(count, 60))])
    assert sorted(aw.screen(X).outliers) == list(range(450, 450 + count))


def test_a_tenth_of_gross_rows_does_not_widen_the_limit():
    true = random_model(0, (3,), n_features=30, means=1)
    X, near = true.sample(150)[0], true.replace(noise_variance=0.16).sample(500, 1)[0]
    junk = 5 * np.random.default_rng(0).normal(size=(15, 30))
    clean, dirty = (aw.SubspaceNoveltyDetector().fit(rows) for rows in (X, np.vstack([X, junk])))
    assert dirty.outliers_.tolist() == list(range(150, 165))
    assert np.mean(dirty.predict(near) != clean.predict(near)) < 0.08


def test_an_ensemble_rejects_what_lies_in_the_hollows_of_curved_classes():
    ensemble = aw.SubspaceEnsembleClassifier().fit(*make_moons(400, noise=0.08, random_state=0))
    assert ensemble.novelty_p_value([[-0.45, 0.3], [0.5, 0.25], [1.45, 0.2]]).max() <= 0.05
    fresh = make_moons(1000, noise=0.08, random_state=1)[0]
    assert np.mean(ensemble.novelty_p_value(fresh) <= 0.05) < 0.08
    assert not aw.audit(ensemble, fresh).drift.alarm


@pytest.mark.parametrize("seed", [0, 1])
def test_kernel_members_raise_no_alarm_on_few_noisy_rows(seed):
    draw = planted(seed, last_noise=2)
    ensemble = aw.SubspaceEnsembleClassifier().fit(*draw.batches[0])
    assert any("kernel" in member.view for member in ensemble.members_)
    assert aw.audit(ensemble, draw.X).drift_p_value > 0.05
    assert np.mean(ensemble.novelty_p_value(draw.X) <= 0.05) < 0.07


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_the_rate_is_stored_and_used_by_all_that_rejects(kind, tmp_path):
    draw = planted(0, counts=(40, 40))
    aw.save(kind(false_alarm=0.3).fit(*draw.batches[0]), tmp_path / "model.npz")
    classifier = aw.load(tmp_path / "model.npz")
    rejected = np.flatnonzero(classifier.novelty_p_value(draw.X) <= 0.3)
    found = aw.audit(classifier, draw.X)
    assert sorted(found.strangers.positions) == rejected.tolist()
    assert found.drift.strangers.value == len(rejected) / len(draw.X) > 0.1
    row = rejected[classifier.novelty_p_value(draw.X[rejected]).argmax()]
    assert "fits no class" in " ".join(str(aw.explain(classifier, draw.X[[row]])).split())
    with pytest.raises(ValueError, match="false_alarm must be a share"):
        kind(false_alarm=5).fit(*draw.batches[0])


@pytest.mark.parametrize(("count", "scale"), [(5, 3), (10, 3), (11, 0.001)], ids=str)
def test_foreign_or_blank_training_rows_do_not_switch_a_classifiers_rejection_off(count, scale):
    true = random_model(0, (3, 3, 3), n_features=20, means=2).replace(priors=None)
    (X, y), rng = true.sample(180), np.random.default_rng(0)
    X[np.flatnonzero(y == 0)[:count]] = scale * rng.normal(size=(count, 20))
    classifier, (fresh, truth) = aw.SubspaceClassifier().fit(X, y), true.sample(600, 1)
    noisy = fresh[truth == 0] + rng.normal(size=fresh[truth == 0].shape)
    assert np.mean(classifier.novelty_p_value(noisy) <= 0.05) > 0.8
    assert classifier.novelty_p_value(3000 * fresh).max() < 0.01
    assert np.mean(classifier.novelty_p_value(fresh) <= 0.05) < 0.1


@pytest.mark.parametrize(("count", "value"), [(8, 0.0), (30, 9.0)], ids=["dead", "stuck"])
def test_a_failed_instrument_is_not_taken_for_replicates(count, value):
    true = random_model(0, (3, 3, 3), n_features=20, means=2).replace(priors=None)
    X = true.sample(120, 1)[0]
    X[:count] = value * np.linspace(-1, 1, 20)
    assert aw.audit(aw.SubspaceClassifier().fit(*true.sample(300)), X).drift.alarm


def test_the_only_row_of_a_class_is_no_outlier():
    X, y = random_model(0, (3, 3, 3), n_features=20, means=2).replace(priors=None).sample(120)
    kept = (y < 2) | (np.cumsum(y == 2) == 1)
    assert 2 not in y[kept][aw.SubspaceNoveltyDetector().fit(X[kept], y[kept]).outliers_]
