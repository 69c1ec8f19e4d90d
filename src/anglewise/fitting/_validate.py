"""The fifth stage: what the chosen settings do on held-out rows, and the temperature."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import softmax

from .._arrays import Array, Floats, row_blocks
from .._labels import class_codes
from ..model import Scorer, SubspaceModel
from . import _tuning as tuning
from ._estimate import estimate
from ._folds import Fold, Folds
from ._held_out import HeldOut
from ._rows import Rows
from ._sample import lowest, sample_size
from ._search import Search, Settings
from ._summarise import merged, summarise
from ._summary import Summary


def final_folds(
    sample: Rows, search: Search, old: Summary | None, rest: Summary | None, is_new: Array
) -> Folds:
    """Folds of the sample that also learn from the `old` rows and, if that is fair, the `rest`."""
    if rest is not None and sample.random_keys is not None:
        # Rows that only fill up a rare class would skew the figures.
        is_new = is_new & lowest(sample.random_keys, sample_size(search.n_features))
    # The rest may hold a held-out row's replicates, and no fold's transformer has seen it.
    fair = sample.groups is None and search.transformer is None
    return Folds(sample, search, 1, merged([old, rest if fair else None]), is_new)


def validate(
    folds: Folds, settings: Settings, model: SubspaceModel, trusted: Array | None = None
) -> tuple[HeldOut | None, float]:
    """The out-of-fold results, and the temperature for the full fit's model.

    With few rows the noise estimate, and so the scale of the scores, differs between a fold and
    the full fit. Squared distances carry over better, so the temperature is fitted to those. If
    some labels were predicted, only the rows at the `trusted` positions set it.
    """
    evaluate = partial(_held_out, settings=settings, classes=model.classes)
    if not (results := folds.run(evaluate, tuning.MOST_HELD_OUT_ROWS)):
        return None, 1.0
    columns = map(np.concatenate, zip(*results, strict=True))
    positions, groups, weights, truth, predicted, gaps, own, chosen = columns
    used = np.isin(positions, [] if trusted is None else trusted)
    used |= not used.any()
    score_scale = _fit_temperature(gaps[used], (predicted == truth)[used], weights[used])
    probability = softmax(gaps / score_scale, axis=1)[:, 0]
    table = [positions, pd.factorize(groups)[0], truth, predicted, probability, *own.T, *chosen.T]
    held_out = HeldOut.of(len(model.classes), np.array(table)[:, positions.argsort(kind="stable")])
    return held_out, score_scale / model.noise_variance


def _held_out(fold: Fold, settings: Settings, classes: Array) -> tuple[Array, ...]:
    model, held = estimate(summarise(fold.training, settings, fold.known), settings), fold.held
    scorer, predicted = Scorer(model, settings.nearest), np.empty(len(held), dtype=np.intp)
    # How far each row's best classes lie behind the first.
    gaps = np.full((len(held), min(len(classes), tuning.SCORED_CLASSES)), -np.inf)
    for block in row_blocks(len(held), len(classes)):
        scores = scorer.scores(held.X[block], leads=True)
        predicted[block] = scores.argmax(axis=1)
        best = np.sort(scores, axis=1)[:, ::-1][:, : gaps.shape[1]]
        gaps[block, : best.shape[1]] = best * model.noise_variance
    own = np.column_stack(scorer.distances(held.X, held.codes))
    chosen, wrong = own.copy(), predicted != held.codes
    chosen[wrong] = np.column_stack(scorer.distances(held.X[wrong], predicted[wrong]))
    truth, predicted = class_codes(model.classes, classes)[np.array([held.codes, predicted])]
    groups = held.positions if held.groups is None else held.groups
    return held.positions, groups, held.masses, truth, predicted, gaps, own, chosen


def _fit_temperature(gaps: Floats, right: Array, weights: Floats) -> float:
    """The divisor of the scores that makes the top probability match how often it is right."""
    gaps, second = gaps[:, : tuning.CALIBRATED_CLASSES], gaps[:, 1:2]
    leads = -second[np.isfinite(second) & (second < 0)]
    if not leads.size:
        return 1.0
    # As in Platt scaling, n right answers show a rate of (n + 1)/(n + 2), not certainty.
    target = right * (right.sum() + 1) / (right.sum() + 2)

    def loss(log_temperature: float) -> float:
        top = softmax(gaps / np.exp(log_temperature), axis=1)[:, 0]
        return float(np.average((top - target) ** 2, weights=weights))

    # The loss is flat far from its minimum, so a grid from certainty to doubt finds where to start.
    grid = np.log(np.median(leads)) + np.arange(-8, 4.1, 0.5)
    start = min(grid, key=loss)
    return float(np.exp(minimize_scalar(loss, bounds=(start - 0.5, start + 0.5)).x))
