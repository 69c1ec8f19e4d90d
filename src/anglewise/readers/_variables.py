"""Files of named arrays: which is the matrix, and which hold its labels."""

import math
import re
import warnings
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from ..arrays import Array
from ..text import listed
from ._archive import read_arrays
from ._matrix import matrix_table, require_matrix_size
from ._names import LABEL_NAMES, choose
from ._table import Options, Table

# The names that a matrix goes by, in lower case, and those of its labels.
_PARTNERS = {"x": "y", "fea": "gnd", "data": "labels", "features": "labels", "images": "labels"}
_OBJECT_ADVICE = "Save it in MATLAB as numbers, with double or table2array, or with cellstr."


class MatlabObject:
    """Stands for a variable that only MATLAB can decode, such as a string, table or datetime."""


def numpy_variables(path: Path, options: Options) -> dict[str, Any]:
    if path.suffix.lower() == ".npz":
        return dict(read_arrays(path, options.max_gb))
    return {path.stem: np.load(path, mmap_mode="r")}


def variables_table(variables: Mapping[str, Any], options: Options) -> Table:
    """The table of the one evident matrix, with the variables that have a value for each row."""
    name = _matrix_name(variables, options)
    matrix = variables[name]
    if isinstance(matrix, list):
        table = _cells_table(name, matrix, options)
    else:
        table = _labelled_table(name, variables, options)
    objects = _objects(variables)
    if objects:
        table.notes.append(f"Left out, as objects that only MATLAB can read: {listed(objects)}.")
        if table.label is None and (label := _label_name(name, objects)):
            warnings.warn(
                f'"{label}" may hold the labels, but only MATLAB can read it. {_OBJECT_ADVICE}',
                stacklevel=2,
            )
    return table


def _labelled_table(name: str, variables: Mapping[str, Any], options: Options) -> Table:
    matrix = variables[name]
    if sparse.issparse(matrix):
        options.require_size(8 * math.prod(matrix.shape), "the data")
    if matrix.ndim > 2:
        # An image stack has its samples first; MATLAB's often has them last.
        axes = [0, matrix.ndim - 1]
    else:
        if matrix.ndim < 2:
            matrix = matrix.reshape(1, -1)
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
    require_matrix_size(matrix.shape, options)
    table = matrix_table(matrix, sides[turned], labels[turned], turned)
    table.notes.append(f'Read "{name}", one sample from each {"column" if turned else "row"}.')
    return table


def label_vector(value: Any, n_rows: int) -> Array | None:
    """One label a row, from a vector or a one-hot matrix; None if it is neither."""
    if isinstance(value, list) and not all(map(np.isscalar, value)):
        return _labels_with_gaps(value) if len(value) == n_rows else None
    if n_rows not in np.shape(value):
        return None
    if sparse.issparse(value) and min(value.shape) > 1:
        return _sparse_one_hot(value, n_rows)
    array = value.toarray() if sparse.issparse(value) else np.asarray(value)
    if array.size == n_rows:
        return array.ravel()
    if len(array) != n_rows:
        array = array.T
    if array.ndim == 2 and array.dtype.kind in "biuf":
        hot = array == 1
        if (hot.sum(axis=1) == 1).all() and np.isin(array[~hot], (0, -1)).all():
            return hot.argmax(axis=1) + 1
    return None


def _labels_with_gaps(cells: list[Any]) -> Array | None:
    """The labels in a MATLAB cell array, where '' or [] marks a row without one."""
    labels = ["" if isinstance(cell, np.ndarray) and not cell.size else cell for cell in cells]
    if not all(map(np.isscalar, labels)) or all(label == "" for label in labels):
        return None
    return np.array(labels, dtype=object)


def _sparse_one_hot(matrix: Any, n_rows: int) -> Array | None:
    """As for a dense matrix, but without making one: it could be of any size."""
    if matrix.dtype.kind not in "biuf":
        return None
    entries = sparse.coo_array(matrix if matrix.shape[0] == n_rows else matrix.T)
    hot = entries.data == 1
    order = np.argsort(entries.row[hot])
    one_a_row = np.array_equal(entries.row[hot][order], np.arange(n_rows))
    if one_a_row and np.isin(entries.data[~hot], (0, -1)).all():
        return entries.col[hot][order] + 1
    return None


def _is_matrix(value: Any) -> bool:
    if isinstance(value, list):
        return bool(value) and all(isinstance(v, np.ndarray) and v.ndim == 2 for v in value)
    shape = getattr(value, "shape", ())
    return len(shape) > 1 and value.dtype.kind in "biufc" and 0 not in shape


def _is_uneven_cells(value: Any) -> bool:
    """Whether cells hold matrices beside classes of one row or none, which arrive as vectors."""
    if not isinstance(value, list) or not all(isinstance(cell, np.ndarray) for cell in value):
        return False
    numeric = all(cell.dtype.kind in "biufc" and cell.ndim in (1, 2) for cell in value)
    return numeric and any(cell.ndim == 2 for cell in value) and any(_shared_sides(value))


def _shared_sides(cells: list[Array]) -> list[bool]:
    """Whether the cells agree in their number of rows, and of columns. A vector can be either."""
    shapes = [cell.shape * 2 if cell.ndim == 1 else cell.shape for cell in cells if cell.size]
    return [len({shape[axis] for shape in shapes}) == 1 for axis in (0, 1)]


def _objects(variables: Mapping[str, Any]) -> list[str]:
    return [name for name, value in variables.items() if isinstance(value, MatlabObject)]


def _has_usual_name(name: str) -> bool:
    return name.lower().rpartition(".")[2] in _PARTNERS


def _matrix_name(variables: Mapping[str, Any], options: Options) -> str:
    if options.variable is not None:
        name = list(variables)[choose(options.variable, list(variables), "variable")]
        if isinstance(variables[name], MatlabObject):
            raise ValueError(f'only MATLAB can read "{name}". {_OBJECT_ADVICE}')
        if not (_is_matrix(variables[name]) or _is_uneven_cells(variables[name])):
            raise ValueError(f'"{name}" is not a matrix of numbers.')
        return name
    found = [name for name, value in variables.items() if _is_matrix(value)]
    if not any(map(_has_usual_name, found)):
        uneven = [name for name, value in variables.items() if _is_uneven_cells(value)]
        found += [n for n in uneven if n not in found and (_has_usual_name(n) or not found)]
    usual = [name for name in found if _has_usual_name(name)]
    if len(usual) != 1 and len(found) > 1:
        # A matrix of labels is no candidate.
        shapes = {name: getattr(variables[name], "shape", (0,)) for name in found}
        found = [n for n in found if label_vector(variables[n], max(shapes[n])) is None] or found
    if len(usual) == 1 or len(found) == 1:
        return (usual if len(usual) == 1 else found)[0]
    vectors = [
        name
        for name, value in variables.items()
        if isinstance(value, np.ndarray) and value.size == options.width
    ]
    if not found and len(vectors) == 1:
        return vectors[0]  # MATLAB's single row arrives as a vector.
    if not found and (objects := _objects(variables)):
        raise ValueError(
            f"it holds no matrix of numbers, and only MATLAB can read {listed(objects)}. "
            f"{_OBJECT_ADVICE}"
        )
    if not found:
        raise ValueError(f"it holds no matrix of numbers, only {listed(list(variables))}.")
    raise ValueError(f"it holds the matrices {listed(found)}. Choose one with --variable.")


def _sides(variables: Mapping[str, Any], n_rows: int) -> dict[str, Array]:
    vectors = {name: label_vector(value, n_rows) for name, value in variables.items()}
    return {name: vector for name, vector in vectors.items() if vector is not None}


def _label_name(matrix: str, sides: Collection[str]) -> str | None:
    """The variable whose name goes with the matrix's, as y with X and Ys with Xs."""
    lower = matrix.lower()
    partners = {
        lower[: match.start()] + partner + lower[match.end() :]
        for stem, partner in _PARTNERS.items()
        for match in re.finditer(stem, lower)
    }
    for usual in (partners, {"y", *LABEL_NAMES}):
        found = [name for name in sides if name.lower() in usual]
        if len(found) == 1:
            return found[0]
    return None


def _cells_table(name: str, cells: list[Array], options: Options) -> Table:
    """MATLAB's cell array with one matrix a class. The side that they share is the features'."""
    alike = _shared_sides(cells)
    if options.samples_in is None and alike[0] == alike[1]:
        raise ValueError(
            f'the shapes of the cells of "{name}" do not show whether samples are rows or '
            "columns. Say which with --samples-in."
        )
    turned = options.samples_in == "columns" if options.samples_in else alike[0]
    if not alike[not turned]:
        raise ValueError(f'the cells of "{name}" differ in their number of features.')
    parts = {
        number: np.atleast_2d(cell.T if turned else cell)
        for number, cell in enumerate(cells, 1)
        if cell.size
    }
    labels = np.repeat(list(parts), [len(part) for part in parts.values()])
    matrix = np.vstack(list(parts.values()))
    require_matrix_size(matrix.shape, options)
    table = matrix_table(matrix, {"cell": labels}, "cell", turned)
    table.notes.append(f'Read "{name}", one class from each cell.')
    return table
