import numpy as np
import pytest
from planted import random_model

import anglewise as aw

ONE = random_model(0, (5,), n_features=200, noise=1.0, means=1)


@pytest.mark.parametrize("n_rows", [20, 50])
def test_false_alarms_are_near_the_rate_asked_for(n_rows):
    fresh, _ = ONE.sample(500, random_state=99)
    alarms = [
        (aw.SubspaceNoveltyDetector().fit(ONE.sample(n_rows, seed)[0]).predict(fresh) == -1).mean()
        for seed in range(25)
    ]
    assert 0.01 < np.mean(alarms) < 0.07


def test_replicates_count_once():
    rng, fresh, alarms = np.random.default_rng(0), ONE.sample(300, 99)[0], []
    for seed in range(8):
        X = np.repeat(ONE.sample(25, seed)[0], 3, axis=0) + 0.01 * rng.normal(size=(75, 200))
        detector = aw.SubspaceNoveltyDetector().fit(X, groups=np.repeat(np.arange(25), 3))
        alarms.append((detector.predict(fresh) == -1).mean())
        assert detector.p_values(fresh + 9).min() == pytest.approx(1 / 26)
    assert np.mean(alarms) < 0.08


def test_strangers_off_the_subspace_and_far_out_within_it_are_caught():
    detector = aw.SubspaceNoveltyDetector().fit(ONE.sample(100)[0])
    X, _ = ONE.sample(50, 1)
    assert (detector.predict(X + 1.5) == -1).all()
    assert (detector.predict(X + 8 * ONE.variances[0][0] ** 0.5 * ONE.bases[0][:, 0]) == -1).all()


def test_a_row_can_match_no_class_one_or_several_whatever_its_batch():
    rng, y = np.random.default_rng(0), np.repeat(["a", "b"], 60)
    X = 0.1 * rng.normal(size=(120, 10))
    X[:60, 0], X[60:, 1] = 5 * rng.normal(size=(2, 60))
    detector = aw.SubspaceNoveltyDetector().fit(X, y)
    rows = np.zeros((3, 10))
    rows[1, 0] = rows[2, 5] = 4
    p_values = detector.p_values(rows)
    assert (p_values > 0.05).tolist() == [[True, True], [True, False], [False, False]]
    assert detector.predict(rows).tolist() == [1, 1, -1]
    np.testing.assert_allclose([detector.p_values([row])[0] for row in rows], p_values, rtol=1e-12)


def test_too_few_rows_say_how_many_are_needed():
    with pytest.warns(UserWarning, match="needs at least 99 held-out samples, and there are 30"):
        detector = aw.SubspaceNoveltyDetector(false_alarm=0.01).fit(ONE.sample(30)[0])
    strangers = ONE.sample(5)[0] + 9
    assert (detector.predict(strangers) == 1).all()
    assert (detector.set_params(false_alarm=0.05).predict(strangers) == -1).all()
    with pytest.warns(
        UserWarning, match="cannot yet reject.* 19 held-out samples, and there are 4"
    ):
        aw.SubspaceNoveltyDetector().fit(ONE.sample(40)[0], groups=np.arange(40) % 4)


def test_fit_predict_uses_the_labels():
    X, y = random_model(1, noise=0.01, means=2).sample(300)
    detector = aw.SubspaceNoveltyDetector(1)
    found = detector.fit_predict(X, y)
    assert len(detector.classes_) == 3
    assert (found == aw.SubspaceNoveltyDetector(1).fit(X, y).predict(X)).all()


def test_a_new_rate_takes_effect_at_once_as_it_does_after_saving(tmp_path):
    detector, fresh = aw.SubspaceNoveltyDetector().fit(ONE.sample(200)[0]), ONE.sample(500, 1)[0]
    aw.save(detector.set_params(false_alarm=0.4), tmp_path / "model.npz")
    assert (detector.predict(fresh) == aw.load(tmp_path / "model.npz").predict(fresh)).all()
    assert (detector.predict(fresh) == -1).mean() == pytest.approx(0.4, abs=0.12)


def test_too_few_rows_are_still_ranked():
    with pytest.warns(UserWarning, match="cannot yet reject"):
        detector = aw.SubspaceNoveltyDetector().fit(ONE.sample(8)[0])
    rows = ONE.sample(1, 1)[0] + np.arange(1, 6)[:, None]
    assert (np.diff(detector.score_samples(rows)) < 0).all()


@pytest.mark.parametrize("n_classes", [1, 3])
def test_predict_decision_and_p_value_agree(n_classes):
    true = random_model(2, [2] * n_classes, means=1)
    detector = aw.SubspaceNoveltyDetector(false_alarm=0.1).fit(*true.sample(200))
    X, _ = true.replace(noise_variance=0.2).sample(500, 1)
    accepted = detector.predict(X) == 1
    assert 0.2 < accepted.mean() < 0.8
    assert (accepted == (detector.decision_function(X) >= 0)).all()
    assert (accepted == (detector.novelty_p_value(X) > 0.1)).all()


def test_foreign_training_rows_are_named_and_do_not_let_their_kind_in():
    true = random_model(0, (5, 5), n_features=200, noise=1.0, means=1).replace(priors=None)
    X, y = true.sample(600)
    own, foreign = X[y == 0], X[y == 1]
    train = np.insert(own[:30], [4, 20], foreign[:2], axis=0)
    robust, plain = (aw.SubspaceNoveltyDetector(robust=on).fit(train) for on in (True, False))
    assert {4, 21} <= set(robust.outliers_)
    assert len(robust.outliers_) <= 3
    assert len(plain.outliers_) == 0
    assert (robust.predict(foreign[2:]) == -1).all()
    assert (robust.predict(own[30:]) == 1).mean() > 0.9
    assert (plain.predict(foreign[2:]) == 1).sum() > 10


def test_clean_rows_are_seldom_set_aside():
    fits = [aw.SubspaceNoveltyDetector().fit(ONE.sample(40, seed)[0]) for seed in range(15)]
    assert np.mean([len(fit.outliers_) for fit in fits]) < 0.04 * 40


def test_outliers_count_among_the_given_rows_and_survive_saving(tmp_path):
    X, weights = ONE.sample(40)[0], np.r_[0, 0, np.ones(38)]
    X[7] += 30
    aw.save(aw.SubspaceNoveltyDetector().fit(X, sample_weight=weights), tmp_path / "model.npz")
    assert 7 in aw.load(tmp_path / "model.npz").outliers_
