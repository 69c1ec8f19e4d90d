"""The one route from rows to a model.

    sample → choose settings → summarise → estimate → validate → Fit

A robust fit also finds its outliers, before it summarises. A `Source` has the rows. Memory,
streams, files, Dask and a GPU differ only in how it draws the sample and summarises the other rows,
the `rest`. In memory the sample holds every row.
"""

import warnings
from dataclasses import replace

import numpy as np

from ..labels import require_two_classes, union_of
from ..samples import Fingerprints, Rows, needs_labels, steps_of, transformed_rows
from ..summaries import Summary
from ._choose import choose_settings
from ._estimate import estimate, merged, summarise
from ._fit import Fit
from ._outliers import find_outliers
from ._search import Search
from ._settings import Settings, priors_by_label
from ._sources import Source
from ._updates import groups_of, merged_with_earlier, unseen
from ._validate import final_folds, validate, with_remaining_optimism


def fit_model(search: Search, source: Source, earlier: Fit | None = None) -> Fit:
    """Fit to the source's rows and to those of an `earlier` fit, whose choices then stand."""
    if earlier is not None:
        search = search.resumed(earlier.settings)
    sample = source.ready_sample(search)
    settings = source.run(choose_settings, search, sample)
    search = search.with_steps_of(settings)
    if earlier is None or settings.whitening is not None:
        rest = source.summarise_rest(sample, settings, earlier.summary if earlier else None)
    else:
        # The limits of an adapted model may whiten, though the model does not.
        for_both = replace(settings, whitening=earlier.judge.settings.whitening)
        rest = source.summarise_rest(sample, for_both, earlier.judge.summary)
    return source.run(finish, search, settings, sample, rest, earlier)


def finish(
    search: Search, settings: Settings, sample: Rows, rest: Summary | None, earlier: Fit | None
) -> Fit:
    """The stages that need only the sample, and the summaries of all other rows."""
    n_rows = len(sample) + (int(rest.counts.sum()) if rest else 0)
    if not n_rows and (sample.n_given or earlier is None):
        raise ValueError("There are no rows to fit, or the weight of every row is zero.")
    old, old_priors = (earlier.summary, earlier.settings.priors) if earlier else (None, None)

    rows = transformed_rows(settings.transformer, sample)
    is_new = unseen(sample, earlier)
    classes = union_of([rows.classes, *(one.classes for one in (old, rest) if one)])
    if not (search.partial or search.detects):
        require_two_classes(classes, "a classifier")
    settings = replace(settings, priors=priors_by_label(settings.priors, classes, old_priors))
    # Each fold fits a transformer of its own, so it starts from the rows as they were given.
    folded = (sample if search.transformer else rows).over(classes)

    outliers = np.empty(0, dtype=np.intp)
    if search.robust:
        outliers = find_outliers(folded, search, settings, old)
        rows = replace(rows, codes=np.where(np.isin(rows.positions, outliers), -1, rows.codes))

    summary = summarise(rows, settings, merged([old, rest]), partial=search.partial)
    model = estimate(summary, settings)

    held_out = None
    score_scale = 1.0
    # Figures for new rows alone would pass for those of all, so an update needs earlier ones.
    if search.validates and len(sample) and (earlier is None or earlier.held_out):
        folds = final_folds(folded, search, old, rest, is_new, outliers)
        # A fold has all earlier rows but only some new ones, which must not tilt its priors.
        priors = dict(zip(classes.tolist(), model.priors.tolist(), strict=True))
        in_folds = settings if earlier is None else replace(settings, priors=priors)
        held_out, score_scale = validate(folds, in_folds, classes)
        if held_out is not None and any(map(needs_labels, steps_of(search.transformer))):
            held_out = with_remaining_optimism(held_out, settings)

    group_counts, groups = groups_of(folded, rest, is_new)
    found = Fit(
        model,
        settings,
        summary,
        group_counts,
        groups,
        n_given=max(sample.n_given, n_rows),
        held_out=held_out,
        temperature=score_scale / model.noise_variance if held_out else 1.0,
        fingerprints=Fingerprints.of(sample, n_rows),
        outliers=outliers,
    )
    n_new = round(n_rows * is_new.mean()) if len(sample) else n_rows
    if earlier is None:
        return found
    found = merged_with_earlier(earlier, found, n_new)
    if earlier.limits is None:
        return found
    # The rows of an update have labels, so the fit that rejects learns from them too.
    search = search.resumed(earlier.limits.settings)
    with warnings.catch_warnings(action="ignore"):  # It would repeat what has just been said.
        limits = finish(search, earlier.limits.settings, sample, rest, earlier.limits)
    return replace(found, limits=limits)
