"""How much of an error is mismatch: where the answer is planted, and where no one can tell."""

import numpy as np

import anglewise as aw

RNG = np.random.default_rng(0)
MEANS = 0.3 * RNG.normal(size=(5, 64))


def draw(count, seed, means=MEANS):
    noise = np.random.default_rng(seed).normal(size=(5 * count, 64))
    return np.repeat(means, count, axis=0) + noise, np.repeat(range(5), count)


AMPLE = aw.SubspaceClassifier().fit(*draw(400, 1))


def words(record):
    return " ".join(record.details.split())


def test_rows_of_the_training_distribution_show_little():
    found = aw.audit(AMPLE, *draw(150, 2))
    assert found.observed_error > 0.08
    assert found.explanation.mismatch_share < found.explanation.mismatch_high < 0.4
    assert found.explanation.labels_help is False
    assert "Little of the error is mismatch" in words(found)
    assert "add training labels" not in words(found)


def test_the_interval_holds_the_share_that_the_true_means_would_cure():
    moved = MEANS[[1, 0, 2, 3, 4]]
    X, y = draw(100, 3, moved)
    found = aw.audit(AMPLE, X, y)
    least = np.mean(np.square(X[:, None] - moved).sum(axis=2).argmin(axis=1) != y)
    shares = found.explanation
    assert shares.mismatch_low < 1 - least / found.observed_error < shares.mismatch_high
    assert shares.mismatch_share > 0.5
    assert shares.labels_help


def test_a_few_rows_give_no_advice():
    found = aw.audit(AMPLE, *draw(4, 5))
    assert found.observed_error > 0
    assert found.explanation.labels_help is None
    assert "cannot tell how much" in words(found)
    assert "add training labels" not in words(found)
    assert "labels will not help" not in words(found)
