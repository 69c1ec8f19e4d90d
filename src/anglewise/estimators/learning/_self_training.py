"""Self-training: take in unlabelled rows, the surest first, and fit again.

Cross-validating on predicted labels would only confirm them, so open settings follow fixed rules.
"""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from ..._arrays import Array, Floats, Integers
from ..._progress import tracked
from ...model._distances import distances
from ...model._labels import class_members
from ._candidates import Grid
from ._fitting import Settings, Whitening, fit_model
from ._out_of_fold import assess
from ._sample import Sample
from ._selection import ClassifierLearner
from ._state import Fit, labelled

# The share of each predicted class that a round takes in.
_SHARES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0, 1.0, 1.0)
_PLAIN_RANK, _GROWN_RANK = 9, 16
_MILD_WHITENING, _SCALING = Whitening(0.3, False), Whitening(1.0, True)
# Unlabelled rows come from another domain if they lie, on average, further from their subspaces
# than this share of the held-out labelled rows.
_SHIFTED = 0.7


def self_train(learner: ClassifierLearner, sample: Sample, fit: Fit) -> tuple[Fit, Integers]:
    """Improve `fit` on the rows whose code is -1. Gives the new fit, and a code for every row."""
    rows, codes, present = sample.rows, sample.codes.copy(), np.arange(len(sample.classes))
    pool, rule = np.flatnonzero(codes < 0), fit.rule
    grid, given = learner.grid(rows.shape[1] - 1), np.bincount(codes[codes >= 0])
    model, start = fit.model, fit.settings
    # A plain model survives a shift best, and even that errs in the sizes of the classes.
    shifted = _is_shifted(fit, rule.decider(model)._winners(rows[pool]), rows[pool])
    if shifted:
        rank = min(int(np.median(given)) - 1, _PLAIN_RANK, rows.shape[1] // 2)
        rank = max(rank, 1) if len(grid.ranks) > 1 else start.rank
        # Features in unlike units still need their scales.
        scaled = start.whitening is not None and start.whitening.standardize
        whitening = _SCALING if scaled and _SCALING in grid.whitenings else grid.whitenings[0]
        start = Settings(rank, grid.centers[0], whitening)
        model = fit_model(rows, present, class_members(codes, len(present)), start, rule)[0]

    for share in tracked(_SHARES, "Self-training", len(_SHARES)):
        scores = rule.scores(rule.decider(model), rows[pool])
        if shifted and share < 1:
            scores = _balanced(scores, rule.priors_of(present, given))
        codes[pool] = _surest(scores, share)
        members = class_members(codes, len(present))
        settings = _grown(start, grid, int(np.median(list(map(len, members)))), rows.shape[1])
        model, evidence = fit_model(rows, present, members, settings, rule)

    whole = replace(sample, codes=codes)
    fit = replace(fit, settings=settings, group_counts=whole.group_counts)
    if fit.validation is not None:
        validator = learner.validator(whole, any_rows=True, refits=False)
        reference, spread = assess(settings, rule, validator, sample.codes >= 0)
        fit = replace(fit, reference=reference, temperature=spread / model.noise_variance)
    codes[pool] = rule.decider(model)._winners(rows[pool])
    model, evidence = labelled(model, evidence, sample.classes)
    return replace(fit, model=model, evidence=evidence), codes


def _is_shifted(fit: Fit, predicted: Integers, rows: Array) -> bool:
    if fit.validation is None:
        return False
    held = np.sort(fit.validation._chosen.off)
    ranks = np.searchsorted(held, distances(fit.model, rows, predicted).off) / len(held)
    # A handful of held-out rows can all lie close by luck.
    return bool(ranks.mean() > _SHIFTED + 0.8 / np.sqrt(len(held)))


def _grown(start: Settings, grid: Grid, rows_per_class: int, n_features: int) -> Settings:
    """More rows support a higher rank and a whitener, where those are left open."""
    rank = start.rank
    if len(grid.ranks) > 1:
        rank = max(rank, min(rows_per_class // 3, _GROWN_RANK, n_features // 2))
    mild = _MILD_WHITENING if _MILD_WHITENING in grid.whitenings else None
    return Settings(rank, start.center, start.whitening or mild)


def _leads(scores: Floats) -> Floats:
    top = np.partition(scores, -2, axis=1)
    return top[:, -1] - top[:, -2]


def _balanced(scores: Floats, shares: Floats) -> Floats:
    """The scores, with an offset a class that gives it about its share; Sinkhorn's scaling."""
    scores = scores / max(np.median(_leads(scores)) / 2, 1e-100)
    for _ in range(30):
        scores = scores + np.log((shares + 1e-9) / (softmax(scores, axis=1).mean(axis=0) + 1e-9))
    return scores


def _surest(scores: Floats, share: float) -> Integers:
    """The best class of the rows that lead by most in theirs; -1 for the others."""
    codes, leads = scores.argmax(axis=1), _leads(scores)
    for members in class_members(codes, scores.shape[1]):
        codes[members[np.argsort(-leads[members])[int(np.ceil(share * len(members))) :]]] = -1
    return codes
