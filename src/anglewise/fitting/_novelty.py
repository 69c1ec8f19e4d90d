"""One p-value a row: how ordinary it is for the class that it is most like.

A row that passes if any class accepts it nearly always passes when classes are many. So a row has
one score, against its best class, and that is compared with the scores of all held-out rows.
"""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from .._arrays import Array, Floats, Integers
from ..model import Distances, Scorer
from . import _tuning as tuning
from ._held_out import HeldOut
from ._limits import Limits, samples_needed
from ._search import Settings


def class_model_settings(settings: Settings) -> Settings | None:
    """Those of the plain, centred model that gives a classifier its second view of a row.

    What tells classes apart need not describe them: a subspace through the origin holds rows of any
    strength, and a whitener that was fitted to few rows makes all new rows look alike.
    """
    if settings.novelty_rank is None:
        return None
    return Settings(settings.novelty_rank, center=True, whitening=settings.scaling)


def strengths(rows: Array) -> Floats:
    """The standard deviation of each row's values. A blank or flat row has none."""
    return rows.std(axis=1, dtype=np.float64)


def blanks_among(held: HeldOut, n_features: int) -> Array:
    """Marks the few held-out rows that are far weaker than all others, unless their class is."""
    count = min(max(tuning.FEW_OUTLIERS, int(tuning.MOST_BLANK_SHARE * len(held))), len(held) // 2)
    weak = held.strengths < tuning.BLANK_SHARE * np.sort(held.strengths)[count]
    weak &= (held.positions >= 0) & (n_features >= tuning.FEATURES_OF_A_BLANK)
    return weak & (2 * np.bincount(held.truth, weak) < np.bincount(held.truth))[held.truth]


class Novelty:
    """A row's score is the logarithm of a weighted sum of its two distances, in each view of it.

    The first scorer picks the class. A second, if there is one, is that of the class model.
    """

    def __init__(self, scorers: Sequence[Scorer], held_out: HeldOut, n_features: int) -> None:
        self._scorers, views = scorers, (held_out.chosen, held_out.plain)[: len(scorers)]
        self.weights = [distance_weights(view) for view in views]
        logs = np.array(list(map(log_scores, views, self.weights)))
        # Each view counts by how well it pins down the rows of the classes.
        steadiness = 1 / np.maximum(logs.std(axis=1), tuning.LEAST_SCORE_DEVIATION)
        self.shares = steadiness / steadiness.sum()
        self.offsets = _class_offsets(self.shares @ logs, held_out.predicted, held_out.n_classes)
        scores = self.shares @ logs - self.offsets[held_out.predicted]

        # The rows of a group share one vote.
        sizes = np.bincount(held_out.groups)
        votes, self.n_groups = 1 / sizes[held_out.groups], int(np.count_nonzero(sizes))
        # One very far row would stretch the curve over all strangers. The count still has it.
        reach = tuning.CURVE_REACH * stats.median_abs_deviation(scores, scale="normal")
        bulk = np.minimum(scores, np.median(scores) + (reach or np.inf))
        middle, n = np.average(bulk, weights=votes), max(self.n_groups, 2)
        variance = np.average((bulk - middle) ** 2, weights=votes) * (n + 1) / (n - 1)
        self.middle, self.deviation = middle, max(np.sqrt(variance), tuning.LEAST_SCORE_DEVIATION)

        # A blank row can lie at the very centre of a class, where no real row ever does.
        blank, wide = blanks_among(held_out, n_features), n_features >= tuning.FEATURES_OF_A_BLANK
        self.least_strength = wide * tuning.BLANK_SHARE * held_out.strengths[~blank].min()
        self.blank_score = scores.max() + tuning.BLANK_DEVIATIONS * self.deviation
        self.held_scores = np.where(blank, self.blank_score, scores)
        order = self.held_scores.argsort()
        self.sorted_scores = self.held_scores[order]
        self.votes_above = np.append(np.cumsum(votes[order][::-1])[::-1], 0.0)

    def scores(self, rows: Array, codes: Integers | None = None) -> Floats:
        """The score of each row, whose best class `codes` may have already."""
        codes = self._scorers[0].winners(rows) if codes is None else codes
        views = (scorer.distances(rows, codes) for scorer in self._scorers)
        found = self.shares @ list(map(log_scores, views, self.weights)) - self.offsets[codes]
        parts = np.array_split(rows, rows.size // 2**21 + 1)
        blank = np.concatenate(list(map(strengths, parts))) < self.least_strength
        return np.where(blank, np.maximum(found, self.blank_score), found)

    def p_values(self, scores: Floats) -> Floats:
        """The share of the held-out rows that score as high, smoothed by a curve fitted to them.

        The curve is Student's prediction for a fresh row. It decides while rows are few, since a
        limit at the farthest of twenty is erratic, and the plain count takes over as they grow.
        """
        above = self.votes_above[np.searchsorted(self.sorted_scores, scores)]
        weight = tuning.CURVE_WEIGHT
        return np.minimum((above + weight * self.curve(scores)) / (self.n_groups + weight), 1.0)

    def curve(self, scores: Floats) -> Floats:
        freedom = max((self.n_groups - 1) / tuning.SAMPLES_PER_FREEDOM, 1)
        return stats.t.sf((scores - self.middle) / self.deviation, freedom)

    def limit(self, false_alarm: float) -> float:
        """The highest score whose p-value is above the rate."""
        reach = self.deviation * stats.t.isf(min(false_alarm, 1 - false_alarm) / 2, 1)
        low, high = self.sorted_scores[0] - reach, self.sorted_scores[-1] + reach
        while low < (middle := (low + high) / 2) < high:
            low, high = (middle, high) if self.p_values(middle) > false_alarm else (low, middle)
        return float(low)

    def limits(self, false_alarm: float) -> Limits:
        """For a detector, which has one view: that limit as a line in each class's distances."""
        with np.errstate(over="ignore"):
            limits = np.exp(self.limit(false_alarm) + self.offsets) - tuning.SCORE_FLOOR
        return Limits(self._scorers[0], np.outer(self.weights[0], np.ones(len(limits))), limits)

    def caveat(self, false_alarm: float) -> str | None:
        """What the limit rests on, if the held-out rows are too few to show this rate."""
        if self.n_groups >= (needed := samples_needed(false_alarm)):
            return None
        return (
            f"A false-alarm rate of {false_alarm:g} needs at least {needed:,} held-out samples, "
            f"and there are {self.n_groups:,}; replicates count once. The limit rests on a "
            "curve fitted to their distances, so the real rate may be far from that."
        )


def distance_weights(found: Distances) -> Floats:
    """The weights of the orthogonal and the score distance, from those of held-out rows."""
    # Rows that lie exactly in their subspace leave rounding as the only scale.
    usual = np.array([max(found.off.mean(), 1e-12 * found.along.mean()), found.within.mean()])
    return np.array([1, tuning.SCORE_DISTANCE_WEIGHT]) / np.maximum(usual, 1e-200)


def log_scores(found: Distances, weights: Floats) -> Floats:
    with np.errstate(over="ignore"):
        scores = weights[0] * found.off + weights[1] * found.within
    return np.log(np.minimum(scores, np.finfo(float).max / 2) + tuning.SCORE_FLOOR)


def _class_offsets(scores: Floats, codes: Integers, n_classes: int) -> Floats:
    """How much higher each class scores than the others, as far as chance does not explain it."""
    counts = np.bincount(codes, minlength=n_classes)
    gaps = np.bincount(codes, scores - scores.mean(), n_classes) / counts.clip(1)
    freedom = max(len(codes) - np.count_nonzero(counts), 1)
    chance = np.square(scores - scores.mean() - gaps[codes]).sum() / freedom / counts.clip(1)
    real = max(np.mean((gaps**2 - chance)[counts > 0]), 0.0)
    return tuning.CLASS_OFFSET_SHARE * gaps * real / np.maximum(real + chance, 1e-30)
