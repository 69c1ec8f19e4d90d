"""The one test of shift: do more of these rows score high than held-out rows did?

Whatever the scores' distribution, the true share beyond the k-th highest of n held-out rows follows
Beta(k, n + 1 − k), and so the count among fresh rows is beta-binomial. A small reference therefore
widens the test, and raises no alarms.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse, stats

from ..arrays import Array, Floats, Integers
from ._calibration import votes_of
from ._novelty import Judged, Novelty

# One audit in a hundred of unchanged rows raises the alarm.
ALARM_LEVEL = 0.01
# A limit from a few dozen samples often rejects so many times its rate.
_RATE_ALLOWANCE = 1.5
# Rows are counted beyond these shares of the held-out ones, and the counts share the level. The
# first sees a small change of all rows, and the last a few strangers. With steps of ten and not
# three between them, a tenth of strangers raised 10 points fewer alarms.
_TAIL_SHARES = np.array([0.5, 0.15, 0.05, 0.015, 0.005])
# So many rounds settle the classes' shares.
_EM_ROUNDS = 30


class WeightedScores(NamedTuple):
    """Scores, with a weight and the number of the independent sample for each."""

    scores: Floats
    weights: Floats
    samples: Integers


class Limits(NamedTuple):
    """For one field or several: scores to count beyond, and what the reference has beyond them.

    Counts are of independent samples.
    """

    scores: Floats
    n_beyond: Floats
    n_reference: Floats

    @classmethod
    def of(cls, scores: Floats, weights: Floats, samples: Integers) -> Self:
        """`weights` has a line of the reference's weights for each field."""
        n_reference = effective_sizes(samples, weights)[:, None]
        order = np.argsort(-scores)
        shares = weights[:, order] / weights.sum(axis=1, keepdims=True)
        shares_before = np.cumsum(shares, axis=1) - shares
        places = np.column_stack([(shares_before <= tail).sum(axis=1) - 1 for tail in _TAIL_SHARES])
        n_beyond = n_reference * np.take_along_axis(shares_before, places, axis=1)
        return cls(scores[order[places]], n_beyond, n_reference)

    def p_values(self, shares_beyond: Floats, n_field: Floats) -> Floats:
        """For each field, from its size and the shares of it that lie beyond the `scores`."""
        chances = excess_chance(shares_beyond, n_field[:, None], self.n_beyond, self.n_reference)
        # A small reference gives several shares the same score, and so makes fewer tests.
        n_tests = 1 + np.count_nonzero(self.scores[:, 1:] > self.scores[:, :-1], axis=1)
        return np.minimum(n_tests * chances.min(axis=1), 1)


def excess_chance(share: Floats, n_field: Floats, n_marked: Floats, n_reference: Floats) -> Floats:
    """The chance that so large a share of a field is marked, if `n_marked` of a reference are.

    The tail of the beta-binomial is that of Fisher's exact test, which is quick at any size.
    """
    n_field = np.round(n_field)
    n_found = np.floor(n_field * share + 1e-9)
    n_whole = np.round(n_reference)
    n_marked = np.round(n_marked * n_whole / n_reference)
    chances = stats.hypergeom.sf(n_found - 1, n_field + n_whole, n_found + n_marked, n_field)
    return np.where(n_found > 0, chances, 1.0)


def rejections_chance(n_rejected: Floats | float, n_samples: Array | float, rate: float) -> Any:
    """The chance that so many genuine samples are rejected. It doubts a result, and is no alarm."""
    allowed = min(_RATE_ALLOWANCE * rate, 1)
    return stats.binom.sf(np.round(n_rejected) - 1, np.round(n_samples), allowed)


def shift_p_value(novelty: Novelty, field: Judged, samples: Integers) -> float:
    """Small if the field's rows fit their classes worse than fresh training rows would.

    The held-out rows are weighed to the field's shares of the classes, which thus play no part.
    """
    held = novelty.held
    votes = votes_of(samples)
    counts = np.bincount(field.codes, votes, held.n_classes)
    (weights,) = reference_weights(novelty, counts[None])
    reference = WeightedScores(novelty.held_judged.scores, weights, held.groups)
    return excess_p_value(WeightedScores(field.scores, votes, samples), reference)


def excess_p_value(field: WeightedScores, reference: WeightedScores) -> float:
    """The chance of so many high scores in the field, if it were drawn like the reference."""
    limits = Limits.of(reference.scores, reference.weights[None], reference.samples)
    beyond = np.average(field.scores[:, None] > limits.scores, axis=0, weights=field.weights)
    n_field = effective_sizes(field.samples, field.weights[None])
    return float(limits.p_values(beyond[None], n_field)[0])


def reference_weights(novelty: Novelty, field_counts: Array) -> Floats:
    """Weights of the held-out rows, under which each class is as common as in a field.

    `field_counts` and the result have a line for each field. The rows of one true class are weighed
    alike, so that a class brings its strays along. It is the maximum-likelihood estimate of label
    shift from a confusion matrix; Garg et al. (2020).
    """
    held = novelty.held
    votes = votes_of(held.groups)
    shape = (held.n_classes, held.n_classes)
    confusions = sparse.csr_array((votes, (held.truth, novelty.held_judged.codes)), shape)
    sizes = np.bincount(held.truth, votes, held.n_classes)
    # One more sample, spread over all classes, keeps every weight above 0.
    field_counts = field_counts + 1 / held.n_classes
    factors = np.ones(field_counts.shape)
    for _ in range(_EM_ROUNDS):
        expected = factors @ confusions
        ratios = field_counts / np.where(expected > 0, expected, np.inf)
        factors *= ratios @ confusions.T / np.where(sizes > 0, sizes, np.inf)
    return votes * factors[:, held.truth]


def effective_sizes(samples: Integers, weights: Floats) -> Floats:
    """`effective_size` for each line of weights."""
    members = sparse.csr_array((np.ones(len(samples)), (np.arange(len(samples)), samples)))
    totals = weights @ members
    return totals.sum(axis=1) ** 2 / np.square(totals).sum(axis=1)
