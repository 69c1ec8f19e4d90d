"""The audit: how well it ranks pairs, and what it costs.

Usage: python -m benchmarks.audit [ranking | cost]
"""

import sys
from functools import partial

import numpy as np
from sklearn.metrics import confusion_matrix

import anglewise as aw
from tests import real_data

from .measure import compare, peak_megabytes, planted, seconds


def share_in_top_tenth(risk: np.ndarray, errors: np.ndarray) -> float:
    """Ties are broken at random, and averaged over."""
    pairs, rng = ~np.eye(len(risk), dtype=bool), np.random.default_rng(0)
    orders = (np.lexsort((rng.random(pairs.sum()), -risk[pairs])) for _ in range(50))
    top = np.mean([errors[pairs][order[: round(len(order) / 10)]].sum() for order in orders])
    return 100 * top / errors[pairs].sum()


if "cost" not in sys.argv:
    leads = []
    for name in ("digits", "COIL-20", "USPS"):
        (X, y), shares = real_data.load(name), []
        for seed in range(10):
            train, rest = real_data.split(y, real_data.TRAINING_ROWS[name], seed)
            field, later = (rest[part] for part in real_data.split(y[rest], 10, seed))
            classifier = aw.SubspaceClassifier().fit(X[train], y[train])
            found = aw.audit(classifier, X[field], y[field])
            errors = confusion_matrix(y[later], classifier.predict(X[later]))
            shares.append(
                [share_in_top_tenth(r, errors) for r in (found.pair_risk, found.confusions)]
            )
        theory, counting = np.mean(shares, axis=0)
        leads.append(theory - counting)
        print(
            f"{name}: {theory:.0f}% of later errors in the top tenth; by counting {counting:.0f}%"
        )
    print(f"mean lead: {np.mean(leads):.1f} points")

if "ranking" not in sys.argv:
    for n_classes, n_rows in [(100, 5000), (1000, 20_000)]:
        true = planted(n_classes, 768, 16, noise=0.02)
        classifier, field = aw.SubspaceClassifier(), true.sample(n_rows, 1)
        tasks = partial(classifier.fit, *true.sample(n_rows)), partial(aw.audit, classifier, *field)
        peer, ours = seconds(*tasks, repeats=1)
        what = f"audit of {n_classes:,} classes, {peak_megabytes(tasks[1]):.0f} MB"
        compare(what, ours, "default fit", peer)
