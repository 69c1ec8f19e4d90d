"""What is kept of the weighted rows of one class, and how two such summaries merge."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from .._arrays import Floats
from .._devices import as_float64, beside, joined_rows, namespace, to_host
from . import _tuning as tuning


class ClassSummary(NamedTuple):
    """Some rows of one class.

    Attributes
    ----------
    n_rows, mass : int, float
        The number of rows, and the sum of their weights.
    effective_rows : float
        Kish's effective number: so many rows of equal weight would give as steady a mean.
    unit : float
        The weight of which all weights are whole multiples, or 0 if there is none.
    mean : ndarray of shape (n_features,)
    sketch : array of shape (any, n_features)
        Rows whose scatter is the weighted scatter about the mean, or its leading part.
    energy : float
        The trace of the whole scatter.
    """

    n_rows: int
    mass: float
    effective_rows: float
    unit: float
    mean: Floats
    sketch: Floats
    energy: float

    @classmethod
    def of(cls, rows: Floats, weights: Floats | None = None) -> Self:
        """The whole summary. The rows must be a copy, since they become its sketch."""
        if not (n_rows := rows.shape[0]):
            return cls(0, 0.0, 0.0, 0.0, np.zeros(rows.shape[1]), np.empty(rows.shape), 0.0)
        xp, rows = namespace(rows), as_float64(rows)
        # Measuring from one row makes a constant feature exactly zero.
        first = xp.asarray(rows[0, :], copy=True)
        rows -= first
        mass, effective, unit = float(n_rows), float(n_rows), 1.0
        if weights is None:
            rows -= (shift := xp.mean(rows, axis=0))
        else:
            mass, unit = float(weights.sum()), common_unit(weights)
            effective = 1 / float(np.square(weights / mass).sum())
            rows -= (shift := beside(rows, weights / mass) @ rows)
            rows *= beside(rows, np.sqrt(weights)[:, None])
        energy = float(xp.sum(xp.vecdot(rows, rows)))
        return cls(n_rows, mass, effective, unit, to_host(first + shift), rows, energy)

    @classmethod
    def merged(cls, parts: Sequence["ClassSummary"]) -> "ClassSummary":
        """The summary of all the parts' rows. The sketches are stacked, so nothing is lost."""
        parts = [part for part in parts if part.n_rows] or parts[:1]
        if len(parts) == 1:
            return parts[0]
        mass, (mean, gaps) = sum(part.mass for part in parts), gaps_between(parts)
        return cls(
            sum(part.n_rows for part in parts),
            mass,
            1 / sum((part.mass / mass) ** 2 / part.effective_rows for part in parts),
            common_unit(np.array([part.unit for part in parts])),
            mean,
            joined_rows([gaps, *(part.sketch for part in parts)]),
            sum(part.energy for part in parts) + float(np.vdot(gaps, gaps)),
        )


def gaps_between(parts: Sequence[ClassSummary]) -> tuple[Floats, Floats]:
    """The common mean of some parts, and rows that carry the scatter of their means about it."""
    mean, mass, gaps = parts[0].mean, 0.0, []
    for part in parts:
        if part.mass and mass:
            share = part.mass / (mass + part.mass)
            gaps.append(np.sqrt(mass * share) * (part.mean - mean))
            mean = mean + share * (part.mean - mean)
        elif part.mass:
            mean = part.mean
        mass += part.mass
    return mean, np.reshape(gaps, (len(gaps), len(mean)))


def common_unit(weights: Floats) -> float:
    """The largest weight of which all these are whole multiples; 0 if there is none."""
    for unit in weights.min() / np.arange(1, tuning.MOST_UNITS_IN_LIGHTEST + 1):
        if weights.max() >= tuning.MOST_COPIES * unit:
            break
        # The tolerance lets weights pass that were divided by their sum in float32.
        if np.allclose(weights / unit, np.round(weights / unit), rtol=1e-6, atol=0):
            return float(unit)
    return 0.0
