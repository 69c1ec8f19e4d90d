"""`SubspaceImputer` as operators in float64; `fitting/_gaps.py` explains it."""

import numpy as np

from ..estimators import SubspaceImputer
from ..fitting import Filler
from ._graph import Value


def filled(step: SubspaceImputer, rows: Value) -> Value:
    filler = step._filler
    guesses = rows.graph.value(filler.medians)
    if step.rank_:
        guesses = rows.graph.op("Where", filler.keeps_median, guesses, _expected(filler, rows))
    return rows.graph.op("Where", step.empty_, 0.0, rows.op("IsNaN").where(guesses, rows))


def observed_shares(rows: Value) -> Value:
    return _observed_cells(rows).reduced("Mean")


def _observed_cells(rows: Value) -> Value:
    return rows.op("IsNaN").op("Not").cast(float)


def _expected(filler: Filler, rows: Value) -> Value:
    n_subspaces, rank, width = filler.factors.shape
    graph = rows.graph
    is_observed = _observed_cells(rows)
    factors = graph.value(filler.factors)
    means = graph.value(filler.means)
    gaps = rows.op("IsNaN").where(0.0, rows).shaped(1, width) - means
    gaps = gaps * (is_observed / filler.scales).shaped(1, width)
    products = (gaps.op("Transpose", perm=[1, 0, 2]) @ factors.op("Transpose", perm=[0, 2, 1])).op(
        "Transpose", perm=[1, 0, 2]
    )
    # The runtime multiplies the factors out, which would make the file far larger.
    outer = factors.shaped(rank, 1, width) * factors.shaped(1, rank, width)
    grams = (is_observed @ outer.shaped(width).op("Transpose")).shaped(rank, rank) + np.eye(rank)
    solution, log_determinants = _solved(grams, products.shaped(rank, 1), rank)
    coordinates = solution.shaped(n_subspaces, rank)
    deviances = gaps.reduced("SumSquare") - (products * coordinates).reduced("Sum")
    best = (deviances + log_determinants.shaped(n_subspaces, 1)).op("ArgMin", axis=1)
    is_best = best.op("Equal", np.arange(n_subspaces)[:, None]).cast(float)
    along = (coordinates * is_best).shaped(n_subspaces * rank) @ factors.shaped(width)
    return is_best.shaped(n_subspaces) @ means + along * filler.scales


def _solved(matrices: Value, columns: Value, rank: int) -> tuple[Value, Value]:
    """Gauss-Jordan elimination, written out. Positive definite matrices need no pivoting."""
    system = matrices.op("Concat", columns, axis=2)
    log_determinants = matrices.graph.value(0.0)
    for k, unit in enumerate(np.eye(rank)):
        row = system.op("Slice", [k], [k + 1], [1])
        pivot = row.op("Slice", [k], [k + 1], [2])
        column = system.op("Slice", [k], [k + 1], [2])
        system = system - (column - unit[:, None]) * (row / pivot)
        log_determinants = log_determinants + pivot.op("Log")
    return system.op("Slice", [rank], [rank + 1], [2]), log_determinants
