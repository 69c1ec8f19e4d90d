"""Classes of one, two or five rows among large ones; and Hopkins from five labels a motion.

Usage: python -m benchmarks.few_rows [small | motions]
"""

import sys
import warnings

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

import anglewise as aw
from examples.public_data import unless_missing
from tests import real_data

# The training rows of each large class, and the number of draws.
SETS = {
    "clinc150": (25, 1),
    "banking77": (30, 1),
    "digits": (60, 4),
    "USPS": (60, 4),
    "COIL-20": (30, 4),
    "collagen": (40, 4),
}


def load(name):
    if name not in ("clinc150", "banking77"):
        return real_data.load(name)
    X, y, _ = real_data.queries(name)
    return X[y >= 0], y[y >= 0]


def small():
    """A fifth of the classes are small. Up to 40 other rows of each class are tested."""
    methods = {
        "anglewise": aw.SubspaceClassifier(priors="uniform", calibrate=False),
        "cosine nearest mean": make_pipeline(Normalizer(), NearestCentroid()),
    }
    records = []
    for name in real_data.at_hand(*SETS):
        X, labels = load(name)
        classes, y = np.unique(labels, return_inverse=True)
        n_large, n_draws = SETS[name]
        for seed in range(n_draws):
            rng = np.random.default_rng(seed)
            few = rng.permutation(len(classes))[: round(len(classes) / 5)]
            members = [rng.permutation(np.flatnonzero(y == code)) for code in range(len(classes))]
            test = np.concatenate([rows[n_large : n_large + 40] for rows in members])
            is_small = np.isin(y[test], few)
            for size in (1, 2, 5):
                sizes = np.where(np.isin(range(len(classes)), few), size, n_large)
                train = np.concatenate([rows[:n] for rows, n in zip(members, sizes, strict=True)])
                for method, estimator in methods.items():
                    right = estimator.fit(X[train], y[train]).predict(X[test]) == y[test]
                    recalls = right[is_small].mean(), right[~is_small].mean()
                    records.append([method, size, name, *recalls])
    table = pd.DataFrame(records, columns=["method", "rows", "set", "small", "others"])
    by_set = 100 * table.groupby(["method", "rows", "set"], sort=False).mean()
    print(by_set.sort_index().loc["anglewise", 1].round(1))
    print(by_set.groupby(["method", "rows"]).mean().round(1))


def motions():
    methods = {
        "every default": aw.SubspaceClassifier(),
        "the papers": aw.SubspaceClassifier(4, noise_variance=1e-5, center=False, whiten=False),
    }
    records = []
    for X, y in real_data.motions():
        for seed in range(10):
            train, test = real_data.split(y, 5, seed)
            fits = {name: one.fit(X[train], y[train]) for name, one in methods.items()}
            records.append({name: 1 - one.score(X[test], y[test]) for name, one in fits.items()})
    print("Per cent wrong on 35 sequences, from five labels a motion:")
    print((100 * pd.DataFrame(records).mean()).round(2).to_string())


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="sklearn")
    for part in (small, motions):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            with unless_missing():
                part()
