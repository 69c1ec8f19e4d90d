"""A bound from how far each assumed class is from its true one, by Pinsker's inequality."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, frozen
from ..model import SubspaceModel
from ._exact import exact_error
from ._forms import whiten
from ._pairs import require_comparable


@dataclass(frozen=True, eq=False)
class DivergenceBound:
    """The divergence bound.

    Attributes
    ----------
    total : float
    divergences : ndarray of shape (n_classes,)
        The Kullback-Leibler divergence KL(assumed ‖ true) of each class, in nats.
    """

    total: float
    divergences: Floats


def divergence_bound(true: SubspaceModel, assumed: SubspaceModel) -> DivergenceBound:
    """An upper bound on the mismatched error, of the kind that Fig. 3 of Sokolić et al. compares.

    A class's error on true data exceeds its error on assumed data by at most √(KL/2), with the
    smaller of the two divergences. That holds for any priors, and with means. It takes no account
    of where the other classes lie, so any turn of a subspace makes it useless at low noise.

    Parameters
    ----------
    true, assumed : SubspaceModel

    Returns
    -------
    record with `total` and `divergences`

    Examples
    --------
    >>> true = SubspaceModel.from_factors([[[1], [0]], [[0], [1]]], 0.01)
    >>> assumed = SubspaceModel.from_factors([[[1], [0.01]], [[0], [1]]], 0.01)
    >>> round(divergence_bound(true, assumed).total, 3)
    0.088
    """
    require_comparable(true, assumed)
    forward = _divergences(assumed, true)
    backward = _divergences(true, assumed)
    errors = exact_error(assumed, assumed).pairwise.sum(axis=1)
    errors = errors + np.sqrt(np.minimum(forward, backward) / 2)
    return DivergenceBound(float(true.priors @ np.minimum(errors, 1)), frozen(forward))


def _divergences(source: SubspaceModel, target: SubspaceModel) -> Floats:
    """KL(source ‖ target) for each class."""
    noise = target.noise_variance
    ratio = source.noise_variance / target.noise_variance
    of_noise = source.n_features * (ratio - 1 - np.log(ratio))
    doubled = of_noise + 2 * (source._log_volumes - target._log_volumes)
    for code, (basis, variances) in enumerate(zip(target.bases, target.variances, strict=True)):
        factor = source.bases[code] * np.sqrt(source.variances[code])
        columns = np.column_stack([factor, source.means[code] - target.means[code]])
        doubled[code] += np.square(whiten(columns, basis, variances, noise)).sum()
        doubled[code] -= ratio * (variances / (variances + noise)).sum()
    return np.maximum(doubled / 2, 0.0)
