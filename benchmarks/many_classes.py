"""1,000 classes × 768 features of rank 16, and 200,000 float32 rows, which take 614 MB."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import anglewise as aw

from .measure import compare, planted, run_alone, seconds

FITS = {
    "fit at given settings": "given.fit(X, y)",
    "fit at rank 16, the rest chosen": "aw.SubspaceClassifier(16).fit(X, y)",
    "fit with every default": "aw.SubspaceClassifier().fit(X, y)",
    "partial_fit in 20 blocks": (
        "[given.partial_fit(X[k : k + 10_000], y[k : k + 10_000]) "
        "for k in range(0, len(y), 10_000)][-1].model_"
    ),
}
PROGRAM = """
import sys, numpy as np, anglewise as aw
X, y = np.load(sys.argv[1]), np.load(sys.argv[2])
given = aw.SubspaceClassifier(16, center=True, whiten=True, shrinkage=0.3, standardize=False)
"""

X, y = planted(1000, 768, 16, noise=0.05).sample(200_000)
X = X.astype(np.float32)
with tempfile.TemporaryDirectory() as folder:
    files = Path(folder, "X.npy"), Path(folder, "y.npy")
    np.save(files[0], X)
    np.save(files[1], y)
    for name, statement in FITS.items():
        elapsed, peak = run_alone("-c", PROGRAM + statement, *files)
        print(f"{name}: {elapsed:.0f} s, {peak:.0f} MB with the rows", flush=True)

classifier = aw.SubspaceClassifier(16, center=True, whiten=False).fit(X, y)
for dtype in ("float32", "float64"):
    rows, stack = X[:10_000].astype(dtype), np.hstack(classifier.model_.bases).astype(dtype)
    ours, peer = seconds(partial(classifier.predict, rows), partial(np.matmul, rows, stack))
    compare(f"predict, {dtype}", ours, "bare product", peer)
