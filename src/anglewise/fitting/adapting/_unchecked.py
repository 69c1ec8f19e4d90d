"""Adapting when no label can check it. Each step must pass a test that needs none."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from ..._arrays import Integers
from ...model import Scorer
from .. import _tuning as tuning
from .._estimate import estimate
from .._fit import Fit
from .._rows import Rows
from .._search import Search
from .._self_training import plain_settings
from .._summary import Summary
from ._alignment import KINDS, Alignment, mending
from ._field_shape import agreement, class_spread, field_map
from ._old_rows import codes_in, moved, usual_size
from ._recipes import Choice, Recipe, Workbench, mild_settings


def without_check(search: Search, fit: Fit, old: Summary, rows: Rows, shifted: bool) -> Choice:
    """Any labels that there are, are learnt from."""
    nothing = Choice(
        Alignment.of("none", old, rows.X, None),
        False,
        Recipe(fit.settings, np.inf),
        rows.codes,
        [],
        False,
    )
    if not shifted or len(np.unique(rows.units)) < tuning.LEAST_UNCHECKED_SAMPLES:
        return nothing
    predicted = codes_in(old, fit)[fit.scorer.winners(rows.X)]
    bases: list[Integers | None] = []
    if np.count_nonzero(rows.codes >= 0) >= tuning.ADAPTING_FOLDS:
        bases.append(rows.codes)
    # Rows of a single class fit any class once they are shifted there.
    if class_spread(fit, rows.X) > tuning.LEAST_CLASS_SPREAD:
        bases += [None, predicted]
    sources = [(kind, codes) for kind in KINDS[1:] for codes in bases]
    alignments = [Alignment.of(kind, old, rows.X, codes) for kind, codes in sources]
    if (best := mending(fit, alignments, rows.X)) is not None:
        return nothing._replace(alignment=alignments[best], balanced=sources[best][1] is None)
    return _self_trained(search, fit, old, rows, predicted, nothing)


def _self_trained(
    search: Search, fit: Fit, old: Summary, rows: Rows, predicted: Integers, nothing: Choice
) -> Choice:
    """The better of two runs, if it gives neighbouring rows one class more often than before.

    A gentle run starts from the old predictions. A bold one starts anew, from gains and a plain
    model, and keeps the classes near their old shares, which ruins a field of other shares.
    """
    plain = plain_settings(fit.settings, search, usual_size(old), rows.X.shape[1])
    steadiness = np.mean(Scorer(estimate(old, plain), plain.nearest).winners(rows.X) == predicted)
    neighbours = (
        NearestNeighbors(n_neighbors=tuning.NEIGHBOURS).fit(field_map(fit, rows.X)).kneighbors()[1]
    )
    before = agreement(predicted, neighbours)
    if steadiness > tuning.FULL_STEADINESS and before > tuning.LEAST_AGREEMENT:
        return nothing
    recipe = Recipe(mild_settings(search, fit.settings, old, rows), tuning.UNCHECKED_OLD_ROWS, True)
    gains, nobody = Alignment.of("gains", old, rows.X, None), np.empty(0, dtype=np.intp)
    aligned = Workbench.of(rows, moved(old, gains.gains, gains.shift), fit.settings.standardizes)
    unaligned = Workbench.of(rows, old, fit.settings.standardizes)
    bold = aligned.codes(recipe, nobody, Recipe(plain, recipe.old_rows), balance=True)
    gentle = unaligned.codes(recipe, nobody, nothing.recipe)
    by_bold, by_gentle = agreement(bold, neighbours), agreement(gentle, neighbours)

    slack = tuning.SAME_AGREEMENT
    old_has_failed = steadiness < tuning.LEAST_STEADINESS or before < tuning.LEAST_AGREEMENT
    clearly_better = by_bold > max(before + tuning.CLEARLY_MORE_AGREEMENT, by_gentle - slack)
    if clearly_better or (old_has_failed and by_bold > before - slack):
        return Choice(gains, False, recipe, bold, [], True)
    if by_gentle > before + slack and np.mean(gentle == predicted) > tuning.LEAST_STEADINESS:
        return nothing._replace(recipe=recipe, codes=gentle)
    return nothing
