"""Adapting makes two fits: one that gives classes, and one that rejects.

    pool → limits, from the labelled rows alone → choose a candidate → learn → Fit

The first may learn from every row. The second learns only from rows that a label vouches for.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._fit import Baseline, Fit, Origin
from .._outliers import stand_apart
from .._priors import by_label
from .._rows import Rows
from .._search import Search
from ._baseline import are_disputed, with_baseline
from ._candidates import Candidate, Choice, best_choice
from ._learning import Decision, learnt
from ._limits import new_limits, old_limits
from ._old_rows import old_summary
from ._pool import Pool
from ._stand_ins import with_stand_ins
from ._unchecked import safe_alignment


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
    """Rows without a label have the code -1. `decide` is `decided_for`, or an ensemble's way."""
    pool = Pool.of(earlier, given)
    priors = by_label(search.given.priors, pool.rows.classes, earlier.settings.priors)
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


def decided_for(search: Search, earlier: Fit, pool: Pool) -> Decision:
    """The single model that gives classes. It is the earlier fit itself if nothing is learnt."""
    old = old_summary(earlier, pool.rows.classes, any(search.whitenings))
    if hidden := pool.hidden_rows(search, old):
        judged_on = with_stand_ins(earlier, old, pool, hidden)
        choice = best_choice(search, earlier.settings, old, *judged_on)
        return learnt(earlier, old, pool, choice, hidden)
    alignment = safe_alignment(earlier, old, pool)
    if alignment.kind == "none" and not (pool.labelled & pool.is_new_to_limits).any():
        return Decision.to_keep(earlier)
    update = Choice(Candidate(alignment.kind, earlier.settings, np.inf), [pool.rows.codes], False)
    return learnt(earlier, old, pool, update, [], alignment)


def _without_strangers(pool: Pool, limits: Fit, false_alarm: float) -> Pool:
    """Pass over the rows without a label that the limits reject, and that stand apart."""
    if not limits.has_baseline or pool.labelled.all():
        return pool
    judged, labelled = limits.novelty.judge(pool.rows.X), pool.labelled
    apart = limits.novelty.p_values(judged) <= false_alarm
    # Limits that reject most of the genuine rows do not say which rows are unlike those.
    if apart[labelled if labelled.any() else slice(None)].mean() >= 0.5:
        apart &= stand_apart(judged.scores)
        apart &= judged.scores > judged.scores[labelled].max(initial=-np.inf)
    strangers = np.zeros(len(pool.everything), dtype=bool)
    strangers[pool.sampled] = apart & ~labelled
    return pool.without(strangers)
