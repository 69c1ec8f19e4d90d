"""Labels and groups as users give them, checked and turned into numbers."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.multiclass import type_of_target

from ._arrays import Array, Integers, one_for_each_row
from ._labels import composed, respelt

_ZERO_FRACTION = re.compile(r"(?<=[0-9])[.,]0+$")


def group_hashes(groups: ArrayLike, n_rows: int) -> Array:
    """A hash of each row's group. The groups 1, 1.0 and "1" are the same."""
    codes, distinct = pd.factorize(one_for_each_row(groups, n_rows, "groups"))
    if (codes < 0).any():
        raise ValueError(f"groups has no value at row {np.argmin(codes)} (counting from 0).")
    names = [_ZERO_FRACTION.sub("", composed(name)) for name in distinct.tolist()]
    return pd.util.hash_array(np.array(names, dtype=object), categorize=False)[codes]


def group_numbers(groups: ArrayLike | None, n_rows: int) -> Integers:
    """A number from 0 for each row's independent sample: its group, or else the row itself."""
    return np.arange(n_rows) if groups is None else pd.factorize(group_hashes(groups, n_rows))[0]


def distinct_groups(groups: ArrayLike, n_rows: int) -> tuple[Array, Integers]:
    """The groups as first spelt, sorted if they can be; and each row's position among them."""
    given = one_for_each_row(groups, n_rows, "groups")
    _, first, numbers = np.unique(group_numbers(given, n_rows), True, True)
    ranks, distinct = pd.factorize(given[first], sort=True)
    return distinct, ranks[numbers]


def is_labelled(y: Any) -> Array:
    """Marks the rows that have a label. None, NaN and "" mean that there is none."""
    labels = np.asarray(y, dtype=None if hasattr(y, "dtype") else object).ravel()
    labelled = ~pd.isna(labels)
    if labels.dtype.kind in "OUT":
        labelled[labelled] = labels[labelled] != ""
    return labelled


def filled_labels(y: Any, labelled: Array) -> Any:
    """The labels with a real one in the place of each missing one, for checks that take no gaps."""
    if labelled.all():
        return y
    if not labelled.any():
        raise ValueError(
            'No row has a label: y holds only NaN, None, "" or another mark of a missing one.'
        )
    labels = np.ravel(np.asarray(y, dtype=object))
    filled = pd.Series(np.where(labelled, labels, labels[labelled][0]), dtype=object)
    return filled.infer_objects().to_numpy()


def encode_labels(labels: Array) -> tuple[Array, Integers]:
    """The sorted classes, and each label's position among them. Equal Unicode is one class."""
    try:
        classes, codes = np.unique(labels, return_inverse=True)
    except TypeError:
        raise ValueError(
            "y mixes labels of different types, such as text and numbers. Here -1 is a label like "
            'any other: mark a row that has none with None or "".'
        ) from None
    if classes.dtype.kind == "f" and not np.isfinite(classes).all():
        raise ValueError("Input y contains NaN or infinity, which is no class.")
    kind = "binary" if not len(classes) else type_of_target(np.array(classes[:20].tolist()))
    if kind not in ("binary", "multiclass"):
        raise ValueError(f"Unknown label type: {kind}. y must hold class labels.")
    kept, recoding = np.unique(respelt(classes, classes), return_inverse=True)
    return kept, recoding[codes]
