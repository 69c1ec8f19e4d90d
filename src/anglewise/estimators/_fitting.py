"""Fitting a model at given settings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._arrays import Array, Floats, Integers
from ..model import SubspaceModel
from ..model._nearest import SHARPNESS, nearest_subspace_limit
from ..model._pooled import PooledScatter
from ..model._spectra import Spectra
from ..model._summaries import Summaries, sketch_size, summarise


@dataclass(frozen=True)
class Whitening:
    """Whitening by the pooled within-class covariance, shrunk towards a multiple of identity."""

    shrinkage: float
    standardize: bool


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
        weights = counts if self.priors is None else self.priors[present]
        return weights / weights.sum() if weights.any() else np.full(len(counts), 1 / len(counts))

    def decider(self, model: SubspaceModel) -> SubspaceModel:
        """The model whose MAP rule this is."""
        return nearest_subspace_limit(model) if self.nearest else model

    def scores(self, decider: SubspaceModel, rows: Array) -> Floats:
        """Uncalibrated scores, on the scale of log-probabilities."""
        scores = decider._scores(rows)
        return scores / SHARPNESS if self.nearest else scores


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a fit keeps of its rows, in the raw space. The scatter is kept only for whitening."""

    summaries: Summaries
    pooled: PooledScatter | None


def fit_model(
    X: Array, present: Integers, members: Sequence[Integers], settings: Settings, rule: Rule
) -> tuple[SubspaceModel, Evidence]:
    """Fit the classes with the codes `present`, whose rows are `members`."""
    rank = min(settings.rank, X.shape[1], max(map(len, members)))
    pooled = whitener = None
    if settings.whitening is not None:
        pooled = PooledScatter.of(X, members)
        spectrum = pooled.spectrum(settings.whitening.standardize)
        whitener = spectrum.whitener(settings.whitening.shrinkage)
    # A sketch of whitened rows keeps the directions that lead after whitening. That is worth the
    # second pass over the rows.
    summaries = summarise(X, members, sketch_size(rank), center=settings.center, whitener=whitener)
    spectra = Spectra.of(summaries, rank, settings.center)
    model = SubspaceModel(
        *spectra.subspaces(rank, rule.noise_variance),
        means=spectra.means,
        priors=rule.priors_of(present, summaries.counts),
        classes=present,
        whitener=whitener,
    )
    if whitener is not None and pooled is not None:
        summaries = summaries.unwhitened(whitener, float(pooled.diagonal.sum()))
    return model, Evidence(summaries, pooled)
