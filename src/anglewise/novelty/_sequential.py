"""The test of shift over a history of batches, with one bound on all its false alarms.

After each batch, the test looks at the latest 1, 3, 9, … batches. All those tests together spend
no more than `RUN_LEVEL`, however long the run: alpha spending, as in Lan and DeMets (1983). The
bound is Bonferroni's, so it holds although all tests share one reference.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from ..arrays import Array, Floats, Integers, row_blocks
from ._calibration import votes_of
from ._held_out import HeldOut
from ._novelty import Judged, Novelty
from ._shift import Limits, effective_sizes, excess_chance, reference_weights

# Of runs without a change, at most this share ever raise the alarm.
RUN_LEVEL = 0.05
# Half of that is spent on so many looks. Fewer would leave little for a second quarter of daily
# batches, and more would slow an early alarm.
_HALF_SPENT_LOOKS = 50
# Each span has so many times the batches of the one before. Evidence that falls between two spans
# then loses less than finer steps would cost.
_SPAN_FACTOR = 3
# In a long history, looks lie this share of it apart. A million batches then take 2,000 looks.
_LOOK_SPACING = 1 / 200
# A reference that so many strangers cannot outweigh is too small for any alarm.
_MOST_SAMPLES_TRIED = 200


class History(NamedTuple):
    """For each row: its batch's number in order of time, its novelty, and its vote, which may be 0.

    `labelled` marks the rows whose answer was checked, and `wrong` those that it was wrong for.
    `truth` has the codes of their labels, or -1 for a foreign one.
    """

    batches: Integers
    judged: Judged
    votes: Floats
    labelled: Array
    truth: Integers
    wrong: Array

    @classmethod
    def without_labels(cls, batches: Integers, judged: Judged) -> Self:
        """Each row is a sample of its own."""
        none = np.zeros(len(batches), dtype=bool)
        return cls(batches, judged, np.ones(len(batches)), none, np.full(len(batches), -1), none)


class ChangedSpan(NamedTuple):
    """The numbers of batches: the first and the last that show a change, and that of the alarm."""

    first: int
    last: int
    alarm: int
    in_errors: bool


class SpanPValues(NamedTuple):
    """For each of some spans. Where both tests were made, each has been doubled."""

    of_scores: Floats
    of_errors: Floats


class SequentialTest:
    """`baseline` has the held-out decisions that labelled rows are compared with, if there are any.

    Attributes
    ----------
    looks : ndarray
        The numbers of the batches after which the test looked.
    evidence : ndarray
        At each look, the level that it may spend over its p-value. From 1 on, the alarm sounds.
    """

    def __init__(
        self, novelty: Novelty, baseline: HeldOut | None, history: History, n_batches: int
    ) -> None:
        self._novelty = novelty
        self._baseline = baseline
        self.looks, levels = looks_and_levels(n_batches)
        self._totals = _RunningTotals(novelty, history, self.looks)
        firsts, lasts = _spans(len(self.looks))
        least = np.ones(len(self.looks))
        np.minimum.at(least, lasts, np.minimum(*self._p_values(firsts, lasts)))
        self._span_levels = levels / np.bincount(lasts)
        self.evidence = self._span_levels / np.maximum(least, np.finfo(float).tiny)

    @property
    def fewest_to_alarm(self) -> int | None:
        """With fewer samples, not even strangers alone would raise the alarm; None if no number."""
        counts = np.arange(1.0, _MOST_SAMPLES_TRIED)
        groups = self._novelty.held.groups
        limits = Limits.of(self._novelty.held_judged.scores, votes_of(groups)[None], groups)
        p_values = limits.p_values(np.ones((len(counts), 1)), counts)
        enough = counts[p_values <= self._span_levels[-1]]
        return int(enough[0]) if enough.size else None

    def change(self) -> ChangedSpan | None:
        """None without an alarm. The change lies in the span that is least likely by chance."""
        alarms = np.flatnonzero(self.evidence >= 1)
        if not alarms.size:
            return None
        alarm = alarms[0]
        # Of spans whose p-values are too small to tell apart, the latest start and end are taken.
        firsts = np.arange(alarm, -1, -1)
        by_start = self._p_values(firsts, np.full(len(firsts), alarm))
        in_errors = bool(by_start.of_errors.min() < by_start.of_scores.min())
        first = firsts[np.minimum(*by_start).argmin()]
        lasts = np.arange(len(self.looks) - 1, alarm - 1, -1)
        by_end = self._p_values(np.full(len(lasts), first), lasts)
        last = lasts[(by_end.of_errors if in_errors else by_end.of_scores).argmin()]
        start = self.looks[first - 1] + 1 if first else 0
        return ChangedSpan(int(start), int(self.looks[last]), int(self.looks[alarm]), in_errors)

    def _p_values(self, firsts: Integers, lasts: Integers) -> SpanPValues:
        """For the spans from each first look to each last one."""
        starts = firsts
        stops = lasts + 1
        width = max(len(self._novelty.held), self._novelty.held.n_classes)
        of_scores = np.empty(len(starts))
        for block in row_blocks(len(starts), width):
            of_scores[block] = self._of_scores(starts[block], stops[block])
        of_errors = np.ones(len(starts))
        if self._baseline is not None:
            n_labelled = self._totals.labelled.sum(axis=1)
            labelled = np.flatnonzero(n_labelled[stops] > n_labelled[starts])
            for block in row_blocks(len(labelled), width):
                spans = labelled[block]
                of_errors[spans] = 2 * self._of_errors(self._baseline, starts[spans], stops[spans])
            of_scores[labelled] *= 2
        return SpanPValues(of_scores, of_errors)

    def _of_scores(self, starts: Integers, stops: Integers) -> Floats:
        novelty = self._novelty
        totals = self._totals
        counts = totals.judged[stops] - totals.judged[starts]
        weights = reference_weights(novelty, counts)
        limits = Limits.of(novelty.held_judged.scores, weights, novelty.held.groups)
        ranks = np.searchsorted(totals.held_scores, limits.scores)
        n_within = totals.within[stops[:, None], ranks] - totals.within[starts[:, None], ranks]
        n_field = counts.sum(axis=1)
        beyond = 1 - n_within / np.where(n_field > 0, n_field, 1)[:, None]
        return limits.p_values(beyond, n_field)

    def _of_errors(self, baseline: HeldOut, starts: Integers, stops: Integers) -> Floats:
        """The held-out rows are weighed to each span's shares of the classes."""
        counts = self._totals.labelled[stops] - self._totals.labelled[starts]
        n_wrong = self._totals.wrong[stops] - self._totals.wrong[starts]
        votes = votes_of(baseline.groups)
        sizes = np.bincount(baseline.truth, votes, baseline.n_classes)
        # One more sample, spread over all classes, keeps every weight above 0.
        shares = counts[:, baseline.truth] + 1 / baseline.n_classes
        weights = votes * shares / sizes[baseline.truth]
        error = np.minimum(weights @ baseline.wrong / weights.sum(axis=1) + baseline.optimism, 1)
        n_reference = effective_sizes(baseline.groups, weights)
        n_field = counts.sum(axis=1)
        return excess_chance(n_wrong / n_field, n_field, error * n_reference, n_reference)


class _RunningTotals:
    """Sums of votes, with a line for all rows before each look, and a last line for all rows.

    Attributes
    ----------
    within : ndarray
        Of the rows that score no higher than each of the distinct `held_scores`.
    judged, labelled : ndarray
        Of the rows judged against each class, and of those labelled as it; foreign labels last.
    wrong : ndarray
    """

    def __init__(self, novelty: Novelty, history: History, looks: Integers) -> None:
        lines = np.searchsorted(looks, history.batches) + 1
        n_classes = novelty.held.n_classes

        def running(kinds: Integers, n_kinds: int, votes: Floats) -> Floats:
            table = sparse.coo_array((votes, (lines, kinds)), (len(looks) + 1, n_kinds))
            return np.cumsum(table.toarray(), axis=0)

        self.held_scores = np.unique(novelty.held_judged.scores)
        ranks = np.searchsorted(self.held_scores, history.judged.scores)
        self.within = np.cumsum(running(ranks, len(self.held_scores) + 1, history.votes), axis=1)
        self.judged = running(history.judged.codes, n_classes, history.votes)
        votes = np.where(history.labelled, history.votes, 0)
        kinds = np.where(history.truth < 0, n_classes, history.truth)
        self.labelled = running(kinds, n_classes + 1, votes)
        self.wrong = running(history.wrong.astype(np.intp), 2, votes)[:, 1]


def looks_and_levels(n_batches: int) -> tuple[Integers, Floats]:
    """The batches to look after, and what each look may spend.

    The latest batch always gets a look, also between two that are due. Every such look that a
    growing history will see is paid for, so that all levels add up to `RUN_LEVEL` at most.
    """
    looks = [0]
    shares = [1.0]
    while looks[-1] < n_batches - 1:
        step = max(int(looks[-1] * _LOOK_SPACING), 1)
        due = looks[-1] + step
        looks.append(min(due, n_batches - 1))
        if step == 1:
            shares.append(1.0)
        else:
            shares.append(0.5 if due < n_batches else 0.5 / (step - 1))
    later = np.arange(len(looks)) + _HALF_SPENT_LOOKS
    return np.array(looks), RUN_LEVEL * _HALF_SPENT_LOOKS / later / (later + 1) * shares


def _spans(n_looks: int) -> tuple[Integers, Integers]:
    """The first and the last look of each span that is tested."""
    lengths = _SPAN_FACTOR ** np.arange(n_looks.bit_length() + 1)
    lasts = np.repeat(np.arange(n_looks), len(lengths))
    firsts = np.maximum(lasts + 1 - np.tile(lengths, n_looks), 0)
    firsts, lasts = np.unique(np.array([firsts, lasts]), axis=1)
    return firsts, lasts
