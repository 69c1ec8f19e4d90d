"""`screen`: survey the rows, measure each out of fold, and list the doubtful ones."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_array

from ...arrays import (
    Array,
    Floats,
    Integers,
    checked_table,
    in_memory,
    one_for_each_row,
    require_finite_rows,
    to_host,
)
from ...estimators import SubspaceClassifier
from ...fitting import LEAST_ROBUST_SAMPLES, SUSPECT_SCORE
from ...labels import ColumnRanges, encode_labels, filled_labels, group_numbers, is_labelled
from ...naming import Naming
from ...novelty import outlier_limit
from ...pages import method_of
from .._rates import Rate, chance_accuracy, is_like_guessing
from ._record import Screening
from ._rounds import measure_all, wrong_label_probabilities
from ._survey import Scan, Survey, surveyed


def screen(
    X: ArrayLike, y: ArrayLike | None = None, *, groups: ArrayLike | None = None
) -> Screening:
    """Find outliers, likely wrong labels, duplicates and unfit columns, before a fit.

    Every row is judged by a model that has not learnt from it. No data are changed.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
    y : array-like of shape (n_samples,), optional
        Without it, all rows are taken as one class. None, NaN or "" marks a row without a label.
    groups : array-like of shape (n_samples,), optional
        Rows of one group, such as replicates, are held out together.

    Returns
    -------
    record with `outliers`, `suspect_labels`, `better_labels`, `duplicates` and more

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> y[3] = 4
    >>> found = screen(X[:500], y[:500])
    >>> int(found.suspect_labels[0]), int(found.better_labels[0])
    (3, 3)
    """
    X, y, groups = in_memory(X, y, groups)
    rows = checked_table(check_array, to_host(X))
    require_finite_rows(rows)
    whole = [(rows, slice(0, len(rows)))]
    found = screen_blocks(SubspaceClassifier(), lambda: whole, len(rows), y, groups)
    return replace(found, _naming=Naming.of(X))


def screen_blocks(
    classifier: Any, blocks: Scan, n_rows: int, y: ArrayLike | None, groups: ArrayLike | None
) -> Screening:
    """Screen for a classifier that has yet to be fitted. The blocks are read once or twice."""
    classes, codes = _coded(y, n_rows)
    given = None if groups is None else group_numbers(groups, n_rows)
    survey = surveyed(blocks, codes, len(classes), given)
    n_samples = survey.units.max() + 1
    if n_samples < LEAST_ROBUST_SAMPLES:
        raise ValueError(
            f"Screening needs at least {LEAST_ROBUST_SAMPLES} independent samples to show "
            f"what is usual, and there are {n_samples}; copies and replicates count once."
        )
    sizes = pd.Series(survey.units).groupby(codes).nunique().drop(-1, errors="ignore").to_numpy()
    found, deviations = measure_all(classifier, blocks, survey, codes, sizes > 1)
    outlying = deviations > outlier_limit(n_rows)
    outliers = _worst_first(outlying, deviations)

    wrong = np.zeros(n_rows)
    accuracy = None
    chance = None
    n_learnt = int(np.count_nonzero(sizes > 1))
    if n_learnt > 1:
        wrong = wrong_label_probabilities(found, n_learnt)
        judged = ~np.isnan(wrong) & ~outlying
        sides = codes[judged], found.predicted[judged]
        accuracy = Rate.of(sides[0] == sides[1], survey.units[judged])
        chance = chance_accuracy(*(np.bincount(side, minlength=len(classes)) for side in sides))
        # Where the labels cannot be told from guesses, no row shows that its own is wrong.
        if accuracy is None or is_like_guessing(accuracy, chance):
            wrong[:] = 0
        # A lone label on a row that is ordinary for another class is most likely misspelt.
        wrong[(codes >= 0) & (sizes[codes] == 1) & (deviations < SUSPECT_SCORE)] = 1
    suspected = (wrong > 0.5) & ~outlying & (found.predicted != codes)
    # Probabilities reach 1 long before scores stop telling the rows apart.
    suspects = _worst_first(suspected, -found.true_gaps)
    return Screening(
        n_rows=n_rows,
        outliers=outliers,
        outlier_deviations=deviations[outliers],
        suspect_labels=suspects,
        better_labels=classes[found.predicted[suspects]],
        suspect_probabilities=wrong[suspects],
        duplicates=tuple(one for one in survey.duplicates if not outlying[one.rows].all()),
        replicate_run=survey.replicate_run,
        dead_features=survey.ranges.dead(),
        giveaway_features=_giveaways(survey, suspected | outlying),
        lone_classes=tuple(classes[sizes == 1].tolist()),
        accuracy=accuracy,
        chance_accuracy=chance,
        _codes=codes,
        _classes=classes,
        _deviations=deviations,
        _n_sampled=len(survey.sample),
        _n_features=survey.sample.X.shape[1],
        _method=method_of(classifier, labels=bool(len(classes)), groups=groups is not None),
    )


def _coded(y: ArrayLike | None, n_rows: int) -> tuple[Array, Integers]:
    """The classes, and each row's position among them; -1 for a row without a label."""
    codes = np.full(n_rows, -1)
    if y is None or not (labelled := is_labelled(to_host(y))).any():
        return np.empty(0, dtype=object), codes
    labels = one_for_each_row(filled_labels(to_host(y), labelled), n_rows, "y")
    classes, codes[labelled] = encode_labels(labels[labelled])
    return classes, codes


def _giveaways(survey: Survey, listed: Array) -> Integers:
    """One wrong label hides such a column, so the sample is tried without the listed rows too."""
    sample = survey.sample
    codes = np.where(listed[sample.positions], -1, sample.codes)
    ranges = ColumnRanges.empty(len(sample.classes), sample.X.shape[1]).add(sample.X, codes)
    return np.union1d(survey.ranges.giveaways(), ranges.giveaways())


def _worst_first(marked: Array, badness: Floats) -> Integers:
    positions = np.flatnonzero(marked)
    return positions[np.argsort(-badness[positions], kind="stable")]
