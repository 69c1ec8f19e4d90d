"""Views of a fitted model: scores and loadings, and a detector's sensitivity at each rank."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Array, Floats, Integers
from ..fitting import RANKS, Fold, Folds, estimate, summarise
from ..model import SubspaceModel
from ..novelty import MOST_HELD_OUT_ROWS, DistanceScaler, ModelShape
from ..samples import Rows, transformed
from ..summaries import Summary, sketch
from ._fitted_model import FittedModel
from ._importance import in_user_columns

# Each fold orders and turns its axes in its own way. So many of them hold the model's first two.
_FOLD_AXES = 8


class Scores(NamedTuple):
    """The two scores of the rows with these numbers."""

    rows: Integers
    values: Floats


def scores_of(fitted: FittedModel, rows: Array) -> Floats:
    """For rows of `model_rows`: two coordinates, in deviations of the model's noise."""
    return _projected(fitted.linear.model, fitted.linear.summary, rows, 2)


def held_out_scores(fitted: FittedModel, rows: Rows) -> Scores | None:
    """For training rows of `input_rows`, each from a model that has not learnt from its sample.

    A fold's axes are matched to the model's on the rows that the fold has learnt from.
    """
    settings = fitted.linear.settings
    targets = scores_of(fitted, transformed(settings.transformer, rows.X))

    def evaluate(fold: Fold) -> Scores:
        summary = summarise(fold.training, settings)
        found = _projected(estimate(summary, settings), summary, fold.training.X, _FOLD_AXES)
        found = np.column_stack([found, np.ones(len(found))])
        learnt = fold.training.codes >= 0
        matching = np.linalg.lstsq(found[learnt], targets[learnt])[0]
        held = np.searchsorted(rows.positions, fold.held.positions)
        return Scores(fold.held.positions, found[held] @ matching)

    parts = _folds(fitted, rows).run(evaluate, MOST_HELD_OUT_ROWS)
    if not parts:
        return None
    return Scores(*map(np.concatenate, zip(*parts, strict=True)))


def score_loadings(fitted: FittedModel) -> Floats:
    """For each of the two scores, how the user's columns change along it."""
    model = fitted.linear.model
    axes = _axes(model, fitted.linear.summary, 2)[1]
    if model.whitener is not None:
        axes = model.whitener.inverse_transform(axes)
    return _of_unit_length(in_user_columns(axes, fitted.steps))


def principal_loadings(fitted: FittedModel, code: int, count: int) -> Floats:
    """The leading principal components of one class, as far as its rows span any."""
    _, lengths, directions = np.linalg.svd(fitted.linear.summary.sketches[code], False)
    return _of_unit_length(in_user_columns(directions[lengths > 0][:count], fitted.steps))


def sensitivity_by_rank(fitted: FittedModel, rows: Rows) -> pd.DataFrame | None:
    """For a detector's training rows: the share of held-out ones that each rank accepts.

    The limit is set on the rows that were learnt from, as in classical SIMCA, or on those that
    other folds held out, as the detector sets it.
    """
    settings = fitted.linear.settings
    highest = min(
        2 * settings.rank, max(map(len, rows.members)) // 2, fitted.linear.model.n_features - 1
    )
    ranks = sorted({settings.rank, *(rank for rank in RANKS if rank <= highest)})
    share = 1 - fitted.false_alarm

    def evaluate(fold: Fold) -> list[tuple[Floats, Floats]]:
        summary = summarise(fold.training, replace(settings, rank=ranks[-1]))
        meters = [estimate(summary, replace(settings, rank=rank))._meter for rank in ranks]
        learnt, held = (
            [np.column_stack(meter.from_chosen(part.X, part.codes)) for meter in meters]
            for part in (fold.learnt, fold.held)
        )
        return list(zip(learnt, held, strict=True))

    def accepted(own: Floats, limiting: Floats) -> Array:
        n_rows = len(limiting)
        shape = ModelShape.of(fitted.linear.model)
        scaler = DistanceScaler(limiting, np.zeros(n_rows, np.intp), np.arange(n_rows), 1, shape)
        limit = np.quantile(scaler.logs(limiting[:, 0], limiting[:, 2]), share, method="weibull")
        return scaler.logs(own[:, 0], own[:, 2]) <= limit

    folds = _folds(fitted, rows).run(evaluate, MOST_HELD_OUT_ROWS)
    if len(folds) < 2:
        return None
    lines = []
    for of_rank in zip(*folds, strict=True):
        helds = [held for _, held in of_rank]
        classical = [accepted(held, learnt) for learnt, held in of_rank]
        ours = [accepted(one, np.vstack(helds[:k] + helds[k + 1 :])) for k, one in enumerate(helds)]
        lines.append([np.concatenate(classical).mean(), np.concatenate(ours).mean()])
    return pd.DataFrame(lines, index=ranks, columns=["training rows", "held-out rows"])


def _folds(fitted: FittedModel, rows: Rows) -> Folds:
    """Fixed splits were made for other rows, so these are dealt anew."""
    search = fitted.search.with_steps_of(fitted.linear.settings)
    return Folds(rows, replace(search, partial=True, validates=True), stage=1)


def _projected(model: SubspaceModel, summary: Summary, rows: Array, count: int) -> Floats:
    middle, axes = _axes(model, summary, count)
    return (model._scorer.whitened(rows) - middle) @ axes.T / np.sqrt(model.noise_variance)


def _axes(model: SubspaceModel, summary: Summary, count: int) -> tuple[Floats, Floats]:
    """The middle of the classes, and so many axes, in the model's space.

    The first axes part the class means most. Where those run out, the next have the most spread
    within the classes. An axis that the data do not span is zero.
    """
    whitened = model._scorer.whitened
    means = whitened(summary.means[summary.counts > 0])
    middle = means.mean(axis=0)
    axes = _leading(means - middle, min(count, len(means) - 1))
    if len(axes) < count:
        within = whitened(np.vstack(summary.sketches))
        further = _leading(within - within @ axes.T @ axes, count - len(axes))
        axes = np.vstack([axes, further])
    # The largest entry of an axis is positive, so that the same model gives the same picture.
    axes *= np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])[:, None]
    return middle, np.pad(axes, ((0, count - len(axes)), (0, 0)))


def _leading(rows: Floats, count: int) -> Floats:
    if not (count and rows.any()):
        return np.empty((0, rows.shape[1]))
    _, lengths, directions = np.linalg.svd(sketch(rows, 4 * count), full_matrices=False)
    return directions[lengths > 1e-6 * lengths[0]][:count]


def _of_unit_length(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)
