"""What there is to say of a fitted estimator, without new data."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._arrays import Floats
from .._labels import count_confusions
from .._text import on_one_line
from ..estimators import SubspaceNoveltyDetector
from ..fitting import Fit, HeldOut, Origin, Settings, steps_of
from ..geometry import angles_between_bases
from ..model import Scorer, SubspaceModel
from ._baseline import honest_held_out
from ._method import MemberSummary, members_of
from ._observed import Rate, chance_accuracy
from ._pipelines import final_step

_CLOSEST_PAIRS = 5
# Pairs are sought among this many classes, the most confused first, which bounds time and memory.
_COMPARED_CLASSES = 2000


@dataclass(frozen=True, eq=False)
class Description:
    """`closest` holds two labels, how often cross-validation confused them, and their angles.

    `false_alarm` is None without held-out rows, and `cannot_reject` says if they are too few.
    """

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
    majority_accuracy: float | None
    chance_accuracy: float | None
    weighted: bool
    outliers: list[int]
    detects: bool
    false_alarm: float | None
    cannot_reject: str | None
    closest: list[tuple[Any, Any, int | None, Floats]]
    members: tuple[MemberSummary, ...]
    origin: Origin | None


def describe(estimator: Any) -> Description:
    last, held = final_step(estimator), honest_held_out(estimator)
    model, labels, summary = last.model_, last.classes_.tolist(), last._fit.summary
    detects = isinstance(last, SubspaceNoveltyDetector)
    held = held if not detects and len(labels) > 1 else None
    steps = [*steps_of(estimator)[:-1], *filter(None, steps_of(last.transformer_))]
    features = getattr(estimator, "feature_names_in_", None)
    closest = [
        (labels[i], labels[j], count, angles_between_bases(model.bases[i], model.bases[j]))
        for i, j, count in _closest_pairs(last._fit, held)
    ]
    return Description(
        type(last).__name__,
        list(map(on_one_line, steps)),
        estimator.n_features_in_,
        None if features is None else features.tolist(),
        getattr(last._fit.columns, "label", None),
        labels,
        summary.counts.tolist(),
        model.ranks.tolist(),
        last._fit.settings,
        model.noise_variance,
        None if held is None else Rate.of_held_out(held),
        None if held is None else held.majority_share,
        None if held is None else _chance_accuracy(held),
        not np.allclose(summary.masses, summary.counts),
        last._fit.outliers.tolist(),
        detects,
        last._rate if last._fit.has_baseline else None,
        last._fit.novelty.caveat(last._rate) if last._fit.has_baseline else None,
        closest,
        members_of(last._fit),
        last._fit.origin,
    )


def _chance_accuracy(held: HeldOut) -> float:
    sides = held.truth, held.predicted
    return chance_accuracy(*(np.bincount(codes, minlength=held.n_classes) for codes in sides))


def _closest_pairs(fit: Fit, held: HeldOut | None) -> list[tuple[int, int, int | None]]:
    """The most confused pairs, and how often; among equals, those whose means lead by least."""
    model = fit.model
    errors = (
        np.empty((2, 0), int)
        if held is None
        else np.array([held.truth, held.predicted])[:, held.wrong]
    )
    involvement = np.bincount(errors.ravel(), minlength=len(model.classes))
    codes = np.sort(np.argsort(-involvement, kind="stable")[:_COMPARED_CLASSES])
    compared = SubspaceModel(
        [model.bases[code] for code in codes],
        [model.variances[code] for code in codes],
        model.noise_variance,
        means=model.means[codes],
        whitener=model.whitener,
    )
    scores = Scorer(compared).scores(fit.summary.means[codes])
    leads = np.diag(scores)[:, None] - scores
    truth, predicted = np.searchsorted(codes, errors[:, np.isin(errors, codes).all(axis=0)])
    confusions = count_confusions(truth, predicted, len(codes))
    rows, columns = np.triu_indices(len(codes), 1)
    counts = (confusions + confusions.T)[rows, columns]
    order = np.lexsort(((leads + leads.T)[rows, columns], -counts))[:_CLOSEST_PAIRS]
    return [(codes[rows[k]], codes[columns[k]], int(counts[k]) if held else None) for k in order]
