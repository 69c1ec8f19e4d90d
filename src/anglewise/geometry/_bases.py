"""Orthonormal bases from spanning sets."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import EPS, Floats, as_columns

# The mean of centred values is at most this share of the largest, also after rounding to float32.
_CENTRING = 1e-5


def orthonormal_basis(A: ArrayLike) -> Floats:
    """An orthonormal basis of the space that the columns of `A` span.

    The lengths of the columns play no part, and dependent or zero columns add nothing. A
    matrix that is wider than tall and spans everything is refused, since its rows are the vectors.

    Parameters
    ----------
    A : array-like of shape (n_features, n_vectors)

    Returns
    -------
    ndarray of shape (n_features, dimension)

    Examples
    --------
    >>> orthonormal_basis([[1, 2], [1, 2], [0, 0]]).shape
    (3, 1)
    """
    return basis_of(as_columns(A, "A"), "A")


def basis_pair(A: ArrayLike, B: ArrayLike) -> tuple[Floats, Floats]:
    """Orthonormal bases of two subspaces of one space."""
    first = as_columns(A, "A")
    second = as_columns(B, "B")
    if len(first) != len(second):
        raise ValueError(
            f"The subspaces lie in different spaces: their vectors have {len(first)} and "
            f"{len(second)} entries. Give one vector a column."
        )
    return basis_of(first, "A"), basis_of(second, "B")


def padded_stack(bases: Sequence[Floats]) -> Floats:
    """The bases as rows of one array of shape (bases, highest rank, features), padded with 0."""
    stack = np.zeros((len(bases), max(basis.shape[1] for basis in bases), len(bases[0])))
    for rows, basis in zip(stack, bases, strict=True):
        rows[: basis.shape[1]] = basis.T
    return stack


def basis_of(columns: Floats, name: str) -> Floats:
    """`orthonormal_basis` for a checked matrix, which an error calls by this name."""
    height, width = columns.shape
    sizes = np.abs(columns).max(axis=0, initial=0.0)
    # Scaling by a power of two evens out the columns without rounding them.
    columns = np.ldexp(columns[:, sizes > 0], -np.frexp(sizes[sizes > 0])[1])
    left, values, _ = np.linalg.svd(columns, full_matrices=False)
    rank = np.count_nonzero(values > 2 * max(columns.shape) * EPS * values.max(initial=0.0))
    # Rows that have had their mean taken off span all that such columns can: one dimension less.
    is_centred = height > 2 and np.abs(columns.sum(axis=0)).max(initial=0.0) < height * _CENTRING
    if height < width and rank >= height - is_centred:
        raise ValueError(
            f"The {width:,} columns of {name} span all that vectors of {height:,} entries can, so "
            "their angles are 0. If its rows are the vectors, such as images, transpose it."
        )
    # Householder QR moves the span less than the SVD does, but needs independent columns.
    if rank == columns.shape[1]:
        return np.linalg.qr(columns)[0]
    return left[:, :rank]
