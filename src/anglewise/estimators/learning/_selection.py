"""Choosing rank, centring and whitening by cross-validation."""

import warnings
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import expit

from ..._arrays import Array, Floats
from ._candidates import Grid, try_candidates
from ._fitting import Rule, Settings, Whitening
from ._folds import CrossValidator
from ._learner import Learner
from ._sample import Sample, require_two_classes

_SHRINKAGES = (1.0, 0.6, 0.3, 0.1, 0.01, 1e-4)
_RANKS = (*range(17), 18, 20, 24, 28, 32)
_HIGH_RANKS = (32, 40, 48, 64, 80, 96)
_USUAL_RANK = 16
_MIN_HELD_ROWS, _MAX_HELD_ROWS = 400, 1500

# The loss counts a row as partly wrong when its margin is within these shares of the typical one.
_SOFTNESS = (0.05, 0.1, 0.2, 0.4)
# Candidates whose losses differ by less than this are tied, unless one makes clearly more errors.
_TIE = 0.0005


class ClassifierLearner(Learner):
    def choose(
        self,
        sample: Sample,
        n_features: int,
        rule: Rule,
        validator: CrossValidator | None,
        highest_rank: int | None = None,
    ) -> Settings:
        if not self.chooses:
            return self.given
        counts = np.bincount(sample.codes)
        highest = min(n_features - 1, counts.max(), highest_rank or n_features)
        if validator and len(sample.classes) > 1:
            return _select(self.grid(highest), rule, validator, highest)
        # With nothing to judge by, a third of the rows can go to the subspace.
        center, rank = self.centers[-1], min(counts.max() // 3, _USUAL_RANK, n_features // 2)
        return self.resumed(Settings(max(int(rank), int(not center)), center, None))

    def grid(self, highest_rank: int) -> Grid:
        return Grid(self.whitenings, self.centers, ranks_to_try(self.rank, highest_rank))

    def require_classes(self, classes: Array) -> None:
        require_two_classes(classes, "a classifier")

    def object_to_no_folds(self) -> None:
        warnings.warn(
            "No row can be held out, because no class has two rows in different groups. "
            "Automatic settings take plain values, and probabilities are not calibrated.",
            stacklevel=5,
        )


def whitenings_to_try(
    whiten: bool | str, shrinkage: float | str, standardize: bool | str
) -> list[Whitening | None]:
    """The whitenings that the estimator's arguments leave open, plainest first."""
    if not whiten:
        return [None]
    options = [
        Whitening(amount, scaled)
        for scaled in open_choices(standardize)
        for amount in (_SHRINKAGES if isinstance(shrinkage, str) else [float(shrinkage)])
    ]
    # Full shrinkage of unscaled features is no whitening.
    real = [option for option in options if option != Whitening(1.0, False)]
    return [None, *real] if whiten == "auto" else [*(real or options)]


def open_choices(value: bool | str) -> list[bool]:
    return [False, True] if value == "auto" else [bool(value)]


def ranks_to_try(rank: int | None, highest: int) -> list[int]:
    if rank is not None:
        return [rank]
    return [candidate for candidate in _RANKS if candidate <= max(highest, 1)]


def _select(grid: Grid, rule: Rule, validator: CrossValidator, highest_rank: int) -> Settings:
    """The best candidate; among tied ones, the plainest."""
    best = _best(grid, rule, validator)
    higher = [rank for rank in _HIGH_RANKS if rank <= highest_rank]
    if len(grid.ranks) > 1 and best.rank == _RANKS[-1] and len(higher) > 1:
        narrow = replace(grid, whitenings=[best.whitening], centers=[best.center], ranks=higher)
        return _best(narrow, rule, validator)
    return best


def _best(grid: Grid, rule: Rule, validator: CrossValidator) -> Settings:
    evaluate = partial(try_candidates, grid=grid, rule=rule)
    results = validator.run(evaluate, _MAX_HELD_ROWS, _MIN_HELD_ROWS)
    margins, misfits = (np.hstack(parts) for parts in zip(*results, strict=True))
    return _pick(grid, margins, misfits, min(margins.shape[1], len(validator.sample.rows)))


def _pick(grid: Grid, margins: Floats, misfits: Floats, n_distinct: int) -> Settings:
    candidates = grid.candidates()
    errors, row_losses = (margins <= 0).sum(axis=1), soft_errors(margins)
    losses = row_losses.mean(axis=1)
    if len(candidates) > 1:
        # Without a mean, rank 0 gives every class the same density.
        losses[[not (option.rank or option.center) for option in candidates]] = np.inf
    # The best of hundreds is partly lucky. Within one standard error of it, take the kinds that
    # vary least from sample to sample: no means to estimate, and the pooled covariance in use.
    best = losses.argmin()
    close = losses - losses[best] <= (row_losses - row_losses[best]).std(axis=1) / n_distinct**0.5
    for steady in (
        [not option.center for option in candidates],
        [bool(option.whitening and option.whitening.shrinkage < 1) for option in candidates],
    ):
        close = close & steady if (close & steady).any() else close
    winner = np.where(close, losses, np.inf).argmin()
    most_errors = errors[winner] + 2 * np.sqrt(errors[winner])
    tied = np.flatnonzero((errors <= most_errors) & (losses <= losses[winner] + _TIE))
    # Plain models survive a change of conditions far better. Among their ranks, the one that
    # describes held-out rows best serves the theory best.
    plainest = tied[tied // len(grid.ranks) == tied[0] // len(grid.ranks)]
    return candidates[plainest[misfits[plainest].mean(axis=1).argmin()]]


def soft_errors(margins: Floats) -> Floats:
    """A Brier score of each margin. With few rows, a bare count of errors mostly picks luck."""
    typical = np.median(np.abs(margins), axis=1, keepdims=True)
    relative = np.divide(margins, typical, out=np.sign(margins), where=typical > 0)
    return np.mean([np.square(expit(-relative / share)) for share in _SOFTNESS], axis=0)
