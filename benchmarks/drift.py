"""The drift alarm at the 1% level: on ten real shifts, and on held-out rows that have none."""

import numpy as np

import anglewise as aw
from tests import real_data

for name, (training, (X, y)) in real_data.shifts().items():
    classifier = aw.SubspaceClassifier().fit(*training)
    rise = classifier.cross_validation_.accuracy - classifier.score(X, y)
    p_value = aw.audit(classifier, X).drift_p_value
    print(f"{name:16} error up by {100 * rise:5.1f} points; p = {p_value:.1g}", flush=True)

alarms = {"all other rows": [], "50 rows": [], "skewed proportions": []}
for name, rows_per_class in real_data.TRAINING_ROWS.items():
    X, y = real_data.load(name)
    for seed in range(6):
        train, test = real_data.split(y, rows_per_class if seed % 2 else 5, seed)
        classifier = aw.SubspaceClassifier().fit(X[train], y[train])
        rng = np.random.default_rng(seed)
        favoured = np.isin(y[test], np.unique(y)[seed % 2 :: 3])
        skewed = test[favoured | (rng.random(len(test)) < 0.1)]
        for kind, rows in zip(alarms, [test, rng.permutation(test)[:50], skewed], strict=True):
            alarms[kind].append(aw.audit(classifier, X[rows]).drift_p_value < 0.01)
for kind, fired in alarms.items():
    print(f"no shift, {kind}: {sum(fired)} alarms in {len(fired)} (target: at most 3%)")
