"""Fit and predict against scikit-learn: 20,000 rows × 768 features, 20 classes of rank 16."""

import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis as QDA

import anglewise as aw

from .measure import compare, peak_megabytes, planted, seconds

X, y = planted(20, 768, 16, noise=0.05).sample(20_000)
plain = aw.SubspaceClassifier(16, center=True, whiten=False)
whitened = aw.SubspaceClassifier(16, center=True, whiten=True).fit(X, y)


def fit_pcas() -> list[PCA]:
    return [PCA(16, random_state=0).fit(X[y == label]) for label in np.unique(y)]


ours, peer = seconds(partial(plain.fit, X, y), fit_pcas, repeats=3)
compare("fit at given settings", ours, "per-class PCA", peer)

# Noise that is far from isotropic makes the default pick whitening, its slowest path.
mixing = np.linalg.qr(np.random.default_rng(1).normal(size=(768, 768)))[0]
coloured = X @ (mixing * np.geomspace(1, 30, 768)) @ mixing.T
for name, rows in [("isotropic", X), ("coloured", coloured)]:
    default, shrunk = aw.SubspaceClassifier(), QDA(solver="eigen", shrinkage="auto", tol=0)
    ours, peer = seconds(partial(default.fit, rows, y), partial(shrunk.fit, rows, y), repeats=3)
    what = f"default fit, {name} noise (whiten_={default.whiten_})"
    compare(what, ours, "QDA with shrinkage", peer)

pcas, qda = fit_pcas(), QDA().fit(X, y)
ours, by_qda, by_pca = seconds(
    partial(plain.predict, X),
    partial(qda.predict, X),
    lambda: np.argmax([pca.score_samples(X) for pca in pcas], axis=0),
    repeats=2,
)
compare("predict", ours, "QDA", by_qda)
compare("predict", ours, "PCA.score_samples", by_pca)

for classifier in (plain, whitened):
    for dtype in ("float64", "float32"):
        rows, stack = X.astype(dtype), np.hstack(classifier.model_.bases).astype(dtype)
        tasks = partial(classifier.predict, rows), partial(np.matmul, rows, stack)
        ours, peer = seconds(*tasks, repeats=15)
        what = f"predict, {dtype}, whiten={classifier.whiten}"
        compare(what, ours, "bare product", peer)

for copies in (1, 10):
    rows = np.tile(X, (copies, 1))
    peak = peak_megabytes(partial(whitened.predict, rows))
    print(f"memory of predict, {len(rows):,} rows: {peak:.0f} MB with output")

command = [Path(sys.executable).with_name("anglewise"), "--help"]
(elapsed,) = seconds(partial(subprocess.run, command, capture_output=True, check=True))
print(f"anglewise --help: {elapsed:.2f} s")
