"""The route once more, with the old summary as rows that are known already.

align the old summary → weigh it → label the other rows → summarise → estimate → validate
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._arrays import Array, Integers
from ..._labels import class_codes, union_of
from .. import _tuning as tuning
from .._estimate import estimate
from .._fingerprints import Fingerprints, with_copies_grouped
from .._fit import Fit
from .._folds import Fold, Folds, deal
from .._held_out import HeldOut
from .._priors import by_label
from .._rows import Rows
from .._sample import filled_up, fixed_random_keys, lowest
from .._search import Search, Settings
from .._self_training import is_shifted
from .._steps import transformed_rows
from .._summarise import summarise
from .._summary import Summary
from .._updates import groups_of, remembered
from .._validate import held_out_of, measured_in, validate
from ._alignment import Alignment
from ._choices import Choice, with_labels, without_labels
from ._old_rows import moved, pooled_of, weighed
from ._recipes import Split


class Adapted(NamedTuple):
    """The new fit, and how it came about. `n_learnt` rows had no label and were given one."""

    fit: Fit
    shifted: bool
    alignment: Alignment
    old_rows: float
    n_learnt: int
    balanced: bool


def adapt_fit(search: Search, earlier: Fit, given: Rows) -> Adapted:
    """Rows without a label have the code -1."""
    classes = union_of([earlier.model.classes, given.classes])
    priors = by_label(search.given.priors, classes, earlier.settings.priors)
    fit = replace(earlier, settings=replace(earlier.settings, priors=priors))
    old = earlier.summary.over(classes)
    old = replace(old, pooled=pooled_of(old) if any(search.whitenings) else old.pooled)
    everything = transformed_rows(fit.settings.transformer, given).over(classes)
    sampled = sampled_rows(everything.codes, len(classes))
    rows = with_copies_grouped(everything if sampled.all() else everything[sampled])
    of_old_classes = (rows.codes < 0) | (old.counts[rows.codes] > 0)
    shifted = bool(of_old_classes.any()) and is_shifted(earlier, rows.X[of_old_classes])
    if splits := _splits(rows, old, search):
        choice = with_labels(search, fit, old, rows, splits, shifted)
    else:
        choice = without_labels(search, fit, old, rows, shifted)

    settings = replace(choice.recipe.settings, optimism=0.0)
    known, codes = _known(old, choice, choice.alignment), everything.codes.copy()
    codes[sampled] = choice.codes
    summary = summarise(learnt := replace(everything, codes=codes), settings, known)
    found = replace(fit, model=estimate(summary, settings), settings=settings, summary=summary)

    held_out, score_scale = _held_out(old, rows, splits, choice, settings)
    reference, unchecked_scale = _reference(search, found, rows, choice, known)
    unchanged = not shifted and choice.recipe.settings is fit.settings
    # While nothing has changed, a few field rows set worse limits than many training rows do.
    if unchanged and earlier.has_baseline and len(earlier.baseline) > len(rows):
        recoding = class_codes(earlier.model.classes, classes)
        reference = earlier.baseline.recoded(recoding, len(classes))
    if held_out is not None or choice.recipe.self_trains:
        score_scale = unchecked_scale if held_out is None else score_scale
        found = replace(found, temperature=score_scale / found.model.noise_variance)
    found = _with_past(
        replace(found, held_out=held_out, reference=reference), earlier, learnt, known, given
    )
    n_learnt = int(np.count_nonzero(codes != everything.codes))
    return Adapted(
        found, shifted, choice.alignment, choice.recipe.old_rows, n_learnt, choice.balanced
    )


def _with_past(found: Fit, earlier: Fit, learnt: Rows, known: Summary, given: Rows) -> Fit:
    """With the counts and the fingerprints of the old and the new rows."""
    group_counts, groups = groups_of(learnt, None, learnt.codes >= 0)
    codes = class_codes(earlier.model.classes, learnt.classes)
    # The old samples now pin a class down only as far as they still weigh.
    group_counts[codes] += np.minimum(
        earlier.group_counts, np.ceil(known.masses[codes]).astype(int)
    )
    fingerprints = Fingerprints.of(given, len(given))
    if earlier.fingerprints is not None:
        fingerprints = earlier.fingerprints.joined(fingerprints, (earlier.n_given, len(given)))
    return replace(
        found,
        group_counts=group_counts,
        groups=remembered(earlier.groups, groups),
        n_given=earlier.n_given + given.n_given,
        fingerprints=fingerprints,
    )


def sampled_rows(codes: Integers, n_classes: int) -> Array:
    """Marks the labelled rows that choose and validate, and the others that may be learnt from."""
    labelled, keys = codes >= 0, fixed_random_keys(len(codes))
    count = max(tuning.ADAPTING_ROWS, tuning.SAMPLE_ROWS_OF_EACH_CLASS * n_classes)
    marked = np.empty(len(codes), dtype=bool)
    marked[labelled] = filled_up(keys[labelled], codes[labelled], tuning.MOST_CHOOSING_ROWS)
    marked[~labelled] = lowest(keys[~labelled], count)
    return marked


def _splits(rows: Rows, old: Summary, search: Search) -> list[Split]:
    """Of the labelled rows. A row is held out only where its class is known without it."""
    labelled = np.flatnonzero(rows.codes >= 0)
    if len(np.unique(rows.units[labelled])) < tuning.ADAPTING_FOLDS:
        return []
    rng, splits = np.random.default_rng([search.seed, 4]), []
    for train, held in deal(rows.codes[labelled], rows.units[labelled], tuning.ADAPTING_FOLDS, rng):
        train, held = labelled[train], labelled[held]
        known = (old.counts > 0)[rows.codes[held]] | np.isin(rows.codes[held], rows.codes[train])
        splits += [(train, held[known])] * bool(known.any())
    return splits


def _known(old: Summary, choice: Choice, alignment: Alignment) -> Summary:
    old = old if choice.recipe.settings.whitening else replace(old, pooled=None)
    return weighed(moved(old, alignment.gains, alignment.shift), choice.recipe.old_rows)


def _held_out(
    old: Summary, rows: Rows, splits: list[Split], choice: Choice, settings: Settings
) -> tuple[HeldOut | None, float]:
    """The results of the labelled rows, in all dimensions. No step has seen a held-out label."""
    results = []
    for (train, held), codes in zip(splits, choice.fold_codes, strict=True):
        alignment = choice.alignment
        if choice.by_labels:
            alignment = Alignment.of(alignment.kind, old, rows.X[train], rows.codes[train])
        known = _known(old, choice, alignment)
        fold = Fold(replace(rows, codes=codes), rows[held], known, None)
        results.append(measured_in(fold, settings, rows.classes))
    return held_out_of(results, settings, len(rows.classes))


def _reference(
    search: Search, found: Fit, rows: Rows, choice: Choice, known: Summary
) -> tuple[HeldOut | None, float]:
    """Where the field's rows lie out of fold, if some have no label. Limits then come from them."""
    if (rows.codes >= 0).all():
        return None, found.model.noise_variance
    codes = np.where(choice.codes < 0, found.scorer.winners(rows.X), choice.codes)
    search = replace(search, transformer=None, cv=tuning.ADAPTING_FOLDS)
    skipped = rows.positions[choice.codes < 0]
    folds = Folds(replace(rows, codes=codes), search, 1, known, skipped=skipped)
    return validate(folds, found.settings, rows.classes)
