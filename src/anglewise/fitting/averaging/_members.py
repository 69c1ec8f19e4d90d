"""The second stage for an ensemble: choosing its members and their weights, on the sample."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed

from ..._arrays import Floats, Integers
from ..._progress import tracked
from .. import _tuning as tuning
from .._candidates import held_weights
from .._choose import choose_settings, class_model_rank
from .._ensemble import Steps
from .._folds import Fold, Folds
from .._priors import by_label
from .._rows import Rows
from .._search import Search, Settings, Whitening
from .._steps import fit_transformer, transformed_rows
from .._trials import optimism_of
from ._forecasts import Forecasts, best_classes
from ._views import PLAIN, View, views_for
from ._weights import Weighing, effective_samples


class Pick(NamedTuple):
    """A member to be. Without held-out rows it has no score scale."""

    settings: Settings
    weight: float
    score_scale: float | None


class ViewPicks(NamedTuple):
    """A view, its steps as fitted to the whole sample, and its members to be."""

    view: View
    steps: Steps
    picks: list[Pick]

    @property
    def shared(self) -> Settings:
        """The settings of a summary that serves them all: the highest rank, the least whitening."""
        settings = [pick.settings for pick in self.picks]
        rank = max(tuning.SHARED_SKETCH_RANK, *(one.rank for one in settings))
        whitening = None
        if any(one.whitening for one in settings):
            whitening = Whitening(1.0, all(one.standardizes for one in settings))
        return replace(settings[0], rank=rank, center=True, whitening=whitening)


class Choice(NamedTuple):
    """The first pick takes the rows as they come from the user's fitted `transformer`."""

    transformer: Any
    views: list[ViewPicks]
    optimism: float


def choose_members(search: Search, sample: Rows, progress: bool) -> Choice:
    if len(sample.classes) < 2 or not (folds := Folds(sample, search)):
        return _lone_member(search, sample)
    transformer = search.transformer
    transformer = None if transformer is None else fit_transformer(transformer, sample)
    rows = transformed_rows(transformer, sample)
    priors = by_label(search.given.priors, sample.classes)
    trying = replace(search, given=replace(search.given, priors=priors))
    dealt = folds.run(lambda fold: fold, tuning.MOST_CHOOSING_ROWS, tuning.LEAST_AVERAGING_ROWS)
    truth = np.concatenate([fold.held.over(rows.classes).codes for fold in dealt])
    groups = np.unique(np.hstack([fold.held.sample_ids for fold in dealt]), return_inverse=True)[1]
    weights = np.concatenate([held_weights(fold, trying) for fold in dealt])
    weights = weights / weights.sum() if weights.any() else np.full(len(truth), 1 / len(truth))

    views, parts, candidates = views_for(search, rows), [], []
    for view in tracked(views, "Trying views of the data", len(views), progress):
        narrow = view.narrowed(trying, rows)
        # Without a mean, rank 0 gives every class the same density.
        useful = np.array([bool(one.rank or one.center) for one in narrow.candidates()])
        parts.append(_forecasts(view, narrow, dealt, rows, truth, weights).taken(useful))
        candidates += [(view, one) for one in narrow.candidates() if one.rank or one.center]
    forecasts, n_plain = Forecasts.joined(parts), len(parts[0].codes)
    weighing = Weighing(forecasts, truth, len(rows.classes), effective_samples(weights, groups))
    shares = weighing.member_weights(weights)

    first = np.lexsort((weighing.losses[:n_plain] @ weights, -shares[:n_plain]))[0]
    picks: dict[View, list[Pick]] = {}
    for k in [first, *(k for k in np.argsort(-shares, kind="stable") if shares[k] and k != first)]:
        view, settings = candidates[k]
        novelty_rank = class_model_rank(rows, rows.X.shape[1]) if k == first else None
        settings = replace(settings, priors=search.given.priors, novelty_rank=novelty_rank)
        pick = Pick(settings, float(shares[k]), float(forecasts.score_scales[k]))
        picks.setdefault(view, []).append(pick)
    return Choice(
        transformer,
        [ViewPicks(view, view.fitted(rows), own) for view, own in picks.items()],
        optimism_of(weighing.mistakes, weights, groups, search.seed, sample.guessing_error),
    )


def _forecasts(
    view: View, search: Search, folds: list[Fold], rows: Rows, truth: Integers, weights: Floats
) -> Forecasts:
    def evaluate(fold: Fold) -> tuple[Integers, Floats]:
        return best_classes(view.of_fold(fold), search, rows.classes)

    results = Parallel(search.n_jobs, prefer="threads")(map(delayed(evaluate), folds))
    codes, gaps = (np.concatenate(part, axis=1) for part in zip(*results, strict=True))
    return Forecasts.of(codes, gaps, truth, weights)


def _lone_member(search: Search, sample: Rows) -> Choice:
    """With no row to hold out, nothing can be weighed."""
    settings = choose_settings(replace(search, preprocessing=()), sample)
    pick = Pick(replace(settings, transformer=None), 1.0, None)
    return Choice(settings.transformer, [ViewPicks(PLAIN, Steps(), [pick])], 0.0)
