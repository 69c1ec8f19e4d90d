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
    assert (np.vstack([detector.p_values([row]) for row in rows]) == p_values).all()


def test_too_few_rows_say_how_many_are_needed():
    with pytest.warns(UserWarning, match="needs at least 99 held-out samples, and there are 30"):
        detector = aw.SubspaceNoveltyDetector(false_alarm=0.01).fit(ONE.sample(30)[0])
    assert (detector.predict(ONE.sample(5)[0] + 9) == 1).all()
    with pytest.warns(UserWarning, match="needs 19 samples a class"):
        aw.SubspaceNoveltyDetector().fit(*random_model(0).sample(45))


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
