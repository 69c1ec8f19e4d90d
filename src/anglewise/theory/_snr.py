"""The three forms that Huang et al. give the Bhattacharyya bound, by signal-to-noise ratio.

They state no constants. Those here are derived for this library, and may differ from theirs.
"""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from ..arrays import Floats
from ..geometry import angles_between_bases, split_shared
from ..model import SubspaceModel
from ._floor import TOLERANCE
from ._pairs import require_comparable, require_zero_means

# The root under 1 of ln y = (y − 1) − (y − 1)².
_PARABOLA_CROSSING = 0.316197376248


@dataclass(frozen=True, eq=False)
class SnrBound:
    """One form of the Bhattacharyya bound.

    Attributes
    ----------
    total : float
        An upper bound on the error at the model's noise variance, never under the Bhattacharyya
        bound. Outside its regime it can exceed ½.
    valid_noise : tuple of float
        The least and the greatest noise variance at which the form, with these constants, is
        a bound.
    constants : dict
        The constants, by the poster's names.
    """

    total: float
    valid_noise: tuple[float, float]
    constants: dict[str, float]


def high_snr_bound(model: SubspaceModel) -> SnrBound:
    """c1·(σ²)^((d − r)/2) over the product of the sines of the non-zero principal angles.

    c1 is the exact leading coefficient. The leading term alone is no bound at finite noise, so
    `total` has the factor Π(1 + σ²/λ)^¼, which makes it one at any noise.

    Parameters
    ----------
    model : SubspaceModel
        Two classes of equal rank and prior, with zero means.

    Examples
    --------
    >>> bound = high_snr_bound(SubspaceModel.from_factors([[[1], [0]], [[0], [1]]], 1e-4))
    >>> round(bound.total, 5), round(bound.constants["c1"], 5)
    (0.01, 1.0)
    """
    angles, variances = _two_classes(model)
    shared = split_shared(model.bases[0], model.bases[1], TOLERANCE)[0]
    rank = len(angles)
    n_shared = shared.shape[1]
    along = shared.T @ np.hstack(model.bases)
    log_c1 = (rank - n_shared / 2 - 1) * np.log(2) - np.log(variances).sum() / 4
    log_c1 -= np.linalg.slogdet(along / variances @ along.T)[1] / 2
    exponent = (rank - n_shared) / 2
    leading = log_c1 + exponent * np.log(model.noise_variance)
    leading -= np.log(np.sin(angles[n_shared:])).sum()
    total = _exp(leading + np.log1p(model.noise_variance / variances).sum() / 4)
    constants = {"c1": _exp(log_c1), "exponent": exponent, "leading_term": _exp(leading)}
    return SnrBound(total, (0.0, np.inf), constants)


def low_snr_bound(model: SubspaceModel) -> SnrBound:
    """½·exp(−(c2 − λ₁λ₂·Σcos²θ/8)/σ⁴), with λ the largest variance of each class.

    c2 grows with the noise, so its value at the model's noise serves at any greater noise.

    Parameters
    ----------
    model : SubspaceModel
        Two classes of equal rank and prior, with zero means.

    Examples
    --------
    >>> round(low_snr_bound(SubspaceModel.from_factors([[[1], [0]], [[0], [1]]], 10)).total, 4)
    0.4995
    """
    angles, variances = _two_classes(model)
    x = variances / model.noise_variance
    series = x**2 * (1 / 4 - x / 3 + x**2 / 4 - x**3 / 5)
    gain = np.where(x < 1e-3, series, x - x**2 / 4 - np.log1p(x)).sum() / 4
    total = _exp(_overlap(model, angles) / 8 - gain) / 2
    c2 = float(gain) * model.noise_variance**2
    return SnrBound(total, (model.noise_variance, np.inf), {"c2": c2})


def moderate_snr_bound(model: SubspaceModel, *, snr: float | None = None) -> SnrBound:
    """(c3/2)·exp(λ₁λ₂·Σcos²θ/(4σ⁴(1 + p)²) − c4·(2d − r)).

    It holds if p/c(p) ≤ λ/σ² ≤ p for every variance λ, which `valid_noise` states for σ², with c3
    evaluated at that noise. c(p) depends on the smallest non-zero angle. When the model's noise is
    outside the range, c4 is replaced by min(c4, 0), so that `total` is a bound still.

    Parameters
    ----------
    model : SubspaceModel
        Two classes of equal rank and prior, with zero means.
    snr : float, optional
        p; by default the largest λ/σ².

    Examples
    --------
    >>> bound = moderate_snr_bound(SubspaceModel.from_factors([[[1], [0]], [[0], [1]]], 0.5))
    >>> round(bound.total, 3), bound.valid_noise
    (0.45, (0.5, inf))
    """
    angles, variances = _two_classes(model)
    if snr is not None and not (isinstance(snr, Real) and 0 < snr < np.inf):
        raise ValueError(f"snr must be a positive number, not {snr!r}.")
    x = variances / model.noise_variance
    p = float(x.max() if snr is None else snr)
    open_angles = angles[np.sin(angles) > TOLERANCE]
    opening = np.sin(open_angles[0] / 2) ** 2 if open_angles.size else 1.0
    least_snr = max(0.0, _PARABOLA_CROSSING * (1 + p) - 1) / opening
    c4 = (np.log1p(p) - p / (1 + p) - (p / (1 + p)) ** 2) / 2
    if not least_snr <= x.min() <= x.max() <= p:
        c4 = min(c4, 0.0)
    log_c3 = (np.log1p(x) / 4 + (x**2 / 8 - (1 + 3 * p) * x / 4) / (1 + p) ** 2).sum()
    exponent = _overlap(model, angles) / (4 * (1 + p) ** 2) - c4 * (len(angles) + len(open_angles))
    most_noise = float(variances.min() / least_snr) if least_snr else np.inf
    return SnrBound(
        _exp(log_c3 + exponent) / 2,
        (float(variances.max() / p), most_noise),
        {"p": p, "c3": _exp(log_c3), "c4": float(c4)},
    )


def require_posters_setting(model: SubspaceModel) -> None:
    """Raise an error unless there are two classes of one rank and prior, with zero means."""
    require_comparable(model, model)
    require_zero_means("This bound", model)
    ranks = model.ranks.tolist()
    if len(ranks) != 2 or not ranks[0] == ranks[1] > 0 or not np.allclose(model.priors, 0.5):
        raise ValueError(
            "This bound is for two classes of equal prior and equal, positive rank; the model has "
            f"the ranks {ranks} and the priors {model.priors.round(3).tolist()}. "
            "bhattacharyya_bound and exact_error take any model."
        )


def _two_classes(model: SubspaceModel) -> tuple[Floats, Floats]:
    """The principal angles, and the variances of both classes."""
    require_posters_setting(model)
    return angles_between_bases(*model.bases), np.concatenate(model.variances)


def _overlap(model: SubspaceModel, angles: Floats) -> float:
    strongest = [variances.max() / model.noise_variance for variances in model.variances]
    return float(np.prod(strongest) * (np.cos(angles) ** 2).sum())


def _exp(value: float) -> float:
    with np.errstate(over="ignore"):
        return float(np.exp(value))
