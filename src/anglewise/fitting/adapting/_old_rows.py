"""What can be done to the training rows through their summary alone."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from sklearn.utils.extmath import randomized_svd

from ..._arrays import Array, Floats, Integers, thinned
from ..._devices import column_squares
from ..._labels import class_codes
from .. import _tuning as tuning
from .._fit import Fit
from .._pooled import PooledScatter
from .._sketch import sketch
from .._summary import Summary


def codes_in(summary: Summary, fit: Fit) -> Integers:
    """Those of the fit's classes, in a summary to which the field may have added some."""
    return class_codes(fit.model.classes, summary.classes)


def usual_size(summary: Summary) -> int:
    return int(np.median(summary.counts[summary.counts > 0]))


def variances_of(summary: Summary) -> Floats:
    """Of each feature within the classes."""
    return pooled_of(summary).diagonal / (summary.freedoms(1).sum() or 1.0)


def pooled_of(summary: Summary) -> PooledScatter:
    """The pooled scatter. A fit that did not whiten has only what its sketches hold."""
    if summary.pooled is not None:
        return summary.pooled
    found = PooledScatter.of(summary.sketches, np.array([len(s) + 1 for s in summary.sketches]), [])
    return replace(found, diagonal=found.diagonal + summary.unsketched.sum() / len(found.diagonal))


def moved(summary: Summary, gains: Floats, shift: Floats) -> Summary:
    """That of the rows times the gains, plus the shift."""
    sketches, pooled = tuple(rows * gains for rows in summary.sketches), summary.pooled
    energies = [np.vdot(rows, rows) for rows in sketches] + summary.unsketched * np.mean(gains**2)
    return replace(
        summary,
        means=(summary.means * gains + shift) * (summary.counts > 0)[:, None],
        sketches=sketches,
        energies=energies,
        pooled=pooled and PooledScatter(pooled.factor * gains, pooled.diagonal * gains**2),
    )


def weighed(summary: Summary, rows_a_class: float) -> Summary:
    """That of lighter rows, of which an average class weighs as much as so many new ones.

    No old row weighs more than a new one, on average.
    """
    mass = min(rows_a_class * np.count_nonzero(summary.counts), summary.counts.sum())
    factor, pooled = mass / summary.masses.sum(), summary.pooled
    return replace(
        summary,
        masses=summary.masses * factor,
        units=summary.units * (factor == 1),
        sketches=tuple(rows * np.sqrt(factor) for rows in summary.sketches),
        energies=summary.energies * factor,
        pooled=pooled and PooledScatter(pooled.factor * np.sqrt(factor), pooled.diagonal * factor),
    )


@dataclass(frozen=True, eq=False)
class Projection:
    """Onto the leading directions of the old and the new rows, where many fits are cheap."""

    matrix: Floats

    @classmethod
    def of(cls, summary: Summary, X: Array, standardize: bool, width: int) -> Self:
        some, scales = thinned(X, tuning.PROJECTING_ROWS).astype(float), np.ones(X.shape[1])
        if standardize and (variances := variances_of(summary) + some.var(axis=0)).any():
            floor = tuning.VARIANCE_FLOOR * np.median(variances[variances > 0])
            scales = np.sqrt(variances + floor)
        depth = max(tuning.PROJECTING_ROWS // len(summary.classes), 1)
        means = summary.means * np.sqrt(summary.masses)[:, None]
        old = np.vstack([means, *(rows[:depth] for rows in summary.sketches)])
        both = np.vstack([some / np.sqrt(len(some)), old / np.sqrt(summary.masses.sum())]) / scales
        directions = randomized_svd(both, min(width, *both.shape), n_iter=2, random_state=0)[2]
        return cls((directions / scales).T)

    def summary(self, old: Summary) -> Summary:
        sketches = tuple(rows @ self.matrix for rows in old.sketches)
        left_out = old.unsketched * np.square(self.matrix).sum() / len(self.matrix)
        energies = [np.vdot(rows, rows) for rows in sketches] + left_out
        pooled = None
        if old.pooled is not None:
            factor = sketch(old.pooled.factor @ self.matrix, self.matrix.shape[1])
            pooled = PooledScatter(factor, column_squares(factor))
        means = old.means @ self.matrix
        return replace(old, means=means, sketches=sketches, energies=energies, pooled=pooled)
