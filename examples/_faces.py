"""What the examples on faces share."""

import numpy as np

import anglewise as aw


def split(y, rows_per_class, seed):
    """A mask of so many random training rows a class."""
    rng, train = np.random.default_rng(seed), np.zeros(len(y), dtype=bool)
    for label in np.unique(y):
        train[rng.permutation(np.flatnonzero(y == label))[:rows_per_class]] = True
    return train


def accuracy(transform, X, y, train, test):
    """Per cent right by the nearest subspace of rank 9, or of the row count if that is lower."""
    Z = X if transform is None else transform.fit(X[train], y[train]).transform(X)
    rank = min(9, np.unique(y[train], return_counts=True)[1].min(), Z.shape[1] - 1)
    return 100 * aw.NearestSubspaceClassifier(rank).fit(Z[train], y[train]).score(Z[test], y[test])
