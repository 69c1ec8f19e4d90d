"""Classes of one row among large ones, and choices that are made from a few labels."""

import numpy as np
import pytest
import real_data
from scipy.io import loadmat
from sklearn.datasets import load_digits

import anglewise as aw
from examples.public_data import data_file

X, y = load_digits(return_X_y=True)
OLD = np.flatnonzero(y < 7)[:420]
NEW = [np.flatnonzero(y == label)[5] for label in (7, 8, 9)]
OTHERS = np.flatnonzero(y < 7)[420:]


@pytest.mark.parametrize("in_one_fit", [True, False])
def test_a_class_from_one_example_is_not_swallowed(in_one_fit):
    classifier = aw.SubspaceClassifier(priors="uniform")
    if in_one_fit:
        classifier.fit(X[[*OLD, *NEW]], y[[*OLD, *NEW]])
    else:
        classifier.fit(X[OLD], y[OLD]).partial_fit(X[NEW], y[NEW])
    assert classifier.score(X[y >= 7], y[y >= 7]) > 0.4
    assert classifier.score(X[OTHERS], y[OTHERS]) > 0.85


def test_a_given_rank_borrows_nothing():
    rows = [*OLD, *NEW]
    with pytest.warns(UserWarning, match="more than the rows span"):
        model = aw.SubspaceClassifier(5, center=True, whiten=False).fit(X[rows], y[rows]).model_
    assert model.ranks[7:].tolist() == [0, 0, 0]
    np.testing.assert_array_equal(model.means[7:], X[NEW])


def test_held_out_rows_stop_small_classes_that_would_take_a_wide_one_s_rows():
    genes = loadmat(data_file("suite/lymphoma.mat"))
    rows, labels = genes["X"].astype(float), genes["Y"].ravel()
    assert (
        aw.SubspaceClassifier().fit(rows[::2], labels[::2]).score(rows[1::2], labels[1::2]) > 0.87
    )


def test_five_labels_a_motion_do_about_as_well_as_the_papers_settings():
    papers = aw.SubspaceClassifier(4, noise_variance=1e-5, center=False, whiten=False)
    scores = []
    for tracks, labels in real_data.motions():
        train, test = real_data.split(labels, 5, 0)
        fits = (one.fit(tracks[train], labels[train]) for one in (aw.SubspaceClassifier(), papers))
        scores.append([one.score(tracks[test], labels[test]) for one in fits])
    default, given = np.mean(scores, axis=0)
    assert default > given - 0.015
