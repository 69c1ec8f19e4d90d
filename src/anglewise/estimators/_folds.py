"""The one cross-validation routine behind every out-of-fold figure."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy.typing import ArrayLike
from sklearn.model_selection import check_cv

from .._arrays import Array, Integers
from ..model._labels import class_members

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Fold:
    """One split of the rows. Classes that have no training rows in it are left out.

    Attributes
    ----------
    X : ndarray of shape (n_samples, n_features)
    present : ndarray
        The codes of the classes that have training rows.
    members : list of ndarray
        The training rows of each of those.
    held : ndarray
        The held-out rows.
    truth : ndarray
        The class of each held-out row, as a position in `present`.
    """

    X: Array
    present: Integers
    members: list[Integers]
    held: Integers
    truth: Integers


def group_codes(groups: ArrayLike | None, n_rows: int) -> Integers:
    """A number for each row's group. Without groups, each row is one."""
    if groups is None:
        return np.arange(n_rows)
    labels = np.asarray(groups)
    if labels.shape not in ((n_rows,), (n_rows, 1)):
        raise ValueError(
            f"X has {n_rows} rows, so groups must have shape ({n_rows},), not {labels.shape}."
        )
    codes = pd.factorize(labels.ravel())[0]
    if (codes < 0).any():
        raise ValueError(f"groups has no value at row {np.argmin(codes)} (counting from 0).")
    return codes


class CrossValidator:
    """Runs a function on folds that keep groups whole.

    With a number for `cv`, each run deals new folds. The figures reported for the chosen settings
    then do not come from the very folds that favoured them.
    """

    def __init__(
        self,
        X: Array,
        codes: Integers,
        groups: Integers | None,
        cv: Any,
        rng: np.random.Generator,
        n_jobs: int | None,
    ) -> None:
        self._X, self._codes, self._groups = X, codes, groups
        self._cv, self._rng, self._n_jobs = cv, rng, n_jobs
        self.n_rows = len(X)
        self._first = self._splits()

    def __bool__(self) -> bool:
        """Whether any row can be held out."""
        return bool(self._first)

    def run(
        self, evaluate: Callable[[Fold], Result], max_rows: int, min_rows: int = 0
    ) -> list[Result]:
        """Evaluate folds until `max_rows` rows have been held out, or all folds are done.

        Large data thereby cost one fold, which still trains on all its rows. Data with fewer than
        `min_rows` rows are dealt again, up to three times in all.
        """
        splits = self._first
        if isinstance(self._cv, Integral):
            deals = np.clip(-(-min_rows // len(self._X)), 1, 3)
            splits = [split for _ in range(deals) for split in self._splits()] or splits
        chosen = []
        for train, held in splits:
            if max_rows > 0:
                chosen.append((train, held[:max_rows]))
            max_rows -= len(held)
        tasks = (delayed(evaluate)(self._fold(*split)) for split in chosen)
        return Parallel(self._n_jobs, prefer="threads")(tasks)

    def _splits(self) -> list[tuple[Integers, Integers]]:
        """Training rows, and in random order those held-out rows whose class is among them."""
        X, codes, groups = self._X, self._codes, self._groups
        if isinstance(self._cv, Integral):
            splits = _deal(codes, group_codes(groups, len(X)), int(self._cv), self._rng)
        else:
            splits = check_cv(self._cv, codes, classifier=True).split(X, codes, groups)
        usable = []
        for train, held in splits:
            if groups is not None and np.isin(groups[held], groups[train]).any():
                raise ValueError(
                    "cv puts rows of one group on both sides of a split. "
                    "Give a number of folds, or a splitter such as StratifiedGroupKFold."
                )
            known = np.unique(codes[train])
            scorable = np.asarray(held)[np.isin(codes[held], known)]
            if len(known) > 1 and len(scorable):
                usable.append((np.asarray(train), self._rng.permutation(scorable)))
        return usable

    def _fold(self, train: Integers, held: Integers) -> Fold:
        present, positions = np.unique(self._codes[train], return_inverse=True)
        members = [train[rows] for rows in class_members(positions, len(present))]
        return Fold(self._X, present, members, held, np.searchsorted(present, self._codes[held]))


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
