"""Principal angles and vectors, and the subspaces that they define."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, as_columns
from ._bases import basis_pair

# Angles under this are the rounding of orthonormal bases in float64.
ANGLE_TOLERANCE = 1e-12


def principal_angles(A: ArrayLike, B: ArrayLike) -> Floats:
    """The principal angles between two subspaces; equation (9) of Sokolić et al.

    Each angle comes from its sine and its cosine together, so tiny and nearly right angles are
    both accurate to about 1e-15, times the condition number of the spanning sets.

    Parameters
    ----------
    A : array-like of shape (n_features, a)
    B : array-like of shape (n_features, b)
        The columns of each span a subspace.

    Returns
    -------
    ndarray of shape (k,)
        Radians, ascending; k is the smaller of the two dimensions.

    Examples
    --------
    >>> principal_angles([[1, 0], [0, 1], [0, 0]], [[1, 0], [0, 1], [0, 1]]).round(4)
    array([0.    , 0.7854])
    """
    return angles_between_bases(*basis_pair(A, B))


def principal_vectors(A: ArrayLike, B: ArrayLike) -> tuple[Floats, Floats]:
    """The pairs of unit vectors that make the principal angles.

    Parameters
    ----------
    A : array-like of shape (n_features, a)
    B : array-like of shape (n_features, b)

    Returns
    -------
    in_A, in_B : ndarray of shape (n_features, k)
        Orthonormal columns. Column l of the two makes the l-th principal angle.

    Examples
    --------
    >>> in_plane, on_line = principal_vectors([[1, 0], [0, 1], [0, 0]], [[3], [0], [4]])
    >>> abs(in_plane.T).round(2), abs(on_line.T).round(2)
    (array([[1., 0., 0.]]), array([[0.6, 0. , 0.8]]))
    """
    first, second = basis_pair(A, B)
    left, cosines, right = np.linalg.svd(first.T @ second, full_matrices=False)
    in_first = first @ left
    in_second = second @ right.T
    # Cosines cannot tell small angles apart, so the sines sort out those vectors.
    small = cosines > np.sqrt(0.5)
    in_second[:, small] = directions_by_angle(in_second[:, small], first)[0]
    nearest = first @ (first.T @ in_second[:, small])
    in_first[:, small] = nearest / np.linalg.norm(nearest, axis=0)
    return in_first, in_second


def intersection(A: ArrayLike, B: ArrayLike, *, tol: float = ANGLE_TOLERANCE) -> Floats:
    """An orthonormal basis of the directions that two subspaces share.

    Parameters
    ----------
    A : array-like of shape (n_features, a)
    B : array-like of shape (n_features, b)
    tol : float, default=1e-12
        A principal angle whose sine is at most this counts as zero.

    Returns
    -------
    ndarray of shape (n_features, dimension)

    Examples
    --------
    >>> abs(intersection([[1, 0], [0, 1], [0, 0]], [[0, 0], [1, 0], [0, 1]]).T)
    array([[0., 1., 0.]])
    """
    return split_shared(*basis_pair(A, B), tol)[0]


def complement(
    A: ArrayLike, *, within: ArrayLike | None = None, tol: float = ANGLE_TOLERANCE
) -> Floats:
    """An orthonormal basis of the directions that are orthogonal to a subspace.

    Parameters
    ----------
    A : array-like of shape (n_features, a)
    within : array-like of shape (n_features, b), optional
        Look only inside this subspace. By default the whole space, which takes a
        features × features array.
    tol : float, default=1e-12
        A cosine of at most this counts as zero.

    Returns
    -------
    ndarray of shape (n_features, dimension)

    Examples
    --------
    >>> abs(complement([[1], [0], [0]], within=[[1, 0], [0, 1], [0, 0]]).T)
    array([[0., 1., 0.]])
    """
    space = np.eye(len(as_columns(A, "A"))) if within is None else within
    excluded, basis = basis_pair(A, space)
    return split_orthogonal(basis, excluded, tol)[0]


def angles_between_bases(first: Floats, second: Floats) -> Floats:
    """`principal_angles` for bases that are orthonormal already."""
    if first.shape[1] < second.shape[1]:
        first, second = second, first
    overlap = first.T @ second
    cosines = np.linalg.svd(overlap, compute_uv=False)
    sines = np.linalg.svd(second - first @ overlap, compute_uv=False)
    return np.arctan2(sines[::-1], cosines)


def directions_by_angle(basis: Floats, other: Floats) -> tuple[Floats, Floats]:
    """`basis`, turned so that its columns make ascending angles with `other`; and their sines."""
    _, sines, turn = np.linalg.svd(basis - other @ (other.T @ basis), full_matrices=False)
    return basis @ turn[::-1].T, sines[::-1]


def split_shared(basis: Floats, other: Floats, tol: float) -> tuple[Floats, Floats]:
    """Split an orthonormal basis into the part that lies in `other`, and the rest."""
    directions, sines = directions_by_angle(basis, other)
    return directions[:, sines <= tol], directions[:, sines > tol]


def split_orthogonal(basis: Floats, other: Floats, tol: float) -> tuple[Floats, Floats]:
    """Split an orthonormal basis into the part that is orthogonal to `other`, and the rest."""
    _, cosines, turn = np.linalg.svd(other.T @ basis)
    seen = np.count_nonzero(cosines > tol)
    return basis @ turn[seen:].T, basis @ turn[:seen].T
