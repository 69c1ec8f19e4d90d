"""The fifth stage: what the chosen settings do on held-out rows, and the temperature."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp, softmax

from ..arrays import Array, Floats, Integers
from ..novelty import MOST_HELD_OUT_ROWS, HeldOut
from ..samples import Rows, sample_size, uniform_sample
from ..summaries import Summary
from ._estimate import merged
from ._fold_model import CALIBRATED_CLASSES, FoldModel, FoldResult, scalers_of
from ._folds import Fold, Folds
from ._search import Search
from ._settings import Settings

# Logarithms of score scales over the median lead, from certainty to doubt.
SCALE_GRID = np.arange(-8, 4.1, 0.5)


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
        is_new = is_new & uniform_sample(sample.random_keys, sample_size(search.n_features))
    # The rest may hold a held-out row's replicates, and no fold's transformer has seen it.
    fair = sample.group_codes is None and search.transformer is None
    return Folds(sample, search, 1, merged([old, rest if fair else None]), is_new, skipped)


def validate(
    folds: Folds, settings: Settings, classes: Array, trusted: Array | None = None
) -> tuple[HeldOut | None, float]:
    """The out-of-fold results, and the score scale: the temperature times the noise variance.

    With few rows the noise estimate, and so the scale of the scores, differs between a fold and
    the full fit. Squared distances carry over better, so the temperature is fitted to those. If
    some labels were predicted, only the rows at the `trusted` positions set it.
    """

    def evaluate(fold: Fold) -> FoldResult:
        return FoldModel(fold, settings, classes).result(fold.held.over(classes))

    return held_out_of(folds.run(evaluate, MOST_HELD_OUT_ROWS), settings, len(classes), trusted)


def with_remaining_optimism(held_out: HeldOut, settings: Settings) -> HeldOut:
    """For steps that learn from labels, and so give other features in other folds.

    Much of the luck that the settings had in their own folds is then lost in these. As far as the
    error has risen since the choice, it needs no correction.
    """
    evidence = settings.evidence
    if evidence is None:
        return held_out
    at_choice = evidence.rank_errors[evidence.ranks == settings.rank].min(initial=1.0)
    risen = max(held_out.wrong.mean() - at_choice, 0.0)
    return replace(held_out, optimism=float(max(held_out.optimism - risen, 0.0)))


def held_out_of(
    results: Sequence[FoldResult],
    settings: Settings,
    n_classes: int,
    trusted: Array | None = None,
    least_scale: float = 0.0,
) -> tuple[HeldOut | None, float]:
    """What `validate` gives, from the results of the folds."""
    if not results:
        return None, 1.0
    scalers = scalers_of(results, n_classes)
    results = [one._replace(measured=one.measured.judged_by(scalers)) for one in results]
    found, positions, groups, weights, truth = FoldResult.joined(results)
    used = np.isin(positions, [] if trusted is None else trusted)
    used |= not used.any()
    right = found.predicted == truth
    score_scale = max(_fit_temperature(found.gaps[used], right[used], weights[used]), least_scale)
    log_totals = logsumexp(found.gaps / score_scale, axis=1)
    held_out = HeldOut(
        n_classes,
        settings.optimism,
        pd.factorize(groups)[0],
        truth,
        found.predicted,
        found.row_std,
        found.own,
        found.candidates[:, :, 0],
        found.distances[:, :, 0],
        positions,
        np.exp(-log_totals),
        np.minimum(log_totals - found.true_gaps / score_scale, np.finfo(float).max),
    )
    return held_out[positions.argsort(kind="stable")], score_scale


def platt_targets(right: Array) -> Floats:
    """As in Platt scaling, n right answers along a row show a rate of (n + 1)/(n + 2), not 1."""
    n_right = right.sum(axis=-1, keepdims=True)
    return right * (n_right + 1) / (n_right + 2)


def _fit_temperature(gaps: Floats, right: Array, weights: Floats) -> float:
    """The divisor of the scores that makes the top probability match how often it is right."""
    second = gaps[:, 1:2]
    gaps = gaps[:, :CALIBRATED_CLASSES]
    leads = -second[np.isfinite(second) & (second < 0)]
    if not leads.size:
        return 1.0
    target = platt_targets(right)

    def loss(log_temperature: float) -> float:
        top = softmax(gaps / np.exp(log_temperature), axis=1)[:, 0]
        return float(np.average((top - target) ** 2, weights=weights))

    # The loss is flat far from its minimum, so a grid finds where to start.
    grid = np.log(np.median(leads)) + SCALE_GRID
    start = min(grid, key=loss)
    return float(np.exp(minimize_scalar(loss, bounds=(start - 0.5, start + 0.5)).x))
