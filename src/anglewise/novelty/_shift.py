"""The one test of shift: do more of these rows score high than held-out rows did?

Whatever the scores' distribution, the true share beyond the k-th highest of n held-out rows follows
Beta(k, n + 1 − k), and so the count among fresh rows is beta-binomial. A small reference therefore
widens the test, and raises no alarms.
"""

from typing import NamedTuple

import numpy as np
from scipy import stats

from ..arrays import Array, Floats, Integers
from ..labels import effective_size
from ._calibration import votes_of
from ._novelty import Judged, Novelty

# One audit in a hundred of unchanged rows raises the alarm.
ALARM_LEVEL = 0.01
# Rows are counted beyond these shares of the held-out ones, and the counts share the level. The
# first sees a small change of all rows, and the last a few strangers. With steps of ten and not
# three between them, a tenth of strangers raised 10 points fewer alarms.
_TAIL_SHARES = np.array([0.5, 0.15, 0.05, 0.015])
# So many rounds settle the classes' shares.
_EM_ROUNDS = 30


class WeightedScores(NamedTuple):
    """Scores, with a weight and the number of the independent sample for each."""

    scores: Floats
    weights: Floats
    samples: Integers


def shift_p_value(novelty: Novelty, field: Judged, samples: Integers) -> float:
    """Small if the field's rows fit their classes worse than fresh training rows would.

    The held-out rows are weighed to the field's shares of the classes, which thus play no part.
    """
    held = novelty.held
    votes = votes_of(samples)
    shares = np.bincount(field.codes, votes, held.n_classes)
    reference = WeightedScores(
        novelty.held_judged.scores, _weights_for(novelty, shares), held.groups
    )
    return excess_p_value(WeightedScores(field.scores, votes, samples), reference)


def excess_p_value(field: WeightedScores, reference: WeightedScores) -> float:
    """The chance of so many high scores in the field, if it were drawn like the reference."""
    n_reference = effective_size(reference.samples, reference.weights)
    order = np.argsort(-reference.scores)
    weights = reference.weights[order] / reference.weights.sum()
    shares_before = np.cumsum(weights) - weights
    places = np.searchsorted(shares_before, _TAIL_SHARES, "right") - 1
    n_beyond = n_reference * shares_before[places]

    n_field = round(effective_size(field.samples, field.weights))
    within = field.scores[:, None] <= reference.scores[order[places]]
    n_within = np.ceil(n_field * np.average(within, axis=0, weights=field.weights) - 1e-9)
    chances = stats.betabinom.cdf(n_within, n_field, n_reference - n_beyond, n_beyond + 1)
    return float(min(len(places) * chances.min(), 1))


def _weights_for(novelty: Novelty, field_counts: Array) -> Floats:
    """Weights of the held-out rows, under which as many are judged against each class as here.

    The rows of one true class are weighed alike, so that a class brings its strays along. It is the
    maximum-likelihood estimate of label shift from a confusion matrix; Garg et al. (2020).
    """
    held = novelty.held
    codes = novelty.held_judged.codes
    votes = votes_of(held.groups)
    sizes = np.bincount(held.truth, votes)[held.truth]
    # One more sample, spread over all classes, keeps every weight above 0.
    field_counts = field_counts + 1 / held.n_classes
    weights = votes
    for _ in range(_EM_ROUNDS):
        explained = weights * field_counts[codes] / np.bincount(codes, weights)[codes]
        weights = votes * np.bincount(held.truth, explained)[held.truth] / sizes
    return weights
