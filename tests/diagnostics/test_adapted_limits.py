"""Only a label vouches for a row: what an adapted model rejects, and what audits compare with."""

import copy

import numpy as np
import onnxruntime
import pytest
from sklearn.datasets import load_digits
from sklearn.pipeline import make_pipeline
from test_adapt import few, sample, words

import anglewise as aw
from anglewise.estimators import FittedModel
from anglewise.fitting.adapting import _candidates

KINDS = {
    "one model": aw.SubspaceClassifier(),
    "ensemble": aw.SubspaceEnsembleClassifier(cv=2),
    "pipeline": make_pipeline(aw.SavitzkyGolay(3, 2), aw.SubspaceClassifier()),
}


def foreign(n_rows, seed):
    """Rows under the same shift as the field, with a component that no class has."""
    return sample(n_rows, seed, "shift")[0] + 6 * np.sin(np.arange(24))


def rejected(model, X):
    if hasattr(model, "steps"):
        model, X = model[-1], model[:-1].transform(X)
    return model.novelty_p_value(X) <= 0.05


def record_of(model):
    return (model[-1] if hasattr(model, "steps") else model).adaptation_


@pytest.fixture(scope="module")
def old():
    return aw.SubspaceClassifier().fit(*sample(400, 1))


@pytest.fixture(scope="module", params=KINDS)
def any_old(request):
    return copy.deepcopy(KINDS[request.param]).fit(*sample(200, 1))


@pytest.mark.parametrize("n_labels", [0, 18])
def test_until_there_are_enough_labels_rejection_is_that_of_the_old_model(any_old, n_labels):
    (X, y), fresh = sample(150, 2, "shift"), sample(200, 3, "shift")
    new = aw.adapt(any_old, X, few(y, n_labels))
    assert new.score(*fresh) > 0.9 > any_old.score(*fresh)
    rows = np.vstack([fresh[0], sample(200, 4)[0]])
    np.testing.assert_array_equal(rejected(new, rows), rejected(any_old, rows))
    found = record_of(new)
    assert (found.limits_moved, found.labels_needed) == (False, 19 - n_labels)
    assert found.rejected_before.value == found.rejected_after.value == rejected(new, X).mean()
    assert f"label {19 - n_labels} more sample" in words(found)


def test_new_limits_do_not_depend_on_rows_without_a_label(old):
    X, y = sample(200, 2, "shift")
    clean = aw.adapt(old, X, few(y, 40))
    mixed = aw.adapt(old, np.vstack([X, foreign(100, 5)]), np.append(few(y, 40), [-1] * 100))
    fresh = np.vstack([sample(200, 3, "shift")[0], foreign(100, 6)])
    np.testing.assert_allclose(mixed.novelty_p_value(fresh), clean.novelty_p_value(fresh))
    assert rejected(mixed, fresh)[:200].mean() < 0.1 < 0.95 < rejected(mixed, fresh)[200:].mean()
    assert mixed.adaptation_.limits_moved
    assert 95 <= mixed.adaptation_.n_passed_over <= 125
    assert "may be foreign, adulterated or spoilt" in words(mixed.adaptation_)


def test_limits_that_fit_the_labelled_rows_stay(old):
    X, y = sample(400, 2)
    typical = old.novelty_p_value(X) > 0.3
    labels = np.append(few(y[typical], 40), [-1] * 100)
    new = aw.adapt(old, np.vstack([X[typical], foreign(100, 3)]), labels)
    np.testing.assert_array_equal(new.novelty_p_value(X), old.novelty_p_value(X))
    assert "because the labelled rows fit them" in words(new.adaptation_)
    assert new.cross_validation_.n_rows > 400


@pytest.mark.filterwarnings("ignore:The labels add 1 class")
def test_labels_of_a_new_class_do_not_vouch_for_the_old_ones(old):
    X, y = sample(2, 2, "shift")
    new = aw.adapt(old, np.vstack([X, sample(30, 3)[0][:, ::-1] - 5]), np.append(y, [9] * 30))
    assert not new.adaptation_.limits_moved
    assert rejected(new, sample(100, 4, "shift")[0]).all()


def test_ten_samples_in_triplicate_are_too_few_labels(old):
    X, y = sample(10, 2, "shift")
    scans = np.repeat(X, 3, axis=0) + 0.01 * np.random.default_rng(0).normal(size=(30, 24))
    found = aw.adapt(old, scans, np.repeat(y, 3)).adaptation_
    assert found.labels_needed
    assert not found.limits_moved


def test_rows_that_the_limits_have_not_learnt_from_are_still_new_to_them(old):
    X, y = sample(200, 2, "shift")
    for new in (aw.adapt(old, X), aw.adapt(old, X, few(y, 12))):
        assert aw.audit(new, X).drift.alarm
        assert aw.adapt(new, X, few(y, 40)).adaptation_.limits_moved


def test_an_update_or_a_second_adaptation_does_not_let_the_rows_pass_either(old):
    lot = sample(200, 2, "shift")[0]
    new = aw.adapt(old, lot)
    assert new.adaptation_.alignment == "shift"
    assert rejected(aw.adapt(new, lot), lot).all()
    assert rejected(copy.deepcopy(new).partial_fit(*sample(40, 3)), lot).all()
    assert rejected(copy.deepcopy(new).drop_classes([3]), lot).all()


@pytest.mark.parametrize("way", ["partial_fit", "file"])
def test_an_update_beyond_the_sample_reaches_limits_that_whiten(way, cli, monkeypatch):
    old = aw.SubspaceClassifier(whiten=False).fit(*sample(400, 1)).set_params(whiten="auto")
    # The candidates keep the old settings, so that only the limits whiten.
    monkeypatch.setattr(_candidates, "mild_settings", lambda search, chosen, *_: chosen)
    new = aw.adapt(old, *sample(100, 2, "shift"))
    assert not new.whiten_
    assert FittedModel(new).reference.settings.whitening is not None
    monkeypatch.setattr("anglewise.samples._sample.SAMPLE_ROWS", 100)
    (X, y), fresh = sample(800, 3, "shift"), sample(300, 4, "shift")
    if way == "partial_fit":
        new.partial_fit(X, y)
    else:
        aw.save(new, "m.npz")
        np.savez("more.npz", X=X, y=y)
        cli("fit", "more.npz", "--update", "m.npz")
        new = aw.load("m.npz")
    assert new.score(*fresh) > 0.95
    assert rejected(new, fresh[0]).mean() < 0.1 < 0.9 < rejected(new, foreign(50, 5)).mean()


@pytest.mark.parametrize("n_labels", [0, 40])
def test_the_file_keeps_the_limits_and_the_record(any_old, n_labels, tmp_path):
    X, y = sample(150, 2, "shift")
    new = aw.adapt(any_old, X, few(y, n_labels))
    aw.save(new, tmp_path / "new.npz")
    loaded, rows = aw.load(tmp_path / "new.npz"), np.vstack([X, foreign(50, 3), sample(50, 4)[0]])
    np.testing.assert_array_equal(rejected(loaded, rows), rejected(new, rows))
    np.testing.assert_allclose(loaded.predict_proba(rows), new.predict_proba(rows), atol=1e-6)
    assert words(record_of(loaded)) == words(record_of(new))
    aw.write_report(aw.audit(loaded, sample(60, 5, "shift")[0]), tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert f"adapted to 150 field rows, {n_labels} with a label" in page


@pytest.mark.parametrize("n_labels", [0, 40])
def test_the_graph_and_explain_reject_by_the_same_limits(old, n_labels, tmp_path):
    X, y = sample(150, 2, "shift")
    new = aw.adapt(old, X, few(y, n_labels))
    rows = np.vstack([X[:40], foreign(20, 3), sample(40, 4)[0]]).astype(np.float32)
    aw.export_onnx(new, tmp_path / "new.onnx", novelty=True)
    session = onnxruntime.InferenceSession(tmp_path / "new.onnx")
    (p_values,) = session.run(["p_value"], {"X": rows})
    np.testing.assert_allclose(p_values, new.novelty_p_value(rows), atol=1e-3)
    np.testing.assert_allclose(aw.explain(new, rows).p_values, new.novelty_p_value(rows))


def test_a_detector_learns_from_the_rows_that_are_labelled_as_its_own():
    def of_one_class(seed, change):
        X, y = sample(600, seed, change)
        return X[y == 0], X[y > 0]

    old = aw.SubspaceNoveltyDetector().fit(of_one_class(1, "none")[0])
    (own, others), (fresh, strangers) = of_one_class(2, "shift"), of_one_class(3, "shift")
    X = np.vstack([own[:60], others[:60]])
    assert (aw.adapt(old, X).predict(fresh) == -1).all()
    assert (aw.adapt(old, X, np.zeros(120), unlabelled=0).predict(fresh) == -1).all()
    new = aw.adapt(old, X, np.repeat([1, -1], 60))
    assert np.mean(new.predict(fresh) == -1) < 0.1
    assert np.mean(new.predict(strangers) == -1) > 0.9


@pytest.mark.parametrize("moved_classes", [0, 3])
def test_adapt_and_audit_agree_on_drift(moved_classes):
    X, y = load_digits(return_X_y=True)
    old = aw.SubspaceClassifier(8).fit(X[::2], y[::2])
    field = np.where((y[1::2] < moved_classes)[:, None], np.roll(X[1::2], 1, axis=1), X[1::2])
    alarm = aw.audit(old, field).drift.alarm
    assert aw.adapt(old, field).adaptation_.shifted == alarm == bool(moved_classes)


@pytest.mark.parametrize("rows", [sample(300, 2)[:1], sample(400, 1)], ids=["new", "training"])
def test_rows_that_teach_nothing_leave_the_model_as_it_was(old, rows):
    new, fresh = aw.adapt(old, *rows), sample(200, 3)[0]
    np.testing.assert_array_equal(new.predict_proba(fresh), old.predict_proba(fresh))
    np.testing.assert_array_equal(new.predict_set(fresh), old.predict_set(fresh))
    assert new.cross_validation_.accuracy == old.cross_validation_.accuracy
    assert "the model is unchanged" in words(new.adaptation_)


def test_a_few_wrong_labels_are_to_be_checked_and_do_not_lift_the_baseline(old):
    X, y = sample(60, 2)
    y[:12] = (y[:12] + 1) % 4
    text = words(aw.audit(old, X, y))
    assert text.index("Check these labels first") < text.index("adapt the model")
    X_later, y_later = sample(200, 3)
    y_later[:30] = (y_later[:30] + 1) % 4
    new = aw.adapt(old, X, y)
    later = aw.audit(new, X_later, y_later)
    assert later.outcome == "worse"
    assert "Check the labels" in words(new.adaptation_)


def test_suggested_rows_set_no_baseline_and_random_ones_are_named(old):
    (X, y), fresh = sample(300, 2, "shift"), sample(200, 3, "shift")
    suggested = np.where(np.isin(np.arange(300), aw.suggest(old, X, 24)), y, -1)
    found = aw.audit(aw.adapt(old, X, suggested), *fresh)
    assert found.outcome == "no baseline"
    assert "of suggested rows" in words(found)
    text = words(aw.audit(aw.adapt(old, X, few(y, 24)), *fresh))
    assert "When the model was adapted, held-out field labels gave" in text
    assert "in training" not in text.lower()
