"""The second stage: choosing rank, centring and whitening on the sample, by cross-validation."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import expit

from .._arrays import Floats
from . import _tuning as tuning
from ._candidates import try_candidates
from ._folds import Folds
from ._priors import by_label
from ._rows import Rows
from ._search import Search, Settings
from ._steps import fit_transformer, transformed


def choose_settings(search: Search, sample: Rows) -> Settings:
    """The given settings, with the transformer fitted and whatever is open chosen."""
    given = search.given
    if search.transformer is not None and len(sample):
        given = replace(given, transformer=fit_transformer(search.transformer, sample))
    if not (search.chooses and len(sample)):
        return given
    n_features = transformed(given.transformer, sample.X[:1]).shape[1]
    tried = replace(search, given=replace(given, priors=by_label(given.priors, sample.classes)))
    choose = _for_detector if search.detects else _for_classifier
    return replace(choose(tried, sample, n_features), priors=given.priors)


def _for_classifier(search: Search, sample: Rows, n_features: int) -> Settings:
    folds, most_rows = Folds(sample, search), max(map(len, sample.members))
    if not folds or len(sample.classes) < 2:
        center = search.centers[-1]
        rank = min(most_rows // tuning.ROWS_PER_DIRECTION, tuning.USUAL_RANK, n_features // 2)
        plain = replace(search.given, rank=max(rank, int(not center)), center=center)
        return search.resumed(plain).given
    if len(search.ranks) == 1:
        return _best(search, folds, len(sample))
    # A class may fill the space, unless only the distance from its subspace counts.
    highest = min(n_features - search.given.nearest, most_rows)
    usual = replace(search, ranks=_up_to(highest, search.ranks, n_features))
    best = _best(usual, folds, len(sample))
    higher = _up_to(highest, tuning.HIGH_RANKS, n_features)
    # Rows that came in one pass were sketched for the usual ranks only.
    sketched = search.partial and len(sample) < sample.n_given
    if best.rank < search.ranks[-1] or len(higher) < 2 or sketched:
        return best
    narrow = replace(search, ranks=higher, centers=[best.center], whitenings=[best.whitening])
    return _best(narrow, folds, len(sample))


def _for_detector(search: Search, sample: Rows, n_features: int) -> Settings:
    """The rank that describes held-out rows best, among those that suit the classes' size."""
    size = int(np.median(sample.group_counts))
    lowest = min(tuning.DETECTOR_RANK, int(tuning.DETECTOR_RANK_SHARE * size), n_features // 2)
    highest = min(max(lowest, size // tuning.DETECTOR_SAMPLES_PER_DIRECTION), n_features - 1)
    ranks = [rank for rank in search.ranks if lowest <= rank <= max(highest, 1)]
    search, folds = replace(search, ranks=ranks), Folds(sample, search)
    if len(ranks) == 1 or not folds:
        return search.candidates()[0]
    _, misfits, weights = _tried(search, folds, 0)
    return search.candidates()[(misfits @ weights).argmin()]


def _up_to(highest: int, ranks: Sequence[int], n_features: int) -> list[int]:
    possible = {min(rank, n_features) for rank in ranks}
    return sorted(rank for rank in possible if rank <= max(highest, 1))


def _tried(search: Search, folds: Folds, least_rows: int) -> tuple[Floats, Floats, Floats]:
    """`try_candidates` over the folds, with weights that sum to 1."""
    evaluate = partial(try_candidates, search=search)
    results = folds.run(evaluate, tuning.MOST_CHOOSING_ROWS, least_rows)
    margins, misfits, weights = map(np.hstack, zip(*results, strict=True))
    weights = weights if weights.any() else weights + 1
    return margins, misfits, weights / weights.sum()


def _best(search: Search, folds: Folds, n_rows: int) -> Settings:
    """The best candidate; among tied ones, the plainest."""
    margins, misfits, weights = _tried(search, folds, tuning.LEAST_CHOOSING_ROWS)
    candidates, n_effective = search.candidates(), 1 / (weights @ weights)
    errors, row_losses = ((margins <= 0) @ weights * n_effective).round(6), soft_errors(margins)
    losses, n_distinct = row_losses @ weights, n_effective * min(n_rows / len(weights), 1)
    # The loss misjudges a candidate whose classes lead on unlike scales, so clear counts overrule.
    chance = np.sqrt((errors + errors.min()) * n_effective / n_distinct)
    losses[errors - errors.min() > tuning.CLEARLY_MORE_ERRORS * chance] = np.inf
    if len(candidates) > 1:
        # Without a mean, rank 0 gives every class the same density.
        losses[[not (option.rank or option.center) for option in candidates]] = np.inf
    # The best of hundreds is partly lucky. Within one standard error of it, take the kinds that
    # vary least from sample to sample: no means to estimate, and the pooled covariance in use.
    excess = row_losses - row_losses[losses.argmin()]
    variances = np.square(excess - (excess @ weights)[:, None]) @ weights
    close = losses - losses.min() <= np.sqrt(variances / n_distinct)
    for steady in (
        [not option.center for option in candidates],
        [bool(option.whitening and option.whitening.shrinkage < 1) for option in candidates],
    ):
        close = close & steady if (close & steady).any() else close
    winner = np.where(close, losses, np.inf).argmin()
    most_errors = errors[winner] + 2 * np.sqrt(errors[winner])
    tied = np.flatnonzero((errors <= most_errors) & (losses <= losses[winner] + tuning.TIED_LOSS))
    # Plain models survive a change of conditions far better. Among their ranks, the one that
    # describes held-out rows best serves the theory best.
    plainest = tied[tied // len(search.ranks) == tied[0] // len(search.ranks)]
    return candidates[plainest[(misfits[plainest] @ weights).argmin()]]


def soft_errors(margins: Floats) -> Floats:
    """A Brier score of each margin. With few rows, a bare count of errors mostly picks luck."""
    typical = np.median(np.abs(margins), axis=1, keepdims=True)
    relative = np.divide(margins, typical, out=np.sign(margins), where=typical > 0)
    return np.mean([np.square(expit(-relative / share)) for share in tuning.SOFT_MARGINS], axis=0)
