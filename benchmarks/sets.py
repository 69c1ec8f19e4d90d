"""Conformal sets at 5% on the ten real sets, beside MAPIE's around logistic regression."""

import warnings

import numpy as np
import pandas as pd
from mapie.classification import CrossConformalClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import anglewise as aw
from tests import real_data

warnings.filterwarnings("ignore", module="sklearn|mapie")
records = []
for name, rows_per_class, X, y in real_data.accuracy_sets():
    y = np.unique(y, return_inverse=True)[1]
    for seed in (0, 1):
        train, test = real_data.split(y, rows_per_class, seed)
        logistic = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
        peer = CrossConformalClassifier(logistic, 0.95, "lac", cv=5, random_state=0)
        theirs = peer.fit_conformalize(X[train], y[train]).predict_set(X[test])[1][:, :, 0]
        ours = aw.SubspaceClassifier().fit(X[train], y[train]).predict_set(X[test])
        covered = [100 * sets[np.arange(len(test)), y[test]].mean() for sets in (ours, theirs)]
        records.append([name, *covered, ours.sum(axis=1).mean(), theirs.sum(axis=1).mean()])

columns = ["set", "covered", "by MAPIE", "size", "MAPIE's size"]
table = pd.DataFrame(records, columns=columns).groupby("set", sort=False).mean()
table.loc["mean"] = table.mean()
print(table.round(2).to_string())
