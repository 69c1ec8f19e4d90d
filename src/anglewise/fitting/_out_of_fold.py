"""Out-of-fold results for every row, from folds that learn on a bounded sample."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from .._arrays import Array, Floats, Integers, row_blocks
from .._labels import class_members
from . import _tuning as tuning
from ._fold_model import FoldModel, FoldResult, Measured, yardsticks_of
from ._folds import Fold, Folds
from ._novelty import CLASS_MODEL_WEIGHT, blank_limits, combined_scores
from ._rows import Rows
from ._search import Search, Settings
from ._steps import transformed
from ._summary import Summary


class Findings(NamedTuple):
    """For some rows: what the folds' models make of them, and their novelty scores."""

    measured: Measured
    scores: Floats


class OutOfFold:
    """The models of all folds. Each row goes to one that has not learnt from its sample.

    No fold learns from the rows at the `skipped` positions, and all learn from the `known` ones.
    The `suspects` play no part in the scale of the scores, which they would stretch.
    """

    def __init__(
        self,
        sample: Rows,
        search: Search,
        settings: Settings,
        classes: Array,
        known: Summary | None,
        skipped: Integers,
        suspects: Integers,
    ) -> None:
        def learn(fold: Fold) -> tuple[FoldModel, FoldResult]:
            model = FoldModel(fold, settings, classes)
            return model, model.result(fold.held.over(classes))

        folds = Folds(sample, search, 1, known, skipped=skipped).run(learn, len(sample))
        self._models, self._n_classes = [model for model, _ in folds], len(classes)
        if not folds:
            return
        results = [result for _, result in folds]
        unsuspected = [one.taken(~np.isin(one.positions, suspects)) for one in results]
        self._yardsticks = yardsticks_of(unsuspected, len(classes))
        stds = np.concatenate([result.measured.row_std for result in results])
        truth = np.concatenate([result.truth for result in results])
        self._blank_limits = blank_limits(stds, truth, len(classes), self._models[0].n_features)
        held = [pd.Series(number, result.groups) for number, result in enumerate(results)]
        self._fold_of_sample = pd.concat(held).groupby(level=0).first()

    def __bool__(self) -> bool:
        """Whether any row can be held out."""
        return bool(self._models)

    def measure(self, X: Array, sample_ids: Array, codes: Integers) -> Findings:
        """For rows of these samples and classes. Any fold will do for a sample that none has."""
        folds = self._fold_of_sample.reindex(sample_ids, fill_value=0).to_numpy()
        members, parts = class_members(folds, len(self._models)), []
        for model, rows in zip(self._models, members, strict=True):
            for block in row_blocks(len(rows), max(self._n_classes, X.shape[1])):
                held = transformed(model.transformer, X[rows[block]])
                found = model.measure(held, codes[rows[block]], tuning.CALIBRATED_CLASSES)
                parts.append(found.judged_by(self._yardsticks))
        measured = Measured.joined(parts).taken(np.concatenate(members).argsort())
        return Findings(measured, self._scores(measured))

    def _scores(self, found: Measured) -> Floats:
        scores = []
        for k, yardstick in enumerate(self._yardsticks):
            logs = yardstick.logs(*found.distances[:, k, 0].T)
            scores.append(yardstick.scales.standardised(logs, found.candidates[:, k, 0]))
        is_blank = found.row_std < self._blank_limits[found.candidates[:, 0, 0]]
        return combined_scores(scores, [1.0, CLASS_MODEL_WEIGHT][: len(scores)], is_blank)
