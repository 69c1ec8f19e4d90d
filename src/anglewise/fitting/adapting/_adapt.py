"""The route once more, with the old summary as rows that are known already.

align the old summary → weigh it → label the other rows → summarise → estimate → validate
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._arrays import Array, Floats, Integers
from ..._labels import class_codes, union_of
from .. import _tuning as tuning
from .._estimate import estimate
from .._fingerprints import Fingerprints
from .._fit import Fit
from .._fold_model import FoldModel, FoldResult
from .._folds import Fold, Folds, Split, deal
from .._held_out import HeldOut, combined
from .._priors import by_label
from .._replicates import with_copies_found
from .._rows import Rows
from .._sample import filled_up, fixed_random_keys, lowest
from .._search import Search, Settings
from .._self_training import is_shifted
from .._steps import transformed_rows
from .._summarise import summarise
from .._summary import Summary
from .._updates import groups_of, remembered
from .._validate import held_out_of, validate
from ._alignment import Alignment
from ._choices import with_labels
from ._field_shape import tame_rows
from ._old_rows import codes_in, moved, pooled_of, weighed
from ._recipes import Choice
from ._unchecked import without_check


class Adapted(NamedTuple):
    """The new fit, and how it came about. `n_learnt` rows had no label and were given one.

    `n_wild` rows were passed over, and the earlier fit had learnt from `n_seen`. `folds` has the
    results of the held-out labels, each with its rows' gaps for all classes. `narrow` says that
    the labels are of only a few of the old classes.
    """

    fit: Fit
    shifted: bool
    alignment: Alignment
    old_rows: float
    n_learnt: int
    balanced: bool
    n_wild: int
    n_seen: int
    folds: list[tuple[FoldResult, Floats]]
    narrow: bool

    @property
    def lasting_fit(self) -> Fit:
        """The fit to keep. The error on a few classes is no baseline for all of them."""
        if not (self.narrow and self.fit.held_out):
            return self.fit
        return replace(self.fit, held_out=None, reference=self.fit.baseline)


def adapt_fit(search: Search, earlier: Fit, given: Rows) -> Adapted:
    """Rows without a label have the code -1."""
    classes = union_of([earlier.model.classes, given.classes])
    priors = by_label(search.given.priors, classes, earlier.settings.priors)
    fit = replace(earlier, settings=replace(earlier.settings, priors=priors))
    old = earlier.summary.over(classes)
    old = replace(old, pooled=pooled_of(old) if any(search.whitenings) else old.pooled)
    everything = transformed_rows(fit.settings.transformer, given).over(classes)
    usable, fresh = _usable(everything, old), ~_seen(earlier, given)
    everything = replace(everything, codes=np.where(usable, everything.codes, -1))
    sampled = usable.copy()
    sampled[usable] = sampled_rows(everything.codes[usable], len(classes))
    rows = with_copies_found(everything if sampled.all() else everything[sampled])
    # A row that the old summary holds already, or a replicate of it, cannot be held out.
    new = ~np.isin(rows.units, rows.units[~fresh[sampled]])
    compared = new & ((rows.codes < 0) | (old.counts[rows.codes] > 0))
    shifted = bool(compared.any()) and is_shifted(earlier, rows.X[compared], rows.units[compared])
    narrow = _is_narrow(old, rows)
    one_sided = narrow and not (shifted and _speak_for_the_field(earlier, old, rows))
    splits = [] if one_sided else _splits(rows, old, new, search)
    if splits:
        choice = with_labels(search, fit, old, rows, splits, shifted)
    else:
        choice = without_check(search, fit, old, rows, shifted)

    settings = replace(choice.recipe.settings, optimism=0.0)
    known, codes = _known(old, choice, choice.alignment), everything.codes.copy()
    codes[sampled] = choice.codes
    summary = summarise(learnt := replace(everything, codes=codes), settings, known)
    found = replace(fit, model=estimate(summary, settings), settings=settings, summary=summary)

    folds = _held_out(old, rows, splits, choice, settings)
    held_out, score_scale = held_out_of([result for result, _ in folds], settings, len(classes))
    reference, unchecked_scale = _reference(search, found, rows, new, choice, known)
    unchanged = not shifted and choice.recipe.settings is fit.settings
    # While nothing has changed, a few field rows set worse limits than many training rows do.
    if unchanged and earlier.has_baseline and (narrow or len(earlier.baseline) > new.sum()):
        reference = _old_reference(earlier, old, reference or held_out)
    if held_out is not None or choice.recipe.self_trains:
        score_scale = unchecked_scale if held_out is None else score_scale
        found = replace(found, temperature=score_scale / found.model.noise_variance)
    found = _with_past(
        replace(found, held_out=held_out, reference=reference), earlier, learnt, known, given
    )
    n_learnt = int(np.count_nonzero(codes != everything.codes))
    return Adapted(
        found,
        shifted,
        choice.alignment,
        choice.recipe.old_rows,
        n_learnt,
        choice.balanced,
        int((~usable).sum()),
        int((~fresh).sum()),
        folds,
        narrow,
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


def _usable(rows: Rows, old: Summary) -> Array:
    """Marks the tame rows, and the wild ones that their labels vouch for."""
    tame, counts = tame_rows(rows.X), np.bincount(rows.codes + 1, minlength=len(old.counts) + 1)
    n_wild = np.bincount(rows.codes + 1, ~tame, len(counts))
    vouched = np.append(False, old.counts == 0) | (n_wild > 1) & (2 * n_wild >= counts)
    usable = tame | vouched[rows.codes + 1] & (rows.codes >= 0) & rows.X.any(axis=1)
    if not usable.any():
        raise ValueError("There are no rows to adapt to: every row is blank.")
    return usable


def _seen(earlier: Fit, given: Rows) -> Array:
    if (fingerprints := earlier.fingerprints) is None:
        return np.zeros(len(given), dtype=bool)
    matched = fingerprints.matches(given.X)
    return matched & (not fingerprints.by_chance(int(matched.sum()), len(given)))


def _is_narrow(old: Summary, rows: Rows) -> bool:
    """Whether the labels cover far fewer of the old classes than as many random ones would."""
    labelled, shares = rows.codes >= 0, old.masses / old.masses.sum()
    expected = np.sum(1 - (1 - shares) ** len(np.unique(rows.units[labelled])))
    n_covered = np.count_nonzero(old.counts[np.unique(rows.codes[labelled])])
    return bool(n_covered < tuning.FEW_CLASSES * expected)


def _speak_for_the_field(earlier: Fit, old: Summary, rows: Rows) -> bool:
    """Whether the other rows seem to be of the same few old classes as the labelled ones.

    If not, the labels reward any model that gives every row to those few.
    """
    labelled = rows.codes >= 0
    if not old.counts[covered := np.unique(rows.codes[labelled])].any():
        return False
    if labelled.all():
        return True
    of_the_rest = ~np.isin(codes_in(old, earlier)[earlier.scorer.winners(rows.X)], covered)
    return bool(of_the_rest[~labelled].mean() - of_the_rest[labelled].mean() <= tuning.UNLIKE_SHARE)


def _old_reference(earlier: Fit, old: Summary, of_field: HeldOut | None) -> HeldOut | None:
    """The held-out training rows, with those of the field for any class that is new."""
    kept = earlier.baseline.recoded(codes_in(old, earlier), len(old.classes))
    added = of_field and of_field[old.counts[of_field.truth] == 0]
    return combined([kept, added], [len(kept), len(added)]) if added else kept


def sampled_rows(codes: Integers, n_classes: int) -> Array:
    """Marks the labelled rows that choose and validate, and the others that may be learnt from."""
    labelled, keys = codes >= 0, fixed_random_keys(len(codes))
    count = max(tuning.ADAPTING_ROWS, tuning.SAMPLE_ROWS_OF_EACH_CLASS * n_classes)
    marked = np.empty(len(codes), dtype=bool)
    marked[labelled] = filled_up(keys[labelled], codes[labelled], tuning.MOST_CHOOSING_ROWS)
    marked[~labelled] = lowest(keys[~labelled], count)
    return marked


def _splits(rows: Rows, old: Summary, new: Array, search: Search) -> list[Split]:
    """Of the labelled rows. A row is held out only where its class is known without it."""
    labelled = np.flatnonzero(rows.codes >= 0)
    if len(np.unique(rows.units[labelled[new[labelled]]])) < tuning.ADAPTING_FOLDS:
        return []
    rng, splits = np.random.default_rng([search.seed, 4]), []
    for train, held in deal(rows.codes[labelled], rows.units[labelled], tuning.ADAPTING_FOLDS, rng):
        train, held = labelled[train], labelled[held]
        known = (old.counts > 0)[rows.codes[held]] | np.isin(rows.codes[held], rows.codes[train])
        known &= new[held]
        splits += [(train, held[known])] * bool(known.any())
    return splits


def _known(old: Summary, choice: Choice, alignment: Alignment) -> Summary:
    old = old if choice.recipe.settings.whitening else replace(old, pooled=None)
    return weighed(moved(old, alignment.gains, alignment.shift), choice.recipe.old_rows)


def _held_out(
    old: Summary, rows: Rows, splits: list[Split], choice: Choice, settings: Settings
) -> list[tuple[FoldResult, Floats]]:
    """The results of the labelled rows, in all dimensions. No step has seen a held-out label."""
    results = []
    for (train, held), codes in zip(splits, choice.fold_codes, strict=True):
        alignment = choice.alignment
        if choice.by_labels:
            alignment = Alignment.of(alignment.kind, old, rows.X[train], rows.codes[train])
        known = _known(old, choice, alignment)
        fold = Fold(replace(rows, codes=codes), rows[held], known, None)
        model = FoldModel(fold, settings, rows.classes)
        results.append((model.result(fold.held), model.gaps(fold.held.X)))
    return results


def _reference(
    search: Search, found: Fit, rows: Rows, new: Array, choice: Choice, known: Summary
) -> tuple[HeldOut | None, float]:
    """Where the field's rows lie out of fold, for limits, unless the held-out labels show that."""
    if choice.fold_codes and (rows.codes >= 0).all():
        return None, found.model.noise_variance
    codes = np.where(choice.codes < 0, found.scorer.winners(rows.X), choice.codes)
    search = replace(search, transformer=None, cv=tuning.ADAPTING_FOLDS)
    skipped = rows.positions[choice.codes < 0]
    folds = Folds(replace(rows, codes=codes), search, 1, known, new, skipped)
    return validate(folds, found.settings, rows.classes)
