"""Which held-out rows stand for the error of an adapted classifier, and set its sets."""

from dataclasses import replace

import numpy as np
from scipy import stats

from .._fit import Baseline, Fit
from .._shift import ALARM_LEVEL
from .._updates import after
from ._learning import Decision
from ._pool import Pool


def with_baseline(
    decision: Decision, earlier: Fit, pool: Pool, drifted: bool, suggested: bool, few_classes: bool
) -> tuple[Fit, Baseline]:
    """The earlier held-out rows count unless the rows that were learnt from have drifted."""
    fit = decision.fit
    if earlier.held_out is not None and not drifted:
        adds_classes = len(fit.model.classes) > len(earlier.model.classes)
        is_fair = adds_classes or not (suggested or are_disputed(fit, earlier))
        counted = fit if is_fair else replace(fit, held_out=None)
        updated = after(earlier, counted, pool.n_new_samples)
        fit = replace(fit, held_out=updated.held_out, temperature=updated.temperature)
        return fit, earlier.origin.baseline if earlier.origin else "training"
    # The error on a few classes says nothing of the others.
    if fit.held_out is None or few_classes:
        return replace(fit, held_out=None), "none"
    return fit, "suggested" if suggested else "field"


def are_disputed(fit: Fit, earlier: Fit) -> bool:
    """Whether the held-out labels show more errors than the earlier rate allows by chance."""
    old, new = earlier.held_out, fit.held_out
    if old is None or new is None:
        return False
    n_old, n_new = old.effective_size, round(new.effective_size)
    n_wrong = np.floor(n_new * new.wrong.mean())
    shape = n_old * old.error + 1, n_old * (1 - old.error) + 1
    return bool(stats.betabinom.sf(n_wrong - 1, n_new, *shape) < ALARM_LEVEL)
