"""The fitted steps that views are made of, and the functions that fit them to training rows.

Every field of a step is an array of numbers, so that a model file can hold it.
"""

import hashlib
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from scipy.linalg import solve_triangular
from sklearn.preprocessing import normalize

from ...arrays import Array, Floats, Integers, as_float64, in_float32_precision
from ...samples import Rows, keys_by_values, spread_over_groups
from ...summaries import Whitener
from .._estimate import pooled_scatter

# Kernel features take so many landmarks for each class. With 150 classes, 1,500 gained a point over
# 600.
_LANDMARKS_OF_A_CLASS = 10
# With few classes, more landmarks than this gained little for their cost.
LEAST_LANDMARKS = 1000
# The cost of a row's features grows with the square of their number. A file may hold no more.
_MOST_LANDMARKS = 1500
# A landmark blends a row with so many others.
_BLENDED_NEIGHBOURS = 2
# Those lie at least this share of the rows' usual length away. No kernel sees finer detail.
_LEAST_NEIGHBOUR_DISTANCE = 0.1
# The blend is then moved at random, by this share of the distance to the nearest of them.
_JITTER = 0.25
# Squared distances between rows, which are about 2, are compared to so many decimals.
_DISTANCE_DECIMALS = 9
# The seed of the blends comes from so many directions, each of which adds a few unknown bits.
_SECRET_DIRECTIONS = 32
# It measures the rows in so many steps to their usual length. Rounding would upset finer ones.
_SECRET_STEPS = 1000
# Landmarks may coincide. This ridge on their kernel matrix is far below any shrinkage. Saved
# models rely on its value.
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

    def __post_init__(self) -> None:
        if len(self.landmarks) > _MOST_LANDMARKS or not len(self.gammas):
            raise ValueError(f"A kernel takes a gamma and up to {_MOST_LANDMARKS:,} landmarks.")

    @cached_property
    def mixing(self) -> Floats:
        identity = np.eye(len(self.landmarks))
        gram = _kernel(self.landmarks, self.landmarks, self.gammas) + _KERNEL_RIDGE * identity
        return solve_triangular(np.linalg.cholesky(gram), identity, lower=True).T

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
    keys = keys_by_values(rows.X)
    chosen = np.flatnonzero(spread_over_groups(keys, rows.codes, n_landmarks(rows)))
    chosen = chosen[keys[chosen].argsort()]
    landmarks = _blended(rows.X[chosen] - centre, rows.units[chosen])
    return GaussianFeatures(centre, landmarks, np.divide(gammas, 2 * variances.sum() or 1.0))


def _blended(rows: Floats, samples: Integers) -> Floats:
    """Points near these centred rows, from which the rows cannot be read.

    Each is a random blend of a row and its two nearest rows of other samples. Blends of only three
    rows could be taken apart again, so a little of all the others is added.
    """
    n_rows = len(rows)
    unit = np.sqrt(np.vdot(rows, rows) / n_rows) or 1.0
    rows = rows / unit
    rng = _secret_generator(rows)
    # Rounding must not choose between equal distances, or the units of the data would matter.
    distances = _squared_distances(rows, rows).round(_DISTANCE_DECIMALS)
    # Rows of the same sample come last, and so do near ones that no group marks as replicates.
    is_too_near = (samples == samples[:, None]) | (distances < _LEAST_NEIGHBOUR_DISTANCE**2)
    distances[is_too_near] += distances.max() + 1
    columns = [np.arange(n_rows)]
    for _ in range(_BLENDED_NEIGHBOURS):
        columns.append(distances.argmin(axis=1))
        distances[columns[0], columns[-1]] = np.inf
    sources = np.column_stack(columns)
    # No row counts for more than twice another.
    weights = rng.uniform(1, 2, sources.shape)
    weights /= weights.sum(axis=1, keepdims=True)
    blends = sum(share[:, None] * rows[at] for share, at in zip(weights.T, sources.T, strict=True))
    reaches = _JITTER * np.linalg.norm(rows[sources[:, 1]] - rows, axis=1, keepdims=True)
    jitter = reaches * (rng.standard_normal((n_rows, n_rows)) @ rows) / np.sqrt(n_rows)
    return in_float32_precision(unit * (blends + jitter))


def _secret_generator(rows: Floats) -> np.random.Generator:
    """Seeded by the extremes of the rows in some directions, which no model file holds.

    The same rows give the same model, yet without them nobody can draw its weights again.
    """
    directions = np.random.default_rng(0).standard_normal((rows.shape[1], _SECRET_DIRECTIONS))
    extremes = np.round(_SECRET_STEPS * (rows @ directions).max(axis=0)).astype("<i8")
    return np.random.default_rng(list(hashlib.sha256(extremes.tobytes()).digest()))


def n_landmarks(rows: Rows) -> int:
    wanted = _LANDMARKS_OF_A_CLASS * len(rows.classes)
    return min(max(wanted, LEAST_LANDMARKS), _MOST_LANDMARKS)


def _kernel(rows: Floats, landmarks: Floats, gammas: Floats) -> Floats:
    distances = _squared_distances(rows, landmarks)
    return reduce(np.add, (np.exp(-gamma * distances) for gamma in gammas)) / len(gammas)


def _squared_distances(rows: Floats, others: Floats) -> Floats:
    distances = rows @ (-2 * others.T)
    distances += np.vecdot(rows, rows)[:, None]
    distances += np.vecdot(others, others)
    return np.maximum(distances, 0, out=distances)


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
