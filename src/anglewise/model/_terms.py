"""Residuals, and each raw feature's share of a distance or of one class's lead over another."""

import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Floats, Integers, row_blocks
from ..labels import rows_by_code
from ._model import SubspaceModel
from ._scorer import Folded

# Work that passes over the same rows several times is quickest on so many cells at once.
_CACHED_CELLS = 2**15


class Terms(NamedTuple):
    """For the rows with these numbers: each raw feature's share of a figure is gap × gradient."""

    rows: Integers
    gaps: Floats
    gradients: Floats


class Residuals:
    """Raw rows less their reconstructions by a model's classes."""

    def __init__(self, model: SubspaceModel) -> None:
        self._raw_subspace = cache(lambda code: _raw_subspace(model, code))

    def of(self, rows: Array, codes: Integers) -> Iterator[tuple[Integers, Floats]]:
        """Some rows' numbers, and their residuals in the classes with these codes."""
        for code, parts in _in_parts(codes, rows.shape[1]):
            mean, probes, directions = self._raw_subspace(code)
            for at in parts:
                gaps = rows[at] - mean
                gaps -= (gaps @ probes.T) @ directions
                yield at, gaps


def distance_terms(
    model: SubspaceModel, rows: Array, codes: Integers, weights: Floats
) -> Iterator[Terms]:
    """Those of a weighted sum of each row's distances off and within its class.

    `weights` has the two weights of each class as a column.
    """
    whitener = model.whitener
    for code, parts in _in_parts(codes, rows.shape[1]):
        basis = model.bases[code]
        off, within = weights[:, code]
        factors = within / (model.variances[code] + model.noise_variance) - off
        for at in parts:
            white = rows[at] if whitener is None else whitener.transform(rows[at])
            gaps = white - model.means[code]
            gradients = off * gaps + (gaps @ basis * factors) @ basis.T
            if whitener is not None:
                gaps = whitener.inverse_transform(gaps)
                gradients = whitener.pull_back(gradients)
            yield Terms(at, gaps, gradients)


def lead_terms(
    folded: Folded, rows: Array, codes: Integers, rivals: Integers, centres: Floats
) -> Iterator[Terms]:
    """Those of the lead of each row's class over its rival, in log-probability.

    The gaps are from the point between the two classes' `centres` where the lead is least, which
    is nearly always 0. The lead is quadratic, so its mean gradient on the way from there is the one
    halfway, and the terms are the integrated gradients of Sundararajan et al.
    """
    constants = folded.constants
    n_classes = len(folded.constants)
    width = rows.shape[1]
    squared, linear = np.split(folded.stack, [n_classes * folded.rank])
    squared = squared.reshape(n_classes, folded.rank, width)
    signs = np.repeat([1.0, -1.0], folded.rank)
    for pair, parts in _in_parts(codes * n_classes + rivals, width):
        ours, theirs = divmod(pair, n_classes)
        probes = np.concatenate([squared[ours], squared[theirs]])
        start = centres[ours] - folded.reference
        step = centres[theirs] - centres[ours]
        slope = linear[ours] - linear[theirs] if len(linear) else np.zeros(width)
        first = probes @ start
        further = probes @ step
        share = _least_between(
            signs @ further**2,
            2 * signs @ (first * further) + slope @ step,
            signs @ first**2 + slope @ start + constants[ours] - constants[theirs],
        )
        border = centres[ours] + share * step
        slope = slope + 2 * (signs * (first + share * further)) @ probes
        for at in parts:
            gaps = rows[at] - border
            gradients = (gaps @ probes.T * signs) @ probes
            gradients += slope
            yield Terms(at, gaps, gradients)


def _raw_subspace(model: SubspaceModel, code: int) -> tuple[Floats, Floats, Floats]:
    """A class's mean, the rows that give a gap's coordinates, and the directions of those."""
    mean = model.means[code]
    vectors = model.bases[code].T
    whitener = model.whitener
    if whitener is None:
        return mean, vectors, vectors
    unwhitened = whitener.inverse_transform
    return unwhitened(mean), whitener.pull_back(vectors), unwhitened(vectors)


def _in_parts(codes: Integers, width: int) -> Iterator[tuple[int, list[Integers]]]:
    """Each code, and the numbers of its rows in parts that stay in the CPU's cache."""
    for code, members in rows_by_code(codes):
        yield code, [members[part] for part in row_blocks(len(members), width, _CACHED_CELLS)]


def _least_between(squared: float, linear: float, constant: float) -> float:
    """Where from 0 to 1 the polynomial with these coefficients is nearest to 0."""
    places = [0.5, 0.0, 1.0]
    discriminant = linear**2 - 4 * squared * constant
    if discriminant > 0:
        half = -(linear + math.copysign(math.sqrt(discriminant), linear)) / 2
        roots = [constant / half, *([half / squared] if squared else [])]
        places = [root for root in roots if 0 <= root <= 1] or places
    return min(places, key=lambda place: abs((squared * place + linear) * place + constant))
