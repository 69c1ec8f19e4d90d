"""The linear map from raw rows to the space in which a model's noise is isotropic."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Constant, Floats, as_finite, as_float64, frozen


@dataclass(frozen=True, eq=False)
class Whitener:
    """Divides each feature by its scale, then stretches a few orthogonal directions.

    Attributes
    ----------
    scales : ndarray of shape (n_features,)
    directions : ndarray of shape (n_features, k)
        Orthonormal columns.
    gains : ndarray of shape (k,)
        The factor along each direction. Everything orthogonal to them is left alone.
    """

    scales: Floats
    directions: Floats
    gains: Floats

    def __post_init__(self) -> None:
        if self.directions.shape != (len(self.scales), len(self.gains)):
            raise ValueError("The whitener needs one scale a feature and one gain a direction.")
        if not ((self.scales > 0).all() and (self.gains > 0).all()):
            raise ValueError("The whitener's scales and gains must be positive.")
        for array in (self.scales, self.directions, self.gains):
            frozen(array)

    @classmethod
    def from_matrix(cls, matrix: ArrayLike) -> Self:
        """The whitener that multiplies rows by a symmetric positive definite matrix."""
        square = as_finite(matrix, "whitener")
        if square.ndim == 2 and square.shape == square.T.shape:
            gains, directions = np.linalg.eigh(square)
            if gains[0] > 0 and np.abs(square - square.T).max() <= 1e-8 * gains[-1]:
                return cls(np.full(len(square), 1 / gains[0]), directions, gains / gains[0])
        raise ValueError(
            "whitener must be another model's whitener or a symmetric positive definite matrix, "
            "such as the inverse square root of the noise covariance."
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Whitener) and (
            np.array_equal(self.scales, other.scales)
            and np.array_equal(self.gains, other.gains)
            and np.array_equal(self.directions, other.directions)
        )

    @property
    def log_jacobian(self) -> float:
        """Log of the factor by which whitening multiplies volumes."""
        return float(np.log(self.gains).sum() - np.log(self.scales).sum())

    def transform(self, rows: Array) -> Floats:
        """Raw rows in the whitened space."""
        rows = as_float64(rows)
        return self.stretch(rows / self._constants[0].like(rows))

    def inverse_transform(self, rows: Floats) -> Floats:
        """Whitened rows in the raw space."""
        along = rows @ self.directions
        return (rows + (along * (1 / self.gains - 1)) @ self.directions.T) * self.scales

    def pull_back(self, probes: Floats) -> Floats:
        """Rows whose product with a raw row equals that of `probes` with the whitened row."""
        return self.stretch(probes) / self.scales

    def stretch(self, rows: Floats) -> Floats:
        """The second half of `transform`, whose matrix is symmetric."""
        if not len(self.gains):
            return rows
        _, matrix, *excess = (constant.like(rows) for constant in self._constants)
        if excess:
            return rows + ((rows @ matrix) * excess[0]) @ matrix.T
        return rows @ matrix

    @cached_property
    def _constants(self) -> tuple[Constant, ...]:
        """The scales; then the stretch as one matrix where that is cheaper, else its factors."""
        stretch = [self.directions, self.gains - 1]
        if 2 * len(self.gains) > len(self.scales):
            stretch = [np.eye(len(self.scales)) + (stretch[0] * stretch[1]) @ stretch[0].T]
        return tuple(map(Constant, [self.scales, *stretch]))
