"""A matrix or a stack of images, with one sample a row, as a table."""

import math
import mmap
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from ..arrays import Array, as_real, row_blocks
from ._table import Block, Kind, Options, Table, as_texts

# A column's name and its entries in the indexes of names: reading a million columns took 570 MB.
_BYTES_A_COLUMN = 500


def require_matrix_size(
    shape: tuple[int, ...], options: Options, in_memory: bool = False, what: str = "the data"
) -> None:
    """Refuse a matrix before its columns get their names, which outweigh a few rows."""
    width = math.prod(shape[1:])
    if in_memory:
        options.require_size(8 * shape[0] * width, what)
    options.require_size(_BYTES_A_COLUMN * width, f"its {width:,} columns")


def matrix_table(
    matrix: Any, sides: Mapping[str, Array], label: str | None, turned: bool = False
) -> Table:
    """A matrix or stack with one sample a row, beside some vectors."""
    width = math.prod(matrix.shape[1:])
    names = [*map(str, range(1, width + 1)), *sides]
    kinds: list[Kind] = ["number" if k < width else "side" for k in range(len(names))]
    return Table(
        names,
        kinds,
        False,
        partial(_blocks, matrix, list(sides.values())),
        label=None if label is None else width + list(sides).index(label),
        samples_in_columns=turned,
        least_rows=matrix.shape[0],
        rereadable=isinstance(matrix, np.memmap),
        image_size=(matrix.shape[2], matrix.shape[1]) if matrix.ndim == 3 else None,
    )


def _blocks(
    matrix: Any, sides: list[Array], features: list[int], texts: list[int]
) -> Iterator[Block]:
    n_rows = matrix.shape[0]
    width = math.prod(matrix.shape[1:])
    for block in row_blocks(n_rows, width):
        rows = matrix[block].toarray() if sparse.issparse(matrix) else matrix[block]
        rows = as_real(rows, "the matrix").reshape(len(rows), width)
        numbers = rows if features == list(range(width)) else rows.take(features, axis=1)
        columns = [as_texts(rows[:, k] if k < width else sides[k - width][block]) for k in texts]
        places = np.arange(block.start, block.stop) + 1
        yield Block(numbers, columns, places, partial(_cell, numbers))
        _release(matrix)


def _release(matrix: Any) -> None:
    """Hand back the pages of a mapped file, which would otherwise count as memory in use."""
    while isinstance(matrix, np.ndarray):
        matrix = matrix.base
    if isinstance(matrix, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
        matrix.madvise(mmap.MADV_DONTNEED)


def _cell(numbers: Array, row: int, column: int) -> str:
    return str(numbers[row, column])
