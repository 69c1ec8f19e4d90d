"""Field data as an audit needs them: a few figures for every row, but only some of the rows."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Array, Floats, Integers, joined_rows, one_for_each_row, row_blocks, to_host
from ...estimators import FittedModel
from ...fitting import Subspaces
from ...labels import ColumnRanges, filled_labels, group_numbers, is_labelled
from ...novelty import Judged
from ...samples import (
    MOST_REPLICATES,
    Rows,
    fixed_random_keys,
    sample_size,
    stratified_sample,
    transformed,
    uniform_sample,
    with_copies_found,
)
from .._user_columns import example_of

# The field model has a subspace for each class to estimate, so it gets a larger sample than a fit.
_KEPT_ROWS = 50_000
# A labelled audit holds several classes × classes tables, which then take 0.8 GB each.
_MOST_CLASSES = 10_000


@dataclass(frozen=True, eq=False)
class Field:
    """`rows` are in the model's features, and `kept` has their numbers; the rest is for all rows.

    Attributes
    ----------
    uniform : ndarray
        Marks those of `rows` that form a fair sample; the others fill up rare classes.
    nearest : ndarray
        The class that distances are measured from. It is the predicted one, except in an ensemble,
        where it is that of the first member.
    labelled, codes : ndarray
        Which rows have a label; and its code, or -1 where the model has no such class.
    recognised, recognised_by_limits : ndarray
        Mark the rows that the model has learnt from, and those that its limits have. An adapted
        model may have had more than its limits.
    rejected : ndarray
        Marks the rows that fit no class.
    judged, p_values
        Each row's novelty. NaN if no rows were held out in training.
    surprise : ndarray
        Minus the log-probability of the predicted class, for a classifier's mistakes; else NaN.
    example, ranges
        A few rows, and the ranges of all, in the user's columns. None unless those hold numbers.
    """

    rows: Array
    kept: Integers
    uniform: Array
    predicted: Integers
    nearest: Integers
    groups: Integers
    labels: Array | None
    labelled: Array
    codes: Integers
    recognised: Array
    recognised_by_limits: Array
    rejected: Array
    judged: Judged
    p_values: Floats
    surprise: Floats
    example: Array | None
    ranges: ColumnRanges | None

    @classmethod
    def of(
        cls,
        fitted: FittedModel,
        blocks: Iterable[tuple[Any, slice]],
        n_rows: int,
        y: ArrayLike | None,
        groups: ArrayLike | None,
        keeps_all: bool,
    ) -> Self:
        """From blocks of the estimator's input, each with its place among all rows."""
        linear = fitted.linear
        detects = fitted.detects
        labels, labelled, codes = _coded(fitted, y, n_rows)
        if labels is not None and len(fitted.classes) > _MOST_CLASSES:
            raise ValueError(
                f"An audit with labels takes up to {_MOST_CLASSES:,} classes, and the model has "
                f"{len(fitted.classes):,}. Audit without labels, and count errors with score or "
                "predict."
            )
        units = group_numbers(groups, n_rows)
        random_keys = fixed_random_keys(n_rows)
        count = n_rows if keeps_all else sample_size(linear.model.n_features, _KEPT_ROWS)
        kept = stratified_sample(random_keys, codes, count)
        predicted, nearest, judged = np.empty((3, n_rows), np.intp)
        scores, p_values, surprise = np.full((3, n_rows), np.nan)
        recognised, by_limits = np.zeros((2, n_rows), dtype=bool)
        pieces = []
        example = None
        ranges = None
        for table, place in blocks:
            given = fitted.input_rows(table)
            rows = transformed(linear.settings.transformer, given)
            nearest[place] = linear.scorer.winners(rows)
            predicted[place] = fitted.decider.winners(rows) if fitted.members else nearest[place]
            recognised[place] = by_limits[place] = _are_known(linear, given)
            if fitted.reference is not linear:
                by_limits[place] = _are_known(fitted.reference, given)
            if fitted.has_honest_limits or detects:
                scores[place], judged[place] = fitted.novelty.judge(rows)
                p_values[place] = fitted.novelty.p_values(Judged(scores[place], judged[place]))
            if detects:
                predicted[place] = judged[place]
            elif labels is not None:
                wrong = np.flatnonzero(predicted[place] != codes[place])
                for part in row_blocks(len(wrong), max(rows.shape[1], len(linear.model.classes))):
                    logs = fitted.decider.log_probabilities(rows[wrong[part]])
                    surprise[place][wrong[part]] = -logs.max(axis=1)
            with suppress(TypeError, ValueError):  # A Pipeline may begin with text or categories.
                raw = fitted.given_rows(table) if fitted.earlier_steps else given
                # Rows that are known to be foreign would skew the way back through the steps.
                own = np.flatnonzero(~labelled[place] | (codes[place] >= 0))
                if example is None and own.size:
                    example = example_of(raw, own)
                ranges = (ranges or ColumnRanges.empty(0, raw.shape[1])).add(
                    raw, np.zeros(len(raw), np.intp)
                )
            pieces.append(rows if kept[place].all() else rows[kept[place]])
        rows = joined_rows(pieces)
        positions = np.flatnonzero(kept)
        if groups is None:
            kinds = np.where(labelled, codes, nearest)[kept]
            found = Rows(rows, fitted.classes, kinds, positions, n_rows)
            units[kept] = _samples_among(found, scores[kept] == np.inf)
        return cls(
            rows,
            positions,
            uniform_sample(random_keys, count)[kept],
            predicted,
            nearest,
            units,
            labels,
            labelled,
            codes,
            recognised,
            by_limits,
            p_values <= fitted.false_alarm,
            Judged(scores, judged),
            p_values,
            surprise,
            example,
            ranges,
        )


def _are_known(linear: Subspaces, given: Array) -> Array:
    if linear.fingerprints is None:
        return np.zeros(len(given), dtype=bool)
    return linear.fingerprints.matches(given)


def _samples_among(rows: Rows, is_blank: Array) -> Integers:
    """For each row, the position of the first of its near copies.

    Blank rows, and a long run of equal ones, are no replicates but the work of a failed instrument.
    """
    sets = with_copies_found(rows).units
    _, first, sizes = np.unique(sets, return_index=True, return_counts=True)
    is_fault = is_blank | (sizes[sets] > MOST_REPLICATES)
    return np.where(is_fault, rows.positions, rows.positions[first][sets])


def _coded(
    fitted: FittedModel, y: ArrayLike | None, n_rows: int
) -> tuple[Array | None, Array, Integers]:
    """The labels, if there are any; which rows have one; and their codes."""
    if y is None or not (labelled := is_labelled(to_host(y))).any():
        return None, np.zeros(n_rows, dtype=bool), np.full(n_rows, -1)
    labels = one_for_each_row(filled_labels(to_host(y), labelled), n_rows, "y")
    codes = fitted.codes_of(labels)
    if not labelled.all():
        labels = np.where(labelled, labels.astype(object), np.array(None))
    return labels, labelled, np.where(labelled, codes, -1)


@dataclass(frozen=True, eq=False)
class ListedRows:
    """Some rows, worst first. A figure that is not known is NaN.

    Attributes
    ----------
    positions : ndarray
    labels : ndarray or None
    predicted : ndarray
    probabilities, p_values : ndarray
        Of the predicted class, and of novelty.
    rejected : ndarray
    """

    positions: Integers
    labels: Array | None
    predicted: Array
    probabilities: Floats
    p_values: Floats
    rejected: Array

    @classmethod
    def of(cls, data: Field, classes: Array, marked: Array, badness: Floats) -> Self:
        positions = np.flatnonzero(marked)
        positions = positions[np.argsort(-badness[positions], kind="stable")]
        return cls(
            positions,
            None if data.labels is None else data.labels[positions],
            classes[data.predicted[positions]],
            np.exp(-data.surprise[positions]),
            data.p_values[positions],
            data.rejected[positions],
        )


def mistakes(data: Field, classes: Array, detects: bool) -> ListedRows:
    """A classifier's surest mistakes come first. A detector's are its false verdicts too."""
    wrong = data.labelled & (data.predicted != data.codes)
    if not detects:
        return ListedRows.of(data, classes, wrong, -data.surprise)
    wrong = data.labelled & np.where(data.codes < 0, ~data.rejected, data.rejected | wrong)
    # A foreign row that passes is worse than a row of its own that does not.
    badness = np.where(data.codes < 0, data.p_values, -data.p_values)
    return ListedRows.of(data, classes, wrong, badness)


def strangers(data: Field, classes: Array) -> ListedRows:
    return ListedRows.of(data, classes, data.rejected, data.judged.scores)
