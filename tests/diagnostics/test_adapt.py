"""`adapt` mends planted and real changes, leaves the old model alone, and says what it knows."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest
import real_data
from planted import random_model
from scipy.ndimage import shift
from sklearn.datasets import load_digits
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

import anglewise as aw
from examples.public_data import data_file

TRUE = random_model(4, (3, 3, 3, 3), n_features=24, noise=0.3, means=0.7).replace(priors=[0.25] * 4)
RNG = np.random.default_rng(0)
SHIFT, GAINS, NOISE = 4 * RNG.normal(size=24), RNG.uniform(0.6, 1.6, 24), RNG.normal(size=(2, 24))


def sample(n_rows, seed, change="none"):
    X, y = TRUE.sample(n_rows, seed)
    noise = np.random.default_rng([seed, 1]).normal(size=(n_rows, 2)) @ NOISE
    X += 10
    return {"none": X, "shift": X + SHIFT, "gains": X * GAINS, "noise": X + 4 * noise}[change], y


def few(y, count=12):
    return np.where(np.arange(len(y)) < count, y, -1)


def words(record):
    return " ".join(record.details.split())


@pytest.fixture(scope="module")
def old():
    return aw.SubspaceClassifier().fit(*sample(400, 1))


@pytest.mark.parametrize("change", ["shift", "gains", "noise"])
def test_with_labels_a_planted_change_is_mended_and_the_alarm_stops(old, change):
    (X, y), fresh, before = sample(300, 2, change), sample(400, 3, change), pickle.dumps(old)
    new = aw.adapt(old, X, few(y, 40))
    assert old.score(*fresh) < 0.9
    assert new.score(*fresh) > 0.95
    assert aw.audit(old, fresh[0]).drift.alarm
    assert not aw.audit(new, fresh[0]).drift.alarm
    assert np.mean(new.novelty_p_value(fresh[0]) <= 0.05) < 0.12
    assert pickle.dumps(old) == before


@pytest.mark.parametrize(("change", "size"), [("shift", SHIFT), ("gains", GAINS)])
def test_without_labels_a_common_correction_mends_the_classes(old, change, size):
    new = aw.adapt(old, sample(300, 2, change)[0])
    assert np.corrcoef(getattr(new.adaptation_, change), size)[0, 1] > 0.98
    assert new.score(*sample(400, 3, change)) > 0.95


def test_without_labels_no_other_step_is_taken(old):
    X = sample(300, 2, "noise")[0]
    new = aw.adapt(old, X)
    np.testing.assert_array_equal(new.predict_proba(X), old.predict_proba(X))
    assert "without labels no other step is safe" in words(new.adaptation_)


@pytest.mark.parametrize("change", ["shift", "gains"])
def test_what_the_classes_share_mends_those_without_labels(old, change):
    (X, y), (fresh, truth) = sample(200, 2, change), sample(400, 3, change)
    new = aw.adapt(old, X[y < 2], y[y < 2])
    assert new.score(fresh[truth >= 2], truth[truth >= 2]) > 0.9
    assert "No field label checks 2, 3" in words(new.adaptation_)


def test_field_labels_outweigh_many_old_ones(old):
    (X, y), (fresh, truth) = sample(60, 2), sample(400, 3)
    new = aw.adapt(old, X, (y + 1) % 4)
    assert new.score(fresh, (truth + 1) % 4) > 0.85
    assert copy.deepcopy(old).partial_fit(X, (y + 1) % 4).score(fresh, (truth + 1) % 4) < 0.3


@pytest.mark.parametrize("n_labels", [0, 1, 12])
def test_without_a_change_nothing_is_lost_whatever_the_proportions(old, n_labels):
    (X, y), fresh = sample(400, 2), sample(1000, 3)
    new = aw.adapt(old, X[y > 1], few(y[y > 1], n_labels))
    assert new.score(*fresh) >= old.score(*fresh) - 0.01


def test_without_labels_there_is_no_error_baseline(old, tmp_path):
    new, fresh = aw.adapt(old, sample(200, 2, "shift")[0]), sample(200, 3, "shift")
    assert "unchecked" in words(new.adaptation_)
    aw.save(new, tmp_path / "new.npz")
    for model in (new, aw.load(tmp_path / "new.npz")):
        assert model.cross_validation_ is None
        assert aw.audit(model, *fresh).outcome == "no baseline"
        with pytest.raises(ValueError, match="adapt it with labels"):
            model.predict_set(fresh[0])


def test_the_errors_before_and_after_are_those_of_held_out_labels(old):
    X, y = sample(300, 2, "shift")
    new = aw.adapt(old, X, few(y, 60))
    found = new.adaptation_
    assert found.before.value == pytest.approx(1 - old.score(X[:60], y[:60]))
    assert found.after.value == np.mean(new.cross_validation_.predicted != y[:60]) < 0.1
    assert aw.audit(new, *sample(100, 3, "shift")).cross_validated.value == found.after.value
    assert all(part in words(found) for part in ("beyond chance", "Audit the new model"))
    assert "too few to tell" in words(aw.adapt(old, X, few(y, 4)).adaptation_)


def test_labels_of_pure_noise_are_not_flattered():
    rng, y = np.random.default_rng(0), np.arange(80) % 2
    old = aw.SubspaceClassifier().fit(rng.normal(size=(80, 30)), y)
    fields = (rng.normal(size=(80, 30)) + 3 for _ in range(6))
    assert np.mean([aw.adapt(old, X, few(y, 30)).adaptation_.after.value for X in fields]) > 0.36


def test_the_result_is_saved_updated_and_adapted_again(old, tmp_path):
    (X, y), fresh = sample(200, 2, "shift"), sample(300, 3, "gains")
    aw.save(new := aw.adapt(old, X, few(y)), tmp_path / "new.npz")
    loaded = aw.load(tmp_path / "new.npz")
    np.testing.assert_allclose(loaded.predict_proba(X), new.predict_proba(X), atol=1e-5)
    assert aw.audit(loaded, X[:12], y[:12]).on_new_rows is None
    X, y = sample(200, 4, "gains")
    assert aw.adapt(loaded, X, few(y, 20)).score(*fresh) > 0.9
    assert new.partial_fit(*sample(30, 5, "shift")).score(*sample(200, 6, "shift")) > 0.95
    assert not hasattr(new, "adaptation_")


@pytest.mark.parametrize("label", [7, "new"])
def test_an_unknown_label_becomes_a_class(old, label):
    X, y = sample(100, 2)
    strangers = np.random.default_rng(0).normal(size=(20, 24)) + SHIFT + 10
    with pytest.warns(UserWarning, match="add 1 class"):
        new = aw.adapt(old, np.vstack([X, strangers[:8]]), np.array([*y, *[label] * 8], object))
    assert (new.predict(strangers[8:]) == label).all()
    assert len(old.classes_) == 4


@pytest.mark.parametrize(
    "estimator",
    [
        aw.SubspaceClassifier(3, center=True, whiten=False),
        aw.NearestSubspaceClassifier(4),
        aw.SubspaceClassifier(4, transformer=SimpleImputer(), priors="uniform"),
        make_pipeline(aw.SavitzkyGolay(3, 2), aw.SubspaceClassifier(4)),
    ],
    ids=range(4),
)
def test_the_kind_and_the_given_settings_stay(estimator):
    X, y = sample(200, 2, "shift")
    new = aw.adapt(estimator.fit(*sample(300, 1)), X, few(y, 20))
    assert repr(new) == repr(estimator)
    assert new.score(*sample(300, 3, "shift")) > 0.93 > estimator.score(X, y)
    last = new[-1] if hasattr(new, "steps") else new
    assert last.rank_ == last.rank


def test_a_model_of_version_1_is_adapted():
    folder = Path(__file__).parents[1] / "files/format_1"
    old, data = aw.load(folder / "command_line.npz"), aw.read(folder / "rows.csv", label=False)
    X = data.to_frame()[old.feature_names_in_]
    assert aw.adapt(old, X + 5, old.predict(X)).score(X + 5, old.predict(X)) > 0.8


def test_bad_input_is_refused(old):
    X, y = sample(50, 2)
    with pytest.raises(ValueError, match="23 features"):
        aw.adapt(old, X[:, 1:], y)
    with pytest.raises(ValueError, match="0 sample"):
        aw.adapt(old, X[:0])
    with pytest.raises(ValueError, match="also one of the model's classes"):
        aw.adapt(old, X, y, unlabelled=0)


def test_a_real_drift_is_mended_better_than_by_an_update():
    gas = np.load(data_file("shift/gas_drift.npz"))
    X, y = (gas[name][gas["batch"] == 6] for name in ("X", "gas"))
    old = aw.SubspaceClassifier().fit(*(gas[name][gas["batch"] == 1] for name in ("X", "gas")))
    scores = []
    # Rounding can change which rows are suggested, and so one score by several points.
    for third in range(3):
        pool = np.arange(len(y)) % 3 == third
        picked, labels = aw.suggest(old, X[pool], 18), np.full(len(X[pool]), -1)
        labels[picked] = y[pool][picked]
        updated = copy.deepcopy(old).partial_fit(X[pool][picked], labels[picked])
        models = aw.adapt(old, X[pool], labels), updated
        scores.append([model.score(X[~pool], y[~pool]) for model in models])
    by_adapt, by_update = np.mean(scores, axis=0)
    assert by_adapt > max(by_update, 0.9)
    assert old.score(X, y) < 0.5


def test_another_instrument_is_mended_without_labels():
    spectra, y = real_data.corn()
    train, field = np.split(np.random.default_rng(0).permutation(80), [45])
    old, X = aw.SubspaceClassifier().fit(spectra["m5"][train], y[train]), spectra["mp5"][field]
    new = aw.adapt(old, X)
    assert new.adaptation_.alignment == "shift"
    assert new.score(X, y[field]) > old.score(X, y[field]) + 0.1


def test_suggestions_cover_clusters_and_avoid_replicates_and_wild_rows(old):
    X, y = sample(300, 2, "shift")
    X, y = np.vstack([X[y > 0], X[y == 0][:12]]), np.append(y[y > 0], [0] * 12)
    X[0], X[1] = 0, 1e4 * X[1]
    groups = np.repeat(np.arange(len(X)), 3)
    picked = aw.suggest(
        old, X[groups] + 1e-3 * (np.arange(len(groups)) % 3)[:, None], 25, groups=groups
    )
    assert len(set(groups[picked]) - {0, 1}) == 25
    assert set(y[groups[picked]]) == {0, 1, 2, 3}


def test_suggest_says_how_many_rows_there_are_to_pick(old):
    X = sample(10, 2)[0]
    assert sorted(aw.suggest(old, X, 10)) == list(range(10))
    with pytest.raises(ValueError, match="only 10 to pick from"):
        aw.suggest(old, np.tile(X, (3, 1)), 11)
    with pytest.raises(ValueError, match="from 1 up"):
        aw.suggest(old, X, 0)


@pytest.fixture(scope="module")
def digits():
    X, y = load_digits(return_X_y=True)
    moved = shift(X.reshape(-1, 8, 8), (0, 0, 0.6), order=1, mode="grid-constant").reshape(-1, 64)
    return aw.SubspaceClassifier().fit(X[::2], y[::2]), X[1::2], moved[1::2], y[1::2]


@pytest.mark.parametrize("classes", [[3], [3, 7], range(10)], ids=str)
@pytest.mark.parametrize("change", ["noise", "gain"])
def test_without_labels_a_harmless_change_of_other_classes_does_no_harm(digits, classes, change):
    old, X, _, y = digits
    X = 1.5 * X if change == "gain" else X + np.random.default_rng(0).normal(0, 2, X.shape)
    X, y = X[np.isin(y, classes)], y[np.isin(y, classes)]
    assert aw.adapt(old, X[::2]).score(X[1::2], y[1::2]) >= old.score(X[1::2], y[1::2]) - 0.025


def test_a_wild_row_is_passed_over(digits):
    old, _, X, y = digits
    field = X[::2].copy()
    field[50] *= 1e4
    new = aw.adapt(old, field, few(y[::2], 30))
    assert new.score(X[1::2], y[1::2]) > old.score(X[1::2], y[1::2]) + 0.03
    assert new.novelty_p_value(field[[50]])[0] <= 0.05
    assert f"from the rest: {new.adaptation_.n_passed_over} row" in words(new.adaptation_)
    with pytest.raises(ValueError, match="every row is blank"):
        aw.adapt(old, 0 * field)


def test_labels_of_one_class_are_learnt_but_prove_nothing(digits):
    old, _, X, y = digits
    new = aw.adapt(old, X[::2], np.where(y[::2] == 8, 8, -1))
    assert new.score(X[1::2], y[1::2]) > old.score(X[1::2], y[1::2])
    assert "unchecked" in words(new.adaptation_)


def test_labels_of_some_classes_do_not_give_those_the_rows_of_the_others(digits):
    old, _, X, y = digits
    labels = np.full(len(X[::2]), -1)
    picked = np.flatnonzero(y[::2] < 6)[:24]
    labels[picked] = y[::2][picked]
    new, others = aw.adapt(old, X[::2], labels), y[1::2] >= 6
    fresh = X[1::2][others], y[1::2][others]
    assert new.score(*fresh) >= old.score(*fresh) - 0.02


def test_labels_of_other_rows_are_doubted(old):
    X, y = sample(200, 2, "shift")
    assert "near guessing" in words(aw.adapt(old, X, few(y[::-1], 40)).adaptation_)


@pytest.mark.filterwarnings("ignore:The labels add 1 class")
@pytest.mark.parametrize("others", [False, True], ids=["alone", "among rows without labels"])
def test_labels_of_only_a_new_class_keep_the_baseline_and_raise_no_alarm(others):
    X, y = load_digits(return_X_y=True)
    (X, field, fresh), (y, truth, fresh_y) = ((one[0::3], one[1::3], one[2::3]) for one in (X, y))
    old = aw.SubspaceClassifier(8).fit(X[y != 4], y[y != 4])
    given = (truth == 4) | others
    new = aw.adapt(old, field[given], np.where(truth == 4, 4, -1)[given])
    found = aw.audit(new, fresh, fresh_y)
    assert found.outcome not in ("no baseline", "worse")
    assert not found.drift.alarm
    assert found.observed_error < 0.04


def test_a_field_of_two_classes_is_mended_but_gives_no_baseline_for_ten(digits):
    old, _, X, y = digits
    X, y = X[np.isin(y, [3, 8])], y[np.isin(y, [3, 8])]
    new = aw.adapt(old, X[::2], y[::2])
    assert new.score(X[1::2], y[1::2]) > old.score(X[1::2], y[1::2])
    assert new.adaptation_.after.value < new.adaptation_.before.value
    assert new.cross_validation_ is None
    assert "has no error baseline" in words(new.adaptation_)
    assert (new.novelty_p_value(X[1::2]) <= 0.05).mean() < 0.15
