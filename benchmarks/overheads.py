"""What surrounds the matrix product: rejection, the commands and the default fit."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
from sklearn.linear_model import LogisticRegression

import anglewise as aw
from tests import real_data

from .measure import compare, many_times, planted, seconds

PREDICTING = """
import sys, numpy, anglewise
anglewise.load(sys.argv[1]).predict_proba(numpy.load(sys.argv[2]))
"""


def python(*arguments: object) -> None:
    subprocess.run([sys.executable, *map(str, arguments)], capture_output=True)


def rejection(name: str, classifier: aw.SubspaceClassifier, X: np.ndarray, folder: Path) -> None:
    print(f"{name}: {classifier.model_}")
    for dtype in ("float32", "float64"):
        rows = np.resize(X.astype(dtype), (50_000, X.shape[1]))
        tasks = partial(classifier.novelty_p_value, rows), partial(classifier.predict_proba, rows)
        ours, peer = seconds(*tasks)
        compare(f"  novelty_p_value, {dtype}", ours, "predict_proba", peer)
    tasks = []
    for novelty in (True, False):
        aw.export_onnx(classifier, folder / "model.onnx", novelty=novelty)
        session = onnxruntime.InferenceSession(folder / "model.onnx")
        tasks.append(many_times(session.run, None, {"X": X[:1].astype(np.float32)}))
    ours, peer = seconds(*tasks, repeats=15)
    compare("  one row at a time in onnxruntime, with the p-value", ours, "without", peer)


def commands(classifier: aw.SubspaceClassifier, X: np.ndarray, folder: Path) -> None:
    model = folder / "model.npz"
    many = folder / "many.npy"
    aw.save(classifier, model)
    np.save(many, np.resize(X.astype(np.float32), (500_000, X.shape[1])))
    ours, process, calls = seconds(
        partial(python, "-m", "anglewise", "predict", model, many, "-o", folder / "out.csv"),
        partial(python, "-c", PREDICTING, model, many),
        lambda: classifier.predict_proba(np.load(many)),
        repeats=3,
    )
    compare("predict on 500,000 rows", ours, "a script that calls predict_proba", process)
    compare("predict on 500,000 rows", ours, "only numpy.load and predict_proba", calls)


def verifying(folder: Path) -> None:
    X, y = planted(3, 1000, 3, noise=0.05).sample(150)
    model = folder / "lab.npz"
    aw.save(aw.SubspaceClassifier().fit(X, y), model)
    np.savetxt(folder / "scan.csv", X[:1], delimiter=",")
    ours, peer = seconds(
        partial(python, "-m", "anglewise", "verify", model, folder / "scan.csv", "--expect", y[0]),
        partial(python, "-c", "import sklearn, pandas"),
        repeats=9,
    )
    compare("verify on one file", ours, "importing scikit-learn and pandas", peer)


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    verifying(folder)

    # Noise that is far from isotropic makes the default pick whitening.
    X, y = planted(26, 617, 8, noise=0.05).sample(6240)
    mixing = np.linalg.qr(np.random.default_rng(1).normal(size=(617, 617)))[0]
    X = X @ (mixing * np.geomspace(1, 10, 617)) @ mixing.T
    rejection("planted", aw.SubspaceClassifier().fit(X, y), X, folder)

    if real_data.at_hand("clinc150"):
        X, y, training = real_data.queries("clinc150")
        classifier = aw.SubspaceClassifier()
        fits = (
            partial(one.fit, X[training], y[training])
            for one in (classifier, LogisticRegression(max_iter=1000))
        )
        ours, peer = seconds(*fits, repeats=3)
        compare("default fit on clinc150", ours, "one logistic regression", peer)
        rejection("clinc150", classifier, X[~training], folder)
        commands(classifier, X[~training], folder)
