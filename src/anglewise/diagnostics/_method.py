"""The estimator and the options behind a result, which its page names."""

import copy
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sklearn import config_context

from .._text import on_one_line
from ..estimators import BaseSubspaceEstimator
from ..fitting import Fit, Origin, Settings, steps_of


class MemberSummary(NamedTuple):
    """A member of an ensemble. `shrinkage` is None without whitening."""

    view: str
    weight: float
    rank: int
    center: bool
    shrinkage: float | None
    standardize: bool


def members_of(fit: Fit) -> tuple[MemberSummary, ...]:
    """Empty unless the fit is an ensemble's."""
    return tuple(
        MemberSummary(
            member.view,
            member.weight,
            int(member.model.ranks.max()),
            settings.center,
            settings.whitening.shrinkage if settings.whitening else None,
            settings.standardizes,
        )
        for member in (fit.ensemble.members if fit.ensemble else ())
        for settings in [member._fit.settings]
    )


class Fitted(NamedTuple):
    """What an estimator of anglewise was fitted to, and what it chose."""

    n_classes: int
    n_features: int
    n_rows: int
    settings: Settings
    ranks: list[int]
    noise_variance: float
    members: tuple[MemberSummary, ...]
    origin: Origin | None


@dataclass(frozen=True, eq=False)
class Method:
    """The estimator, the steps before it and the options' values, as one writes them in Python."""

    estimator: str
    steps: list[str]
    fitted: Fitted | None
    options: dict[str, str]

    @property
    def members(self) -> tuple[MemberSummary, ...]:
        return self.fitted.members if self.fitted else ()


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
                members_of(fit),
                fit.origin,
            )
        steps += [step for step in steps_of(transformer) if step is not None]
        last = copy.copy(last)
        last.transformer = None
    written = {name: _written(value) for name, value in options.items()}
    return Method(_written(last), list(map(_written, steps)), fitted, written)


def _written(value: object) -> str:
    with config_context(print_changed_only=True):
        return on_one_line(value)
