"""The drift alarm at the 1% level: on ten real shifts, on none, and on a minority of strangers."""

from itertools import product

import numpy as np
import pandas as pd

import anglewise as aw
from tests import real_data
from tests.planted import random_model

for name, (training, (X, y)) in real_data.shifts().items():
    classifier = aw.SubspaceClassifier().fit(*training)
    rise = classifier.cross_validation_.accuracy - classifier.score(X, y)
    p_value = aw.audit(classifier, X).drift_p_value
    print(f"{name:16} error up by {100 * rise:5.1f} points; p = {p_value:.1g}", flush=True)

alarms = {"all other rows": [], "50 rows": [], "skewed proportions": []}
for _, rows_per_class, X, y in real_data.accuracy_sets():
    for seed in range(6):
        train, test = real_data.split(y, rows_per_class if seed % 2 else 5, seed)
        classifier = aw.SubspaceClassifier().fit(X[train], y[train])
        rng = np.random.default_rng(seed)
        favoured = np.isin(y[test], np.unique(y)[seed % 2 :: 3])
        skewed = test[favoured | (rng.random(len(test)) < 0.1)]
        for kind, rows in zip(alarms, [test, rng.permutation(test)[:50], skewed], strict=True):
            alarms[kind].append(aw.audit(classifier, X[rows]).drift_p_value < 0.01)
for kind, fired in alarms.items():
    print(f"no shift, {kind}: {sum(fired)} alarms in {len(fired)}")

# One class is left out of training, and makes up a tenth of the field. A run counts if the
# detector catches half of that class's rows.
records = []
for name in real_data.at_hand("digits", "USPS", "COIL-20", "Yale B", "collagen", "gas"):
    X, y = real_data.load(name)
    for rows_per_class, seed in product((30, 100), range(24)):
        rng, foreign = np.random.default_rng(seed), y == np.unique(y)[seed % len(np.unique(y))]
        known, labels = X[~foreign], y[~foreign]
        train, test = real_data.split(labels, rows_per_class, seed)
        if len(test) < 450:
            continue
        strangers = rng.permutation(X[foreign])[:50]
        detector = aw.SubspaceNoveltyDetector().fit(known[train], labels[train])
        if len(strangers) == 50 and detector.predict(strangers).mean() <= 0:
            classifier = aw.SubspaceClassifier().fit(known[train], labels[train])
            field = np.vstack([known[rng.permutation(test)[:450]], strangers])
            fired = [aw.audit(one, field).drift.alarm for one in (classifier, detector)]
            records.append([rows_per_class, name, *fired])
table = pd.DataFrame(records, columns=["rows a class", "set", "classifier", "detector"])
runs = pd.concat([table, table.assign(set="all")]).groupby(["rows a class", "set"], sort=False)
print("Share of alarms when a tenth of 500 rows are of a new class")
print(runs.mean().round(2).assign(runs=runs.size()).sort_index())

fired = []
for seed in range(40):
    true = random_model(seed, [2] * 20, n_features=30, means=1).replace(priors=None)
    classifier = aw.SubspaceClassifier().fit(*true.sample(800))
    X, y = true.sample(800, 1)
    fired.append(aw.audit(classifier, X + 0.4 * (y == 7)[:, None]).drift.alarm)
print(f"One planted class of 20 moves a little: {sum(fired)} alarms in {len(fired)}")
