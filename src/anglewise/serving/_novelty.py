"""The novelty p-value as operators in float64; `novelty/_novelty.py` explains it."""

from functools import reduce
from operator import add

import numpy as np

from ..arrays import Array
from ..geometry import padded_stack
from ..novelty import BENEFIT_OF_DOUBT, DISTANCE_FLOOR, Novelty, NoveltyView, Ranking, dimensions_of
from ._graph import Value
from ._steps import after_steps, deviation

# ONNX has no Student's t. So the logarithm of its tail is interpolated between so many points.
_CURVE_POINTS = 2049
# They are evenly spaced in the inverse hyperbolic sine of the deviations, up to this value.
_CURVE_REACH = 12.0
# A blank row gets this score in the place of infinity, whose square would not be a number.
_BLANK_SCORE = 1e100


def p_values_and_codes(
    novelty: Novelty, rows: Value, observed: Value | None
) -> tuple[Value, Value]:
    """For rows as the model takes them: columns of their p-values and their likeliest classes."""
    judged = [_judged_in(view, rows, observed) for view in novelty.views]
    total = sum(view.weight for view in novelty.views)
    codes = judged[0][1]
    terms = zip(judged, novelty.views, strict=True)
    scores = reduce(add, (own * (view.weight / total) for (own, _), view in terms))
    is_blank = deviation(rows) < codes.look_up(novelty.blank_limits)
    if observed is not None:
        is_blank = is_blank.op("Or", observed.op("Equal", 0.0))
    return _p_values(novelty.ranking, is_blank.where(_BLANK_SCORE, scores), codes), codes


def _judged_in(view: NoveltyView, rows: Value, observed: Value | None) -> tuple[Value, Value]:
    model = view.model
    weights = view.scaler.weights
    scales = view.scaler.scales
    middle = model.means.mean(axis=0)
    means = model.means - middle
    stack = padded_stack(model.bases)
    steps = view.steps.steps if view.steps else ()
    white = after_steps([model.whitener], after_steps(steps, rows)) - middle
    total = white.reduced("SumSquare") - white @ (2 * means.T) + np.vecdot(means, means)
    off_weights = np.where(model.ranks < model.n_features, weights[0], 0)
    off = total
    within = rows.graph.value(0.0)
    rank = stack.shape[1]
    if rank:
        products = (white @ stack.reshape(-1, model.n_features).T).shaped(len(stack), rank)
        along = products - np.vecdot(stack, means[:, None])
        squares = along * along
        precisions = 1 / (model._padded_variances + model.noise_variance)
        off = total - squares.op("ReduceSum", [2], keepdims=0)
        within = (squares * (weights[1] * precisions)).op("ReduceSum", [2], keepdims=0)
    if observed is not None:
        off = off / observed.or_one()
    distances = off * off_weights + within
    logs = (distances.op("Max", 0.0) + DISTANCE_FLOOR).op("Log")
    scores = (logs - scales.locations) / scales.spreads
    deviances = logs * dimensions_of(model) + scores * scores + 2 * np.log(scales.spreads)
    codes = (deviances + scores * BENEFIT_OF_DOUBT).op("ArgMin", axis=1)
    return scores.op("GatherElements", codes, axis=1), codes


def _p_values(ranking: Ranking, scores: Value, codes: Value) -> Value:
    places = _count_below(ranking.scores, scores)
    keys = codes * (len(ranking.scores) + 1) + places
    own = _count_below(ranking.keys, keys).look_up(ranking.votes_from_key)
    own = own - codes.look_up(ranking.votes_of_later_classes)
    others = places.look_up(ranking.votes_above) - own
    of_own, of_other, of_curve = map(codes.look_up, ranking.shares)
    tails = own * of_own + others * of_other + _curve(ranking, scores) * of_curve
    return tails.op("Max", ranking.least_p_value).op("Min", 1.0)


def _count_below(ascending: Array, values: Value) -> Value:
    """A binary search, written out."""
    n_steps = len(ascending).bit_length()
    highest = np.inf if ascending.dtype.kind == "f" else np.iinfo(ascending.dtype).max
    padded = np.pad(ascending, (0, 2**n_steps - len(ascending)), constant_values=highest)
    table = values.graph.value(padded)
    count = values.graph.value(0)
    for step in 2 ** np.arange(n_steps)[::-1]:
        count = count + ((count + (step - 1)).look_up(table) < values).cast(np.int64) * step
    return count


def _curve(ranking: Ranking, scores: Value) -> Value:
    grid, spacing = np.linspace(-_CURVE_REACH, _CURVE_REACH, _CURVE_POINTS, retstep=True)
    tails = ranking.curve(ranking.middle + ranking.deviation * np.sinh(grid))
    logs = np.log(np.maximum(tails, np.finfo(float).tiny))
    deviations = (scores - ranking.middle) / ranking.deviation
    size = deviations.op("Abs")
    arcsinh = (size + (size * size + 1.0).op("Sqrt")).op("Log") * deviations.op("Sign")
    place = ((arcsinh + _CURVE_REACH) / spacing).op("Max", 0.0).op("Min", _CURVE_POINTS - 1.0)
    below = place.op("IsNaN").where(0.0, place).cast(np.int64)
    slopes = below.look_up(np.append(np.diff(logs), 0))
    return (below.look_up(logs) + slopes * (place - below.cast(float))).op("Exp")
