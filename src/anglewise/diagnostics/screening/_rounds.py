"""The rounds of cross-validation that give every row its out-of-fold results."""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..._arrays import Array, Floats, Integers
from ...estimators import SubspaceNoveltyDetector
from ...fitting import (
    Findings,
    Measured,
    OutOfFold,
    choose_settings,
    class_model_rank,
    folds_without_suspects,
    remote_rows,
    steps_of,
    transformed,
)
from ._survey import Blocks, Survey
from ._suspect_labels import wrong_label_probabilities

# A class learns rows that were mislabelled alike, and then loses them only narrowly. So rows are
# doubted too if their class is taken for another so many times as often as the reverse. That shows
# nothing if more than this share of all rows are mistaken.
_LOPSIDED, _MOST_ERRORS = 3, 0.15


def measure_all(
    estimator: Any, blocks: Blocks, survey: Survey, codes: Integers, learnable: Array
) -> Findings:
    """`learnable` marks the classes that the folds learn. Fewer than two make one class of all."""
    *steps, last = steps_of(estimator)

    def prepared(X: Array) -> Array:
        for step in steps:
            X = step.fit_transform(X)
        return X

    sample, units = survey.sample, survey.units
    rows = replace(sample, X=prepared(sample.X), groups=units[sample.positions])
    if learnable.sum() < 2:
        codes = np.zeros_like(codes)
        learnt = chosen_on = rows = replace(rows, classes=np.arange(1), codes=codes[rows.positions])
        last = _as_detector(last)
    else:
        usable = np.append(learnable, False)[rows.codes]
        learnt = (rows if usable.all() else rows[usable]).over(np.flatnonzero(learnable))
        chosen_on = learnt[~remote_rows(learnt)]
    search = replace(last._search(rows.X.shape[1]), validates=False)
    settings = choose_settings(search, chosen_on)
    search = search.with_steps_of(settings)
    if not search.detects:
        width = transformed(settings.transformer, learnt.X[:1]).shape[1]
        settings = replace(settings, novelty_rank=class_model_rank(learnt, width))

    folds = folds_without_suspects(
        rows,
        partial(OutOfFold, learnt, search, settings, rows.classes, None),
        None
        if search.detects
        else partial(_doubt_on_labels, codes=rows.codes, n_classes=len(learnt.classes)),
    )
    if not folds:
        raise ValueError("No row can be held out while rows of its class are learnt from.")
    if len(rows) == len(units):
        return folds.measure(rows.X, units, codes)
    measured, scores = zip(
        *(folds.measure(prepared(X), units[at], codes[at]) for X, at in blocks()), strict=True
    )
    return Findings(Measured.joined(measured), np.concatenate(scores))


def _as_detector(estimator: Any) -> SubspaceNoveltyDetector:
    """The detector that `anglewise fit` would fit in its place."""
    if isinstance(estimator, SubspaceNoveltyDetector):
        return estimator
    return SubspaceNoveltyDetector(
        getattr(estimator, "rank", "auto"),
        center=getattr(estimator, "center", "auto") is not False,
        standardize=getattr(estimator, "whiten", "auto") is True,
        transformer=estimator.transformer,
    )


def _doubt_on_labels(found: Measured, codes: Integers, n_classes: int) -> Floats:
    """Above 1 if a label is probably wrong, or is one of many that are all taken for one class."""
    doubt = 2 * wrong_label_probabilities(found, n_classes)
    wrong = np.flatnonzero((found.predicted != codes) & ~np.isnan(doubt))
    if len(wrong) > _MOST_ERRORS * len(codes):
        return doubt
    pairs = list(zip(codes[wrong].tolist(), found.predicted[wrong].tolist(), strict=True))
    counts = Counter(pairs)
    lopsided = [
        counts[ours, theirs] > _LOPSIDED * (counts[theirs, ours] + 1) for ours, theirs in pairs
    ]
    doubt[wrong[np.array(lopsided, dtype=bool)]] = 2
    return doubt
