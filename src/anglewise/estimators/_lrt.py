"""LRT: the low-rank transform of Qiu and Sapiro."""

from numbers import Integral, Real

import numpy as np
from scipy.linalg import eigvalsh

from ..arrays import Floats
from ..samples import Rows
from ..summaries import leading_eigenpairs
from ..text import with_progress
from ._linear import BaseLinearTransformer, padded, project, span_of

# A singular value under this share of the largest counts as zero.
_RANK_THRESHOLD = 1e-6
# The objective does not fall at every step, so progress is measured over this many.
_LRT_PATIENCE = 10


class LRT(BaseLinearTransformer):
    """The transform that lowers the rank of each class and keeps up the rank of all the data.

    It minimises the sum of the classes' nuclear norms less the nuclear norm of all rows, with its
    own spectral norm held at 1, by projected subgradient steps. See Q. Qiu and G. Sapiro,
    "Learning Transformations for Clustering and Classification", JMLR 16, 2015.

    Parameters
    ----------
    n_components : int, optional
        At most, and by default, the smaller of the numbers of rows and of features.
    step : float, default=0.2
        Over the spectral norm of the data, so that their scale plays no part. It is halved when
        a step raises the objective.
    max_iter : int, default=100
    tol : float, default=1e-3
        It stops when ten steps lower the objective by less than this share of its first value.
    progress : bool, default=True
        Whether to show a progress bar in a terminal or notebook.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The iterate with the lowest objective.
    objective_curve_ : ndarray of shape (n_iterations,)
        The objective of each iterate, from the uncentred principal projection on.
    n_iter_ : int

    Examples
    --------
    >>> from anglewise.geometry import principal_angles
    >>> X, y = [[1, 0], [2, 0], [1, 0.3], [2, 0.6]], [0, 0, 1, 1]
    >>> Z = LRT().fit_transform(X, y)
    >>> bool(np.degrees(principal_angles(Z[0], Z[2])) > 85)
    True
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        step: float = 0.2,
        max_iter: int = 100,
        tol: float = 1e-3,
        progress: bool = True,
    ) -> None:
        self.n_components = n_components
        self.step = step
        self.max_iter = max_iter
        self.tol = tol
        self.progress = progress

    def _learn(self, sample: Rows, n_components: int) -> None:
        if not (isinstance(self.step, Real) and 0 < self.step < np.inf):
            raise ValueError(f"step must be a positive number, not {self.step!r}.")
        if not (isinstance(self.max_iter, Integral) and self.max_iter > 0):
            raise ValueError(f"max_iter must be a whole number from 1 up, not {self.max_iter!r}.")
        energies, directions = span_of(sample.X, np.arange(len(sample)))
        # A triangular factor has the objective and the gradient of the rows that it stands for.
        factors = [
            np.linalg.qr(project(sample.X[rows], directions), mode="r") for rows in sample.members
        ]
        best, curve = self._descend(factors, np.sqrt(energies), min(n_components, len(energies)))
        self.components_ = padded(best @ directions, n_components)
        self.objective_curve_ = np.array(curve)
        self.n_iter_ = len(curve)

    def _descend(
        self, factors: list[Floats], singular_values: Floats, n_components: int
    ) -> tuple[Floats, list[float]]:
        best = current = np.eye(n_components, len(singular_values))
        stack = np.vstack(factors)
        edges = np.cumsum([len(factor) for factor in factors])[:-1]
        step = self.step / singular_values[0]
        curve = []
        for _ in with_progress(range(self.max_iter), "LRT", self.max_iter, self.progress):
            parts = [_nuclear_norm(rows) for rows in np.split(stack @ current.T, edges)]
            whole, whole_slope = _nuclear_norm((current * singular_values).T)
            curve.append(sum(norm for norm, _ in parts) - whole)
            if curve[-1] <= min(curve):
                best = current
            elif curve[-1] > curve[-2]:
                step /= 2
            earlier = curve[:-_LRT_PATIENCE]
            if earlier and min(earlier) - min(curve) <= self.tol * curve[0]:
                break
            slope = np.vstack([slope for _, slope in parts]).T @ stack
            current = current - step * (slope - whole_slope.T * singular_values)
            top = eigvalsh(current @ current.T, subset_by_index=[n_components - 1] * 2)[0]
            current = current / np.sqrt(top)
        return best, curve


def _nuclear_norm(matrix: Floats) -> tuple[float, Floats]:
    """The norm, and its subgradient U Vᵀ."""
    wide = matrix if len(matrix) <= matrix.shape[1] else matrix.T
    energies, vectors = leading_eigenpairs(wide @ wide.T)
    values = np.sqrt(energies)
    real = values > _RANK_THRESHOLD * values.max(initial=0.0)
    slope = (vectors[:, real] / values[real]) @ (vectors[:, real].T @ wide)
    return float(values.sum()), slope if wide is matrix else slope.T
