"""Tests of each column for a change of its mean or its spread, beyond chance.

Columns vary together, so a few directions of the training rows explain most of a chance difference
between two means. A small change of a few columns shows in what those directions leave over. They
are fitted robustly, so that the changed columns do not draw them away.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from ...arrays import Floats, column_squares
from ...summaries import VARIANCE_FLOOR, leading_eigenpairs

# So many directions hold the common variation of spectra and images.
_DIRECTIONS = 20
# They come from up to so many rows of the training sketches, which bounds the time.
_MOST_ROWS = 500
# So many rounds settle the robust fit.
_ROUNDS = 12
# It halves the weight of a column that lies so many errors out.
_HALF_WEIGHT = 2.5
# Real columns are skewed, and classes have rare forms. With Bonferroni's limit as it is, twice as
# many audits of unchanged data name a column, so it is raised by this factor.
_HEAVY_TAILS = 1.25
# Chance seldom moves a mean along the directions by so many times its expected square.
_CHANCE_ALLOWANCE = 2
# The directions are taken to leave at least this share of a column's variance, which is divided by.
_LEAST_REST = 1e-6
# For the same reason, they leave at least this share of its own noise.
_LEAST_KEPT = 0.01


class Shifts(NamedTuple):
    """For each column, the change of its mean and the standard error of that.

    `plain` is the difference of the means, and `local` what the other columns do not explain.
    """

    plain: Floats
    plain_errors: Floats
    local: Floats
    local_errors: Floats
    freedom: float


class ColumnTests:
    """From the sketches of the training classes and the field's gaps, in the user's columns.

    The squares of a sketch add up to its class's variances, and `weights` pool those. A gap is a
    field sample less the training mean of its class.
    """

    def __init__(self, sketches: Sequence[Floats], weights: Floats, gaps: Floats) -> None:
        self.variances = weights @ np.array(list(map(column_squares, sketches)))
        both = (self.variances + gaps.var(axis=0)) / 2
        usual = np.median(both[both > 0]) if both.any() else np.square(gaps).mean() or 1.0
        self._scales = np.sqrt(np.where(both > 0, both, VARIANCE_FLOOR * usual))
        depth = max(_MOST_ROWS // len(sketches), 1)
        largest = np.argsort(-weights)[:_MOST_ROWS]
        rows = np.vstack([sketches[k][:depth] * weights[k] ** 0.5 for k in largest]) / self._scales
        energies, mixtures = leading_eigenpairs(rows @ rows.T)
        count = min(_DIRECTIONS, len(energies) * 2 // 3)
        self._directions = (mixtures[:, :count] / np.sqrt(energies[:count])).T @ rows
        self._of_classes = np.array([self._spreads(rows) for rows in sketches])

    def shifts(self, gaps: Floats, by_training: Floats, nuisances: Floats) -> Shifts:
        """Test the mean of some gaps.

        Chance puts into it the variance of each training class times `by_training`, and about one
        multiple of each row of `nuisances`.
        """
        field = self._spreads(gaps - gaps.mean(axis=0)) / max(len(gaps) - 1, 1)
        # An odd training row moves the training mean, and no field row shows it.
        present = np.flatnonzero(by_training)
        training = by_training[present] @ self._of_classes[present]
        chance = field / len(gaps) + np.maximum(training, field * by_training.sum())
        whole, rest, along = np.split(chance, [gaps.shape[1], 2 * gaps.shape[1]])
        unit = 1 / len(gaps) + by_training.sum()
        nuisances = nuisances / self._scales
        whole = np.maximum(whole, unit) + np.square(nuisances).sum(axis=0)
        factors = np.vstack([self._directions * np.sqrt(along)[:, None], nuisances])
        mean = gaps.mean(axis=0) / self._scales
        local, variances = _beyond_factors(mean, factors, np.maximum(rest, _LEAST_REST * unit))
        figures = np.array([mean, np.sqrt(whole), local, np.sqrt(variances)]) * self._scales
        return Shifts._make([*figures, len(gaps) - 1])

    def _spreads(self, rows: Floats) -> Floats:
        """Sums of squares: in each column, in each beyond the directions, and along those."""
        scaled = rows / self._scales
        along = scaled @ self._directions.T
        # A column that the directions follow closely takes its own noise along with it.
        kept = np.maximum(1 - column_squares(self._directions), _LEAST_KEPT)
        rest = column_squares(scaled - along @ self._directions) / kept
        return np.concatenate([column_squares(scaled), rest, column_squares(along)])


def critical_value(level: float, n_tests: int, freedom: float) -> float:
    """The t that any of so many two-sided tests exceeds with about this chance at most."""
    return _HEAVY_TAILS * float(stats.t.isf(level / (2 * n_tests), freedom))


def _beyond_factors(mean: Floats, factors: Floats, noise: Floats) -> tuple[Floats, Floats]:
    """What the other columns leave of each, and its variance, in a factor model of the mean."""
    weights = 1 / noise
    for _ in range(_ROUNDS):
        weighted = factors * weights
        covariance = np.linalg.inv(np.eye(len(factors)) + weighted @ factors.T)
        fitted = covariance @ (weighted @ mean) @ factors
        reach = np.einsum("kd,kd->d", covariance @ factors, factors)
        unexplained = np.maximum(1 - weights * reach, 1e-9)
        local = (mean - fitted) / unexplained
        variances = noise + reach / unexplained
        weights = 1 / noise / (1 + (local**2 / variances / _HALF_WEIGHT**2) ** 2)
    # A shift along the factors that is beyond chance leaves more beside them too.
    excess = np.square(covariance @ (weighted @ mean)).sum() / (
        _CHANCE_ALLOWANCE * max(len(factors), 1)
    )
    return local, variances * max(excess, 1)
