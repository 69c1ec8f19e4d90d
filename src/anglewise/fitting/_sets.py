"""Conformal sets of classes: all that are no more surprising than true classes were out of fold."""

import numpy as np

from .._arrays import Array, Floats
from .._devices import namespace
from ._held_out import HeldOut
from ._limits import Reference, samples_needed


def surprise_limit(held_out: HeldOut | None, error: float) -> float:
    """The highest surprise at which a class stays in a set. The rows of a group share one vote."""
    if held_out is None:
        raise ValueError(
            "Sets of classes are sized on rows that were held out in training, and this "
            "classifier has none. If it was adapted, adapt it with labels of all its classes. "
            "Otherwise fit it again with calibrate=True."
        )
    if (held_out.positions < 0).any():
        raise ValueError(
            "Sets of classes take the probabilities of held-out rows, which a model file of "
            "version 1 does not hold. Fit the model again to get them."
        )
    reference = Reference.of(held_out.surprise, held_out.groups)
    if reference.n_groups < (needed := samples_needed(error)):
        lowest = np.ceil(1e4 / (reference.n_groups + 1)) / 1e4
        raise ValueError(
            f"Sets that miss {error:g} of the true classes need at least {needed:,} held-out "
            f"samples, and there are {reference.n_groups:,}; replicates count once. The lowest "
            f"error that these support is {lowest:g}."
        )
    return reference.limit(error)


def class_sets(log_probabilities: Floats, limit: float) -> Array:
    """Marks the classes within the limit. The likeliest is always among them."""
    best = namespace(log_probabilities).max(log_probabilities, axis=1, keepdims=True)
    return (log_probabilities >= -limit) | (log_probabilities == best)
