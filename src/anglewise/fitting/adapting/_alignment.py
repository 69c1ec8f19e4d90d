"""What all classes share of a change: a shift of their means, and a gain of each column."""

from dataclasses import replace
from typing import Literal, NamedTuple, Self

import numpy as np

from ...arrays import Array, Floats, Integers
from ...summaries import Summary
from .._fit import Fit
from .._self_training import excess_distance, is_shifted
from ._old_rows import codes_in, moved, variances_of
from ._pool import MAP_DIRECTIONS, Pool

AlignmentKind = Literal["none", "shift", "gains"]
ALIGNMENT_KINDS: tuple[AlignmentKind, ...] = ("none", "shift", "gains")

# A column's mean shows its gain only if it lies so many of its deviations from 0.
_CLEAR_MEAN = 0.5
# No gain differs from the usual one by more than this factor, so that no column takes over.
_MOST_GAIN = 10.0
# Fewer samples give too rough a mean.
_LEAST_SAMPLES = 10
# Rows of a single class have under this share of the spread that the classes had in training.
_LEAST_CLASS_SPREAD = 0.3
# An alignment explains a change if it leaves under this share of the excess distance.
_UNEXPLAINED_SHARE = 0.05
# Shares of the classes are estimated from the aligned rows, and the rows aligned again, so often.
_ROUNDS = 3


class Alignment(NamedTuple):
    """Field rows are like training rows times the gains, plus the shift."""

    kind: AlignmentKind
    gains: Floats
    shift: Floats

    @classmethod
    def nothing(cls, n_features: int) -> Self:
        return cls("none", np.ones(n_features), np.zeros(n_features))

    @classmethod
    def of(cls, kind: AlignmentKind, old: Summary, X: Array, codes: Integers | None) -> Self:
        """From field rows and their classes in `old`, where -1 leaves a row out.

        Without those, the classes are taken to be as frequent as in training.
        """
        gains = np.ones(X.shape[1])
        shares = old.masses / old.masses.sum()
        if codes is not None:
            known = (codes >= 0) & (old.counts[codes] > 0)
            X = X[known]
            shares = np.bincount(codes[known], minlength=len(shares)) / max(len(X), 1)
        if kind == "none" or not len(X):
            return cls.nothing(X.shape[1])
        before = shares @ old.means
        now = X.mean(axis=0, dtype=float)
        if kind == "gains":
            spreads = np.sqrt(variances_of(old) + shares @ np.square(old.means - before))
            clear = (abs(before) > _CLEAR_MEAN * spreads) & (before * now > 0)
            np.divide(now, before, out=gains, where=clear)
            usual = np.median(gains)
            gains = gains.clip(usual / _MOST_GAIN, usual * _MOST_GAIN)
        return cls(kind, gains, now - gains * before)

    def applied(self, old: Summary) -> Summary:
        """The training rows as they would be in the field."""
        if self.kind == "none":
            return old
        return moved(old, self.gains, self.shift)

    def undone(self, X: Array) -> Floats:
        """Field rows as they would have been in training."""
        return (X - self.shift) / self.gains


def safe_alignment(fit: Fit, old: Summary, pool: Pool) -> Alignment:
    """The one step that is taken when no label can check it. Its kind may be "none".

    It is safe for two reasons together. The rows lay far from every class, and afterwards lie about
    as near as training rows did, so the change was that and little else. And they vary in the ways
    that the classes differ, so they are not of one class, which would fit any class once moved.
    """
    rows = pool.rows
    nothing = Alignment.nothing(fit.model.n_features)
    if len(np.unique(rows.units)) < _LEAST_SAMPLES or not is_shifted(fit, rows):
        return nothing
    if class_spread(fit, rows.X) < _LEAST_CLASS_SPREAD:
        return nothing
    before = excess_distance(fit, rows.X) - 1
    explaining = []
    for kind in ALIGNMENT_KINDS[1:]:
        alignment = Alignment.of(kind, old, rows.X, None)
        for _ in range(_ROUNDS):
            predicted = codes_in(old, fit)[fit.scorer.winners(alignment.undone(rows.X))]
            alignment = Alignment.of(kind, old, rows.X, predicted)
        undone = alignment.undone(rows.X)
        # Gains can bring rows nearer just by shrinking them, so too near counts as left over too.
        left = abs(excess_distance(fit, undone) - 1)
        is_ordinary = kind == "shift" and not is_shifted(fit, replace(rows, X=undone))
        if left < _UNEXPLAINED_SHARE * before or is_ordinary:
            explaining.append((left, alignment))
    return min(explaining, key=lambda pair: pair[0], default=(0, nothing))[1]


def class_spread(fit: Fit, X: Array) -> float:
    """How much the rows vary in the ways that the classes differ, over how much training rows do.

    A field that holds only one of several distinct classes has little of that.
    """
    summary = fit.summary
    whitened = fit.scorer.whitened
    shares = summary.masses / summary.masses.sum()
    gaps = whitened(summary.means - shares @ summary.means) * np.sqrt(shares)[:, None]
    probes = gaps if fit.model.whitener is None else fit.model.whitener.pull_back(gaps)
    probes = probes[np.argsort(-shares)[:MAP_DIRECTIONS]].T
    within = sum(np.square(rows @ probes).sum() for rows in summary.sketches) / summary.masses.sum()
    between = shares @ np.square((summary.means - shares @ summary.means) @ probes).sum(axis=1)
    return float((X @ probes).var(axis=0).sum() / ((within + between) or 1.0))
