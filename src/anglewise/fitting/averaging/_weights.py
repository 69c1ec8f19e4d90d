"""From the held-out probabilities of thousands of candidates to the weights of a few."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ..._arrays import Array, Floats, Integers
from .. import _tuning as tuning
from .._trials import weights_of_losses
from ._forecasts import Forecasts


class Costs(NamedTuple):
    """For each candidate: a number for its view, and the multiplications that each takes a row."""

    views: Integers
    of_view: Integers
    of_model: Integers


class Weighing:
    """Weighs candidates by their Brier losses, and finds a few that can stand for them all.

    Those few are drawn one at a time, with replacement, each to bring their mean nearest to a
    target: mostly the weighted mean of all candidates, and partly the truth. It lies between the
    herding of Welling (2009) and the ensemble selection of Caruana et al. (2004).
    """

    def __init__(
        self, found: Forecasts, costs: Costs, truth: Integers, n_classes: int, n_samples: float
    ) -> None:
        # With few rows a high rank is seldom as good as it seems, so it starts with less weight.
        self._starts = 1 / (1 + found.ranks)
        self._costs = costs
        self._trust = tuning.TRUTH_SHARE * n_samples / (n_samples + tuning.HALF_TRUTH_SAMPLES)
        n_candidates, n_rows, few = found.codes.shape
        self._truth, self._n_classes, self._n_samples = truth, n_classes, n_samples
        self._squares, self._losses = np.square(found.probabilities).sum(axis=2), found.losses
        # A candidate's probabilities of all rows and classes make one long, mostly empty row.
        cells = found.codes + n_classes * np.arange(n_rows, dtype=np.int32)[:, None]
        starts = n_rows * few * np.arange(n_candidates + 1)
        self._table = csr_array(
            (found.probabilities.ravel(), cells.ravel(), starts), (n_candidates, n_rows * n_classes)
        )

    def member_weights(self, weights: Floats) -> Floats:
        """The weight of each candidate, mostly 0, for held-out rows of these weights."""
        shares = self._starts * weights_of_losses(self._losses, weights, self._n_samples)
        short = np.argsort(-shares, kind="stable")[: tuning.SHORTLIST]
        short = short[shares[short] >= tuning.SHORTLIST_WEIGHT * shares.max()]
        table, lengths = self._table[short], self._squares[short] @ weights
        target = (1 - self._trust) * (shares[short] / shares[short].sum()) @ table
        target[self._n_classes * np.arange(len(weights)) + self._truth] += self._trust
        cell_weights = np.repeat(weights, self._n_classes)
        drawn, excess = np.zeros(len(shares)), np.zeros(len(target))
        views, of_view, of_model = (array[short] for array in self._costs)
        budget = np.inf
        for _ in range(tuning.MEMBER_DRAWS):
            excess -= target
            misses = 2 * (table @ (cell_weights * excess).astype(np.float32)) + lengths
            best = np.where(of_view + of_model <= budget, misses, np.inf).argmin()
            cost = of_view[best] + of_model[best]
            if not drawn.any():
                budget = max(tuning.PREDICTION_BUDGET, tuning.LEAST_COSTLY_MEMBERS * cost)
            budget -= cost
            of_view[views == views[best]], of_model[best] = 0, 0
            excess += table[[best]].toarray()[0]
            drawn[short[best]] += 1
        return drawn / drawn.sum()

    def mistakes(self, weights: Floats) -> Array:
        """Marks the rows that the members for these weights get wrong."""
        drawn = np.flatnonzero(shares := self.member_weights(weights))
        mean = shares[drawn] @ self._table[drawn]
        return mean.reshape(-1, self._n_classes).argmax(axis=1) != self._truth
