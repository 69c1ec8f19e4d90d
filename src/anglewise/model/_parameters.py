"""Checks that turn what a user passes into a model's parameters."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import EPS, Array, Floats, as_columns, as_finite, as_real, frozen


def checked_subspace(basis: ArrayLike, variances: ArrayLike, name: str) -> tuple[Floats, Floats]:
    """An orthonormal basis and a positive variance for each of its vectors."""
    vectors = as_columns(basis, f"The basis of {name}")
    spread = as_finite(variances, f"The variances of {name}")
    rank = vectors.shape[1]
    if spread.shape not in ((), (rank,)):
        raise ValueError(
            f"The basis of {name} has {rank} columns, but there are {spread.size} variances. "
            "Give one vector a column, and one variance a vector."
        )
    if (spread < 0).any():
        raise ValueError(f"The variances of {name} must not be negative.")
    skew = vectors.T @ vectors - np.eye(rank)
    if np.abs(skew).max(initial=0.0) > 1e-5:
        raise ValueError(
            f"The basis of {name} does not have orthonormal columns. "
            "For any other spanning set, use SubspaceModel.from_factors."
        )
    # At low noise, the skew that float32 leaves in a basis would swamp the scores.
    while np.abs(skew).max(initial=0.0) > 1e-13:
        vectors = vectors - vectors @ skew / 2
        skew = vectors.T @ vectors - np.eye(rank)
    spread = np.broadcast_to(spread, (rank,))
    return frozen(vectors[:, spread > 0]), frozen(spread[spread > 0])


def subspace_of_factor(factor: ArrayLike, name: str) -> tuple[Floats, Floats]:
    """Eigenvectors and positive eigenvalues of F Fᵀ."""
    columns = as_columns(factor, name)
    basis, deviations, _ = np.linalg.svd(columns, full_matrices=False)
    real = deviations > max(columns.shape) * _precision(factor) * deviations.max(initial=0.0)
    return basis[:, real], deviations[real] ** 2


def subspace_of_covariance(covariance: ArrayLike, name: str) -> tuple[Floats, Floats]:
    """Eigenvectors and positive eigenvalues of a covariance matrix, largest first."""
    matrix = as_finite(covariance, name)
    if matrix.ndim != 2 or matrix.shape != matrix.T.shape:
        raise ValueError(f"{name} must be a square matrix, not of shape {matrix.shape}.")
    variances, basis = np.linalg.eigh(matrix)
    size = np.abs(variances).max()
    rounding = (8 + len(matrix)) * _precision(covariance) * size
    if np.abs(matrix - matrix.T).max() > max(rounding, 1e-10 * size):
        raise ValueError(f"{name} is not symmetric.")
    if variances[0] < -max(rounding, 1e-10 * size):
        raise ValueError(
            f"{name} is not positive semidefinite: it has the eigenvalue {variances[0]:.3g}."
        )
    # A negative eigenvalue shows how far rounding has moved the zero ones.
    real = variances > max(rounding, -2 * variances[0])
    return basis[:, real][:, ::-1], variances[real][::-1]


def checked_noise_variance(value: object) -> float:
    if not isinstance(value, Real) or isinstance(value, bool) or not 0 < float(value) < np.inf:
        raise ValueError(f"The noise variance must be a positive number, not {value!r}.")
    return float(value)


def checked_means(means: ArrayLike | None, shape: tuple[int, int]) -> Floats:
    array = np.zeros(shape) if means is None else as_finite(means, "means")
    if array.shape != shape:
        raise ValueError(f"means must have one row a class, shape {shape}, not {array.shape}.")
    return frozen(array)


def checked_priors(priors: ArrayLike | None, n_classes: int) -> Floats:
    array = np.full(n_classes, 1 / n_classes) if priors is None else as_finite(priors, "priors")
    if array.shape != (n_classes,):
        raise ValueError(f"There are {n_classes} classes, but {array.size} priors.")
    if (array < 0).any():
        raise ValueError("The priors must not be negative.")
    if abs(array.sum() - 1) > 1e-6:
        raise ValueError(f"The priors must sum to 1, but they sum to {array.sum():.7g}.")
    return frozen(array)


def checked_classes(classes: ArrayLike | None, n_classes: int) -> Array:
    array = np.arange(n_classes) if classes is None else np.array(classes)
    if array.shape != (n_classes,) or len(set(array.tolist())) != n_classes:
        raise ValueError(f"classes must be {n_classes} different labels, one for each basis.")
    return frozen(array)


def _precision(values: ArrayLike) -> float:
    dtype = as_real(values, "A matrix").dtype
    if dtype.kind == "f":
        return max(EPS, float(np.finfo(dtype).eps))
    return EPS
