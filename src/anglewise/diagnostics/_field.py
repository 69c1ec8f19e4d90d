"""Field data as an audit needs them: a prediction for every row, but only some of the rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Array, Integers
from ..estimators._base import BaseSubspaceEstimator
from ..estimators.learning._sample import group_codes
from ..estimators.streams._batch import lowest, sampled
from ..model._labels import class_codes

_KEPT_ROWS, _KEPT_CELLS = 50_000, 2**24


@dataclass(frozen=True, eq=False)
class Field:
    """`rows` are in the model's features, and `kept` has their numbers; the rest is for all rows.

    `uniform` marks those of `rows` that form a fair sample. The others fill up rare classes.
    """

    rows: Array
    kept: Integers
    uniform: Array
    predicted: Integers
    groups: Integers
    labels: Array | None
    codes: Integers

    @classmethod
    def of(
        cls,
        classifier: BaseSubspaceEstimator,
        rows: Array,
        y: ArrayLike | None,
        groups: ArrayLike | None,
    ) -> Self:
        n_rows, model = len(rows), classifier._fit.decision.model
        kept, uniform = np.arange(n_rows), np.ones(n_rows, dtype=bool)
        units, labels, codes = _sides(model.classes, n_rows, y, groups)
        return cls(rows, kept, uniform, model._winners(rows), units, labels, codes)

    @classmethod
    def sampled(
        cls,
        classifier: BaseSubspaceEstimator,
        blocks: Iterable[tuple[Array, slice]],
        n_rows: int,
        y: ArrayLike | None,
        groups: ArrayLike | None,
    ) -> Self:
        """From blocks of rows, each with its place among all."""
        model = classifier._fit.decision.model
        units, labels, codes = _sides(model.classes, n_rows, y, groups)
        tickets = np.random.default_rng(0).random(n_rows)
        count = int(np.clip(_KEPT_CELLS // model.n_features, 1000, _KEPT_ROWS))
        kept, predicted, pieces = sampled(tickets, codes, count), np.empty(n_rows, np.intp), []
        for rows, place in blocks:
            predicted[place] = model._winners(rows)
            pieces.append(rows[kept[place]])
        uniform, numbers = lowest(tickets, count)[kept], np.flatnonzero(kept)
        return cls(np.concatenate(pieces), numbers, uniform, predicted, units, labels, codes)


def _sides(
    classes: Array, n_rows: int, y: ArrayLike | None, groups: ArrayLike | None
) -> tuple[Integers, Array | None, Integers]:
    """Group numbers, labels, and the labels' codes, which are -1 where there is no such class."""
    units = group_codes(groups, n_rows)
    if y is None:
        return units, None, np.full(n_rows, -1)
    return units, np.ravel(y), class_codes(y, classes, n_rows)
