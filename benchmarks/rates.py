"""Every stated rate against kinds of data, and the power that goes with it.

Usage: python -m benchmarks.rates [planted | real | ensemble | power ...] [--draws N]
"""

import argparse
from functools import partial

import numpy as np
import pandas as pd

import anglewise as aw
from tests import real_data

from . import rate_cells as cells

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", default=["planted", "real", "ensemble", "power"])
parser.add_argument("--draws", type=int, default=50)
ARGUMENTS = parser.parse_args()
CLASSIFIER, DETECTOR = aw.SubspaceClassifier, aw.SubspaceNoveltyDetector
# Cells that take long get fewer draws.
MOST_DRAWS = {
    "2 classes of 200": 20,
    "5 classes of 200": 20,
    "150 classes of 3": 5,
    "150 classes of 20": 5,
    "150 classes of 200": 1,
    "150 of 20, one 2× noisy": 20,
    "purées, halved": 20,
    **{f"{name}, halved": 10 for name in ("collagen", "digits", "Yale")},
    **{f"{name}, halved": 5 for name in ("COIL-20", "USPS", "gas", "ORL", "UMIST")},
    "Yale B, halved": 2,
}
ENSEMBLE_DRAWS = 8
table = {}


def measure(name, cell, *estimators):
    for estimator in estimators:
        kind = estimator.__name__.removeprefix("Subspace")
        most = ENSEMBLE_DRAWS if "Ensemble" in kind else MOST_DRAWS.get(name, ARGUMENTS.draws)
        table[name, kind] = found = cells.rates(estimator, cell, min(ARGUMENTS.draws, most))
        print(f"{name}, {kind}: {found.round(1).tolist()}", flush=True)


if "planted" in ARGUMENTS.parts:
    for name, cell in cells.PLANTED.items():
        # A detector has no partial_fit.
        measure(name, cell, CLASSIFIER, *([] if "update" in name else [DETECTOR]))
    for name, cell in cells.ONE_CLASS.items():
        measure(name, cell, DETECTOR)

if "real" in ARGUMENTS.parts:
    for name in real_data.at_hand(*cells.REAL_SETS):
        X, y = real_data.load(name)
        measure(f"{name}, halved", partial(cells.halved, X=X, labels=y), CLASSIFIER, DETECTOR)
        if name in ("purées", "gas", "meats"):
            for label in np.unique(y):
                own = partial(cells.halved, X=X[y == label], labels=y[y == label])
                measure(f"{name}, {label} alone", own, DETECTOR)

if "ensemble" in ARGUMENTS.parts:
    for name in ("one with 2× the noise", "heavy tails", "unnamed replicates"):
        measure(name, cells.PLANTED[name], aw.SubspaceEnsembleClassifier)

if table:
    print(pd.DataFrame(table).T.round(1).to_string(na_rep="–"))


def mismatch(classifier, X, y):
    found = aw.audit(classifier, X, y)
    shares = found.explanation
    return found.observed_error, shares.mismatch_share, shares.mismatch_low, shares.mismatch_high


if "power" in ARGUMENTS.parts:
    shares = {}
    for name, (training, field) in real_data.shifts().items():
        shares[name] = mismatch(CLASSIFIER().fit(*training), *field)
    draws = (cells.planted(seed, counts=(400,) * 10, fresh=20) for seed in range(10))
    found = [mismatch(CLASSIFIER().fit(*draw.batches[0]), draw.X, draw.y) for draw in draws]
    shares["no shift, planted"] = np.mean(found, axis=0)
    for name in real_data.at_hand("digits", "USPS", "purées", "gas"):
        X, y = real_data.load(name)
        orders = (np.random.default_rng(seed).permutation(len(y)) for seed in range(5))
        splits = (np.split(order, [-len(y) // 5]) for order in orders)
        found = [mismatch(CLASSIFIER().fit(X[a], y[a]), X[b], y[b]) for a, b in splits]
        shares[f"no shift, {name}"] = np.mean(found, axis=0)
    columns = ["error", "share called mismatch", "from", "to"]
    print((100 * pd.DataFrame(shares, index=columns).T).round().to_string())

    for n_outliers in (45, 90, 150):
        rng = np.random.default_rng(n_outliers)
        X = np.vstack([rng.normal(size=(150, 4)) @ rng.normal(size=(4, 60)) for _ in range(3)])
        X = np.vstack([X + 0.3 * rng.normal(size=X.shape), 2 * rng.normal(size=(n_outliers, 60))])
        n_found = np.count_nonzero(aw.screen(X).outliers >= 450)
        print(f"Scattered outliers among 450 planted rows: found {n_found} of {n_outliers}")
