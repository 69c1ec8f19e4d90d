"""The table of Huang et al., and their claim that TRAIT is robust to model mismatch.

The poster gives no protocol, and its images differ from these, so compare gains, not levels.
"""

import numpy as np
import pandas as pd
from _checks import check, claim
from _faces import accuracy, split
from _figures import QUICK
from public_data import data_file, unless_missing
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.random_projection import GaussianRandomProjection

import anglewise as aw

# The file, how to read it, training rows a class, and the published column.
SETS = {
    "PIE": (
        "pie_5poses_32x32.npz",
        {"label": "subject", "group": "pose"},
        15,
        [74.57, 72.14, 40.10, 70.80, 76.11],
    ),
    "UMIST": ("umist.mat", {}, 10, [96.14, 95.44, 84.91, 96.84, 97.90]),
    "ORL": ("orl_faces", {}, 5, [95.50, 94.50, 92.00, 95.00, 97.00]),
}


def methods(X, train, seed):
    """1,000 components, or as many as the data allow."""
    spanned = min(1000, train.sum(), X.shape[1])
    return {
        "original": None,
        "random": GaussianRandomProjection(min(1000, X.shape[1]), random_state=seed),
        "LDA": LinearDiscriminantAnalysis(),
        "LRT": aw.LRT(spanned),
        "TRAIT": aw.TRAIT(spanned),
    }


def load(name):
    data = aw.read(data_file(f"faces/{SETS[name][0]}"), **SETS[name][1])
    chosen = np.isin(data.y, np.unique(data.y)[: 4 if QUICK else None])
    return (
        data.X[chosen].astype(float),
        data.y[chosen],
        data.groups is not None and data.groups[chosen],
    )


def compare(name):
    """Our column of the table, and the poster's."""
    (X, y, _), (*_, rows_per_class, published), runs = load(name), SETS[name], []
    for seed in range(1 if QUICK else 3):
        train = split(y, rows_per_class, seed)
        runs.append(
            {k: accuracy(m, X, y, train, ~train) for k, m in methods(X, train, seed).items()}
        )
    ours = pd.DataFrame(runs).mean()
    return {(name, "here"): ours, (name, "poster"): pd.Series(published, ours.index)}


def new_poses():
    X, y, poses = load("PIE")
    print("\nPoster: TRAIT is robust to model mismatch. Here: 15 rows a class from some PIE poses.")
    for seen in (["3"], ["0", "2", "3"]):
        known = np.isin(poses, seen)
        train = known.copy()
        train[known] = split(y[known], 15, seed=0)
        before, after = (accuracy(m, X, y, train, ~known) for m in (None, aw.TRAIT()))
        print(f"Poses {', '.join(seen)} to the others: {before:.1f}% without, {after:.1f}% with it")


table = compare("UMIST") | compare("ORL")
with unless_missing():
    table = compare("PIE") | table
table = pd.DataFrame(table)
table.loc["TRAIT's gain"] = table.loc["TRAIT"] - table.loc["original"]
print(table.round(1).to_string())
with unless_missing():
    new_poses()

if not QUICK:
    gains = table.loc["TRAIT's gain"]
    claim("TRAIT gains on every set", (gains > 0).all())
    # Our PIE images are other poses than the poster's, so only these two can be compared closely.
    for name in ("UMIST", "ORL"):
        rows = table.loc[["original", "TRAIT", "TRAIT's gain"], name]
        check(f"per cent right on {name}, and the gain", rows["here"], rows["poster"], 1.5)
