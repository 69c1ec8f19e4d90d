"""From the held-out margins of all candidates to the best one, and to how far that flatters it."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy.special import expit

from ..arrays import Array, Floats, Integers
from ._search import Search
from ._settings import Evidence

# Where the best candidate makes no mistake, its summed loss is still taken to be this uncertain.
_LEAST_LOSS_ERROR = 0.3
# The loss counts a row as partly wrong when its margin is within these shares of the typical one.
_SOFT_MARGINS = (0.05, 0.1, 0.2, 0.4)
# Candidates whose losses differ by less than this are tied, unless one makes clearly more errors.
_TIED_LOSS = 0.0005
# Ranks above what a fold's rows span are one model, whose misfits differ only by rounding.
_TIED_MISFIT = 1e-3
# Of hundreds of candidates none makes so many standard errors fewer mistakes than another by luck.
_CLEARLY_MORE_ERRORS = 3
# The choice is made again on so many resamples of the held-out rows, to see how far it flatters.
_BOOTSTRAPS = 50
# Predictions of different folds are correlated, so the bootstrap understates the optimism. This
# factor was set on pure noise.
_OPTIMISM_INFLATION = 1.6


class Trials:
    """What `try_candidates` gave over the folds of `n_rows` rows, some held out several times.

    The search's candidates may come several times over, once for each preprocessing.
    """

    def __init__(
        self,
        search: Search,
        margins: Floats,
        misfits: Floats,
        weights: Floats,
        groups: Array,
        n_rows: int,
    ) -> None:
        self.misfits = misfits
        self.weights = as_shares(weights)
        self._wrong = (margins <= 0).astype(float)
        self._losses = soft_errors(margins)
        self._groups = pd.factorize(groups)[0]
        self._seed = search.seed
        self._n_effective = 1 / (self.weights @ self.weights)
        self._n_repeats = max(len(weights) / n_rows, 1)

        candidates = search.candidates()
        self._ranks = np.array(search.ranks)
        self._n_ranks = len(search.ranks)
        candidates *= len(margins) // len(candidates)
        self._useless = [len(candidates) > 1 and not one.tells_classes_apart for one in candidates]

    def best(self, weights: Floats) -> int:
        """The best candidate for rows of these weights; among tied ones, the plainest."""
        errors = (self._wrong @ weights * self._n_effective).round(6)
        losses = np.where(self._useless, np.inf, self._losses @ weights)
        # The loss misjudges a candidate whose classes lead on unlike scales; clear counts overrule.
        fewest = errors[np.isfinite(losses)].min()
        chance = np.sqrt((errors + fewest) * self._n_repeats)
        losses[errors - fewest > _CLEARLY_MORE_ERRORS * chance] = np.inf
        winner = losses.argmin()
        # Two standard deviations of a count.
        as_few = errors <= errors[winner] + 2 * np.sqrt(errors[winner])
        tied = np.flatnonzero(as_few & (losses <= losses[winner] + _TIED_LOSS))
        # Plain models survive a change of conditions far better. Among their ranks, the one that
        # describes held-out rows best serves the theory best.
        plainest = tied[tied // self._n_ranks == tied[0] // self._n_ranks]
        misfits = self.misfits[plainest] @ weights
        return int(plainest[np.argmax(misfits <= misfits.min() + _TIED_MISFIT)])

    def evidence(self, steps: Sequence[str] = ()) -> Evidence:
        """That for the best candidate. `steps` names each preprocessing, if there are any."""
        errors = self._wrong @ self.weights
        losses = np.where(self._useless, np.inf, self._losses @ self.weights)
        first = self.best(self.weights) // self._n_ranks * self._n_ranks
        of_ranks = first + np.flatnonzero(np.isfinite(losses[first : first + self._n_ranks]))
        parts = np.split(np.arange(len(losses)), len(steps)) if steps else []
        of_steps = [part[losses[part].argmin()] for part in parts]
        return Evidence(
            self._ranks[of_ranks - first],
            errors[of_ranks],
            losses[of_ranks],
            list(steps),
            errors[of_steps],
            losses[of_steps],
        )

    def optimism(self, guessing_error: float) -> float:
        def mistakes(weights: Floats) -> Floats:
            return self._wrong[self.best(weights)]

        return optimism_of(mistakes, self.weights, self._groups, self._seed, guessing_error)


def as_shares(weights: Floats) -> Floats:
    """Weights of held-out rows that sum to 1. If the priors leave them none, they count alike."""
    if not weights.any():
        weights = weights + 1
    return weights / weights.sum()


def optimism_of(
    mistakes: Callable[[Floats], Array],
    weights: Floats,
    groups: Integers,
    seed: int,
    guessing_error: float,
) -> float:
    """How far the accuracy of a choice is flattered by having been made on these held-out rows.

    `mistakes` makes the choice for rows of given weights, and marks the rows that it gets wrong.
    The choice is made again on resamples of the groups, and its error there is compared with that
    on all rows, as in Efron's optimism and in Tsamardinos et al. (2018).
    """
    rng = np.random.default_rng([seed, 3])
    n_groups = groups.max() + 1
    errors = []
    for _ in range(_BOOTSTRAPS):
        counts = np.bincount(rng.integers(n_groups, size=n_groups), minlength=n_groups)
        drawn = weights * counts[groups]
        if drawn.any():
            drawn = drawn / drawn.sum()
            wrong = mistakes(drawn)
            errors.append([wrong @ drawn, wrong @ weights])
    resampled, overall = np.mean(errors or [[0, 0]], axis=0)
    # Folds learn from fewer rows than the full fit, which makes up for the luck of the choice
    # as far as there is something to learn. Where guessing is as good, it makes up for none.
    unlearnt = min(overall / guessing_error, 1.0) if guessing_error else 1.0
    return float(_OPTIMISM_INFLATION * max(overall - resampled, 0.0) * unlearnt)


def margins_of(scores: Floats, truth: Integers) -> Floats:
    """The score of each row's class, less the best other one."""
    own = scores[np.arange(len(truth)), truth]
    scores[np.arange(len(truth)), truth] = -np.inf
    return np.nan_to_num(own - scores.max(axis=1), nan=-1.0, posinf=1e100, neginf=-1e100)


def weights_of_losses(losses: Floats, weights: Floats, n_samples: float) -> Floats:
    """exp(−(loss − best loss) / its standard error), for losses of shape (candidates, rows)."""
    means = losses @ weights.astype(losses.dtype)
    best = means.argmin()
    error = np.sqrt(np.square(losses[best] - means[best]) @ weights / n_samples)
    found = np.exp((means[best] - means) / max(error, _LEAST_LOSS_ERROR / n_samples))
    return found / found.sum()


def soft_errors(margins: Floats) -> Floats:
    """A Brier score of each margin. With few rows, a bare count of errors mostly picks luck."""
    typical = np.median(np.abs(margins), axis=1, keepdims=True)
    # With one class there is no rival, and every margin is infinite.
    usable = (typical > 0) & np.isfinite(typical)
    relative = np.divide(margins, typical, out=np.sign(margins), where=usable)
    return np.mean([np.square(expit(-relative / share)) for share in _SOFT_MARGINS], axis=0)
