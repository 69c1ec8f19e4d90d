"""`adapt` and `suggest`: errors after real and planted shifts, rejection, corn, and their cost.

Usage: python -m benchmarks.adapt [ten | development | aside | unshifted | strangers | corn | cost]
"""

import copy
import sys
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import anglewise as aw
from tests import real_data

from . import shift_data
from .measure import compare, planted, seconds

PARTS = sys.argv[1:] or ["ten", "development", "aside", "unshifted", "strangers", "corn", "cost"]
LABELS_A_CLASS, SEEDS = 3, (10, 11, 12, 13)
# Limits at a false-alarm rate of 5% need so many labels.
LEAST_LABELS = 19


def pool_and_test(field: tuple, seed: int) -> list[tuple]:
    """Two thirds and one third, in random order."""
    order = np.random.default_rng(seed).permutation(len(field[0]))
    return [(field[0][rows], field[1][rows]) for rows in np.split(order, [2 * len(order) // 3])]


def with_labels_at(rows: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.where(np.isin(np.arange(len(y)), rows), y, -1)


def rejected(model: aw.SubspaceClassifier, X: np.ndarray) -> float:
    return 100 * np.mean(model.novelty_p_value(X) <= 0.05)


def errors(source: tuple, field: tuple) -> list[dict]:
    old, runs = aw.SubspaceClassifier().fit(*source), []
    for seed in SEEDS:
        (X, y), test = pool_and_test(field, seed)
        drawn = np.arange(min(LABELS_A_CLASS * len(old.classes_), len(y)))
        models = {
            "unadapted": old,
            "partial_fit": copy.deepcopy(old).partial_fit(X[drawn], y[drawn]),
            "random labels": aw.adapt(old, X, with_labels_at(drawn, y)),
            "suggested": aw.adapt(old, X, with_labels_at(aw.suggest(old, X, len(drawn)), y)),
            "no labels": aw.adapt(old, X),
        }
        random, suggested = models["random labels"], models["suggested"]
        if len(drawn) < LEAST_LABELS:
            random = aw.adapt(old, X, with_labels_at(np.arange(LEAST_LABELS), y))
            suggested = aw.adapt(old, X, with_labels_at(aw.suggest(old, X, LEAST_LABELS), y))
        run = {name: 100 - 100 * model.score(*test) for name, model in models.items()}
        run["rejected"] = rejected(random, test[0])
        run["rejected, suggested"] = rejected(suggested, test[0])
        runs.append(run)
    return runs


def strangers(source: tuple, field: tuple) -> list[dict]:
    """The last third of the classes is foreign: not trained on, and never labelled."""
    classes = np.unique(source[1])
    own = classes[: 2 * len(classes) // 3]
    old, runs = aw.SubspaceClassifier().fit(*(part[np.isin(source[1], own)] for part in source)), []
    for seed in SEEDS:
        (X, y), (test, truth) = pool_and_test(field, seed)
        genuine, foreign = np.flatnonzero(np.isin(y, own)), np.flatnonzero(~np.isin(y, own))
        labels = with_labels_at(genuine[: max(LABELS_A_CLASS * len(own), LEAST_LABELS)], y)
        mixed = np.append(genuine, foreign[: len(genuine) // 2])
        models = {
            "before": old,
            "all foreign": aw.adapt(old, X[foreign]),
            "a third": aw.adapt(old, X[mixed]),
            "a third, with labels": (new := aw.adapt(old, X[mixed], labels[mixed])),
        }
        is_own = np.isin(truth, own)
        run = {name: rejected(model, test[~is_own]) for name, model in models.items()}
        run["genuine before"] = rejected(old, test[is_own])
        runs.append(run | {"genuine after": rejected(new, test[is_own])})
    return runs


def print_means(title: str, measure: Callable, tasks: dict) -> None:
    def mean_of(task: tuple) -> pd.Series:
        warnings.simplefilter("ignore")
        return pd.DataFrame(measure(*((X, y.astype(int)) for X, y in task))).mean()

    table = pd.DataFrame(Parallel(-1)(map(delayed(mean_of), tasks.values())), tasks)
    table.loc["mean"] = table.mean()
    print(title, table.round(1).to_string(), sep="\n", flush=True)


def unshifted(least_classes: int = 2) -> dict:
    tasks = {}
    for name, rows_per_class, X, y in real_data.accuracy_sets():
        y = np.unique(y, return_inverse=True)[1]
        if y.max() + 1 >= least_classes:
            tasks[name] = [(X[rows], y[rows]) for rows in real_data.split(y, rows_per_class, 0)]
    return tasks


if "ten" in PARTS:
    print_means("Per cent wrong after the ten shifts", errors, real_data.shifts())

for part, makers in [("development", shift_data.DEVELOPMENT), ("aside", shift_data.SET_ASIDE)]:
    if part in PARTS:
        print_means(f"Per cent wrong: {part}", errors, {k: make() for k, make in makers.items()})

if "unshifted" in PARTS:
    print_means("Per cent wrong without a shift", errors, unshifted())

if "strangers" in PARTS:
    print_means("Per cent of strangers rejected, without a shift", strangers, unshifted(3))
    print_means("Per cent of strangers rejected, after a shift", strangers, real_data.shifts())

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
