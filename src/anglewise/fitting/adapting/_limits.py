"""The fit that rejects after an adaptation. Only a label vouches for a row, so it sees no other.

Rows without one may be adulterated or foreign, and a common shift that mends a new instrument
would hide an adulterant just as well.
"""

from dataclasses import replace

import numpy as np

from ...arrays import Integers
from ...novelty import samples_needed, shift_p_value
from ...summaries import Summary
from .._fit import Fit
from .._route import fit_model
from .._search import Search
from .._sources import Source
from ._alignment import ALIGNMENT_KINDS, Alignment, AlignmentKind
from ._candidates import OLD_ROWS_AS_CHOSEN, Candidate, Choice, mild_settings
from ._learning import Decision, fit_choice
from ._old_rows import codes_in, old_summary
from ._pool import Pool

# The old limits come from many more rows, so they stay if the labelled rows fit them this well.
# At the alarm's level, a few labels would seldom show limits that reject a fifth of the field.
_FITTING_P_VALUE = 0.3


def new_limits(search: Search, earlier: Fit, pool: Pool, false_alarm: float) -> Decision | None:
    """None without a drift, if the labels are too few, or if the old limits fit them."""
    judge = earlier.judge
    vouched = pool.vouched()
    are_enough = pool.n_vouching_samples >= samples_needed(false_alarm)
    if judge.has_baseline and not (pool.shifted and are_enough and _misfit(judge, vouched)):
        return None
    old = old_summary(judge, pool.rows.classes, any(search.whitenings))
    hidden = vouched.hidden_rows(search, old)
    if not hidden:
        return None
    # A classifier's settings were chosen to tell the old classes apart. Mild ones reject half as
    # many strangers again on twelve shifts. A detector's were chosen to describe them.
    settings = judge.settings
    if not search.detects:
        settings = mild_settings(search, settings, old, vouched)
    single = replace(judge, ensemble=None)
    # What a few classes share may be their own fault, and no label vouches for it in the others.
    kind = "none" if vouched.has_few_classes(old) else _best_kind(single, old, vouched, hidden)
    candidate = Candidate(kind, settings, OLD_ROWS_AS_CHOSEN)
    codes = [*map(vouched.codes_without, hidden), vouched.rows.codes]
    return fit_choice(single, old, vouched, Choice(candidate, codes, by_labels=True), hidden)


def old_limits(search: Search, earlier: Fit, pool: Pool) -> Fit:
    """Those of the earlier fit, and those that an update would set for any new classes."""
    judge = earlier.judge
    classes = pool.rows.classes
    if len(classes) == len(judge.model.classes):
        return judge
    codes = pool.everything.codes
    of_new_class = (codes >= 0) & (judge.summary.over(classes).counts[codes] == 0)
    rows = pool.given[of_new_class]
    single = replace(
        judge, ensemble=None, reference=None, held_out=judge.reference or judge.held_out
    )
    return fit_model(search, Source(rows.over(np.unique(rows.labels))), single)


def _misfit(judge: Fit, vouched: Pool) -> bool:
    """Whether labelled rows of the old classes score higher than the limits expect."""
    rows = vouched.rows
    tested = vouched.is_new & vouched.of_old_class
    judged = judge.novelty.judge(rows[tested].X, rows[tested].observed)
    return shift_p_value(judge.novelty, judged, rows.units[tested]) < _FITTING_P_VALUE


def _best_kind(judge: Fit, old: Summary, vouched: Pool, hidden: list[Integers]) -> AlignmentKind:
    """The alignment that brings the held-out rows nearest to their classes."""
    rows = vouched.rows
    to_old = np.full(len(old.classes), -1)
    to_old[codes_in(old, judge)] = np.arange(len(judge.model.classes))

    def distance(kind: AlignmentKind) -> float:
        parts = []
        for held in hidden:
            alignment = Alignment.of(kind, old, rows.X, vouched.codes_without(held))
            held = held[to_old[rows.codes[held]] >= 0]
            undone = alignment.undone(rows.X[held])
            parts.append(judge.model._meter.from_chosen(undone, to_old[rows.codes[held]]).off)
        if sum(map(len, parts)):
            return float(np.median(np.concatenate(parts)))
        return 0.0

    return min(ALIGNMENT_KINDS, key=distance)
