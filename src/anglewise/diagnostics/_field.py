"""Field data as an audit needs them: a prediction for every row, but only some of the rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._arrays import Array, Integers, one_for_each_row
from .._devices import joined_rows
from .._encoding import group_hashes
from .._labels import matched_codes
from ..estimators import BaseSubspaceEstimator, SubspaceNoveltyDetector
from ..fitting import filled_up, lowest, sample_size, transformed
from ._class_model import own_codes
from ._pipelines import fit_of

# The field model has a subspace for each class to estimate, so it gets a larger sample than a fit.
_KEPT_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class Field:
    """`rows` are in the model's features, and `kept` has their numbers; the rest is for all rows.

    `uniform` marks those of `rows` that form a fair sample; the others fill up rare classes.
    `codes` are -1 where the model has no such class. `recognised` rows equal a training row, and
    `rejected` ones are strangers to a detector.
    """

    rows: Array
    kept: Integers
    uniform: Array
    predicted: Integers
    groups: Integers
    labels: Array | None
    codes: Integers
    recognised: Array
    rejected: Array

    @classmethod
    def of(
        cls,
        estimator: BaseSubspaceEstimator,
        blocks: Iterable[tuple[Array, slice]],
        n_rows: int,
        y: ArrayLike | None,
        groups: ArrayLike | None,
        in_memory: bool,
    ) -> Self:
        """From blocks of the estimator's input, each with its place among all rows."""
        fit, labels, codes = fit_of(estimator), None, np.full(n_rows, -1)
        detects = isinstance(estimator, SubspaceNoveltyDetector)
        if y is not None:
            labels = one_for_each_row(y, n_rows, "y")
            if (missing := pd.isna(labels)).any():
                raise ValueError(f"y has no label at row {missing.argmax()} (counting from 0).")
            codes = (
                own_codes(estimator, labels)
                if detects
                else matched_codes(labels, fit.model.classes)
            )
        units = (
            np.arange(n_rows) if groups is None else pd.factorize(group_hashes(groups, n_rows))[0]
        )
        random_keys = np.random.default_rng(0).random(n_rows)
        count = n_rows if in_memory else sample_size(fit.model.n_features, _KEPT_ROWS)
        kept, predicted, pieces = (
            filled_up(random_keys, codes, count),
            np.empty(n_rows, np.intp),
            [],
        )
        recognised, rejected = np.zeros((2, n_rows), dtype=bool)
        for given, place in blocks:
            rows = transformed(fit.settings.transformer, given)
            predicted[place] = fit.scorer.winners(rows)
            if fit.fingerprints is not None:
                recognised[place] = fit.fingerprints.matches(given)
            if detects and labels is not None:
                rejected[place] = estimator._novelty_p_values(rows) <= estimator.false_alarm
            pieces.append(rows if kept[place].all() else rows[kept[place]])
        uniform, numbers = lowest(random_keys, count)[kept], np.flatnonzero(kept)
        return cls(
            joined_rows(pieces),
            numbers,
            uniform,
            predicted,
            units,
            labels,
            codes,
            recognised,
            rejected,
        )
