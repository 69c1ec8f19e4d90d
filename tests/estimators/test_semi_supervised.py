import numpy as np
import pytest
import real_data
from planted import random_model

import anglewise as aw

TRUE = random_model(0, (3, 3, 3), n_features=30, noise=0.3).replace(priors=None)
X, Y = TRUE.sample(450)
GIVEN, REST = real_data.split(Y, 4, 0)


def marked(labels, marker):
    labels = labels.copy()
    labels[REST] = marker
    return labels


def test_unlabelled_rows_lower_the_error():
    helped = aw.SemiSupervisedSubspaceClassifier().fit(X, marked(Y, -1))
    errors = []
    for seed in range(5):
        given, rest = real_data.split(Y, 4, seed)
        few = np.where(np.isin(np.arange(len(Y)), rest), -1, Y)
        alone = aw.SubspaceClassifier().fit(X[given], Y[given]).predict(X)
        errors.append(
            [alone != Y, aw.SemiSupervisedSubspaceClassifier().fit(X, few).transduction_ != Y]
        )
    without, with_unlabelled = np.mean(errors, axis=(0, 2))
    assert with_unlabelled < without / 2
    assert (helped.transduction_[REST] == helped.predict(X[REST])).all()
    assert helped.cross_validation_.n_rows == len(GIVEN)
    assert not aw.audit(helped, TRUE.sample(400, 1)[0]).drift.alarm


def test_a_given_label_never_changes_even_when_wrong():
    labels = marked(Y, -1)
    labels[GIVEN[0]] = 2
    assert aw.SemiSupervisedSubspaceClassifier().fit(X, labels).transduction_[GIVEN[0]] == 2


@pytest.mark.parametrize("marker", [-1, None, np.nan, ""])
def test_any_marker_works_among_strings(marker):
    labels = marked(np.array(["a", "b", "c"], dtype=object)[Y], marker)
    classifier = aw.SemiSupervisedSubspaceClassifier(3, unlabelled=marker).fit(X, labels)
    assert classifier.classes_.tolist() == ["a", "b", "c"]


def test_a_marker_that_became_a_string_gets_a_warning():
    with pytest.warns(UserWarning, match='pass unlabelled="-1"'):
        aw.SemiSupervisedSubspaceClassifier().fit(X, marked(Y, -1).astype(str))


def test_no_labels_at_all_is_an_error():
    with pytest.raises(ValueError, match="No row has a label"):
        aw.SemiSupervisedSubspaceClassifier().fit(X, np.full(len(X), -1))
