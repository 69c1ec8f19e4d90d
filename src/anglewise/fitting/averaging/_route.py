"""The route for an ensemble. Members of one view share its steps and its summary.

sample → choose members → for each view, summarise and estimate → validate all together → Fit
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import log_softmax

from ...arrays import Array, Floats
from ...samples import Rows
from ...summaries import Summary
from ...text import with_progress
from .._estimate import estimate, summarise
from .._fit import Ensemble, Fit, Member, log_mean
from .._fold_model import SCORED_CLASSES, FoldModel, FoldResult
from .._folds import Fold
from .._route import finish
from .._search import Search
from .._sources import BlockSource, Source
from .._validate import final_folds, held_out_of
from ._features import LEAST_LANDMARKS
from ._members import Pick, Selection, choose_members

# The members are calibrated already, and a few held-out rows without an error would sharpen their
# mean to certainty. So its temperature is at least this.
_LEAST_ENSEMBLE_TEMPERATURE = 0.5
# Each fold refits all members, so an ensemble is validated on fewer rows than one model is.
_MOST_ENSEMBLE_HELD_OUT_ROWS = 2000
# Folds take all rows in memory up to this many cells, of columns or of kernel features.
_ENSEMBLE_CELLS = 2**25


def fit_ensemble(search: Search, source: Source, progress: bool) -> Fit:
    source = _bounded(source)
    sample = source.ready_sample(search)
    choice = source.run(choose_members, search, sample, progress)
    unvalidated = replace(search, validates=False)
    members = []
    rests = []
    for own in with_progress(choice.views, "Fitting the members", len(choice.views), progress):
        settings = replace(own.shared, transformer=own.steps.after(choice.transformer))
        rests.append(source.summarise_rest(sample, settings, None))
        shared = source.run(finish, unvalidated, settings, sample, rests[-1], None)
        members += [
            Member(own.view.name, pick.weight, own.steps, _estimated(shared, pick))
            for pick in own.picks
        ]
    return source.run(_validated, search, choice, members, sample, rests[0])


def _bounded(source: Source) -> Source:
    """Rows in memory become blocks if all their kernel features at once would take too much."""
    if isinstance(source, BlockSource):
        return source
    rows = source.sample
    if len(rows) * max(rows.X.shape[1], LEAST_LANDMARKS) <= _ENSEMBLE_CELLS:
        return source
    return BlockSource([lambda: [rows]], rows.groups is not None)


def _estimated(shared: Fit, pick: Pick) -> Fit:
    settings = replace(pick.settings, priors=shared.settings.priors)
    model = estimate(shared.summary, settings)
    return replace(
        shared,
        model=model,
        settings=settings,
        summary=shared.summary if settings.whitening else replace(shared.summary, pooled=None),
        temperature=1.0 if pick.score_scale is None else pick.score_scale / model.noise_variance,
    )


def _validated(
    search: Search, choice: Selection, members: list[Member], sample: Rows, rest: Summary | None
) -> Fit:
    """Each fold refits the views and the members, at the settings and weights that were chosen."""
    classes = members[0].model.classes
    # A fold's kernel features are large, so folds run at once only on request.
    search = replace(search, n_jobs=search.n_jobs or 1)
    everyone = np.ones(len(sample), dtype=bool)
    folds = final_folds(sample.over(classes), search, None, rest, everyone, np.empty(0, np.intp))
    evaluate = partial(_measured_in, choice=choice, members=members, classes=classes)
    results = folds.run(evaluate, _MOST_ENSEMBLE_HELD_OUT_ROWS)
    for k, member in enumerate(members):
        own = held_out_of([one[k] for one in results], member._fit.settings, len(classes))[0]
        members[k] = replace(member, _fit=replace(member._fit, held_out=own))
    together = [one[-1] for one in results]
    return ensemble_fit(members, together, choice.transformer, choice.optimism)


def _measured_in(
    fold: Fold, choice: Selection, members: list[Member], classes: Array
) -> list[FoldResult]:
    """The results of each member, and last those of the ensemble."""
    results: list[FoldResult] = []

    def votes() -> Iterator[tuple[float, Floats]]:
        priors = members[0]._fit.settings.priors
        for own in choice.views:
            seen = own.view.of_fold(fold)
            summary = summarise(seen.training, own.shared)
            held = seen.held.over(classes)
            for pick in own.picks:
                model = FoldModel(seen, replace(pick.settings, priors=priors), classes, summary)
                results.append(model.result(held))
                yield pick.weight, log_softmax(model.gaps(held.X) / (pick.score_scale or 1), axis=1)

    mean = log_mean(votes())
    return [*results, with_decisions_of(mean, results[0])]


def with_decisions_of(log_probabilities: Floats, first: FoldResult) -> FoldResult:
    """The first member's results, with the ensemble's decisions in the place of its own."""
    gaps = log_probabilities - log_probabilities.max(axis=1, keepdims=True)
    decided = first.measured._replace(
        predicted=gaps.argmax(axis=1),
        gaps=np.sort(gaps, axis=1)[:, ::-1][:, :SCORED_CLASSES],
        true_gaps=gaps[np.arange(len(gaps)), first.truth],
    )
    return first._replace(measured=decided)


def ensemble_fit(
    members: Sequence[Member], results: Sequence[FoldResult], transformer: Any, optimism: float
) -> Fit:
    first = members[0]._fit
    settings = replace(first.settings, transformer=transformer, optimism=optimism)
    held_out, temperature = held_out_of(
        results, settings, len(first.model.classes), least_scale=_LEAST_ENSEMBLE_TEMPERATURE
    )
    return replace(
        first,
        settings=settings,
        held_out=held_out,
        reference=first.baseline if first.has_baseline else None,
        ensemble=Ensemble(members, temperature),
    )
