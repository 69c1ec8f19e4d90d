"""From the held-out probabilities of thousands of candidates to the weights of a few."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from ...arrays import Array, Floats, Integers
from ...labels import class_codes
from .._candidates import AllRanks, judge_candidates
from .._folds import Fold
from .._search import Search
from .._trials import weights_of_losses
from .._validate import SCALE_GRID, platt_targets

# Of each held-out row, a candidate keeps so many classes. The others hold next to no probability.
_FORECAST_CLASSES = 5
# Members come from at most so many candidates, which bounds the time of a draw.
_SHORTLIST = 300
# So many draws of a member were as accurate as the average of all candidates.
MEMBER_DRAWS = 10
# The draws aim at that average, moved this share of the way to the truth. Either end loses a few
# tenths of a point, and the truth alone fits the held-out rows' luck.
_TRUTH_SHARE = 0.4


class Forecasts(NamedTuple):
    """For each candidate and row, the likeliest few classes and their probabilities.

    Attributes
    ----------
    codes, probabilities : ndarray of shape (n_candidates, n_rows, few)
    losses : ndarray of shape (n_candidates, n_rows)
        Brier's.
    score_scales : ndarray of shape (n_candidates,)
        Temperatures times noise variances, as `validate` gives them.
    """

    codes: Integers
    probabilities: Floats
    losses: Floats
    score_scales: Floats

    @classmethod
    def of(cls, codes: Integers, gaps: Floats, truth: Integers, weights: Floats) -> "Forecasts":
        """From what `best_classes` gave over all folds."""
        scales = _score_scales(gaps, codes[:, :, 0] == truth, weights)
        found = softmax(gaps / scales[:, None, None], axis=2).astype(np.float32)
        is_true = (codes == truth[:, None]).astype(np.float32)
        losses = (found * (found - 2 * is_true)).sum(axis=2) + 1
        return cls(codes, found, losses, scales)

    @classmethod
    def joined(cls, parts: Sequence["Forecasts"]) -> "Forecasts":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def best_classes(fold: Fold, search: Search, classes: Array) -> tuple[Integers, Floats]:
    """Their codes among `classes`, and how far each lies behind the first, as in `FoldScores`."""
    codes, gaps = judge_candidates(fold, search, _best_of_each_rank)
    codes = class_codes(fold.training.classes, classes).astype(np.int32)[codes]
    # A fold that lacks classes may have too few to name.
    lacking = [(0, 0), (0, 0), (0, min(len(classes), _FORECAST_CLASSES) - codes.shape[2])]
    return np.pad(codes, lacking), np.pad(gaps, lacking, constant_values=-np.inf)


def _best_of_each_rank(ranks: AllRanks) -> tuple[Integers, Floats]:
    codes = []
    gaps = []
    for _, _, scores in ranks.blocks():
        scores = np.ascontiguousarray(scores.transpose(1, 2, 0))
        best = np.argsort(-scores, axis=2)[:, :, :_FORECAST_CLASSES]
        found = np.take_along_axis(scores, best, axis=2)
        codes.append(best.astype(np.int32))
        gaps.append((found - found[:, :, :1]) * ranks.noises[:, :, None])
    return np.concatenate(codes, axis=1), np.concatenate(gaps, axis=1)


def _score_scales(gaps: Floats, right: Array, weights: Floats) -> Floats:
    """The temperature of `validate`, for all candidates at once and so only from its grid."""
    target = platt_targets(right)
    leads = np.median(-gaps[:, :, 1], axis=1)
    leads = np.where((leads > 0) & np.isfinite(leads), leads, 1.0)
    with np.errstate(over="ignore"):
        relative = np.moveaxis(gaps[:, :, 1:] / leads[:, None, None], 2, 0).astype(np.float32)
        tops = (1 / (1 + np.exp(relative / np.float32(np.exp(k))).sum(axis=0)) for k in SCALE_GRID)
        losses = [np.square(top - target) @ weights for top in tops]
    return leads * np.exp(SCALE_GRID[np.argmin(losses, axis=0)])


class MemberWeighting:
    """Weighs candidates by their Brier losses, and finds a few that can stand for them all.

    Those few are drawn one at a time, with replacement, each to bring their mean nearest to a
    target: mostly the weighted mean of all candidates, and partly the truth. It lies between the
    herding of Welling (2009) and the ensemble selection of Caruana et al. (2004).
    """

    def __init__(self, found: Forecasts, truth: Integers, n_classes: int, n_samples: float) -> None:
        n_candidates, n_rows, few = found.codes.shape
        self._truth = truth
        self._n_classes = n_classes
        self._n_samples = n_samples
        self._squares = np.square(found.probabilities).sum(axis=2)
        self._losses = found.losses
        # A candidate's probabilities of all rows and classes make one long, mostly empty row.
        cells = found.codes + n_classes * np.arange(n_rows, dtype=np.int32)[:, None]
        starts = n_rows * few * np.arange(n_candidates + 1)
        self._table = csr_array(
            (found.probabilities.ravel(), cells.ravel(), starts), (n_candidates, n_rows * n_classes)
        )

    def member_weights(self, weights: Floats) -> Floats:
        """The weight of each candidate, mostly 0, for held-out rows of these weights."""
        shares = weights_of_losses(self._losses, weights, self._n_samples)
        short = np.argsort(-shares, kind="stable")[:_SHORTLIST]
        table = self._table[short]
        lengths = self._squares[short] @ weights
        target = (1 - _TRUTH_SHARE) * (shares[short] / shares[short].sum()) @ table
        target[self._n_classes * np.arange(len(weights)) + self._truth] += _TRUTH_SHARE
        cell_weights = np.repeat(weights, self._n_classes)
        drawn = np.zeros(len(shares))
        excess = np.zeros(len(target))
        for _ in range(MEMBER_DRAWS):
            excess -= target
            misses = 2 * (table @ (cell_weights * excess).astype(np.float32)) + lengths
            best = misses.argmin()
            own = slice(*table.indptr[best : best + 2])
            np.add.at(excess, table.indices[own], table.data[own])
            drawn[short[best]] += 1
        return drawn / drawn.sum()

    def mistakes(self, weights: Floats) -> Array:
        """Marks the rows that the members for these weights get wrong."""
        shares = self.member_weights(weights)
        drawn = np.flatnonzero(shares)
        mean = shares[drawn] @ self._table[drawn]
        return mean.reshape(-1, self._n_classes).argmax(axis=1) != self._truth
