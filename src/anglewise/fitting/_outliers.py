"""Outliers: the rows whose novelty score is beyond all that the other rows make plausible.

Outliers hide each other while they are learnt from. So, as in the concentration steps of Rousseeuw
and Van Driessen (1999), the folds first learn only from rows near the middle of their class, and
then from all that this leaves unsuspected. A detector and `screen` both find theirs here.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from ..arrays import Array, Floats, Integers, row_blocks
from ..labels import class_members
from ..novelty import CLASS_MODEL_WEIGHT, blank_limits, combined_scores, least_gross, outlier_limit
from ..samples import (
    Rows,
    keys_by_values,
    observed_shares,
    sample_size,
    steps_of,
    stratified_sample,
    transformed,
)
from ..summaries import Summary
from ._fold_model import CALIBRATED_CLASSES, FoldModel, FoldResult, FoldScores, scalers_of
from ._folds import Fold, Folds
from ._search import Search
from ._settings import Settings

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


class OutOfFoldScores(NamedTuple):
    """For some rows: what the folds' models make of them, and their novelty scores."""

    measured: FoldScores
    scores: Floats


class OutOfFold:
    """The models of all folds. Each row goes to one that has not learnt from its sample.

    No fold learns from the rows at the `skipped` positions, and all learn from the `known` ones.
    The `suspects` play no part in the scale of the scores, which they would stretch.
    """

    def __init__(
        self,
        sample: Rows,
        search: Search,
        settings: Settings,
        classes: Array,
        known: Summary | None,
        skipped: Integers,
        suspects: Integers,
    ) -> None:
        def learn(fold: Fold) -> tuple[FoldModel, FoldResult]:
            model = FoldModel(fold, settings, classes)
            return model, model.result(fold.held.over(classes))

        folds = Folds(sample, search, 1, known, skipped=skipped).run(learn, len(sample))
        self._models = [model for model, _ in folds]
        self._n_classes = len(classes)
        if not folds:
            return
        results = [result for _, result in folds]
        unsuspected = [one.taken(~np.isin(one.positions, suspects)) for one in results]
        self._scalers = scalers_of(unsuspected, len(classes))
        stds = np.concatenate([result.measured.row_std for result in results])
        truth = np.concatenate([result.truth for result in results])
        self._blank_limits = blank_limits(stds, truth, len(classes), self._models[0].n_features)
        held = [pd.Series(number, result.groups) for number, result in enumerate(results)]
        self._fold_of_sample = pd.concat(held).groupby(level=0).first()

    def __bool__(self) -> bool:
        """Whether any row can be held out."""
        return bool(self._models)

    def measure(self, X: Array, sample_ids: Array, codes: Integers) -> OutOfFoldScores:
        """For rows of these samples and classes. Any fold will do for a sample that none has."""
        folds = self._fold_of_sample.reindex(sample_ids, fill_value=0).to_numpy()
        members = class_members(folds, len(self._models))
        parts = []
        for model, rows in zip(self._models, members, strict=True):
            for block in row_blocks(len(rows), max(self._n_classes, X.shape[1])):
                held = transformed(model.transformer, X[rows[block]])
                observed = observed_shares(steps_of(model.transformer), X[rows[block]])
                found = model.measure(held, codes[rows[block]], observed, CALIBRATED_CLASSES)
                parts.append(found.judged_by(self._scalers))
        measured = FoldScores.joined(parts).taken(np.concatenate(members).argsort())
        return OutOfFoldScores(measured, self._scores(measured))

    def _scores(self, found: FoldScores) -> Floats:
        scores = []
        for k, scaler in enumerate(self._scalers):
            logs = scaler.logs(*found.distances[:, k, 0].T)
            scores.append(scaler.scales.standardised(logs, found.candidates[:, k, 0]))
        is_blank = found.row_std < self._blank_limits[found.candidates[:, 0, 0]]
        return combined_scores(scores, [1.0, CLASS_MODEL_WEIGHT][: len(scores)], is_blank)


def find_outliers(
    rows: Rows, search: Search, settings: Settings, known: Summary | None
) -> Integers:
    """The positions of those among a detector's training rows."""
    if len(np.unique(rows.units)) < LEAST_ROBUST_SAMPLES:
        return np.empty(0, dtype=np.intp)
    sample = rows[
        stratified_sample(keys_by_values(rows.X), rows.codes, sample_size(rows.X.shape[1]))
    ]
    folds = folds_without_suspects(
        sample, partial(OutOfFold, sample, search, settings, rows.classes, known)
    )
    if not folds:
        return np.empty(0, dtype=np.intp)
    scores = folds.measure(rows.X, rows.sample_ids, rows.codes).scores
    return rows.positions[_outlying(scores, rows.codes)]


def held_out_outliers(scores_by: Callable[[Array], Floats], codes: Integers) -> Array:
    """Marks those among a classifier's held-out rows. Its folds are not fitted again.

    `scores_by` scores all the rows by the scaler of those that are marked.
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
    doubt_on_labels: Callable[[FoldScores], Floats] | None = None,
) -> OutOfFold:
    """`folds_without` takes the skipped and the suspect positions.

    A row is also suspected if the doubt on its label is above 1.
    """

    def folds(skipped: Array, suspects: Array) -> OutOfFold:
        return folds_without(rows.positions[skipped], rows.positions[suspects])

    def suspects_by(found: OutOfFoldScores) -> Array:
        suspicion = _in_robust_deviations(found.scores)
        if doubt_on_labels is not None:
            suspicion = np.fmax(suspicion, SUSPECT_SCORE * doubt_on_labels(found.measured))
        return _suspects(suspicion, rows.codes)

    suspects = remote_rows(rows)
    limit = outlier_limit(len(rows))
    current = folds(suspects, suspects)
    if not current:
        return current
    found = current.measure(rows.X, rows.sample_ids, rows.codes)
    for _ in range(_MOST_STEPS):
        revised = suspects_by(found)
        if np.array_equal(revised, suspects) or not (later := folds(revised, revised)):
            break
        current = later
        suspects = revised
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
    if 0 < deviation < np.inf:
        return (scores - middle) / deviation
    return scores - middle


def _outlying(scores: Floats, codes: Integers) -> Array:
    return (scores > outlier_limit(len(codes))) & _can_be_spared(scores, codes)


def _suspects(scores: Floats, codes: Integers) -> Array:
    return (scores > SUSPECT_SCORE) & _can_be_spared(scores, codes)


def _can_be_spared(scores: Floats, codes: Integers) -> Array:
    """Marks the highest scores of each class, as far as it can do without their rows."""
    return pd.Series(-scores).groupby(codes).rank(pct=True).to_numpy() <= _MOST_SUSPECT_SHARE
