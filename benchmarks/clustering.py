"""`SubspaceClustering` beside scikit-learn's clusterers, and `pairwise_distances` beside a loop.

Usage: python -m benchmarks.clustering [sets | motions | counts | strangers | speed | pairs] ...
"""

import sys
import warnings

import numpy as np
import pandas as pd
from sklearn.cluster import HDBSCAN, KMeans, SpectralClustering
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

import anglewise as aw
from examples.public_data import unless_missing
from tests import real_data
from tests.planted import matched_accuracy, unlabelled_subspaces

from .measure import compare, peak_megabytes, seconds

# The method was developed on the first, the third and so on.
SETS = ["digits", "ORL", "UMIST", "COIL-20", "USPS", "collagen", "meats", "Yale B", "banking77"]


def load(name):
    if name == "banking77":
        X, y, train = real_data.queries(name)
        return X[train & (y < 20)], y[train & (y < 20)]
    X, y = real_data.load(name)
    return (X[y <= 10], y[y <= 10]) if name == "Yale B" else (X, y)


def spectral(X, count):
    peer = SpectralClustering(count, affinity="nearest_neighbors", random_state=0)
    return peer.fit_predict(normalize(X))


def sets():
    """All rows, and the true number of classes."""
    records = {}
    for name in real_data.at_hand(*SETS):
        X, y = load(name)
        count = len(set(y))
        ours = aw.SubspaceClustering(count).fit(X)
        sure = ours.probabilities_ >= 0.9
        estimate = aw.SubspaceClustering().fit(X)
        records[name] = {
            "k-means": 100 * matched_accuracy(y, KMeans(count, random_state=0).fit_predict(X)),
            "spectral": 100 * matched_accuracy(y, spectral(X, count)),
            "anglewise": 100 * matched_accuracy(y, ours.labels_),
            "outliers": 100 * np.mean(ours.labels_ < 0),
            "sure": 100 * sure.mean(),
            "of those": 100 * matched_accuracy(y[sure], ours.labels_[sure]),
            "classes": count,
            "estimate": estimate.n_clusters_,
            "clarity": estimate.clarity_,
        }
    table = pd.DataFrame(records).T
    halves = {"development": SETS[::2], "set aside": SETS[1::2], "all": SETS}
    means = {half: table.reindex(names).iloc[:, :6].mean() for half, names in halves.items()}
    print(pd.concat([table, pd.DataFrame(means).T]).round(2).to_string(na_rep=""))


def motions():
    """The 35 sequences with three motions, and each with one of its motions taken out."""
    records = []
    for number, (X, y) in enumerate(real_data.motions()):
        two = y != np.unique(y)[number % 3]
        for count, rows, truth in [(3, X, y), (2, X[two], y[two])]:
            labels = aw.SubspaceClustering(count).fit_predict(rows)
            estimate = aw.SubspaceClustering().fit(rows)
            records.append(
                {
                    "motions": count,
                    "wrong": 1 - matched_accuracy(truth, labels),
                    "of which outliers": np.mean(labels < 0),
                    "spectral": 1 - matched_accuracy(truth, spectral(rows, count)),
                    "number right": estimate.n_clusters_ == count,
                    "clear": estimate.clarity_ >= 0.5,
                    "clear and wrong": estimate.clarity_ >= 0.5 and estimate.n_clusters_ != count,
                }
            )
    print((100 * pd.DataFrame(records).groupby("motions").mean()).round(2).to_string())


def counts():
    """1 to 10 planted subspaces of 30 to 100 rows each."""
    rng = np.random.default_rng(7)
    records = []
    for seed in range(100):
        count = seed % 10 + 1
        shape = rng.choice([20, 50, 200]), rng.integers(1, 9)
        levels = rng.choice([0.01, 0.1, 0.3]), rng.choice([0, 0, 1, 3])
        X, y = unlabelled_subspaces(seed, rng.integers(30, 101, count), *shape, *levels)
        found = aw.SubspaceClustering().fit(X)
        records.append((count > 1, found.n_clusters_ == count, matched_accuracy(y, found.labels_)))
    table = pd.DataFrame(records, columns=["several", "number right", "rows right"])
    print((100 * table.groupby("several").mean()).round(1).to_string())


def strangers():
    """Five intents are left out of training. All other rejected rows make one further class."""
    X, y, train = real_data.queries("clinc150")
    records = []
    for seed in range(5):
        is_new = np.isin(y, np.random.default_rng(seed).choice(150, 5, replace=False))
        known = train & ~is_new & (y >= 0)
        classifier = aw.SubspaceClassifier().fit(X[known], y[known])
        rejected = ~known & (classifier.novelty_p_value(X) <= 0.05)
        for scope, chosen in {"in scope": rejected & (y >= 0), "all": rejected}.items():
            truth = np.where(is_new, y, -1)[chosen]
            found = {
                "anglewise": aw.SubspaceClustering().fit_predict(X[chosen]),
                "HDBSCAN": HDBSCAN().fit_predict(X[chosen]),
            }
            for name, labels in found.items():
                of_new = adjusted_rand_score(truth[truth >= 0], labels[truth >= 0])
                records.append((scope, name, adjusted_rand_score(truth, labels), of_new))
    table = pd.DataFrame(records, columns=["queries", "method", "rejected rows", "new intents"])
    print(table.groupby(["queries", "method"]).mean().round(2).to_string())


def speed():
    X = real_data.load("MNIST")[0]
    ours, estimating, peer = seconds(
        lambda: aw.SubspaceClustering(10).fit(X),
        lambda: aw.SubspaceClustering().fit(X),
        lambda: spectral(X, 10),
        repeats=2,
    )
    compare("2,000 × 256", ours, "spectral clustering", peer)
    compare("and the number estimated", estimating, "spectral clustering", peer)

    X, y = unlabelled_subspaces(0, [10_000] * 20, 384, rank=8, noise=0.5)
    X = X.astype(np.float32)
    clustering = aw.SubspaceClustering()
    ours, peer = seconds(
        lambda: clustering.fit(X), lambda: aw.SubspaceClassifier().fit(X, y), repeats=1
    )
    compare("200,000 × 384, the number estimated", ours, "a default fit", peer)
    right = matched_accuracy(y, clustering.labels_)
    print(f"{right:.2%} right; {peak_megabytes(lambda: clustering.fit(X)):.0f} MB beside the rows")


def pairs():
    rng = np.random.default_rng(0)
    for shape in [(50, 3), (400, 5), (1024, 9)]:
        bases = rng.normal(size=(78, *shape))
        ours, loop = seconds(
            lambda bases=bases: aw.geometry.pairwise_distances(bases),
            lambda bases=bases: [
                aw.geometry.chordal_distance(first, second)
                for k, first in enumerate(bases)
                for second in bases[:k]
            ],
            repeats=3,
        )
        compare(f"3,003 pairs of {shape[0]} × {shape[1]}", ours, "a loop", loop)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="sklearn")
    for part in (sets, motions, counts, strangers, speed, pairs):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            with unless_missing():
                part()
