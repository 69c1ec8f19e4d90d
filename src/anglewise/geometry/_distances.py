"""Distances between subspaces, as functions of their principal angles.

Subspaces of unequal dimension have as many angles as the smaller one has dimensions, so a subspace
is at distance 0 from any that contains it.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats
from ._angles import principal_angles

# Each takes the ascending angles along the last axis.
METRICS: dict[str, Callable[[Floats], Floats]] = {
    "chordal": lambda angles: np.linalg.norm(np.sin(angles), axis=-1),
    "geodesic": lambda angles: np.linalg.norm(angles, axis=-1),
    "max_correlation": lambda angles: np.sin(angles[..., 0]),
    "min_correlation": lambda angles: np.sin(angles[..., -1]),
}


def max_correlation_distance(A: ArrayLike, B: ArrayLike) -> float:
    """The sine of the smallest principal angle; d_max, equation (10) of Sokolić et al.

    Parameters
    ----------
    A : array-like of shape (n_features, a)
    B : array-like of shape (n_features, b)

    Examples
    --------
    >>> round(max_correlation_distance([[1, 0], [0, 1], [0, 0]], [[1, 0], [0, 1], [0, 1]]), 4)
    0.0
    """
    return float(METRICS["max_correlation"](_angles(A, B)))


def min_correlation_distance(A: ArrayLike, B: ArrayLike) -> float:
    """The sine of the largest principal angle; d_min, equation (11) of Sokolić et al.

    Parameters
    ----------
    A : array-like of shape (n_features, a)
    B : array-like of shape (n_features, b)

    Examples
    --------
    >>> round(min_correlation_distance([[1, 0], [0, 1], [0, 0]], [[1, 0], [0, 1], [0, 1]]), 4)
    0.7071
    """
    return float(METRICS["min_correlation"](_angles(A, B)))


def geodesic_distance(A: ArrayLike, B: ArrayLike) -> float:
    """The root of the summed squared principal angles: arc length on the Grassmann manifold.

    Parameters
    ----------
    A : array-like of shape (n_features, a)
    B : array-like of shape (n_features, b)

    Examples
    --------
    >>> round(geodesic_distance([[1, 0], [0, 1], [0, 0]], [[1, 0], [0, 1], [0, 1]]), 4)
    0.7854
    """
    return float(METRICS["geodesic"](_angles(A, B)))


def chordal_distance(A: ArrayLike, B: ArrayLike) -> float:
    """The root of the summed squared sines of the principal angles.

    Parameters
    ----------
    A : array-like of shape (n_features, a)
    B : array-like of shape (n_features, b)

    Examples
    --------
    >>> round(chordal_distance([[1, 0], [0, 1], [0, 0]], [[1, 0], [0, 1], [0, 1]]), 4)
    0.7071
    """
    return float(METRICS["chordal"](_angles(A, B)))


def _angles(A: ArrayLike, B: ArrayLike) -> Floats:
    angles = principal_angles(A, B)
    if not angles.size:
        raise ValueError("A subspace of dimension 0 makes no angles, so it has no distance.")
    return angles
