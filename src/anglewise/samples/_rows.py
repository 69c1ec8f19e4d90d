"""Training rows, with their labels, groups and weights."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..arrays import (
    Array,
    Floats,
    Integers,
    checked_weights,
    has_float64,
    joined_rows,
    require_finite_rows,
    take_rows,
    to_host,
)
from ..labels import class_codes, class_members, encode_labels, group_hashes, union_of

_ONE_FOR_EACH_ROW = ("codes", "positions", "groups", "copies", "weights", "random_keys", "observed")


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
    copies : ndarray or None
        Without groups: a number that near copies share. None if they have not been looked for.
    observed : ndarray or None
        The `observed_shares` of rows whose gaps have been filled.
    """

    X: Array
    classes: Array
    codes: Integers
    positions: Integers
    n_given: int
    groups: Array | None = None
    weights: Floats | None = None
    random_keys: Floats | None = None
    copies: Integers | None = None
    observed: Floats | None = None

    @classmethod
    def of(
        cls,
        X: Array,
        y: Array,
        groups: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        labelled: Array | None = None,
        *,
        allow_nan: bool = False,
    ) -> "Rows":
        """Checked rows. If some have no label, `y` has those of the rows that `labelled` marks.

        `allow_nan` is for rows that go to a transformer that fills their gaps.
        """
        require_finite_rows(X, allow_nan=allow_nan)
        n_rows = X.shape[0]
        if not has_float64(X):
            X = to_host(X)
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

    def only_labelled(self) -> Self:
        return self if (self.codes >= 0).all() else self[self.codes >= 0]

    @property
    def labels(self) -> Array:
        return self.classes[self.codes]

    @property
    def guessing_error(self) -> float:
        """The error of always guessing the largest class."""
        return 1 - max(map(len, self.members)) / len(self)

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
        """A number for each row's independent sample: its group, its set of copies, or itself."""
        return pd.factorize(self.sample_ids)[0]

    @property
    def sample_ids(self) -> Array:
        """As `units`, but the same in every part of these rows."""
        return next(ids for ids in (self.groups, self.copies, self.positions) if ids is not None)

    @property
    def group_codes(self) -> Integers | None:
        """`units`, if groups were given or copies found."""
        has_copies = self.units.max(initial=-1) + 1 < len(self)
        return self.units if self.groups is not None or has_copies else None

    @property
    def group_counts(self) -> Integers:
        """How many independent samples each class has."""
        distinct = np.unique((self.units * len(self.classes) + self.codes)[self.codes >= 0])
        return np.bincount(distinct % len(self.classes), minlength=len(self.classes))
