"""The nearest-subspace rule on signals that need not be Gaussian, after Huang et al."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, as_finite
from ..geometry import principal_angles, principal_vectors
from ..model import SubspaceModel
from ._snr import require_posters_setting

# Every τ in (0, 1) gives a bound, so each signal takes the best of these.
_TAUS = np.arange(1, 20) / 20


@dataclass(frozen=True)
class NearestSubspaceBound:
    """Two figures for the error of the nearest-subspace rule, averaged over signals and classes.

    Attributes
    ----------
    approximation : float
        The poster's E(θ, α, σ²). It treats the test statistic as Gaussian, and is a bound only as
        the noise goes to 0.
    total : float
        A Chernoff bound, which holds at any noise.
    """

    approximation: float
    total: float


def nearest_subspace_bound(
    model: SubspaceModel, coefficients: Sequence[ArrayLike]
) -> NearestSubspaceBound:
    """The error of the nearest-subspace rule on given signals, in the model's noise.

    Parameters
    ----------
    model : SubspaceModel
        Two classes of equal rank and prior, with zero means. Its variances play no part.
    coefficients : two array-likes of shape (rank,) or (n_signals, rank)
        For each class, a signal or a sample of them, as coordinates in `model.bases`. They are
        turned into coordinates along the principal vectors here.

    Returns
    -------
    record with `approximation` and `total`

    Examples
    --------
    >>> model = SubspaceModel([[[1], [0]], [[0], [1]]], [1, 1], 1.0)
    >>> found = nearest_subspace_bound(model, [[4.0], [4.0]])
    >>> round(found.approximation, 3), round(found.total, 3)
    (0.076, 0.048)
    """
    require_posters_setting(model)
    sines = np.sin(principal_angles(*model.bases)) ** 2
    samples = [np.atleast_2d(as_finite(part, "coefficients")) for part in coefficients]
    if len(samples) != 2 or any(s.shape[1:] != sines.shape or not len(s) for s in samples):
        raise ValueError(
            f"coefficients must be two arrays, one a class, of shape ({len(sines)},) or "
            f"(n_signals, {len(sines)})."
        )
    figures = [
        _errors((sample @ (basis.T @ vectors)) ** 2 / model.noise_variance, sines)
        for sample, basis, vectors in zip(
            samples, model.bases, principal_vectors(*model.bases), strict=True
        )
    ]
    return NearestSubspaceBound(*np.mean(figures, axis=0).tolist())


def _errors(energies: Floats, sines: Floats) -> tuple[float, float]:
    """Both figures, from each signal's energy over the noise, and the squared sines."""
    mean = energies @ sines
    variance = 4 * (energies + 1) @ sines
    approximations = np.exp(-(mean**2) / (2 * np.where(variance > 0, variance, 1.0))) / 2
    factors = 1 - _TAUS[:, None] ** 2 * sines
    rates = (_TAUS * (1 - _TAUS))[:, None] * sines / (2 * factors)
    logs = -0.5 * np.log(factors).sum(axis=1) - energies @ rates.T
    return approximations.mean(), np.exp(logs.min(axis=1, initial=0.0)).mean()
