"""Each step before a model as operators on rows in float64."""

from collections.abc import Callable, Iterable
from functools import reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import Normalizer, StandardScaler

from ..arrays import EPS, Floats
from ..estimators import (
    LRT,
    TRAIT,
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

# A component with under this share of the largest variance is within float32's rounding of 0.
_LEAST_WHITENED_SHARE = 1e-13


class LinearStep(NamedTuple):
    """Rows less the `centre`, times a `matrix`; or column by column, if that has one dimension."""

    centre: Floats
    matrix: Floats

    @property
    def keeps_columns(self) -> bool:
        return self.matrix.ndim == 1

    def applied(self, rows: Value) -> Value:
        moved = rows.less(self.centre)
        return moved * self.matrix if self.keeps_columns else moved @ self.matrix

    def image(self, rows: Floats) -> Floats:
        moved = rows - self.centre
        return moved * self.matrix if self.keeps_columns else moved @ self.matrix

    def source(self, rows: Floats) -> Floats:
        """The rows nearest to the centre that have this image."""
        if self.keeps_columns:
            return self.centre + rows / np.where(self.matrix != 0, self.matrix, np.inf)
        return self.centre + np.linalg.lstsq(self.matrix.T, rows.T)[0].T

    def pull_back(self, vectors: Floats) -> Floats:
        """Vectors whose product with a centred row equals that of these with its image."""
        return vectors * self.matrix if self.keeps_columns else vectors @ self.matrix.T


def exported_steps(steps: Iterable[Any]) -> list[Any]:
    """From fitted steps or Pipelines, of which any may be None. Linear ones get their own form."""
    real = (inner for outer in steps if outer is not None for inner in steps_of(outer))
    found = []
    may_have_gaps = True
    for step in real:
        # A later imputer could only hide that a step has failed.
        is_plain = isinstance(step, SimpleImputer) and is_plain_imputer(step)
        if not may_have_gaps and (is_plain or isinstance(step, SubspaceImputer)):
            continue
        may_have_gaps &= type(step) is StandardScaler
        if type(step) in _LINEAR_STEPS:
            parts = _LINEAR_STEPS[type(step)](step)
            step = LinearStep(*(np.asarray(part, dtype=np.float64) for part in parts))
        if type(step) not in _STEPS:
            raise ValueError(
                f"The step {type(step).__name__} cannot be exported. A graph takes imputation, "
                "selection, StandardScaler, PCA, TRAIT, LRT and the steps snv, msc, norm, log and "
                "savgol. Fit without it, or apply it yourself and export a model that was fitted "
                "to its output."
            )
        found.append(step)
    return found


def applied(exported: Iterable[Any], rows: Value) -> Value:
    for step in exported:
        rows = _STEPS[type(step)](step, rows)
    return rows


def centred(rows: Value) -> Value:
    """Less the mean of each row's values."""
    moved = rows - rows.columns(0, 1)
    return moved - moved.reduced("Mean")


def _standardised_rows(step: StandardNormalVariate, rows: Value) -> Value:
    deviations = centred(rows)
    return deviations / (deviations * deviations).reduced("Mean").op("Sqrt").or_one()


def _standardising(step: StandardScaler) -> tuple[Floats, Floats]:
    ones = np.ones(step.n_features_in_)
    return step.mean_ if step.with_mean else 0 * ones, ones / step.scale_ if step.with_std else ones


def _principal_components(step: PCA) -> tuple[Floats, Floats]:
    if not step.whiten:
        return step.mean_, step.components_.T
    variances = step.explained_variance_
    if variances.min() <= _LEAST_WHITENED_SHARE * variances.max():
        raise ValueError(
            "The PCA whitens a component that has no variance, so its output is rounding error, "
            "which a graph cannot repeat. Fit it with a lower n_components."
        )
    return step.mean_, step.components_.T / np.sqrt(variances)


def _learnt_map(step: TRAIT | LRT) -> tuple[Floats, Floats]:
    return np.zeros(step.n_features_in_), step.components_.T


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
    deviations = centred(rows)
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


def _clipped(step: SoftClipping, rows: Value) -> Value:
    return (rows.less(step.centres) * step.factors).op("Tanh")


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
    moved = rows.less(step.centre)
    lengths = np.vecdot(step.landmarks, step.landmarks)
    distances = moved @ (-2 * step.landmarks.T) + moved.reduced("SumSquare") + lengths
    kernels = ((distances * -gamma).op("Exp") for gamma in step.gammas)
    return reduce(add, kernels) @ (step.mixing / len(step.gammas))


_LINEAR_STEPS: dict[type, Callable[[Any], tuple[Floats, Floats]]] = {
    StandardScaler: _standardising,
    PCA: _principal_components,
    TRAIT: _learnt_map,
    LRT: _learnt_map,
    Scaling: lambda step: (step.centres, step.factors),
}
_STEPS: dict[type, Callable[[Any, Value], Value]] = {
    SimpleImputer: _imputed,
    SubspaceImputer: filled,
    FeatureSelector: lambda step, rows: rows.op("Gather", step.get_support(indices=True), axis=1),
    Normalizer: _normalised,
    StandardNormalVariate: _standardised_rows,
    MultiplicativeScatterCorrection: _scatter_corrected,
    LogTransform: lambda step, rows: (rows + float(step.offset)).op("Log") / np.log(10),
    SavitzkyGolay: _filtered,
    LinearStep: LinearStep.applied,
    SoftClipping: _clipped,
    SquareRoots: lambda _, rows: rows.op("Abs").op("Sqrt") * rows.op("Sign"),
    UnitRows: _unit_rows,
    Whitener: _whitened,
    GaussianFeatures: _kernel_features,
}
