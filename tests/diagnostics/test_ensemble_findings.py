"""Audits, explanations and adaptations of an ensemble."""

import numpy as np
import pytest
from sklearn.datasets import make_moons

import anglewise as aw

X, y = make_moons(1000, noise=0.12, random_state=1)
X = np.column_stack([X, 0.05 * np.random.default_rng(0).normal(size=(1000, 2))])
FIELD, TEST = slice(200, 500), slice(500, None)
SHIFT = np.array([0.9, 0.7, 0, 0])


@pytest.fixture(scope="module")
def ensemble():
    return aw.SubspaceEnsembleClassifier().fit(X[:200], y[:200])


def text(record):
    return " ".join(record.details.split())


def test_an_audit_counts_the_ensembles_errors_and_names_the_member(ensemble):
    found = aw.audit(ensemble, X[TEST], y[TEST])
    wrong = np.flatnonzero(ensemble.predict(X[TEST]) != y[TEST])
    assert sorted(found.misclassified) == wrong.tolist()
    assert found.observed_error < 0.03
    assert not found.drift.alarm
    assert "come from the ensemble's member 1" in text(found)
    assert aw.audit(ensemble, X[TEST] + 2 * SHIFT).drift.alarm


def test_contributions_add_up_and_a_member_that_disagrees_is_named(ensemble):
    found, logs = aw.explain(ensemble, X[TEST]), ensemble.predict_log_proba(X[TEST])
    assert (found.predicted == ensemble.predict(X[TEST])).all()
    np.testing.assert_allclose(found.contributions.sum(axis=1), abs(logs[:, 0] - logs[:, 1]))
    differs = ensemble.model_.predict(X[TEST]) != found.predicted
    assert "accounts for none" in text(aw.explain(ensemble, X[TEST][differs][:1]))


def test_labels_adapt_it_and_the_old_one_stays(ensemble, tmp_path):
    before, few = ensemble.predict_proba(X[TEST]), np.full(300, -1)
    picked = aw.suggest(ensemble, X[FIELD] + SHIFT, 40)
    few[picked] = y[FIELD][picked]
    new = aw.adapt(ensemble, X[FIELD] + SHIFT, few)
    assert (
        ensemble.score(X[TEST] + SHIFT, y[TEST]) < 0.7 < 0.93 < new.score(X[TEST] + SHIFT, y[TEST])
    )
    assert new.adaptation_.after.value < new.adaptation_.before.value
    assert (ensemble.predict_proba(X[TEST]) == before).all()
    aw.save(new, tmp_path / "new.npz")
    loaded = aw.load(tmp_path / "new.npz")
    np.testing.assert_allclose(loaded.predict_proba(X), new.predict_proba(X), atol=1e-5)


@pytest.mark.parametrize("shift", [0, 0.1])
def test_without_labels_or_harm_its_kernels_stay(ensemble, shift):
    moved = X + np.array([0, 0, shift, 0])
    new = aw.adapt(ensemble, moved[FIELD])
    assert new.score(moved[TEST], y[TEST]) > 0.97


def test_two_far_rows_do_not_cost_it_its_kernels(ensemble):
    far = np.argsort(ensemble.novelty_p_value(X[FIELD]))[:2]
    assert aw.adapt(ensemble, X[FIELD][far], y[FIELD][far]).score(X[TEST], y[TEST]) > 0.97


def test_adapting_adds_a_class_to_every_member(ensemble):
    rows = np.vstack([X[FIELD][:60], [-1, -0.7, 0, 0] + 0.1 * X[TEST][:30]])
    labels = np.array([*y[FIELD][:60], *["other"] * 30], dtype=object)
    with pytest.warns(UserWarning, match="add 1 class"):
        new = aw.adapt(ensemble, rows, labels)
    assert new.predict([[-0.95, -0.68, 0, 0]]).tolist() == ["other"]
    assert np.mean(new.predict(X[TEST]) == y[TEST].astype(str)) > 0.95
