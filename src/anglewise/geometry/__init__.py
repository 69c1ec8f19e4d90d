"""Angles and distances between linear subspaces: arrays in, arrays out.

A subspace is given by any matrix whose columns span it. The columns need not be orthonormal or
independent. Angles are in radians and ascend.
"""

from ._angles import (
    angles_between_bases,
    complement,
    intersection,
    principal_angles,
    principal_vectors,
    split_orthogonal,
    split_shared,
)
from ._bases import orthonormal_basis, padded_stack
from ._distances import (
    chordal_distance,
    geodesic_distance,
    max_correlation_distance,
    min_correlation_distance,
)
from ._pairwise import mean_subspace, pairwise_distances, smallest_angles

__all__ = [
    "chordal_distance",
    "complement",
    "geodesic_distance",
    "intersection",
    "max_correlation_distance",
    "mean_subspace",
    "min_correlation_distance",
    "orthonormal_basis",
    "pairwise_distances",
    "principal_angles",
    "principal_vectors",
]
