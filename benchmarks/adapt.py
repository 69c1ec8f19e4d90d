"""`adapt` and `suggest`: on ten real shifts, on none, on corn, and what they cost.

Usage: python -m benchmarks.adapt [shifts | gas | unshifted | corn | cost]
"""

import copy
import sys
import warnings
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import anglewise as aw
from examples.public_data import data_file
from tests import real_data

from .measure import compare, planted, seconds

PARTS = sys.argv[1:] or ["shifts", "gas", "unshifted", "corn", "cost"]
LABELS_A_CLASS = 3


def pool_and_test(field: tuple, seed: int) -> list[tuple]:
    """Two thirds and one third, in random order."""
    order = np.random.default_rng(seed).permutation(len(field[0]))
    return [(field[0][rows], field[1][rows]) for rows in np.split(order, [2 * len(order) // 3])]


def with_labels_at(rows: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.where(np.isin(np.arange(len(y)), rows), y, -1)


def errors(source: tuple, field: tuple, seeds: tuple, with_peer: bool) -> dict:
    warnings.simplefilter("ignore")
    source, field = ((X, y.astype(int)) for X, y in (source, field))
    old, runs = aw.SubspaceClassifier().fit(*source), []
    for seed in seeds:
        (X, y), test = pool_and_test(field, seed)
        drawn = np.arange(min(LABELS_A_CLASS * len(old.classes_), len(y)))
        models = {
            "unadapted": old,
            "partial_fit": copy.deepcopy(old).partial_fit(X[drawn], y[drawn]),
            "random labels": aw.adapt(old, X, with_labels_at(drawn, y)),
            "suggested": aw.adapt(old, X, with_labels_at(aw.suggest(old, X, len(drawn)), y)),
            "no labels": aw.adapt(old, X),
        }
        if with_peer:
            both = np.vstack([source[0], X]), np.append(source[1], np.full(len(X), -1))
            models["self-training"] = aw.SemiSupervisedSubspaceClassifier().fit(*both)
        runs.append({name: 100 - 100 * model.score(*test) for name, model in models.items()})
    return pd.DataFrame(runs).mean().to_dict()


def print_errors(tasks: dict, seeds: tuple, with_peer: bool) -> None:
    rows = Parallel(-1)(delayed(errors)(*task, seeds, with_peer) for task in tasks.values())
    table = pd.DataFrame(rows, tasks)
    table.loc["mean"] = table.mean()
    print(table.round(1).to_string(), flush=True)


if "shifts" in PARTS:
    print("Per cent wrong after a shift")
    print_errors(real_data.shifts(), (10, 11), with_peer=True)

if "gas" in PARTS and real_data.at_hand("gas"):
    gas, tasks = np.load(data_file("shift/gas_drift.npz")), {}
    for first, second in pairwise(np.unique(gas["batch"])[1:]):
        source = gas["batch"] == first
        field = (gas["batch"] == second) & np.isin(gas["gas"], gas["gas"][source])
        tasks[f"{first} to {second}"] = [
            (gas["X"][rows], gas["gas"][rows]) for rows in (source, field)
        ]
    print("Per cent wrong from each gas batch to the next, whose class shares differ")
    print_errors(tasks, (10, 11), with_peer=True)

if "unshifted" in PARTS:
    tasks = {}
    for name, rows_per_class, X, y in real_data.accuracy_sets():
        y = np.unique(y, return_inverse=True)[1]
        tasks[name] = [(X[rows], y[rows]) for rows in real_data.split(y, rows_per_class, 0)]
    print("Per cent wrong without a shift")
    print_errors(tasks, (10, 11), with_peer=False)

if "corn" in PARTS:
    from chemotools.adaptation import PiecewiseDirectStandardization

    (spectra, y), runs = real_data.corn(), []
    for seed in range(20):
        train, field = np.split(np.random.default_rng(seed).permutation(len(y)), [45])
        old = aw.SubspaceClassifier().fit(spectra["m5"][train], y[train])
        for name in ("mp5", "mp6"):
            X = spectra[name][field]
            # The peer is given every training sample on both instruments.
            peer = PiecewiseDirectStandardization().fit(
                spectra[name][train], X_source=spectra["m5"][train]
            )
            predictions = {
                "m5 itself": old.predict(spectra["m5"][field]),
                "unadapted": old.predict(X),
                "adapt": aw.adapt(old, X).predict(X),
                "PDS": old.predict(peer.transform(X)),
            }
            runs.append(
                {"to": name} | {k: 100 * np.mean(p != y[field]) for k, p in predictions.items()}
            )
    print("Corn, per cent wrong", pd.DataFrame(runs).groupby("to").mean().round(1), sep="\n")

if "cost" in PARTS:
    shifts = real_data.shifts()
    for name in sorted(
        {"Yale B light 5", "PIE pose 0", "USPS to MNIST", "gas batch 6"} & {*shifts}
    ):
        old, (X, y) = (
            aw.SubspaceClassifier().fit(*shifts[name][0]),
            pool_and_test(shifts[name][1], 0)[0],
        )
        few = with_labels_at(np.arange(LABELS_A_CLASS * len(old.classes_)), y.astype(int))
        tasks = partial(aw.adapt, old, X, few), partial(aw.SubspaceClassifier().fit, X, y)
        ours, peer = seconds(*tasks, repeats=1)
        compare(f"adapt, {name}", ours, "default fit of the pool", peer)
    for n_classes, n_features in [(3, 32), (20, 256)]:
        true = planted(n_classes, n_features, 8, noise=0.02)
        old, X = aw.SubspaceClassifier().fit(*true.sample(2000)), true.sample(100_000, 1)[0]
        tasks = (
            partial(aw.suggest, old, X, LABELS_A_CLASS * n_classes),
            partial(old.predict_proba, X),
        )
        ours, peer = seconds(*tasks)
        compare(
            f"suggest, 100,000 × {n_features}, {n_classes} classes", ours, "predict_proba", peer
        )
