"""From labels to class indices, and from those to the rows of each class."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Array, Integers


def class_codes(y: ArrayLike, classes: Array, n_rows: int) -> Integers:
    """The position of each label in `classes`, or -1 for a label that is not among them."""
    labels = np.asarray(y)
    if labels.shape not in ((n_rows,), (n_rows, 1)):
        raise ValueError(
            f"X has {n_rows} rows, so y must have shape ({n_rows},), not {labels.shape}."
        )
    position = {label: code for code, label in enumerate(classes.tolist())}
    return np.array([position.get(label, -1) for label in labels.ravel().tolist()], dtype=np.intp)


def union_of(label_sets: Iterable[Array]) -> Array:
    """The sorted labels that are in any of the sets."""
    sets = [labels for labels in label_sets if len(labels)]
    texts = [isinstance(labels[:1].tolist()[0], str) for labels in sets]
    if any(texts) and not all(texts):
        text, number = (sets[texts.index(kind)][:1].tolist()[0] for kind in (True, False))
        raise ValueError(f"The labels mix text, such as {text!r}, and numbers, such as {number!r}.")
    return np.unique(np.concatenate(sets))


def count_confusions(truth: Integers, predicted: Integers, n_classes: int) -> Integers:
    """Counts of rows: row = true class, column = predicted class."""
    return np.bincount(truth * n_classes + predicted, minlength=n_classes**2).reshape(n_classes, -1)


def class_members(codes: Integers, n_classes: int) -> list[Integers]:
    """The row numbers of each class. Rows with a negative code belong to none."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.searchsorted(codes[order], np.arange(n_classes)))[1:]
