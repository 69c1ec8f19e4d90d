"""The estimator and the options behind a result, which its page names."""

import copy
import re
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sklearn import config_context

from ..estimators import BaseSubspaceEstimator
from ..fitting import Settings, steps_of


class Fitted(NamedTuple):
    """What an estimator of anglewise was fitted to, and what it chose."""

    n_classes: int
    n_features: int
    n_rows: int
    settings: Settings
    ranks: list[int]
    noise_variance: float


@dataclass(frozen=True, eq=False)
class Method:
    """The estimator, the steps before it and the options' values, as one writes them in Python."""

    estimator: str
    steps: list[str]
    fitted: Fitted | None
    options: dict[str, str]


def method_of(estimator: Any, **options: object) -> Method:
    """Describe any estimator or Pipeline, fitted or not."""
    *steps, last = steps_of(estimator)
    fitted = None
    if isinstance(last, BaseSubspaceEstimator):
        transformer = last.transformer
        if hasattr(last, "classes_"):
            fit, transformer = last._fit, last.transformer_
            fitted = Fitted(
                len(last.classes_),
                getattr(steps_of(estimator)[0], "n_features_in_", 0) or last.n_features_in_,
                int(fit.summary.counts.sum()) + len(fit.outliers),
                replace(fit.settings, transformer=None),
                fit.model.ranks.tolist(),
                fit.model.noise_variance,
            )
        steps += [step for step in steps_of(transformer) if step is not None]
        last = copy.copy(last)
        last.transformer = None
    written = {name: _written(value) for name, value in options.items()}
    return Method(_written(last), list(map(_written, steps)), fitted, written)


def _written(value: object) -> str:
    """The repr on one line, without the memory addresses that differ from run to run."""
    with config_context(print_changed_only=True):
        return re.sub(r" at 0x[0-9A-Fa-f]+", "", " ".join(repr(value).split()))
