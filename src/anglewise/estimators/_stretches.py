"""Steps that look at neighbouring columns, and so must stop at each hole in the axis."""

import copy
from abc import abstractmethod
from collections.abc import Sequence
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Array
from ._preprocessing import BaseRowTransformer


class BaseStretchTransformer(BaseRowTransformer):
    """A subclass says in `_apply_to_stretch` what becomes of columns with no hole between them."""

    holes: Sequence[int] | None

    @abstractmethod
    def _apply_to_stretch(self, rows: Array) -> Array: ...

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Note the number and the names of the features, and the stretches between holes."""
        super().fit(X)
        holes = getattr(self, "_holes", ()) if self.holes is None else self.holes
        self.stretches_ = _stretches(holes, self.n_features_in_)
        return self

    def transform(self, X: ArrayLike) -> Array:
        """The transformed rows, of the same shape. Without a fit, the holes are those of `X`."""
        if hasattr(self, "stretches_"):
            return super().transform(X)
        return copy.copy(self).fit(X).transform(X)

    def _apply(self, rows: Array) -> Array:
        parts = [self._apply_to_stretch(part) for part in self._parts(rows)]
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    def _parts(self, rows: Array) -> list[Array]:
        return [rows[:, start:stop] for start, stop in self.stretches_.tolist()]


def _stretches(holes: Sequence[int], n_features: int) -> Array:
    edges = [0, *np.ravel(holes).tolist(), n_features]
    if not all(isinstance(stop, int) and start < stop for start, stop in pairwise(edges)):
        raise ValueError(
            f"holes must be rising positions of columns, from 1 to {n_features - 1}; not {holes!r}."
        )
    return np.array(list(pairwise(edges)))
