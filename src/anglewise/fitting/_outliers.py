"""Outliers: the rows whose novelty score is beyond all that the other rows make plausible.

Outliers hide each other while they are learnt from. So, as in the concentration steps of Rousseeuw
and Van Driessen (1999), the folds first learn only from rows near the middle of their class, and
then from all that this leaves unsuspected. A detector and `screen` both find theirs here.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

from .._arrays import Array, Floats, Integers
from ._calibration import least_gross, outlier_limit
from ._fold_model import Measured
from ._out_of_fold import Findings, OutOfFold
from ._rows import Rows
from ._sample import filled_up, keys_by_values, sample_size
from ._search import Search, Settings
from ._summary import Summary

# Fewer samples than this cannot show what is usual.
LEAST_ROBUST_SAMPLES = 10
# A row with a higher score than this is suspected, and no fold learns from it.
SUSPECT_SCORE = 2.0
# A class can spare this share of its rows as suspects.
_MOST_SUSPECT_SHARE = 0.4
# Each step brings out more outliers of a kind. Steps go on while there are any, up to this many.
_MOST_STEPS = 4
# More far samples than this may be a form that the class takes. Unless they are grossly foreign,
# they are learnt from again, and those that the others then explain are no outliers.
_MOST_STRAY_SAMPLES = 2


def find_outliers(
    rows: Rows, search: Search, settings: Settings, known: Summary | None
) -> Integers:
    """The positions of those among a detector's training rows."""
    if len(np.unique(rows.units)) < LEAST_ROBUST_SAMPLES:
        return np.empty(0, dtype=np.intp)
    sample = rows[filled_up(keys_by_values(rows.X), rows.codes, sample_size(rows.X.shape[1]))]
    folds = folds_without_suspects(
        sample, partial(OutOfFold, sample, search, settings, rows.classes, known)
    )
    if not folds:
        return np.empty(0, dtype=np.intp)
    scores = folds.measure(rows.X, rows.sample_ids, rows.codes).scores
    return rows.positions[_outlying(scores, rows.codes)]


def held_out_outliers(scores_by: Callable[[Array], Floats], codes: Integers) -> Array:
    """Marks those among a classifier's held-out rows. Its folds are not fitted again.

    `scores_by` scores all the rows by the yardstick of those that are marked.
    """
    scores = scores_by(np.ones(len(codes), dtype=bool))
    suspects = _suspects(_in_robust_deviations(scores), codes)
    return _outlying(scores_by(~suspects), codes)


def stand_apart(scores: Floats) -> Array:
    """Marks the scores that are far above the bulk of them, wherever that lies."""
    return _in_robust_deviations(scores) > outlier_limit(len(scores))


def folds_without_suspects(
    rows: Rows,
    folds_without: Callable[[Integers, Integers], OutOfFold],
    doubt_on_labels: Callable[[Measured], Floats] | None = None,
) -> OutOfFold:
    """`folds_without` takes the skipped and the suspect positions.

    A row is also suspected if the doubt on its label is above 1.
    """

    def folds(skipped: Array, suspects: Array) -> OutOfFold:
        return folds_without(rows.positions[skipped], rows.positions[suspects])

    def suspects_by(found: Findings) -> Array:
        suspicion = _in_robust_deviations(found.scores)
        if doubt_on_labels is not None:
            suspicion = np.fmax(suspicion, SUSPECT_SCORE * doubt_on_labels(found.measured))
        return _suspects(suspicion, rows.codes)

    suspects, limit = remote_rows(rows), outlier_limit(len(rows))
    if not (current := folds(suspects, suspects)):
        return current
    found = current.measure(rows.X, rows.sample_ids, rows.codes)
    for _ in range(_MOST_STEPS):
        revised = suspects_by(found)
        if np.array_equal(revised, suspects) or not (later := folds(revised, revised)):
            break
        current, suspects = later, revised
        found = current.measure(rows.X, rows.sample_ids, rows.codes)
        if found.scores.max() <= limit:
            break

    far = found.scores > limit
    doubtful = far & (found.scores < least_gross(found.scores[far], found.scores[~far].max()))
    if len(np.unique(rows.units[doubtful])) <= _MOST_STRAY_SAMPLES:
        return current
    return folds(suspects & ~doubtful, suspects)


def remote_rows(rows: Rows) -> Array:
    """Marks the rows that are suspect by their distance from the median of their class alone."""
    table = pd.DataFrame(rows.X, dtype=float)
    gaps = (table - table.groupby(rows.codes).transform("median")).abs().fillna(0).to_numpy()
    deviations = np.median(gaps, axis=0)
    scales = deviations + (np.median(deviations) or gaps.mean() or 1.0)
    # The 1 keeps a row that is the median itself from having a logarithm of minus infinity.
    logs = np.log1p(np.square(gaps / scales).sum(axis=1))
    medians = pd.Series(logs).groupby(rows.codes).transform("median").to_numpy()
    return _suspects(_in_robust_deviations(logs - medians), rows.codes)


def _in_robust_deviations(scores: Floats) -> Floats:
    """Unlike the classes' spreads, the median and its deviation withstand a third of outliers."""
    middle = np.median(scores[np.isfinite(scores)])
    deviation = np.median(np.abs(scores - middle)) / stats.norm.ppf(0.75)
    return (scores - middle) / deviation if 0 < deviation < np.inf else scores - middle


def _outlying(scores: Floats, codes: Integers) -> Array:
    return (scores > outlier_limit(len(codes))) & _can_be_spared(scores, codes)


def _suspects(scores: Floats, codes: Integers) -> Array:
    return (scores > SUSPECT_SCORE) & _can_be_spared(scores, codes)


def _can_be_spared(scores: Floats, codes: Integers) -> Array:
    """Marks the highest scores of each class, as far as it can do without their rows."""
    return pd.Series(-scores).groupby(codes).rank(pct=True).to_numpy() <= _MOST_SUSPECT_SHARE
