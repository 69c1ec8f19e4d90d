"""Dask arrays and data frames. Rows stay on the workers."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_array, check_X_y

from .._arrays import Array, naming_bad_columns
from ._rows import Rows
from ._sources import Blocks, Reader, Result


def is_dask(X: object) -> bool:
    return type(X).__module__.partition(".")[0] in ("dask", "dask_expr")


class DaskBlocks(Blocks):
    """Readers, or promises of them, that the workers run."""

    def run(self, stage: Callable[..., Result], *arguments: Any) -> Result:
        return self._later(stage, *arguments).compute()

    def _later(self, step: Callable[..., Any], *arguments: Any) -> Any:
        return _promise(step)(*map(_promise, arguments))

    def _keep(self, value: Any) -> Any:
        return _promise(value).persist()


def dask_source(X: Any, y: Any, groups: Any, sample_weight: Any) -> DaskBlocks:
    blocks = enumerate(_aligned_blocks(X, y, groups, sample_weight))
    return DaskBlocks([_promise(_reader)(k, *block) for k, block in blocks], groups is not None)


def dask_map(X: Any, method: Callable[[Array], Array]) -> Any:
    """A lazy Dask array of the method's results. The method is sent once to each worker."""
    import dask.array as da

    rows = X.to_dask_array() if hasattr(X, "columns") else X.rechunk({1: -1})
    nothing = method(np.zeros((1, rows.shape[1])))[:0]
    return da.blockwise(
        *(_apply, "ik"[: nothing.ndim], _promise(method), None, rows, "ij", nothing, None),
        new_axes={"k": nothing.shape[1]} if nothing.ndim == 2 else None,
        concatenate=True,
        meta=nothing,
    )


def gathered(*arrays: Any, method: Callable[[Array], Array] | None = None) -> tuple[Any, ...]:
    """X, y, groups and weights in memory and in one order; with `method`, its results for X."""
    if not any(map(is_dask, arrays)):
        return arrays if method is None else (method(arrays[0]), *arrays[1:])
    from dask.base import compute

    blocks = _aligned_blocks(*arrays)
    if method is not None:
        shared = _promise(method)
        blocks = [(_promise(_apply)(shared, X, np.empty(0)), *others) for X, *others in blocks]
    return tuple(
        None if parts[0] is None else _joined(parts)
        for parts in zip(*compute(*blocks), strict=True)
    )


def _aligned_blocks(X: Any, *others: Any) -> list[tuple[Any, ...]]:
    """For each block of X, promises of it and of the same rows of y, groups and weights."""
    from dask.base import compute

    (own, sizes), columns = _blocks(X), []
    for name, values in zip(("y", "groups", "sample_weight"), others, strict=False):
        if values is None:
            columns.append([None] * len(own))
            continue
        blocks, lengths = _blocks(values if is_dask(values) else np.asarray(values))
        ours, theirs = set(own[0].dask), set(blocks[0].dask)
        if any("diskshuffle" in str(key) for key in ours ^ theirs):
            warnings.warn(
                f"X or {name} has been shuffled, merged or sorted apart from the other, so their "
                "rows may come in different orders. Pass both as columns of one Dask data frame.",
                stacklevel=5,
            )
        # Columns of one frame are cut alike, which saves a pass to count their rows.
        if not (len(blocks) == len(own) and ours & theirs) or (sizes and lengths):
            sizes = sizes or compute(*map(_promise(len), own))
            lengths = lengths or compute(*map(_promise(len), blocks))
            if sum(lengths) != sum(sizes):
                raise ValueError(f"X has {sum(sizes)} rows, but {name} has {sum(lengths)}.")
            blocks = _recut(blocks, lengths, sizes)
        columns.append(blocks)
    return list(zip(own, *columns, strict=True))


def _promise(value: Any) -> Any:
    from dask.delayed import delayed

    return value if is_dask(value) else delayed(value, pure=False, traverse=False)


def _blocks(values: Any) -> tuple[list[Any], tuple[int, ...]]:
    """Promises of the blocks of rows, and their sizes if those are known."""
    if not is_dask(values):
        return [_promise(values)], (len(values),)
    sizes = [np.nan]
    if not hasattr(values, "divisions"):
        values = values.rechunk({1: -1}) if values.ndim == 2 else values
        sizes = values.chunks[0]
    # Optimised apart, X and y would each get a shuffle of their own, with its own order of rows.
    blocks = np.ravel(np.array(values.to_delayed(optimize_graph=False), dtype=object))
    return list(blocks), () if np.isnan(sizes).any() else tuple(map(int, sizes))


def _recut(blocks: list[Any], sizes: tuple[int, ...], wanted: tuple[int, ...]) -> list[Any]:
    edges, found = np.cumsum([0, *sizes]), []
    for start, stop in pairwise(np.cumsum([0, *wanted])):
        touched = np.flatnonzero((edges[:-1] <= stop) & (edges[1:] >= start))
        cut = [
            _promise(_slice)(blocks[k], max(start - edges[k], 0), stop - edges[k]) for k in touched
        ]
        found.append(_promise(_joined)(cut))
    return found


def _slice(values: Any, start: int, stop: int) -> Array:
    return np.asarray(values)[start:stop]


def _joined(parts: Sequence[Any]) -> Any:
    parts = [part for part in parts if len(part)] or parts
    return pd.concat(parts) if hasattr(parts[0], "columns") else np.concatenate(parts)


def _apply(method: Callable[[Array], Array], rows: Any, nothing: Array) -> Array:
    return method(check_array(rows, ensure_all_finite=False)) if len(rows) else nothing


def _reader(number: int, X: Any, y: Any, groups: Any, weights: Any) -> Reader:
    if not len(X):
        return list
    try:
        labels = np.zeros(len(X), int) if y is None else y
        with naming_bad_columns(X):
            rows, labels = check_X_y(X, labels, ensure_all_finite=False)
        rows = Rows.of(rows, labels, groups, weights)
    except ValueError as error:
        raise ValueError(f"In block {number} of the rows: {error}") from None
    if hasattr(X, "columns"):
        # A shuffle orders a block anew in each pass, but the same rows must be in the sample.
        probe = np.random.default_rng(0).random(X.shape[1])
        rows = rows[np.lexsort((rows.codes, np.einsum("nd,d->n", rows.X, probe)))]
    return partial(list, [rows])
