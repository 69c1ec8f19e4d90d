"""Filling the gaps of a row from its observed cells and the subspace that fits them best.

A subspace is a probabilistic PCA (Tipping and Bishop 1999), and a gap gets its conditional mean.
Training rows with gaps are filled in rounds, much as in Josse and Husson (2012). But each is filled
by subspaces that have not learnt from it, or they would only give back the first guess.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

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


@dataclass(frozen=True, eq=False)
class Filler:
    """Subspaces that fill gaps, and the columns that take their median instead.

    Divided by the `scales`, a row of subspace c has the covariance FᵀF + I, for F = `factors[c]`.

    Attributes
    ----------
    medians, scales, keeps_median : ndarray of shape (n_features,)
    means : ndarray of shape (n_subspaces, n_features)
    factors : ndarray of shape (n_subspaces, rank, n_features)
    """

    medians: Floats
    keeps_median: Array
    scales: Floats
    means: Floats
    factors: Floats

    def filled(self, rows: Array) -> Floats:
        found = np.array(rows, dtype=np.float64)
        incomplete = np.flatnonzero(np.isnan(found).any(axis=1))
        for block in row_blocks(len(incomplete), self.factors.size):
            part = found[incomplete[block]]
            guesses = np.where(self.keeps_median, self.medians, self._expected(part))
            found[incomplete[block]] = np.where(np.isnan(part), guesses, part)
        return found

    def _expected(self, rows: Floats) -> Floats:
        """Each row's conditional mean, in the subspace under which its cells are likeliest."""
        n_subspaces, rank, _ = self.factors.shape
        is_observed = ~np.isnan(rows)
        expected = np.empty(rows.shape)
        least = np.full(len(rows), np.inf)
        for code in range(n_subspaces):
            factor = self.factors[code]
            gaps = np.where(is_observed, (rows - self.means[code]) / self.scales, 0)
            masked = (is_observed[:, None] * factor).reshape(-1, rows.shape[1])
            grams = (masked @ factor.T).reshape(len(rows), rank, rank) + np.eye(rank)
            products = gaps @ factor.T
            coordinates = np.linalg.solve(grams, products[:, :, None])[:, :, 0]
            deviances = np.vecdot(gaps, gaps) - np.vecdot(products, coordinates)
            if n_subspaces > 1:
                deviances += np.linalg.slogdet(grams).logabsdet
            better = ~(deviances >= least)
            least[better] = deviances[better]
            expected[better] = self.means[code] + coordinates[better] @ factor * self.scales
        return expected


class _Columns(NamedTuple):
    medians: Floats
    spreads: Floats

    def fillers(self, X: Floats, codes: Integers, ranks: tuple[int, ...]) -> Iterator[Filler]:
        """One for each rank, with a subspace for each class of these complete rows."""
        sketching = Sketching.for_rank(max(ranks), center=True)
        scaled = (X - self.medians) / self.spreads
        parts = [sketching.reduced(ClassSummary.of(scaled[at])) for _, at in rows_by_code(codes)]
        summary = Summary.of(np.arange(len(parts)), parts)
        components = Components.of(summary, max(ranks), center=True)
        all_variances, noises = components.variances(np.array(ranks)[:, None], None)
        means = self.medians + summary.means * self.spreads
        nowhere = np.zeros(len(self.medians), dtype=bool)
        for rank, variances, noise in zip(ranks, all_variances, noises, strict=True):
            noise = max(noise, _LEAST_NOISE)
            factors = (components.directions * np.sqrt(variances / noise)[:, :, None])[:, :rank]
            yield Filler(self.medians, nowhere, self.spreads * np.sqrt(noise), means, factors)


class _Trial(NamedTuple):
    """A candidate's filler in each fold, and its error on the hidden cells of each column."""

    codes: Integers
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
    one_class = np.zeros(len(X), dtype=np.intp)
    rng = np.random.default_rng(0)
    splits = deal(rows.codes, pd.factorize(rows.units)[0], USUAL_FOLDS, rng)
    if len(splits) < 2:
        return next(columns.fillers(filled, one_class, (0,)))

    tested = [X[np.resize(rng.permutation(held), _TESTED_ROWS)] for _, held in splits]
    hidden = [np.where(rng.random(one.shape) < _HIDDEN_SHARE, np.nan, one) for one in tested]
    families = [one_class] if len(rows.classes) < 2 else [one_class, rows.codes]
    last_error = np.inf
    for _ in range(_MOST_ROUNDS):
        trials = (
            trial
            for codes in families
            for trial in _trials(columns, filled, codes, splits, tested, hidden)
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
    final = next(columns.fillers(filled, best.codes, (best.rank,)))
    return Filler(final.medians, of_medians < best.errors, final.scales, final.means, final.factors)


def _columns_of(X: Floats) -> _Columns:
    frame = pd.DataFrame(X)
    variances = frame.var(ddof=0).fillna(0).to_numpy()
    floor = VARIANCE_FLOOR * np.median(variances[variances > 0]) if variances.any() else 1.0
    return _Columns(frame.median().fillna(0).to_numpy(), np.sqrt(variances + floor))


def _trials(
    columns: _Columns,
    filled: Floats,
    codes: Integers,
    splits: list[Split],
    tested: list[Floats],
    hidden: list[Floats],
) -> Iterator[_Trial]:
    """Of rising rank, until one does no better than the one before it."""
    highest = np.sqrt(_MOST_MULTIPLICATIONS / (len(np.unique(codes)) * filled.shape[1]))
    ranks = tuple(rank for rank in _RANKS if rank <= max(highest, 1))
    by_fold = [columns.fillers(filled[train], codes[train], ranks) for train, _ in splits]
    last_error = np.inf
    for rank, *fillers in zip(ranks, *by_fold, strict=True):
        errors = np.zeros(filled.shape[1])
        for filler, gappy, whole in zip(fillers, hidden, tested, strict=True):
            errors += _errors(filler.filled(gappy), whole, columns)
        if errors.sum() >= last_error:
            return
        last_error = errors.sum()
        yield _Trial(codes, rank, fillers, errors)


def _errors(guesses: Floats, truth: Floats, columns: _Columns) -> Floats:
    """Absolute errors, since the squares of a few wild cells would decide alone."""
    return np.nansum(np.abs(guesses - truth), axis=0) / columns.spreads
