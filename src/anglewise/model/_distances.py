"""How far rows lie from a class's subspace, and how far out within it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._arrays import Array, Floats, Integers, require_finite_rows, row_blocks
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


class Gauge:
    """Measures whitened rows against some of a model's classes."""

    def __init__(self, model: SubspaceModel, codes: Sequence[int]) -> None:
        self._stack = padded_stack([model.bases[code] for code in codes])
        variances = padded_stack([model.variances[code][None] for code in codes])[:, :, 0]
        self._precisions = 1 / (variances + model.noise_variance)
        self._middle = model.means[codes].mean(axis=0)
        self._means = model.means[codes] - self._middle
        self._centres = np.vecdot(self._stack, self._means[:, None])

    def __call__(self, rows: Floats) -> Distances:
        """Arrays of shape (rows, classes)."""
        rows, means = rows - self._middle, self._means
        products = rows @ self._stack.reshape(-1, rows.shape[1]).T
        squares = np.square(products.reshape(len(rows), *self._centres.shape) - self._centres)
        total = np.vecdot(rows, rows)[:, None] - 2 * rows @ means.T + np.vecdot(means, means)
        along = squares.sum(axis=2)
        return Distances(np.maximum(total - along, 0), along, np.vecdot(squares, self._precisions))


def distances(model: SubspaceModel, rows: Array, codes: Integers) -> Distances:
    """The distances of each raw row from the class with its code."""
    found = np.empty((3, len(rows)))
    for block in row_blocks(len(rows), rows.shape[1]):
        white = whitened(model, rows[block])
        for code, members in enumerate(class_members(codes[block], len(model.classes))):
            if members.size:
                measured = Gauge(model, [code])(white[members])
                found[:, block.start + members] = np.array(measured)[:, :, 0]
    return Distances(*found)


def distances_from_all(model: SubspaceModel, rows: Array) -> Iterator[tuple[slice, Distances]]:
    """Blocks of raw rows, and their distances from every class."""
    gauge = Gauge(model, list(range(len(model.classes))))
    width = max(rows.shape[1], len(model.classes) * (int(model.ranks.max()) + 1))
    for block in row_blocks(len(rows), width):
        require_finite_rows(rows[block], block.start)
        yield block, gauge(whitened(model, rows[block]))
