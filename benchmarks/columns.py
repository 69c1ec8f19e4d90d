"""Whether `explain` and the audit name the columns that were changed, and what `explain` costs.

Usage: python -m benchmarks.columns [peaks | moved | unchanged | cost]
"""

import sys
from functools import partial

import numpy as np

import anglewise as aw
from tests import real_data, spoilt

from .measure import compare, peak_megabytes, planted, seconds

PARTS = sys.argv[1:] or ["peaks", "moved", "unchanged", "cost"]
# A column is in the peak where that has at least a sixteenth of its height.
REACH = spoilt.PEAK_WIDTH

if "peaks" in PARTS:
    for name in ("meats", "purées", "collagen"):
        (X, y), hits, named = real_data.load(name), [], []
        for seed in range(3):
            rng = np.random.default_rng(seed)
            train, test = np.array_split(rng.permutation(len(X)), 2)
            classifier = aw.SubspaceClassifier().fit(X[train], y[train])
            places = rng.integers(REACH, X.shape[1] - REACH, len(test))
            found = aw.explain(classifier, X[test] + spoilt.peaks(X, places))
            usual = np.array([found.usual_deviations(row) for row in range(len(test))])
            hits += list(abs(abs(found.residuals / usual).argmax(axis=1) - places) <= REACH)
            for place in places[:4]:
                field = X[test] + spoilt.peaks(X, place)
                first = (
                    aw.audit(classifier, field, labels).changed_features[:10]
                    for labels in (y[test], None)
                )
                named.append([np.sum(abs(features - place) <= REACH) for features in first])
        print(
            f"{name}: the most unusual residual is in the peak for {np.mean(hits):.0%} of the "
            "rows; of the audit's first ten columns, with and without labels, "
            f"{np.mean(named, 0).round(1)} are, and at least {np.min(named, 0)}"
        )
    training, (X, y) = real_data.olive_oils()
    classifier = aw.SubspaceClassifier().fit(*training)
    for labels in (y, None):
        audits = (aw.audit(classifier, X * (1 + 0.2 * unit), labels) for unit in np.eye(7))
        named = [found.changed_features.tolist() for found in audits]
        print(
            f"olive oils, each column × 1.2, {'without' if labels is None else 'with'} labels:",
            named,
        )

if "moved" in PARTS:
    (X, y), rng, named = real_data.load("gas"), np.random.default_rng(0), []
    train, test = np.array_split(rng.permutation(len(y))[:1200], 2)
    classifier = aw.SubspaceClassifier().fit(X[train], y[train])
    for column in rng.permutation(X.shape[1])[:5]:
        field = X[test] + 4 * X[:, column].std() * (np.arange(X.shape[1]) == column)
        found = aw.audit(classifier, field).changed_features
        named.append([int(column in found), int(np.sum(found != column))])
    print("gas, a column moved by four deviations, no labels: it is named, and others are:", named)

if "unchanged" in PARTS:
    alarms = []
    for _, rows_per_class, X, y in real_data.accuracy_sets():
        for seed in range(10, 16):
            train, test = real_data.split(y, rows_per_class, seed)
            classifier = aw.SubspaceClassifier().fit(X[train], y[train])
            rng = np.random.default_rng(seed)
            skewed = test[np.isin(y[test], np.unique(y)[seed % 2 :: 3])]
            rows = [test, rng.permutation(test)[:50], skewed][seed % 3]
            audits = (aw.audit(classifier, X[rows], labels) for labels in (y[rows], None))
            alarms.append([found.changed_features.size > 0 for found in audits])
    print(f"Of {len(alarms)} audits of no change, with and without labels, these name a column:")
    print(np.sum(alarms, axis=0))

if "cost" in PARTS:
    sets = {name: real_data.load(name) for name in ("digits", "purées", "USPS", "Yale B")}
    sets |= {name: real_data.queries(name)[:2] for name in real_data.at_hand("banking77")}
    sets["planted"] = planted(20, 768, 16, noise=0.02).sample(20_000)
    for name, (X, y) in sets.items():
        classifier = aw.SubspaceClassifier().fit(X[:4000:2], y[:4000:2])
        tasks = partial(aw.explain, classifier, X), partial(classifier.predict_proba, X)
        ours, peer = seconds(*tasks)
        spare = peak_megabytes(tasks[0]) - 2 * 8 * X.size / 1e6
        compare(f"{name}, in {spare:.0f} MB beside its results", ours, "predict_proba", peer)
