"""How many labels does a target error need?"""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from numbers import Integral, Real
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import _safe_indexing, check_X_y

from ...arrays import Array, Floats, Integers, checked_table, in_memory, to_host
from ...estimators import (
    BaseSubspaceClassifier,
    NearestSubspaceClassifier,
    SubspaceClassifier,
    holes_of,
    ignores_labels,
    with_holes,
)
from ...fitting import Split
from ...labels import filled_labels, is_labelled, require_two_classes
from ...model import Seed
from ...pages import method_of
from ...samples import (
    Rows,
    fit_steps,
    for_fold,
    steps_of,
    takes_gaps,
    transformed,
    with_copies_found,
)
from ...text import with_progress
from ._criterion import Criterion, linear_model, try_splits
from ._forecast import HORIZON, Curves
from ._record import ClassGain, ClassNeed, Plan, Status

# A class needs so many samples for a curve of several sizes, and one to test on.
_LEAST_PILOT = 4
# So many sizes show the slope of the curve.
_N_SIZES = 5
# Each size is fitted so often, which leaves every sample out at least once.
_REPEATS = 6
# The paper's criterion is cheaper, and is tried so often at each size.
_CRITERION_RUNS = 20
# So many rows measure an error to within 1.4 points.
_MOST_TESTED = 5000
# A target that even the most hopeful curves miss at this multiple of the pilot is not reachable.
_FOREVER = 100
# A curve that falls faster than this power of the size may get to any target in the end.
_FLAT_SLOPE = 0.25
# This is added to both sides of a ratio of errors, which would otherwise swing on one row.
_ADDED_ERROR = 0.02


def plan_labels(
    X: ArrayLike,
    y: ArrayLike,
    *,
    target_error: float = 0.05,
    groups: ArrayLike | None = None,
    estimator: Any = None,
    probability: float = 0.9,
    n_jobs: int | None = -1,
    progress: bool = True,
    random_state: Seed = 0,
) -> Plan:
    """Estimate from a small pilot set how many labels a class a target error needs.

    The estimator is fitted afresh, with all its own choices, to 30 subsets of five sizes, and
    tested on the rest. A power law carries that curve on, to at most ten times the pilot.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
    y : array-like of shape (n_samples,)
        At least 4 samples of each class.
    target_error : float, default=0.05
    groups : array-like of shape (n_samples,), optional
        Rows of one group stay together, and the budget counts groups.
    estimator : classifier or Pipeline, optional
        Any that follows scikit-learn's contract; by default `SubspaceClassifier()`. X may hold
        NaN if this is a classifier of anglewise with an imputer in `transformer=` or before it.
    probability : float, default=0.9
        How often Theorem 2's conditions must hold, in the paper's criterion. That uses the
        estimator's rank if one is given, and otherwise cross-validates one.
    n_jobs : int, default=-1
        How many processes; by default one a core.
    progress : bool, default=True
        Whether to show a progress bar in a terminal or notebook.
    random_state : int, Generator, RandomState or None, default=0

    Returns
    -------
    record with `needs`, `labels_per_class`, `status`, `forecast(n)` and more

    Examples
    --------
    >>> from anglewise import NearestSubspaceClassifier, SubspaceModel
    >>> factors = np.random.default_rng(0).normal(size=(3, 30, 4))
    >>> X, y = SubspaceModel.from_factors(factors, 0.1).sample(60)
    >>> plan_labels(X, y, estimator=NearestSubspaceClassifier(4), n_jobs=1).status
    'reached'
    """
    for name, share in [("The target error", target_error), ("The probability", probability)]:
        if not (isinstance(share, Real) and 0 < share < 1):
            raise ValueError(f"{name} must be between 0 and 1, such as 0.05 for 5%, not {share!r}.")
    X, y, groups = in_memory(X, y, groups)
    sample = _pilot(X, y, groups, takes_gaps(estimator))
    pilot_size = int(sample.group_counts.min())
    rng = np.random.default_rng(random_state)
    largest = pilot_size - -(-pilot_size // _REPEATS)
    smallest = min(max(2, largest // 5), largest - 2)
    sizes = np.unique(np.geomspace(smallest, largest, _N_SIZES).round().astype(int))
    tested = np.sort(rng.permutation(len(sample))[:_MOST_TESTED])
    if estimator is None:
        estimator = SubspaceClassifier(calibrate=False)
    estimator = with_holes(estimator, holes_of(X), sample.X.shape[1])

    splits = [split for size in sizes for split in subsamples(sample, size, _REPEATS, tested, rng)]
    table = X.iloc[sample.positions] if hasattr(X, "iloc") else sample.X
    tasks = [delayed(_mistakes)(estimator, table, sample, split) for split in splits]
    prepared, rank = _for_criterion(estimator, table, sample)
    true = linear_model(prepared, rank)
    for size in sizes:
        runs = [next(subsamples(sample, size, 1, tested, rng)) for _ in range(_CRITERION_RUNS)]
        tasks.append(delayed(try_splits)(prepared, true, rank, runs))
    running = Parallel(n_jobs, return_as="generator")(tasks)
    results = list(with_progress(running, "Fitting subsets of the pilot", len(tasks), progress))

    wrong = _error_rates(splits, results, len(sizes), len(sample))[:, tested]
    curves = Curves.of(sizes, wrong, sample.units[tested], rng)
    budget = _budget(curves, target_error, pilot_size)
    return Plan(
        float(target_error),
        *budget,
        pilot_size,
        sizes,
        np.nanmean(wrong, axis=1),
        _gains(sample.classes, sample.codes[tested], wrong, curves, pilot_size),
        Criterion(rank, float(probability), sizes, *np.transpose(results[len(splits) :])),
        sample.group_codes is not None,
        curves,
        _needs(sample, budget[1:]),
        method_of(
            clone(estimator),
            target_error=float(target_error),
            probability=float(probability),
            groups=groups is not None,
            random_state=random_state,
        ),
    )


def _pilot(X: ArrayLike, y: ArrayLike, groups: ArrayLike | None, allow_nan: bool) -> Rows:
    labelled = is_labelled(to_host(y))
    rows, labels = checked_table(check_X_y, to_host(X), filled_labels(to_host(y), labelled))
    sample = Rows.of(rows, labels[labelled], groups, None, labelled, allow_nan=allow_nan)
    sample = with_copies_found(sample.only_labelled())
    require_two_classes(sample.classes, "a plan")
    counts = sample.group_counts
    if counts.min() < _LEAST_PILOT:
        unit = "rows" if sample.group_codes is None else "groups"
        raise ValueError(
            f"A plan needs at least {_LEAST_PILOT} labelled {unit} a class, and is better with 10. "
            f"Class {sample.classes.tolist()[counts.argmin()]!r} has {counts.min()}."
        )
    return sample


def _mistakes(estimator: Any, table: Any, sample: Rows, split: Split) -> Array:
    train, test = split
    labels = sample.labels
    groups = sample[train].group_codes
    with warnings.catch_warnings(action="ignore"):  # Small subsets are meant to be too small.
        fitted = fit_steps(
            for_fold(estimator), _safe_indexing(table, train), labels[train], groups=groups
        )
        if test.size:
            return fitted.predict(_safe_indexing(table, test)) != labels[test]
        return test


def _for_criterion(estimator: Any, table: Any, sample: Rows) -> tuple[Rows, int]:
    """The rows as a final subspace classifier would get them, and a rank for them."""
    *first, last = steps_of(clone(estimator))
    if not isinstance(last, BaseSubspaceClassifier):
        first = []
        last = NearestSubspaceClassifier()
    for step in first:
        table = step.fit_transform(table, sample.labels)
        sample = replace(sample, X=np.asarray(table))
    # A step that had seen every label would make the criterion too hopeful.
    inner = filter(None, steps_of(last.transformer))
    for step in takewhile(ignores_labels, inner):
        sample = replace(sample, X=transformed(fit_steps(step, sample.X, sample.labels), sample.X))
    if np.isnan(sample.X).any():
        raise ValueError(
            "X has NaN, and a plan needs those gaps filled. Fill them first, or plan for a "
            "classifier of anglewise with transformer=SubspaceImputer()."
        )
    rank = getattr(last, "rank", "auto")
    if isinstance(rank, Integral):
        return sample, max(int(rank), 1)
    chooser = NearestSubspaceClassifier(calibrate=False)
    return sample, max(chooser.fit(sample.X, sample.codes, sample.group_codes).rank_, 1)


def _error_rates(splits: list[Split], mistakes: list[Array], n_sizes: int, n_rows: int) -> Floats:
    """How often each row was wrong at each size; NaN where it was never tested."""
    wrong, tried = np.zeros((2, n_sizes, n_rows))
    for position, ((_, test), found) in enumerate(zip(splits, mistakes, strict=False)):
        wrong[position // _REPEATS, test] += found
        tried[position // _REPEATS, test] += 1
    if not tried.any(axis=1).all():
        raise ValueError("The groups span so many classes that none is left to test on.")
    return np.divide(wrong, tried, out=np.full_like(wrong, np.nan), where=tried > 0)


def _budget(
    curves: Curves, target: float, pilot_size: int
) -> tuple[Status, int | None, int | None, int | None]:
    counts = np.unique(np.geomspace(curves.sizes[0], HORIZON * pilot_size, 1000).round())
    needed, low, high = (
        int(counts[enough.argmax()]) if enough.any() else None
        for enough in curves.quantiles(counts) <= target
    )
    if needed is not None:
        enough = high is not None and high <= pilot_size
        return "reached" if enough else "forecast", needed, low, high
    hopeless = curves.quantiles(np.array([_FOREVER * pilot_size]))[1, 0] > target
    flat = np.median(curves.slopes) < _FLAT_SLOPE
    return "not reachable" if hopeless and flat else "too far to forecast", None, low, high


def _needs(sample: Rows, goals: tuple[int | None, ...]) -> tuple[ClassNeed, ...]:
    order = np.argsort(sample.group_counts, kind="stable")
    labels = sample.classes[order].tolist()
    counts = sample.group_counts[order].tolist()
    return tuple(
        ClassNeed(label, has, *(None if goal is None else max(goal - has, 0) for goal in goals))
        for label, has in zip(labels, counts, strict=True)
    )


def _gains(
    classes: Array, codes: Integers, wrong: Floats, curves: Curves, pilot_size: int
) -> tuple[ClassGain, ...]:
    def by_class(rows: Floats) -> Floats:
        sums = np.bincount(codes, np.nansum(rows, axis=0), len(classes))
        return sums / np.bincount(codes, (~np.isnan(rows)).sum(axis=0), len(classes)).clip(1)

    early = by_class(wrong[:-2])
    late = by_class(wrong[-2:])
    now, doubled = curves.quantiles(np.array([pilot_size, 2 * pilot_size]))[0]
    errors = np.minimum(late * now / max(np.nanmean(wrong[-2:]), now), 1)
    # A class whose error has not been falling will gain less than the others.
    falls = (early + _ADDED_ERROR) / (late + _ADDED_ERROR)
    pace = falls * (late.mean() + _ADDED_ERROR) / (early.mean() + _ADDED_ERROR)
    gains = errors * (1 - (doubled / now) ** np.sqrt(pace))
    order = np.argsort(-gains, kind="stable")
    return tuple(
        map(ClassGain, classes[order].tolist(), errors[order].tolist(), gains[order].tolist())
    )


def subsamples(
    sample: Rows, size: int, repeats: int, tested: Integers, rng: np.random.Generator
) -> Iterator[Split]:
    """Training rows from `size` groups of each class, and those of `tested` in other groups.

    The repeats turn one random order of the groups, so every group is soon left out.
    """
    units = sample.units
    order = rng.permutation(units.max() + 1)
    places = []
    for rows in sample.members:
        place = np.unique(order[units[rows]], return_inverse=True)[1]
        places.append((rows, place, place.max() + 1))
    for repeat in range(repeats):
        train = np.concatenate(
            [rows[(place + repeat * n // repeats) % n < size] for rows, place, n in places]
        )
        yield train, tested[~np.isin(units[tested], units[train])]
