"""`SubspaceImputer` as operators in float64; `fitting/_gaps.py` explains it."""

import numpy as np

from ..estimators import SubspaceImputer
from ..fitting import LEAST_LEAD, Filler
from ._graph import Value


def filled(step: SubspaceImputer, rows: Value) -> Value:
    filler = step._filler
    if step.rank_:
        found = _filled(filler, rows, *_fits(filler, rows))
    else:
        found = rows.op("IsNaN").where(filler.medians, rows)
    return rows.graph.op("Where", step.empty_, 0.0, found)


def measured_evidence(step: SubspaceImputer, rows: Value) -> Value | float:
    filler = step._filler
    if len(filler.means) < 2:
        return 1.0
    log_likelihoods, coordinates = _fits(filler, rows)
    measured = _lead(log_likelihoods)
    in_all = _lead(_fits(filler, _filled(filler, rows, log_likelihoods, coordinates))[0])
    return (measured + LEAST_LEAD) / (measured.op("Max", in_all) + LEAST_LEAD)


def _lead(log_likelihoods: Value) -> Value:
    best = log_likelihoods.reduced("Max")
    is_best = log_likelihoods.op("Equal", best)
    second = is_best.where(-np.inf, log_likelihoods).reduced("Max")
    is_tie = is_best.cast(float).reduced("Sum") > 1.0
    return is_tie.where(0.0, best - second)


def observed_shares(rows: Value) -> Value:
    return _observed_cells(rows).reduced("Mean")


def _observed_cells(rows: Value) -> Value:
    return rows.op("IsNaN").op("Not").cast(float)


def _fits(filler: Filler, rows: Value) -> tuple[Value, Value]:
    n_subspaces, rank, width = filler.factors.shape
    n_classes = len(filler.means)
    n_sharing = n_classes // n_subspaces
    graph = rows.graph
    is_observed = _observed_cells(rows)
    factors = graph.value(filler.factors)
    gaps = rows.op("IsNaN").where(0.0, rows).shaped(1, width).less(filler.means)
    gaps = gaps * (is_observed / filler.scales).shaped(1, width)
    products = (gaps.op("Transpose", perm=[1, 0, 2]) @ factors.op("Transpose", perm=[0, 2, 1])).op(
        "Transpose", perm=[1, 0, 2]
    )
    # The runtime multiplies the factors out, which would make the file far larger.
    outer = factors.shaped(rank, 1, width) * factors.shaped(1, rank, width)
    grams = (is_observed @ outer.shaped(width).op("Transpose")).shaped(rank, rank) + np.eye(rank)
    columns = products.shaped(n_sharing, rank).op("Transpose", perm=[0, 2, 1])
    solution, log_determinants = _solved(grams, columns, rank, n_sharing)
    coordinates = solution.op("Transpose", perm=[0, 2, 1]).shaped(n_classes, rank)
    deviances = gaps.reduced("SumSquare") - (products * coordinates).reduced("Sum")
    deviances = deviances + log_determinants.shaped(n_subspaces, 1)
    return deviances.shaped(n_classes) * -0.5, coordinates


def _filled(filler: Filler, rows: Value, log_likelihoods: Value, coordinates: Value) -> Value:
    n_subspaces, rank, width = filler.factors.shape
    n_classes = len(filler.means)
    probabilities = log_likelihoods.op("Softmax")
    weighted = coordinates * probabilities.shaped(n_classes, 1)
    in_each = weighted.shaped(n_subspaces, n_classes // n_subspaces, rank).op("ReduceSum", [2])
    along = in_each.shaped(n_subspaces * rank) @ rows.graph.value(filler.factors).shaped(width)
    expected = probabilities @ filler.means + along * filler.scales
    is_too_low = expected.op("LessOrEqual", 0.0).op("And", filler.minima >= 0)
    expected = is_too_low.where(filler.minima, expected)
    guesses = rows.graph.op("Where", filler.keeps_median, filler.medians, expected)
    return rows.op("IsNaN").where(guesses, rows)


def _solved(matrices: Value, columns: Value, rank: int, n_columns: int) -> tuple[Value, Value]:
    """Gauss-Jordan elimination, written out. Positive definite matrices need no pivoting."""
    system = matrices.op("Concat", columns, axis=2)
    log_determinants = matrices.graph.value(0.0)
    for k, unit in enumerate(np.eye(rank)):
        row = system.op("Slice", [k], [k + 1], [1])
        pivot = row.op("Slice", [k], [k + 1], [2])
        column = system.op("Slice", [k], [k + 1], [2])
        system = system - (column - unit[:, None]) * (row / pivot)
        log_determinants = log_determinants + pivot.op("Log")
    return system.op("Slice", [rank], [rank + n_columns], [2]), log_determinants
