"""The detector's false alarms, and the strangers it catches beside ddsimca and scikit-learn."""

import warnings

import numpy as np
import pandas as pd
from ddsimca import ddsimca
from scipy.stats import chi2
from sklearn.ensemble import IsolationForest
from sklearn.svm import OneClassSVM

import anglewise as aw
from tests import real_data

from .measure import planted

warnings.simplefilter("ignore")
purees, kinds = real_data.load("purées")
for name, rows in [
    ("planted", planted(1, 200, 5, noise=0.01).sample(2000)[0]),
    ("strawberry", purees[kinds == "Strawberry"]),
]:
    for n_rows in (20, 50, 200):
        alarms = []
        for seed in range(30):
            train, test = np.split(np.random.default_rng(seed).permutation(rows), [n_rows])
            alarms.append(np.mean(aw.SubspaceNoveltyDetector().fit(train).predict(test) == -1))
        print(f"false alarms, {name}, {n_rows} rows: {np.mean(alarms):.1%} (target: at most 8%)")


def simca_scores(train: np.ndarray, test: np.ndarray, rank: int) -> np.ndarray:
    """The full distance over its critical value."""
    frames = [pd.DataFrame(rows).rename(columns=str) for rows in (train, test)]
    for frame in frames:
        frame.insert(0, "class", "known")
    result = ddsimca(frames[0], rank).predict(frames[1])
    return result.F[:, rank - 1] / chi2.ppf(0.95, result.fParams[1][rank - 1])


def caught(X: np.ndarray, y: np.ndarray, known: list, n_rows: int, seed: int) -> dict:
    """Per cent of strangers above the score that 5% of the known classes' test rows exceed."""
    train, test = real_data.split(y, n_rows, seed)
    train = train[np.isin(y[train], known)]
    scores = {
        "anglewise": -aw.SubspaceNoveltyDetector().fit(X[train], y[train]).score_samples(X[test]),
        "OneClassSVM": -OneClassSVM(nu=0.05).fit(X[train]).score_samples(X[test]),
        "IsolationForest": -IsolationForest(random_state=0).fit(X[train]).score_samples(X[test]),
    }
    for rank in (2, 4, 8):
        parts = [simca_scores(X[train[y[train] == label]], X[test], rank) for label in known]
        scores[f"ddsimca, rank {rank}"] = np.min(parts, axis=0)
    own = np.isin(y[test], known)
    return {k: 100 * np.mean(s[~own] > np.quantile(s[own], 0.95)) for k, s in scores.items()}


table = {}
for name, sizes, n_seeds in [
    ("purées", (20, 50, 200), 10),
    ("meats", (20,), 5),
    ("digits", (20, 50), 1),
]:
    X, y = real_data.load(name)
    classes = np.unique(y)
    choices = [["Strawberry"]] if name == "purées" else [classes[classes != c] for c in classes]
    for n_rows in sizes:
        runs = [caught(X, y, known, n_rows, seed) for known in choices for seed in range(n_seeds)]
        table[f"{name}, {n_rows} rows"] = pd.DataFrame(runs).mean()
print(pd.DataFrame(table).T.round(1).to_string())
