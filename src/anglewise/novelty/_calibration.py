"""From the scores of held-out rows to rates that hold for each class.

Scores are first standardised by their class's location and spread. They are then ranked among the
class's own held-out rows, as in the class-conditional conformal prediction of Vovk (2012). Both
steps borrow from the other classes where a class has few samples; compare Ding et al. (2023). The
rows of a sample share one vote throughout.
"""

import math
from functools import cache

import numpy as np
import pandas as pd
from scipy import stats

from ..arrays import Array, Floats, Integers

# In a mean or a variance, no score counts as more than so many robust deviations above the median.
# One far row would otherwise stretch its class's limit over all strangers.
_REACH_ABOVE = 3.0
# Nor does one count as further below than this. Rows that fit very well say nothing of the limit,
# yet widen it: without this, 4 points fewer of clinc150's strangers are caught.
_REACH_BELOW = 0.5
# The median absolute deviation of normal values is this share of their standard deviation.
_MEDIAN_DEVIATION = 0.6745
# Scores are logarithms, and those that vary less than this are all but equal.
_LEAST_SPREAD = 0.001
# Each of two held-out samples is measured from the other, so they show no spread. Classes with
# fewer samples than this share one location and spread.
_LEAST_OWN_SAMPLES = 3
# The other classes' spread counts for so many samples of a class.
_POOLED_SPREAD_SAMPLES = 30
# The other classes' ranks count for so many samples of a class, and Student's curve for so many of
# theirs. A limit at the farthest of a few dozen rows is erratic, and lets far more strangers pass.
_POOLED_RANK_SAMPLES = 40
# Real scores have heavier tails than normal ones, and held-out rows learn from each other. So the
# curve gets one degree of freedom for so many samples.
_SAMPLES_PER_FREEDOM = 5
# An outlier is grossly foreign if it scores so many times as high as the row before it.
_GROSS_GAP = 2.0
# Real classes have tails about as heavy as those of Student's t with these degrees of freedom.
_TAIL_FREEDOM = 5
# The limit rises no further beyond this many rows, or large tables would keep plain faults.
_MOST_COUNTED_ROWS = 300


def outlier_limit(n_rows: int) -> float:
    """Chauvenet's criterion: the score that under half a row is expected to exceed."""
    return float(stats.t.isf(0.5 / min(n_rows, _MOST_COUNTED_ROWS), _TAIL_FREEDOM))


def samples_needed(rate: float) -> int:
    """A fresh sample is the farthest of n + 1 with probability 1/(n + 1)."""
    return math.ceil(1 / rate - 1e-9) - 1


def votes_of(samples: Integers) -> Floats:
    """Each row's share of its sample's one vote."""
    return 1 / np.bincount(samples)[samples]


class ClassScales:
    """The `locations` and `spreads` of the classes, from the scores of their own held-out rows."""

    def __init__(self, scores: Floats, codes: Integers, samples: Integers, n_classes: int) -> None:
        votes = votes_of(samples)
        is_small = np.bincount(codes, votes, n_classes) < _LEAST_OWN_SAMPLES - 0.5
        self._pool_of_class = np.where(is_small, n_classes, np.arange(n_classes))
        self._pools = pools = self._pool_of_class[codes]

        self._centre = float(np.median(scores))
        values = _winsorized(scores, pools, _REACH_BELOW) - self._centre
        moments = votes * np.array([np.ones(len(values)), values, values**2])
        self._of_pools = np.array([np.bincount(pools, one, n_classes + 1) for one in moments])
        parts = pd.factorize(samples * (n_classes + 1) + pools)[0]
        self._of_samples = np.array([np.bincount(parts, one)[parts] for one in moments])

        of_classes = self._of_pools[:, self._pool_of_class]
        self.locations, self.spreads = self._estimated(of_classes, self._pool_of_class)

    def standardised(self, scores: Floats, codes: Integers | slice) -> Floats:
        return (scores - self.locations[codes]) / self.spreads[codes]

    def standardised_without_own(self, scores: Floats, codes: Integers) -> Floats:
        """For the held-out rows themselves. As for a fresh row, its own sample plays no part."""
        pools = self._pool_of_class[codes]
        moments = self._of_pools[:, pools] - self._of_samples * (pools == self._pools)
        locations, spreads = self._estimated(moments, pools)
        return (scores - locations) / spreads

    def _estimated(self, moments: Array, pools: Integers) -> tuple[Floats, Floats]:
        """From the counts, sums and sums of squares of these pools, and those of the others."""
        counts, means, scatters, freedoms = _summed_up(moments)
        _, all_means, all_scatters, all_freedoms = _summed_up(self._of_pools)
        slope = _variance_trend(all_means, all_scatters, all_freedoms)
        levelled = all_scatters / np.exp(slope * all_means)
        other_scatters = np.maximum(levelled.sum() - levelled[pools], 0) * np.exp(slope * means)
        other_freedoms = np.maximum(all_freedoms.sum() - all_freedoms[pools], 0)

        borrowed = np.minimum(other_freedoms, _POOLED_SPREAD_SAMPLES)
        pooled = _ratio(other_scatters, other_freedoms, 0.0)
        variances = _ratio(scatters + borrowed * pooled, freedoms + borrowed, 1.0)
        bias, shrinkage = _winsorized_normal()
        deviations = np.sqrt(variances) / shrinkage
        # A fresh row differs from an estimated location by the error of that too.
        spreads = deviations * np.sqrt(1 + 1 / np.maximum(counts, 1))
        return self._centre + means - bias * deviations, np.maximum(spreads, _LEAST_SPREAD)


class Ranking:
    """P-values for each class: how often its held-out rows scored as high.

    Of the rows that were set aside as outliers, the grossly foreign ones count for nothing. The
    others may be their class's own heavy tail, and count as much as the farthest row that was kept.
    """

    def __init__(
        self, scores: Floats, codes: Integers, samples: Integers, n_classes: int, is_kept: Array
    ) -> None:
        # No fewer samples than 1/rate − 1 can show a rate, whatever the curve says.
        self.least_p_value = 1 / (len(np.unique(samples)) + 1)
        votes = votes_of(samples)
        usual = is_kept & np.isfinite(scores)
        bulk = _winsorized(scores[usual], np.zeros(usual.sum(), dtype=np.intp), _REACH_ABOVE)
        self.middle = float(np.average(bulk, weights=votes[usual]))
        variance = np.average((bulk - self.middle) ** 2, weights=votes[usual])
        self.deviation = max(float(np.sqrt(variance)), _LEAST_SPREAD)

        farthest = scores[usual].max()
        counted = is_kept | (scores < least_gross(scores[~is_kept], farthest))
        scores = np.where(is_kept, scores, np.minimum(scores, farthest))[counted]
        codes = codes[counted]
        votes = votes[counted]
        order = scores.argsort()
        self.n_samples = float(votes.sum())
        self.counts = np.bincount(codes, votes, n_classes)
        self.scores = scores[order]
        self.votes_above = _sums_from(votes[order])

        # One table serves all classes: it is sorted by class, and then by place among all scores.
        keys = codes * (len(scores) + 1) + np.searchsorted(self.scores, scores)
        order = keys.argsort()
        self.keys = keys[order]
        self.votes_from_key = _sums_from(votes[order])
        self.votes_of_later_classes = _sums_from(self.counts)[1:]

    @property
    def shares(self) -> Floats:
        """For each class, what a vote of its own and one of another add to p; and the curve's."""
        borrowed = _POOLED_RANK_SAMPLES
        own = 1 / (self.counts + borrowed)
        other = borrowed * own / (self.n_samples - self.counts + borrowed)
        return np.array([own, other, borrowed * other])

    def curve(self, scores: Floats) -> Floats:
        freedom = max((self.n_samples - 1) / _SAMPLES_PER_FREEDOM, 1)
        return stats.t.sf((scores - self.middle) / self.deviation, freedom)

    def p_values(self, scores: Floats, codes: Integers) -> Floats:
        return np.clip(self._tail(scores, codes), self.least_p_value, 1)

    def limits(self, rate: float) -> Floats:
        """The highest score of each class whose tail is above the rate."""
        codes = np.arange(len(self.counts))
        finite = self.scores[np.isfinite(self.scores)]
        reach = self.deviation * stats.t.isf(min(rate, 1 - rate) / 2, 1)
        low = np.full(len(codes), finite[0] - reach)
        high = np.full(len(codes), finite[-1] + reach)
        for _ in range(np.finfo(float).bits):
            middle = (low + high) / 2
            passes = self._tail(middle, codes) > rate
            low = np.where(passes, middle, low)
            high = np.where(passes, high, middle)
        return low

    def _tail(self, scores: Floats, codes: Integers) -> Floats:
        places = np.searchsorted(self.scores, scores)
        keys = codes * (len(self.scores) + 1) + places
        own = self.votes_from_key[np.searchsorted(self.keys, keys)]
        own = own - self.votes_of_later_classes[codes]
        of_own, of_other, of_curve = self.shares[:, codes]
        others = self.votes_above[places] - own
        return of_own * own + of_other * others + of_curve * self.curve(scores)


def least_gross(outliers: Floats, farthest_kept: float) -> float:
    """The lowest score beyond a wide gap. A class's own tail thins out, and leaves none."""
    ascending = np.append(farthest_kept, np.sort(outliers))
    return float(ascending[1:][ascending[1:] > _GROSS_GAP * ascending[:-1]].min(initial=np.inf))


def _winsorized(scores: Floats, codes: Integers, reach_below: float) -> Floats:
    """The scores, clipped to within a few robust deviations of the median of their class."""
    medians = pd.Series(scores).groupby(codes).transform("median").to_numpy()
    gaps = pd.Series(np.abs(scores - medians))
    usual = np.maximum(gaps.groupby(codes).transform("median").to_numpy(), gaps.median())
    deviations = np.where(usual > 0, usual, np.inf) / _MEDIAN_DEVIATION
    return np.clip(scores, medians - reach_below * deviations, medians + _REACH_ABOVE * deviations)


@cache
def _winsorized_normal() -> tuple[float, float]:
    """The mean and the deviation that standard normal scores have once they are winsorized."""
    scores = stats.norm.ppf(np.arange(0.0005, 1, 0.001)).clip(-_REACH_BELOW, _REACH_ABOVE)
    return float(scores.mean()), float(scores.std())


def _variance_trend(means: Floats, scatters: Floats, freedoms: Floats) -> float:
    """The slope of the classes' log-variances over their means, as in limma (Law et al. 2014).

    It is 0 where a wide class is a tight one magnified, and −2 where its rows are only further out
    by a fixed amount, as in embeddings. A ridge of 1 keeps it near 0 while classes are few.
    """
    usable = (freedoms > 0) & (scatters > 0)
    if not usable.any():
        return 0.0
    precisions = freedoms[usable] / 2
    gaps = means[usable] - np.average(means[usable], weights=precisions)
    logs = np.log(scatters[usable] / freedoms[usable])
    return float(np.clip(precisions @ (gaps * logs) / (precisions @ gaps**2 + 1), -2, 0))


def _summed_up(moments: Array) -> tuple[Floats, Floats, Floats, Floats]:
    """Counts, means, sums of squares about the means, and the degrees of freedom of those."""
    counts, sums, squares = moments
    means = _ratio(sums, counts, 0.0)
    return counts, means, np.maximum(squares - sums * means, 0), np.maximum(counts - 1, 0)


def _ratio(above: Floats, below: Floats, otherwise: Floats | float) -> Floats:
    """`otherwise` stands in where the divisor is 0, but for rounding."""
    usable = below > 1e-9
    return np.where(usable, above / np.where(usable, below, 1), otherwise)


def _sums_from(values: Array) -> Floats:
    """The sum from each place to the end, and then 0."""
    return np.append(np.cumsum(values[::-1])[::-1], 0.0)
