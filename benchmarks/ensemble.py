"""The ensemble beside six tuned peers, on the same splits. It takes about half an hour.

Usage: python -m benchmarks.ensemble [suite] [large] [development]
"""

import sys
import time
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

import anglewise as aw
from tests import real_data

from . import suite_data
from .measure import compare, seconds
from .peers import peers, tuned_svc

EMBEDDED_ROWS_A_CLASS = 10
# The SVC is tuned on so many rows and then fitted to all. A search on all letters takes far longer.
SVC_TUNING_ROWS = 4000


def fitted(estimator: Any, split: suite_data.Split) -> tuple[float, float]:
    """Its accuracy in per cent, and the seconds that its fit took."""
    X, y, X_test, y_test = split
    start = time.perf_counter()
    estimator.fit(X, y)
    elapsed = time.perf_counter() - start
    return 100 * estimator.score(X_test, y_test), elapsed


def suite() -> None:
    records = []
    for name in suite_data.NAMES:
        steps = "spectra" if name in suite_data.UCR else None
        for split in suite_data.splits(name):
            record: dict[str, Any] = {"set": name, "peers' fit": 0.0}
            for peer, estimator in peers(split[0]).items():
                record[peer], elapsed = fitted(estimator, split)
                record["peers' fit"] += elapsed
            record["single"] = fitted(aw.SubspaceClassifier(preprocessing=steps), split)[0]
            ensemble = aw.SubspaceEnsembleClassifier(preprocessing=steps)
            record["ensemble"], record["fit"] = fitted(ensemble, split)
            records.append(record | {"printed": 100 * ensemble.cross_validation_.accuracy})
    table = pd.DataFrame(records).groupby("set", sort=False).mean()
    table["best peer"] = table[list(peers(split[0]))].max(axis=1)
    table["ahead"] = table["ensemble"] - table["best peer"]
    means = {"developed on": table[::2], "held back": table[1::2], "all": table}
    summary = pd.DataFrame({name: part.mean() for name, part in means.items()}).T
    print(pd.concat([table, summary]).round(1).to_string())
    is_small = [len(next(suite_data.splits(name))[1]) <= 300 for name in table.index]
    ratios = (table["fit"] / table["peers' fit"])[is_small]
    print(f"fit on each small set, over tuning the peers: {ratios.median():.2f}× in the median")
    compare("fit on all sets", table["fit"].sum(), "tuning the peers", table["peers' fit"].sum())


def large_splits() -> Iterator[tuple[str, suite_data.Split]]:
    yield "LetterRecognition", next(suite_data.splits("LetterRecognition"))
    for name in real_data.at_hand("banking77", "clinc150"):
        X, y, training = real_data.queries(name)
        pool, test = training & (y >= 0), ~training & (y >= 0)
        for seed in (0, 1):
            train = real_data.split(y[pool], EMBEDDED_ROWS_A_CLASS, seed)[0]
            yield name, (X[pool][train], y[pool][train], X[test], y[test])


def large() -> None:
    for name, split in large_splits():
        X, y = (part[:SVC_TUNING_ROWS] for part in split[:2])
        svc = tuned_svc(X).set_params(n_jobs=-1).fit(X, y).best_estimator_
        ensemble = aw.SubspaceEnsembleClassifier()
        (ours, our_fit), (theirs, _) = fitted(ensemble, split), fitted(svc, split)
        print(f"{name}: ensemble {ours:.1f}, fitted in {our_fit:.0f} s; tuned SVC {theirs:.1f}")
        times = seconds(*(partial(one.predict, split[2]) for one in (ensemble, svc)), repeats=3)
        compare("  predict", times[0], "the SVC", times[1])


def development() -> None:
    records = []
    for name, rows_per_class, X, y in real_data.accuracy_sets():
        for seed in (0, 1):
            train, test = real_data.split(y, rows_per_class, seed)
            split = X[train], y[train], X[test], y[test]
            records.append([name, fitted(aw.SubspaceEnsembleClassifier(), split)[0]])
    table = pd.DataFrame(records, columns=["set", "ensemble"]).groupby("set", sort=False).mean()
    table.loc["mean"] = table.mean()
    print(table.round(1).to_string())


warnings.filterwarnings("ignore", module="sklearn")
for part in (suite, large, development):
    if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
        part()
