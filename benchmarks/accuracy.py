"""Default accuracy and calibration on ten real sets, beside five scikit-learn classifiers.

Usage: python -m benchmarks.accuracy [SEED ...]
"""

import sys
import warnings

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import anglewise as aw
from tests import real_data

PEERS = {
    "1-NN": KNeighborsClassifier(1),
    "SVC": make_pipeline(StandardScaler(), SVC(C=10)),
    "LDA": LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"),
    "QDA": QuadraticDiscriminantAnalysis(solver="eigen", shrinkage="auto", tol=0),
    "logistic": make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
}


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """Expected calibration error of the top probability, over ten bins of equal width."""
    bins = np.minimum((10 * confidence).astype(int), 9)
    return np.abs(np.bincount(bins, confidence - right)).sum() / len(right)


warnings.filterwarnings("ignore", module="sklearn")
records = []
for name, rows_per_class, X, y in real_data.accuracy_sets():
    for seed in [int(argument) for argument in sys.argv[1:]] or [0, 1]:
        train, test = real_data.split(y, rows_per_class, seed)
        ours = aw.SubspaceClassifier().fit(X[train], y[train])
        right = ours.predict(X[test]) == y[test]
        record = {
            k: peer.fit(X[train], y[train]).score(X[test], y[test]) for k, peer in PEERS.items()
        }
        record["anglewise"] = right.mean()
        record["own estimate"] = ours.cross_validation_.accuracy
        record["calibration"] = calibration_error(ours.predict_proba(X[test]).max(axis=1), right)
        records.append(record | {"set": name})

table = 100 * pd.DataFrame(records).groupby("set", sort=False).mean()
table.insert(len(PEERS), "best peer", table[list(PEERS)].max(axis=1))
table.loc["mean"] = table.mean()
print(table.round(1).to_string())
