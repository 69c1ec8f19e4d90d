"""The ensemble beside MiniRocket, on the suite's eight sets from the UCR archive.

It needs aeon, which holds other packages back. So install that in an environment of its own.
"""

import pandas as pd
from aeon.classification.convolution_based import MiniRocketClassifier

import anglewise as aw

from . import suite_data

records = []
for name in suite_data.UCR:
    for X, y, X_test, y_test in suite_data.splits(name):
        estimators = {
            "ensemble": aw.SubspaceEnsembleClassifier(preprocessing="spectra"),
            "MiniRocket": MiniRocketClassifier(random_state=0),
        }
        scores = {kind: one.fit(X, y).score(X_test, y_test) for kind, one in estimators.items()}
        records.append({"set": name, **scores})
table = 100 * pd.DataFrame(records).groupby("set", sort=False).mean()
table.loc["mean"] = table.mean()
print(table.round(1).to_string())
