"""None, NaN and "" mean that a row has no label, wherever labels are taken."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

import anglewise as aw

X, CODES = load_iris(return_X_y=True)
WORDS = np.array(list("abc"), dtype=object)[CODES]
KNOWN = np.arange(150) % 3 > 0
FORMS = {
    "empty": np.where(KNOWN, WORDS, ""),
    "None": np.where(KNOWN, WORDS, None),
    "NaN in a list": [word if known else np.nan for word, known in zip(WORDS, KNOWN, strict=True)],
    "NaN among numbers": np.where(KNOWN, CODES, np.nan),
    "None among numbers": np.where(KNOWN, CODES.astype(object), None),
    "pandas": pd.Series(WORDS, dtype="string").where(KNOWN),
}


@pytest.mark.parametrize("form", FORMS)
def test_such_rows_are_no_class_and_no_errors(form):
    y, whole = FORMS[form], CODES if "numbers" in form else WORDS
    expected = aw.SubspaceClassifier().fit(X[KNOWN], whole[KNOWN])
    classifier = aw.SubspaceClassifier().fit(X, y)
    assert (classifier.predict(X) == expected.predict(X)).all()
    assert KNOWN[classifier.cross_validation_.rows].all()

    field = X + 0.2
    assert classifier.score(field, y) == pytest.approx(expected.score(field[KNOWN], whole[KNOWN]))
    found = aw.audit(classifier, field, y)
    wrong = KNOWN & (classifier.predict(field) != whole)
    assert found.misclassified.tolist() == np.flatnonzero(wrong).tolist()
    assert (found.observed.n_rows, found.unknown_labels) == (100, {})

    for fitted in (
        aw.SemiSupervisedSubspaceClassifier().fit(X, y),
        aw.SubspaceNoveltyDetector().fit(X, y),
        aw.SubspaceClassifier().partial_fit(X, y),
        aw.adapt(classifier, field, y),
    ):
        assert len(fitted.classes_) == 3
    assert aw.screen(X, y).accuracy.n_rows <= 100


def test_a_plan_leaves_them_out():
    quick = aw.NearestSubspaceClassifier(1)
    plan = aw.plan_labels(pd.DataFrame(X), FORMS["empty"], estimator=quick, progress=False)
    assert [need.label for need in plan.needs] == list("abc")


def test_an_audit_without_any_label_is_one_without_labels():
    classifier = aw.SubspaceClassifier().fit(X, WORDS)
    assert aw.audit(classifier, X + 0.01, [""] * 150).observed is None
    with pytest.raises(ValueError, match="No row has a label"):
        aw.SubspaceClassifier().fit(X, [""] * 150)


def test_an_error_that_minus_one_causes_says_so():
    with pytest.raises(ValueError, match="-1 marks a row without a label"):
        aw.SemiSupervisedSubspaceClassifier().fit(X, np.where(CODES, 1, -1))
    with pytest.raises(ValueError, match="-1 is a label like any other"):
        aw.screen(X, np.where(KNOWN, WORDS, -1))
