"""The model of one fold, and what it makes of rows that it has not learnt from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Array, Floats, Integers, row_blocks
from ..labels import class_codes
from ..model import Scorer
from ..novelty import SHORTLIST, DistanceScaler, ModelShape, row_std
from ..samples import Rows
from ..summaries import Summary
from ._estimate import estimate, summarise
from ._folds import Fold
from ._settings import Settings, class_model_settings

# A held-out row is judged against one of so many nearest classes, which bounds the memory.
_CANDIDATE_CLASSES = 200
# Classes beyond a row's best few hold next to no probability, so the temperature ignores them.
CALIBRATED_CLASSES = 20
# Held-out scores are kept for up to this many classes a row, which takes 32 MB.
SCORED_CLASSES = 1000


class FoldScores(NamedTuple):
    """Out-of-fold results before calibration, with an entry for each row.

    Attributes
    ----------
    predicted : ndarray
    gaps, true_gaps : ndarray
        How far a row's best classes lie behind the first, and how far its own does. They are
        scores times the noise variance, which carry over from one fold to another.
    row_std, own : ndarray
        As in `HeldOut`.
    candidates : ndarray of shape (n_rows, n_models, k)
    distances : ndarray of shape (n_rows, n_models, k, 2)
        The codes of the classes that are nearest in the first model, and the distances off and
        within those.
    shapes : ndarray of shape (n_rows, n_models, 3)
        The `ModelShape` of the fold's models.
    """

    predicted: Integers
    gaps: Floats
    true_gaps: Floats
    row_std: Floats
    own: Floats
    candidates: Integers
    distances: Floats
    shapes: Floats

    def judged_by(self, scalers: Sequence[DistanceScaler]) -> "FoldScores":
        """With only the likeliest candidates. That takes the spreads, which all folds show."""
        best = np.empty((*self.own.shape[:2], 1), dtype=np.intp)
        listed = np.broadcast_to(np.arange(self.candidates.shape[2]), self.candidates[:, 0].shape)
        for k, scaler in enumerate(scalers):
            of_listed = np.arange(len(listed))[:, None], k, listed
            off, within = np.moveaxis(self.distances[of_listed], 2, 0)
            codes = self.candidates[of_listed]
            deviances = scaler.deviances(off, within, codes)
            likeliest = deviances.argsort(axis=1, kind="stable")[:, :SHORTLIST]
            listed = np.take_along_axis(listed, likeliest, axis=1)
            best[:, k] = listed[:, :1]
        return self._replace(
            candidates=np.take_along_axis(self.candidates, best, axis=2),
            distances=np.take_along_axis(self.distances, best[..., None], axis=2),
        )

    @classmethod
    def joined(cls, parts: Sequence["FoldScores"]) -> "FoldScores":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def taken(self, rows: Array) -> "FoldScores":
        return FoldScores._make(column[rows] for column in self)


class FoldResult(NamedTuple):
    """The results of held-out rows, and those rows' positions, groups, weights and codes."""

    measured: FoldScores
    positions: Integers
    groups: Array
    weights: Floats
    truth: Integers

    @classmethod
    def joined(cls, parts: Sequence["FoldResult"]) -> "FoldResult":
        measured, *columns = zip(*parts, strict=True)
        return cls(FoldScores.joined(measured), *map(np.concatenate, columns))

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
        model = estimate(summary, settings)
        second = class_model_settings(settings)
        self.transformer = fold.transformer
        self._noise = model.noise_variance
        self._scorer = Scorer(model, settings.nearest)
        self.n_features = model.n_features
        self._models = [model] if second is None else [model, estimate(summary, second)]
        self._to_all = class_codes(model.classes, classes)
        self._from_all = np.append(class_codes(classes, model.classes), -1)

    def gaps(self, X: Array) -> Floats:
        """How far every class lies behind each transformed row's best, as in `FoldScores`."""
        gaps = np.full((len(X), len(self._from_all) - 1), -np.inf)
        gaps[:, self._to_all] = self._scorer.scores(X, leads=True) * self._noise
        return gaps

    def result(self, held: Rows) -> FoldResult:
        measured = self.measure(held.X, held.codes, held.observed)
        return FoldResult(measured, held.positions, held.sample_ids, held.masses, held.codes)

    def measure(
        self, X: Array, truth: Integers, observed: Floats | None, n_best: int = SCORED_CLASSES
    ) -> FoldScores:
        """For transformed rows. A class that the fold lacks lies infinitely far behind."""
        codes = self._from_all[truth]
        n_classes = len(self._from_all) - 1
        predicted = np.empty(len(X), dtype=np.intp)
        true_gaps = np.empty(len(X))
        gaps = np.full((len(X), min(n_classes, n_best)), -np.inf)
        for block in row_blocks(len(X), n_classes):
            scores = self._scorer.scores(X[block], leads=True) * self._noise
            predicted[block] = scores.argmax(axis=1)
            true_gaps[block] = scores[np.arange(len(scores)), codes[block]]
            best = np.sort(scores, axis=1)[:, ::-1][:, : gaps.shape[1]]
            gaps[block, : best.shape[1]] = best
        true_gaps[codes < 0] = -np.inf
        judged = np.where(codes < 0, predicted, codes)
        own, candidates, distances = self._distances(X, judged, observed)
        return FoldScores(
            self._to_all[predicted],
            gaps,
            true_gaps,
            row_std(X, observed),
            own,
            candidates,
            distances,
            np.tile(list(map(ModelShape.of, self._models)), (len(X), 1, 1)),
        )

    def _distances(self, X: Array, codes: Integers, observed: Floats | None) -> tuple[Array, ...]:
        """`own`, `candidates` and `distances`, as in `FoldScores`."""
        n_classes = len(self._from_all) - 1
        count = min(len(self._to_all), _CANDIDATE_CLASSES)
        shape = len(X), len(self._models), min(n_classes, _CANDIDATE_CLASSES)
        own = np.empty((*shape[:2], 3))
        candidates = np.zeros(shape, dtype=np.intp)
        distances = np.full((*shape, 2), np.inf)
        nearest = np.empty((len(X), count), dtype=np.intp)
        for k, model in enumerate(self._models):
            for block, found in model._meter.from_all(X, observed):
                rows = np.arange(len(found.off))
                own[block, k] = np.column_stack([part[rows, codes[block]] for part in found])
                if k == 0:
                    misfits = found.off / self._noise + found.within
                    nearest[block] = misfits.argpartition(count - 1)[:, :count]
                distances[block, k, :count, 0] = found.off[rows[:, None], nearest[block]]
                distances[block, k, :count, 1] = found.within[rows[:, None], nearest[block]]
        candidates[:, :, :count] = self._to_all[nearest][:, None]
        return own, candidates, distances


def scalers_of(results: Sequence[FoldResult], n_classes: int) -> list[DistanceScaler]:
    """One for each model, from the rows of all folds."""
    own = np.concatenate([result.measured.own for result in results])
    truth = np.concatenate([result.truth for result in results])
    samples = pd.factorize(np.concatenate([result.groups for result in results]))[0]
    shapes = np.concatenate([result.measured.shapes for result in results]).mean(axis=0)
    return [
        DistanceScaler(
            own[:, k], truth, samples, n_classes, ModelShape(width, rank, bool(centered))
        )
        for k, (width, rank, centered) in enumerate(shapes)
    ]
