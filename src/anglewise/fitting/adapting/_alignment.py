"""What all classes share of a change: a shift of their means, and a gain of each column."""

from typing import Literal, NamedTuple, Self

import numpy as np

from ..._arrays import Array, Floats, Integers
from .._summary import Summary
from ._old_rows import moved, variances_of

Kind = Literal["none", "shift", "gains"]
KINDS: tuple[Kind, ...] = ("none", "shift", "gains")

# A column's mean shows its gain only if it lies so many of its deviations from 0.
_CLEAR_MEAN = 0.5
# No gain differs from the usual one by more than this factor, so that no column takes over.
_MOST_GAIN = 10.0


class Alignment(NamedTuple):
    """Field rows are like training rows times the gains, plus the shift."""

    kind: Kind
    gains: Floats
    shift: Floats

    @classmethod
    def nothing(cls, n_features: int) -> Self:
        return cls("none", np.ones(n_features), np.zeros(n_features))

    @classmethod
    def of(cls, kind: Kind, old: Summary, X: Array, codes: Integers | None) -> Self:
        """From field rows and their classes in `old`, where -1 leaves a row out.

        Without those, the classes are taken to be as frequent as in training.
        """
        gains, shares = np.ones(X.shape[1]), old.masses / old.masses.sum()
        if codes is not None:
            known = (codes >= 0) & (old.counts[codes] > 0)
            X = X[known]
            shares = np.bincount(codes[known], minlength=len(shares)) / max(len(X), 1)
        if kind == "none" or not len(X):
            return cls.nothing(X.shape[1])
        before, now = shares @ old.means, X.mean(axis=0, dtype=float)
        if kind == "gains":
            spreads = np.sqrt(variances_of(old) + shares @ np.square(old.means - before))
            clear = (abs(before) > _CLEAR_MEAN * spreads) & (before * now > 0)
            np.divide(now, before, out=gains, where=clear)
            usual = np.median(gains)
            gains = gains.clip(usual / _MOST_GAIN, usual * _MOST_GAIN)
        return cls(kind, gains, now - gains * before)

    def applied(self, old: Summary) -> Summary:
        """The training rows as they would be in the field."""
        return old if self.kind == "none" else moved(old, self.gains, self.shift)

    def undone(self, X: Array) -> Floats:
        """Field rows as they would have been in training."""
        return (X - self.shift) / self.gains
