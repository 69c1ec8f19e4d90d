"""Default accuracy on the 19 sets of the suite, and the time of a default fit on clinc150."""

from functools import partial

import pandas as pd
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis as QDA

import anglewise as aw
from tests import real_data

from . import suite_data
from .measure import compare, seconds

records = []
for name in suite_data.NAMES:
    splits = list(suite_data.splits(name))
    for number, (X, y, X_test, y_test) in enumerate(splits):
        classifier = aw.SubspaceClassifier().fit(X, y)
        accuracy = classifier.score(X_test, y_test)
        # A publisher's test rows may differ from its training rows, which no fold can know.
        reshuffled = len(splits) > 1 and (number or name not in suite_data.UCR)
        flattery = classifier.cross_validation_.accuracy - accuracy if reshuffled else None
        records.append([name, accuracy, flattery])
table = pd.DataFrame(records, columns=["set", "accuracy", "printed less held-out"])
table = 100 * table.groupby("set", sort=False).mean()
table.loc["mean"] = table.mean()
print(table.round(2).to_string())

if real_data.at_hand("clinc150"):
    X, y, training = real_data.queries("clinc150")
    X, y = X[training], y[training]
    default, shrunk = aw.SubspaceClassifier(), QDA(solver="eigen", shrinkage="auto", tol=0)
    ours, peer = seconds(partial(default.fit, X, y), partial(shrunk.fit, X, y), repeats=3)
    compare("default fit on clinc150", ours, "QDA with shrinkage", peer)
