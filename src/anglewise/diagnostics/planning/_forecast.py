"""From errors measured at a few sizes of training set to a forecast beyond them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...arrays import Array, Floats, Integers

# So many curves settle the ends of a 90% interval.
_DRAWS = 1000
# Before any data, error is taken to fall about as this power of the size, as on the public sets.
_USUAL_SLOPE = 0.7
# That power varies by so much from set to set.
_SLOPE_SPREAD = 0.25
# Real curves bend, more often down than up. The slope beyond the pilot is that within it times a
# factor whose logarithm has this mean and standard deviation.
_BENDING = 0.15, 0.5
# A count is forecast up to this multiple of the pilot. A power law says little of more.
HORIZON = 10


@dataclass(frozen=True, eq=False)
class Curves:
    """Learning curves that the pilot allows: measured up to the last size, a power law beyond.

    Attributes
    ----------
    sizes : ndarray of shape (n_sizes,)
    log_errors : ndarray of shape (n_draws, n_sizes)
    slopes : ndarray of shape (n_draws,)
    """

    sizes: Integers
    log_errors: Floats
    slopes: Floats

    @classmethod
    def of(cls, sizes: Integers, wrong: Floats, groups: Integers, rng: np.random.Generator) -> Self:
        """`wrong` is how often each row was wrong at each size; NaN where it was not tested."""
        group = np.unique(groups, return_inverse=True)[1]
        sums, counts = (
            np.array([np.bincount(group, row) for row in table])
            for table in (np.nan_to_num(wrong), ~np.isnan(wrong))
        )
        # The Bayesian bootstrap over groups, with half an error added so that none is not zero.
        weights = rng.exponential(size=(_DRAWS, sums.shape[1]))
        unseen = rng.gamma(0.5, size=(_DRAWS, 1)) * (sizes[-1] / sizes) / sums.shape[1]
        logs = np.log(np.minimum((weights @ sums.T) / (weights @ counts.T) + unseen + 1e-9, 1))

        x = np.log(sizes / sizes[-1])
        emphasis = sizes / sizes.sum()
        centred = x - emphasis @ x
        slopes = -(logs @ (emphasis * centred)) / (emphasis @ centred**2)
        trust = _SLOPE_SPREAD**2 / (_SLOPE_SPREAD**2 + slopes.var())
        middle = _USUAL_SLOPE + trust * (np.median(slopes) - _USUAL_SLOPE)
        slopes = np.maximum(middle + np.sqrt(trust) * (slopes - np.median(slopes)), 0)
        logs[:, -1] = logs @ emphasis + slopes * (emphasis @ x)
        falling = np.maximum.accumulate(logs[:, ::-1], axis=1)[:, ::-1]
        return cls(sizes, falling, slopes * rng.lognormal(*_BENDING, _DRAWS))

    def quantiles(self, sizes: Array) -> Floats:
        """The median error at each size, and its 90% interval; shape (3, sizes)."""
        x = np.log(sizes)
        known = np.log(self.sizes)
        mixing = np.array([np.interp(x, known, unit) for unit in np.eye(len(known))])
        beyond = np.maximum(x - known[-1], 0) + np.minimum(x - known[0], 0)
        logs = self.log_errors @ mixing - self.slopes[:, None] * beyond
        return np.exp(np.quantile(np.minimum(logs, 0), [0.5, 0.05, 0.95], axis=0))
