"""Training rows that are read rightly, and would still flatter a model."""

import warnings

import numpy as np
import pandas as pd
from scipy.special import gammaln

from ..._arrays import Array
from ._labels import nearly_all_differ
from ._names import ID_NAME
from ._table import listed

# Most columns show in this many rows that their classes overlap.
_TRIAL_ROWS = 200
# A separation is mentioned if, in noise, it would turn up in fewer than this share of tables.
_BY_CHANCE = 0.01
# Where more columns than this separate the classes, the task is just easy.
_MOST_SEPARATING, _MOST_TRIED = 3, 100


def warn_of_identifiers(first: Array, names: list[str], y: Array | None, label: str) -> None:
    """`first` are the first rows, and `label` names the labels' column."""
    labels = np.empty(0) if y is None else y[:50_000].astype(object)
    if nearly_all_differ(labels[labels != ""]):
        warnings.warn(
            f'Most labels in "{label}" occur only once. If they are '
            "sample ids, choose another column with --label.",
            stacklevel=4,
        )
    for column in np.flatnonzero((first[:50] % 1 == 0).all(axis=0) & (len(first) > 5)):
        steps = np.diff(first[:, column].astype(float))
        rising = (steps >= 0).all() and np.count_nonzero(steps) > max(len(steps) / 4, 8)
        if ID_NAME.fullmatch(names[column]) or rising or np.mean(abs(steps) == 1) > 0.9:
            warnings.warn(
                f'The column "{names[column]}" looks like a row number or a sample id, which can '
                "give the label away. Leave it out with --ignore, or name it as --group.",
                stacklevel=4,
            )


def warn_of_lone_groups(groups: Array, name: str) -> None:
    if len(pd.unique(groups)) == len(groups) > 1:
        warnings.warn(
            f'No group in "{name}" has two rows, so it holds no replicates together. If ids such '
            f'as "{groups[0]}" end in the number of the replicate, give replicates one id.',
            stacklevel=4,
        )


def giveaway_notes(X: Array, y: Array, names: list[str]) -> list[str]:
    """A note on the few columns, if any, in which no two classes overlap."""
    trial = np.random.default_rng(0).choice(len(y), min(len(y), _TRIAL_ROWS), replace=False)
    columns = np.flatnonzero(_separates(X[trial], pd.factorize(y[trial])[0]))
    # Rare classes are not in the trial, so it can leave more columns than the whole would.
    if not 0 < len(columns) <= _MOST_TRIED:
        return []
    codes, classes = pd.factorize(y)
    if len(classes) < 2 or (classes.astype(str) == "").any():
        return []
    # Of all orders of the rows along a column, this share keeps each class together.
    together = gammaln(np.bincount(codes) + 1).sum() + gammaln(len(classes) + 1)
    if together - gammaln(len(y) + 1) + np.log(X.shape[1]) > np.log(_BY_CHANCE):
        return []
    columns = columns[_separates(X[:, columns], codes)]
    if not 0 < len(columns) <= min(_MOST_SEPARATING, X.shape[1] / 3):
        return []
    return [
        f"One column alone separates the classes: {listed([names[k] for k in columns])}. If the "
        "label was derived from it, or it is known only afterwards, leave it out with --ignore."
    ]


def _separates(X: Array, codes: Array) -> Array:
    by_class = pd.DataFrame(X, dtype=float).groupby(codes)
    low, high = (np.sort(ends.to_numpy(), axis=0) for ends in (by_class.min(), by_class.max()))
    return np.asarray((high[:-1] < low[1:]).all(axis=0))
