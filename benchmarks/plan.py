"""The forecast from 12 labels a class, against the errors that 24 and 48 really give."""

import numpy as np
import pandas as pd

import anglewise as aw
from tests import real_data

from .measure import compare, seconds

records = []
for name, n_seeds in [("digits", 5), ("COIL-20", 3), ("USPS", 5), ("Yale B", 2)]:
    X, y = real_data.load(name)
    for seed in range(n_seeds):
        pilot, _ = real_data.split(y, 12, seed)
        plan = aw.plan_labels(X[pilot], y[pilot])
        for size in (24, 48):
            train, test = real_data.split(y, size, seed)
            error = 1 - aw.SubspaceClassifier().fit(X[train], y[train]).score(X[test], y[test])
            estimate, low, high = plan.forecast(size)
            records.append(
                [name, size, error, estimate, abs(estimate - error), low <= error <= high]
            )
table = pd.DataFrame(records, columns=["set", "size", "error", "forecast", "miss", "covered"])
means = 100 * table.groupby(["set", "size"], sort=False).mean()
print(means.round(1).to_string())
print(f"mean miss: {means['miss'].mean():.1f} points")
print(f"90% intervals that cover: {np.mean(table['covered']):.0%}")

X, y = real_data.load("COIL-20")
pilot, _ = real_data.split(y, 12, 0)
tasks = aw.plan_labels, aw.SubspaceClassifier().fit
ours, peer = seconds(*(lambda task=task: task(X[pilot], y[pilot]) for task in tasks), repeats=1)
compare("plan on COIL-20", ours, "default fit", peer)
