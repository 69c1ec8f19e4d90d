"""What is kept of each held-out row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .._arrays import Array, Floats, Integers
from .._intervals import effective_size
from ..model import Distances
from . import _tuning as tuning
from ._sample import spread_over_groups


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A bounded sample of out-of-fold results, with an entry for each held-out row.

    Attributes
    ----------
    positions : ndarray
        Where the row stood among those that were given; -1 if an old model file did not say.
    groups, truth, predicted : ndarray
        A number for its independent sample, and the codes of its class and of the predicted one.
    probability : ndarray
        That of the predicted class, calibrated.
    surprise : ndarray
        Minus the logarithm of that of its own class; 0 if an old model file did not say.
    strengths : ndarray
        The standard deviation of its values; 0 if an old model file did not say.
    own, chosen, plain : Distances
        From its class, and from the predicted one; and from that in a classifier's class model.
    optimism : float
        How far the choice of settings has flattered the share of right predictions.
    """

    n_classes: int
    positions: Integers
    groups: Integers
    truth: Integers
    predicted: Integers
    probability: Floats
    surprise: Floats
    strengths: Floats
    own: Distances
    chosen: Distances
    plain: Distances
    optimism: float

    @classmethod
    def of(cls, n_classes: int, table: Floats, optimism: float) -> "HeldOut":
        """From a table with a column for each held-out row, and the attributes in their order."""
        positions, groups, truth, predicted = table[:4].astype(np.intp)
        own, chosen, plain = (Distances(*part) for part in np.split(table[7:], 3))
        rest = table[4], table[5], table[6], own, chosen, plain
        return cls(n_classes, positions, groups, truth, predicted, *rest, optimism)

    def __len__(self) -> int:
        return len(self.truth)

    def __getitem__(self, chosen: Array) -> "HeldOut":
        return HeldOut.of(self.n_classes, self._table[:, chosen], self.optimism)

    @property
    def wrong(self) -> Array:
        return self.truth != self.predicted

    @property
    def error(self) -> float:
        """The share of wrong predictions, corrected in whole rows for the choice of settings."""
        return min((int(self.wrong.sum()) + round(self.optimism * len(self))) / len(self), 1.0)

    @property
    def effective_size(self) -> float:
        return effective_size(self.groups)

    @property
    def majority_share(self) -> float:
        """The accuracy of always guessing the largest class."""
        return float(np.bincount(self.truth).max() / len(self))

    def recoded(self, codes: Integers, n_classes: int) -> "HeldOut":
        """With new codes for the classes. Rows of a class whose code is -1, or given to one, go."""
        truth, predicted = codes[self.truth], codes[self.predicted]
        found = replace(self, n_classes=n_classes, truth=truth, predicted=predicted)
        return found[(truth >= 0) & (predicted >= 0)]

    @property
    def _table(self) -> Floats:
        whole_numbers = self.positions, self.groups, self.truth, self.predicted
        figures = self.probability, self.surprise, self.strengths
        return np.array([*whole_numbers, *figures, *self.own, *self.chosen, *self.plain])


def combined(results: Sequence[HeldOut | None], sizes: Sequence[int]) -> HeldOut | None:
    """One record for sets of rows of these sizes, each thinned to its share of the whole."""
    found = [(one, size) for one, size in zip(results, sizes, strict=True) if one]
    if not found:
        return None
    rate = min(tuning.MOST_HELD_OUT_ROWS / sum(sizes), *(len(one) / size for one, size in found))
    rng, tables, n_groups = np.random.default_rng(0), [], 0
    for one, size in found:
        kept = one[spread_over_groups(rng.random(len(one)), one.groups, int(np.ceil(rate * size)))]
        groups = n_groups + np.unique(kept.groups, return_inverse=True)[1]
        n_groups = groups.max() + 1
        tables.append(replace(kept, groups=groups)._table)
    optimism = np.average([one.optimism for one, _ in found], weights=[size for _, size in found])
    return HeldOut.of(found[0][0].n_classes, np.hstack(tables), float(optimism))
