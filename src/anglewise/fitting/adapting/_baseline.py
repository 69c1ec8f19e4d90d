"""Which held-out rows stand for the error of an adapted classifier, and set its sets."""

from dataclasses import replace

import numpy as np
from scipy import stats

from .._fit import Baseline, Fit
from .._held_out import HeldOut
from .._shift import ALARM_LEVEL
from .._updates import after
from ._learning import Decision
from ._pool import Pool


def with_baseline(
    decision: Decision, earlier: Fit, pool: Pool, suggested: bool, few_classes: bool
) -> tuple[Fit, Baseline]:
    """The earlier held-out rows count unless the field or its error has changed."""
    fit, old = decision.fit, earlier.held_out
    disputed = old is not None and fit.held_out is not None and _has_risen(old, fit.held_out)
    if old is not None and not (pool.shifted or disputed):
        adds_classes = len(fit.model.classes) > len(earlier.model.classes)
        counted = replace(fit, held_out=None) if suggested and not adds_classes else fit
        updated = after(earlier, counted, pool.n_new_samples)
        fit = replace(fit, held_out=updated.held_out, temperature=updated.temperature)
        return fit, earlier.origin.baseline if earlier.origin else "training"
    # The error on a few classes says nothing of the others.
    if fit.held_out is None or few_classes:
        return replace(fit, held_out=None), "none"
    if suggested:
        return fit, "suggested"
    return fit, "disputed" if disputed and not pool.shifted else "field"


def _has_risen(old: HeldOut, new: HeldOut) -> bool:
    """Whether so many errors are beyond chance, given how roughly the old rate is known."""
    n_old, n_new = old.effective_size, round(new.effective_size)
    n_wrong = np.floor(n_new * new.wrong.mean())
    shape = n_old * old.error + 1, n_old * (1 - old.error) + 1
    return bool(stats.betabinom.sf(n_wrong - 1, n_new, *shape) < ALARM_LEVEL)
