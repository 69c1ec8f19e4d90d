"""Exported graphs against Python on the real sets, and prediction with 150 classes in float32."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import pandas as pd

import anglewise as aw
from tests import real_data

from .measure import compare, many_times, planted, seconds


def exported(estimator: Any, X: np.ndarray) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        aw.export_onnx(estimator, path := Path(folder, "model.onnx"))
        session, size = onnxruntime.InferenceSession(path), path.stat().st_size
    X, model = X.astype(np.float32), estimator.model_
    labels, probabilities = session.run(None, {"X": X})
    ours, python = seconds(
        many_times(session.run, None, {"X": X[:1]}), many_times(estimator.predict_proba, X[:1])
    )
    n_weights = len(model.classes) * (model.ranks.max() + model.centered) * model.n_features
    return {
        "labels equal, %": 100 * np.mean(labels == estimator.predict(X)),
        "probability gap": abs(probabilities - estimator.predict_proba(X)).max(),
        "one row, × faster": python / ours,
        "size over weights": np.nan if hasattr(estimator, "members_") else size / (4 * n_weights),
    }


def against_the_product(name: str, classifier: Any, X: np.ndarray) -> None:
    model = classifier.model_
    stack = np.hstack([*model.bases, *[model.means.T] * model.centered]).astype(np.float32)
    X = np.resize(X.astype(np.float32), (100_000, X.shape[1]))
    for method in (classifier.predict, classifier.predict_proba):
        ours, peer = seconds(partial(method, X), partial(np.matmul, X, stack), repeats=9)
        compare(f"{method.__name__}, {name}, rank {classifier.rank_}", ours, "bare product", peer)


X, y = planted(150, 384, 8, noise=0.05).sample(15_000)
against_the_product("planted", aw.SubspaceClassifier(8, center=True).fit(X, y), X)
records = {}
for name in real_data.at_hand("clinc150"):
    X, y, training = real_data.queries(name)
    classifier = aw.SubspaceClassifier().fit(X[training], y[training])
    against_the_product(name, classifier, X[~training])
    records[name, "one model"] = exported(classifier, X[~training])
for name, rows_per_class, X, y in real_data.accuracy_sets():
    train, test = real_data.split(y, rows_per_class, 0)
    kinds = {"one model": aw.SubspaceClassifier(), "ensemble": aw.SubspaceEnsembleClassifier()}
    for kind, estimator in kinds.items():
        records[name, kind] = exported(estimator.fit(X[train], y[train]), X[test])
print(pd.DataFrame(records).T.to_string(float_format="{:.3g}".format))
