"""What there is to say of a fitted estimator, without new data."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._arrays import Floats, Integers
from ..estimators._pipelines import final_step, honest_validation
from ..estimators.learning._fitting import Settings
from ..estimators.learning._steps import steps_of
from ..geometry._angles import angles_between_bases
from ..model import SubspaceModel
from ._observed import Rate

_CLOSEST_PAIRS = 5


@dataclass(frozen=True, eq=False)
class Description:
    """`closest` holds two labels, how often cross-validation confused them, and their angles."""

    kind: str
    steps: list[str]
    n_features: int
    features: list[str] | None
    label: str | None
    classes: list[Any]
    counts: list[int]
    ranks: list[int]
    settings: Settings
    noise_variance: float
    error: Rate | None
    false_alarm: float | None
    closest: list[tuple[Any, Any, int | None, Floats]]


def describe(estimator: Any) -> Description:
    last, held = final_step(estimator), honest_validation(estimator)
    model, labels = last.model_, last.classes_.tolist()
    false_alarm = getattr(last, "false_alarm", None)
    held = held if false_alarm is None and len(labels) > 1 else None
    steps = [*steps_of(estimator)[:-1], *filter(None, [last.transformer_])]
    features = getattr(estimator, "feature_names_in_", None)
    confusions = None if held is None else held.confusions + held.confusions.T
    closest = []
    for i, j in _closest_pairs(model, last._fit.evidence.summaries.means, confusions):
        angles = angles_between_bases(model.bases[i], model.bases[j])
        count = None if confusions is None else int(confusions[i, j])
        closest.append((labels[i], labels[j], count, angles))
    return Description(
        type(last).__name__,
        [" ".join(repr(step).split()) for step in steps],
        estimator.n_features_in_,
        None if features is None else features.tolist(),
        getattr(getattr(estimator, "_columns", None), "label", None),
        labels,
        last._fit.evidence.summaries.counts.tolist(),
        model.ranks.tolist(),
        last._fit.settings,
        model.noise_variance,
        None if held is None else Rate.of(held._truth != held._predicted, held._groups),
        false_alarm,
        closest,
    )


def _closest_pairs(
    model: SubspaceModel, raw_means: Floats, confusions: Integers | None
) -> list[tuple[int, int]]:
    """The most confused pairs; among equals, those whose mean rows lead by least."""
    scores = model.replace(priors=None)._scores(raw_means)
    leads = np.diag(scores)[:, None] - scores
    rows, columns = np.triu_indices(len(scores), 1)
    counts = np.zeros(len(rows)) if confusions is None else confusions[rows, columns]
    order = np.lexsort(((leads + leads.T)[rows, columns], -counts))[:_CLOSEST_PAIRS]
    return list(zip(rows[order].tolist(), columns[order].tolist(), strict=True))
