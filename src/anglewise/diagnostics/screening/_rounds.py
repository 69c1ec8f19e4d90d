"""The two rounds of cross-validation that give every row its out-of-fold results."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..._arrays import Array, Floats, Integers
from ...estimators import SubspaceNoveltyDetector
from ...fitting import (
    Measured,
    Rows,
    choose_settings,
    class_model_rank,
    steps_of,
    transformed,
)
from ._far_rows import deviations_of
from ._gross_rows import grossness
from ._out_of_fold import OutOfFold
from ._survey import Blocks, Survey
from ._suspect_labels import wrong_label_probabilities

# Bad rows hide each other while they are learnt from. So the second round does without the rows
# beyond so many deviations and those whose label is probably wrong, up to this share of a class.
DOUBTED_DEVIATIONS, _MOST_DOUBTED_SHARE = 2.0, 0.4
# A class learns rows that were mislabelled alike, and then loses them only narrowly. So rows are
# doubted too if their class is taken for another so many times as often as the reverse. That shows
# nothing if more than this share of all rows are mistaken.
_LOPSIDED, _MOST_ERRORS = 3, 0.15
# Without labels to choose by, columns are standardised if the widest varies so many times as much
# as the median one. Most spectra and images stay under that, and tables in mixed units do not.
_UNLIKE_UNITS = 3


def measure_all(
    classifier: Any, blocks: Blocks, survey: Survey, codes: Integers, learnable: Array
) -> tuple[Measured, Floats]:
    """The results of every row, and how far out it lies.

    `learnable` marks the classes that the folds learn. Fewer than two make one class of all.
    """
    *steps, last = steps_of(classifier)

    def prepared(X: Array) -> Array:
        for step in steps:
            X = step.fit_transform(X)
        return X

    sample, units = survey.sample, survey.units
    rows = replace(sample, X=prepared(sample.X), groups=units[sample.positions])
    if learnable.sum() < 2:
        codes = np.zeros_like(codes)
        learnt = rows = replace(rows, classes=np.arange(1), codes=codes[rows.positions])
        last = _detector_like(last, rows.X)
    else:
        usable = np.append(learnable, False)[rows.codes]
        learnt = (rows if usable.all() else rows[usable]).over(np.flatnonzero(learnable))
    search = replace(last._search(rows.X.shape[1]), validates=False)
    gross = _worst_of_each_class(grossness(rows), rows)
    spared = np.isin(learnt.positions, rows.positions[gross])
    settings = choose_settings(search, learnt[~spared] if spared.any() else learnt)
    search = search.with_steps_of(settings)
    if not search.detects:
        width = transformed(settings.transformer, learnt.X[:1]).shape[1]
        settings = replace(settings, novelty_rank=class_model_rank(learnt, width))

    def folds_without(skipped: Integers) -> OutOfFold:
        return OutOfFold(learnt, search, settings, rows.classes, units, skipped)

    first = folds_without(rows.positions[gross]).measure(rows.X, rows.positions, rows.codes)
    doubt = deviations_of(first, rows.X.shape[1], ~gross) / DOUBTED_DEVIATIONS
    if len(learnt.classes) > 1:
        doubt = np.fmax(doubt, _doubt_on_labels(first, rows.codes, len(learnt.classes)))
    folds = folds_without(rows.positions[_worst_of_each_class(doubt, rows)])
    usual = np.zeros(len(units), dtype=bool)
    usual[rows.positions[~gross]] = True
    if len(rows) == len(units):
        found = folds.measure(rows.X, rows.positions, rows.codes)
    else:
        everyone = np.arange(len(units))
        parts = [folds.measure(prepared(X), everyone[at], codes[at]) for X, at in blocks()]
        found = Measured.joined(parts)
    return found, deviations_of(found, rows.X.shape[1], usual)


def _detector_like(classifier: Any, X: Array) -> SubspaceNoveltyDetector:
    deviations = pd.DataFrame(X, dtype=float).std().to_numpy()
    varying = deviations[deviations > 0]
    unlike = bool(varying.size and varying.max() > _UNLIKE_UNITS * np.median(varying))
    return SubspaceNoveltyDetector(
        getattr(classifier, "rank", "auto"),
        standardize=unlike,
        transformer=classifier.transformer,
        cv=classifier.cv,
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


def _worst_of_each_class(doubt: Floats, rows: Rows) -> Array:
    """Marks the rows whose doubt is above 1, as far as their class can spare them."""
    marked = rows.codes < 0
    for members in rows.members:
        worst = members[np.argsort(-doubt[members], kind="stable")]
        marked[worst[: int(_MOST_DOUBTED_SHARE * len(members))]] = True
    return marked & (doubt > 1)
