"""Choosing how to adapt: by held-out labels, or without any by what measures as safe."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._arrays import Array, Integers
from ..._labels import class_codes
from .. import _tuning as tuning
from .._fit import Fit
from .._rows import Rows
from .._search import Search, Settings, Whitening
from .._self_training import excess_distance, is_shifted, plain_settings
from .._summary import Summary
from ._alignment import KINDS, Alignment, Kind
from ._old_rows import moved
from ._recipes import Recipe, Split, Workbench, best_of, margins_of


class Choice(NamedTuple):
    """`codes` are the classes to learn the rows as, or -1; `fold_codes` the same for each split.

    `by_labels` says whether the alignment comes from the labelled rows alone, and `balanced`
    whether the choice has taken the classes to be as frequent as in training.
    """

    alignment: Alignment
    by_labels: bool
    recipe: Recipe
    codes: Integers
    fold_codes: list[Integers]
    balanced: bool


def with_labels(
    search: Search, fit: Fit, old: Summary, rows: Rows, splits: list[Split], shifted: bool
) -> Choice:
    kind, by_labels = _alignment_by_labels(fit, old, rows, splits, shifted)
    alignment = Alignment.of(kind, old, rows.X, rows.codes if by_labels else None)
    bench = Workbench.of(rows, moved(old, alignment.gains, alignment.shift), _standardizes(fit))
    helds = [held for _, held in splits]
    groups = rows.units[np.concatenate(helds)]

    def tried(recipe: Recipe) -> tuple[list[Integers], Array]:
        codes = [bench.codes(recipe, held) for held in helds]
        pairs = zip(codes, helds, strict=True)
        return codes, np.concatenate([bench.margins(recipe, *pair) for pair in pairs])

    # What the alignment has not mended calls for a model that is mostly the field's.
    unmended = shifted and _mending(fit, [alignment], rows.X) is None
    recipes = _recipes(search, fit.settings, old, rows, unmended)
    results = list(map(tried, recipes))
    best = best_of([margins for _, margins in results], groups, tuning.PATIENCE)
    recipe, (fold_codes, margins) = recipes[best], results[best]
    if (rows.codes < 0).any():
        trained_codes, trained = tried(recipe._replace(self_trains=True))
        # It must earn its place, except after a change that nothing else has mended.
        if (
            not best_of([trained, margins], groups, tuning.PATIENCE)
            if unmended
            else best_of([margins, trained], groups, tuning.PATIENCE)
        ):
            recipe, fold_codes = recipe._replace(self_trains=True), trained_codes
    codes = bench.codes(recipe, np.empty(0, dtype=np.intp))
    return Choice(alignment, by_labels, recipe, codes, fold_codes, kind != "none" and not by_labels)


def without_labels(search: Search, fit: Fit, old: Summary, rows: Rows, shifted: bool) -> Choice:
    """Also for labels that are too few to hold any out."""
    as_it_was = Recipe(fit.settings, np.inf)
    nothing = Alignment.of("none", old, rows.X, None)
    if not shifted or len(np.unique(rows.units)) < tuning.LEAST_UNCHECKED_SAMPLES:
        return Choice(nothing, False, as_it_was, rows.codes, [], False)
    predicted = _in_all(fit, old, fit.scorer.winners(rows.X))
    sources = [(kind, codes) for kind in KINDS[1:] for codes in (None, predicted)]
    alignments = [Alignment.of(kind, old, rows.X, codes) for kind, codes in sources]
    if (best := _mending(fit, alignments, rows.X)) is not None:
        return Choice(alignments[best], False, as_it_was, rows.codes, [], sources[best][1] is None)
    alignment = Alignment.of("gains", old, rows.X, None)
    bench = Workbench.of(rows, moved(old, alignment.gains, alignment.shift), _standardizes(fit))
    recipe = Recipe(_mild(search, fit.settings, old, rows), tuning.UNCHECKED_OLD_ROWS, True)
    start = plain_settings(fit.settings, search, _usual_size(old), rows.X.shape[1])
    codes = bench.codes(recipe, np.empty(0, dtype=np.intp), start)
    return Choice(alignment, False, recipe, codes, [], True)


def _mending(fit: Fit, alignments: list[Alignment], X: Array) -> int | None:
    """The one after which the rows lie about as near to their classes as in training, if any.

    A later one must leave clearly less to replace an earlier one.
    """
    before, best, least = excess_distance(fit, X) - 1, None, np.inf
    for place, alignment in enumerate(alignments):
        left = abs(excess_distance(fit, undone := alignment.undone(X)) - 1)
        # Gains can bring rows nearer just by shrinking them, and those from spreads always do.
        ordinary = alignment.kind == "shift" and not is_shifted(fit, undone)
        if best is not None and alignment.kind == "gains and shift":
            continue
        if (ordinary or left < tuning.UNMENDED_SHARE * before) and left < least:
            best, least = place, (left - tuning.SAME_DISTANCE) / tuning.CLEARLY_NEARER
    return best


def _alignment_by_labels(
    fit: Fit, old: Summary, rows: Rows, splits: list[Split], shifted: bool
) -> tuple[Kind, bool]:
    """The one under which the old model does best, and whether it comes from the labelled rows."""
    sources = [True, False] if (rows.codes < 0).any() else [True]
    candidates = [(kind, by_labels) for kind in KINDS[1:] for by_labels in sources]
    candidates.insert(0, ("none", True))
    margins = []
    for kind, by_labels in candidates:
        parts = []
        for train, held in splits:
            X, codes = (rows.X[train], rows.codes[train]) if by_labels else (rows.X, None)
            scores = np.full((len(held), len(old.classes)), -np.inf)
            undone = Alignment.of(kind, old, X, codes).undone(rows.X[held])
            scores[:, _in_all(fit, old, slice(None))] = fit.scorer.scores(undone)
            parts.append(margins_of(scores, rows.codes[held]))
        margins.append(np.concatenate(parts))
    order = np.arange(len(candidates))
    # Labels cannot tell an alignment from none while both make no errors, but distances can.
    whole = [
        Alignment.of(kind, old, rows.X, rows.codes if own else None) for kind, own in candidates[1:]
    ]
    if shifted and (best := _mending(fit, whole, rows.X)) is not None:
        order = np.append(best + 1, np.delete(order, best + 1))
    groups = rows.units[np.concatenate([held for _, held in splits])]
    return candidates[order[best_of([margins[k] for k in order], groups, tuning.PATIENCE)]]


def _recipes(
    search: Search, chosen: Settings, old: Summary, rows: Rows, unmended: bool
) -> list[Recipe]:
    """The likeliest first."""
    mild = _mild(search, chosen, old, rows)
    plain = replace(mild, whitening=plain_settings(chosen, search, 1, 1).whitening)
    light, middling = tuning.OLD_ROWS
    for_the_field = [Recipe(mild, light), Recipe(plain, light), Recipe(mild, middling)]
    as_chosen = [Recipe(chosen, rows_a_class) for rows_a_class in (np.inf, middling, light)]
    found = for_the_field + as_chosen if unmended else as_chosen + for_the_field
    return [one for k, one in enumerate(found) if one not in found[:k]]


def _mild(search: Search, chosen: Settings, old: Summary, rows: Rows) -> Settings:
    """Settings that suit most data, as far as the estimator's arguments allow them."""
    size = _usual_size(old) + len(rows) // len(old.classes)
    rank = max(min(tuning.ADAPTING_RANK, size // 2, rows.X.shape[1] // 2), 1)
    whitening = Whitening(
        tuning.SELF_TRAINING_SHRINKAGE, bool(chosen.whitening and chosen.whitening.standardize)
    )
    allowed = search.resumed(Settings(rank, False, whitening)).given
    return replace(chosen, rank=allowed.rank, center=allowed.center, whitening=allowed.whitening)


def _standardizes(fit: Fit) -> bool:
    return bool(fit.settings.whitening and fit.settings.whitening.standardize)


def _usual_size(old: Summary) -> int:
    return int(np.median(old.counts[old.counts > 0]))


def _in_all(fit: Fit, old: Summary, codes: Integers | slice) -> Integers:
    """The old model's codes, among the classes that the field has added to."""
    return class_codes(fit.model.classes, old.classes)[codes]
