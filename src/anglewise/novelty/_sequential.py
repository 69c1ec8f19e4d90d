"""The test of shift over a history of batches, with one bound on all its false alarms.

After each batch, the test looks at the latest 1, 3, 9, … batches. All those tests together spend
no more than `RUN_LEVEL`, however long the run: alpha spending, as in Lan and DeMets (1983). The
bound is Bonferroni's, so it holds although all tests share one reference.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..arrays import Array, Floats, Integers, row_blocks
from ._calibration import votes_of
from ._held_out import HeldOut
from ._novelty import Judged, Novelty
from ._shift import Limits, effective_sizes, excess_chance, reference_weights

# Of runs without a change, at most this share ever raise the alarm.
RUN_LEVEL = 0.05
# Half of that is spent on so many looks, and the rest on all later ones.
_HALF_SPENT_LOOKS = 50
# Each span has so many times the batches of the one before. Evidence that falls between two spans
# then loses less than finer steps would cost.
_SPAN_FACTOR = 3
# In a long history, looks lie this share of it apart. A million batches then take 2,000 looks.
_LOOK_SPACING = 1 / 200
# A reference that so many strangers cannot outweigh is too small for any alarm.
_MOST_SAMPLES_TRIED = 200


class History(NamedTuple):
    """For each row: its batch's number in order of time, novelty, and vote.

    A row that is not to count has a vote of 0. `truth` is the code of its label or -1, and
    `wrong` says whether it was misclassified.
    """

    batches: Integers
    judged: Judged
    votes: Floats
    truth: Integers
    wrong: Array


class ChangedSpan(NamedTuple):
    """The numbers of batches: the first and the last that show a change, and that of the alarm."""

    first: int
    last: int
    alarm: int
    in_errors: bool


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
        self.looks = _looks(n_batches)
        n_looks = len(self.looks)
        n_classes = novelty.held.n_classes
        look = np.searchsorted(self.looks, history.batches)

        def running(kinds: Integers, n_kinds: int, votes: Floats) -> Floats:
            """The votes for each kind before each look, and at last in all."""
            table = sparse.coo_array((votes, (look + 1, kinds)), (n_looks + 1, n_kinds))
            return np.cumsum(table.toarray(), axis=0)

        self._levels = np.unique(novelty.held_judged.scores)
        ranks = np.searchsorted(self._levels, history.judged.scores)
        self._within = np.cumsum(running(ranks, len(self._levels) + 1, history.votes), axis=1)
        self._judged = running(history.judged.codes, n_classes, history.votes)
        labelled = history.votes * (history.truth >= 0)
        self._labelled = running(history.truth.clip(0), n_classes, labelled)
        self._wrong = running(np.zeros_like(look), 1, labelled * history.wrong)[:, 0]

        lengths = _SPAN_FACTOR ** np.arange(n_looks.bit_length() + 1)
        spans = [(max(k + 1 - length, 0), k) for k in range(n_looks) for length in lengths]
        firsts, lasts = np.unique(np.array(spans), axis=0).T
        least = np.ones(n_looks)
        np.minimum.at(least, lasts, self._p_values(firsts, lasts).min(axis=0))
        levels = level_of_look(np.arange(n_looks)) / np.bincount(lasts)
        self._last_level = levels[-1]
        self.evidence = levels / np.maximum(least, np.finfo(float).tiny)

    @property
    def samples_needed(self) -> int | None:
        """With fewer samples, not even strangers alone would raise the alarm; None if no number."""
        counts = np.arange(1.0, _MOST_SAMPLES_TRIED)
        held = self._novelty.held
        limits = Limits.of(
            self._novelty.held_judged.scores, votes_of(held.groups)[None], held.groups
        )
        p_values = limits.p_values(np.ones((len(counts), 1)), counts)
        enough = counts[p_values <= self._last_level]
        return int(enough[0]) if enough.size else None

    def change(self) -> ChangedSpan | None:
        """None without an alarm. The change lies in the span that is least likely by chance."""
        alarms = np.flatnonzero(self.evidence >= 1)
        if not alarms.size:
            return None
        alarm = alarms[0]
        firsts = np.arange(alarm, -1, -1)
        p_values = self._p_values(firsts, np.full(len(firsts), alarm))
        kind, place = np.unravel_index(p_values.argmin(), p_values.shape)
        first = firsts[place]
        lasts = np.arange(len(self.looks) - 1, alarm - 1, -1)
        last = lasts[self._p_values(np.full(len(lasts), first), lasts)[kind].argmin()]
        start = self.looks[first - 1] + 1 if first else 0
        return ChangedSpan(int(start), int(self.looks[last]), int(self.looks[alarm]), bool(kind))

    def _p_values(self, firsts: Integers, lasts: Integers) -> Floats:
        """For the spans between these looks: a line for the scores, and one for the errors."""
        found = np.ones((2, len(firsts)))
        width = max(len(self._novelty.held), self._judged.shape[1])
        for block in row_blocks(len(firsts), width):
            starts = firsts[block]
            stops = lasts[block] + 1
            found[0, block] = self._of_scores(starts, stops)
            counts = self._labelled[stops] - self._labelled[starts]
            has_labels = counts.any(axis=1)
            if self._baseline is not None and has_labels.any():
                n_wrong = self._wrong[stops] - self._wrong[starts]
                of_errors = _of_errors(self._baseline, counts[has_labels], n_wrong[has_labels])
                found[1, block][has_labels] = of_errors
                # Two tests then share the span's level.
                found[:, block][:, has_labels] *= 2
        return found

    def _of_scores(self, starts: Integers, stops: Integers) -> Floats:
        novelty = self._novelty
        counts = self._judged[stops] - self._judged[starts]
        weights = reference_weights(novelty, counts)
        limits = Limits.of(novelty.held_judged.scores, weights, novelty.held.groups)
        ranks = np.searchsorted(self._levels, limits.scores)
        n_within = self._within[stops[:, None], ranks] - self._within[starts[:, None], ranks]
        n_field = counts.sum(axis=1)
        beyond = 1 - n_within / np.where(n_field > 0, n_field, 1)[:, None]
        return limits.p_values(beyond, n_field)


def level_of_look(look: Integers) -> Floats:
    """What the look with this number, from 0, may spend. All add up to `RUN_LEVEL`."""
    later = look + _HALF_SPENT_LOOKS
    return RUN_LEVEL * _HALF_SPENT_LOOKS / later / (later + 1)


def _looks(n_batches: int) -> Integers:
    looks = [0]
    while looks[-1] < n_batches - 1:
        step = max(int(looks[-1] * _LOOK_SPACING), 1)
        looks.append(min(looks[-1] + step, n_batches - 1))
    return np.array(looks)


def _of_errors(baseline: HeldOut, counts: Floats, n_wrong: Floats) -> Floats:
    """The chance of so many errors, among so many labelled samples of each class."""
    votes = votes_of(baseline.groups)
    sizes = np.bincount(baseline.truth, votes, baseline.n_classes)
    # One more sample, spread over all classes, keeps every weight above 0.
    weights = votes * (counts + 1 / baseline.n_classes)[:, baseline.truth] / sizes[baseline.truth]
    error = np.minimum(weights @ baseline.wrong / weights.sum(axis=1) + baseline.optimism, 1)
    n_reference = effective_sizes(baseline.groups, weights)
    n_field = counts.sum(axis=1)
    return excess_chance(n_wrong / n_field, n_field, error * n_reference, n_reference)
