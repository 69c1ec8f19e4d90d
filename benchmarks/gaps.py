"""`SubspaceImputer` against medians: on tracks that end early, and on scattered gaps.

Usage: python -m benchmarks.gaps [tracks | scattered]
"""

import sys
import warnings

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer

import anglewise as aw
from examples.public_data import unless_missing
from tests import real_data

from . import suite_data

IMPUTERS = {"subspace": aw.SubspaceImputer(), "median": SimpleImputer(strategy="median")}


def tracks():
    """Half of each motion's tracks train. Each test track lacks up to 40% of its last frames."""
    records = []
    for seed, (X, y) in enumerate(real_data.motions()):
        rng = np.random.default_rng(seed)
        halves = [rng.permutation(np.flatnonzero(y == label)) for label in np.unique(y)]
        train = np.concatenate([rows[::2] for rows in halves])
        test = np.concatenate([rows[1::2] for rows in halves])
        n_frames = X.shape[1] // 2
        n_kept = n_frames - rng.integers(int(0.4 * n_frames) + 1, size=(len(test), 1))
        cut = np.where(np.arange(X.shape[1]) // 2 < n_kept, X[test], np.nan)
        record = {}
        for name, imputer in IMPUTERS.items():
            classifier = aw.SubspaceClassifier(transformer=imputer).fit(X[train], y[train])
            record["whole"] = 1 - classifier.score(X[test], y[test])
            record[name] = 1 - classifier.score(cut, y[test])
            record[f"{name}, rejected"] = np.mean(classifier.novelty_p_value(cut) <= 0.05)
        records.append(record)
    print("Per cent wrong on 35 sequences:")
    print((100 * pd.DataFrame(records).mean()).round(2).to_string())


def splits():
    sizes = {"meats": 20, "purées": 100, "collagen": 40, "gas": 40, "digits": 40}
    for name in real_data.at_hand(*sizes):
        X, y = real_data.load(name)
        for seed in range(2):
            train, test = real_data.split(y, sizes[name], seed)
            yield name, X[train], y[train], X[test], y[test]
    for name in ("Ham", "MTBLS404", "Sonar"):
        for split in list(suite_data.splits(name))[-2:]:
            yield name, *split


def scattered():
    """Cells are missing at random: in the test rows alone, or in the training rows too."""
    records = []
    for seed, (name, X, y, X_test, y_test) in enumerate(splits()):
        rng = np.random.default_rng(seed)

        def with_gaps(rows, share, rng=rng):
            return np.where(rng.random(rows.shape) < share, np.nan, rows)

        for in_training, in_tests in [(0, (0, 0.05, 0.2)), (0.05, (0.05,)), (0.2, (0, 0.2))]:
            training = with_gaps(X, in_training)
            tests = [with_gaps(X_test, share) for share in in_tests]
            for method, imputer in IMPUTERS.items():
                classifier = aw.SubspaceClassifier(transformer=imputer).fit(training, y)
                for share, rows in zip(in_tests, tests, strict=True):
                    rejected = np.mean(classifier.novelty_p_value(rows) <= 0.05)
                    right = classifier.score(rows, y_test)
                    records.append(
                        [name, f"{in_training:.0%}, {share:.0%}", method, right, rejected]
                    )
    table = pd.DataFrame(records, columns=["set", "training, test", "method", "right", "rejected"])
    means = 100 * table.groupby(["training, test", "method", "set"], sort=False).mean()
    for figure in means:
        by_set = means[figure].unstack().sort_index()
        print(figure, by_set.assign(mean=by_set.mean(axis=1)).round(1).to_string())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in (tracks, scattered):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            with unless_missing():
                part()
