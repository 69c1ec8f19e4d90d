"""The rows and the columns that an audit names."""

import numpy as np
import pandas as pd
import pytest
import real_data
import spoilt
from planted import random_model
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Binarizer, FunctionTransformer, OneHotEncoder, StandardScaler

import anglewise as aw

TRUE = random_model(3, (2, 3, 2), n_features=20, noise=0.05, means=1.0)


def sample(n_rows, seed):
    X, y = TRUE.sample(n_rows, seed)
    return X + 20, y


@pytest.fixture(scope="module")
def classifier():
    return aw.SubspaceClassifier().fit(*sample(300, 0))


def test_misclassified_rows_and_strangers_are_those_of_predict(classifier):
    X, y = sample(200, 1)
    y[[7, 3]], y[50] = (y[[7, 3]] + 1) % 3, 9
    X[120] += np.linspace(-9, 9, 20)
    found = aw.audit(classifier, X, y)
    np.testing.assert_array_equal(found.misclassified, np.flatnonzero(classifier.predict(X) != y))
    assert {3, 7, 50} <= set(found.misclassified)
    sure = classifier.predict_proba(X[found.mistakes.positions]).max(axis=1)
    np.testing.assert_allclose(found.mistakes.probabilities, sure)
    assert (np.diff(sure) <= 1e-12).all()
    assert found.strangers.positions[0] == 120
    assert set(found.strangers.positions) == set(
        np.flatnonzero(classifier.novelty_p_value(X) <= 0.05)
    )
    assert aw.audit(classifier, X).misclassified is None


def test_a_detector_lists_its_false_verdicts():
    X, y = sample(400, 0)
    detector, (field, labels) = aw.SubspaceNoveltyDetector().fit(X[y == 0]), sample(200, 1)
    marks = np.where(labels == 0, 1, -1)
    marks[np.flatnonzero(labels == 0)[:2]] = -1
    found = aw.audit(detector, field, marks)
    np.testing.assert_array_equal(
        found.misclassified, np.flatnonzero(detector.predict(field) != marks)
    )


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize("transformer", [None, StandardScaler(), aw.TRAIT()], ids=str)
def test_an_olive_oil_column_is_named_with_its_size(labelled, transformer):
    training, (X, y) = real_data.olive_oils()
    fitted = aw.SubspaceClassifier(transformer=transformer).fit(*training)
    labels = y if labelled else None
    assert not aw.audit(fitted, X, labels).changed_features.size
    for column, unit in enumerate(np.eye(7)):
        found = aw.audit(fitted, X * (1 + 0.2 * unit), labels)
        assert found.changed_features[0] == column
        assert found.columns.overall.changes[0] == pytest.approx(
            0.2 * X[:, column].mean(), rel=0.25
        )


@pytest.mark.parametrize("step", [None, aw.SavitzkyGolay(11, 2, 1)], ids=str)
def test_a_small_peak_in_real_spectra_is_named(step):
    X, y = real_data.load("meats")
    fitted = aw.SubspaceClassifier(transformer=step).fit(X[::2], y[::2])
    found = aw.audit(fitted, X[1::2] + spoilt.peaks(X, 300))
    assert (abs(found.changed_features[:10] - 300) <= 10).sum() >= 8
    assert found.columns.overall.kinds[0] == "higher"


def test_a_change_in_one_class_is_told_of_that_class(classifier):
    X, y = sample(300, 1)
    X[y == 1, 6] -= 1
    (own,) = aw.audit(classifier, X, y).columns.by_class
    assert (own.label, own.features.tolist(), own.kinds.tolist()) == (1, [6], ["lower"])
    assert own.changes[0] == pytest.approx(-1, abs=0.15)


def test_a_stuck_and_a_noisy_column_are_named_though_their_means_stay(classifier):
    X, y = sample(300, 1)
    X[:, 2] = X[:, 2].mean()
    X[:, 9] += np.random.default_rng(0).normal(scale=8, size=300)
    found = aw.audit(classifier, X, y).columns.overall
    assert dict(zip(found.features, found.kinds, strict=True)) == {2: "stuck", 9: "noisier"}


def test_one_wild_row_does_not_hide_a_change(classifier):
    X, y = sample(200, 1)
    X[:, 4] += 0.6
    X[0] *= 1e5
    assert aw.audit(classifier, X, y).changed_features.tolist() == [4]


@pytest.mark.parametrize("seed", range(1, 7))
def test_no_column_is_named_without_a_change_whatever_the_proportions(classifier, seed):
    X, y = sample([30, 600][seed % 2], seed)
    kept = (y != seed % 3) | (seed > 3)
    for labels in (y[kept], None):
        assert not aw.audit(classifier, X[kept], labels).changed_features.size


def test_the_verdict_names_the_column_of_a_data_frame():
    (X, y), (field, _) = sample(300, 0), sample(200, 1)
    names = [f"acid {letter}" for letter in "abcdefghijklmnopqrst"]
    fitted = aw.SubspaceClassifier().fit(pd.DataFrame(X, columns=names), y)
    field[:, 2] *= 1.2
    text = " ".join(aw.audit(fitted, pd.DataFrame(field, columns=names)).details.split())
    assert "One column changed: acid c is 20% higher." in text


def test_rows_that_are_no_numbers_are_audited_without_their_columns():
    rng, y = np.random.default_rng(0), np.arange(120) % 2
    texts = [" ".join(rng.choice([f"w{k + 5 * label}" for k in range(10)], 30)) for label in y]
    dense = FunctionTransformer(lambda counts: counts.toarray())
    fitted = make_pipeline(CountVectorizer(), dense, aw.SubspaceClassifier()).fit(
        texts[:60], y[:60]
    )
    found = aw.audit(fitted, texts[60:], y[60:])
    assert found.observed_error == 0
    assert "Not tested" in found.details


@pytest.mark.parametrize("gain", [1.05, 1.2])
def test_a_gain_on_all_columns_is_never_called_a_fall(gain):
    X, y = load_breast_cancer(return_X_y=True)
    found = aw.audit(aw.SubspaceClassifier().fit(X[::2], y[::2]), gain * X[1::2], y[1::2])
    assert set(found.columns.overall.kinds) == {"higher"}


def test_a_code_for_missing_values_in_some_rows_is_named(classifier):
    X, _ = sample(200, 1)
    X[::5, 1] = -9999
    found = aw.audit(classifier, X).columns.overall
    assert (found.features.tolist(), found.kinds.tolist()) == ([1], ["erratic"])


def test_steps_that_refuse_probes_or_hide_changes_get_a_caveat():
    X, y = sample(200, 0)
    table = pd.DataFrame(X).add_prefix("c").assign(site=(y % 2).astype(str))
    encoder = make_column_transformer((OneHotEncoder(), ["site"]), remainder=StandardScaler())
    for step, rows, words in [
        (encoder, table, "traced back"),
        (Binarizer(threshold=20), X, "not linear"),
    ]:
        fitted = make_pipeline(step, aw.SubspaceClassifier(2, center=True)).fit(rows[::2], y[::2])
        assert words in aw.audit(fitted, rows[1::2], y[1::2]).columns.caveat


@pytest.mark.parametrize(
    ("step", "removes"),
    [
        (aw.SavitzkyGolay(5, 2, 1), True),
        (aw.StandardNormalVariate(), True),
        (aw.SavitzkyGolay(5, 2, 0), False),
    ],
    ids=repr,
)
def test_changes_that_a_step_has_cut_down_are_not_given_as_those_of_the_raw_columns(step, removes):
    fitted, (X, y) = aw.SubspaceClassifier(2, transformer=step).fit(*sample(300, 0)), sample(200, 1)
    X[:, 6] += 3
    text = " ".join(aw.audit(fitted, X + 5, y).details.split())
    assert ("changed after preprocessing" in text) == removes
    assert ("raw columns may have changed more" in text) == removes


def test_the_verdict_names_a_label_that_is_no_class(classifier):
    X, y = sample(400, 1)
    y[:3] = 99
    text = " ".join(str(aw.audit(classifier, X, y)).split())
    assert "of 3 foreign rows" in text
    assert "It lets too many rows of 99 pass" in text
