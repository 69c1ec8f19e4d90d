"""Both halves of rejection, with every default and 5% of false alarms asked for."""

import warnings

import numpy as np
import pandas as pd
from ddsimca import ddsimca
from scipy.stats import chi2

import anglewise as aw
from tests import real_data

from . import suite_data
from .measure import planted

warnings.simplefilter("ignore")
SETS = ("collagen", "digits", "USPS", "COIL-20", "purées")


def simca_accepts(train: np.ndarray, test: np.ndarray, rank: int = 2) -> np.ndarray:
    frames = [pd.DataFrame(rows).rename(columns=str) for rows in (train, test)]
    for frame in frames:
        frame.insert(0, "class", "known")
    result = ddsimca(frames[0], rank).predict(frames[1])
    return result.F[:, rank - 1] <= chi2.ppf(0.95, result.fParams[1][rank - 1])


METHODS = {
    "anglewise": lambda train, test: aw.SubspaceNoveltyDetector().fit(train).predict(test) == 1,
    "not robust": lambda train, test: (
        aw.SubspaceNoveltyDetector(robust=False).fit(train).predict(test) == 1
    ),
    "ddsimca": simca_accepts,
}


def one_class(name: str, n_foreign: int) -> pd.Series:
    """Each class in turn, from 30 training rows, in 40 runs a set."""
    X, y = real_data.load(name)
    classes, runs = ["Strawberry"] if name == "purées" else np.unique(y), []
    for run in range(40):
        rng, own = np.random.default_rng(run), y == classes[run % len(classes)]
        members, others = rng.permutation(X[own]), rng.permutation(X[~own])
        train = np.vstack([members[:30], others[:n_foreign]])
        members, others = members[30:330], others[n_foreign:500]
        runs.append({})
        for method, accepts in METHODS.items():
            accepted = accepts(train, np.vstack([members, others]))
            runs[-1][method, "sensitivity"] = accepted[: len(members)].mean()
            runs[-1][method, "specificity"] = 1 - accepted[len(members) :].mean()
    return 100 * pd.DataFrame(runs).mean()


for n_foreign in (0, 2):
    table = pd.DataFrame({name: one_class(name, n_foreign) for name in SETS})
    print(f"One class, with {n_foreign} foreign rows in training")
    print(table.assign(mean=table.mean(axis=1)).round(1).to_string(), flush=True)

purees, kinds = real_data.load("purées")
for name, rows in [
    ("planted", planted(1, 200, 5, noise=0.01).sample(2000)[0]),
    ("strawberry", purees[kinds == "Strawberry"]),
]:
    for n_rows in (20, 50, 200):
        alarms = []
        for seed in range(60):
            train, test = np.split(np.random.default_rng(seed).permutation(rows), [n_rows])
            alarms.append(1 - METHODS["anglewise"](train, test).mean())
        print(f"False alarms, {name}, {n_rows} rows: {np.mean(alarms):.1%}", flush=True)

for n_rows in (20, 50):
    means = {}
    for name in real_data.at_hand(*SETS, "meats", "gas", *suite_data.NAMES):
        X, y = suite_data.load(name)[:2] if name in suite_data.NAMES else real_data.load(name)
        labels, counts = np.unique(y, return_counts=True)
        large, alarms = labels[counts >= n_rows + 20], []
        for seed in range(30 * bool(large.size)):
            rows = np.random.default_rng(seed).permutation(X[y == large[seed % len(large)]])
            alarms.append(1 - METHODS["anglewise"](rows[:n_rows], rows[n_rows:]).mean())
            means[name] = np.mean(alarms)
    worst = max(means, key=means.get)
    print(
        f"False alarms, one class of {len(means)} sets, {n_rows} rows: "
        f"{np.mean(list(means.values())):.1%}; worst, {worst}: {means[worst]:.1%}",
        flush=True,
    )

if real_data.at_hand("clinc150"):
    X, y, published = real_data.queries("clinc150")
    # The publisher's test queries are not drawn like its training queries, so they are also mixed.
    mixed = np.random.default_rng(0).permutation(published)
    for n_classes, training in [(n, mixed) for n in (2, 10, 50, 150)] + [(150, published)]:
        drawn = "mixed" if training is mixed else "as published"
        known = (y >= 0) & (y < n_classes)
        for estimator in (aw.SubspaceClassifier(), aw.SubspaceNoveltyDetector()):
            estimator.fit(X[known & training], y[known & training])
            rejected = estimator.novelty_p_value(X) <= 0.05
            print(
                f"clinc150, {n_classes} classes, {drawn}, {type(estimator).__name__}: "
                f"{rejected[known & ~training].mean():.1%} false alarms; "
                f"{rejected[y < 0].mean():.1%} of the out-of-scope queries rejected"
            )
