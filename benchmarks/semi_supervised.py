"""Self-training on Hopkins motions, and on ten shifts beside skada's subspace alignment.

Usage: python -m benchmarks.semi_supervised [motions | shifts]
"""

import sys
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.semi_supervised import LabelSpreading

import anglewise as aw
from examples.public_data import data_file, unless_missing
from tests import real_data


def motion_errors(X: np.ndarray, y: np.ndarray, labels_per_class: int, seed: int) -> dict:
    warnings.simplefilter("ignore")
    given, rest = real_data.split(y, labels_per_class, seed)
    few = np.where(np.isin(np.arange(len(y)), given), y.astype(int), -1)
    found = {
        "anglewise": aw.SemiSupervisedSubspaceClassifier().fit(X, few).transduction_,
        "labels alone": aw.SubspaceClassifier().fit(X[given], y[given]).predict(X),
        "LabelSpreading": LabelSpreading("knn").fit(X, few).transduction_,
    }
    return {name: 100 * np.mean(labels[rest] != y[rest]) for name, labels in found.items()}


def shift_errors(source: tuple, field: tuple) -> dict:
    from skada import SubspaceAlignment

    X = np.vstack([source[0], field[0]])
    labels = np.append(source[1].astype(int), np.full(len(field[1]), -1))
    domains = np.where(labels < 0, -1, 1)
    peer = SubspaceAlignment(aw.SubspaceClassifier(), n_components=60, random_state=0)
    found = {
        "source alone": aw.SubspaceClassifier().fit(*source),
        "anglewise": aw.SemiSupervisedSubspaceClassifier().fit(X, labels),
        "subspace alignment": peer.fit(X, labels, sample_domain=domains),
    }
    return {name: 100 * np.mean(fit.predict(field[0]) != field[1]) for name, fit in found.items()}


def on_motions() -> None:
    file = np.load(data_file("motion/hopkins_three_motions.npz"))
    motions = real_data.motions()
    runs = Parallel(-1)(delayed(motion_errors)(*m, 5, seed) for m in motions for seed in range(3))
    print("35 sequences, 5 labels a motion; per cent wrong")
    print(pd.DataFrame(runs).mean().round(2).to_string())
    X, y = file["1RT2RCR_X"], file["1RT2RCR_y"]
    runs = Parallel(-1)(delayed(motion_errors)(X, y, 10, seed) for seed in range(40))
    print("1RT2RCR, 10 labels a motion; share of runs without an error")
    print((pd.DataFrame(runs) == 0).mean().round(2).to_string())


if "shifts" not in sys.argv:
    with unless_missing():
        on_motions()

if "motions" not in sys.argv:
    shifts = real_data.shifts()
    table = pd.DataFrame(Parallel(-1)(delayed(shift_errors)(*s) for s in shifts.values()), shifts)
    table.loc["mean"] = table.mean()
    print(table.round(1).to_string())
