"""Self-training: take in unlabelled rows, the surest first, and estimate again.

Cross-validating on predicted labels would only confirm them, so open settings follow fixed rules.
"""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from .._arrays import Array, Floats, Integers
from .._labels import class_members
from .._progress import tracked
from ..model import Scorer
from . import _tuning as tuning
from ._choose import class_model_rank
from ._estimate import estimate
from ._fit import Fit
from ._folds import Folds
from ._rows import Rows
from ._search import Search, Settings, Whitening
from ._steps import transformed_rows
from ._summarise import summarise
from ._updates import groups_of
from ._validate import validate


def self_train(search: Search, rows: Rows, fit: Fit) -> Fit:
    """Improve the fit to the labelled rows on the others, whose code is -1."""
    rows = given = transformed_rows(fit.settings.transformer, rows)
    pool, model, start = given.codes < 0, fit.model, fit.settings
    # A plain model survives a shift best, and even that errs in the sizes of the classes.
    if shifted := _is_shifted(fit, rows.X[pool]):
        start = _plain(start, search, rows)
        model = estimate(summarise(rows, start), start)

    rounds = tuning.SELF_TRAINING_SHARES
    for share in tracked(rounds, "Self-training", len(rounds)):
        scores, codes = Scorer(model, start.nearest).scores(rows.X[pool]), given.codes.copy()
        if shifted and share < 1:
            scores = _balanced(scores, fit.model.priors, rows.masses[pool])
        codes[pool] = _surest(scores, share)
        rows = replace(rows, codes=codes)
        settings = _grown(start, search, rows)
        model = estimate(summary := summarise(rows, settings), settings)

    settings = replace(settings, novelty_rank=class_model_rank(rows, model.n_features))
    reference, score_scale = None, model.noise_variance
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


def _is_shifted(fit: Fit, rows: Array) -> bool:
    if fit.held_out is None:
        return False
    held = np.sort(fit.held_out.chosen.off)
    off = fit.scorer.distances(rows, fit.scorer.winners(rows)).off
    beyond = np.searchsorted(held, off).mean() / len(held)
    return bool(beyond > tuning.SHIFTED_SHARE + tuning.SHIFTED_ALLOWANCE / np.sqrt(len(held)))


def _plain(chosen: Settings, search: Search, rows: Rows) -> Settings:
    rank = max(min(_median_class_size(rows) - 1, tuning.PLAIN_RANK, rows.X.shape[1] // 2), 1)
    # Features in unlike units still need their scales.
    scaling = Whitening(1.0, True) if chosen.whitening and chosen.whitening.standardize else None
    allowed = search.resumed(Settings(rank, False, scaling)).given
    return replace(allowed, priors=chosen.priors, transformer=chosen.transformer)


def _grown(start: Settings, search: Search, rows: Rows) -> Settings:
    """More rows support a higher rank and a whitener, where those are left open."""
    supported = _median_class_size(rows) // tuning.ROWS_PER_DIRECTION
    rank = min(supported, tuning.USUAL_RANK, rows.X.shape[1] // 2) if len(search.ranks) > 1 else 0
    mild = Whitening(tuning.SELF_TRAINING_SHRINKAGE, False)
    whitening = start.whitening or (mild if mild in search.whitenings else None)
    return replace(start, rank=max(start.rank, rank), whitening=whitening)


def _median_class_size(rows: Rows) -> int:
    return int(np.median([len(members) for members in rows.members]))


def _leads(scores: Floats) -> Floats:
    top = np.partition(scores, -2, axis=1)
    return top[:, -1] - top[:, -2]


def _balanced(scores: Floats, shares: Floats, weights: Floats) -> Floats:
    """The scores, with an offset a class that gives it about its share; Sinkhorn's scaling."""
    scores = scores / max(np.median(_leads(scores)) / tuning.BALANCING_LEAD, 1e-100)
    for _ in range(tuning.BALANCING_ROUNDS):
        found = np.average(softmax(scores, axis=1), axis=0, weights=weights)
        scores = scores + np.log((shares + 1e-9) / (found + 1e-9))
    return scores


def _surest(scores: Floats, share: float) -> Integers:
    """The best class of the rows that lead by most in theirs; -1 for the others."""
    codes, leads = scores.argmax(axis=1), _leads(scores)
    for members in class_members(codes, scores.shape[1]):
        codes[members[np.argsort(-leads[members])[int(np.ceil(share * len(members))) :]]] = -1
    return codes
