"""Dask arrays and data frames. Rows stay on the workers."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.utils.validation import check_array, check_X_y

from ..._arrays import Array
from ..learning._sample import sample_of
from ..learning._state import Decision
from ._passes import Part, Runner


def is_dask(X: object) -> bool:
    return type(X).__module__.partition(".")[0] in ("dask", "dask_expr")


class DaskRunner(Runner):
    def later(self, step: Callable[..., Any]) -> Callable[..., Any]:
        from dask.delayed import delayed

        return delayed(step, pure=False)

    def keep(self, value: Any) -> Any:
        return _shared(value).persist()

    def fetch(self, value: Any) -> Any:
        return value.compute()


def columns_of(X: Any) -> Any:
    """No rows, but the number and the names of the features."""
    if X.ndim != 2 or np.isnan(len(X.columns) if hasattr(X, "columns") else X.shape[1]):
        raise ValueError("X must be a matrix with one sample a row, and a known number of columns.")
    return X._meta if hasattr(X, "columns") else np.empty((0, X.shape[1]))


def parts_of(X: Any, y: Any, groups: Any) -> list[Any]:
    """A promise of a `Part` for each block of rows."""
    import dask.array as da
    from dask.delayed import delayed

    X = X if hasattr(X, "columns") else X.rechunk({1: -1})
    blocks = [_blocks(X)]
    for name, values in [("y", y), ("groups", groups)]:
        if values is None:
            blocks.append([None] * len(blocks[0]))
            continue
        values = values if is_dask(values) else da.from_array(np.asarray(values), chunks=-1)
        aligned = len(_blocks(values)) == len(blocks[0])
        if not aligned or (_sizes(X) and _sizes(values)):
            sizes = _sizes(X) or _sizes(_sized(X))
            values = _sized(values)
            if len(values) != sum(sizes):
                raise ValueError(f"X has {sum(sizes)} rows, but {name} has {len(values)}.")
            values = values.rechunk({0: sizes})
        blocks.append(_blocks(values))
    return [delayed(_part)(k, *block) for k, block in enumerate(zip(*blocks, strict=True))]


def mapped(decision: Decision, method: Callable[[Decision, Array], Array], X: Any) -> Any:
    """A lazy Dask array of the method's results. The model is sent once to each worker."""
    import dask.array as da

    rows = X.to_dask_array() if hasattr(X, "columns") else X.rechunk({1: -1})
    example = method(decision, np.zeros((1, rows.shape[1])))
    index = "ik"[: example.ndim]
    return da.blockwise(
        *(_apply, index, _shared(decision), None, method, None, rows, "ij", example[:0], None),
        new_axes={"k": example.shape[1]} if example.ndim == 2 else None,
        concatenate=True,
        meta=example[:0],
    )


def _apply(decision: Decision, method: Callable[..., Array], rows: Any, empty: Array) -> Array:
    return method(decision, check_array(rows, ensure_all_finite=False)) if len(rows) else empty


def _shared(value: Any) -> Any:
    from dask.delayed import delayed

    return value if is_dask(value) else delayed(value, pure=False, traverse=False)


def _blocks(collection: Any) -> list[Any]:
    return list(np.ravel(np.array(collection.to_delayed(), dtype=object)))


def _sizes(collection: Any) -> tuple[int, ...]:
    """The number of rows in each block, if that is known."""
    sizes = collection.chunks[0] if hasattr(collection, "chunks") else [np.nan]
    return () if np.isnan(sizes).any() else tuple(map(int, sizes))


def _sized(collection: Any) -> Any:
    """As an array whose blocks have known sizes, which may take a pass over it."""
    if hasattr(collection, "to_dask_array"):
        return collection.to_dask_array(lengths=True)
    return collection if _sizes(collection) else collection.copy().compute_chunk_sizes()


def _part(number: int, X: Any, y: Any, groups: Any) -> Part:
    if not len(X):
        return []
    try:
        rows, labels = check_X_y(
            X, np.zeros(len(X), int) if y is None else y, ensure_all_finite=False
        )
        return [(sample_of(rows, labels, groups), groups)]
    except ValueError as error:
        raise ValueError(f"In block {number} of the rows: {error}") from None
