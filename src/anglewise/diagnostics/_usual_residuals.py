"""How large the residuals of a class's own rows usually are, feature by feature."""

import numpy as np

from .._arrays import Floats
from ..fitting import Fit

# A small class shows the shape of its residuals poorly, so that of the largest classes, up to the
# first number, counts for so many of its rows.
_POOLED_CLASSES, _POOLED_ROWS = 20, 20
# At least this share is spread evenly, or a feature that never varied would make any change look
# vast. So many rows of random signs stand for it.
_EVEN_SHARE, _EVEN_ROWS = 0.05, 32
# A held-out distance counts for no more than so many times the median one.
_MOST_MEDIANS = 4


def usual_residuals(fit: Fit, code: int) -> Floats:
    """Rows in the model's features, whose squares add up to the variance of each residual.

    The summaries give the shape. Rows that were learnt from lie too near, so held-out rows give
    the size.
    """
    model, counts = fit.class_model, fit.summary.counts
    largest = np.argsort(-counts, kind="stable")[:_POOLED_CLASSES]
    own, pooled = _beyond_basis(fit, code), np.vstack([_beyond_basis(fit, k) for k in largest])
    even = np.random.default_rng(0).choice([-1.0, 1.0], (_EVEN_ROWS, model.n_features))
    parts, n_own = (own, pooled, even), max(counts[code] - model.ranks[code] - 1, 0)
    shares = np.array([n_own, _POOLED_ROWS, _EVEN_SHARE * (n_own + _POOLED_ROWS)])
    energies = np.array([np.vdot(part, part) for part in parts])
    shares = shares * (energies > 0) / (shares @ (energies > 0))
    factors = np.sqrt(shares * _usual_distance(fit, code) / np.where(energies > 0, energies, 1))
    rows = np.vstack([factor * part for factor, part in zip(factors, parts, strict=True)])
    return rows if model.whitener is None else model.whitener.inverse_transform(rows)


def _beyond_basis(fit: Fit, code: int) -> Floats:
    model = fit.class_model
    rows = model._scorer.whitened(fit.summary.sketches[code])
    return rows - rows @ model.bases[code] @ model.bases[code].T


def _usual_distance(fit: Fit, code: int) -> float:
    """The mean squared distance of a fresh row from the class's subspace."""
    model = fit.class_model
    if not fit.has_baseline:
        return float(model.noise_variance * (model.n_features - model.ranks[code]))
    held = fit.baseline
    distances = held.nearest[:, -1, 0]
    own = distances[held.judged[:, -1] == code]
    own = np.append(own, np.median(distances))
    return float(np.minimum(own, _MOST_MEDIANS * np.median(own)).mean())
