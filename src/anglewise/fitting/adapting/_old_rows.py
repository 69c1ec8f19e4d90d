"""What can be done to the training rows through their summary alone."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from sklearn.utils.extmath import randomized_svd

from ...arrays import Array, Floats, Integers, column_squares, evenly_spaced
from ...labels import class_codes
from ...summaries import VARIANCE_FLOOR, PooledScatter, Summary, sketch
from .._fit import Fit
from .._settings import Settings, Whitening

# So many rows, or vectors of the summary, show the leading directions.
PROJECTING_ROWS = 1000


def codes_in(summary: Summary, fit: Fit) -> Integers:
    """Those of the fit's classes, in a summary to which the field may have added some."""
    return class_codes(fit.model.classes, summary.classes)


def old_summary(fit: Fit, classes: Array, whitens: bool) -> Summary:
    """Over the field's classes too. If a candidate `whitens`, it has a pooled scatter."""
    old = fit.summary.over(classes)
    return replace(old, pooled=pooled_of(old)) if whitens else old


def for_settings(summary: Summary, settings: Settings) -> Summary:
    """Without the pooled scatter, unless the settings need it."""
    return summary if settings.whitening else replace(summary, pooled=None)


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
    sketches = tuple(rows * gains for rows in summary.sketches)
    pooled = summary.pooled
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
    factor = mass / summary.masses.sum()
    pooled = summary.pooled
    return replace(
        summary,
        masses=summary.masses * factor,
        units=summary.units * (factor == 1),
        sketches=tuple(rows * np.sqrt(factor) for rows in summary.sketches),
        energies=summary.energies * factor,
        pooled=pooled and PooledScatter(pooled.factor * np.sqrt(factor), pooled.diagonal * factor),
    )


@dataclass(frozen=True, eq=False)
class LeadingDirections:
    """Onto the leading directions of the old and the new rows, where many fits are cheap."""

    matrix: Floats

    @classmethod
    def of(cls, summary: Summary, X: Array, standardize: bool, width: int) -> Self:
        some = evenly_spaced(X, PROJECTING_ROWS).astype(float)
        scales = np.ones(X.shape[1])
        if standardize and (variances := variances_of(summary) + some.var(axis=0)).any():
            floor = VARIANCE_FLOOR * np.median(variances[variances > 0])
            scales = np.sqrt(variances + floor)
        depth = max(PROJECTING_ROWS // len(summary.classes), 1)
        means = summary.means * np.sqrt(summary.masses)[:, None]
        old = np.vstack([means, *(rows[:depth] for rows in summary.sketches)])
        both = np.vstack([some / np.sqrt(len(some)), old / np.sqrt(summary.masses.sum())]) / scales
        directions = randomized_svd(both, min(width, *both.shape), n_iter=2, random_state=0)[2]
        return cls((directions / scales).T)

    def settings(self, settings: Settings) -> Settings:
        """Those that do the same in the projected space, whose columns are standardised already.

        Whitening shrinks towards the mean variance, which is larger among the leading directions.
        """
        if settings.whitening is None:
            return settings
        n_features, width = self.matrix.shape
        added = settings.whitening.shrinkage * width / n_features
        shrinkage = added / (added + 1 - settings.whitening.shrinkage)
        return replace(settings, whitening=Whitening(shrinkage, False))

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
