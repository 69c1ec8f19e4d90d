"""A robust fit: the training rows that lie too far from their own class are set aside.

A few foreign rows widen a limit in two ways. They draw the subspace towards their kind, and they
raise the held-out distances that the limit comes from.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.stats import median_abs_deviation

from .._arrays import Array, Floats, Integers
from .._labels import class_members
from ..model import Distances
from . import _tuning as tuning
from ._held_out import HeldOut
from ._novelty import blanks_among, distance_weights, log_scores


def find_outliers(
    held_out_without: Callable[[Integers], HeldOut | None], n_features: int
) -> Integers:
    """Their positions. The function gives held-out results of folds that skip some rows.

    Outliers hide each other while they are learnt from. So all suspects are left out first, and
    those that then look ordinary are taken back.
    """
    nobody = np.empty(0, dtype=np.intp)
    held = held_out_without(nobody)
    if held is None or len(np.unique(held.groups)) < tuning.LEAST_ROBUST_SAMPLES:
        return nobody
    medians = Distances(*np.median(held.own, axis=1, keepdims=True))
    scores = _within_classes(held, log_scores(held.own, distance_weights(medians)))
    spread = max(median_abs_deviation(scores, scale="normal"), tuning.LEAST_SCORE_DEVIATION)
    far = _farthest(held, scores, tuning.MOST_SUSPECT_SHARE)
    blank = blanks_among(held, n_features)
    suspects = held.positions[blank | far & (scores > tuning.SUSPECT_DEVIATIONS * spread)]
    blanks = held.positions[blank]
    if not len(suspects) or (held := held_out_without(suspects)) is None:
        return nobody
    suspected = np.isin(held.positions, suspects)
    deviations = np.where(suspected, _deviations(held, suspected)[0], -np.inf)
    # Many far rows are a form that the class takes, so only the farthest few samples can go.
    far = _farthest(held, deviations, tuning.MOST_OUTLIER_SHARE)
    return np.union1d(blanks, held.positions[far & (deviations > tuning.OUTLIER_DEVIATIONS)])


def _farthest(held: HeldOut, scores: Floats, share: float) -> Array:
    """Marks the rows of this share of the samples, those with the highest scores."""
    highest = np.full(held.groups.max() + 1, -np.inf)
    np.maximum.at(highest, held.groups, scores)
    count = max(tuning.FEW_OUTLIERS, int(share * len(highest)))
    return np.isin(held.groups, np.argsort(-highest, kind="stable")[:count])


def drawn_in(held: HeldOut, outliers: Integers) -> HeldOut:
    """The held-out results, with the outliers' distances cut down to those of a far but real row.

    A class with heavy tails has such rows of its own, and would lose too many if they did not
    count. Even gross ones do: without them, 10% of real strawberry purées are rejected, not 8%.
    """
    marked = np.isin(held.positions, outliers)
    deviations, unit = _deviations(held, marked)
    counted = np.minimum(deviations, tuning.OUTLIER_DEVIATIONS)
    factors = np.where(marked, np.exp((counted - deviations) * unit), 1.0)
    own, chosen = Distances(*(held.own * factors)), Distances(*(held.chosen * factors))
    strengths = np.where(marked, np.median(held.strengths), held.strengths)
    return replace(held, own=own, chosen=chosen, strengths=strengths)


def _deviations(held: HeldOut, marked: Array) -> tuple[Floats, float]:
    """Each row's score in standard deviations of the rows that are not marked; and that unit."""
    scores = log_scores(held.own, distance_weights(held[~marked].own))
    scores = _within_classes(held, scores)
    unit = max(float(scores[~marked].std(ddof=1)), tuning.LEAST_SCORE_DEVIATION)
    return (scores - scores[~marked].mean()) / unit, unit


def _within_classes(held: HeldOut, scores: Floats) -> Floats:
    """The scores less the median of their class, so that a wide class is not full of outliers."""
    centred = scores.copy()
    for rows in filter(len, class_members(held.truth, held.n_classes)):
        centred[rows] -= np.median(scores[rows])
    return centred
