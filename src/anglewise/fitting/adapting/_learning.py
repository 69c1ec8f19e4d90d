"""The route once more for a chosen candidate, with the old summary as rows that are known."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from ...arrays import Floats, Integers
from ...labels import class_codes
from ...samples import Fingerprints
from ...summaries import Summary
from .._estimate import estimate, summarise
from .._fit import Fit
from .._fold_model import FoldModel, FoldResult
from .._folds import Fold
from .._updates import groups_of, merged_with_earlier
from .._validate import held_out_of
from ._alignment import Alignment
from ._candidates import Choice
from ._pool import Pool


class Decision(NamedTuple):
    """A fit for the field, and how it came about.

    `n_learnt` rows had no label and were given one. `folds` has the results of the held-out labels,
    each with its rows' gaps for all classes. The fit has no other held-out rows.
    """

    fit: Fit
    alignment: Alignment
    old_rows: float
    n_learnt: int
    folds: list[tuple[FoldResult, Floats]]

    @classmethod
    def to_keep(cls, fit: Fit) -> Self:
        return cls(fit, Alignment.nothing(fit.model.n_features), np.inf, 0, [])

    @property
    def held(self) -> FoldResult | None:
        if self.folds:
            return FoldResult.joined([result for result, _ in self.folds])
        return None


def fit_choice(
    earlier: Fit,
    old: Summary,
    pool: Pool,
    choice: Choice,
    hidden: list[Integers],
    alignment: Alignment | None = None,
) -> Decision:
    """In all dimensions. The `alignment` is given where no label has chosen it."""
    settings = replace(choice.candidate.settings, optimism=0.0)
    alignment = alignment or choice.alignment(old, pool, np.empty(0, dtype=np.intp))
    known = choice.known(old, alignment)
    codes = pool.everything.codes.copy()
    codes[pool.sampled] = choice.codes[-1]
    rows = replace(pool.everything, codes=codes)
    summary = summarise(rows, settings, known)
    model = estimate(summary, settings)

    folds = []
    for held, visible in zip(hidden, choice.codes, strict=False):
        of_fold = (
            choice.known(old, choice.alignment(old, pool, held)) if choice.by_labels else known
        )
        fold = Fold(replace(pool.rows, codes=visible), pool.rows[held], of_fold, None)
        fitted = FoldModel(fold, settings, rows.classes)
        folds.append((fitted.result(fold.held), fitted.gaps(fold.held.X)))
    held_out, scale = held_out_of([result for result, _ in folds], settings, len(rows.classes))
    if not held_out:
        scale = earlier.temperature * earlier.model.noise_variance

    # Self-training leaves out the hardest rows, which alone would be no fair test either.
    n_learnt = int(np.count_nonzero((codes >= 0) & (pool.everything.codes < 0)))
    seen = replace(pool.given, classes=rows.classes, codes=codes)[
        ~pool.passed_over if n_learnt else codes >= 0
    ]
    fingerprints = Fingerprints.of(seen, len(seen))
    later = Fit(
        model,
        settings,
        summary,
        *groups_of(rows, None, codes >= 0),
        n_given=pool.given.n_given,
        held_out=held_out,
        temperature=scale / model.noise_variance,
        fingerprints=fingerprints,
    )
    found = merged_with_earlier(_lightened(earlier, known), later, pool.n_new_samples)
    found = replace(found, held_out=held_out, reference=None, temperature=later.temperature)
    return Decision(found, alignment, choice.candidate.old_rows, n_learnt, folds)


def _lightened(earlier: Fit, known: Summary) -> Fit:
    """The old samples now pin a class down only as far as they still weigh."""
    masses = known.masses[class_codes(earlier.model.classes, known.classes)]
    counts = np.minimum(earlier.group_counts, np.ceil(masses).astype(int))
    return replace(earlier, group_counts=counts, outliers=earlier.outliers[:0])
