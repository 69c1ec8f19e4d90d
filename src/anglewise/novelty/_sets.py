"""Conformal sets of classes: all that are no more surprising than true classes were out of fold."""

import numpy as np

from ..arrays import Array, Floats, namespace, to_device_of
from ..labels import class_members
from ._calibration import samples_needed, votes_of
from ._held_out import HeldOut


def surprise_limits(held_out: HeldOut | None, error: float) -> Floats:
    """For each class, the highest surprise at which it stays in a set.

    A class with enough held-out samples has its own limit, as in Vovk (2012). The others share one,
    as in Ding et al. (2023).
    """
    if held_out is None or held_out.surprise is None:
        raise ValueError(
            "Sets of classes are sized on the probabilities of rows that were held out in "
            "training, and this classifier has none. If it was adapted, adapt it with labels of "
            "all its classes. Otherwise fit it again, with calibrate=True."
        )
    n_samples = len(np.unique(held_out.groups))
    if n_samples < (needed := samples_needed(error)):
        lowest = np.ceil(1e4 / (n_samples + 1)) / 1e4
        raise ValueError(
            f"Sets that miss {error:g} of the true classes need at least {needed:,} held-out "
            f"samples, and there are {n_samples:,}; replicates count once. The lowest "
            f"error that these support is {lowest:g}."
        )
    surprise = held_out.surprise
    votes = votes_of(held_out.groups)
    counts = np.bincount(held_out.truth, votes, held_out.n_classes)
    is_small = np.round(counts, 6) < needed
    of_small = is_small[held_out.truth]
    limits = np.full(held_out.n_classes, _limit(surprise[of_small], votes[of_small], error))
    members = class_members(held_out.truth, held_out.n_classes)
    for code in np.flatnonzero(~is_small):
        limits[code] = _limit(surprise[members[code]], votes[members[code]], error)
    return limits


def _limit(surprise: Floats, votes: Floats, error: float) -> float:
    """The highest surprise whose p-value is above the error. Too few samples exclude nothing."""
    order = np.argsort(-surprise)
    descending = np.append(np.finfo(np.float32).max, surprise[order])
    p_values = (np.append(0, np.cumsum(votes[order])) + 1) / (votes.sum() + 1)
    return float(descending[np.argmax(p_values > error + 1e-9)])


def class_sets(log_probabilities: Floats, limits: Floats) -> Array:
    """Marks the classes within their limits. The likeliest is always among them."""
    best = namespace(log_probabilities).max(log_probabilities, axis=1, keepdims=True)
    return (log_probabilities >= -to_device_of(log_probabilities, limits)) | (
        log_probabilities == best
    )
