"""The novelty p-value as operators; `novelty/_novelty.py` explains it.

For one row, the number of operators matters as much as their work, so constants are combined here.
"""

import math
from functools import reduce
from operator import add

import numpy as np

from ..arrays import Array, Floats, in_float32_precision
from ..model import SubspaceModel, probe_rows
from ..novelty import (
    BENEFIT_OF_DOUBT,
    DISTANCE_FLOOR,
    SHORTLIST,
    Novelty,
    NoveltyView,
    Ranking,
)
from ._graph import Value
from ._steps import applied, centred, exported_steps

# ONNX has no Student's t. So the logarithm of its tail is interpolated between so many points.
_CURVE_POINTS = 4097
# A blank row gets this score in the place of infinity. It is finite also in float32.
_BLANK_SCORE = np.float32(1e30)
# From so many classes on, picking a shortlist's vectors is quicker than multiplying by all.
_MANY_CLASSES = 16


def p_values_and_codes(
    novelty: Novelty, rows: Value, observed: Value | None
) -> tuple[Value, Value]:
    """For rows as the model takes them: columns of their p-values and their likeliest classes."""
    total = sum(view.weight for view in novelty.views)
    terms = []
    shortlists: list[Value] = []
    for view in novelty.views:
        among = shortlists[-1] if view.follows else None
        scores, shortlist = _judged_in(view, rows, observed, among)
        terms.append(scores * np.float32(view.weight / total))
        shortlists.append(shortlist)
    scores = reduce(add, terms)
    # Up to version 1.19 at least, ONNX's reference runtime cannot look up the output of a Slice.
    codes = shortlists[0].op("Gather", [0], axis=1)

    limits = novelty.blank_limits * np.sqrt(novelty.n_features)
    is_blank = centred(rows).reduced("L2") < codes.look_up(limits)
    if observed is not None:
        is_blank = is_blank.op("Or", observed.op("Equal", 0.0))
    # NaN is less than nothing, so it too gets the score of a blank.
    has_score = (scores < _BLANK_SCORE).op("And", is_blank.op("Not"))
    return _p_values(novelty.ranking, has_score.where(scores, _BLANK_SCORE), codes), codes


def _judged_in(
    view: NoveltyView, rows: Value, observed: Value | None, among: Value | None
) -> tuple[Value, Value]:
    """Each row's score in its likeliest class, and its shortlist; or its places in `among`."""
    model = view.model
    folded = model._meter.folded_about(in_float32_precision(view.summary.overall_mean))
    n_classes, rank = folded.precisions.shape
    # With so many rows, the meter finds their lengths in the same way as the graph does.
    probes = probe_rows(model, view.summary, 2 * len(folded.excess))
    dtype = np.float32 if model._meter.is_precise_in_float32(probes) else np.float64

    def of_classes(values: Floats, dtype: type = dtype) -> Array | Value:
        return values.astype(dtype) if among is None else among.look_up(values.astype(dtype))

    # A subspace through the origin may pass near rows that are far from its mean. So the distance
    # from it is measured from the reference's own residual, and has no large squares.
    of_reference = folded.offsets[:, :rank]
    stack = folded.stack.copy()
    stack[:, rank] -= 2 * np.einsum("cr,crd->cd", of_reference, stack[:, :rank])
    residuals = folded.offsets[:, rank] - np.vecdot(of_reference, of_reference)

    features = applied(exported_steps(view.steps.steps if view.steps else ()), rows)
    moved = (features.less(folded.reference) * folded.factors).cast(dtype)
    products = _products(moved, stack.astype(dtype), among)
    off = products.op("Gather", rank, axis=2) + of_classes(residuals)
    off = off + _squared_lengths(model, moved, dtype)
    off_weights = view.scaler.weights[0] * model.noise_variance * folded.has_residual
    within = rows.graph.value(dtype(0))
    if rank:
        along = products.op("Slice", [0], [rank], [2])
        off = off - along.op("ReduceSumSquare", [2], keepdims=0)
        standardised = (along + of_classes(of_reference)) * of_classes(np.sqrt(folded.precisions))
        within = standardised.op("ReduceSumSquare", [2], keepdims=0)
    if observed is not None:
        off = off / observed.or_one().cast(dtype)
    floored = off.op("Max", dtype(0)) * of_classes(off_weights) + dtype(DISTANCE_FLOOR)

    def log_of_sum(within_weight: float) -> Value:
        return (floored + within * dtype(within_weight)).op("Log").cast(np.float32)

    scales = view.scaler.scales
    scores = log_of_sum(view.scaler.weights[1]) - of_classes(scales.locations, np.float32)
    scores = scores / of_classes(scales.spreads, np.float32)
    deviances = log_of_sum(view.scaler.within_in_radius) * np.float32(view.scaler.dimensions)
    deviances = deviances + (scores + np.float32(BENEFIT_OF_DOUBT)) * scores
    deviances = deviances + of_classes(2 * np.log(scales.spreads), np.float32)
    places = deviances.lowest(min(SHORTLIST, n_classes))
    return scores.op("GatherElements", places.columns(0, 1), axis=1), places


def _products(moved: Value, stack: Array, among: Value | None) -> Value:
    """Those with the vectors of all classes or of the listed ones: rows × classes × vectors."""
    n_classes, n_vectors, n_features = stack.shape
    n_listed = min(SHORTLIST, n_classes)
    if among is not None and n_classes >= _MANY_CLASSES:
        vectors = among.look_up(stack).shaped(n_listed * n_vectors, n_features)
        products = moved.shaped(1, n_features) @ vectors.op("Transpose", perm=[0, 2, 1])
        return products.shaped(n_listed, n_vectors)
    products = (moved @ stack.reshape(-1, n_features).T).shaped(n_classes, n_vectors)
    if among is None:
        return products
    return products.op("GatherND", among.shaped(n_listed, 1), batch_dims=1)


def _squared_lengths(model: SubspaceModel, moved: Value, dtype: type) -> Value:
    folded = model._meter.folded
    if not len(folded.excess):
        return moved.reduced("SumSquare")
    if model._meter.has_dense_stretch:
        return (moved @ model._meter.triangle.values.T.astype(dtype)).reduced("SumSquare")
    turned = moved @ folded.directions.T.astype(dtype)
    return moved.reduced("SumSquare") + (turned * turned) @ folded.excess[:, None].astype(dtype)


def _p_values(ranking: Ranking, scores: Value, codes: Value) -> Value:
    places = _count_below(ranking.scores.clip(None, _BLANK_SCORE).astype(np.float32), scores)
    keys = codes * (len(ranking.scores) + 1) + places
    # Sums of the votes of a class's own rows, from each key to the class's last.
    key_codes = ranking.keys // (len(ranking.scores) + 1)
    own_votes = ranking.votes_from_key[:-1] - ranking.votes_of_later_classes[key_codes]
    # A key after those of each class gives 0 to a score that is above all of that class's own.
    ends = (np.arange(len(ranking.counts)) + 1) * (len(ranking.scores) + 1) - 1
    all_keys = np.append(ranking.keys, ends)
    order = all_keys.argsort(kind="stable")
    own_votes = np.append(own_votes, np.zeros(len(ends)))[order]
    own = _count_below(all_keys[order], keys).look_up(own_votes.astype(np.float32))

    of_own, of_other, of_curve = ranking.shares
    terms = [
        (own, of_own - of_other),
        (places.look_up(ranking.votes_above.astype(np.float32)), of_other),
        (_curve(ranking, scores), of_curve),
    ]
    tails = (value * codes.look_up(share.astype(np.float32)) for value, share in terms)
    return reduce(add, tails).op("Clip", np.float32(ranking.least_p_value), np.float32(1))


def _count_below(ascending: Array, values: Value) -> Value:
    """A search in two steps: for the line of a square table, and then along that line."""
    width = math.isqrt(len(ascending)) + 1
    highest = np.inf if ascending.dtype.kind == "f" else np.iinfo(ascending.dtype).max
    padded = np.pad(ascending, (0, width**2 - len(ascending)), constant_values=highest)
    table = padded.reshape(width, width)
    lines = (values > table[:, -1]).cast(np.int64).reduced("Sum")
    along = (values > lines.shaped().look_up(table)).cast(np.int64).reduced("Sum")
    return lines * width + along


def _curve(ranking: Ranking, scores: Value) -> Value:
    """The points are evenly spaced in z/(1 + |z|), for a score of z deviations."""
    grid = np.linspace(-1, 1, _CURVE_POINTS)
    deviations = grid / np.maximum(1 - np.abs(grid), np.finfo(np.float32).eps)
    tails = ranking.curve(ranking.middle + ranking.deviation * deviations)
    logs = np.log(np.maximum(tails, np.finfo(np.float32).tiny)).astype(np.float32)
    slopes = np.append(np.diff(logs), np.float32(0))
    squeezed = ((scores - np.float32(ranking.middle)) / np.float32(ranking.deviation)).op(
        "Softsign"
    )
    place = (squeezed + np.float32(1)) * np.float32((_CURVE_POINTS - 1) / 2)
    whole = place.op("Floor")
    below = whole.cast(np.int64)
    return (below.look_up(logs) + below.look_up(slopes) * (place - whole)).op("Exp")
