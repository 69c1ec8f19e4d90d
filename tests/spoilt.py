"""Faults planted in real data, for tests and benchmarks alike."""

import numpy as np

PEAK_WIDTH = 10


def with_wrong_labels(y, share, seed):
    """Codes, of which this share was changed to another class at random; and which those are."""
    rng, codes = np.random.default_rng(seed), np.unique(y, return_inverse=True)[1]
    changed = rng.permutation(len(y)) < share * len(y)
    n_classes = codes.max() + 1
    return (codes + changed * rng.integers(1, n_classes, len(y))) % n_classes, changed


def peaks(X, places):
    """Gaussians ten columns wide at half height, half as high as the columns' mean deviation."""
    gaps = np.arange(X.shape[1]) - np.asarray(places)[..., None]
    return X.std(axis=0).mean() / 2 * 0.5 ** (2 * gaps / PEAK_WIDTH) ** 2


def f1(listed, truth):
    """Of the positions that were listed, against the rows that are marked."""
    return 2 * truth[listed].sum() / (len(listed) + truth.sum())
