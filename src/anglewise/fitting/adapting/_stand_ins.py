"""Rows that stand in for the labels of the classes that have none.

Labels of only some classes reward any model that gives all other rows to those classes. So each
other class is spoken for by the rows that the old model is surest of. But the field may not hold
such a class at all, so a row can stand in only if it is unlike the labelled ones.
"""

from dataclasses import replace

import numpy as np
from sklearn.metrics import pairwise_distances

from ..._arrays import Array, Integers
from .._fit import Fit
from .._summary import Summary
from ._field_shape import field_map
from ._old_rows import codes_in
from ._pool import Pool

# A class gets one stand-in for each fold, from this share of its rows, the surest.
_SUREST_SHARE = 0.25
# A row is unlike the labelled ones if its nearest is further than that of this share of them. More
# leaves classes without stand-ins, and less finds them for classes that the field does not hold.
_USUAL_SHARE = 0.9


def with_stand_ins(
    fit: Fit, old: Summary, pool: Pool, hidden: list[Integers]
) -> tuple[Pool, list[Integers]]:
    """The pool in which they have codes, and the rows that each fold then holds out."""
    rows, codes = pool.rows, pool.rows.codes.copy()
    lacking = np.setdiff1d(np.flatnonzero(old.counts), codes)
    if not lacking.size or pool.labelled.all():
        return pool, hidden
    scores = fit.scorer.scores(rows.X)
    predicted = codes_in(old, fit)[scores.argmax(axis=1)]
    leads = scores.max(axis=1) - np.partition(scores, -2, axis=1)[:, -2]
    eligible, hidden = _unlike_the_labelled(fit, pool), list(hidden)
    for code in lacking:
        members = np.flatnonzero(eligible & (predicted == code))
        members = members[np.argsort(-leads[members], kind="stable")]
        for fold, row in enumerate(members[: min(len(hidden), int(_SUREST_SHARE * len(members)))]):
            codes[row], hidden[fold] = code, np.append(hidden[fold], row)
    return replace(pool, rows=replace(rows, codes=codes)), hidden


def _unlike_the_labelled(fit: Fit, pool: Pool) -> Array:
    """Marks the rows that lie further from all labelled samples than those do from each other."""
    points, units, labelled = field_map(fit, pool.rows.X), pool.rows.units, pool.labelled
    distances = pairwise_distances(points, points[labelled])
    nearest = np.where(units[:, None] == units[labelled], np.inf, distances).min(axis=1)
    usual = np.quantile(nearest[labelled], _USUAL_SHARE)
    return ~np.isin(units, units[labelled]) & (nearest > usual)
