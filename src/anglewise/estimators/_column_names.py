"""The names of a data frame's columns, which may be the points of an axis."""

import warnings
from collections.abc import Sequence
from functools import partial
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from ..arrays import Array, is_dask
from ..axes import Match, axis_in, holes_in, match_axis
from ..text import as_text


class RowsWithHoles(np.ndarray):
    """What one step of a Pipeline hands to the next during a fit, where the names are lost."""

    holes: tuple[int, ...] = ()

    @classmethod
    def of(cls, rows: Array, holes: tuple[int, ...]) -> Self:
        found = rows.view(cls)
        found.holes = holes
        return found

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """Whatever is computed from the rows is a plain array."""
        return array[()] if return_scalar else np.asarray(array)


def holes_of(X: Any) -> tuple[int, ...]:
    """The positions of the columns that follow a hole in the axis."""
    if isinstance(X, RowsWithHoles):
        return X.holes
    return holes_in(_as_texts(_names(X)))


def note_columns(estimator: BaseEstimator, X: Any) -> None:
    """Keep the holes; and any names that are numbers, which scikit-learn takes for none."""
    for learnt in ("_numeric_names", "_holes", "_unit", "_selected_from"):
        vars(estimator).pop(learnt, None)
    names = _names(X)
    if names and _are_numbers(names) and len(set(names)) == len(names):
        estimator._numeric_names = np.array(names)
    holes = holes_of(X)
    if holes:
        estimator._holes = holes


def in_fitted_columns(estimator: BaseEstimator, X: Any) -> Any:
    """A frame on the fitted axis, by the rules for files. Other names are left to scikit-learn."""
    known = getattr(estimator, "feature_names_in_", getattr(estimator, "_numeric_names", None))
    names = _names(X)
    if known is None or not names or names == (fitted := known.tolist()):
        return X
    if _are_numbers(names) and set(names) == set(fitted) and len(names) == len(fitted):
        return X[fitted]
    features = _as_texts(fitted)
    given = _as_texts(names)
    selected_from = getattr(estimator, "_selected_from", "")
    # pandas numbers the columns that it has no names for.
    if not (selected_from or axis_in(features)) or names == list(range(len(names))):
        return X
    position = {name: place for place, name in enumerate(given)}
    places = [position.get(name) for name in features]
    try:
        unit = getattr(estimator, "_unit", "")
        match = match_axis(features, given, places, unit, selected_from=selected_from)
    except ValueError as error:
        raise ValueError(f"X does not fit the model: {error}") from None
    if match.resampling is not None or any(note.startswith("Converted") for note in match.notes):
        warnings.warn(" ".join(match.notes), stacklevel=2)
    on_axis = partial(_on_axis, columns=[names[k] for k in match.columns], match=match, to=fitted)
    if is_dask(X):
        return X.map_partitions(on_axis, meta=pd.DataFrame(columns=fitted, dtype=float))
    return on_axis(X)


def _on_axis(X: Any, columns: list[Any], match: Match, to: list[Any]) -> pd.DataFrame:
    rows = np.column_stack([np.asarray(X[name], dtype=np.float64) for name in columns])
    if match.resampling is not None:
        rows = match.resampling(rows)
    return pd.DataFrame(rows, columns=to, index=getattr(X, "index", None))


def _names(X: Any) -> list[Any]:
    return list(getattr(X, "column_names", getattr(X, "columns", [])))


def _are_numbers(names: Sequence[Any]) -> bool:
    return all(isinstance(name, Real) for name in names)


def _as_texts(names: Sequence[Any]) -> list[str]:
    return [as_text(name.item() if isinstance(name, np.generic) else name) for name in names]
