"""Training sets of a given size a class, drawn from a pilot."""

from collections.abc import Iterator

import numpy as np

from .._arrays import Integers
from ..fitting import Rows, Split


def subsamples(
    sample: Rows, size: int, repeats: int, tested: Integers, rng: np.random.Generator
) -> Iterator[Split]:
    """Training rows from `size` groups of each class, and those of `tested` in other groups.

    The repeats turn one random order of the groups, so every group is soon left out.
    """
    units = sample.units
    order = rng.permutation(units.max() + 1)
    places = []
    for rows in sample.members:
        place = np.unique(order[units[rows]], return_inverse=True)[1]
        places.append((rows, place, place.max() + 1))
    for repeat in range(repeats):
        train = np.concatenate(
            [rows[(place + repeat * n // repeats) % n < size] for rows, place, n in places]
        )
        yield train, tested[~np.isin(units[tested], units[train])]
