"""The one cross-validation routine behind every out-of-fold figure."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.model_selection import check_cv

from ..._arrays import Array, Integers
from ...model._evidence import Evidence
from ...model._labels import class_members
from ._sample import Sample
from ._steps import fit_steps, transformed

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Fold:
    """One split of the rows. Classes that have no training rows in it are left out.

    Attributes
    ----------
    X : ndarray of shape (n_samples, n_features)
        All rows, after the transformer that was fitted to this fold's training rows.
    present : ndarray
        The codes of the classes that have training rows.
    members : list of ndarray
        The training rows of each of those.
    held : ndarray
        The held-out rows.
    truth : ndarray
        The class of each held-out row, as a position in `present`.
    known : Evidence or None
        Summaries of further training rows of those classes.
    """

    X: Array
    present: Integers
    members: list[Integers]
    held: Integers
    truth: Integers
    known: Evidence | None


class CrossValidator:
    """Runs a function on folds that keep groups whole, and refits any transformer in each.

    With a number for `cv`, each run deals new folds. The figures reported for the chosen settings
    then do not come from the very folds that favoured them.

    In a stream, every fold also trains on the rows that are `known` by their summaries, and only
    the rows that `scored` marks are held out.
    """

    def __init__(
        self,
        sample: Sample,
        cv: Any,
        rng: np.random.Generator,
        n_jobs: int | None = None,
        transformer: Any = None,
        *,
        known: Evidence | None = None,
        scored: Array | None = None,
    ) -> None:
        self.sample, self._known, self._scored = sample, known, scored
        self._cv, self._rng, self._n_jobs, self._transformer = cv, rng, n_jobs, transformer
        self._first = self._splits()

    def __bool__(self) -> bool:
        """Whether any row can be held out."""
        return bool(self._first)

    def redealt(self) -> "CrossValidator":
        """One whose folds differ from those of another validator with the same seed."""
        other = copy.copy(self)
        other._rng = np.random.default_rng(self._rng.integers(2**63))
        return other

    def run(
        self, evaluate: Callable[[Fold], Result], max_rows: int, min_rows: int = 0
    ) -> list[Result]:
        """Evaluate folds until `max_rows` rows have been held out, or all folds are done.

        Large data thereby cost one fold, which still trains on all its rows. Data with fewer than
        `min_rows` rows are dealt again, up to three times in all, unless a transformer makes each
        fold dear.
        """
        splits = self._first
        if isinstance(self._cv, Integral):
            most = 3 if self._transformer is None else 1
            deals = np.clip(-(-min_rows // len(self.sample.rows)), 1, most)
            splits = [split for _ in range(deals) for split in self._splits()] or splits
        chosen = []
        for train, held in splits:
            if max_rows > 0:
                chosen.append((train, held[:max_rows]))
            max_rows -= len(held)

        def task(train: Integers, held: Integers) -> Result:
            return evaluate(self._fold(train, held))

        return Parallel(self._n_jobs, prefer="threads")(delayed(task)(*split) for split in chosen)

    def _splits(self) -> list[tuple[Integers, Integers]]:
        """Training rows, and in random order those held-out rows whose class is among them."""
        X, codes, groups = self.sample.rows, self.sample.codes, self.sample.groups
        if isinstance(self._cv, Integral):
            splits = _deal(codes, self.sample.units, int(self._cv), self._rng)
        else:
            splits = check_cv(self._cv, codes, classifier=True).split(X, codes, groups)
        usable = []
        for train, held in splits:
            if groups is not None and np.isin(groups[held], groups[train]).any():
                raise ValueError(
                    "cv puts rows of one group on both sides of a split. "
                    "Give a number of folds, or a splitter such as StratifiedGroupKFold."
                )
            present = self._present(train)
            scorable = np.asarray(held)[np.isin(codes[held], present)]
            scorable = scorable if self._scored is None else scorable[self._scored[scorable]]
            if len(present) >= min(len(self.sample.classes), 2) and len(scorable):
                usable.append((np.asarray(train), self._rng.permutation(scorable)))
        return usable

    def _fold(self, train: Integers, held: Integers) -> Fold:
        X, codes = self.sample.rows, self.sample.codes
        if self._transformer is not None:
            part = self.sample[train]
            fitted = fit_steps(for_fold(self._transformer), part.rows, part.labels, part.groups)
            X = transformed(fitted, X)
        present = self._present(train)
        positions = np.searchsorted(present, codes[train])
        members = [train[rows] for rows in class_members(positions, len(present))]
        known = self._known and self._known.over(self.sample.classes[present])
        return Fold(X, present, members, held, np.searchsorted(present, codes[held]), known)

    def _present(self, train: Integers) -> Integers:
        if self._known is None:
            return np.unique(self.sample.codes[train])
        return np.union1d(self.sample.codes[train], np.flatnonzero(self._known.summaries.counts))


def for_fold(estimator: Any) -> Any:
    """An unfitted copy, in which our transformers pad what too few rows cannot span."""
    fresh = clone(estimator)
    for part in [fresh, *fresh.get_params().values()]:
        if hasattr(part, "_in_fold"):
            part._in_fold = True
    return fresh


def _deal(
    codes: Integers, groups: Integers, n_folds: int, rng: np.random.Generator
) -> list[tuple[Integers, Integers]]:
    """Deal whole groups to the folds like cards, one class after another.

    Unlike scikit-learn's stratified splitters, this takes classes with fewer groups than folds.
    """
    _, first_rows, groups = np.unique(groups, return_index=True, return_inverse=True)
    order = np.lexsort((rng.random(len(first_rows)), codes[first_rows]))
    fold_of_group = np.empty(len(order), dtype=np.intp)
    fold_of_group[order] = np.arange(len(order)) % n_folds
    folds = fold_of_group[groups]
    return [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds)]
