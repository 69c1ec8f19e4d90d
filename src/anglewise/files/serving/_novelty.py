"""The novelty p-value as operators in float64; `fitting/_novelty.py` explains it."""

from functools import reduce
from operator import add

import numpy as np

from ..._arrays import Floats
from ...fitting import Fit, Novelty, tuning
from ...geometry import padded_stack
from ...model import SubspaceModel
from ._graph import Value
from ._steps import after_steps, deviation

# ONNX has no Student's t. So the logarithm of its tail is interpolated between so many points,
# evenly spaced in the inverse hyperbolic sine of the deviations, up to the second number.
_CURVE_POINTS, _CURVE_REACH = 2049, 12.0


def p_values(fit: Fit, rows: Value, codes: Value) -> Value:
    """For rows as the model takes them, and their best classes as a column."""
    novelty = fit.novelty
    views = zip([fit.model, fit.class_model], novelty.weights, novelty.shares, strict=False)
    logs = (_log_scores(model, weights, rows, codes) * share for model, weights, share in views)
    scores = reduce(add, logs) - codes.look_up(novelty.offsets)
    blank = deviation(rows) < novelty.least_strength
    scores = blank.where(scores.op("Max", novelty.blank_score), scores)
    above = _count_below(novelty.sorted_scores, scores).look_up(novelty.votes_above)
    weight = float(tuning.CURVE_WEIGHT)
    return ((above + _curve(novelty, scores) * weight) / (novelty.n_groups + weight)).op("Min", 1.0)


def _log_scores(model: SubspaceModel, weights: Floats, rows: Value, codes: Value) -> Value:
    white, own = after_steps([model.whitener], rows), codes.shaped()
    total = (white - own.look_up(model.means)).reduced("SumSquare")
    off_weights = (weights[0] * (model.ranks < model.n_features))[:, None]
    stack, scores = padded_stack(model.bases), total * own.look_up(off_weights)
    if rank := stack.shape[1]:
        # The product with all bases takes less memory than a copy of one basis for each row.
        products = (white @ stack.reshape(-1, model.n_features).T).shaped(len(stack), rank)
        centres = np.vecdot(stack, model.means[:, None])
        along = products.op("GatherND", codes, batch_dims=1) - own.look_up(centres)
        factors = weights[1] / (model._padded_variances + model.noise_variance) - off_weights
        scores = scores + (along * along * own.look_up(factors)).reduced("Sum")
    return (scores.op("Max", 0.0) + tuning.SCORE_FLOOR).op("Log")


def _count_below(ascending: Floats, scores: Value) -> Value:
    """A binary search, written out."""
    n_steps = len(ascending).bit_length()
    padded = np.pad(ascending, (0, 2**n_steps - len(ascending)), constant_values=np.inf)
    table, count = scores.graph.value(padded), scores.graph.value(0)
    for step in 2 ** np.arange(n_steps)[::-1]:
        count = count + ((count + (step - 1)).look_up(table) < scores).cast(np.int64) * step
    return count


def _curve(novelty: Novelty, scores: Value) -> Value:
    grid, spacing = np.linspace(-_CURVE_REACH, _CURVE_REACH, _CURVE_POINTS, retstep=True)
    tails = novelty.curve(novelty.middle + novelty.deviation * np.sinh(grid))
    logs = np.log(np.maximum(tails, np.finfo(float).tiny))
    deviations = (scores - novelty.middle) / novelty.deviation
    size = deviations.op("Abs")
    arcsinh = (size + (size * size + 1.0).op("Sqrt")).op("Log") * deviations.op("Sign")
    place = ((arcsinh + _CURVE_REACH) / spacing).op("Max", 0.0).op("Min", _CURVE_POINTS - 1.0)
    below = place.op("IsNaN").where(0.0, place).cast(np.int64)
    slopes = below.look_up(np.append(np.diff(logs), 0))
    return (below.look_up(logs) + slopes * (place - below.cast(float))).op("Exp")
