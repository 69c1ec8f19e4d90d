"""Which rows lie far from every class, by out-of-fold distances."""

import numpy as np

from ..._arrays import Array, Floats
from ..._labels import class_members
from ...fitting import Measured, distance_weights, log_scores, tuning
from ...model import Distances

# Real classes have heavy tails, which must not fill the list. So a row is listed beyond the first
# number of deviations only if it is among this share of the farthest, and always beyond the second.
FAR_DEVIATIONS, _MOST_FAR_SHARE, _GROSS_DEVIATIONS = 3.2, 0.015, 6.0
# A tail thins out. Where so many times more rows lie beyond a limit than within so many deviations
# under it, and at least so many, they are a population of their own, and all are listed.
_TAIL_RATIO, _TAIL_WIDTH, _LEAST_POPULATION = 2, 1.5, 3
# Where the share that is listed is under one row, the farthest must lie this far out.
_LONE_DEVIATIONS = 4.5
# The common spread counts for so many rows of a class.
_COMMON_ROWS = 20
# Of normal values, this share lies under the median plus one standard deviation.
_ONE_DEVIATION = 0.841
# Blank rows are far weaker than the row that this share of all are weaker than.
_WEAK_SHARE = 0.1


def deviations_of(found: Measured, n_features: int, usual: Array) -> Floats:
    """How far out each row lies in its best class, in robust deviations of the log-distances.

    The rows that are marked as `usual` set the scale.
    """
    views = [view for view in (found.chosen, found.plain) if view.any()] or [found.chosen]
    members = list(filter(len, class_members(found.predicted, found.predicted.max() + 1)))
    scores = []
    for view in views:
        weights = distance_weights(Distances(*np.median(view[usual], axis=0)[:, None]))
        scores.append(_standardised(log_scores(Distances(*view.T), weights), members, usual))
    # A blank row can lie at the very centre of a class, where no real row ever does.
    blank = found.strengths < tuning.BLANK_SHARE * np.quantile(found.strengths[usual], _WEAK_SHARE)
    blank &= n_features >= tuning.FEATURES_OF_A_BLANK
    return np.where(blank, np.inf, np.max(scores, axis=0))


def far_rows(deviations: Floats) -> Array:
    """Marks the rows that are worth listing."""
    ascending = np.sort(deviations)
    limits = np.append(np.arange(FAR_DEVIATIONS, _GROSS_DEVIATIONS, 0.25), _GROSS_DEVIATIONS)
    under, far_under = np.searchsorted(ascending, [limits, limits - _TAIL_WIDTH], "right")
    beyond = under[-1] - under
    apart = (beyond > _TAIL_RATIO * (under - far_under)) & (beyond >= _LEAST_POPULATION)
    count = int(_MOST_FAR_SHARE * len(ascending))
    farthest = max(ascending[-1 - max(count, 1)], FAR_DEVIATIONS if count else _LONE_DEVIATIONS)
    return deviations > min(*limits[apart], _GROSS_DEVIATIONS, farthest)


def _standardised(scores: Floats, members: list[Array], usual: Array) -> Floats:
    """Classes differ in width and in their tails, so each has its own median and spread."""
    centred, common = scores.copy(), float(np.median(scores[usual]))
    for rows in members:
        # Two votes for the common median keep a class of one or two rows from excusing itself.
        centred[rows] -= np.median(np.append(scores[rows][usual[rows]], [common] * 2))
    common = max(float(np.quantile(centred[usual], _ONE_DEVIATION)), tuning.LEAST_SCORE_DEVIATION)
    for rows in members:
        own = centred[rows][usual[rows]]
        spread = max(np.quantile(own, _ONE_DEVIATION), common) if own.size else common
        centred[rows] /= np.average([spread, common], weights=[len(own), _COMMON_ROWS])
    return centred
