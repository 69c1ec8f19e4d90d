"""The one score of how unusual a row is, and its p-value.

A row that passes if any class accepts it nearly always passes when classes are many. So a row is
judged against one class: that under which it is likeliest, given the class's own spread. The
held-out rows were judged in the same way, and the row's score is ranked among theirs.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Array, Floats, Integers, require_finite_rows, row_blocks
from ..model import Distances, SubspaceModel, for_each_block, is_worth_threads
from ..samples import Steps, transformed
from ..summaries import Summary
from ._calibration import ClassScales, Ranking, outlier_limit, samples_needed
from ._held_out import HeldOut

# The distance within a subspace says less of a stranger than that from it. On nine sets, weights
# from 0.15 to 0.4 caught as many as each other, and equal ones clearly fewer.
_WITHIN_WEIGHT = 0.25
# Added to a weighted distance, which is usually about 1, before its logarithm is taken. With few
# features many rows lie near 0, and they must not stretch the spread.
DISTANCE_FLOOR = 0.05
# A row is blank if its values vary less than this share as much as those of its class's weak rows.
_BLANK_SHARE = 0.1
# The weak rows of a class are this share of them, so fewer than that may be blank themselves.
_WEAK_SHARE = 0.2
# With fewer features than this, equal values can be chance.
FEATURES_OF_A_BLANK = 12
# The class model's view counts for so many times that of a single classifier, which is made to
# tell classes apart. It catches 3 points more of clinc150's strangers than at equal weights.
CLASS_MODEL_WEIGHT = 2.0
# Where classes overlap, a row of a noisy class is often about as likely under a tight one, which
# would reject it. So a fresh row gets the benefit of the doubt: scoring one deviation lower is
# worth this much deviance. At half of it, a noisy class among 150 loses twice as many rows.
BENEFIT_OF_DOUBT = 4.0
# The class model has a high rank, so it measures a row only from so many classes: the likeliest in
# the classifier's own view. With one, genuine rows that the classifier mistakes would widen the
# limits. With all, no more strangers are caught.
SHORTLIST = 2
# Ratios to a limit stay finite, also for a blank row: their logarithm is at most this.
_FARTHEST = 300.0
# This stands for the deviation of a row that is all gaps, and lies under every limit of a blank.
NOTHING_OBSERVED = -1.0
# Callers take the figures of rows and classes in blocks of so many cells, which take 64 MB.
SCORED_CELLS = 2**23
# Rows are judged in blocks of so many cells, which give each of many classes a few dozen rows.
_JUDGED_CELLS = 2**21
# Blocks of so many cells stay in the processor's cache.
_CACHED_CELLS = 2**16


def row_std(rows: Array, observed: Floats | None = None) -> Floats:
    """The standard deviation of each row's values. A blank or flat row has none."""
    n_features = rows.shape[1]
    stds = np.empty(len(rows))
    for block in row_blocks(len(rows), n_features, _CACHED_CELLS):
        # Measuring from one of its values keeps a row's offset out of the squares.
        gaps = rows[block].astype(np.float64)
        gaps -= gaps[:, :1].copy()
        means = np.vecdot(gaps, np.full(n_features, 1 / n_features))
        stds[block] = np.sqrt(np.maximum(np.vecdot(gaps, gaps) / n_features - means**2, 0))
    return stds if observed is None else np.where(observed > 0, stds, NOTHING_OBSERVED)


class ModelShape(NamedTuple):
    """What a score must know of its model. `rank` is the mean over the classes."""

    n_features: float
    rank: float
    centered: bool

    @classmethod
    def of(cls, model: SubspaceModel) -> "ModelShape":
        return cls(model.n_features, float(model.ranks.mean()), model.centered)


class DistanceScaler:
    """Turns one model's distances into scores, by held-out rows' distances from their own class.

    A score is the logarithm of a weighted sum of the two distances of SIMCA, standardised by the
    location and the spread that this has in the class.
    """

    def __init__(
        self, own: Floats, truth: Integers, samples: Integers, n_classes: int, shape: ModelShape
    ) -> None:
        off, along, within = np.median(own, axis=0)
        # Rows that lie exactly in their subspace leave rounding as the only scale.
        usual = np.array([max(off, 1e-12 * along, 1e-200), max(within, 1.0)])
        self.weights = np.array([1, _WITHIN_WEIGHT]) / usual
        # Rows spread off the subspaces, or within them if those have more dimensions.
        self.dimensions = max(shape.n_features - shape.rank, shape.rank)
        # Seen from the origin, a row is nearest within a subspace that holds nothing of it. So that
        # distance must not draw the row to a class by more than it does in the likelihood.
        self.within_in_radius = self.weights[1] if shape.centered else 1 / self.dimensions
        self.scales = ClassScales(self.logs(own[:, 0], own[:, 2]), truth, samples, n_classes)

    def logs(self, off: Floats, within: Floats) -> Floats:
        return _log_of_sum(off, self.weights[0], within, self.weights[1])

    def deviances(
        self, off: Floats, within: Floats, codes: Integers | slice, benefit: float = 0.0
    ) -> Floats:
        """Minus twice the log-likelihood of rows in these classes, up to a constant.

        The density of a row is that of its score, which is taken as normal, spread over a sphere.
        Each deviation of the score adds a further `benefit`.
        """
        found = self.logs(off, within)
        scores = self.scales.standardised(found, codes)
        if self.within_in_radius != self.weights[1]:
            found = _log_of_sum(off, self.weights[0], within, self.within_in_radius)
        found *= self.dimensions
        scores *= scores + benefit
        found += scores
        found += 2 * np.log(self.scales.spreads[codes])
        return found


def _log_of_sum(off: Floats, off_weight: float, within: Floats, within_weight: float) -> Floats:
    with np.errstate(over="ignore"):
        total = off_weight * off
        total += within_weight * within
    # A row whose squares overflow may have NaN here, and is as far out as can be.
    np.fmin(total, np.finfo(float).max / 2, out=total)
    total += DISTANCE_FLOOR
    return np.log(total, out=total)


class NoveltyView(NamedTuple):
    """A model that judges rows after its fitted `steps`; and the scores of the held-out rows.

    One that `follows` takes its `SHORTLIST` from the view before it.
    """

    steps: Steps | None
    model: SubspaceModel
    summary: Summary
    weight: float
    scaler: DistanceScaler
    held_scores: Floats
    held_codes: Integers
    follows: bool = False


class Judged(NamedTuple):
    """The score of each row, and the code of the class that it was judged against."""

    scores: Floats
    codes: Integers

    @classmethod
    def joined(cls, parts: Sequence["Judged"]) -> "Judged":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def held_out_view(
    model: SubspaceModel, held: HeldOut, number: int, counted: Array
) -> tuple[DistanceScaler, Floats, Integers]:
    """For the first or the second model: its scaler, and the rows' scores and judged classes.

    Only the rows that are marked as `counted` set the scaler.
    """
    own = held.own[counted, number]
    codes = held.judged[:, number]
    shape = ModelShape.of(model)
    scaler = DistanceScaler(own, held.truth[counted], held.groups[counted], held.n_classes, shape)
    logs = scaler.logs(held.nearest[:, number, 0], held.nearest[:, number, 1])
    scores = scaler.scales.standardised(logs, codes)
    scores[counted] = scaler.scales.standardised_without_own(logs[counted], codes[counted])
    return scaler, scores, codes


def blank_limits(stds: Floats, truth: Integers, n_classes: int, n_features: int) -> Floats:
    """For each class, the `row_std` under which a row is blank; from those of its held-out rows."""
    weak = pd.Series(stds).groupby(truth).quantile(_WEAK_SHARE, "higher")
    weak = weak.reindex(range(n_classes), fill_value=weak.min()).to_numpy()
    if n_features < FEATURES_OF_A_BLANK:
        return np.zeros(n_classes)
    return _BLANK_SHARE * weak


def combined_scores(scores: Sequence[Floats], weights: Sequence[float], is_blank: Array) -> Floats:
    """A blank row can lie at the very centre of a class, where no real row ever does."""
    return np.where(is_blank, np.inf, np.average(scores, axis=0, weights=weights))


class Novelty:
    """The weighted mean of the views' scores. The first view names the class.

    Held-out rows that are not `counted` are outliers.
    """

    def __init__(
        self, views: Sequence[NoveltyView], held: HeldOut, counted: Array, n_features: int
    ):
        self.views = views
        self.held = held
        self.counted = counted
        self.n_features = n_features
        self.blank_limits = blank_limits(held.row_std, held.truth, held.n_classes, n_features)
        codes = views[0].held_codes
        scores = self._combined([view.held_scores for view in views], held.row_std, codes)
        self.held_judged = Judged(scores, codes)
        self.ranking = Ranking(scores, held.truth, held.groups, held.n_classes, counted)

    def judge(
        self, rows: Array, observed: Floats | None = None, claimed: Integers | None = None
    ) -> Judged:
        """For rows as the model takes them; against their likeliest classes, or `claimed` ones.

        Rows whose gaps were filled come with their `observed_shares`.
        """
        scores = np.empty(len(rows))
        codes = np.empty(len(rows), dtype=np.intp)

        def work(block: slice) -> None:
            part = rows[block]
            shares = None if observed is None else observed[block]
            require_finite_rows(part, block.start)
            listed = None if claimed is None else claimed[block, None]
            found = []
            for view in self.views:
                among = listed if view.follows or claimed is not None else None
                own_scores, listed = _judged_in(view, part, shares, among)
                found.append(Judged(own_scores, listed[:, 0]))
            codes[block] = found[0].codes
            stds = row_std(part, shares)
            scores[block] = self._combined([one.scores for one in found], stds, codes[block])

        size = _JUDGED_CELLS // max(view.model.n_features for view in self.views) + 1
        model = self.views[0].model
        # Whitening a row, and the class model, take about as much again as the stack does.
        threaded = is_worth_threads(rows, 2 * model._meter.width * model.n_features)
        # A member's steps may be the user's own, and need not be safe on threads.
        threaded &= not any(view.steps for view in self.views)
        for_each_block(work, len(rows), size, threaded)
        return Judged(scores, codes)

    def p_values(self, judged: Judged) -> Floats:
        return self.ranking.p_values(*judged)

    def are_outliers(self, scores: Floats) -> Array:
        """Marks the scores that are too far out to be averaged with those of replicates."""
        return scores > outlier_limit(len(self.held))

    def p_values_of(self, rows: Array, observed: Floats | None = None) -> Floats:
        return self.p_values(self.judge(rows, observed))

    def class_scores(self, rows: Array, observed: Floats | None = None) -> Floats:
        """For a detector, which has one view: the score against every class."""
        (view,) = self.views
        scores = np.empty((len(rows), self.held.n_classes))
        for block, found in view.model._meter.from_all(rows, observed):
            logs = view.scaler.logs(found.off, found.within)
            scores[block] = view.scaler.scales.standardised(logs, slice(None))
        return np.where(row_std(rows, observed)[:, None] < self.blank_limits, np.inf, scores)

    def class_p_values(self, rows: Array, observed: Floats | None = None) -> Floats:
        scores = self.class_scores(rows, observed)
        return self.ranking.p_values(scores, np.arange(scores.shape[1])[None])

    def ratios(self, judged: Judged, false_alarm: float) -> Floats:
        """Each row's weighted distance over its class's limit. Above 1 it is rejected.

        Where too few samples let no row be rejected, the ratios keep their order under 1.
        """
        scores, codes = judged
        excess = scores - self.ranking.limits(false_alarm)[codes]
        logs = np.minimum(excess * self.views[0].scaler.scales.spreads[codes], _FARTHEST)
        return np.exp(logs if self.can_reject(false_alarm) else -np.logaddexp(0, -logs))

    def distance_limits(self, false_alarm: float) -> Floats:
        """For a detector: the limit of each class on the weighted sum of the two distances."""
        scales = self.views[0].scaler.scales
        logs = scales.locations + scales.spreads * self.ranking.limits(false_alarm)
        return np.exp(np.minimum(logs, _FARTHEST)) - DISTANCE_FLOOR

    def can_reject(self, false_alarm: float) -> bool:
        return self.ranking.least_p_value <= false_alarm

    def caveat(self, false_alarm: float) -> str | None:
        if self.can_reject(false_alarm):
            return None
        return (
            f"This model cannot yet reject anything. A false-alarm rate of {false_alarm:g} needs "
            f"at least {samples_needed(false_alarm):,} held-out samples, and there are "
            f"{len(np.unique(self.held.groups)):,}; a group or a set of replicates counts once."
        )

    def _combined(self, scores: list[Floats], stds: Floats, codes: Integers) -> Floats:
        weights = [view.weight for view in self.views]
        return combined_scores(scores, weights, stds < self.blank_limits[codes])


def _judged_in(
    view: NoveltyView, rows: Array, observed: Floats | None, among: Integers | None
) -> tuple[Floats, Integers]:
    """Each row's score in its likeliest class, and its shortlist, which begins with that class.

    `among` has the codes that each row may be judged against, if not all.
    """
    features = transformed(view.steps, rows)
    meter = view.model._meter
    if among is not None:
        found = meter.from_chosen(features, among).for_whole_rows(observed)
        scores, places = _likeliest(view, found, among)
        return scores, np.take_along_axis(among, places, axis=1)
    blocks = meter.from_all(features, observed)
    parts = [_likeliest(view, found, slice(None)) for _, found in blocks]
    scores, codes = map(np.concatenate, zip(*parts, strict=True))
    return scores, codes


def _likeliest(
    view: NoveltyView, found: Distances, codes: Integers | slice
) -> tuple[Floats, Integers]:
    """Each row's score in its likeliest column of distances, and the places of the best few."""
    scaler = view.scaler
    deviances = scaler.deviances(found.off, found.within, codes, BENEFIT_OF_DOUBT)
    deviances = np.ascontiguousarray(deviances)
    n_rows, n_columns = deviances.shape
    rows = np.arange(n_rows)
    places = np.empty((n_rows, min(SHORTLIST, n_columns)), dtype=np.intp)
    for column in places.T:
        column[:] = deviances.argmin(axis=1)
        deviances[rows, column] = np.inf
    best = places[:, 0]
    best_codes = best if isinstance(codes, slice) else codes[rows, best]
    logs = scaler.logs(found.off[rows, best], found.within[rows, best])
    return scaler.scales.standardised(logs, best_codes), places
