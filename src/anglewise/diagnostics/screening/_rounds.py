"""Every row's out-of-fold results, and which labels they show to be probably wrong."""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit, logsumexp

from ...arrays import Array, Floats, Integers
from ...estimators import SubspaceNoveltyDetector, search_of
from ...fitting import (
    FoldScores,
    OutOfFold,
    OutOfFoldScores,
    choose_settings,
    class_model_rank,
    folds_without_suspects,
    remote_rows,
)
from ...samples import SAMPLE_ROWS, fixed_random_keys, steps_of, uniform_sample
from ._survey import Scan, Survey

# A class learns rows that were mislabelled alike, and then loses them only narrowly. So rows are
# doubted too if their class is taken for another so many times as often as the reverse.
_LOPSIDED = 3
# That shows nothing if more than this share of all rows are mistaken.
_MOST_ERRORS = 0.15
# The search for the rate of wrong labels starts here, at what curated sets have.
_FIRST_RATE = 0.02
# It keeps within these bounds, since near a half the labels could as well be the other way round.
_RATE_BOUNDS = (1e-4, 0.4)
# The temperature keeps within these multiples of the median lead of a row's best class.
_TEMPERATURE_BOUNDS = (1e-3, 1e2)
# The search for the temperature starts at this multiple of that lead.
_FIRST_TEMPERATURE = 0.2


def measure_all(
    estimator: Any, blocks: Scan, survey: Survey, codes: Integers, learnable: Array
) -> OutOfFoldScores:
    """`learnable` marks the classes that the folds learn. Fewer than two make one class of all."""
    *steps, last = steps_of(estimator)

    def prepared(X: Array) -> Array:
        for step in steps:
            X = step.fit_transform(X)
        return X

    sample = survey.sample
    units = survey.units
    rows = replace(sample, X=prepared(sample.X), groups=units[sample.positions])
    if learnable.sum() < 2:
        codes = np.zeros_like(codes)
        learnt = chosen_on = rows = replace(rows, classes=np.arange(1), codes=codes[rows.positions])
        last = _as_detector(last)
    else:
        usable = np.append(learnable, False)[rows.codes]
        learnt = (rows if usable.all() else rows[usable]).over(np.flatnonzero(learnable))
        chosen_on = learnt[~remote_rows(learnt)]
    search = replace(search_of(last, rows.X.shape[1]), validates=False)
    settings = choose_settings(search, chosen_on)
    search = search.with_steps_of(settings)
    if not search.detects:
        settings = replace(settings, novelty_rank=class_model_rank(learnt, settings.transformer))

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
    return OutOfFoldScores(FoldScores.joined(measured), np.concatenate(scores))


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


def _doubt_on_labels(found: FoldScores, codes: Integers, n_classes: int) -> Floats:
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


def wrong_label_probabilities(found: FoldScores, n_classes: int) -> Floats:
    """For each row; NaN where its label is not a class that its fold has learnt.

    A label is taken to be right, or with some rate to be one of the other classes at random. That
    rate and the temperature are those under which the given labels are likeliest.
    """
    judged = np.isfinite(found.true_gaps)
    probabilities = np.full(len(judged), np.nan)
    second = found.gaps[judged, 1:2]
    leads = -second[np.isfinite(second) & (second < 0)]
    if not leads.size:
        return np.where(judged, 0.0, np.nan)
    unit = np.median(leads)
    gaps = found.gaps[judged] / unit
    true_gaps = found.true_gaps[judged] / unit
    some = uniform_sample(fixed_random_keys(len(gaps)), SAMPLE_ROWS)

    def accounts(parameters: Floats, gaps: Floats, true_gaps: Floats) -> tuple[Floats, Floats]:
        """The chance of each label as the right one, and as a wrong one."""
        temperature = np.exp(parameters[0])
        rate = expit(parameters[1])
        own = np.exp(true_gaps / temperature - logsumexp(gaps / temperature, axis=1))
        return (1 - rate) * own, rate * (1 - own) / (n_classes - 1)

    def loss(parameters: Floats, fitted: tuple[Floats, Floats]) -> float:
        # One wrong label is assumed beforehand, or a lone one would pass for a high temperature.
        chances = np.append(np.add(*accounts(parameters, *fitted)), expit(parameters[1]))
        return float(-np.log(chances).mean())

    start = [np.log(_FIRST_TEMPERATURE), logit(_FIRST_RATE)]
    bounds = np.log(_TEMPERATURE_BOUNDS)
    best = minimize(
        loss, start, ((gaps[some], true_gaps[some]),), bounds=[bounds, logit(_RATE_BOUNDS)]
    )
    right, wrong = accounts(best.x, gaps, true_gaps)
    probabilities[judged] = wrong / (right + wrong)
    return probabilities
