"""What is given or chosen for a fit. Priors are tied to labels, to outlive a change of classes."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from ..arrays import Array, Floats, Integers, as_finite
from ..labels import matched_codes
from ..model import checked_priors

Priors = Literal["uniform"] | dict[Any, float] | None
# Nine directions hold the changes of light on a face, and such a plain model survives a shift.
PLAIN_RANK = 9


class Whitening(NamedTuple):
    """Whitening by the pooled within-class covariance, shrunk towards a multiple of identity."""

    shrinkage: float
    standardize: bool


class Evidence(NamedTuple):
    """The held-out errors that a rank and a preprocessing step were chosen by.

    Attributes
    ----------
    ranks, rank_errors, rank_losses : ndarray
        At the chosen centring and whitening. A loss counts a narrow lead as partly wrong.
    steps, step_errors, step_losses : list of str, ndarray, ndarray
        Of each step's best candidate. They are empty unless a step was chosen.
    """

    ranks: Integers
    rank_errors: Floats
    rank_losses: Floats
    steps: list[str]
    step_errors: Floats
    step_losses: Floats


@dataclass(frozen=True)
class Settings:
    """All that it takes to go from rows to a model. `transformer` is a fitted one.

    `novelty_rank` is that of a classifier's class model. `optimism` is how far having chosen these
    settings flatters their cross-validated accuracy. `detects` says that they are a detector's,
    and `borrows` that a class of a few rows takes the others' spread for its own.
    """

    rank: int
    center: bool
    whitening: Whitening | None = None
    nearest: bool = False
    noise_variance: float | None = None
    priors: Priors = None
    transformer: Any = None
    novelty_rank: int | None = None
    optimism: float = 0.0
    detects: bool = False
    borrows: bool = False
    evidence: Evidence | None = field(default=None, compare=False, repr=False)

    @property
    def standardizes(self) -> bool:
        return self.whitening is not None and self.whitening.standardize

    @property
    def scaling(self) -> Whitening | None:
        """Of the whitening, only what features in unlike units need: their scales."""
        return Whitening(1.0, True) if self.standardizes else None

    @property
    def tells_classes_apart(self) -> bool:
        """Without a mean, rank 0 gives every class the same density."""
        return bool(self.rank or self.center)


def class_model_settings(settings: Settings) -> Settings | None:
    """Those of the plain, centred model that gives a classifier its second view of a row.

    What tells classes apart need not describe them: a subspace through the origin holds rows of any
    strength, and a whitener that was fitted to few rows makes all new rows look alike.
    """
    if settings.novelty_rank is None:
        return None
    return Settings(settings.novelty_rank, center=True, whitening=settings.scaling)


def priors_by_label(priors: Any, classes: Array, earlier: Priors = None) -> Priors:
    """The argument `priors`, with a weight for each of these classes, given those used so far."""
    if priors is None or isinstance(priors, str):
        return None if priors is None else "uniform"
    labels = classes.tolist()
    known = _keyed(earlier, classes) if isinstance(earlier, dict) else {}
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
    new = [label for label in missing if label not in known]
    if new:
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
        if given.any():
            weights = given
    return weights / weights.sum()


def _keyed(weights: Mapping[Any, float], classes: Array) -> dict[Any, float]:
    """The weights, under the classes' own labels where those are of equal value."""
    labels = classes.tolist()
    codes = matched_codes(np.array(list(weights), dtype=object), classes)
    pairs = zip(weights.items(), codes, strict=True)
    return {key if code < 0 else labels[code]: float(weight) for (key, weight), code in pairs}
