"""The scores of a model or an ensemble as operators, in the least precision that keeps them."""

from collections.abc import Iterator
from functools import reduce
from operator import add, mul
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, Floats, in_float32_precision
from ..fitting import Ensemble, Subspaces
from ..model import Folded, probe_rows
from ._graph import Graph, Value
from ._steps import LinearStep, applied, exported_steps

# Rounding may move the log-odds of a row's two best classes so far. A probability then moves by at
# most a quarter of that, which leaves room for rows that are further out than the probes.
_TOLERANCE = 4e-4
# This is as good as minus infinity, and a sum of many such scores is finite in float32.
_LOWEST_SCORE = -1e30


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


class Scores(NamedTuple):
    """Log-probabilities up to a term of the row; and a size that is finite if the row is usable."""

    values: Value
    size: Value


def model_scores(linear: Subspaces, steps: list[Any], rows: Value) -> Scores:
    """For rows before the `exported_steps`, of which the last linear ones fold into the stack."""
    summary = linear.summary
    folded = linear.scorer.folded
    probes: Floats | None = probe_rows(linear.model, summary)
    # Around the middle of the rows no square is large, even for subspaces through the origin.
    middle = summary.overall_mean
    steps = list(steps)
    while steps and _is_worth_folding(steps[-1], folded.stack):
        step = steps.pop()
        middle = step.source(middle)
        folded = _about(folded, step.image(middle))
        folded = folded._replace(reference=middle, stack=step.pull_back(folded.stack))
        # Of the directions that a projection drops, nothing tells how large they are.
        probes = step.source(probes) if probes is not None and step.keeps_columns else None
    folded = _about(folded, in_float32_precision(middle))
    # A class with a prior of 0 must not look like an overflow.
    folded = folded._replace(constants=np.maximum(folded.constants, _LOWEST_SCORE))

    *rounded, stored = _ways_to_store(folded.stack.T)
    if probes is not None:
        moved = probes - folded.reference
        stored = next((one for one in rounded if _error(folded, one, moved) <= _TOLERANCE), stored)
    products = applied(steps, rows).less(folded.reference).cast(stored.dtype)
    products = products @ stored.value(rows.graph)
    n_classes = len(folded.constants)
    n_squared = n_classes * folded.rank
    scores = products.columns(n_squared, len(folded.stack))
    if folded.rank:
        coordinates = products.columns(0, n_squared).shaped(n_classes, folded.rank)
        scores = scores + coordinates.op("ReduceSumSquare", [2], keepdims=0)
    scores = scores + folded.constants.astype(stored.dtype)
    return Scores(scores, scores.reduced("L1").cast(float))


def ensemble_scores(ensemble: Ensemble, steps: list[Any], rows: Value) -> Scores:
    """The same for an ensemble, in float64."""
    votes = []
    # A view may clip infinity to a number.
    sizes = [applied(steps, rows).reduced("L1")]
    for view, members in ensemble.views:
        all_steps = [*steps, *exported_steps(view.steps)]
        for member in members:
            scores, size = model_scores(member._subspaces, all_steps, rows)
            votes.append(scores.cast(float).op("Softmax") * member.weight)
            sizes.append(size)
    logs = (reduce(add, votes) + np.finfo(float).tiny).op("Log")
    return Scores(logs / ensemble.temperature, reduce(add, sizes))


def _is_worth_folding(step: Any, stack: Floats) -> bool:
    """Whether it is linear, and the stack would not outgrow the two matrices that it replaces."""
    if not isinstance(step, LinearStep):
        return False
    return len(stack) * len(step.centre) <= stack.size + step.matrix.size


def _about(folded: Folded, point: Floats) -> Folded:
    """The same scores, of rows less this point. Each class then has a linear term."""
    n_classes = len(folded.constants)
    shape = n_classes, folded.rank, len(point)
    squared, linear = np.split(folded.stack, [n_classes * folded.rank])
    if not len(linear):
        linear = np.zeros((n_classes, len(point)))
    step = point - folded.reference
    along = squared.reshape(shape) @ step
    constants = folded.constants + np.vecdot(along, along) + linear @ step
    linear = linear + 2 * np.einsum("cr,crd->cd", along, squared.reshape(shape))
    # What all classes share changes no probability.
    stack = np.vstack([squared, linear - linear.mean(axis=0)])
    return Folded(point, stack, folded.rank, constants - constants.max())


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


def _error(folded: Folded, stored: _Stored, probes: Floats) -> float:
    """How far this way of storing moves the log-odds of the probes' two best classes."""

    def scores(matrix: Array) -> Floats:
        products = probes.astype(matrix.dtype) @ matrix
        n_classes = len(folded.constants)
        squared, linear = np.hsplit(products, [n_classes * folded.rank])
        energies = np.square(squared).reshape(len(probes), n_classes, folded.rank).sum(axis=2)
        return energies + linear + folded.constants.astype(matrix.dtype)

    exact = scores(folded.stack.T)
    with np.errstate(all="ignore"):
        rounded = scores(stored.array())
        if (rounded.argmax(axis=1) != exact.argmax(axis=1)).any():
            return np.inf
        possible = int(np.count_nonzero(folded.constants > _LOWEST_SCORE))
        errors = np.take_along_axis(rounded - exact, exact.argsort()[:, -min(possible, 2) :], 1)
        return float(np.ptp(errors, axis=1).max())
