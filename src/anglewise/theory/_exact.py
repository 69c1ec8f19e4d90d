"""The error itself, in place of a bound."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..arrays import Array, Floats, frozen
from ..model import SubspaceModel
from ._forms import Forms, score_forms
from ._pairs import nearest_subspace_limit, require_comparable
from ._tails import log_probabilities


@dataclass(frozen=True, eq=False)
class PairwiseError:
    """Exact errors of pairs of classes, and what they imply for the total.

    Attributes
    ----------
    pairwise : ndarray of shape (n_classes, n_classes)
        The probability that the column's class beats the row's, on data from the row's.
    lower, upper : float
        Bounds on the total error, from each class's worst rival and from the sum over its rivals.
        For two classes both are the error.
    """

    pairwise: Floats
    lower: float
    upper: float

    @classmethod
    def of(cls, pairwise: Floats, priors: Floats) -> Self:
        lower = pairwise.max(axis=1)
        upper = np.minimum(pairwise.sum(axis=1), 1)
        return cls(frozen(pairwise), float(priors @ lower), float(priors @ upper))


def exact_error(
    true: SubspaceModel, assumed: SubspaceModel, *, nearest: bool = False
) -> PairwiseError:
    """The error of the classifier that assumes one model, on data from another.

    The models may have means, and may differ in noise variance. Each pairwise error is a contour
    integral, right to about eight digits however small it is. Of two classes that the classifier
    cannot tell apart the first wins, as in `predict`. A noise variance under 1e-13 of the signal's
    gets a warning, since rounding can then outweigh it.

    Parameters
    ----------
    true, assumed : SubspaceModel
    nearest : bool, default=False
        Decide by the nearest subspace of `assumed`, not by its MAP rule.

    Returns
    -------
    record with `pairwise`, `lower` and `upper`

    Examples
    --------
    >>> model = SubspaceModel.from_factors([[[1], [0]], [[0], [1]]], 1e-6)
    >>> print(f"{exact_error(model, model).upper:.4e}")  # (2/π)·atan(σ/√(1 + σ²))
    6.3662e-04
    """
    require_comparable(true, assumed)
    decider = nearest_subspace_limit(assumed) if nearest else assumed
    return PairwiseError.of(np.exp(log_errors(true, decider)), true.priors)


def log_errors(true: SubspaceModel, assumed: SubspaceModel, wanted: Array | None = None) -> Floats:
    """Logs of the pairwise errors; −∞ for the pairs that are not wanted."""
    logs = np.full((len(true.classes),) * 2, -np.inf)
    for cells, forms in score_forms(true, assumed, wanted):
        logs[cells] = log_probabilities(with_ties_broken(forms, cells[1] < cells[0]))
    return logs


def with_ties_broken(forms: Forms, rival_first: Array) -> Forms:
    """Where two scores are always equal, the class that comes first wins."""
    lost = forms.is_constant & (forms.thresholds == 0) & rival_first
    return replace(forms, thresholds=np.where(lost, -1.0, forms.thresholds))
