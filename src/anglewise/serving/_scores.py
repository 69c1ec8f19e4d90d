"""The scores of a model or an ensemble as operators, in the least precision that keeps them."""

from collections.abc import Iterator
from functools import reduce
from operator import add, mul
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, Floats
from ..fitting import Ensemble, Subspaces
from ..model import Folded
from ..summaries import Summary
from ._graph import Graph, Value
from ._steps import after_steps

# Rounding may move the log-odds of a row's two best classes so far. A probability then moves by at
# most a quarter of that, which leaves room for rows that are further out than the probes.
_TOLERANCE = 4e-4
# Rounding is measured on so many rows that are drawn from the classes' summaries.
_PROBES = 200


class _Stored(NamedTuple):
    """A matrix as the file holds it, and the type that it is used in.

    Whole numbers are multiplied by each of the `scales` when the graph is loaded.
    """

    numbers: Array
    dtype: Any
    scales: tuple[Array, ...] = ()

    def array(self) -> Array:
        return reduce(np.multiply, self.scales, self.numbers.astype(self.dtype))

    def value(self, graph: Graph) -> Value:
        parts = (graph.value(part).cast(self.dtype) for part in (self.numbers, *self.scales))
        return reduce(mul, parts)


def model_scores(linear: Subspaces, rows: Value) -> Value:
    """Log-probabilities up to a term of the row."""
    folded = linear.scorer.folded
    if not len(folded.stack):
        # One class of rank 0 has nothing to multiply by, but NaN must still come through.
        folded = folded._replace(stack=np.zeros((len(folded.constants), linear.model.n_features)))
    probes = _probes(linear.summary) - folded.reference
    *rounded, exact = _ways_to_store(folded.stack.T)
    usable = (one for one in rounded if _error(folded, one, probes) <= _TOLERANCE)
    stored = next(usable, exact)
    n_classes = len(folded.constants)
    rank = folded.rank

    moved = rows - folded.reference if folded.reference.any() else rows
    products = moved.cast(stored.dtype) @ stored.value(rows.graph)
    terms = []
    n_squared = n_classes * rank
    has_linear = len(folded.stack) > n_squared
    if rank:
        squared = products.columns(0, n_squared) if has_linear else products
        terms.append(squared.shaped(n_classes, rank).op("ReduceSumSquare", [2], keepdims=0))
    if has_linear:
        terms.append(products.columns(n_squared, len(folded.stack)) if rank else products)
    return reduce(add, terms) + folded.constants.astype(stored.dtype)


def ensemble_scores(ensemble: Ensemble, rows: Value) -> Value:
    """The same for an ensemble, in float64."""
    votes = []
    for steps, members in ensemble.views:
        features = after_steps(steps.steps, rows)
        for member in members:
            scores = model_scores(member._subspaces, features).cast(float)
            votes.append(scores.op("Softmax") * member.weight)
    return (reduce(add, votes) + np.finfo(float).tiny).op("Log") / ensemble.temperature


def _ways_to_store(matrix: Floats) -> Iterator[_Stored]:
    """The quickest first. Whole numbers take no more room than float32, and keep 7 more bits."""
    with np.errstate(over="ignore"):
        yield _Stored(matrix.astype(np.float32), np.float32)
    limits = np.finfo(np.float32)
    by_row = np.abs(matrix).max(axis=1, keepdims=True).clip(limits.tiny, limits.max)
    by_row = by_row.astype(np.float32)
    by_column = np.abs(matrix / by_row).max(axis=0, initial=1e-100) / np.iinfo(np.int32).max
    whole = np.round(matrix / by_row / by_column).astype(np.int32)
    yield _Stored(whole, np.float64, (by_column, by_row))
    yield _Stored(matrix, np.float64)


def _probes(summary: Summary) -> Floats:
    rng = np.random.default_rng(0)
    return np.array(
        [
            summary.means[code]
            + rng.normal(size=len(sketch)) @ sketch / np.sqrt(summary.masses[code])
            for code in rng.choice(np.flatnonzero(summary.counts), _PROBES)
            for sketch in [summary.sketches[code]]
        ]
    )


def _error(folded: Folded, stored: _Stored, probes: Floats) -> float:
    """How far this way of storing moves the log-odds of the probes' two best classes."""

    def scores(matrix: Array) -> Floats:
        products = probes.astype(matrix.dtype) @ matrix
        n_classes = len(folded.constants)
        squared, linear = np.hsplit(products, [n_classes * folded.rank])
        energies = np.square(squared).reshape(len(probes), n_classes, folded.rank).sum(axis=2)
        return energies + (linear if linear.size else 0) + folded.constants.astype(matrix.dtype)

    exact = scores(folded.stack.T)
    with np.errstate(all="ignore"):
        rounded = scores(stored.array())
        if (rounded.argmax(axis=1) != exact.argmax(axis=1)).any():
            return np.inf
        errors = np.take_along_axis(rounded - exact, exact.argsort()[:, -2:], 1)
        return float(np.ptp(errors, axis=1).max())
