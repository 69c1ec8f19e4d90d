"""The second stage for an ensemble: choosing its members and their weights, on the sample."""

from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from ...arrays import Floats, Integers
from ...labels import effective_size
from ...samples import Rows, Steps, fit_transformer, transformed_rows, with_copies_found
from ...text import with_progress
from .._candidates import held_weights
from .._choose import choose_settings, class_model_rank
from .._folds import MOST_CHOOSING_ROWS, Fold, Folds
from .._search import Search
from .._settings import Settings, Whitening, priors_by_label
from .._trials import as_shares, optimism_of
from ._views import PLAIN, View, curved, preprocessed_views, usual_views
from ._weights import Forecasts, MemberWeighting, best_classes

# An average is steadier than one choice, so its folds are dealt again only below this many rows.
_LEAST_AVERAGING_ROWS = 200
# Members that differ in whitening share sketches as large as those that the candidates had.
_SHARED_SKETCH_RANK = 24
# Resampling does not show the luck of the candidates' temperatures, which are fitted only once.
# This factor on the optimism was set on pure noise.
_ENSEMBLE_OPTIMISM_INFLATION = 1.7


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
        rank = max(_SHARED_SKETCH_RANK, *(one.rank for one in settings))
        whitening = None
        if any(one.whitening for one in settings):
            whitening = Whitening(1.0, all(one.standardizes for one in settings))
        return replace(settings[0], rank=rank, center=True, whitening=whitening)


class Selection(NamedTuple):
    """The first pick takes the rows as they come from the user's fitted `transformer`."""

    transformer: Any
    views: list[ViewPicks]
    optimism: float


def choose_members(search: Search, sample: Rows, progress: bool) -> Selection:
    if len(sample.classes) < 2 or not (folds := Folds(sample, search)):
        return _lone_member(search, sample)
    transformer = search.transformer
    transformer = None if transformer is None else fit_transformer(transformer, sample)
    # Even under the user's own splits, no landmark may be blended from near copies alone.
    rows = transformed_rows(transformer, with_copies_found(sample))
    priors = priors_by_label(search.given.priors, sample.classes)
    trying = replace(search, given=replace(search.given, priors=priors))
    bench = _Bench.of(folds, trying, rows)

    usual = usual_views(rows)
    preprocessed = preprocessed_views(search)
    views = usual + preprocessed
    tried = {v: bench.tried(v) for v in with_progress(views, "Trying views", len(views), progress)}
    if preprocessed:
        # A kernel after each would cost more than all other views.
        best = min(preprocessed, key=lambda view: (tried[view][1].losses @ bench.weights).min())
        with_kernel = curved(best)
        tried[with_kernel] = bench.tried(with_kernel)
    candidates = [(view, one) for view, (settings, _) in tried.items() for one in settings]
    forecasts = Forecasts.joined([found for _, found in tried.values()])
    weights = bench.weights
    groups = bench.groups
    plain = tried[PLAIN][1]
    n_samples = effective_size(groups, weights)
    weighing = MemberWeighting(forecasts, bench.truth, len(rows.classes), n_samples)
    shares = weighing.member_weights(weights)

    first = np.lexsort((plain.losses @ weights, -shares[: len(plain.losses)]))[0]
    picks: dict[View, list[Pick]] = {}
    for k in [first, *(k for k in np.argsort(-shares, kind="stable") if shares[k] and k != first)]:
        view, settings = candidates[k]
        novelty_rank = class_model_rank(rows) if k == first else None
        settings = replace(settings, priors=search.given.priors, novelty_rank=novelty_rank)
        pick = Pick(settings, float(shares[k]), float(forecasts.score_scales[k]))
        picks.setdefault(view, []).append(pick)
    optimism = optimism_of(weighing.mistakes, weights, groups, search.seed, sample.guessing_error)
    # Distances among kernel features grow with the number of landmarks. Fresh rows can only be
    # ranked among held-out ones if the ensemble has no more landmarks than its folds.
    largest = max(bench.folds, key=lambda fold: np.count_nonzero(fold.training.codes >= 0))
    of_a_fold = rows[np.isin(rows.positions, largest.learnt.positions)]
    chosen = [
        ViewPicks(view, view.fitted(of_a_fold if view.has_kernel else rows), own)
        for view, own in picks.items()
    ]
    return Selection(transformer, chosen, _ENSEMBLE_OPTIMISM_INFLATION * optimism)


class _Bench(NamedTuple):
    """The folds on which all views are tried. `rows` is the whole sample.

    The arrays have an entry for each held-out row, one fold after another.
    """

    search: Search
    rows: Rows
    folds: list[Fold]
    truth: Integers
    weights: Floats
    groups: Integers

    @classmethod
    def of(cls, folds: Folds, search: Search, rows: Rows) -> "_Bench":
        dealt = folds.run(lambda fold: fold, MOST_CHOOSING_ROWS, _LEAST_AVERAGING_ROWS)
        truth = np.concatenate([fold.held.over(rows.classes).codes for fold in dealt])
        weights = as_shares(np.concatenate([held_weights(fold, search) for fold in dealt]))
        groups = pd.factorize(np.concatenate([fold.held.sample_ids for fold in dealt]))[0]
        return cls(search, rows, dealt, truth, weights, groups)

    def tried(self, view: View) -> tuple[list[Settings], Forecasts]:
        search = view.narrowed(self.search, self.rows)
        useful = [one.tells_classes_apart for one in search.candidates()]
        settings = list(compress(search.candidates(), useful))

        def evaluate(fold: Fold) -> tuple[Integers, Floats]:
            return best_classes(view.of_fold(fold), search, self.rows.classes)

        results = Parallel(search.n_jobs, prefer="threads")(map(delayed(evaluate), self.folds))
        codes, gaps = (np.concatenate(part, axis=1)[useful] for part in zip(*results, strict=True))
        return settings, Forecasts.of(codes, gaps, self.truth, self.weights)


def _lone_member(search: Search, sample: Rows) -> Selection:
    """With no row to hold out, nothing can be weighed."""
    settings = choose_settings(replace(search, preprocessing=()), sample)
    pick = Pick(replace(settings, transformer=None), 1.0, None)
    return Selection(settings.transformer, [ViewPicks(PLAIN, Steps(), [pick])], 0.0)
