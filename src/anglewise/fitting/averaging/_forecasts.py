"""The calibrated probabilities that the candidates of one view give to held-out rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ..._arrays import Array, Floats, Integers
from ..._labels import class_codes
from .. import _tuning as tuning
from .._candidates import AllRanks, judge_candidates
from .._folds import Fold
from .._search import Search
from .._validate import SCALE_GRID, platt_targets


class Forecasts(NamedTuple):
    """For each candidate and row, the likeliest few classes and their probabilities.

    Attributes
    ----------
    codes, probabilities : ndarray of shape (n_candidates, n_rows, few)
    losses : ndarray of shape (n_candidates, n_rows)
        Brier's.
    score_scales, ranks : ndarray of shape (n_candidates,)
        The first are temperatures times noise variances, as `validate` gives them.
    """

    codes: Integers
    probabilities: Floats
    losses: Floats
    score_scales: Floats
    ranks: Integers

    @classmethod
    def of(
        cls, codes: Integers, gaps: Floats, truth: Integers, weights: Floats, ranks: Integers
    ) -> "Forecasts":
        """From what `best_classes` gave over all folds."""
        scales = _score_scales(gaps, codes[:, :, 0] == truth, weights)
        found = softmax(gaps / scales[:, None, None], axis=2).astype(np.float32)
        is_true = (codes == truth[:, None]).astype(np.float32)
        losses = (found * (found - 2 * is_true)).sum(axis=2) + 1
        return cls(codes, found, losses, scales, ranks)

    @classmethod
    def joined(cls, parts: Sequence["Forecasts"]) -> "Forecasts":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def best_classes(fold: Fold, search: Search, classes: Array) -> tuple[Integers, Floats]:
    """Their codes among `classes`, and how far each lies behind the first, as in `Measured`."""
    codes, gaps = judge_candidates(fold, search, _best_of_each_rank)
    codes = class_codes(fold.training.classes, classes).astype(np.int32)[codes]
    # A fold that lacks classes may have too few to name.
    lacking = [(0, 0), (0, 0), (0, min(len(classes), tuning.FORECAST_CLASSES) - codes.shape[2])]
    return np.pad(codes, lacking), np.pad(gaps, lacking, constant_values=-np.inf)


def _best_of_each_rank(ranks: AllRanks) -> tuple[Integers, Floats]:
    codes, gaps = [], []
    for _, _, scores in ranks.blocks():
        scores = np.ascontiguousarray(scores.transpose(1, 2, 0))
        best = np.argsort(-scores, axis=2)[:, :, : tuning.FORECAST_CLASSES]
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
