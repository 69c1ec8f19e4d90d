"""`verify` passes true claims at the model's rate, and fails swapped and foreign samples."""

import numpy as np
import pandas as pd
import pytest
import real_data
from planted import random_model
from sklearn.decomposition import PCA
from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import make_pipeline

import anglewise as aw

TRUE = random_model(0, (3, 3, 3), n_features=30, noise=0.3, means=0.7)
TRUE = TRUE.replace(priors=None, classes=["PE", "PET", "PP"])
OTHER = {"PE": "PET", "PET": "PP", "PP": "PE"}
KINDS = {
    "one model": aw.SubspaceClassifier(),
    "detector": aw.SubspaceNoveltyDetector(),
    "ensemble": aw.SubspaceEnsembleClassifier(cv=2),
    "pipeline": make_pipeline(aw.SavitzkyGolay(3, 2), aw.SubspaceClassifier()),
}


def words(record):
    return " ".join(str(record).split())


@pytest.fixture(scope="module")
def classifier():
    return aw.SubspaceClassifier().fit(*TRUE.sample(300))


@pytest.mark.parametrize("kind", KINDS)
def test_true_claims_pass_and_swapped_or_foreign_samples_fail(kind):
    model, (X, y) = KINDS[kind].fit(*TRUE.sample(300)), TRUE.sample(600, 1)
    true = aw.verify(model, X, y)
    assert pd.Series(true.passed).groupby(y).mean().between(0.88, 0.995).all()
    swapped = aw.verify(model, X[:200], [OTHER[label] for label in y[:200]])
    assert swapped.passed.mean() <= 0.01
    assert np.mean(swapped.predicted == y[:200]) > 0.97
    assert not aw.verify(model, X[:50] + 3 * np.sin(np.arange(30)), y[:50]).passed.any()


def test_nothing_passes_that_predict_rejects_or_clearly_gives_another_class():
    true = TRUE.replace(noise_variance=4.0)
    model, (X, y) = aw.SubspaceClassifier().fit(*true.sample(300)), true.sample(900, 1)
    probabilities = model.predict_proba(X)
    odds = probabilities.max(axis=1) / probabilities[:, 0]
    found = aw.verify(model, X, "PE")
    assert (found.p_value <= model.novelty_p_value(X) + 1e-12).all()
    np.testing.assert_array_equal(found.passed, (found.p_value > 0.05 + 1e-12) & (odds <= 3))
    np.testing.assert_array_equal(found.predicted, model.predict(X))
    assert found.passed[(y == "PE") & (odds > 1)].any()


def test_the_rate_is_the_models():
    X, y = TRUE.sample(1000, 1)
    strict = aw.SubspaceClassifier(false_alarm=0.3).fit(*TRUE.sample(600))
    assert aw.verify(strict, X, y).passed.mean() == pytest.approx(0.7, abs=0.07)


def test_replicates_give_one_answer_and_one_spoilt_scan_fails_it(classifier):
    X, y = TRUE.sample(3, 5)
    scans, groups = np.repeat(X, 3, axis=0), np.repeat(["c", "a", "b"], 3)
    scans[0] = 0
    scans[3] += 30
    found = aw.verify(classifier, scans, np.repeat(y, 3), groups=groups)
    assert found.groups.tolist() == ["a", "b", "c"]
    assert found.passed.tolist() == [False, True, False]
    assert found.n_passing.tolist() == [2, 3, 2]
    assert found.p_value[1] == pytest.approx(aw.verify(classifier, X[2:], y[2]).p_value[0])
    with pytest.raises(ValueError, match="claimed to be of two classes"):
        aw.verify(classifier, X[:2], ["PE", "PP"], groups=[1, 1])


def test_a_failure_names_the_band():
    rng, axis = np.random.default_rng(0), np.arange(1100, 1700, 5)
    X = np.exp(-(((axis - 1500) / 60) ** 2)) * rng.normal(1, 0.1, (61, 1))
    X += 0.002 * rng.normal(size=X.shape)
    X[60] += 0.05 * (abs(axis - 1300) <= 10)
    table = pd.DataFrame(X, columns=[f"{value} nm" for value in axis])
    found = aw.verify(aw.SubspaceNoveltyDetector().fit(table[:60]), table[60:])
    assert "higher at 1290 nm to 1310 nm" in words(found)
    assert "wavelength, nm" in found._repr_html_()


@pytest.mark.parametrize("model", [aw.SubspaceClassifier(), aw.NearestSubspaceClassifier(2)])
def test_a_model_that_cannot_reject_passes_nothing(model):
    found = aw.verify(model.fit(*TRUE.sample(15)), *TRUE.sample(10, 1))
    assert not found.passed.any()
    assert np.isnan(found.p_value).all()
    assert "This model cannot" in words(found)


def test_claims(classifier):
    X, _ = TRUE.sample(2, 1)
    assert aw.verify(classifier, X, [" pet", "Pp"]).claimed.tolist() == ["PET", "PP"]
    for claimed, message in [
        ("PVC", 'no class "PVC". Its classes are "PE", "PET", "PP"'),
        (None, 'The model has "PE", "PET", "PP"'),
        (["PE", ""], "No class is claimed for position 1"),
        (["PE"] * 3, r"claimed must have shape \(2,\)"),
    ]:
        with pytest.raises(ValueError, match=message):
            aw.verify(classifier, X, claimed)


def test_a_step_that_cannot_be_traced_back_costs_only_the_bands():
    steps = Nystroem(gamma=0.01, n_components=40, random_state=0), aw.SubspaceClassifier()
    X, y = TRUE.sample(1, 1)
    found = aw.verify(make_pipeline(*steps).fit(*TRUE.sample(200)), X, OTHER[y[0]])
    assert words(found).startswith("FAIL")


def test_real_spectra():
    X, y = real_data.load("collagen")
    model = aw.SubspaceClassifier().fit(X[::2], y[::2])
    X, y = X[1::2], y[1::2]
    assert pd.Series(aw.verify(model, X, y).passed).groupby(y).mean().min() > 0.85
    for label in model.classes_:
        assert aw.verify(model, X[y != label][::4], label).passed.mean() < 0.05


def test_one_sample_of_another_class_fails_a_whole_lot(classifier):
    X, y = TRUE.sample(90, 2)
    lot = np.vstack([X[y == "PE"][:19], X[y == "PP"][:1]])
    assert aw.verify(classifier, lot[:19], "PE", groups=np.ones(19)).all_passed
    assert not aw.verify(classifier, lot, "PE", groups=np.ones(20)).all_passed


def test_nothing_passes_as_a_class_of_a_few_samples():
    X, y = TRUE.sample(300)
    kept = (y != "PE") | (np.cumsum(y == "PE") <= 3)
    X_new, y_new = TRUE.sample(60, 1)
    found = aw.verify(aw.SubspaceClassifier().fit(X[kept], y[kept]), X_new, y_new)
    assert not found.passed[y_new == "PE"].any()
    assert found.passed[y_new != "PE"].mean() > 0.8
    assert "That takes at least 2 more" in words(found)


@pytest.mark.parametrize(("n_rejected", "verdict"), [(28, "within chance"), (45, "more than")])
def test_a_few_more_failures_than_the_rate_may_be_the_limits_own_error(
    classifier, n_rejected, verdict
):
    X, y = TRUE.sample(2000, 1)
    found = aw.verify(classifier, X, y)
    narrowly = np.flatnonzero(found.rejected & (found.p_value > 0.01))[:n_rejected]
    batch = np.append(narrowly, np.flatnonzero(found.passed))[:300]
    assert f"{n_rejected} fit no class. That many is {verdict}" in words(
        aw.verify(classifier, X[batch], y[batch])
    )


def test_blank_scans_are_not_put_down_to_chance(classifier):
    X, y = TRUE.sample(40, 1)
    X[:2] = 0
    text = words(aw.verify(classifier, X, y))
    assert "of which 2 are blank or far beyond the limit" in text
    assert "within chance" not in text


def test_training_rows_are_said_to_be_no_test(classifier):
    assert "300 rows that the model was" in words(aw.verify(classifier, *TRUE.sample(300)))
    assert "was trained on" not in words(aw.verify(classifier, *TRUE.sample(300, 1)))


@pytest.mark.parametrize(
    "model",
    [aw.SubspaceClassifier(transformer=PCA(8)), make_pipeline(PCA(8), aw.SubspaceClassifier())],
)
def test_a_pass_says_that_steps_have_dropped_part_of_the_row(model, classifier):
    fresh = TRUE.sample(10, 1)
    assert "keep 8 features of 30 columns" in words(aw.verify(model.fit(*TRUE.sample(300)), *fresh))
    assert "drop" not in words(aw.verify(classifier, *fresh))
