"""Each step before a model as operators on rows in float64."""

from collections.abc import Callable
from functools import reduce
from operator import add
from typing import Any

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import Normalizer

from ..arrays import EPS
from ..estimators import (
    FeatureSelector,
    LogTransform,
    MultiplicativeScatterCorrection,
    SavitzkyGolay,
    StandardNormalVariate,
    SubspaceImputer,
)
from ..fitting.averaging import GaussianFeatures, Scaling, SoftClipping, SquareRoots, UnitRows
from ..samples import is_plain_imputer, steps_of
from ..summaries import Whitener
from ._gaps import filled
from ._graph import Value


def after_steps(steps: Any, rows: Value) -> Value:
    """The rows after a list of fitted steps or Pipelines, of which any may be None."""
    real = (inner for outer in steps if outer is not None for inner in steps_of(outer))
    for position, step in enumerate(real):
        # No other step lets a gap through, so a later imputer could only hide that one has failed.
        is_plain = isinstance(step, SimpleImputer) and is_plain_imputer(step)
        if position and (is_plain or isinstance(step, SubspaceImputer)):
            continue
        if type(step) not in _STEPS:
            raise ValueError(
                f"The step {type(step).__name__} cannot be exported. A graph takes imputation, "
                "selection and the steps snv, msc, norm, log and savgol. Fit without it, or apply "
                "it yourself and export a model that was fitted to its output."
            )
        rows = _STEPS[type(step)](step, rows)
    return rows


def deviation(rows: Value) -> Value:
    """The standard deviation of each row's values."""
    deviations = _centred(rows)
    return (deviations * deviations).reduced("Mean").op("Sqrt")


def _centred(rows: Value) -> Value:
    moved = rows - rows.columns(0, 1)
    return moved - moved.reduced("Mean")


def _imputed(step: SimpleImputer, rows: Value) -> Value:
    if not is_plain_imputer(step):
        raise ValueError(
            "A SimpleImputer can be exported only if it fills NaN and adds no columns."
        )
    values = step.statistics_.astype(float)
    whole = rows.op("IsNaN").where(values, rows)
    kept = np.flatnonzero(~np.isnan(values))
    if len(kept) == len(values):
        return whole
    return whole.op("Gather", kept, axis=1)


def _normalised(step: Normalizer, rows: Value) -> Value:
    return _over(rows, rows.op("Abs").reduced(step.norm.capitalize()))


def _over(rows: Value, norms: Value) -> Value:
    """As in scikit-learn, a row whose norm is next to 0 stays as it is."""
    return rows / (norms < 10 * EPS).where(1.0, norms)


def _scatter_corrected(step: MultiplicativeScatterCorrection, rows: Value) -> Value:
    deviations = _centred(rows)
    shape = step.reference_ - step.reference_.mean()
    products = deviations @ shape[:, None]
    energy = shape @ shape
    has_gain = products.op("Abs") > deviations.reduced("L2") * (len(shape) * EPS * np.sqrt(energy))
    return deviations / has_gain.where(products / energy, 1.0) + step.reference_.mean()


def _filtered(step: SavitzkyGolay, rows: Value) -> Value:
    if step.window == 1:
        return rows
    first, *others = (
        _filtered_stretch(step, rows.columns(start, stop), stop - start)
        for start, stop in step.stretches_.tolist()
    )
    return first.op("Concat", *others, axis=1) if others else first


def _filtered_stretch(step: SavitzkyGolay, rows: Value, width: int) -> Value:
    """A sum of shifted rows, since runtimes have no convolution in float64."""
    window = step.window
    half = step.window // 2
    weights, flat = step._weights(width)
    levels = rows.columns(0, 1)
    moved = rows - levels
    if width <= window:
        return moved @ weights + levels * flat
    shifted = (moved.columns(k, width - window + k + 1) * weights[k, half] for k in range(window))
    start = moved.columns(0, window) @ weights[:, :half]
    end = moved.columns(width - window, width) @ weights[:, half + 1 :]
    found = start.op("Concat", reduce(add, shifted), end, axis=1)
    return found + levels * np.repeat(flat, [*[1] * half, width - 2 * half, *[1] * half])


def _scaled(step: Scaling, rows: Value) -> Value:
    return (rows - step.centres) * step.factors


def _unit_rows(step: UnitRows, rows: Value) -> Value:
    weighted = rows * step.factors
    return _over(weighted, weighted.reduced("L2"))


def _whitened(step: Whitener, rows: Value) -> Value:
    scaled = rows / step.scales
    if not len(step.gains):
        return scaled
    directions = rows.graph.value(step.directions)
    return scaled + ((scaled @ directions) * (step.gains - 1)) @ directions.op("Transpose")


def _kernel_features(step: GaussianFeatures, rows: Value) -> Value:
    moved = rows - step.centre
    lengths = np.vecdot(step.landmarks, step.landmarks)
    distances = moved @ (-2 * step.landmarks.T) + moved.reduced("SumSquare") + lengths
    kernels = ((distances * -gamma).op("Exp") for gamma in step.gammas)
    return reduce(add, kernels) @ (step.mixing / len(step.gammas))


_STEPS: dict[type, Callable[[Any, Value], Value]] = {
    SimpleImputer: _imputed,
    SubspaceImputer: filled,
    FeatureSelector: lambda step, rows: rows.op("Gather", step.get_support(indices=True), axis=1),
    Normalizer: _normalised,
    StandardNormalVariate: lambda _, rows: _centred(rows) / deviation(rows).or_one(),
    MultiplicativeScatterCorrection: _scatter_corrected,
    LogTransform: lambda step, rows: (rows + float(step.offset)).op("Log") / np.log(10),
    SavitzkyGolay: _filtered,
    Scaling: _scaled,
    SoftClipping: lambda step, rows: _scaled(step, rows).op("Tanh"),
    SquareRoots: lambda _, rows: rows.op("Abs").op("Sqrt") * rows.op("Sign"),
    UnitRows: _unit_rows,
    Whitener: _whitened,
    GaussianFeatures: _kernel_features,
}
