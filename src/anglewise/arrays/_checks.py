"""Array types, and the checks on arrays that every layer shares."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._devices import detached, namespace, on_device, to_host

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Array = NDArray[Any]

EPS = float(np.finfo(np.float64).eps)


def as_real(values: ArrayLike, name: str) -> Array:
    """The values as an array of real numbers, in their own precision where they have one."""
    array = np.asarray(values)
    if array.dtype.kind == "c":
        raise ValueError(
            f"Complex data not supported: {name} has complex values. "
            "Pass the real and imaginary parts as separate features."
        )
    if array.dtype.kind in "biuf":
        return array
    try:
        return array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from None


def as_finite(values: ArrayLike, name: str) -> Floats:
    """A float64 copy of the values, which must be real and finite."""
    array = as_real(values, name).astype(np.float64)
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must not hold NaN or infinity.")
    return array


def as_columns(values: ArrayLike, name: str) -> Floats:
    """A matrix with one vector a column; a lone vector becomes one column."""
    array = as_finite(values, name)
    if array.ndim not in (1, 2):
        raise ValueError(f"{name} must be a matrix with one vector a column, not {array.ndim}-D.")
    return array[:, None] if array.ndim == 1 else array


def as_device_rows(X: Any) -> Array:
    """A matrix of another library, left where it is."""
    if X.ndim != 2:
        raise ValueError(f"X must be a matrix with one sample a row, not {X.ndim}-D.")
    if namespace(X).isdtype(X.dtype, "complex floating"):
        as_real(to_host(X[:1, :]), "X")
    return detached(X)


def as_rows(X: ArrayLike, n_features: int) -> Array:
    """A matrix with one sample a row. It is not copied, and not checked for NaN."""
    rows = as_device_rows(X) if on_device(X) else as_real(X, "X")
    if rows.ndim != 2 or rows.shape[1] != n_features:
        raise ValueError(
            f"X has shape {tuple(rows.shape)}, but the model takes rows of {n_features} features: "
            f"shape (n_samples, {n_features})."
        )
    return rows


def one_for_each_row(values: Any, n_rows: int, name: str) -> Array:
    """Labels, groups or weights as a flat NumPy array, which must have an entry for each row."""
    array = np.asarray(to_host(values))
    if array.shape not in ((n_rows,), (n_rows, 1)):
        raise ValueError(
            f"X has {n_rows} rows, so {name} must have shape ({n_rows},), not {array.shape}."
        )
    return array.ravel()


def checked_weights(sample_weight: ArrayLike, n_rows: int) -> Floats:
    values = one_for_each_row(sample_weight, n_rows, "sample_weight")
    # None and pandas' NA are missing weights, which NumPy cannot turn into numbers.
    if values.dtype == object:
        values = np.where([str(value) in ("None", "<NA>") for value in values], np.nan, values)
    weights = as_real(values, "sample_weight").astype(np.float64)
    bad = np.flatnonzero(~np.isfinite(weights) | (weights < 0))
    if bad.size:
        what = "missing" if np.isnan(weights[bad[0]]) else f"{weights[bad[0]]:g}"
        raise ValueError(
            f"sample_weight is {what} at row {bad[0]} (counting from 0). A weight must be a "
            "finite number and not negative; 0 leaves the row out."
        )
    return weights


def checked_table(check: Callable[..., Any], table: Any, *others: Any, **options: Any) -> Any:
    """What a check of scikit-learn makes of a table and any labels, with the table as numbers.

    If a pandas, polars or pyarrow table cannot be made a matrix, the error names the column.
    """
    try:
        found = check(table, *others, ensure_all_finite=False, **options)
        if type(found) is tuple:
            return (as_real(found[0], "X"), found[1])
        return as_real(found, "X")
    except (TypeError, ValueError):
        for name in getattr(table, "column_names", getattr(table, "columns", [])):
            try:
                column = np.asarray(table[name])
                if column.dtype.kind == "c" or column.astype(np.float64).ndim == 1:
                    continue
            except (TypeError, ValueError):
                pass
            cells = np.asarray(table[name][:100], dtype=object)
            if any(isinstance(cell, list | tuple | np.ndarray) for cell in cells):
                raise ValueError(
                    f"The column {name!r} of X holds a vector in each row. Pass those vectors as "
                    f"a matrix, as in numpy.stack(X[{name!r}].to_numpy())."
                ) from None
            raise ValueError(
                f"The column {name!r} of X does not hold numbers. Leave it out, or encode it."
            ) from None
        raise


def require_finite_rows(rows: Array, first_row: int = 0, *, allow_nan: bool = False) -> None:
    """Raise an error that names the first cell that is infinite, or NaN if that is not allowed."""
    xp = namespace(rows)
    for block in row_blocks(*rows.shape):
        usable = ~xp.isinf(rows[block, :]) if allow_nan else xp.isfinite(rows[block, :])
        if not xp.all(usable):
            cells = to_host(rows[block, :])
            row, column = np.argwhere(~to_host(usable))[0]
            value = "NaN" if np.isnan(cells[row, column]) else "infinity"
            raise ValueError(
                f"X has {value} at row {first_row + block.start + row}, column {column} "
                "(counting from 0). Fill in the value or leave the row out."
            )


def row_blocks(n_rows: int, width: int, cells: int = 2**21) -> Iterator[slice]:
    """Slices of about `cells` values each, which bound the size of temporary arrays."""
    step = max(1, cells // max(width, 1))
    return (slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step))


def evenly_spaced(values: Array, most: int) -> Array:
    """A view of evenly spaced rows, at most so many."""
    return values[:: len(values) // most + 1]


def in_float32_precision(values: Floats) -> Floats:
    """Rounded so that float32 holds them; but as they are if they lie outside its range."""
    with np.errstate(over="ignore"):
        single = values.astype(np.float32).astype(np.float64)
    allowed = np.finfo(np.float32).eps * np.abs(values).max(axis=0, initial=0.0)
    return single if (np.abs(single - values) <= allowed).all() else values


def frozen(array: Array) -> Array:
    """The same array, made read-only."""
    array.flags.writeable = False
    return array
