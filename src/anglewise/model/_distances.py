"""How far rows lie from a class's subspace, and how far out within it."""

from typing import NamedTuple

import numpy as np

from .._arrays import Array, Floats, Integers, row_blocks
from ..geometry._bases import padded_stack
from ._labels import class_members
from ._model import SubspaceModel


class Distances(NamedTuple):
    """Squared distances in a model's space.

    `off` is to the subspace. `along` is from the mean within it, and `within` is the same in
    standard deviations.
    """

    off: Floats
    along: Floats
    within: Floats

    @property
    def angles(self) -> Floats:
        """The angle between the subspace and the row, seen from the mean."""
        return np.arctan2(np.sqrt(self.off), np.sqrt(self.along))


def whitened(model: SubspaceModel, rows: Array) -> Floats:
    """Raw rows in the model's space."""
    return rows.astype(np.float64) if model.whitener is None else model.whitener.transform(rows)


def padded_variances(model: SubspaceModel) -> Floats:
    """The variances as one array of shape (n_classes, highest rank)."""
    return padded_stack([variances[None] for variances in model.variances])[:, :, 0]


def distances_of_deviations(model: SubspaceModel, code: int, deviations: Floats) -> Distances:
    """The distances of whitened rows from which a mean has been taken."""
    along = deviations @ model.bases[code]
    off = deviations - along @ model.bases[code].T
    precisions = 1 / (model.variances[code] + model.noise_variance)
    return Distances(np.vecdot(off, off), np.vecdot(along, along), along**2 @ precisions)


def distances(model: SubspaceModel, rows: Array, codes: Integers) -> Distances:
    """The distances of each raw row from the class with its code."""
    found = np.empty((3, len(rows)))
    for block in row_blocks(len(rows), rows.shape[1]):
        white = whitened(model, rows[block])
        for code, members in enumerate(class_members(codes[block], len(model.classes))):
            if members.size:
                deviations = white[members] - model.means[code]
                found[:, block.start + members] = distances_of_deviations(model, code, deviations)
    return Distances(*found)
