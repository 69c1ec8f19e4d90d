"""The field's rows: which are learnt from, which can be held out, and whether they have changed."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..._arrays import Array, Integers
from ..._labels import union_of
from .. import _tuning as tuning
from .._fit import Fit
from .._folds import Folds
from .._replicates import with_copies_found
from .._rows import Rows
from .._sample import filled_up, fixed_random_keys, lowest
from .._search import Search
from .._self_training import is_shifted
from .._steps import transformed_rows
from .._summary import Summary
from ._field_shape import tame_rows

# Candidates are tried on up to so many rows without a label.
_MOST_UNLABELLED_ROWS = 3000
# With three labels a class, each fold then learns from two.
_N_FOLDS = 3
# Labels are of few classes if they cover under this share of what as many random ones would.
_FEW_CLASSES = 0.55


@dataclass(frozen=True, eq=False)
class Pool:
    """The rows as the model takes them, coded for the old and the new classes.

    Attributes
    ----------
    given : Rows
        Before any steps.
    everything : Rows
        Those that are passed over have the code -1, as have those without a label.
    sample_as_given : Rows
        A sample of those, from which none has been passed over.
    sampled : ndarray
        Marks the rows that candidates are tried on.
    rows : Rows
        Those rows, with their near copies found.
    is_new, is_new_to_limits : ndarray
        Mark those of `rows` that can be held out: the old fit had neither them nor a replicate. An
        adapted one has learnt from more rows than its limits have.
    of_old_class : ndarray
        Marks those of `rows` whose label is a class of the old fit.
    shifted : bool
        Whether they would raise the alarm of an audit.
    """

    given: Rows
    everything: Rows
    sample_as_given: Rows
    sampled: Array
    rows: Rows
    is_new: Array
    is_new_to_limits: Array
    of_old_class: Array
    shifted: bool
    n_seen: int
    passed_over: Array

    @classmethod
    def of(cls, earlier: Fit, given: Rows) -> Self:
        classes = union_of([earlier.model.classes, given.classes])
        everything = transformed_rows(earlier.settings.transformer, given).over(classes)
        sampled = sampled_rows(everything.codes, len(classes))
        rows = with_copies_found(everything if sampled.all() else everything[sampled])
        seen, seen_by_limits = _seen(earlier, given), _seen(earlier.judge, given)
        old = earlier.summary.over(classes)
        found = cls(
            given,
            everything,
            rows,
            sampled,
            rows,
            is_new=~np.isin(rows.units, rows.units[seen[sampled]]),
            is_new_to_limits=~np.isin(rows.units, rows.units[seen_by_limits[sampled]]),
            of_old_class=(rows.codes >= 0) & (old.counts[rows.codes] > 0),
            shifted=False,
            n_seen=int(seen.sum()),
            passed_over=np.zeros(len(given), dtype=bool),
        )
        found = replace(found, shifted=found.has_drifted(earlier))
        if not (usable := _usable(everything, old)).any():
            raise ValueError("There are no rows to adapt to: every row is blank.")
        return found.without(~usable)

    def without(self, passed_over: Array) -> Self:
        """`passed_over` marks rows among all."""
        kept = ~passed_over[self.sampled]
        codes = np.where(passed_over, -1, self.everything.codes)
        return replace(
            self,
            everything=replace(self.everything, codes=codes),
            sampled=self.sampled & ~passed_over,
            rows=self.rows if kept.all() else self.rows[kept],
            is_new=self.is_new[kept],
            is_new_to_limits=self.is_new_to_limits[kept],
            of_old_class=self.of_old_class[kept],
            passed_over=self.passed_over | passed_over,
        )

    def has_drifted(self, earlier: Fit) -> bool:
        """Whether the rows that are left would raise the alarm, apart from new classes."""
        compared = self.is_new_to_limits & (self.of_old_class | ~self.labelled)
        rows = self.rows
        return bool(compared.any() and is_shifted(earlier, rows.X[compared], rows.units[compared]))

    def vouched(self) -> Self:
        """The labelled rows alone, as the limits take them."""
        found = self.without(self.everything.codes < 0)
        return replace(found, is_new=found.is_new_to_limits)

    def through(self, steps: Any) -> Self:
        """After further fitted steps, such as those of an ensemble's member."""
        everything = transformed_rows(steps, self.everything)
        return replace(self, everything=everything, rows=transformed_rows(steps, self.rows))

    @property
    def labelled(self) -> Array:
        return self.rows.codes >= 0

    @property
    def n_new_samples(self) -> int:
        """The independent samples that have a label and can be held out."""
        return len(np.unique(self.rows.units[self.labelled & self.is_new]))

    @property
    def n_vouching_samples(self) -> int:
        """Those that can move the limits of the old classes."""
        return len(np.unique(self.rows.units[self.of_old_class & self.is_new_to_limits]))

    def hidden_rows(self, search: Search, old: Summary) -> list[Integers]:
        """For each fold, the numbers among `rows` of the labelled ones that it holds out."""
        if self.n_new_samples < _N_FOLDS:
            return []
        search = replace(search, transformer=None, cv=_N_FOLDS)
        folds = Folds(self.rows[self.labelled], search, 4, old, self.is_new[self.labelled])
        positions = folds.run(lambda fold: fold.held.positions, tuning.MOST_HELD_OUT_ROWS)
        return [np.flatnonzero(np.isin(self.rows.positions, held)) for held in positions]

    def codes_without(self, hidden: Integers) -> Integers:
        """The labels that a fold may see: none of the hidden rows, nor of their replicates."""
        return np.where(np.isin(self.rows.units, self.rows.units[hidden]), -1, self.rows.codes)

    def has_few_classes(self, old: Summary) -> bool:
        """Whether the labels cover far fewer of the old classes than as many random ones would."""
        rows, shares = self.rows, old.masses / old.masses.sum()
        expected = np.sum(1 - (1 - shares) ** len(np.unique(rows.units[self.labelled])))
        n_covered = np.count_nonzero(old.counts[np.unique(rows.codes[self.labelled])])
        return bool(n_covered < _FEW_CLASSES * expected)


def sampled_rows(codes: Integers, n_classes: int) -> Array:
    """Marks the labelled rows that choose and validate, and the others that may be learnt from."""
    labelled, keys = codes >= 0, fixed_random_keys(len(codes))
    count = max(_MOST_UNLABELLED_ROWS, tuning.SAMPLE_ROWS_OF_EACH_CLASS * n_classes)
    marked = np.empty(len(codes), dtype=bool)
    marked[labelled] = filled_up(keys[labelled], codes[labelled], tuning.MOST_CHOOSING_ROWS)
    marked[~labelled] = lowest(keys[~labelled], count)
    return marked


def _usable(rows: Rows, old: Summary) -> Array:
    """Marks the tame rows, and the wild ones that their labels vouch for."""
    tame, counts = tame_rows(rows.X), np.bincount(rows.codes + 1, minlength=len(old.counts) + 1)
    n_wild = np.bincount(rows.codes + 1, ~tame, len(counts))
    vouched = np.append(False, old.counts == 0) | (n_wild > 1) & (2 * n_wild >= counts)
    return tame | vouched[rows.codes + 1] & (rows.codes >= 0) & rows.X.any(axis=1)


def _seen(earlier: Fit, given: Rows) -> Array:
    if (fingerprints := earlier.fingerprints) is None:
        return np.zeros(len(given), dtype=bool)
    matched = fingerprints.matches(given.X)
    return matched & (not fingerprints.by_chance(int(matched.sum()), len(given)))
