"""The one route from rows to a model.

    sample → choose settings → summarise → estimate → validate → Fit

A `Source` has the rows. Memory, streams, files, Dask and a GPU differ only in how it draws the
sample and summarises the other rows. In memory the sample holds every row.
"""

from dataclasses import replace

import numpy as np

from . import _tuning as tuning
from ._choose import choose_settings
from ._estimate import estimate
from ._fit import Fit
from ._folds import Folds
from ._priors import by_label
from ._rows import Rows, require_two_classes
from ._sample import lowest, sample_size
from ._search import Search, Settings
from ._sources import Source
from ._steps import transformed
from ._summarise import merged, summarise
from ._summary import Summary
from ._updates import after, unseen
from ._validate import validate


def fit(search: Search, source: Source, earlier: Fit | None = None) -> Fit:
    """Fit to the source's rows and to those of an `earlier` fit, whose choices then stand."""
    search = search if earlier is None else search.resumed(earlier.settings)
    sample = source.draw_sample(search)
    settings = source.run(choose_settings, search, sample)
    rest = source.summarise_rest(sample, settings, earlier and earlier.summary)
    return source.run(_finish, search, settings, sample, rest, earlier)


def _finish(
    search: Search, settings: Settings, sample: Rows, rest: Summary | None, earlier: Fit | None
) -> Fit:
    """The stages that need only the sample, and the summaries of all other rows."""
    n_rows = len(sample) + (int(rest.counts.sum()) if rest else 0)
    if not n_rows and (sample.n_given or earlier is None):
        raise ValueError("There are no rows to fit, or the weight of every row is zero.")
    rows = replace(sample, X=transformed(settings.transformer, sample.X)) if len(sample) else sample
    known = merged([earlier and earlier.summary, rest])
    if known is not None and not len(sample):
        rows = replace(rows, X=known.means[:0])

    summary = summarise(rows, settings, known, partial=search.partial)
    classes = summary.classes
    if not (search.partial or search.detects):
        require_two_classes(classes, "a classifier")
    priors = by_label(settings.priors, classes, earlier and earlier.settings.priors)
    settings = replace(settings, priors=priors)

    model = estimate(summary, settings)

    # Figures for the new rows alone would pass for those of all, so an update needs earlier ones.
    held_out, score_scale, is_new = None, 1.0, unseen(sample, earlier)
    if search.validates and len(sample) and (earlier is None or earlier.held_out):
        eligible = is_new
        if rest is not None and sample.random_keys is not None:
            # Rows that only fill up a rare class would make the figures unfair.
            eligible = is_new & lowest(sample.random_keys, sample_size(sample.X.shape[1]))
            # The rest may hold a held-out row's replicates, and no fold's transformer has seen it.
            if sample.groups is not None or search.transformer is not None:
                known = merged([earlier and earlier.summary])
        folded = (rows if search.transformer is None else sample).over(classes)
        held_out, score_scale = validate(
            Folds(folded, search, 1, known, eligible), settings, classes
        )

    # With groups, only those in the sample are counted: a count of all would need memory for each.
    group_counts, groups = sample.over(classes).group_counts, np.empty(0, dtype=np.uint64)
    if sample.groups is not None:
        group_counts = (
            replace(sample, codes=np.where(is_new, sample.codes, -1)).over(classes).group_counts
        )
        groups = np.unique(sample.groups)
    elif rest is not None:
        group_counts += rest.over(classes).counts
    remembered = not len(groups) or (rest is None and len(groups) <= tuning.REMEMBERED_GROUPS)
    found = Fit(
        model,
        settings,
        summary,
        group_counts,
        groups if remembered else None,
        max(sample.n_given, n_rows),
        held_out,
        score_scale / model.noise_variance if held_out else 1.0,
    )
    n_new = round(n_rows * is_new.mean()) if len(sample) else n_rows
    return found if earlier is None else after(earlier, found, n_new)
