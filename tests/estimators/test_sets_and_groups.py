"""Conformal sets, and one answer for a group."""

from pathlib import Path

import numpy as np
import pytest
from planted import random_model
from sklearn.model_selection import KFold

import anglewise as aw

HARD = random_model(0, (2, 2, 2, 2), noise=3.0, means=0.5)


@pytest.mark.parametrize("error", [0.05, 0.2])
def test_sets_cover_at_the_rate_asked_and_no_more(error):
    X, y = HARD.sample(4000, 99)
    fits = (
        aw.SubspaceClassifier(2, center=True, calibrate=True).fit(*HARD.sample(500, seed))
        for seed in range(4)
    )
    covered = [fit.predict_set(X, error)[range(len(y)), y].mean() for fit in fits]
    assert np.mean(covered) == pytest.approx(1 - error, abs=0.025)


def test_sets_are_nested_hold_the_prediction_and_survive_a_file(tmp_path):
    classifier, X = aw.SubspaceClassifier().fit(*HARD.sample(300)), HARD.sample(200, 1)[0]
    wide, narrow = classifier.predict_set(X, 0.02), classifier.predict_set(X, 0.9)
    assert wide.dtype == bool
    assert (wide >= narrow).all()
    assert narrow[range(200), classifier.predict(X)].all()
    aw.save(classifier, tmp_path / "model.npz")
    np.testing.assert_array_equal(aw.load(tmp_path / "model.npz").predict_set(X, 0.02), wide)


def test_replicates_count_once_in_what_the_sets_can_promise():
    X, y = HARD.sample(15)
    groups = np.repeat(np.arange(15), 10)
    classifier = aw.SubspaceClassifier().fit(X[groups], y[groups], groups)
    with pytest.raises(ValueError, match=r"at least 19 held-out samples.*lowest error") as refusal:
        classifier.predict_set(X)
    assert classifier.predict_set(X, float(str(refusal.value).split()[-1][:-1])).any(axis=1).all()


def test_sets_say_how_to_get_held_out_rows():
    X, y = HARD.sample(100)
    fixed = aw.SubspaceClassifier(2, center=True, whiten=False).fit(X, y)
    with pytest.raises(ValueError, match="calibrate=True"):
        fixed.predict_set(X)
    with pytest.raises(ValueError, match="error must be a share"):
        aw.SubspaceClassifier(cv=KFold(3)).fit(X, y).predict_set(X, 5)
    old = aw.load(Path(__file__).parents[1] / "files/format_1/classifier.npz")
    with pytest.raises(ValueError, match="fit it again"):
        old.predict_set(np.ones((1, old.n_features_in_)))


def test_a_group_gets_the_class_of_highest_mean_probability():
    classifier, (X, y) = aw.SubspaceClassifier().fit(*HARD.sample(300)), HARD.sample(900, 1)
    groups = np.char.add(y.astype(str), (np.arange(900) % 60).astype(str))
    distinct, answers = classifier.predict_groups(X, groups)
    np.testing.assert_array_equal(distinct, np.unique(groups))
    means = [classifier.predict_proba(X[groups == group]).mean(axis=0) for group in distinct]
    np.testing.assert_array_equal(answers, np.argmax(means, axis=1))
    assert np.mean(answers == [int(group[0]) for group in distinct]) > classifier.score(X, y)
    with pytest.raises(ValueError, match="groups must have shape"):
        classifier.predict_groups(X, groups[1:])


def test_sets_cover_a_class_that_an_update_brought_with_few_rows():
    (fresh, truth), covered = HARD.sample(900, 99), []
    for seed in range(8):
        X, y = HARD.sample(400, seed)
        classifier = aw.SubspaceClassifier().fit(X[y > 0], y[y > 0])
        classifier.partial_fit(X[y == 0][:4], [0] * 4)
        covered.append(classifier.predict_set(fresh[truth == 0])[:, 0].mean())
    assert np.mean(covered) > 0.95
