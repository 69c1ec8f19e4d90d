"""Fitting a model at given settings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..._arrays import Array, Floats, Integers
from ...model import SubspaceModel
from ...model._evidence import Evidence, pooled_scatter
from ...model._nearest import SHARPNESS, nearest_subspace_limit
from ...model._pooled import PooledScatter
from ...model._spectra import Spectra
from ...model._summaries import Sketching, sketch_size, summarise
from ...model._whitener import Whitener


@dataclass(frozen=True)
class Whitening:
    """Whitening by the pooled within-class covariance, shrunk towards a multiple of identity."""

    shrinkage: float
    standardize: bool

    def whitener(self, pooled: PooledScatter) -> Whitener:
        return pooled.spectrum(self.standardize).whitener(self.shrinkage)


@dataclass(frozen=True)
class Settings:
    """The choices that cross-validation can make."""

    rank: int
    center: bool
    whitening: Whitening | None


@dataclass(frozen=True, eq=False)
class Rule:
    """The choices that stay with the user: how a model is turned into decisions."""

    nearest: bool = False
    noise_variance: float | None = None
    priors: Floats | None = None

    def priors_of(self, present: Integers, counts: Integers) -> Floats:
        """The priors of the classes at hand; their shares of the rows unless given."""
        weights = counts if self.priors is None else self.priors[present] * (counts > 0)
        weights = weights if weights.any() else np.sign(counts)
        return weights / weights.sum()

    def decider(self, model: SubspaceModel) -> SubspaceModel:
        """The model whose MAP rule this is."""
        return nearest_subspace_limit(model) if self.nearest else model

    def scores(self, decider: SubspaceModel, rows: Array) -> Floats:
        """Uncalibrated scores, on the scale of log-probabilities."""
        scores = decider._scores(rows)
        return scores / SHARPNESS if self.nearest else scores


def fit_model(
    X: Array,
    present: Integers,
    members: Sequence[Integers],
    settings: Settings,
    rule: Rule,
    known: Evidence | None = None,
) -> tuple[SubspaceModel, Evidence]:
    """Fit the classes with the codes `present` to their rows, `members`, and to what is `known`."""
    earlier = None if known is None else known.summaries
    counts = np.array([len(rows) for rows in members]) + (0 if earlier is None else earlier.counts)
    rank, whitening = min(settings.rank, X.shape[1], counts.max()), settings.whitening
    pooled = whitener = None
    if whitening is not None:
        pooled = pooled_scatter(X, members, known)
        spectrum = pooled.spectrum(whitening.standardize)
        whitener = spectrum.whitener(whitening.shrinkage)
        energy = spectrum.whitened_energy(whitening.shrinkage)
    # A sketch should keep the directions that lead after whitening. That is worth the second pass
    # over the rows.
    sketching = Sketching(sketch_size(settings.rank), settings.center, whitener)
    summaries = summarise(X, members, sketching, earlier)
    white = summaries if whitener is None else summaries.whitened(whitener, energy)
    spectra = Spectra.of(white, rank, settings.center)
    model = SubspaceModel(
        *spectra.subspaces(rank, rule.noise_variance),
        means=spectra.means,
        priors=rule.priors_of(present, counts),
        classes=present,
        whitener=whitener,
    )
    return model, Evidence(present, summaries, pooled)
