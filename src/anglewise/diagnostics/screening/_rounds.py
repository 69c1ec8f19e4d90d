"""The two rounds of cross-validation that give every row its out-of-fold results."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..._arrays import Array, Integers
from ...estimators import SubspaceNoveltyDetector
from ...fitting import (
    Measured,
    Rows,
    Search,
    choose_settings,
    class_model_rank,
    steps_of,
    transformed,
)
from ._far_rows import deviations_of
from ._out_of_fold import OutOfFold
from ._survey import Blocks, Survey
from ._suspect_labels import wrong_label_probabilities

# Bad rows hide each other while they are learnt from. So the second round does without the rows
# beyond so many deviations and those whose label is probably wrong, up to this share of a class.
DOUBTED_DEVIATIONS, _MOST_DOUBTED_SHARE = 2.0, 0.4
# Without labels to choose by, columns are standardised if the widest varies so many times as much
# as the median one. Most spectra and images stay under that, and tables in mixed units do not.
_UNLIKE_UNITS = 3


def measure_all(
    classifier: Any, blocks: Blocks, survey: Survey, codes: Integers, learnable: Array
) -> Measured:
    """`learnable` marks the classes that the folds learn. Fewer than two make one class of all."""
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
    arguments = last.get_params(deep=False) | last._fixed() | {"calibrate": False}
    search = Search.of(rows.X.shape[1], **arguments)
    settings = choose_settings(search, learnt)
    if not search.detects:
        width = transformed(settings.transformer, learnt.X[:1]).shape[1]
        settings = replace(settings, novelty_rank=class_model_rank(learnt, width))

    def folds_without(skipped: Integers) -> OutOfFold:
        return OutOfFold(learnt, search, settings, rows.classes, units, skipped)

    first = folds_without(np.empty(0, np.intp)).measure(rows.X, rows.positions, rows.codes)
    folds = folds_without(rows.positions[_doubted(first, rows, len(learnt.classes))])
    if len(rows) == len(units):
        return folds.measure(rows.X, rows.positions, rows.codes)
    everyone = np.arange(len(units))
    return Measured.joined(
        [folds.measure(prepared(X), everyone[place], codes[place]) for X, place in blocks()]
    )


def _detector_like(classifier: Any, X: Array) -> SubspaceNoveltyDetector:
    deviations = pd.DataFrame(X, dtype=float).std().to_numpy()
    varying = deviations[deviations > 0]
    unlike = bool(varying.size and varying.max() > _UNLIKE_UNITS * np.median(varying))
    return SubspaceNoveltyDetector(
        classifier.rank, standardize=unlike, transformer=classifier.transformer, cv=classifier.cv
    )


def _doubted(found: Measured, rows: Rows, n_classes: int) -> Array:
    """Marks the rows that the second round does not learn from. A doubt above 1 is enough."""
    doubt = deviations_of(found, rows.X.shape[1]) / DOUBTED_DEVIATIONS
    if n_classes > 1:
        doubt = np.fmax(doubt, 2 * wrong_label_probabilities(found, n_classes))
    marked = np.zeros(len(rows), dtype=bool)
    for members in rows.members:
        worst = members[np.argsort(-doubt[members], kind="stable")]
        marked[worst[: int(_MOST_DOUBTED_SHARE * len(members))]] = True
    return marked & (doubt > 1)
