"""Filling the gaps of a row from its observed cells and the subspaces that fit them.

The classes are a mixture of probabilistic PCAs (Tipping and Bishop 1999), and a gap gets its
conditional mean.
Training rows with gaps are filled in rounds, much as in Josse and Husson (2012). But each is filled
by subspaces that have not learnt from it, or they would only give back the first guess.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from ..arrays import Array, Floats, Integers, row_blocks
from ..labels import rows_by_code
from ..samples import Rows, keys_by_values, order_by_values, sample_size, stratified_sample
from ..summaries import VARIANCE_FLOOR, ClassSummary, Components, Sketching, Summary
from ._folds import USUAL_FOLDS, Split, deal

# Neighbouring ranks fill alike, so each that is tried is twice the last.
_RANKS = (1, 2, 4, 8, 16, 32, 64, 128)
# A row takes subspaces × rank² × features multiplications. Ranks stop where they would be more.
_MOST_MULTIPLICATIONS = 2**22
# More rows than this hardly change subspaces of those ranks.
_MOST_ROWS = 2000
# Each fold hides cells in so many of its rows. If it has fewer, they are used several times.
_TESTED_ROWS = 50
# It hides this share of their cells.
_HIDDEN_SHARE = 0.2
# The rounds end once they leave more than this share of the error on hidden cells.
_SETTLED = 0.97
# Or after so many rounds.
_MOST_ROUNDS = 12
# Of columns with unit variance, less noise than this would lose the class of a row in rounding.
_LEAST_NOISE = 1e-8
# A row may be of any class to which its observed cells give this probability.
_PLAUSIBLE = 0.05
# It is added to both leads, so that a tie has a share above 0 and keeps its order of classes.
LEAST_LEAD = 1e-6


@dataclass(frozen=True, eq=False)
class Filler:
    """Subspaces that fill gaps, and the columns that take their median instead.

    Each class has its own mean. Divided by the `scales`, its rows have the covariance FᵀF + I. The
    `factors` hold one F for each class, or one that all share.

    Attributes
    ----------
    medians, minima, scales, keeps_median : ndarray of shape (n_features,)
    means : ndarray of shape (n_classes, n_features)
    factors : ndarray of shape (n_classes or 1, rank, n_features)
    """

    medians: Floats
    minima: Floats
    keeps_median: Array
    scales: Floats
    means: Floats
    factors: Floats

    def filled(self, rows: Array) -> Floats:
        """Each class has a say in a gap, by its probability given the observed cells."""
        found = np.array(rows, dtype=np.float64)
        for at in self._incomplete(found):
            found[at] = self._filled(found[at], *self._fits(found[at]))
        return found

    def plausible_fills(self, rows: Array) -> Floats:
        """Two versions of the rows: filled as their likeliest class, and as the next likeliest.

        Where the observed cells rule out that second class, the two are the same.
        """
        found = np.array([rows, rows], dtype=np.float64)
        for at in self._incomplete(found[0]):
            log_likelihoods, coordinates = self._fits(found[0, at])
            probabilities = softmax(log_likelihoods, axis=1)
            order = np.argsort(-probabilities, axis=1, kind="stable")
            has_rival = np.sum(probabilities >= _PLAUSIBLE, axis=1) > 1
            rivals = order[np.arange(len(at)), has_rival.astype(np.intp)]
            for version, codes in zip(found, (order[:, 0], rivals), strict=True):
                certain = (codes[:, None] == np.arange(len(self.means))).astype(float)
                guesses = self._expected(certain, coordinates)
                version[at] = np.where(np.isnan(version[at]), guesses, version[at])
        return found

    def measured_evidence(self, rows: Floats) -> Floats:
        """The share of the lead of each row's likeliest class that comes from its observed cells.

        The rest only gives back the guess that the gaps were filled by.
        """
        shares = np.ones(len(rows))
        if len(self.means) < 2:
            return shares
        for at in self._incomplete(rows):
            log_likelihoods, coordinates = self._fits(rows[at])
            measured = _lead(log_likelihoods)
            in_all = _lead(self._fits(self._filled(rows[at], log_likelihoods, coordinates))[0])
            shares[at] = (measured + LEAST_LEAD) / (np.maximum(measured, in_all) + LEAST_LEAD)
        return shares

    def _incomplete(self, rows: Floats) -> list[Integers]:
        """The positions of the rows that have gaps, in blocks."""
        positions = np.flatnonzero(np.isnan(rows).any(axis=1))
        width = max(self.factors[0].size, self.means.size)
        return [positions[block] for block in row_blocks(len(positions), width)]

    def _fits(self, rows: Floats) -> tuple[Floats, Floats]:
        """For each row and class: the observed cells' log-likelihood, and their coordinates."""
        is_missing = np.isnan(rows)
        # Each row's missing columns come first. What they add to FFᵀ is taken off it again.
        columns = np.argsort(~is_missing, axis=1, kind="stable")[:, : is_missing.sum(axis=1).max()]
        is_taken = np.take_along_axis(is_missing, columns, axis=1)[:, :, None]
        deviances = []
        coordinates = []
        for factor, means in zip(
            self.factors, np.split(self.means, len(self.factors)), strict=True
        ):
            gaps = np.where(is_missing[:, None], 0, (rows[:, None] - means) / self.scales)
            taken = np.ascontiguousarray(factor.T)[columns] * is_taken
            grams = factor @ factor.T + np.eye(len(factor)) - taken.mT @ taken
            products = gaps @ factor.T
            solved = np.linalg.solve(grams, products.mT).mT
            deviance = np.vecdot(gaps, gaps) - np.vecdot(products, solved)
            if len(self.factors) > 1:
                deviance += np.linalg.slogdet(grams).logabsdet[:, None]
            deviances.append(deviance)
            coordinates.append(solved)
        return -0.5 * np.hstack(deviances), np.hstack(coordinates)

    def _filled(self, rows: Floats, log_likelihoods: Floats, coordinates: Floats) -> Floats:
        expected = self._expected(softmax(log_likelihoods, axis=1), coordinates)
        return np.where(np.isnan(rows), np.where(self.keeps_median, self.medians, expected), rows)

    def _expected(self, probabilities: Floats, coordinates: Floats) -> Floats:
        n_rows, n_classes, rank = coordinates.shape
        n_subspaces = len(self.factors)
        weighted = probabilities[:, :, None] * coordinates
        in_each = weighted.reshape(n_rows, n_subspaces, n_classes // n_subspaces, rank).sum(axis=2)
        along = np.tensordot(in_each, self.factors, 2)
        expected = probabilities @ self.means + along * self.scales
        # A column that was never negative stays so, since a later step may take its logarithm.
        return np.where((expected <= 0) & (self.minima >= 0), self.minima, expected)


def _lead(log_likelihoods: Floats) -> Floats:
    ascending = np.sort(log_likelihoods, axis=1)
    return ascending[:, -1] - ascending[:, -2]


class _Columns(NamedTuple):
    medians: Floats
    minima: Floats
    spreads: Floats

    def fillers(
        self, X: Floats, codes: Integers, is_shared: bool, ranks: tuple[int, ...]
    ) -> Iterator[Filler]:
        """One for each rank, from complete rows. The classes share a subspace, or have one each."""
        sketching = Sketching.for_rank(max(ranks), center=True)
        scaled = (X - self.medians) / self.spreads
        members = [scaled[at] for _, at in rows_by_code(codes)]
        means = self.medians + np.array([one.mean(axis=0) for one in members]) * self.spreads
        if is_shared:
            members = [np.vstack([one - one.mean(axis=0) for one in members])]
        parts = [sketching.reduced(ClassSummary.of(one)) for one in members]
        summary = Summary.of(np.arange(len(parts)), parts)
        components = Components.of(summary, max(ranks), center=True)
        all_variances, noises = components.variances(np.array(ranks)[:, None], None)
        nowhere = np.zeros(len(self.medians), dtype=bool)
        for rank, variances, noise in zip(ranks, all_variances, noises, strict=True):
            noise = max(noise, _LEAST_NOISE)
            factors = (components.directions * np.sqrt(variances / noise)[:, :, None])[:, :rank]
            scales = self.spreads * np.sqrt(noise)
            yield Filler(self.medians, self.minima, nowhere, scales, means, factors)


class _Trial(NamedTuple):
    """A candidate's filler in each fold, and its error on the hidden cells of each column."""

    is_shared: bool
    rank: int
    fillers: list[Filler]
    errors: Floats


def learn_filler(rows: Rows) -> Filler:
    """From rows that may have gaps. A column without any value is filled with 0."""
    count = sample_size(rows.X.shape[1], _MOST_ROWS)
    rows = rows[stratified_sample(keys_by_values(rows.X), rows.codes, count)]
    rows = rows[order_by_values(rows.X)]
    X = rows.X.astype(np.float64)
    columns = _columns_of(X)
    filled = np.where(np.isnan(X), columns.medians, X)
    rng = np.random.default_rng(0)
    splits = deal(rows.codes, pd.factorize(rows.units)[0], USUAL_FOLDS, rng)
    if len(splits) < 2:
        return next(columns.fillers(filled, np.zeros(len(X), dtype=np.intp), True, (0,)))

    tested = [X[np.resize(rng.permutation(held), _TESTED_ROWS)] for _, held in splits]
    hidden = [np.where(rng.random(one.shape) < _HIDDEN_SHARE, np.nan, one) for one in tested]
    families = [True] if len(rows.classes) < 2 else [True, False]
    last_error = np.inf
    for _ in range(_MOST_ROUNDS):
        trials = (
            trial
            for is_shared in families
            for trial in _trials(columns, filled, rows.codes, is_shared, splits, tested, hidden)
        )
        best = min(trials, key=lambda trial: trial.errors.sum())
        for filler, (_, held) in zip(best.fillers, splits, strict=True):
            filled[held] = filler.filled(X[held])
        if not np.isnan(X).any() or best.errors.sum() >= _SETTLED * last_error:
            break
        last_error = best.errors.sum()

    of_medians = sum(
        _errors(np.where(np.isnan(gappy), columns.medians, gappy), whole, columns)
        for gappy, whole in zip(hidden, tested, strict=True)
    )
    final = next(columns.fillers(filled, rows.codes, best.is_shared, (best.rank,)))
    return replace(final, keeps_median=of_medians < best.errors)


def _columns_of(X: Floats) -> _Columns:
    frame = pd.DataFrame(X)
    variances = frame.var(ddof=0).fillna(0).to_numpy()
    floor = VARIANCE_FLOOR * np.median(variances[variances > 0]) if variances.any() else 1.0
    medians = frame.median().fillna(0).to_numpy()
    return _Columns(medians, frame.min().fillna(0).to_numpy(), np.sqrt(variances + floor))


def _trials(
    columns: _Columns,
    filled: Floats,
    codes: Integers,
    is_shared: bool,
    splits: list[Split],
    tested: list[Floats],
    hidden: list[Floats],
) -> Iterator[_Trial]:
    """Of rising rank, until one does no better than the one before it."""
    n_subspaces = 1 if is_shared else len(np.unique(codes))
    highest = np.sqrt(_MOST_MULTIPLICATIONS / (n_subspaces * filled.shape[1]))
    ranks = tuple(rank for rank in _RANKS if rank <= max(highest, 1))
    by_fold = [
        columns.fillers(filled[train], codes[train], is_shared, ranks) for train, _ in splits
    ]
    last_error = np.inf
    for rank, *fillers in zip(ranks, *by_fold, strict=True):
        errors = np.zeros(filled.shape[1])
        for filler, gappy, whole in zip(fillers, hidden, tested, strict=True):
            errors += _errors(filler.filled(gappy), whole, columns)
        if errors.sum() >= last_error:
            return
        last_error = errors.sum()
        yield _Trial(is_shared, rank, fillers, errors)


def _errors(guesses: Floats, truth: Floats, columns: _Columns) -> Floats:
    """Absolute errors, since the squares of a few wild cells would decide alone."""
    return np.nansum(np.abs(guesses - truth), axis=0) / columns.spreads
