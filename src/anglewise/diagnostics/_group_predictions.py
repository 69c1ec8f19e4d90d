"""The columns that `anglewise predict --per-group` gives for the replicates of each sample."""

from typing import Any

import numpy as np

from .._arrays import Integers
from ._predictions import Figures, Predictor


class GroupPredictor:
    """Pools rows that may come in any order, and whose groups are numbered from 0.

    Replicates are not independent, so their evidence is averaged and not added up: probabilities
    by their mean, and p-values by their geometric mean.
    """

    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor
        # For each group and class: the sums of the probabilities, of the logarithms of the shown
        # figures, and of the rows' votes. And for each group, that of the p-values' logarithms.
        self._sums, self._log_p_values = np.zeros((0, 3, predictor.n_classes)), np.zeros(0)

    def add(self, X: Any, groups: Integers) -> None:
        self._grow(groups.max() + 1)
        for block, figures in self._predictor.figures(X):
            np.add.at(self._sums[:, 0], groups[block], np.exp(figures.log_probabilities))
            np.add.at(self._sums[:, 1], groups[block], figures.shown)
            np.add.at(self._sums[:, 2], (groups[block], figures.log_probabilities.argmax(1)), 1)
            np.add.at(self._log_p_values, groups[block], figures.log_p_values)

    def lines(self, n_groups: int) -> list[tuple[object, ...]]:
        """Each ends with the number of the group's rows, and of those that have its class."""
        self._grow(n_groups)
        probabilities, shown, votes = self._sums[:n_groups].swapaxes(0, 1)
        sizes = votes.sum(axis=1).astype(int)
        with np.errstate(divide="ignore"):
            logs = np.log(probabilities / sizes.clip(1)[:, None])
        shown = shown / sizes.clip(1)[:, None] if self._predictor.detects else logs
        found = Figures(logs, shown, self._log_p_values[:n_groups] / sizes.clip(1))
        agreeing = votes[np.arange(n_groups), logs.argmax(axis=1)].astype(int)
        columns = self._predictor.lines(found), sizes.tolist(), agreeing.tolist()
        return [
            (*(line if size else [""] * len(line)), size, count)
            for line, size, count in zip(*columns, strict=True)
        ]

    def _grow(self, n_groups: int) -> None:
        if n_groups > len(self._sums):
            more = max(n_groups - len(self._sums), len(self._sums))
            self._sums = np.pad(self._sums, [(0, more), (0, 0), (0, 0)])
            self._log_p_values = np.pad(self._log_p_values, (0, more))
