"""The accuracy that a default fit prints for pure noise in two classes.

Usage: python -m benchmarks.noise [ensemble]
"""

import sys

import numpy as np
from joblib import Parallel, delayed

import anglewise as aw


def printed(kind: type, n_rows: int, n_features: int, seed: int) -> tuple[float, bool]:
    """The accuracy, and whether its interval lies above chance."""
    X, new = np.random.default_rng([seed, n_rows, n_features]).normal(size=(2, n_rows, n_features))
    error = aw.audit(kind().fit(X, np.arange(n_rows) % 2), new).cross_validated
    return 1 - error.value, error.high < 0.5


kind, n_fits = (aw.SubspaceEnsembleClassifier, 50) if sys.argv[1:] else (aw.SubspaceClassifier, 200)
for shape in [(30, 200), (40, 10), (60, 50), (100, 300)]:
    results = Parallel(-1)(delayed(printed)(kind, *shape, seed) for seed in range(n_fits))
    accuracy, above = np.mean(results, axis=0)
    print(
        f"{shape[0]} × {shape[1]}: {accuracy:.1%}; interval above chance in {above:.1%}", flush=True
    )
