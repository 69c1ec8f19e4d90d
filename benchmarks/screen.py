"""`screen`: wrong labels beside cleanlab, what it lists in untouched data, and what it costs.

Usage: python -m benchmarks.screen [labels | clean | cost]
"""

import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
from cleanlab.filter import find_label_issues
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import anglewise as aw
from tests import real_data, spoilt

from . import suite_data
from .measure import compare, peak_megabytes, planted, seconds

PARTS = sys.argv[1:] or ["labels", "clean", "cost"]
warnings.filterwarnings("ignore", module="sklearn")


def load(name: str) -> tuple[np.ndarray, np.ndarray]:
    return real_data.queries(name)[:2] if name == "banking77" else real_data.load(name)


def by_cleanlab(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    peer = make_pipeline(StandardScaler(), LogisticRegression(max_iter=300))
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    probabilities = cross_val_predict(peer, X, y, cv=folds, method="predict_proba")
    return np.flatnonzero(find_label_issues(y, probabilities, n_jobs=1))


if "labels" in PARTS:
    scores = {}
    for name in real_data.at_hand("digits", "USPS", "COIL-20", "collagen", "banking77"):
        X, y = load(name)
        runs = (spoilt.with_wrong_labels(y, 0.1, seed) for seed in (1, 2))
        scores[name] = np.mean(
            [
                [
                    spoilt.f1(found, changed)
                    for found in (aw.screen(X, y).suspect_labels, by_cleanlab(X, y))
                ]
                for y, changed in runs
            ],
            axis=0,
        )
    table = pd.DataFrame(scores, index=["anglewise", "cleanlab"]).T
    table.loc["mean"] = table.mean()
    print("F1 of the list, with a tenth of the labels changed", table.round(3), sep="\n")

if "clean" in PARTS:
    names = real_data.at_hand(*real_data.TRAINING_ROWS, "collagen")
    sets = {name: partial(load, name) for name in names}
    sets |= {name: partial(suite_data.load, name) for name in suite_data.NAMES}
    shares = {}
    for name, loader in sets.items():
        X, y = loader()[:2]
        found = aw.screen(X, y)
        counts = found.outliers, aw.screen(X).outliers, found.suspect_labels
        shares[name] = [100 * len(rows) / len(X) for rows in counts] + [
            100 - 100 * found.accuracy.value
        ]
    columns = ["outliers", "without labels", "suspect labels", "out-of-fold errors"]
    table = pd.DataFrame(shares, index=columns).T
    table.loc["mean"], table.loc["most"] = table.mean(), table.max()
    print("Per cent of the rows of untouched sets", table.round(1).to_string(), sep="\n")

if "cost" in PARTS:
    sets = {name: load(name) for name in real_data.at_hand("digits", "meats", "USPS", "banking77")}
    sets["200,000 × 256, planted"] = planted(20, 256, 8, noise=0.02).sample(200_000)
    for name, (X, y) in sets.items():
        tasks = partial(aw.screen, X, y), partial(aw.SubspaceClassifier().fit, X, y)
        ours, peer = seconds(*tasks, repeats=2)
        compare(f"{name}, in {peak_megabytes(tasks[0]):.0f} MB", ours, "default fit", peer)
