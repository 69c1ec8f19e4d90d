"""The size of model files beside that of their training rows, and what saving changes."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import anglewise as aw
from tests import real_data

from . import suite_data
from .measure import planted, seconds


def cases() -> Iterator[tuple[str, object, np.ndarray, np.ndarray, np.ndarray]]:
    """A name, an estimator, its training rows and labels, and fresh rows."""
    for name in real_data.at_hand("clinc150"):
        X, y, training = real_data.queries(name)
        yield name, aw.SubspaceClassifier(), X[training], y[training], X[~training]
    X, y = planted(5, 5000, 8, noise=0.01).sample(1500)
    yield "planted, whitened", aw.SubspaceClassifier(whiten=True), X[:500], y[:500], X[500:]
    for name, rows_per_class, X, y in real_data.accuracy_sets():
        train, test = real_data.split(y, rows_per_class, 0)
        for estimator in (aw.SubspaceClassifier(), aw.SubspaceEnsembleClassifier()):
            yield name, estimator, X[train], y[train], X[test]
    X, y, fresh, _ = next(suite_data.splits("Vowel"))
    yield "Vowel", aw.SubspaceEnsembleClassifier(), X, y, fresh


records = {}
with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "model.npz")
    for name, estimator, X, y, fresh in cases():
        aw.save(estimator.fit(X, y), path)
        loaded = aw.load(path)
        gaps = loaded.predict_proba(fresh) - estimator.predict_proba(fresh)
        records["ensemble" if hasattr(estimator, "members_") else "one model", name] = {
            "rows, MB": X.nbytes / 1e6,
            "file, MB": path.stat().st_size / 1e6,
            "labels changed": np.count_nonzero(loaded.predict(fresh) != estimator.predict(fresh)),
            "probability gap": np.abs(gaps).max(),
            "load, s": seconds(partial(aw.load, path), repeats=2)[0],
        }
print(pd.DataFrame(records).T.sort_index().to_string(float_format="{:.3g}".format))
