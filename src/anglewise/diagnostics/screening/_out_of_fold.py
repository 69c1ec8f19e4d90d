"""Out-of-fold results for every row, from folds that learn on a bounded sample."""

import numpy as np

from ..._arrays import Array, Integers
from ..._labels import class_members
from ...fitting import (
    Fold,
    FoldModel,
    Folds,
    Measured,
    Rows,
    Search,
    Settings,
    transformed,
    tuning,
)


class OutOfFold:
    """The models of all folds. Each row goes to one that has not learnt from its group.

    `units` has a number for the independent sample of every row, and the positions of `sample`
    point into it. No fold learns from the rows at the `skipped` positions.
    """

    def __init__(
        self,
        sample: Rows,
        search: Search,
        settings: Settings,
        classes: Array,
        units: Integers,
        skipped: Integers,
    ) -> None:
        def learn(fold: Fold) -> tuple[FoldModel, Integers]:
            return FoldModel(fold, settings, classes), fold.held.positions

        results = Folds(sample, search, 1, skipped=skipped).run(learn, len(sample))
        if not results:
            raise ValueError("No row can be held out while rows of its class are learnt from.")
        self._models = [model for model, _ in results]
        folds = np.arange(units.max() + 1) % len(results)
        for number, (_, held) in enumerate(results):
            folds[units[held]] = number
        self._folds = folds[units]

    def measure(self, X: Array, positions: Integers, codes: Integers) -> Measured:
        """For the rows at these positions, which have these codes."""
        members, parts = class_members(self._folds[positions], len(self._models)), []
        for model, rows in zip(self._models, members, strict=True):
            if rows.size:
                held = transformed(model.transformer, X[rows])
                parts.append(model.measure(held, codes[rows], tuning.CALIBRATED_CLASSES))
        return Measured.joined(parts).taken(np.concatenate(members).argsort())
