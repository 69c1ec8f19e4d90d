"""Ten columns against RFE; the printed accuracy on noise; and importances of planted bands.

Usage: python -m benchmarks.selection [ten_columns | noise | bands]
"""

import sys
import time
import warnings

import numpy as np
import pandas as pd
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

import anglewise as aw
from tests import real_data

from . import suite_data

TRAINING_ROWS = {"meats": 10, "purées": 50, "collagen": 30, "gas": 20, "digits": 30, "USPS": 60}


def splits():
    for name in real_data.at_hand(*TRAINING_ROWS):
        X, y = real_data.load(name)
        for seed in range(2):
            train, test = real_data.split(y, TRAINING_ROWS[name], seed)
            yield name, X[train], y[train], X[test], y[test]
    for name in ("Beef", "Ham", "OliveOil", "Wine", "MTBLS404", "lymphoma"):
        for split in suite_data.splits(name):
            yield name, *split


def ten_columns():
    """RFE drops a twentieth of the columns in each step, which is far quicker than its default."""
    selectors = {
        "anglewise": aw.FeatureSelector(10),
        "RFE": RFE(LogisticRegression(max_iter=1000), n_features_to_select=10, step=0.05),
    }
    records = []
    for name, X, y, X_test, y_test in splits():
        record = {"set": name}
        for method, selector in selectors.items():
            rows = StandardScaler().fit_transform(X) if method == "RFE" else X
            start = time.perf_counter()
            chosen = selector.fit(rows, y).get_support()
            record[f"{method}, s"] = time.perf_counter() - start
            classifier = aw.SubspaceClassifier().fit(X[:, chosen], y)
            record[method] = 100 * classifier.score(X_test[:, chosen], y_test)
        records.append(record)
    table = pd.DataFrame(records).groupby("set", sort=False).mean()
    table.loc["mean"] = table.mean()
    print(table.round(2).to_string())


def noise():
    for n_rows, n_features in [(40, 200), (60, 50), (100, 300)]:
        printed = []
        for seed in range(40):
            X = np.random.default_rng(seed).normal(size=(n_rows, n_features))
            classifier = aw.SubspaceClassifier(transformer=aw.FeatureSelector(5))
            printed.append(classifier.fit(X, np.arange(n_rows) % 2).cross_validation_.accuracy)
        print(f"{n_rows} × {n_features} of pure noise: {np.mean(printed):.1%} printed")


def bands():
    """Two of three classes, of 20 rows each, get a peak: in made-up spectra, and in real ones."""
    purees, labels = real_data.load("purées")
    strawberries = purees[labels == "Strawberry"]
    axis = np.arange(purees.shape[1])
    y = np.arange(60) % 3
    broad = np.cos(np.outer(np.arange(5), axis) * np.pi / len(axis))
    for kind in ("made-up, faint", "made-up", "strawberries"):
        found = []
        for seed in range(40):
            rng = np.random.default_rng(seed)
            if kind != "strawberries":
                X = 10 * rng.normal(size=(60, 5)) @ broad + rng.normal(size=(60, len(axis)))
                height = 3 if kind == "made-up" else 2
            else:
                X = rng.permutation(strawberries)[:60]
                height = X.std(axis=0).mean()
            centres = rng.choice(np.arange(15, len(axis) - 15, 20), 2, replace=False)
            peaks = height * np.exp(-0.5 * ((axis - centres[:, None]) / 2) ** 2)
            X = X + np.vstack([0 * axis, peaks])[y]
            first = np.argsort(-aw.SubspaceClassifier().fit(X, y).feature_importances_)[:6]
            is_near = abs(first[:, None] - centres) <= 5
            found.append(is_near.any(axis=0).all() and is_near.any(axis=1).all())
        print(f"{kind}: the six most important columns are in both peaks in {np.mean(found):.0%}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in (ten_columns, noise, bands):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
