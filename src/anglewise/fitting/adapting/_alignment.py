"""What all classes share of a change: a shift of their means, and a gain of each column."""

from typing import Literal, NamedTuple, Self

import numpy as np

from ..._arrays import Array, Floats, Integers
from .. import _tuning as tuning
from .._fit import Fit
from .._self_training import excess_distance, is_shifted
from .._summary import Summary
from ._old_rows import variances_of

Kind = Literal["none", "shift", "gains", "gains and shift"]
KINDS: tuple[Kind, ...] = ("none", "shift", "gains", "gains and shift")


class Alignment(NamedTuple):
    """Field rows are like training rows times the gains, plus the shift."""

    kind: Kind
    gains: Floats
    shift: Floats

    @classmethod
    def of(cls, kind: Kind, old: Summary, X: Array, codes: Integers | None) -> Self:
        """From field rows and their classes in `old`, where -1 leaves a row out.

        Without those, the classes are taken to be as frequent as in training.
        """
        gains, shares = np.ones(X.shape[1]), old.masses / old.masses.sum()
        if codes is not None:
            X = X[known := (codes >= 0) & (old.counts[codes] > 0)]
            shares = np.bincount(codes[known], minlength=len(shares)) / max(len(X), 1)
        if kind == "none" or not len(X):
            return cls("none", gains, 0 * gains)
        before, now = shares @ old.means, X.mean(axis=0, dtype=float)
        spreads = np.sqrt(variances_of(old) + shares @ np.square(old.means - before))
        if kind == "gains":
            # Means show a gain far more exactly than spreads do, where they are well clear of 0.
            clear = (abs(before) > tuning.CLEAR_MEAN * spreads) & (before * now > 0)
            np.divide(now, before, out=gains, where=clear)
        elif kind == "gains and shift" and len(X) >= tuning.ROWS_FOR_A_SPREAD:
            np.divide(X.std(axis=0, dtype=float), spreads, out=gains, where=spreads > 0)
        usual = np.median(gains) or 1.0
        gains = gains.clip(usual / tuning.MOST_GAIN, usual * tuning.MOST_GAIN)
        return cls(kind, gains, now - gains * before)

    def undone(self, X: Array) -> Floats:
        """Field rows as they would have been in training."""
        return (X - self.shift) / self.gains


def mending(fit: Fit, alignments: list[Alignment], X: Array) -> int | None:
    """The one after which the rows lie about as near to their classes as in training, if any.

    A later one must leave clearly less to replace an earlier one.
    """
    before, best, least = excess_distance(fit, X) - 1, None, np.inf
    for place, alignment in enumerate(alignments):
        left = abs(excess_distance(fit, undone := alignment.undone(X)) - 1)
        # Gains can bring rows nearer just by shrinking them, and those from spreads always do.
        ordinary = alignment.kind == "shift" and not is_shifted(fit, undone, np.arange(len(X)))
        if best is not None and alignment.kind == "gains and shift":
            continue
        if (ordinary or left < tuning.UNMENDED_SHARE * before) and left < least:
            best, least = place, (left - tuning.SAME_DISTANCE) / tuning.CLEARLY_NEARER
    return best
