"""The accuracy that a default fit prints for pure noise in two classes, over 200 fits a shape."""

import numpy as np
from joblib import Parallel, delayed

import anglewise as aw


def printed(n_rows: int, n_features: int, seed: int) -> tuple[float, bool]:
    """The accuracy, and whether its interval lies above chance."""
    X, new = np.random.default_rng([seed, n_rows, n_features]).normal(size=(2, n_rows, n_features))
    error = aw.audit(aw.SubspaceClassifier().fit(X, np.arange(n_rows) % 2), new).cross_validated
    return 1 - error.value, error.high < 0.5


for shape in [(30, 200), (40, 10), (60, 50), (100, 300)]:
    accuracy, above = np.mean(Parallel(-1)(delayed(printed)(*shape, k) for k in range(200)), axis=0)
    print(
        f"{shape[0]} × {shape[1]}: {accuracy:.1%}; interval above chance in {above:.1%}", flush=True
    )
