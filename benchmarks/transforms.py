"""TRAIT: its gain for the nearest subspace of rank 9, its speed, and its memory."""

import warnings
from functools import partial

import numpy as np

import anglewise as aw
from examples.public_data import data_file, unless_missing
from tests import real_data

from .measure import compare, peak_megabytes, planted, seconds

warnings.filterwarnings("ignore", "rank=")


def gain(X: np.ndarray, y: np.ndarray, rows_per_class: int, n_splits: int) -> str:
    right = []
    for seed in range(n_splits):
        train, test = real_data.split(y, rows_per_class, seed)
        fits = [
            aw.NearestSubspaceClassifier(9, transformer=step).fit(X[train], y[train])
            for step in (None, aw.TRAIT())
        ]
        right.append([100 * fit.score(X[test], y[test]) for fit in fits])
    before, after = np.mean(right, axis=0)
    return f"{before:.1f} to {after:.1f}, {after - before:+.2f} in {n_splits} splits"


orl = aw.read(data_file("faces/orl_faces"))
print("ORL at 92 × 112:", gain(orl.X, orl.y, 5, 10))
print("UMIST:", gain(*real_data.load("UMIST"), 10, 10))
with unless_missing():
    pie = aw.read(data_file("faces/pie_5poses_32x32.npz"), label="subject")
    print("PIE:", gain(pie.X, pie.y, 15, 3))
print("Yale B:", gain(*real_data.load("Yale B"), 20, 3))
for name, rows_per_class, X, y in real_data.accuracy_sets():
    if name != "Yale B":
        print(f"{name}:", gain(X, y, rows_per_class, 3))

X, y = real_data.load("Yale")
figures = []
for seed in range(10):
    train, test = real_data.split(y, 5, seed)
    fit = aw.SubspaceClassifier(transformer=aw.TRAIT()).fit(X[train], y[train])
    figures.append([100 * fit.cross_validation_.accuracy, 100 * fit.score(X[test], y[test])])
printed, held_out = np.mean(figures, axis=0)
print(f"Yale with TRAIT: reported {printed:.1f}, held out {held_out:.1f}")

X, y = real_data.load("UMIST")
train, _ = real_data.split(y, 10, 0)
X, y = X[train] / np.linalg.norm(X[train], 2), y[train]
RIDGE = 0.1
trait = aw.TRAIT(ridge=RIDGE).fit(X, y)
# The descent works in the span of the rows too, on the rows with the ridge's added.
span = np.linalg.svd(X, full_matrices=False)[2]
rows = np.vstack([X @ span.T, np.sqrt(RIDGE * np.square(X).sum() / len(span)) * np.eye(len(span))])
target = rows @ rows.T
target[: len(y), : len(y)] *= y[:, None] == y


def objective(A: np.ndarray) -> tuple[float, np.ndarray]:
    Z = rows @ A.T
    residual = Z @ Z.T - target
    return np.square(residual).sum(), 4 * (residual @ Z).T @ rows


def descend(goal: float, most_steps: int = 3000) -> bool:
    """Gradient descent from the identity, with a step that grows until it has to be halved."""
    A, step = np.eye(len(span)), 0.1
    value, slope = objective(A)
    for _ in range(most_steps):
        found = objective(A - step * slope)
        if found[0] < value:
            A, (value, slope), step = A - step * slope, found, 1.3 * step
        else:
            step /= 2
        if value <= goal:
            return True
    return False


goal = 1.01 * objective(trait.components_ @ span.T)[0]
ours, peer = seconds(partial(trait.fit, X, y), partial(descend, goal), repeats=2)
outcome = "to within 1%" if descend(goal) else "stopped short of 1% after 3,000 steps"
compare("TRAIT on UMIST", ours, f"gradient descent, {outcome}", peer)

for n_rows, n_features, n_classes in [(100_000, 512, 100), (400, 10_304, 40)]:
    X, y = planted(n_classes, n_features, 8, noise=0.05).sample(n_rows)
    peak = X.nbytes / 1e6 + peak_megabytes(partial(aw.TRAIT().fit, X, y))
    print(f"TRAIT on {n_rows:,} × {n_features:,}: {peak:.0f} MB with the data")
