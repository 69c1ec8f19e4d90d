"""Checks on the estimators' constructor arguments, made at `fit`."""

from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np


def _is_flag(value: Any) -> bool:
    return isinstance(value, bool | np.bool_)


def _is_count(value: Any) -> bool:
    return isinstance(value, Integral) and not _is_flag(value) and int(value) >= 0


def _is_positive(value: Any) -> bool:
    return isinstance(value, Real) and not _is_flag(value) and 0 < float(value) < np.inf


_AUTOMATIC: dict[str, tuple[Callable[[Any], bool], str]] = {
    "rank": (_is_count, "a whole number from 0 up"),
    "noise_variance": (_is_positive, "a positive number"),
    "center": (_is_flag, "True, False"),
    "whiten": (_is_flag, "True, False"),
    "shrinkage": (lambda value: _is_positive(value) and value <= 1, "a number in (0, 1]"),
    "standardize": (_is_flag, "True, False"),
    "calibrate": (_is_flag, "True, False"),
}


def check_arguments(arguments: dict[str, Any]) -> None:
    for name, value in arguments.items():
        if name in _AUTOMATIC and not (isinstance(value, str) and value == "auto"):
            is_valid, expected = _AUTOMATIC[name]
            if not is_valid(value):
                raise ValueError(f'{name} must be {expected} or "auto", not {value!r}.')
    for name in ("false_alarm", "error"):
        if not (_is_positive(rate := arguments.get(name, 0.5)) and rate < 1):
            raise ValueError(f"{name} must be a share between 0 and 1, not {rate!r}.")
    if not _is_flag(robust := arguments.get("robust", True)):
        raise ValueError(f"robust must be True or False, not {robust!r}.")
    cv = arguments.get("cv")
    if isinstance(cv, Integral) and int(cv) < 2:
        raise ValueError(f"cv must be at least 2 folds, or a splitter, not {cv!r}.")
    priors = arguments.get("priors")
    if isinstance(priors, str) and priors != "uniform":
        raise ValueError(f'priors must be "uniform", a mapping or a list, not {priors!r}.')
    if isinstance(priors, Mapping):
        weights = [weight for weight in priors.values() if weight != 0]
        if not (weights and all(map(_is_positive, weights))):
            raise ValueError("The weights in priors must be numbers from 0 up, and not all 0.")
