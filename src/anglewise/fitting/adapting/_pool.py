"""The field's rows: which are learnt from, which can be held out, and whether they have changed."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ...arrays import Array, Floats, Integers, evenly_spaced, row_blocks
from ...labels import union_of
from ...novelty import FEATURES_OF_A_BLANK, MOST_HELD_OUT_ROWS
from ...samples import (
    SAMPLE_ROWS_OF_EACH_CLASS,
    Rows,
    fixed_random_keys,
    stratified_sample,
    transformed_rows,
    uniform_sample,
    with_copies_found,
)
from ...summaries import Summary
from .._fit import Fit, Subspaces
from .._folds import MOST_CHOOSING_ROWS, Folds
from .._search import Search
from .._self_training import is_shifted
from ._old_rows import PROJECTING_ROWS, LeadingDirections

# Candidates are tried on up to so many rows without a label.
_MOST_UNLABELLED_ROWS = 3000
# With three labels a class, each fold then learns from two.
_N_FOLDS = 3
# Labels are of few classes if they cover under this share of what as many random ones would.
_FEW_CLASSES = 0.55
# A row is wild if it lies so many times as far from the middle as three quarters of the rows do.
WILD_DISTANCE = 6
# The map of a field has so many of its leading directions.
MAP_DIRECTIONS = 40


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
        seen = _seen(earlier, given)
        seen_by_limits = _seen(earlier.judge, given)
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
        usable = _usable(everything, old)
        if not usable.any():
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
        return bool(compared.any() and is_shifted(earlier, rows[compared]))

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
        positions = folds.run(lambda fold: fold.held.positions, MOST_HELD_OUT_ROWS)
        return [np.flatnonzero(np.isin(self.rows.positions, held)) for held in positions]

    def codes_without(self, hidden: Integers) -> Integers:
        """The labels that a fold may see: none of the hidden rows, nor of their replicates."""
        return np.where(np.isin(self.rows.units, self.rows.units[hidden]), -1, self.rows.codes)

    def has_few_classes(self, old: Summary) -> bool:
        """Whether the labels cover far fewer of the old classes than as many random ones would."""
        rows = self.rows
        shares = old.masses / old.masses.sum()
        expected = np.sum(1 - (1 - shares) ** len(np.unique(rows.units[self.labelled])))
        n_covered = np.count_nonzero(old.counts[np.unique(rows.codes[self.labelled])])
        return bool(n_covered < _FEW_CLASSES * expected)


def sampled_rows(codes: Integers, n_classes: int) -> Array:
    """Marks the labelled rows that choose and validate, and the others that may be learnt from."""
    labelled = codes >= 0
    keys = fixed_random_keys(len(codes))
    count = max(_MOST_UNLABELLED_ROWS, SAMPLE_ROWS_OF_EACH_CLASS * n_classes)
    marked = np.empty(len(codes), dtype=bool)
    marked[labelled] = stratified_sample(keys[labelled], codes[labelled], MOST_CHOOSING_ROWS)
    marked[~labelled] = uniform_sample(keys[~labelled], count)
    return marked


def _usable(rows: Rows, old: Summary) -> Array:
    """Marks the tame rows, and the wild ones that their labels vouch for."""
    tame = inlier_rows(rows.X)
    counts = np.bincount(rows.codes + 1, minlength=len(old.counts) + 1)
    n_wild = np.bincount(rows.codes + 1, ~tame, len(counts))
    vouched = np.append(False, old.counts == 0) | (n_wild > 1) & (2 * n_wild >= counts)
    return tame | vouched[rows.codes + 1] & (rows.codes >= 0) & rows.X.any(axis=1)


def _seen(earlier: Fit, given: Rows) -> Array:
    fingerprints = earlier.fingerprints
    if fingerprints is None:
        return np.zeros(len(given), dtype=bool)
    matched = fingerprints.matches(given.X)
    return matched & (not fingerprints.by_chance(int(matched.sum()), len(given)))


def inlier_rows(X: Array) -> Array:
    """Marks the rows that are neither blank nor so far out that one would spoil all means."""
    middle = np.median(evenly_spaced(X, PROJECTING_ROWS), axis=0)
    lengths = np.concatenate(
        [np.linalg.norm(X[at] - middle, axis=1) for at in row_blocks(*X.shape)]
    )
    blank = ~X.any(axis=1) & (X.shape[1] >= FEATURES_OF_A_BLANK)
    return (lengths <= WILD_DISTANCE * (np.quantile(lengths, 0.75) or np.inf)) & ~blank


def field_map(linear: Subspaces, X: Array) -> Floats:
    """The rows as points of unit spread, among which those of one class tend to be neighbours.

    The strongest directions are damped, since they hold light and gain more than class.
    """
    width = MAP_DIRECTIONS
    projected = (
        X @ LeadingDirections.of(linear.summary, X, linear.settings.standardizes, width).matrix
    )
    left, sizes, _ = np.linalg.svd(projected, full_matrices=False)
    points = left * np.sqrt(sizes)
    # With few columns, the length of a row is too much of what there is to know of it.
    if X.shape[1] > width:
        points /= np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-300)
    points -= points.mean(axis=0)
    return points / (np.sqrt(np.square(points).sum(axis=1).mean()) or 1.0)
