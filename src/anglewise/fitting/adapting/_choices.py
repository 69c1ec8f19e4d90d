"""Choosing how to adapt: by held-out labels."""

from dataclasses import replace

import numpy as np

from ..._arrays import Array, Integers
from .. import _tuning as tuning
from .._fit import Fit
from .._folds import Split
from .._rows import Rows
from .._search import Search, Settings
from .._self_training import plain_settings
from .._summary import Summary
from .._trials import margins_of
from ._alignment import KINDS, Alignment, Kind, mending
from ._old_rows import codes_in, moved
from ._recipes import Choice, Recipe, Workbench, best_of, mild_settings


def with_labels(
    search: Search, fit: Fit, old: Summary, rows: Rows, splits: list[Split], shifted: bool
) -> Choice:
    kind, by_labels = _alignment_by_labels(fit, old, rows, splits, shifted)
    alignment = Alignment.of(kind, old, rows.X, rows.codes if by_labels else None)
    bench = Workbench.of(
        rows, moved(old, alignment.gains, alignment.shift), fit.settings.standardizes
    )
    helds = [held for _, held in splits]
    groups = rows.units[np.concatenate(helds)]

    def tried(recipe: Recipe) -> tuple[list[Integers], Array]:
        codes = [bench.codes(recipe, held) for held in helds]
        pairs = zip(codes, helds, strict=True)
        return codes, np.concatenate([bench.margins(recipe, *pair) for pair in pairs])

    # A change that does harm, and that the alignment has not mended, calls for a model that is
    # mostly the field's. That is unsafe for the classes that no label and no other row speaks for.
    labelled = rows.codes >= 0
    error = np.mean(
        codes_in(old, fit)[fit.scorer.winners(rows.X[labelled])] != rows.codes[labelled]
    )
    harmed = error > tuning.HARMFUL_RISE + (fit.held_out.error if fit.held_out else 0)
    unmended = bool(shifted and harmed and mending(fit, [alignment], rows.X) is None)
    recipes = _recipes(search, fit.settings, old, rows, unmended)
    if labelled.all() and len(np.unique(rows.codes)) < tuning.COVERED_CLASSES * len(old.classes):
        recipes = [Recipe(fit.settings, count) for count in (np.inf, tuning.OLD_ROWS[-1])]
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
            scores[:, codes_in(old, fit)] = fit.scorer.scores(undone)
            parts.append(margins_of(scores, rows.codes[held]))
        margins.append(np.concatenate(parts))
    order = np.arange(len(candidates))
    # Labels cannot tell an alignment from none while both make no errors, but distances can.
    whole = [
        Alignment.of(kind, old, rows.X, rows.codes if own else None) for kind, own in candidates[1:]
    ]
    if shifted and (best := mending(fit, whole, rows.X)) is not None:
        order = np.append(best + 1, np.delete(order, best + 1))
    groups = rows.units[np.concatenate([held for _, held in splits])]
    return candidates[order[best_of([margins[k] for k in order], groups, tuning.PATIENCE)]]


def _recipes(
    search: Search, chosen: Settings, old: Summary, rows: Rows, unmended: bool
) -> list[Recipe]:
    """The likeliest first."""
    mild = mild_settings(search, chosen, old, rows)
    plain = replace(mild, whitening=plain_settings(chosen, search, 1, 1).whitening)
    light, middling = tuning.OLD_ROWS
    for_the_field = [Recipe(mild, light), Recipe(plain, light), Recipe(mild, middling)]
    as_chosen = [Recipe(chosen, rows_a_class) for rows_a_class in (np.inf, middling, light)]
    found = for_the_field + as_chosen if unmended else as_chosen + for_the_field
    return [one for k, one in enumerate(found) if one not in found[:k]]
