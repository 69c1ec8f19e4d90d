"""Field data as an audit needs them: a prediction for every row, but only some of the rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._arrays import Array, Integers, one_for_each_row
from .._encoding import group_hashes
from .._labels import matched_codes
from ..estimators import BaseSubspaceEstimator
from ..fitting import filled_up, lowest, sample_size
from ._pipelines import fit_of

# The field model has a subspace for each class to estimate, so it gets a larger sample than a fit.
_KEPT_ROWS = 50_000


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
        n_rows, scorer = len(rows), fit_of(classifier).scorer
        kept, uniform = np.arange(n_rows), np.ones(n_rows, dtype=bool)
        units, labels, codes = _sides(classifier.classes_, n_rows, y, groups)
        return cls(rows, kept, uniform, scorer.winners(rows), units, labels, codes)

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
        scorer = fit_of(classifier).scorer
        units, labels, codes = _sides(classifier.classes_, n_rows, y, groups)
        random_keys = np.random.default_rng(0).random(n_rows)
        count = sample_size(classifier.model_.n_features, _KEPT_ROWS)
        kept, predicted, pieces = (
            filled_up(random_keys, codes, count),
            np.empty(n_rows, np.intp),
            [],
        )
        for rows, place in blocks:
            predicted[place] = scorer.winners(rows)
            pieces.append(rows[kept[place]])
        uniform, numbers = lowest(random_keys, count)[kept], np.flatnonzero(kept)
        return cls(np.concatenate(pieces), numbers, uniform, predicted, units, labels, codes)


def _sides(
    classes: Array, n_rows: int, y: ArrayLike | None, groups: ArrayLike | None
) -> tuple[Integers, Array | None, Integers]:
    """Group numbers, labels, and the labels' codes, which are -1 where there is no such class."""
    units = np.arange(n_rows) if groups is None else pd.factorize(group_hashes(groups, n_rows))[0]
    if y is None:
        return units, None, np.full(n_rows, -1)
    labels = one_for_each_row(y, n_rows, "y")
    return units, labels, matched_codes(labels, classes)
