"""Dask arrays and data frames: blocks of X that stay in step with those of y."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_array

from ._checks import Array

# Dask's tasks that deal out the rows of a data frame anew, with and without a cluster.
_SHUFFLE = re.compile("diskshuffle|taskshuffle|p2pshuffle|hashjoin")


def is_dask(X: object) -> bool:
    return type(X).__module__.partition(".")[0] in ("dask", "dask_expr")


def dask_map(X: Any, method: Callable[[Array], Array], nothing: Array) -> Any:
    """A lazy Dask array of the method's results, which for no rows would be `nothing`.

    The method is sent once to each worker.
    """
    import dask.array as da

    rows = X.to_dask_array() if hasattr(X, "columns") else X.rechunk({1: -1})
    return da.blockwise(
        *(_apply, "ik"[: nothing.ndim], as_delayed(method), None, rows, "ij", nothing, None),
        new_axes={"k": nothing.shape[1]} if nothing.ndim == 2 else None,
        concatenate=True,
        meta=nothing,
    )


def in_memory(*arrays: Any, method: Callable[[Array], Array] | None = None) -> tuple[Any, ...]:
    """X, y, groups and weights in memory and in one order; with `method`, its results for X."""
    if not any(map(is_dask, arrays)):
        return arrays if method is None else (method(arrays[0]), *arrays[1:])
    from dask.base import compute

    blocks = aligned_blocks(*arrays)
    if method is not None:
        shared = as_delayed(method)
        blocks = [(as_delayed(_apply)(shared, X, np.empty(0)), *others) for X, *others in blocks]
    return tuple(
        None if parts[0] is None else _joined(parts)
        for parts in zip(*compute(*blocks), strict=True)
    )


def aligned_blocks(X: Any, *others: Any) -> list[tuple[Any, ...]]:
    """For each block of X, promises of it and of the same rows of y, groups and weights."""
    from dask.base import compute

    own, sizes = _blocks(X)
    columns = []
    for name, values in zip(("y", "groups", "sample_weight"), others, strict=False):
        if values is None:
            columns.append([None] * len(own))
            continue
        blocks, lengths = _blocks(values if is_dask(values) else np.asarray(values))
        ours = set(own[0].dask)
        theirs = set(blocks[0].dask)
        if any(_SHUFFLE.search(str(key)) for key in ours ^ theirs):
            raise ValueError(
                f"X or {name} has been shuffled, merged or sorted apart from the other, so their "
                "rows may come in different orders. Pass both as columns of one Dask data frame."
            )
        # Columns of one frame are cut alike, which saves a pass to count their rows.
        if not (len(blocks) == len(own) and ours & theirs) or (sizes and lengths):
            sizes = sizes or compute(*map(as_delayed(len), own))
            lengths = lengths or compute(*map(as_delayed(len), blocks))
            if sum(lengths) != sum(sizes):
                raise ValueError(f"X has {sum(sizes)} rows, but {name} has {sum(lengths)}.")
            blocks = _recut(blocks, lengths, sizes)
        columns.append(blocks)
    return list(zip(own, *columns, strict=True))


def as_delayed(value: Any) -> Any:
    """The value as Dask's, so that Dask neither looks inside it nor copies it for each task."""
    from dask.delayed import delayed

    if isinstance(value, tuple):
        # Dask 2025.1 looks inside tuples all the same, and runs any that begins with a function.
        return delayed(lambda: value, pure=False)()
    if is_dask(value):
        return value
    return delayed(value, pure=False, traverse=False)


def _blocks(values: Any) -> tuple[list[Any], tuple[int, ...]]:
    """Promises of the blocks of rows, and their sizes if those are known."""
    if not is_dask(values):
        return [as_delayed(values)], (len(values),)
    sizes = [np.nan]
    if not hasattr(values, "divisions"):
        if values.ndim == 2:
            values = values.rechunk({1: -1})
        sizes = values.chunks[0]
    # Optimised apart, X and y would each get a shuffle of their own, with its own order of rows.
    blocks = np.ravel(np.array(values.to_delayed(optimize_graph=False), dtype=object))
    return list(blocks), () if np.isnan(sizes).any() else tuple(map(int, sizes))


def _recut(blocks: list[Any], sizes: tuple[int, ...], wanted: tuple[int, ...]) -> list[Any]:
    edges = np.cumsum([0, *sizes])
    found = []
    for start, stop in pairwise(np.cumsum([0, *wanted])):
        touched = np.flatnonzero((edges[:-1] <= stop) & (edges[1:] >= start))
        cut = [
            as_delayed(_slice)(blocks[k], max(start - edges[k], 0), stop - edges[k])
            for k in touched
        ]
        found.append(as_delayed(_joined)(cut))
    return found


def _slice(values: Any, start: int, stop: int) -> Array:
    return np.asarray(values)[start:stop]


def _joined(parts: Sequence[Any]) -> Any:
    parts = [part for part in parts if len(part)] or parts
    if hasattr(parts[0], "columns"):
        return pd.concat(parts)
    return np.concatenate(parts)


def _apply(method: Callable[[Array], Array], rows: Any, nothing: Array) -> Array:
    if len(rows):
        return method(check_array(rows, ensure_all_finite=False))
    return nothing
