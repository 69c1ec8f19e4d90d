"""The model and the options behind a result, as a record and in words."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sklearn import config_context

from ..estimators import BaseSubspaceEstimator, FittedModel
from ..fitting import Member, Origin, Settings
from ..samples import steps_of
from ..text import counted, on_one_line

_BASELINES = {
    "training": "Its error baseline is still that of cross-validation in training.",
    "field": "Its error baseline comes from held-out field labels.",
    "suggested": (
        "Its held-out labels were of suggested rows, which are no fair sample, so audits have no "
        "error baseline."
    ),
    "clusters": "Its labels were the names of clusters, so audits have no error baseline.",
    "none": "It has no error baseline.",
}


class MemberSummary(NamedTuple):
    """A member of an ensemble. `shrinkage` is None without whitening."""

    view: str
    weight: float
    rank: int
    center: bool
    shrinkage: float | None
    standardize: bool


def members_of(fitted: FittedModel) -> tuple[MemberSummary, ...]:
    return tuple(map(_summary_of, fitted.members))


class FitSummary(NamedTuple):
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
    fitted: FitSummary | None
    options: dict[str, str]

    @property
    def members(self) -> tuple[MemberSummary, ...]:
        return self.fitted.members if self.fitted else ()


def method_of(estimator: Any, **options: object) -> Method:
    """Describe any estimator or Pipeline, fitted or not."""
    *steps, last = steps_of(estimator)
    fitted = None
    if isinstance(last, BaseSubspaceEstimator):
        if hasattr(last, "classes_"):
            model = FittedModel(estimator)
            fitted = _fit_summary_of(model)
            steps = model.steps
        else:
            steps += filter(None, steps_of(last.transformer))
        last = copy.copy(last)
        last.transformer = None
    written = {name: _written(value) for name, value in options.items()}
    return Method(_written(last), list(map(_written, steps)), fitted, written)


def _written(value: object) -> str:
    with config_context(print_changed_only=True):
        return on_one_line(value)


def first_member_note(members: Sequence[MemberSummary], figures: str) -> str:
    """A sentence that names the member behind some figures; nothing if there is no ensemble."""
    if not members:
        return ""
    first = members[0]
    return (
        f"{figures} come from the ensemble's member 1: rank {first.rank}, on "
        f"{first.view}, with a weight of {first.weight:.0%}."
    )


def whitening_in_words(shrinkage: float | None, standardize: bool) -> str:
    if shrinkage is None:
        return "none"
    if standardize:
        return f"shrinkage {shrinkage:g}, features standardised"
    return f"shrinkage {shrinkage:g}"


def origin_in_words(origin: Origin, detects: bool) -> str:
    rows = f"{counted(origin.n_rows, 'field row')}, {origin.n_labelled:,} with a label"
    limits = "labelled field rows" if origin.limits == "field" else "the training rows"
    text = f"It was adapted to {rows}. Its limits of rejection come from {limits}."
    if not detects:
        text += f" {baseline_in_words(origin)}"
    if origin.updated:
        text += " It has been updated since, and its limits have learnt from those rows too."
    return text


def baseline_in_words(origin: Origin) -> str:
    return _BASELINES[origin.baseline]


def is_from_field(origin: Origin | None) -> bool:
    """Whether the model's error figure is that of held-out field labels."""
    return origin is not None and origin.baseline not in ("training", "none")


def when_measured(origin: Origin | None) -> str:
    return "when it was adapted" if is_from_field(origin) else "in training"


def settings_in_words(settings: Settings, ranks: Sequence[int], noise_variance: float) -> str:
    low = min(ranks)
    high = max(ranks)
    rank = low if low == high else f"{low} to {high}"
    return f"{choices_in_words(settings, rank)} Noise variance {noise_variance:.3g}."


def choices_in_words(settings: Settings, rank: object) -> str:
    through = "each class mean" if settings.center else "the origin"
    whitening = whitening_in_words(*settings.whitening or (None, False))
    return f"Rank {rank}, through {through}. Whitening: {whitening}."


def members_json(method: Method | None) -> list[dict[str, Any]]:
    return [member._asdict() for member in (method.members if method else ())]


def _summary_of(member: Member) -> MemberSummary:
    settings = member._subspaces.settings
    return MemberSummary(
        member.view,
        member.weight,
        int(member.model.ranks.max()),
        settings.center,
        settings.whitening.shrinkage if settings.whitening else None,
        settings.standardizes,
    )


def _fit_summary_of(fitted: FittedModel) -> FitSummary:
    linear = fitted.linear
    steps = steps_of(fitted.estimator)
    return FitSummary(
        len(fitted.classes),
        getattr(steps[0], "n_features_in_", 0) or steps[-1].n_features_in_,
        int(linear.summary.counts.sum()) + len(fitted.outliers),
        replace(linear.settings, transformer=None),
        linear.model.ranks.tolist(),
        linear.model.noise_variance,
        members_of(fitted),
        fitted.origin,
    )
