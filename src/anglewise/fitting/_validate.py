"""The fifth stage: what the chosen settings do on held-out rows, and the temperature."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import softmax

from .._arrays import Array, Floats, Integers, row_blocks
from .._labels import class_codes
from ..model import Scorer
from . import _tuning as tuning
from ._estimate import estimate
from ._folds import Fold, Folds
from ._held_out import HeldOut
from ._novelty import class_model_settings, strengths
from ._rows import Rows
from ._sample import lowest, sample_size
from ._search import Search, Settings
from ._summarise import merged, summarise
from ._summary import Summary


def final_folds(
    sample: Rows,
    search: Search,
    old: Summary | None,
    rest: Summary | None,
    is_new: Array,
    skipped: Integers,
) -> Folds:
    """Folds of the sample that also learn from the `old` rows and, if that is fair, the `rest`."""
    if rest is not None and sample.random_keys is not None:
        # Rows that only fill up a rare class would skew the figures.
        is_new = is_new & lowest(sample.random_keys, sample_size(search.n_features))
    # The rest may hold a held-out row's replicates, and no fold's transformer has seen it.
    fair = sample.groups is None and search.transformer is None
    return Folds(sample, search, 1, merged([old, rest if fair else None]), is_new, skipped)


def validate(
    folds: Folds, settings: Settings, classes: Array, trusted: Array | None = None
) -> tuple[HeldOut | None, float]:
    """The out-of-fold results, and the score scale: the temperature times the noise variance.

    With few rows the noise estimate, and so the scale of the scores, differs between a fold and
    the full fit. Squared distances carry over better, so the temperature is fitted to those. If
    some labels were predicted, only the rows at the `trusted` positions set it.
    """
    evaluate = partial(_held_out, settings=settings, classes=classes)
    if not (results := folds.run(evaluate, tuning.MOST_HELD_OUT_ROWS)):
        return None, 1.0
    columns = map(np.concatenate, zip(*results, strict=True))
    positions, groups, weights, truth, predicted, gaps, measures = columns
    used = np.isin(positions, [] if trusted is None else trusted)
    used |= not used.any()
    score_scale = _fit_temperature(gaps[used], (predicted == truth)[used], weights[used])
    probability = softmax(gaps / score_scale, axis=1)[:, 0]
    table = np.array(
        [positions, pd.factorize(groups)[0], truth, predicted, probability, *measures.T]
    )
    in_order = table[:, positions.argsort(kind="stable")]
    return HeldOut.of(len(classes), in_order, settings.optimism), score_scale


def _held_out(fold: Fold, settings: Settings, classes: Array) -> tuple[Array, ...]:
    summary, held = summarise(fold.training, settings, fold.known), fold.held
    model = estimate(summary, settings)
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
    plain = np.zeros_like(own)
    if (second := class_model_settings(settings)) is not None:
        plain = np.column_stack(Scorer(estimate(summary, second)).distances(held.X, predicted))
    measures = np.column_stack([strengths(held.X), own, chosen, plain])
    truth, predicted = class_codes(model.classes, classes)[np.array([held.codes, predicted])]
    return held.positions, held.sample_ids, held.masses, truth, predicted, gaps, measures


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
