"""The probability that a quadratic form exceeds its threshold, and its Chernoff bound.

With κ the cumulant generating function of the form less its threshold, the bound is exp κ(s), and
the probability is (1/π) Im ∫ exp κ(s) ds/s along a ray from the real axis into the upper half
plane. Starting the ray at the saddle point keeps the relative accuracy of far tails.
"""

import numpy as np

from ..arrays import Array, Floats
from ._forms import Forms

# The step of the trapezoidal rule along the contour.
_STEP = 0.08
# Before this node the terms are negligible.
_FIRST_NODE = -3.4
# Nodes come in blocks of so many, until the integrand has died away.
_NODES_AT_ONCE = 38
# The contour leans by this angle to the side on which the integrand falls.
_TILT = np.pi / 8
# The integrand has died away at this logarithm, relative to its size at the saddle point.
_NEGLIGIBLE = -33.0
# At this one it has grown beyond what cancellation could mend.
_HOPELESS = 40.0


def log_chernoff_bounds(forms: Forms, alphas: Floats) -> Floats:
    """Log of equation (14) of Sokolić et al., extended to means, at feasible alphas."""
    s = alphas[:, None] / 2
    growth = -2 * s * forms.weights
    # log1p keeps the many tiny weights that appear at high noise.
    terms = (s * forms.shifts + 2 * s**2 * forms.slopes) / (1 + growth) - 0.5 * np.log1p(growth)
    return terms.sum(axis=1) - s[:, 0] * forms.thresholds


def alpha_limits(forms: Forms) -> Floats:
    """The bound is finite exactly for alphas under this."""
    with np.errstate(divide="ignore"):
        return 1 / np.abs(forms.weights.max(axis=1, initial=0.0))


def best_chernoff_bounds(forms: Forms) -> tuple[Floats, Floats]:
    """The best alphas, and the logs of their bounds. At the ends, 0 gives 1 and infinity 0."""
    trivial = forms.mean >= forms.thresholds
    alphas = np.where(trivial, 0.0, np.inf)
    logs = np.where(trivial, 0.0, -np.inf)
    inside = ~trivial & (forms.thresholds < forms.highest)
    alphas[inside] = 2 * _saddle_points(forms[inside], pole=0.0)[0]
    logs[inside] = np.minimum(log_chernoff_bounds(forms[inside], alphas[inside]), 0.0)
    return alphas, logs


def log_probabilities(forms: Forms) -> Floats:
    """Log of the probability of each event."""
    # The integrand has no cancellation only on the far side of the mean.
    likely = forms.mean > forms.thresholds
    tails = forms.scaled(np.where(likely, -1.0, 1.0))
    inside = tails.thresholds < tails.highest
    logs = np.full(len(likely), -np.inf)
    logs[inside] = _log_tails(tails[inside])
    logs[likely] = np.log1p(-np.exp(logs[likely]))
    return logs


def _saddle_points(forms: Forms, pole: float) -> tuple[Floats, Floats]:
    """The s that minimises κ(s) − pole·ln s, and its factors 1 − 2sμ: bisection, then Newton."""
    thresholds = forms.thresholds[:, None]
    weights = forms.weights
    shifts = forms.shifts
    slopes = forms.slopes
    top = 2 * weights.max(axis=1, initial=0.0, keepdims=True)
    below_top = top - 2 * weights
    # With 1/s = top + exp(x), every x is feasible and the factors suffer no cancellation.
    x = 0.5 * np.log((weights**2 + slopes).sum(axis=1, keepdims=True))

    def at(x: Floats) -> tuple[Floats, Floats, Floats]:
        room = np.exp(x)
        s = 1 / (top + room)
        factors = s * (room + below_top)
        pulls = weights + (shifts + 2 * s * slopes * (1 + factors)) / factors
        return s, factors, (pulls / factors).sum(axis=1, keepdims=True) - thresholds - pole / s

    for step in 100 * 0.5 ** np.arange(1, 15):
        x += np.copysign(step, at(x)[2])
    for _ in range(3):
        s, factors, slope = at(x)
        curves = 2 * (weights / factors) ** 2 + 4 * (weights * shifts + slopes) / factors**3
        curvature = curves.sum(axis=1, keepdims=True) * s**2 + pole
        x += np.clip(slope / (curvature * np.exp(x)), -0.01, 0.01)
    s, factors, _ = at(x)
    return s[:, 0], factors


def _log_tails(forms: Forms) -> Floats:
    saddles, factors = _saddle_points(forms, pole=1.0)
    forms = forms.scaled(saddles)  # The saddle point is now at 1.
    logs = ((forms.shifts + 2 * forms.slopes) / factors - 0.5 * np.log(factors)).sum(axis=1)
    logs -= forms.thresholds
    # About the saddle point, a term of κ is −½ ln(1 − δ·rate) + δ²·curve/(1 − δ·rate), plus a
    # part that is linear in δ.
    rates = 2 * forms.weights / factors
    curves = 2 * (forms.weights * forms.shifts + forms.slopes) / factors**3
    drifts = 1 - rates.sum(axis=1) / 2
    widths = (1 + (rates**2 / 2 + 2 * curves).sum(axis=1)) ** -0.5
    # Far out κ is linear, so the ray leans to the side on which it falls.
    far_slopes = drifts - np.divide(curves, rates, out=np.zeros_like(rates), where=rates != 0).sum(
        1
    )
    angles = np.pi / 2 + np.copysign(_TILT, far_slopes)
    integrals, doubts = _along_rays(rates, curves, drifts, widths, angles)
    again = doubts > 1e-4 * widths
    if again.any():
        # A faint term can set the far slope although the integrand is spent long before it acts.
        other, other_doubts = _along_rays(
            rates[again], curves[again], drifts[again], widths[again], np.pi - angles[again]
        )
        integrals[again] = np.where(other_doubts < doubts[again], other, integrals[again])
    return np.minimum(logs + np.log(integrals), 0.0)


def _along_rays(
    rates: Floats, curves: Floats, drifts: Floats, widths: Floats, angles: Floats
) -> tuple[Floats, Floats]:
    """The integrals by the trapezoid rule, and how far twice the step would move them."""
    sums = np.zeros(len(rates))
    changes = np.zeros(len(rates))
    active = np.arange(len(rates))
    nodes = _FIRST_NODE + _STEP * np.arange(_NODES_AT_ONCE)
    while active.size:
        # The nodes crowd towards the saddle point, and are evenly spaced in ln|δ| far from it.
        radii = np.exp(nodes - np.exp(-nodes))
        steps = (widths[active] * np.exp(1j * angles[active]))[:, None] * radii
        logs = _log_integrand(steps, rates[active], curves[active], drifts[active])
        sizes = logs.real + np.log(np.maximum(radii, 1))
        over = np.logical_or.accumulate((sizes < _NEGLIGIBLE) | (sizes > _HOPELESS), axis=1)
        logs[over] = -np.inf
        terms = (np.exp(logs) * steps).imag * (1 + np.exp(-nodes)) * _STEP / np.pi
        sums[active] += terms.sum(axis=1)
        changes[active] += (terms[:, ::2] - terms[:, 1::2]).sum(axis=1)
        active = active[~over[:, -1]]
        nodes = nodes + _STEP * _NODES_AT_ONCE
    return sums, np.abs(changes)


def _log_integrand(steps: Array, rates: Floats, curves: Floats, drifts: Floats) -> Array:
    real = 1 - steps.real[:, :, None] * rates[:, None]
    imaginary = -steps.imag[:, :, None] * rates[:, None]
    squares = real**2 + imaginary**2
    # One logarithm a factor keeps each on its principal branch.
    logs = -0.25 * np.log(squares).sum(axis=2) - 0.5j * np.arctan2(imaginary, real).sum(axis=2)
    if curves.any():
        scaled = curves[:, None] / squares
        logs += steps**2 * (np.vecdot(scaled, real) - 1j * np.vecdot(scaled, imaginary))
    return logs + steps * drifts[:, None] - np.log1p(steps)
