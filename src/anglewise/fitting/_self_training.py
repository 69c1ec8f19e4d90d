"""Self-training: take in unlabelled rows, the surest first, and estimate again.

Cross-validating on predicted labels would only confirm them, so open settings follow fixed rules.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import softmax

from ..arrays import Array, Floats, Integers
from ..labels import class_members
from ..model import Scorer, SubspaceModel
from ..novelty import ALARM_LEVEL, shift_p_value
from ..samples import Rows, transformed_rows
from ..text import with_progress
from ._choose import ROWS_PER_DIRECTION, USUAL_RANK, class_model_rank
from ._estimate import estimate, summarise
from ._fit import Fit
from ._folds import Folds
from ._search import Search
from ._settings import PLAIN_RANK, Settings, Whitening
from ._updates import groups_of
from ._validate import validate

# Each round takes in this share of each predicted class; the last let it settle.
_SELF_TRAINING_SHARES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0, 1.0, 1.0)
# Predicted labels cannot choose a whitening, so an open one is taken mild.
_SELF_TRAINING_SHRINKAGE = 0.3
# Without held-out rows to test against, rows are of another domain if they lie this many times as
# far out as the model expects.
_SHIFTED_DISTANCE = 3.0
# Class sizes need only come near their priors, which so many rounds of scaling do.
_BALANCING_ROUNDS = 30
# Scores are first softened until the median lead is this, or scaling would move no row.
_BALANCING_LEAD = 2


def self_train(search: Search, rows: Rows, fit: Fit) -> Fit:
    """Improve the fit to the labelled rows on the others, whose code is -1."""
    rows = transformed_rows(fit.settings.transformer, rows)
    pool = rows.codes < 0
    model = fit.model
    start = fit.settings
    # A plain model survives a shift best, and even that errs in the sizes of the classes.
    shifted = fit.has_baseline and is_shifted(fit, rows[pool])
    if shifted:
        start = _plain_settings(start, search, _median_class_size(rows), rows.X.shape[1])
        model = estimate(summarise(rows, start), start)
    grown = partial(_grown, start, search)
    shares = fit.model.priors if shifted else None
    rows = _pseudo_labelled(rows, model, grown, _SELF_TRAINING_SHARES, shares)
    settings = grown(rows)
    summary = summarise(rows, settings)
    model = estimate(summary, settings)

    settings = replace(settings, novelty_rank=class_model_rank(rows))
    reference = None
    score_scale = model.noise_variance
    if fit.held_out is not None:
        folds = Folds(rows, replace(search, transformer=None, partial=True), 1)
        reference, score_scale = validate(folds, settings, rows.classes, rows.positions[~pool])
    group_counts, groups = groups_of(rows, None, rows.codes >= 0)
    return replace(
        fit,
        model=model,
        settings=settings,
        summary=summary,
        group_counts=group_counts,
        groups=groups,
        temperature=score_scale / model.noise_variance,
        reference=reference,
    )


def _pseudo_labelled(
    rows: Rows,
    model: SubspaceModel,
    settings_for: Callable[[Rows], Settings],
    rounds: Sequence[float],
    class_shares: Floats | None,
) -> Rows:
    """The rows with a code for each that had none, from a first model and then from themselves.

    Each round takes in its share of each predicted class. Until the last rounds, the classes are
    kept near any `class_shares`.
    """
    given = rows.codes
    pool = rows.codes < 0
    settings = settings_for(rows)
    for number, share in enumerate(with_progress(rounds, "Self-training", len(rounds))):
        if number:
            settings = settings_for(rows)
            model = estimate(summarise(rows, settings), settings)
        scores = Scorer(model, settings.nearest).scores(rows.X[pool])
        codes = given.copy()
        if class_shares is not None and share < 1:
            scores = _balanced(scores, class_shares, rows.masses[pool])
        codes[pool] = most_confident(scores, share)
        rows = replace(rows, codes=codes)
    return rows


def is_shifted(fit: Fit, rows: Rows) -> bool:
    """Whether the rows would raise the alarm of an audit."""
    if not fit.has_baseline:
        return excess_distance(fit, rows.X) > _SHIFTED_DISTANCE
    judged = fit.novelty.judge(rows.X, rows.observed)
    return shift_p_value(fit.novelty, judged, rows.units) < ALARM_LEVEL


def excess_distance(fit: Fit, rows: Array) -> float:
    """The median squared distance of the rows from their subspaces, over the usual one."""
    model = fit.model
    usual = model.noise_variance * (model.n_features - model.ranks.mean())
    held = fit.reference or fit.held_out
    if held is not None:
        usual = np.median(held.nearest[:, 0, 0])
    found = fit.model._meter.from_chosen(rows, fit.scorer.winners(rows)).off
    return float(np.median(found) / usual) if usual else 1.0


def _plain_settings(chosen: Settings, search: Search, class_size: int, n_features: int) -> Settings:
    """Those of a model that survives a shift, as far as the estimator's arguments allow them."""
    rank = max(min(class_size - 1, PLAIN_RANK, n_features // 2), 1)
    allowed = search.resumed(Settings(rank, False, chosen.scaling)).given
    return replace(allowed, priors=chosen.priors, transformer=chosen.transformer)


def _grown(start: Settings, search: Search, rows: Rows) -> Settings:
    """More rows support a higher rank and a whitener, where those are left open."""
    supported = _median_class_size(rows) // ROWS_PER_DIRECTION
    rank = min(supported, USUAL_RANK, rows.X.shape[1] // 2) if len(search.ranks) > 1 else 0
    mild = Whitening(_SELF_TRAINING_SHRINKAGE, False)
    whitening = start.whitening or (mild if mild in search.whitenings else None)
    return replace(start, rank=max(start.rank, rank), whitening=whitening)


def _median_class_size(rows: Rows) -> int:
    return int(np.median([len(members) for members in rows.members]))


def _leads(scores: Floats) -> Floats:
    top = np.partition(scores, -2, axis=1)
    return top[:, -1] - top[:, -2]


def _balanced(scores: Floats, shares: Floats, weights: Floats) -> Floats:
    """The scores, with an offset a class that gives it about its share; Sinkhorn's scaling."""
    scores = scores / max(np.median(_leads(scores)) / _BALANCING_LEAD, 1e-100)
    for _ in range(_BALANCING_ROUNDS):
        found = np.average(softmax(scores, axis=1), axis=0, weights=weights)
        scores = scores + np.log((shares + 1e-9) / (found + 1e-9))
    return scores


def most_confident(scores: Floats, share: float) -> Integers:
    """The best class of the rows that lead by most in theirs; -1 for the others."""
    codes = scores.argmax(axis=1)
    leads = _leads(scores)
    for members in class_members(codes, scores.shape[1]):
        codes[members[np.argsort(-leads[members])[int(np.ceil(share * len(members))) :]]] = -1
    return codes
