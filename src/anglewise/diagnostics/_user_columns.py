"""The way back from a model's features to the user's columns, through the steps before it."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import OneToOneFeatureMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import Normalizer

from ..arrays import Array, Floats, Integers, evenly_spaced, row_blocks
from ..estimators import (
    BaseRowTransformer,
    FittedModel,
    LogTransform,
    SavitzkyGolay,
    SubspaceImputer,
)
from ..samples import empty_columns_allowed, transformed

# Slopes are measured over this share of a column's size.
_PROBE = 1e-3
# A step counts as linear if a matrix predicts its output to within this share.
_LINEAR_TOLERANCE = 1e-3
# The steps are measured around so many rows.
_EXAMPLE_ROWS = 20
_IMPUTERS = SimpleImputer | SubspaceImputer


def example_of(rows: Array, among: Integers) -> Array:
    """A copy of a few of the rows with these numbers, from all over."""
    return rows[evenly_spaced(among, _EXAMPLE_ROWS)].astype(float)


class UserColumns:
    """The steps of a fitted estimator, each of which keeps the columns or mixes them linearly.

    A step that mixes them is measured around the `example` rows, whatever library it is from.
    """

    def __init__(self, fitted: FittedModel, example: Array) -> None:
        self._steps = fitted.steps
        # For each step that mixes the columns: its matrix, and the pseudo-inverse of that.
        self._matrices: list[tuple[Array, Array] | None] = []
        self.caveat: str | None = None
        for step in self._steps:
            try:
                example = self._measure(step, example)
            except Exception as error:
                if isinstance(step, BaseRowTransformer):
                    raise
                # Another library's step may take only some values, and refuse others in any way.
                raise ValueError(
                    f"No finding can be traced back through {type(step).__name__}: it neither "
                    "keeps the columns nor mixes them linearly. Pass its output, with the steps "
                    "that follow it."
                ) from error

    def _measure(self, step: Any, rows: Array) -> Array:
        """Note what the step does to changes of these rows, and give its output."""
        after = _apply(step, rows)
        name = type(step).__name__
        if isinstance(step, SelectorMixin):
            choice = (np.arange(rows.shape[1])[:, None] == step.get_support(indices=True)) * 1.0
            self._matrices.append((choice, choice.T))
            return after
        matrix = None if _keeps_columns(step, rows, after) else _matrix_of(step, rows)
        self._matrices.append(None if matrix is None else (matrix, np.linalg.pinv(matrix)))
        if matrix is not None:
            self.caveat = f"{name} mixes the columns, so a change of one may show in others."
        elif not isinstance(step, BaseRowTransformer | _IMPUTERS | Normalizer):
            slopes = _slopes(step, rows, after)
            if not (slopes.all() and np.allclose(slopes, slopes[0], _LINEAR_TOLERANCE, 0)):
                self.caveat = (
                    f"{name} is not linear, so sizes are rough and a change may be missed."
                )
        return after

    @property
    def is_identity(self) -> bool:
        """Whether the model's features are the user's columns, but for gaps that are filled."""
        return not any(self._matrices) and all(isinstance(step, _IMPUTERS) for step in self._steps)

    @property
    def removes_changes(self) -> bool:
        """Whether a step takes out what a row's columns share, such as an offset or a gain."""
        return any(
            step.derivative
            if isinstance(step, SavitzkyGolay)
            else not isinstance(step, LogTransform)
            for step in self._steps
            if isinstance(step, BaseRowTransformer | Normalizer)
        )

    def stages(self, rows: Array) -> list[Array]:
        """The rows before each step, and at last as the model takes them."""
        found = [rows]
        for step in self._steps:
            found.append(_apply(step, found[-1]))
        return found

    def changes(self, stages: list[Array], at: ArrayLike, changes: Floats) -> Floats:
        """Small changes of the model's features as those of the user's columns that make them.

        `at` has the number of a row in the `stages` for each change, or one for them all.
        """
        rows = np.asarray(at)
        for k, step in reversed(list(enumerate(self._steps))):
            matrices = self._matrices[k]
            if matrices is not None:
                changes = changes @ matrices[1]
            elif isinstance(step, BaseRowTransformer):
                changes = step._undone(stages[k][rows], changes)
            elif not isinstance(step, _IMPUTERS):
                slopes = _slopes(step, stages[k][rows], stages[k + 1][rows])
                changes = changes / np.where(slopes != 0, slopes, np.inf)
        return changes

    def shares(self, gaps: Floats, gradients: Floats) -> Floats:
        """Each column's share of the products of the two, which are in the model's features.

        The gaps may be overwritten.
        """
        for matrix, inverse in filter(None, reversed(self._matrices)):
            gaps = gaps @ inverse
            gradients = gradients @ matrix.T
        return np.multiply(gaps, gradients, out=gaps)


def _apply(step: Any, rows: Array) -> Array:
    names = getattr(step, "feature_names_in_", None)
    if names is not None:
        rows = pd.DataFrame(rows, columns=names, copy=False)
    with empty_columns_allowed():
        return transformed(step, rows)


def _keeps_columns(step: Any, before: Array, after: Array) -> bool:
    named_so = getattr(step, "feature_names_out", None) == "one-to-one"
    known = named_so or isinstance(step, OneToOneFeatureMixin | SimpleImputer)
    return known and before.shape == after.shape


def _slopes(step: Any, before: Array, after: Array) -> Floats:
    """By how much a step that keeps the columns multiplies a small change of each cell."""
    if isinstance(step, Normalizer):
        old, new = (np.linalg.norm(rows, axis=1, keepdims=True) for rows in (before, after))
        return np.divide(new, old, out=np.ones_like(old, dtype=float), where=old > 0)
    probe = _probe(before)
    return (_apply(step, before + probe) - _apply(step, before.astype(float))) / probe


def _probe(rows: Array) -> Floats:
    sizes = np.abs(np.nan_to_num(rows.astype(float))).max(axis=0)
    return _PROBE * np.where(sizes > 0, sizes, sizes.max() or 1.0)


def _matrix_of(step: Any, example: Array) -> Floats | None:
    """The matrix that multiplies changes of the rows; None if the step treats each column alone."""
    rows = np.nan_to_num(example.astype(float))
    probe = _probe(example)
    origin = _apply(step, rows[:1])
    width = rows.shape[1]
    slopes = []
    for block in row_blocks(width, width):
        moves = np.eye(block.stop - block.start, width, block.start) * probe
        slopes.append((_apply(step, rows[:1] + moves) - origin) / probe[block, None])
    matrix = np.vstack(slopes)
    if matrix.shape[1] == width and np.count_nonzero(matrix) == np.count_nonzero(matrix.diagonal()):
        return None
    others = np.vstack([rows, rows[0] + probe / _PROBE])
    found = _apply(step, others) - origin
    if np.linalg.norm((others - rows[0]) @ matrix - found) > _LINEAR_TOLERANCE * np.linalg.norm(
        found
    ):
        raise ValueError("No matrix describes this step.")
    return matrix
