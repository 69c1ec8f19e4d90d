"""Files of named arrays: which is the matrix, and which hold its labels."""

import math
import mmap
import re
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from ..._arrays import Array, as_real, row_blocks
from ._archive import read_arrays
from ._layout import LABEL_NAMES
from ._names import choose
from ._table import Block, Kind, Options, Table, as_texts, listed

# The names that a matrix goes by, in lower case, and those of its labels.
_PARTNERS = {"x": "y", "fea": "gnd", "data": "labels", "features": "labels", "images": "labels"}


def numpy_variables(path: Path, options: Options) -> dict[str, Any]:
    if path.suffix.lower() == ".npz":
        return dict(read_arrays(path, options.max_gb))
    return {path.stem: np.load(path, mmap_mode="r")}


def variables_table(variables: Mapping[str, Any], options: Options) -> Table:
    """The table of the one evident matrix, with the variables that have a value for each row."""
    name = _matrix_name(variables, options)
    matrix = variables[name]
    if isinstance(matrix, list):
        return _cells_table(name, matrix, options)
    if matrix.ndim > 2:
        # An image stack has its samples first; MATLAB's often has them last.
        axes = [0, matrix.ndim - 1]
    else:
        matrix = matrix.reshape(1, -1) if matrix.ndim < 2 else matrix
        axes = [0, 1]
    others = {other: value for other, value in variables.items() if other != name}
    sides = [_sides(others, matrix.shape[axis]) for axis in axes]
    labels = [_label_name(name, found) for found in sides]
    evidence = [
        (math.prod(matrix.shape) == matrix.shape[axis] * (options.width or 0), bool(label), bool(s))
        for axis, label, s in zip(axes, labels, sides, strict=True)
    ]
    if options.samples_in is None and evidence[0] == evidence[1] and sides[0] and matrix.ndim == 2:
        raise ValueError(
            f'"{name}" is {matrix.shape[0]} × {matrix.shape[1]}, and its labels fit its rows and '
            "its columns. Say which are the samples with --samples-in rows or columns."
        )
    turned = options.samples_in == "columns" if options.samples_in else evidence[1] > evidence[0]
    if turned:
        matrix = matrix.T if matrix.ndim == 2 else np.moveaxis(matrix, -1, 0)
    table = matrix_table(matrix, sides[turned], labels[turned], turned)
    table.notes.append(f'Read "{name}", one sample from each {"column" if turned else "row"}.')
    return table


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


def label_vector(value: Any, n_rows: int) -> Array | None:
    """One label a row, from a vector or a one-hot matrix; None if it is neither."""
    if isinstance(value, list) and not all(map(np.isscalar, value)):
        return None
    if n_rows not in np.shape(value):
        return None
    array = value.toarray() if sparse.issparse(value) else np.asarray(value)
    if array.size == n_rows:
        return array.ravel()
    array = array if len(array) == n_rows else array.T
    if array.ndim == 2 and array.dtype.kind in "biuf":
        hot = array == 1
        if (hot.sum(axis=1) == 1).all() and np.isin(array[~hot], (0, -1)).all():
            return hot.argmax(axis=1) + 1
    return None


def _blocks(
    matrix: Any, sides: list[Array], features: list[int], texts: list[int]
) -> Iterator[Block]:
    n_rows, width = matrix.shape[0], math.prod(matrix.shape[1:])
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


def _is_matrix(value: Any) -> bool:
    if isinstance(value, list):
        return bool(value) and all(isinstance(v, np.ndarray) and v.ndim == 2 for v in value)
    shape = getattr(value, "shape", ())
    return len(shape) > 1 and value.dtype.kind in "biufc" and 0 not in shape


def _matrix_name(variables: Mapping[str, Any], options: Options) -> str:
    if options.variable is not None:
        name = list(variables)[choose(options.variable, list(variables), "variable")]
        if not _is_matrix(variables[name]):
            raise ValueError(f'"{name}" is not a matrix of numbers.')
        return name
    found = [name for name, value in variables.items() if _is_matrix(value)]
    usual = [name for name in found if name.lower().rpartition(".")[2] in _PARTNERS]
    if len(usual) != 1 and len(found) > 1:
        # A matrix of labels is no candidate.
        shapes = {name: getattr(variables[name], "shape", (0,)) for name in found}
        found = [n for n in found if label_vector(variables[n], max(shapes[n])) is None] or found
    if len(usual) == 1 or len(found) == 1:
        return (usual if len(usual) == 1 else found)[0]
    vectors = [name for name, value in variables.items() if np.size(value) == options.width]
    if not found and len(vectors) == 1:
        return vectors[0]  # MATLAB's single row arrives as a vector.
    if not found:
        raise ValueError(f"it holds no matrix of numbers, only {listed(list(variables))}.")
    raise ValueError(f"it holds the matrices {listed(found)}. Choose one with --variable.")


def _sides(variables: Mapping[str, Any], n_rows: int) -> dict[str, Array]:
    vectors = {name: label_vector(value, n_rows) for name, value in variables.items()}
    return {name: vector for name, vector in vectors.items() if vector is not None}


def _label_name(matrix: str, sides: Mapping[str, Array]) -> str | None:
    """The variable whose name goes with the matrix's, as y with X and Ys with Xs."""
    lower = matrix.lower()
    partners = {
        lower[: match.start()] + partner + lower[match.end() :]
        for stem, partner in _PARTNERS.items()
        for match in re.finditer(stem, lower)
    }
    for usual in (partners, {"y", *LABEL_NAMES}):
        if len(found := [name for name in sides if name.lower() in usual]) == 1:
            return found[0]
    return None


def _cells_table(name: str, cells: list[Array], options: Options) -> Table:
    """MATLAB's cell array with one matrix a class. The side that they share is the features'."""
    alike = [len({cell.shape[axis] for cell in cells}) == 1 for axis in (0, 1)]
    if options.samples_in is None and alike[0] == alike[1]:
        raise ValueError(
            f'the shapes of the cells of "{name}" do not show whether samples are rows or '
            "columns. Say which with --samples-in."
        )
    turned = options.samples_in == "columns" if options.samples_in else alike[0]
    if not alike[not turned]:
        raise ValueError(f'the cells of "{name}" differ in their number of features.')
    parts = [cell.T if turned else cell for cell in cells]
    labels = np.repeat(np.arange(1, len(parts) + 1), [len(part) for part in parts])
    table = matrix_table(np.vstack(parts), {"cell": labels}, "cell", turned)
    table.notes.append(f'Read "{name}", one class from each cell.')
    return table
