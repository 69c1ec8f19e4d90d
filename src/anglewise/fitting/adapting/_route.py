"""Adapting makes two fits: one that gives classes, and one that rejects.

    pool → limits, from the labelled rows alone → choose a candidate → learn → Fit

The first may learn from every row. The second learns only from rows that a label vouches for.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import stats

from ...novelty import ALARM_LEVEL
from ...samples import Rows
from .._fit import Baseline, Fit, Origin
from .._outliers import stand_apart
from .._search import Search
from .._settings import priors_by_label
from .._updates import merged_with_earlier
from ._alignment import safe_alignment
from ._candidates import Candidate, Choice, best_choice, with_stand_ins
from ._learning import Decision, fit_choice
from ._limits import new_limits, old_limits
from ._old_rows import old_summary
from ._pool import Pool


class Adapted(NamedTuple):
    """The new fit is that of the `decision`.

    `few_classes` says that the labels are of only a few. They are `disputed` if they show far more
    errors than training did, though the rows have not drifted.
    """

    decision: Decision
    pool: Pool
    limits_moved: bool
    few_classes: bool
    disputed: bool = False


def adapt_fit(
    search: Search,
    earlier: Fit,
    given: Rows,
    false_alarm: float,
    suggested: bool,
    decide: Callable[[Search, Fit, Pool], Decision],
) -> Adapted:
    """Rows without a label have the code -1. `decide` adapts one model, or an ensemble."""
    pool = Pool.of(earlier, given)
    priors = priors_by_label(search.given.priors, pool.rows.classes, earlier.settings.priors)
    earlier = replace(earlier, settings=replace(earlier.settings, priors=priors))
    renewed = new_limits(search, earlier, pool, false_alarm)
    limits = old_limits(search, earlier, pool) if renewed is None else renewed.fit
    pool = _without_strangers(pool, limits, false_alarm)
    if search.detects:
        decision = renewed or Decision.to_keep(earlier)
    else:
        decision = decide(search, earlier, pool)
    few_classes = pool.has_few_classes(earlier.summary.over(pool.rows.classes))
    if decision.fit is earlier:
        return Adapted(decision, pool, False, few_classes)

    fit = decision.fit
    baseline: Baseline = "field"
    drifted = renewed is not None or pool.has_drifted(earlier)
    disputed = not drifted and are_disputed(fit, earlier)
    if not search.detects:
        fit, baseline = with_baseline(decision, earlier, pool, drifted, suggested, few_classes)
        fit = replace(fit, limits=replace(limits, origin=None) if limits.has_baseline else None)
    from_field = renewed is not None or (earlier.origin and earlier.origin.limits == "field")
    n_labelled = int(np.count_nonzero(given.codes >= 0))
    origin = Origin(len(given), n_labelled, "field" if from_field else "training", baseline)
    decision = decision._replace(fit=replace(fit, origin=origin))
    return Adapted(decision, pool, renewed is not None, few_classes, disputed)


def adapted_single_model(search: Search, earlier: Fit, pool: Pool) -> Decision:
    """The single model that gives classes. It is the earlier fit itself if nothing is learnt."""
    old = old_summary(earlier, pool.rows.classes, any(search.whitenings))
    hidden = pool.hidden_rows(search, old)
    if hidden:
        judged_on = with_stand_ins(earlier, old, pool, hidden)
        choice = best_choice(search, earlier.settings, old, *judged_on)
        return fit_choice(earlier, old, pool, choice, hidden)
    alignment = safe_alignment(earlier, old, pool)
    if alignment.kind == "none" and not (pool.labelled & pool.is_new_to_limits).any():
        return Decision.to_keep(earlier)
    update = Choice(Candidate(alignment.kind, earlier.settings, np.inf), [pool.rows.codes], False)
    return fit_choice(earlier, old, pool, update, [], alignment)


def _without_strangers(pool: Pool, limits: Fit, false_alarm: float) -> Pool:
    """Pass over the rows without a label that the limits reject, and that stand apart."""
    if not limits.has_baseline or pool.labelled.all():
        return pool
    judged = limits.novelty.judge(pool.rows.X, pool.rows.observed)
    labelled = pool.labelled
    apart = limits.novelty.p_values(judged) <= false_alarm
    # Limits that reject most of the genuine rows do not say which rows are unlike those.
    if apart[labelled if labelled.any() else slice(None)].mean() >= 0.5:
        apart &= stand_apart(judged.scores)
        apart &= judged.scores > judged.scores[labelled].max(initial=-np.inf)
    strangers = np.zeros(len(pool.everything), dtype=bool)
    strangers[pool.sampled] = apart & ~labelled
    return pool.without(strangers)


def with_baseline(
    decision: Decision, earlier: Fit, pool: Pool, drifted: bool, suggested: bool, few_classes: bool
) -> tuple[Fit, Baseline]:
    """The earlier held-out rows count unless the rows that were learnt from have drifted."""
    fit = decision.fit
    if earlier.held_out is not None and not drifted:
        adds_classes = len(fit.model.classes) > len(earlier.model.classes)
        is_fair = adds_classes or not (suggested or are_disputed(fit, earlier))
        counted = fit if is_fair else replace(fit, held_out=None)
        updated = merged_with_earlier(earlier, counted, pool.n_new_samples)
        fit = replace(fit, held_out=updated.held_out, temperature=updated.temperature)
        return fit, earlier.origin.baseline if earlier.origin else "training"
    # The error on a few classes says nothing of the others.
    if fit.held_out is None or few_classes:
        return replace(fit, held_out=None), "none"
    return fit, "suggested" if suggested else "field"


def are_disputed(fit: Fit, earlier: Fit) -> bool:
    """Whether the held-out labels show more errors than the earlier rate allows by chance."""
    old = earlier.held_out
    new = fit.held_out
    if old is None or new is None:
        return False
    n_old = old.effective_size
    n_new = round(new.effective_size)
    n_wrong = np.floor(n_new * new.wrong.mean())
    shape = n_old * old.error + 1, n_old * (1 - old.error) + 1
    return bool(stats.betabinom.sf(n_wrong - 1, n_new, *shape) < ALARM_LEVEL)
