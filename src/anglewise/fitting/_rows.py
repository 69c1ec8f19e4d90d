"""Training rows, with their labels, groups and weights."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.multiclass import type_of_target

from .._arrays import Array, Floats, Integers, as_real, one_for_each_row, require_finite_rows
from .._devices import has_float64, joined_rows, take_rows, to_host
from ..model import class_codes, class_members, union_of

_ONE_FOR_EACH_ROW = ("codes", "positions", "groups", "weights", "random_keys")
_ZERO_FRACTION = re.compile(r"(?<=[0-9])[.,]0+$")


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows to learn from. Those of weight zero have been left out.

    Attributes
    ----------
    X : array of shape (n_rows, n_features)
    classes : ndarray
        Sorted labels. Some may have no rows.
    codes : ndarray
        Each row's position in `classes`, or -1 for a row that is not to be learnt from.
    positions, n_given : ndarray, int
        Where each row stood among the rows that were given, and how many those were.
    groups : ndarray or None
        Hashes, which agree between blocks, machines and model files.
    weights, random_keys : ndarray or None
        The rows with the lowest random keys are a uniform sample, however the rows came.
    """

    X: Array
    classes: Array
    codes: Integers
    positions: Integers
    n_given: int
    groups: Array | None = None
    weights: Floats | None = None
    random_keys: Floats | None = None

    @classmethod
    def of(
        cls,
        X: Array,
        y: Array,
        groups: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        labelled: Array | None = None,
    ) -> "Rows":
        """Checked rows. If some have no label, `y` has those of the rows that `labelled` marks."""
        require_finite_rows(X)
        n_rows, X = X.shape[0], X if has_float64(X) else to_host(X)
        codes = np.full(n_rows, -1)
        classes, codes[slice(None) if labelled is None else labelled] = encode_labels(y)
        hashes = None if groups is None else group_hashes(groups, n_rows)
        weights = None if weights is None else checked_weights(weights, n_rows)
        rows = cls(X, classes, codes, np.arange(n_rows), n_rows, hashes, weights)
        if weights is None or weights.all():
            return rows
        return rows[weights > 0].over(classes[np.unique(codes[(weights > 0) & (codes >= 0)])])

    @classmethod
    def empty(cls, n_features: int) -> Self:
        nothing = np.empty(0, dtype=np.intp)
        return cls(np.empty((0, n_features)), nothing, nothing, nothing, 0)

    @classmethod
    def joined(cls, blocks: Sequence["Rows"]) -> "Rows":
        """Blocks that were given one after another."""
        if len(blocks) == 1:
            return blocks[0]
        classes = union_of(block.classes for block in blocks)
        starts = np.cumsum([0, *(block.n_given for block in blocks)])
        weighted = any(block.weights is not None for block in blocks)
        filled = [
            replace(
                block.over(classes),
                positions=block.positions + start,
                weights=block.masses if weighted else None,
            )
            for block, start in zip(blocks, starts, strict=False)
            if len(block)
        ] or [blocks[0]]
        columns = {
            name: joined_rows([getattr(block, name) for block in filled])
            for name in ("X", *_ONE_FOR_EACH_ROW)
            if getattr(filled[0], name) is not None
        }
        return cls(classes=classes, n_given=int(starts[-1]), **columns)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, chosen: Array) -> Self:
        """A copy of the rows that are marked or numbered."""
        numbers = np.arange(len(self))[chosen]
        columns = {name: getattr(self, name) for name in _ONE_FOR_EACH_ROW}
        taken = {name: column[numbers] for name, column in columns.items() if column is not None}
        return replace(self, X=take_rows(self.X, numbers), **taken)

    def over(self, classes: Array) -> Self:
        """The same rows, coded for these classes."""
        recoding = np.append(class_codes(self.classes, classes), -1)
        return replace(self, classes=classes, codes=recoding[self.codes])

    @property
    def labels(self) -> Array:
        return self.classes[self.codes]

    @property
    def masses(self) -> Floats:
        """The weights, or ones if there are none."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @cached_property
    def members(self) -> list[Integers]:
        """The row numbers of each class."""
        return class_members(self.codes, len(self.classes))

    @cached_property
    def units(self) -> Integers:
        """A number for each row's independent sample: its group, or else the row itself."""
        return np.arange(len(self)) if self.groups is None else pd.factorize(self.groups)[0]

    @property
    def group_counts(self) -> Integers:
        """How many independent samples each class has."""
        distinct = np.unique((self.units * len(self.classes) + self.codes)[self.codes >= 0])
        return np.bincount(distinct % len(self.classes), minlength=len(self.classes))


def group_hashes(groups: ArrayLike, n_rows: int) -> Array:
    """A hash of each row's group. The groups 1, 1.0 and "1" are the same."""
    codes, distinct = pd.factorize(one_for_each_row(groups, n_rows, "groups"))
    if (codes < 0).any():
        raise ValueError(f"groups has no value at row {np.argmin(codes)} (counting from 0).")
    names = [_ZERO_FRACTION.sub("", _composed(str(name))) for name in distinct.tolist()]
    return pd.util.hash_array(np.array(names, dtype=object), categorize=False)[codes]


def checked_weights(sample_weight: ArrayLike, n_rows: int) -> Floats:
    values = one_for_each_row(sample_weight, n_rows, "sample_weight")
    weights = as_real(np.where(pd.isna(values), np.nan, values), "sample_weight").astype(np.float64)
    if (bad := np.flatnonzero(~np.isfinite(weights) | (weights < 0))).size:
        what = "missing" if np.isnan(weights[bad[0]]) else f"{weights[bad[0]]:g}"
        raise ValueError(
            f"sample_weight is {what} at row {bad[0]} (counting from 0). A weight must be a "
            "finite number and not negative; 0 leaves the row out."
        )
    return weights


def encode_labels(labels: Array) -> tuple[Array, Integers]:
    """The sorted classes, and each label's position among them. Equal Unicode is one class."""
    try:
        classes, codes = np.unique(labels, return_inverse=True)
    except TypeError:
        raise ValueError("y mixes labels of different types, or has missing ones.") from None
    if classes.dtype.kind == "f" and not np.isfinite(classes).all():
        raise ValueError("Input y contains NaN or infinity, which is no class.")
    kind = type_of_target(np.array(classes[:20].tolist()))
    if kind not in ("binary", "multiclass"):
        raise ValueError(f"Unknown label type: {kind}. y must hold class labels.")
    kept, recoding = np.unique(respelt(classes, classes), return_inverse=True)
    return kept, recoding[codes]


def respelt(labels: Array, classes: Array) -> Array:
    """The labels, each in the spelling of the class that is the same text in Unicode, if any."""
    spelling = {_composed(name): name for name in classes.tolist() if isinstance(name, str)}
    if all(name.isascii() for name in spelling):
        return labels
    names = [spelling.get(_composed(str(name)), name) for name in labels.ravel().tolist()]
    return np.array(names, dtype=object if labels.dtype == object else None)


def require_two_classes(classes: Array, what: str) -> None:
    if len(classes) < 2:
        raise ValueError(
            f"y has only one class, {classes.tolist()[0]!r}, and {what} needs at least two. To "
            "tell one class from everything else, use the novelty detector, "
            "SubspaceNoveltyDetector."
        )


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)
