"""The model of one fold, and what it makes of rows that it has not learnt from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._arrays import Array, Floats, Integers, row_blocks
from .._labels import class_codes
from ..model import Scorer
from . import _tuning as tuning
from ._estimate import estimate
from ._folds import Fold
from ._novelty import class_model_settings, strengths
from ._rows import Rows
from ._search import Settings
from ._summarise import summarise
from ._summary import Summary


class Measured(NamedTuple):
    """Out-of-fold results before calibration, with an entry for each row.

    Attributes
    ----------
    predicted : ndarray
    gaps, true_gaps : ndarray
        How far a row's best classes lie behind the first, and how far its own does. They are
        scores times the noise variance, which carry over from one fold to another.
    strengths : ndarray
    own, chosen, plain : ndarray of shape (n_rows, 3)
        The distances that `HeldOut` keeps.
    """

    predicted: Integers
    gaps: Floats
    true_gaps: Floats
    strengths: Floats
    own: Floats
    chosen: Floats
    plain: Floats

    @classmethod
    def joined(cls, parts: Sequence["Measured"]) -> "Measured":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def taken(self, rows: Array) -> "Measured":
        return Measured._make(column[rows] for column in self)


class FoldResult(NamedTuple):
    """The results of held-out rows, and those rows' positions, groups, weights and codes."""

    measured: Measured
    positions: Integers
    groups: Array
    weights: Floats
    truth: Integers

    @classmethod
    def joined(cls, parts: Sequence["FoldResult"]) -> "FoldResult":
        measured, *columns = zip(*parts, strict=True)
        return cls(Measured.joined(measured), *map(np.concatenate, columns))

    def taken(self, rows: Array) -> "FoldResult":
        return FoldResult._make([self.measured.taken(rows), *(column[rows] for column in self[1:])])


class FoldModel:
    """It takes and gives the codes of `classes`, of which the fold may have learnt only some.

    Several models of one fold may share a `summary` of its training rows.
    """

    def __init__(
        self, fold: Fold, settings: Settings, classes: Array, summary: Summary | None = None
    ) -> None:
        summary = summary or summarise(fold.training, settings, fold.known)
        model, second = estimate(summary, settings), class_model_settings(settings)
        self.transformer, self._noise = fold.transformer, model.noise_variance
        self._scorer = Scorer(model, settings.nearest)
        self._class_model = None if second is None else Scorer(estimate(summary, second))
        self._to_all = class_codes(model.classes, classes)
        self._from_all = np.append(class_codes(classes, model.classes), -1)

    def gaps(self, X: Array) -> Floats:
        """How far every class lies behind each transformed row's best, as in `Measured`."""
        gaps = np.full((len(X), len(self._from_all) - 1), -np.inf)
        gaps[:, self._to_all] = self._scorer.scores(X, leads=True) * self._noise
        return gaps

    def result(self, held: Rows) -> FoldResult:
        measured = self.measure(held.X, held.codes)
        return FoldResult(measured, held.positions, held.sample_ids, held.masses, held.codes)

    def measure(self, X: Array, truth: Integers, n_best: int = tuning.SCORED_CLASSES) -> Measured:
        """For transformed rows. A class that the fold lacks lies infinitely far behind."""
        codes, n_classes = self._from_all[truth], len(self._from_all) - 1
        predicted, true_gaps = np.empty(len(X), dtype=np.intp), np.empty(len(X))
        gaps = np.full((len(X), min(n_classes, n_best)), -np.inf)
        for block in row_blocks(len(X), n_classes):
            scores = self._scorer.scores(X[block], leads=True) * self._noise
            predicted[block] = scores.argmax(axis=1)
            true_gaps[block] = scores[np.arange(len(scores)), codes[block]]
            best = np.sort(scores, axis=1)[:, ::-1][:, : gaps.shape[1]]
            gaps[block, : best.shape[1]] = best
        true_gaps[codes < 0] = -np.inf
        chosen = np.column_stack(self._scorer.distances(X, predicted))
        own, wrong = chosen.copy(), (predicted != codes) & (codes >= 0)
        own[wrong] = np.column_stack(self._scorer.distances(X[wrong], codes[wrong]))
        plain = np.zeros_like(own)
        if self._class_model is not None:
            plain = np.column_stack(self._class_model.distances(X, predicted))
        return Measured(self._to_all[predicted], gaps, true_gaps, strengths(X), own, chosen, plain)
