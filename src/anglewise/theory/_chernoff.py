"""Theorem 1 of Sokolić et al., and its matched case, the Bhattacharyya bound."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Floats, as_finite, frozen
from ..model import SubspaceModel
from ._forms import score_forms
from ._pairs import require_comparable
from ._tails import alpha_limits, best_chernoff_bounds, log_chernoff_bounds


@dataclass(frozen=True, eq=False)
class MismatchBound:
    """Theorem 1. The arrays have a row for each true class and a column for each rival.

    Attributes
    ----------
    pairwise : ndarray of shape (n_classes, n_classes)
        Equation (14). At a given alpha it can exceed 1; where that alpha is infeasible it is 1.
    total : float
        Equation (13): the rows summed, weighted by the true priors. It can exceed 1.
    alpha : ndarray of shape (n_classes, n_classes)
        The best alpha is 0 where no bound is under 1, and infinite where the error is 0.
    alpha_max : ndarray of shape (n_classes, n_classes)
        Equation (12) is positive definite exactly for alphas under this.
    """

    pairwise: Floats
    total: float
    alpha: Floats
    alpha_max: Floats


@dataclass(frozen=True, eq=False)
class BhattacharyyaBound:
    """The Bhattacharyya bound.

    Attributes
    ----------
    distances : ndarray of shape (n_classes, n_classes)
        The Bhattacharyya distance K of each pair.
    total : float
        The sum of √(p_i p_j)·exp(−K) over the unordered pairs.
    """

    distances: Floats
    total: float


def mismatch_bound(
    true: SubspaceModel, assumed: SubspaceModel, *, alpha: ArrayLike | None = None
) -> MismatchBound:
    """The upper bound of Theorem 1 of Sokolić et al. on the error of a mismatched classifier.

    It is a Chernoff bound, and as such is extended here to means and to unequal noise variances.

    Parameters
    ----------
    true, assumed : SubspaceModel
    alpha : float or array-like of shape (n_classes, n_classes), optional
        Positive. By default, the best for each pair.

    Returns
    -------
    record with `pairwise`, `total`, `alpha` and `alpha_max`

    Examples
    --------
    >>> true = SubspaceModel.from_factors([[[1], [0]], [[0], [1]]], 0.01)
    >>> assumed = SubspaceModel.from_factors([[[1, 0], [0, 1]], [[0], [1]]], 0.01)
    >>> round(mismatch_bound(true, assumed).total, 4)
    0.3461
    """
    require_comparable(true, assumed)
    logs, alphas, limits = log_bounds(true, assumed, checked_alphas(alpha, len(true.classes)))
    with np.errstate(over="ignore"):
        pairwise = np.exp(logs)
    occurring = true.priors > 0
    total = float(true.priors[occurring] @ pairwise[occurring].sum(axis=1))
    return MismatchBound(frozen(pairwise), total, frozen(alphas), frozen(limits))


def bhattacharyya_bound(model: SubspaceModel) -> BhattacharyyaBound:
    """The Bhattacharyya bound on the error of the classifier that knows the model.

    For two classes of equal prior it is ½·exp(−K), as in Huang et al. Means are allowed.

    Parameters
    ----------
    model : SubspaceModel

    Returns
    -------
    record with `distances` and `total`

    Examples
    --------
    >>> model = SubspaceModel.from_factors([[[1], [0]], [[0], [1]]], 0.01)
    >>> round(bhattacharyya_bound(model).total, 4)
    0.0985
    """
    even = model.replace(priors=None) if isinstance(model, SubspaceModel) else model
    require_comparable(model, even)
    upper = np.triu(np.ones((len(model.classes),) * 2, dtype=bool), 1)
    logs = log_bounds(even, even, 0.5 * upper, upper)[0]
    distances = np.where(upper, np.maximum(-logs, 0.0), 0.0)
    total = np.sqrt(model.priors) @ (upper * np.exp(-distances)) @ np.sqrt(model.priors)
    return BhattacharyyaBound(frozen(distances + distances.T), float(total))


def checked_alphas(alpha: ArrayLike | None, n_classes: int) -> Floats | None:
    """An alpha for each pair, with a zero diagonal."""
    if alpha is None:
        return None
    given = as_finite(alpha, "alpha")
    pairs = ~np.eye(n_classes, dtype=bool)
    if given.shape not in ((), pairs.shape) or (given * pairs)[pairs].min() <= 0:
        raise ValueError(
            f"alpha must be a positive number, or a {n_classes} × {n_classes} array of them."
        )
    return given * pairs


def log_bounds(
    true: SubspaceModel, assumed: SubspaceModel, alphas: Floats | None, wanted: Array | None = None
) -> tuple[Floats, Floats, Floats]:
    """Logs of the pairwise bounds, their alphas, and the limits on those."""
    shape = (len(true.classes),) * 2
    logs = np.full(shape, -np.inf)
    used = np.zeros(shape)
    limits = np.zeros(shape)
    for cells, forms in score_forms(true, assumed, wanted):
        limits[cells] = alpha_limits(forms)
        if alphas is None:
            used[cells], logs[cells] = best_chernoff_bounds(forms)
        else:
            used[cells] = alphas[cells]
            feasible = alphas[cells] * forms.weights.max(axis=1) < 1
            logs[cells] = log_chernoff_bounds(forms, alphas[cells] * feasible)
    return logs, used, limits
