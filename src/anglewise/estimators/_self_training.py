"""Self-training: take in unlabelled rows, the surest first, and fit again."""

from dataclasses import replace

import numpy as np

from .._arrays import Floats, Integers
from .._progress import tracked
from ..model._labels import class_members
from ._base import Fit
from ._base_classifier import BaseSubspaceClassifier
from ._fitting import fit_model
from ._folds import CrossValidator, Sample
from ._out_of_fold import assess
from ._selection import select

# The share of each predicted class that a round takes in.
_SHARES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0, 1.0, 1.0)
# More rows support a higher rank, so these rounds choose the settings anew.
_CHOOSING = (2, 6)


def self_train(classifier: BaseSubspaceClassifier, sample: Sample, fit: Fit) -> tuple[Fit, Integers]:
    """Improve `fit` on the rows whose code is -1. Gives the new fit, and a code for every row."""
    rows, n_classes = sample.rows, len(sample.classes)
    pool, rule = np.flatnonzero(sample.codes < 0), classifier._rule(n_classes)
    model, settings, codes = fit.model, fit.settings, sample.codes.copy()
    rng = np.random.default_rng(classifier.random_state)

    def validator() -> CrossValidator:
        # A splitter or fixed splits would be for the labelled rows only.
        folds = classifier.cv if isinstance(classifier.cv, int) else 5
        return CrossValidator(replace(sample, codes=codes)[codes >= 0], folds, rng, classifier.n_jobs)

    for step, share in enumerate(tracked(_SHARES, "Self-training", len(_SHARES))):
        codes[pool] = _surest(rule.scores(rule.decider(model), rows[pool]), share)
        highest = min(rows.shape[1] - 1, np.bincount(codes[codes >= 0]).max())
        grid = classifier._grid(rule, highest)
        if step in _CHOOSING and len(grid.candidates()) > 1 and (folds := validator()):
            settings = select(grid, rule, folds, highest)
        members = class_members(codes, n_classes)
        model, evidence = fit_model(rows, np.arange(n_classes), members, settings, rule)

    counts = replace(sample, codes=codes).group_counts
    fit = replace(fit, evidence=evidence, settings=settings, group_counts=counts)
    if fit.validation is not None:
        reference, spread = assess(settings, rule, validator(), sample.codes >= 0)
        fit = replace(fit, reference=reference, temperature=spread / model.noise_variance)
    codes[pool] = rule.decider(model)._winners(rows[pool])
    return replace(fit, model=model.replace(classes=sample.classes)), codes


def _surest(scores: Floats, share: float) -> Integers:
    """The best class of the rows that lead by most in theirs; -1 for the others."""
    codes, top = scores.argmax(axis=1), np.partition(scores, -2, axis=1)
    leads = top[:, -1] - top[:, -2]
    for members in class_members(codes, scores.shape[1]):
        codes[members[np.argsort(-leads[members])[int(np.ceil(share * len(members))) :]]] = -1
    return codes
