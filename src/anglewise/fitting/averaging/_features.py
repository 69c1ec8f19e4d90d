"""The fitted steps that views are made of, and the functions that fit them to training rows.

Every field of a step is an array of numbers, so that a model file can hold it.
"""

from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy.linalg import solve_triangular
from sklearn.preprocessing import normalize

from ...arrays import Array, Floats, as_float64
from ...samples import Rows, keys_by_values, spread_over_groups
from ...summaries import Whitener
from .._estimate import pooled_scatter

# Kernel features take so many landmarks for each class. With 150 classes, 1,500 gained a point over
# 600.
_LANDMARKS_OF_A_CLASS = 10
# With few classes, more landmarks than this gained little for their cost.
LEAST_LANDMARKS = 1000
# The cost of a row's features grows with the square of their number.
_MOST_LANDMARKS = 1500
# Landmarks may coincide. This ridge on their kernel matrix is far below any shrinkage.
_KERNEL_RIDGE = 1e-6
# This share of a column's squared range is added to its variance before standardising, or a column
# that is seldom other than 0 would be blown up.
_RANGE_FLOOR = 0.01
# Clipping sets in at about so many mean absolute deviations from the median.
_CLIPPED_DEVIATIONS = 2
# A column's relevance is its variance between the classes over that within. This share of the
# median is added to the latter, so that no quiet column takes over.
_RELEVANCE_FLOOR = 0.1
# The whitening before a kernel is not chosen, so it is a mild one.
_KERNEL_SHRINKAGE = 0.3


@dataclass(frozen=True, eq=False)
class Scaling:
    centres: Floats
    factors: Floats

    def transform(self, rows: Array) -> Floats:
        return (rows - self.centres) * self.factors


@dataclass(frozen=True, eq=False)
class SoftClipping(Scaling):
    def transform(self, rows: Array) -> Floats:
        return np.tanh(super().transform(rows))


@dataclass(frozen=True, eq=False)
class SquareRoots:
    def transform(self, rows: Array) -> Floats:
        return np.copysign(np.sqrt(np.abs(as_float64(rows))), rows)


@dataclass(frozen=True, eq=False)
class UnitRows:
    """Weighs the columns, and then scales each row to length 1."""

    factors: Floats

    def transform(self, rows: Array) -> Floats:
        return normalize(rows * self.factors) if len(rows) else rows


@dataclass(frozen=True, eq=False)
class GaussianFeatures:
    """Nyström features (Williams and Seeger, 2001) of the mean of some Gaussian kernels.

    scikit-learn's take one kernel, and an SVD that costs more than all candidates of a fold.
    `landmarks` are measured from `centre`, and `mixing` turns kernel values into features.
    """

    centre: Floats
    landmarks: Floats
    gammas: Floats
    mixing: Floats

    def transform(self, rows: Array) -> Floats:
        return _kernel(rows - self.centre, self.landmarks, self.gammas) @ self.mixing


def standardising(rows: Rows) -> Scaling:
    means, variances = _moments(rows)
    ranges = np.ptp(as_float64(rows.X), axis=0)
    spreads = np.sqrt(variances + _RANGE_FLOOR * ranges**2)
    return Scaling(means, _reciprocals(spreads * (ranges > 0)))


def soft_clipping(rows: Rows) -> SoftClipping:
    """Standardises in a way that neither long tails nor a few wild values can upset."""
    medians = as_float64(np.median(rows.X, axis=0))
    deviations = np.average(np.abs(rows.X - medians), axis=0, weights=rows.masses)
    return SoftClipping(medians, _reciprocals(_CLIPPED_DEVIATIONS * deviations))


def square_roots(rows: Rows) -> SquareRoots:
    """They even out the noise of counts and concentrations, which grows with the value."""
    return SquareRoots()


def by_rarity(rows: Rows) -> UnitRows:
    """Inverse document frequencies, as for word counts. Without zeros they are all 1."""
    return UnitRows(1 + np.log((len(rows) + 1) / (np.count_nonzero(rows.X, axis=0) + 1)))


def by_relevance(rows: Rows, power: float) -> Scaling:
    """Standardises, and weighs each column by how well it parts the classes on its own."""
    standard = standardising(rows)
    masses = rows.masses / rows.masses.sum()
    X = standard.transform(rows.X)
    classes = filter(len, rows.members)
    between = sum(np.square(masses[at] @ X[at]) / masses[at].sum() for at in classes)
    within = np.maximum(masses @ np.square(X) - between, 0)
    floor = _RELEVANCE_FLOOR * (np.median(within[within > 0]) if within.any() else 1.0)
    return Scaling(standard.centres, standard.factors * (between / (within + floor)) ** power)


def whitening(rows: Rows) -> Whitener:
    return pooled_scatter(rows).spectrum(False).whitener(_KERNEL_SHRINKAGE)


def gaussian_features(rows: Rows, gammas: tuple[float, ...]) -> GaussianFeatures:
    """`gammas` are in units of one over the mean squared distance between two rows."""
    centre, variances = _moments(rows)
    chosen = spread_over_groups(keys_by_values(rows.X), rows.codes, n_landmarks(rows))
    landmarks = rows.X[chosen] - centre
    scaled = np.divide(gammas, 2 * variances.sum() or 1.0)
    identity = np.eye(len(landmarks))
    gram = _kernel(landmarks, landmarks, scaled) + _KERNEL_RIDGE * identity
    mixing = solve_triangular(np.linalg.cholesky(gram), identity, lower=True).T
    return GaussianFeatures(centre, landmarks, scaled, mixing)


def n_landmarks(rows: Rows) -> int:
    wanted = _LANDMARKS_OF_A_CLASS * len(rows.classes)
    return min(max(wanted, LEAST_LANDMARKS), _MOST_LANDMARKS)


def _kernel(rows: Floats, landmarks: Floats, gammas: Floats) -> Floats:
    distances = rows @ (-2 * landmarks.T)
    distances += np.vecdot(rows, rows)[:, None]
    distances += np.vecdot(landmarks, landmarks)
    np.maximum(distances, 0, out=distances)
    return reduce(np.add, (np.exp(-gamma * distances) for gamma in gammas)) / len(gammas)


def _moments(rows: Rows) -> tuple[Floats, Floats]:
    """Weighted means and variances. Measuring from one row leaves a constant column exactly 0."""
    first = as_float64(rows.X[0])
    deviations = rows.X - first
    masses = rows.masses / rows.masses.sum()
    shift = masses @ deviations
    deviations -= shift
    return first + shift, masses @ np.square(deviations)


def _reciprocals(spreads: Floats) -> Floats:
    """A column that never varied in training counts for nothing."""
    return 1 / np.where(spreads > 0, spreads, np.inf)
