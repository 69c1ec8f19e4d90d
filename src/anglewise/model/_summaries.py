"""Class summaries: all that estimation needs to know about the rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._arrays import Array, Floats, Integers
from ._sketch import sketch
from ._whitener import Whitener


@dataclass(frozen=True, eq=False)
class Summaries:
    """Count, mean and a low-rank sketch of each class.

    Attributes
    ----------
    counts : ndarray of shape (n_classes,)
    means : ndarray of shape (n_classes, n_features)
    sketches : tuple of ndarray of shape (size, n_features)
        Rows whose scatter is the leading part of the class's scatter about its mean.
    energy : float
        The sum of squared distances from the rows to their class means, in full.
    """

    counts: Integers
    means: Floats
    sketches: tuple[Floats, ...]
    energy: float

    def unwhitened(self, whitener: Whitener, energy: float) -> "Summaries":
        """These summaries of whitened rows, in the raw space, where they have `energy`."""
        rows = whitener.inverse_transform(np.vstack(self.sketches))
        sketches = np.split(rows, np.cumsum([len(part) for part in self.sketches])[:-1])
        return Summaries(
            self.counts, whitener.inverse_transform(self.means), tuple(sketches), energy
        )


def sketch_size(rank: int) -> int:
    """Four times the rank keeps what a merge, or another whitener, moves into the lead."""
    return max(4 * rank, 32)


def deviations(X: Array, members: Integers) -> tuple[Floats, Floats]:
    """The mean of the chosen rows, and their differences from it, in float64."""
    rows = X[members].astype(np.float64, copy=False)
    # Measuring from one row makes a constant feature exactly zero.
    first = rows[0].copy()
    rows -= first
    shift = rows.mean(axis=0)
    rows -= shift
    return first + shift, rows


def summarise(
    X: Array,
    members: Sequence[Integers],
    size: int,
    *,
    center: bool = True,
    whitener: Whitener | None = None,
    rough: bool = False,
) -> Summaries:
    """Summarise the rows of each class, after whitening them.

    The sketches have at most `size` rows and hold the leading directions of each class: those
    about its mean, or those about the origin without `center`.
    """
    means, sketches, energy = [], [], 0.0
    for rows in members:
        mean, spread = deviations(X, rows)
        if whitener is not None:
            white = whitener.transform(np.vstack([mean, spread]))
            mean, spread = white[0].copy(), white[1:]
        mean_row = None if center else np.sqrt(len(rows)) * mean
        means.append(mean)
        sketches.append(sketch(spread, size, mean_row=mean_row, rough=rough))
        energy += float(np.vdot(spread, spread))
    counts = np.array([len(rows) for rows in members])
    return Summaries(counts, np.array(means), tuple(sketches), energy)
