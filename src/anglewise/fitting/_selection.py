"""Choosing a few columns, or bands of neighbours, that keep the classes apart.

Under one covariance for all classes, a pair at the Mahalanobis distance Δ is confused with a
probability of at most √(p₁p₂)·exp(−Δ²/8), the Bhattacharyya bound. Bands are added one at a time,
each time the one that most lowers the sum of that bound over all pairs.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Array, Floats, Integers
from ..samples import Rows, keys_by_values, order_by_values, sample_size, stratified_sample
from ..summaries import VARIANCE_FLOOR
from ._folds import LEAST_CHOOSING_ROWS, USUAL_FOLDS, deal
from ._search import SHRINKAGES

# "auto" looks no further than so many bands, beyond which nobody would call them a few.
MOST_BANDS = 40
# Only so many pairs of classes, those with the highest bounds, judge the next band.
_JUDGING_PAIRS = 500
# More rows than this hardly change the means and the covariance of a few columns.
_MOST_ROWS = 5000
# Few rows are dealt into folds up to so many times, which steadies the choice of the shrinkage.
_MOST_DEALS = 2


class Selection(NamedTuple):
    """The chosen bands, and what the folds say.

    Attributes
    ----------
    starts : ndarray
        The first column of each band, in the order in which they were chosen.
    errors : ndarray
        The held-out error with 1, 2, ... bands, of the rule with one covariance.
    frequencies : ndarray of shape (n_features,)
        The share of the folds that chose each column.
    """

    starts: Integers
    errors: Floats
    frequencies: Floats


class _Classes(NamedTuple):
    """Means, and rows that carry the pooled covariance, of columns divided by their `spreads`."""

    codes: Integers
    means: Floats
    deviations: Floats
    spreads: Floats
    priors: Floats


def select_bands(rows: Rows, n_bands: int | None, width: int, holes: Sequence[int]) -> Selection:
    """Without `n_bands`, the fewest whose held-out error is within a standard error of the best.

    Fewer bands come back if no more fit between the `holes` and the other bands.
    """
    count = sample_size(rows.X.shape[1], _MOST_ROWS)
    rows = rows[stratified_sample(keys_by_values(rows.X), rows.codes, count)]
    rows = rows[order_by_values(rows.X)]
    n_features = rows.X.shape[1]
    is_open = np.ones(n_features - width + 1, dtype=bool)
    for hole in holes:
        is_open[max(hole - width + 1, 0) : hole] = False
    longest = n_bands or min(MOST_BANDS, n_features // width)

    rng = np.random.default_rng(0)
    n_deals = min(-(-LEAST_CHOOSING_ROWS // len(rows)), _MOST_DEALS)
    units = pd.factorize(rows.units)[0]
    splits = [one for _ in range(n_deals) for one in deal(rows.codes, units, USUAL_FOLDS, rng)]
    # Full shrinkage would choose neighbours that all say the same.
    shrinkages = SHRINKAGES[1:]
    errors = np.zeros((len(shrinkages), longest))
    paths: list[list[Integers]] = [[] for _ in shrinkages]
    for train, held in splits:
        if len(np.unique(rows.codes[train])) < 2:
            continue
        classes = _classes_of(rows[train])
        for number, shrinkage in enumerate(shrinkages):
            starts, wrong = _tried(classes, shrinkage, width, is_open, rows[held], longest)
            errors[number] += wrong / (n_deals * rows.masses.sum())
            paths[number].append(starts)

    best = int(errors[:, longest // 2 :].mean(axis=1).argmin())
    n_chosen = n_bands or _fewest_as_good(errors[best], units.max() + 1)
    path = _path(_classes_of(rows), shrinkages[best], width, is_open, np.empty((0, n_features)))
    frequencies = np.zeros(n_features)
    for starts in paths[best]:
        frequencies[columns_of_bands(starts[:n_chosen], width)] += 1 / len(paths[best])
    chosen = np.array([start for start, _ in islice(path, n_chosen)], dtype=np.intp)
    return Selection(chosen, errors[best] if paths[best] else np.empty(0), frequencies)


def columns_of_bands(starts: Integers, width: int) -> Integers:
    return (starts[:, None] + np.arange(width)).ravel()


def _fewest_as_good(errors: Floats, n_samples: int) -> int:
    # A count of no errors is uncertain too, so half an error is added to the best.
    least = (errors.min() * n_samples + 0.5) / (n_samples + 1)
    return int(np.argmax(errors <= errors.min() + np.sqrt(least * (1 - least) / n_samples))) + 1


def _classes_of(rows: Rows) -> _Classes:
    codes, own = np.unique(rows.codes, return_inverse=True)
    shares = rows.masses / rows.masses.sum()
    priors = np.bincount(own, shares).astype(np.float64)
    # Measuring from one row makes a constant column exactly zero.
    first = rows.X[0].astype(np.float64)
    deviations = rows.X - first
    means = (np.eye(len(codes))[own].T * shares) @ deviations / priors[:, None]
    deviations -= means[own]
    deviations *= np.sqrt(shares * len(rows) / max(len(rows) - len(codes), 1))[:, None]
    variances = np.vecdot(deviations.T, deviations.T)
    floor = VARIANCE_FLOOR * np.median(variances[variances > 0]) if variances.any() else 1.0
    spreads = np.sqrt(variances + floor)
    return _Classes(codes, (means + first) / spreads, deviations / spreads, spreads, priors)


def _tried(
    classes: _Classes, shrinkage: float, width: int, is_open: Array, held: Rows, longest: int
) -> tuple[Integers, Floats]:
    """The bands that a fold chooses, and the weight of the held-out errors with each."""
    path = _path(classes, shrinkage, width, is_open, held.X / classes.spreads)
    starts = []
    wrong = np.zeros(longest)
    for number, (start, distances) in enumerate(islice(path, longest)):
        predicted = classes.codes[(distances - 2 * np.log(classes.priors)).argmin(axis=1)]
        wrong[number:] = held.masses[predicted != held.codes].sum()
        starts.append(start)
    return np.array(starts, dtype=np.intp), wrong


def _path(
    classes: _Classes, shrinkage: float, width: int, is_open: Array, held: Floats
) -> Iterator[tuple[int, Floats]]:
    """Each next band's first column, and the `held` rows' squared distances from the classes.

    This is a Cholesky factorisation of the shrunk covariance, in the order of the chosen columns.
    The means, the rows and each band's covariance hold only what those columns do not predict.
    """
    n_classes, n_features = classes.means.shape
    deviations = np.sqrt(1 - shrinkage) * classes.deviations
    middle = classes.means.mean(axis=0)
    means = classes.means - middle
    held = held - middle
    covariances = _band_covariances(deviations, width)
    is_open = is_open.copy()
    factor = np.empty((0, n_features))
    first, second = np.triu_indices(n_classes, 1)
    log_bounds = 0.5 * np.log(classes.priors[first] * classes.priors[second])
    distances = np.zeros((len(held), n_classes))
    while is_open.any():
        whiteners = _whiteners(covariances[is_open])
        bands = sliding_window_view(means, width, axis=1)[:, is_open]
        white = np.einsum("bij,cbj->cbi", whiteners, bands)
        pairs = np.argsort(-log_bounds, kind="stable")[:_JUDGING_PAIRS]
        gaps = white[first[pairs]] - white[second[pairs]]
        lowered = log_bounds[pairs, None] - np.einsum("pbi,pbi->pb", gaps, gaps) / 8
        worst = lowered.max(axis=0)
        best = (worst + np.log(np.exp(lowered - worst).sum(axis=0))).argmin()

        start = int(np.flatnonzero(is_open)[best])
        band = slice(start, start + width)
        of_means = white[:, best]
        of_held = held[:, band] @ whiteners[best].T
        log_bounds -= np.square(of_means[first] - of_means[second]).sum(axis=1) / 8
        distances = distances + np.square(of_held[:, None] - of_means).sum(axis=2)
        yield start, distances

        rows = whiteners[best] @ (deviations[:, band].T @ deviations - factor[:, band].T @ factor)
        factor = np.vstack([factor, rows])
        means -= of_means @ rows
        held -= of_held @ rows
        windows = sliding_window_view(rows, width, axis=1)
        covariances -= np.einsum("kbi,kbj->bij", windows, windows)
        is_open[max(start - width + 1, 0) : start + width] = False


def _whiteners(covariances: Floats) -> Floats:
    """For single columns, a square root is many times quicker than a factorisation."""
    if covariances.shape[1] == 1:
        return 1 / np.sqrt(covariances)
    return np.linalg.inv(np.linalg.cholesky(covariances))


def _band_covariances(deviations: Floats, width: int) -> Floats:
    """That of the band at each column. Whatever the shrinkage, each column has variance 1."""
    n_bands = deviations.shape[1] - width + 1
    covariances = np.tile(np.eye(width), (n_bands, 1, 1))
    for lag in range(1, width):
        products = np.einsum("nd,nd->d", deviations[:, :-lag], deviations[:, lag:])
        places = np.arange(width - lag)
        windows = sliding_window_view(products, width - lag)
        covariances[:, places, places + lag] = covariances[:, places + lag, places] = windows
    return covariances
