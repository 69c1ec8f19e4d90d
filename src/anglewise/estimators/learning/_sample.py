"""Training rows with their labels and groups."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.multiclass import type_of_target

from ..._arrays import Array, Integers, require_finite_rows
from ..._devices import to_host


@dataclass(frozen=True, eq=False)
class Sample:
    """Labelled rows. `codes` are positions in `classes`; `groups` are numbers, if there are any."""

    rows: Array
    classes: Array
    codes: Integers
    groups: Integers | None

    def __getitem__(self, chosen: Array) -> "Sample":
        groups = None if self.groups is None else self.groups[chosen]
        return Sample(self.rows[chosen], self.classes, self.codes[chosen], groups)

    @property
    def labels(self) -> Array:
        return self.classes[self.codes]

    @property
    def units(self) -> Integers:
        """A number for each independent sample: the group, or else the row."""
        return np.arange(len(self.codes)) if self.groups is None else self.groups

    @property
    def group_counts(self) -> Integers:
        """How many independent samples each class has."""
        distinct = np.unique(self.units * len(self.classes) + self.codes)
        return np.bincount(distinct % len(self.classes), minlength=len(self.classes))


def sample_of(rows: Array, labels: Array, groups: ArrayLike | None) -> Sample:
    require_finite_rows(rows)
    grouping = None if groups is None else group_codes(groups, len(labels))
    return Sample(rows, *encode_labels(labels), grouping)


def group_codes(groups: ArrayLike | None, n_rows: int) -> Integers:
    """A number for each row's group. Without groups, each row is one."""
    if groups is None:
        return np.arange(n_rows)
    labels = np.asarray(to_host(groups))
    if labels.shape not in ((n_rows,), (n_rows, 1)):
        raise ValueError(
            f"X has {n_rows} rows, so groups must have shape ({n_rows},), not {labels.shape}."
        )
    codes = pd.factorize(labels.ravel())[0]
    if (codes < 0).any():
        raise ValueError(f"groups has no value at row {np.argmin(codes)} (counting from 0).")
    return codes


def encode_labels(labels: Array) -> tuple[Array, Integers]:
    """The sorted classes, and each label's position among them."""
    try:
        classes, codes = np.unique(labels, return_inverse=True)
    except TypeError:
        raise ValueError("y mixes labels of different types, or has missing ones.") from None
    if classes.dtype.kind == "f" and not np.isfinite(classes).all():
        raise ValueError("Input y contains NaN or infinity, which is no class.")
    kind = type_of_target(np.array(classes[:20].tolist()))
    if kind not in ("binary", "multiclass"):
        raise ValueError(f"Unknown label type: {kind}. y must hold class labels.")
    return classes, codes


def require_two_classes(classes: Array, what: str) -> None:
    if len(classes) < 2:
        raise ValueError(
            f"y has only one class, {classes.tolist()[0]!r}, and {what} needs at least two. To "
            "tell one class from everything else, use the novelty detector, "
            "SubspaceNoveltyDetector."
        )
