"""What the user calls the rows and the columns that a finding is about."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from .._arrays import Array, Integers
from ..fitting import steps_of
from ._pipelines import fit_of


@dataclass(frozen=True, eq=False)
class Naming:
    """Whatever is None is not known. Rows and columns then go by their positions from 0.

    Attributes
    ----------
    features : list of str or None
    image_size : (width, height) or None
    ids : ndarray or None
        The id or file name of each row.
    places : ndarray or None
        Where each row stands in its file, counting from 1.
    line : str
        What a sample is in that file: a "row" or a "column"; or in a folder, a "file".
    """

    features: list[str] | None = None
    image_size: tuple[int, int] | None = None
    ids: Array | None = None
    places: Integers | None = None
    line: str = "row"

    @classmethod
    def of(cls, X: Any) -> Self:
        """From the columns of a data frame, and from its index unless that only counts."""
        index, columns = getattr(X, "index", None), getattr(X, "columns", None)
        named = isinstance(index, pd.Index) and not index.equals(pd.RangeIndex(len(index)))
        if isinstance(columns, pd.RangeIndex) and columns.start == 0:
            columns = None
        return cls(
            None if columns is None else list(map(str, columns)),
            ids=np.asarray(index, dtype=object) if named else None,
        )

    @classmethod
    def for_estimator(cls, estimator: Any, X: Any) -> Self:
        """The same, but the columns are in the estimator's order, and it may know their names."""
        naming, first, columns = cls.of(X), steps_of(estimator)[0], fit_of(estimator).columns
        names = getattr(first, "feature_names_in_", getattr(first, "_numeric_names", None))
        if names is not None:
            naming = replace(naming, features=list(map(str, names.tolist())))
        if columns is not None and len(columns.features) == getattr(first, "n_features_in_", 0):
            naming = replace(naming, image_size=columns.image_size)
        return naming
