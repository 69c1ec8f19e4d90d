"""The label count by section V of Sokolić et al.: where Theorem 2 begins to hold."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Integers
from ...fitting import Settings, Split, estimate, summarise
from ...model import Scorer, SubspaceModel
from ...samples import Rows
from ...theory import all_certified


@dataclass(frozen=True, eq=False)
class Criterion:
    """The paper's criterion, for its own classifier: linear subspaces, without whitening.

    The model of the whole pilot stands for the truth, so sizes near the pilot's flatter it.

    Attributes
    ----------
    rank : int
    probability : float
    sizes : ndarray
        Labels a class.
    certified, error_free : ndarray
        At each size, the share of random training sets for which Theorem 2 certifies every pair,
        and for which no other row of the pilot is misclassified.
    """

    rank: int
    probability: float
    sizes: Integers
    certified: Floats
    error_free: Floats

    @property
    def labels_to_certify(self) -> int | None:
        """The size from which on `certified` is at least `probability`; None if there is none."""
        return self._onset(self.certified)

    @property
    def labels_for_no_error(self) -> int | None:
        """The same for `error_free`."""
        return self._onset(self.error_free)

    def _onset(self, shares: Floats) -> int | None:
        lasting = np.logical_and.accumulate(shares[::-1] >= self.probability - 1e-9)[::-1]
        return int(self.sizes[lasting.argmax()]) if lasting.any() else None


def linear_model(sample: Rows, rank: int) -> SubspaceModel:
    settings = Settings(rank, center=False)
    return estimate(summarise(sample, settings), settings)


def try_splits(sample: Rows, true: SubspaceModel, rank: int, splits: list[Split]) -> Floats:
    """The shares of the splits that are certified, and that are free of errors."""
    outcomes = []
    for train, test in splits:
        assumed = linear_model(sample[train], rank)
        right = Scorer(assumed).winners(sample.X[test]) == sample.codes[test]
        outcomes.append((all_certified(true, assumed), right.all()))
    return np.mean(outcomes, axis=0)
