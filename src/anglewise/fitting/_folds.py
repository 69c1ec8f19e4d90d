"""The one cross-validation routine behind every out-of-fold figure."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.model_selection import check_cv

from ..arrays import Array, Integers
from ..model import on_threads
from ..samples import (
    Rows,
    fit_transformer,
    order_by_values,
    spread_over_groups,
    transformed_rows,
    with_copies_found,
)
from ..summaries import Summary
from ._search import Search

_Result = TypeVar("_Result")
Split = tuple[Integers, Integers]
# Fewer held-out rows make a choice mostly luck, so the folds are dealt again.
LEAST_CHOOSING_ROWS = 400
# More held-out rows cost time, and seldom change a choice.
MOST_CHOOSING_ROWS = 1500
# Further deals of the same rows show little that is new.
_MOST_DEALS = 3
# As in scikit-learn. These folds stand in when the user's splits were made for other rows.
USUAL_FOLDS = 5
# With fewer cells, the time goes to Python, which runs one thread at a time.
_LEAST_THREADED_CELLS = 2**19
# With more, several folds at once would take much memory.
_MOST_THREADED_CELLS = 2**22


class Fold(NamedTuple):
    """One split, after the transformer that was fitted to its training rows.

    Its rows and its summary are coded for the classes it can learn. To save a copy, `training`
    holds every row, and those that it must not learn from have the code -1.
    """

    training: Rows
    held: Rows
    known: Summary | None
    transformer: Any

    @property
    def learnt(self) -> Rows:
        return self.training[self.training.codes >= 0]

    def after(self, step: Any) -> "Fold":
        """With its rows after a further transformer, if one is given, which is fitted here."""
        if step is None:
            return self
        return self.through(fit_transformer(step, self.learnt, in_fold=True))

    def through(self, fitted: Any) -> "Fold":
        """The same for one that has been fitted. No summary of other rows has been through it."""
        training, held = (transformed_rows(fitted, rows) for rows in (self.training, self.held))
        return Fold(training, held, None, self.transformer)


class Folds:
    """Runs a function on folds that keep groups whole, and refits any transformer in each.

    Every fold also learns from the rows that are `known` by their summary. Only the rows that
    `eligible` marks are held out, and none at the `skipped` positions is learnt from.
    `stage` tells apart the deals of one seed.
    """

    def __init__(
        self,
        rows: Rows,
        search: Search,
        stage: int = 0,
        known: Summary | None = None,
        eligible: Array | None = None,
        skipped: Sequence[int] | Array = (),
    ) -> None:
        self._cv = _cv_of(search)
        rows = ready_for_folds(search, rows)
        self._order = order_by_values(rows.X)
        self._rows = rows
        self._search = search
        self.n_rows = len(rows)
        self._known = known and known.over(rows.classes)
        self._eligible = np.ones(len(rows), dtype=bool) if eligible is None else eligible
        self._learnt = ~np.isin(rows.positions, skipped)
        self._rng = np.random.default_rng([search.seed, stage])
        self._first = self._usable_splits()

    def __bool__(self) -> bool:
        """Whether any row can be held out."""
        return bool(self._first)

    def run(
        self, evaluate: Callable[[Fold], _Result], most_rows: int, least_rows: int = 0
    ) -> list[_Result]:
        """Evaluate the folds on up to `most_rows` held-out rows, spread over folds and groups.

        With fewer than `least_rows` rows, a number of folds is dealt several times.
        """
        splits = self._first
        units = self._rows.units
        if not splits:
            return []
        if isinstance(self._cv, Integral):
            # Skip the repeats when a transformer is refitted in every fold, which is slow.
            most_deals = _MOST_DEALS if self._search.transformer is None else 1
            deals = np.clip(-(-least_rows // len(units)), 1, most_deals)
            splits = [split for _ in range(deals) for split in self._usable_splits()] or splits
            # A dealt fold is a random sample of the groups, so large data need only the first.
            n_groups = np.cumsum([len(np.unique(units[held])) for _, held in splits])
            splits = splits[: np.searchsorted(n_groups, most_rows) + 1]
        helds = [held for _, held in splits]
        random_keys = np.concatenate([np.arange(len(held)) / len(held) for held in helds])
        chosen = spread_over_groups(random_keys, units[np.concatenate(helds)], most_rows)
        marks = np.split(chosen, np.cumsum([len(held) for held in helds])[:-1])

        def task(split: Split) -> _Result:
            return evaluate(self._fold(*split))

        pairs = zip(splits, marks, strict=True)
        splits = [(train, held[mark]) for (train, held), mark in pairs if mark.any()]
        if self._gains_from_threads():
            return list(on_threads(task, splits))
        return Parallel(self._search.n_jobs, prefer="threads")(map(delayed(task), splits))

    def _gains_from_threads(self) -> bool:
        """Unasked, folds share the threads of the matrix products. A user's steps may not."""
        search = self._search
        X = self._rows.X
        is_ours = search.n_jobs is None and search.transformer is None and not search.preprocessing
        is_in_numpy = isinstance(X, np.ndarray)
        return is_ours and is_in_numpy and _LEAST_THREADED_CELLS <= X.size <= _MOST_THREADED_CELLS

    def _usable_splits(self) -> list[Split]:
        """Training rows, and in random order those held-out rows whose class is among them."""
        rows = self._rows
        usable = []
        for train, held in self._splits():
            if rows.groups is not None and np.isin(rows.units[held], rows.units[train]).any():
                raise ValueError(
                    "cv puts rows of one group on both sides of a split. "
                    "Give a number of folds, or a splitter such as StratifiedGroupKFold."
                )
            train = train[self._learnt[train]]
            present = self._present(train)
            held = held[np.isin(rows.codes[held], present) & self._eligible[held]]
            if len(present) >= min(len(rows.classes), 2) and len(held):
                usable.append((train, self._rng.permutation(held)))
        return usable

    def _splits(self) -> Iterable[Split]:
        rows = self._rows
        cv = self._cv
        if isinstance(cv, Integral):
            order = self._order
            units = pd.factorize(rows.units[order])[0]
            dealt = deal(rows.codes[order], units, int(cv), self._rng)
            return [(order[train], order[held]) for train, held in dealt]
        if isinstance(cv, list):
            return [(self._numbers(train), self._numbers(held)) for train, held in cv]
        splitter = check_cv(cv, rows.codes, classifier=True)
        splits = splitter.split(rows.X, rows.codes, rows.group_codes)
        return ((np.asarray(train), np.asarray(held)) for train, held in splits)

    def _numbers(self, positions: Array) -> Integers:
        """Fixed splits count all the rows that were given, of which only some may be here."""
        try:
            wanted = np.arange(self._rows.n_given)[positions]
        except IndexError as error:
            raise ValueError(f"The splits in cv were made for other rows: {error}.") from None
        return np.flatnonzero(np.isin(self._rows.positions, wanted))

    def _fold(self, train: Integers, held: Integers) -> Fold:
        rows = self._rows
        fitted = None
        if self._search.transformer is not None:
            fitted = fit_transformer(self._search.transformer, rows[train], in_fold=True)
            rows = transformed_rows(fitted, rows)
        rows, codes = rows.over(rows.classes[self._present(train)]), np.full(len(rows), -1)
        codes[train] = rows.codes[train]
        known = self._known and self._known.over(rows.classes)
        return Fold(replace(rows, codes=codes), rows[held], known, fitted)

    def _present(self, train: Integers) -> Integers:
        known = np.flatnonzero(self._known.counts if self._known else [])
        return np.union1d(self._rows.codes[train], known)


def ready_for_folds(search: Search, rows: Rows) -> Rows:
    """Folds that we deal keep near copies together. A user's own splits are taken as they are."""
    deals = search.needs_sample and isinstance(_cv_of(search), Integral)
    return with_copies_found(rows) if deals else rows


def _cv_of(search: Search) -> Any:
    """Fixed splits mean nothing once more rows may come."""
    if search.partial and isinstance(search.cv, list):
        return USUAL_FOLDS
    return search.cv


def deal(codes: Integers, groups: Integers, n_folds: int, rng: np.random.Generator) -> list[Split]:
    """Deal whole groups to the folds like cards, one class after another.

    Unlike scikit-learn's stratified splitters, this takes classes with fewer groups than folds.
    """
    _, first_rows, groups = np.unique(groups, return_index=True, return_inverse=True)
    order = np.lexsort((rng.random(len(first_rows)), codes[first_rows]))
    folds = (order.argsort() % n_folds)[groups]
    return [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds)]
