"""The range of each column in each class, which shows dead columns and giveaways."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import gammaln

from ..arrays import Array, Floats, Integers, row_blocks
from ._labels import class_members

# A separation is mentioned if, in noise, it would turn up in fewer than this share of tables.
_BY_CHANCE = 0.01
# Where more columns than this separate the classes, the task is just easy.
_MOST_SEPARATING = 3


class ColumnRanges(NamedTuple):
    """`low` and `high` have a row for each class, and a last one for the rows without a label."""

    low: Floats
    high: Floats
    counts: Integers

    @classmethod
    def empty(cls, n_classes: int, n_features: int) -> Self:
        nothing = np.full((n_classes + 1, n_features), np.inf)
        return cls(nothing, -nothing, np.zeros(n_classes + 1, dtype=np.intp))

    def add(self, X: Array, codes: Integers) -> Self:
        """Take in more rows. Gaps are passed over."""
        for code, members in enumerate(class_members(codes % len(self.counts), len(self.counts))):
            self.counts[code] += len(members)
            for block in row_blocks(len(members), X.shape[1]):
                rows = X[members[block]]
                np.fmin(self.low[code], np.fmin.reduce(rows), out=self.low[code])
                np.fmax(self.high[code], np.fmax.reduce(rows), out=self.high[code])
        return self

    def dead(self) -> Integers:
        """The columns that have one value in all rows, or none."""
        return np.flatnonzero(self.low.min(axis=0) >= self.high.max(axis=0))

    def apart(self) -> Integers:
        """The columns in which no two classes are seen to overlap. More rows can only end that."""
        present = np.flatnonzero(self.counts[:-1])
        low = np.sort(self.low[present], axis=0)
        high = np.sort(self.high[present], axis=0)
        return np.flatnonzero((high[:-1] < low[1:]).all(axis=0))

    def giveaways(self) -> Integers:
        """The few columns, if any, that part all classes by more than chance."""
        present = np.flatnonzero(self.counts[:-1])
        n_features = self.low.shape[1]
        counts = self.counts[present]
        nothing = np.empty(0, dtype=np.intp)
        # Of all orders of the rows along a column, this share keeps each class together.
        together = gammaln(counts + 1).sum() + gammaln(len(counts) + 1) - gammaln(counts.sum() + 1)
        if len(counts) < 2 or together + np.log(n_features) > np.log(_BY_CHANCE):
            return nothing
        columns = self.apart()
        columns = columns[np.isfinite(self.low[present][:, columns]).all(axis=0)]
        if len(columns) <= min(_MOST_SEPARATING, n_features / 3):
            return columns
        return nothing
