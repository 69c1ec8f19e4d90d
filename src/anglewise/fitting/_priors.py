"""The priors that users give, tied to labels so that they outlive a change of classes."""

import warnings
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from .._arrays import Array, Floats, as_finite
from .._labels import matched_codes
from ..model import checked_priors

Priors = Literal["uniform"] | dict[Any, float] | None


def by_label(priors: Any, classes: Array, earlier: Priors = None) -> Priors:
    """The argument `priors`, with a weight for each of these classes, given those used so far."""
    if priors is None or isinstance(priors, str):
        return None if priors is None else "uniform"
    labels, known = classes.tolist(), _keyed(earlier, classes) if isinstance(earlier, dict) else {}
    if isinstance(priors, Mapping):
        weights = _keyed(priors, classes)
    elif as_finite(priors, "priors").tolist() == list(known.values()):
        weights = known
    elif known and np.size(priors) != len(classes):
        weights = {}
    else:
        weights = dict(zip(labels, checked_priors(priors, len(labels)).tolist(), strict=True))
    missing = [label for label in labels if label not in weights]
    if missing and not (known and isinstance(priors, Mapping)):
        raise ValueError(
            f'priors has no weight for the class {missing[0]!r}. Give priors="uniform", or a '
            "mapping from every class to its weight; these also take new classes later."
        )
    if new := [label for label in missing if label not in known]:
        warnings.warn(
            f"priors has no weight for the new class {new[0]!r}, so it gets their mean.",
            stacklevel=2,
        )
    return weights | dict.fromkeys(missing, sum(weights.values()) / len(weights))


def class_priors(priors: Priors, classes: Array, masses: Floats) -> Floats:
    """The prior of each class; its share of the weight unless given. Without rows it is 0."""
    weights = masses if priors is None else np.sign(masses)
    if isinstance(priors, dict):
        given = weights * [priors[label] for label in classes.tolist()]
        weights = given if given.any() else weights
    return weights / weights.sum()


def _keyed(weights: Mapping[Any, float], classes: Array) -> dict[Any, float]:
    """The weights, under the classes' own labels where those are of equal value."""
    labels, codes = classes.tolist(), matched_codes(np.array(list(weights), dtype=object), classes)
    pairs = zip(weights.items(), codes, strict=True)
    return {key if code < 0 else labels[code]: float(weight) for (key, weight), code in pairs}
