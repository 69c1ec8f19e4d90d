"""Default accuracy on the 19 sets of the suite, and the time of a default fit on clinc150."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis as QDA

import anglewise as aw
from tests.real_data import DATA

from . import suite_data
from .measure import compare, seconds

records = []
for name in suite_data.NAMES:
    for X, y, X_test, y_test in suite_data.splits(name):
        classifier = aw.SubspaceClassifier().fit(X, y)
        records.append([name, classifier.score(X_test, y_test)])
table = 100 * pd.DataFrame(records, columns=["set", "accuracy"]).groupby("set", sort=False).mean()
table.loc["mean"] = table.mean()
print(table.round(2).to_string())

queries = np.load(DATA / "embeddings/clinc150.npz")
X, y = queries["X"][queries["train"]].astype(np.float32), queries["y"][queries["train"]]
default, shrunk = aw.SubspaceClassifier(), QDA(solver="eigen", shrinkage="auto", tol=0)
ours, peer = seconds(partial(default.fit, X, y), partial(shrunk.fit, X, y), repeats=3)
compare("default fit on clinc150", ours, "QDA with shrinkage", peer, "none")
