"""The source whose blocks Dask's workers read and summarise."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils.validation import check_X_y

from .._arrays import checked_table
from .._dask import aligned_blocks, promise
from .._encoding import filled_labels, is_labelled
from ._rows import Rows
from ._sources import Blocks, Reader, Result


class DaskBlocks(Blocks):
    """Readers, or promises of them, that Dask runs. The sample stays on a worker."""

    def run(self, stage: Callable[..., Result], *arguments: Any) -> Result:
        return self._later(stage, *arguments).compute()

    def _later(self, step: Callable[..., Any], *arguments: Any) -> Any:
        return promise(step)(*map(promise, arguments))

    def _keep(self, value: Any) -> Any:
        return promise(value).persist()


def dask_source(X: Any, y: Any, groups: Any, sample_weight: Any, allow_nan: bool) -> DaskBlocks:
    blocks = enumerate(aligned_blocks(X, y, groups, sample_weight))
    readers = [promise(_reader)(k, *block, allow_nan) for k, block in blocks]
    return DaskBlocks(readers, groups is not None)


def _reader(number: int, X: Any, y: Any, groups: Any, weights: Any, allow_nan: bool) -> Reader:
    y = np.zeros(len(X), int) if y is None else y
    labelled = is_labelled(y)
    if not labelled.any():
        return list
    try:
        matrix, labels = checked_table(check_X_y, X, filled_labels(y, labelled))
        rows = Rows.of(matrix, labels[labelled], groups, weights, labelled, allow_nan=allow_nan)
        rows = rows.only_labelled()
    except ValueError as error:
        raise ValueError(f"In block {number} of the rows: {error}") from None
    if hasattr(X, "columns"):
        # A shuffle orders a block anew in each pass, but the same rows must be in the sample.
        probe = np.random.default_rng(0).random(X.shape[1])
        values = np.nan_to_num(rows.X) if allow_nan else rows.X
        rows = rows[np.lexsort((rows.codes, np.einsum("nd,d->n", values, probe)))]
    return partial(list, [rows])
