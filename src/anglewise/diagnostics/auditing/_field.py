"""Field data as an audit needs them: a few figures for every row, but only some of the rows."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Array, Floats, Integers, joined_rows, row_blocks
from ...estimators import FittedModel
from ...fitting import Subspaces
from ...labels import ColumnRanges, group_numbers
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
from .._rates import coded_labels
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
        labels, labelled, codes = coded_labels(fitted, y, n_rows)
        if labels is not None and len(fitted.classes) > _MOST_CLASSES:
            raise ValueError(
                f"An audit with labels takes up to {_MOST_CLASSES:,} classes, and the model has "
                f"{len(fitted.classes):,}. Audit without labels, and count errors with score or "
                "predict."
            )
        random_keys = fixed_random_keys(n_rows)
        count = n_rows if keeps_all else sample_size(fitted.linear.model.n_features, _KEPT_ROWS)
        kept = stratified_sample(random_keys, codes, count)
        parts = []
        pieces = []
        columns = _ColumnSurvey()
        for table, place in blocks:
            given = fitted.input_rows(table)
            rows = transformed(fitted.linear.settings.transformer, given)
            truth = None if labels is None else codes[place]
            parts.append(_figures_of(fitted, given, rows, fitted.observed_shares(table), truth))
            pieces.append(rows if kept[place].all() else rows[kept[place]])
            with suppress(TypeError, ValueError):  # A Pipeline may begin with text or categories.
                raw = fitted.given_rows(table) if fitted.earlier_steps else given
                columns.add(raw, is_foreign=labelled[place] & (codes[place] < 0))
        figures = _Figures(*map(np.concatenate, zip(*parts, strict=True)))

        rows = joined_rows(pieces)
        positions = np.flatnonzero(kept)
        units = group_numbers(groups, n_rows)
        if groups is None:
            kinds = np.where(labelled, codes, figures.nearest)[kept]
            found = Rows(rows, fitted.classes, kinds, positions, n_rows)
            units[kept] = _samples_among(found, figures.scores[kept] == np.inf)
        return cls(
            rows=rows,
            kept=positions,
            uniform=uniform_sample(random_keys, count)[kept],
            predicted=figures.predicted,
            nearest=figures.nearest,
            groups=units,
            labels=labels,
            labelled=labelled,
            codes=codes,
            recognised=figures.recognised,
            recognised_by_limits=figures.recognised_by_limits,
            rejected=figures.p_values <= fitted.false_alarm,
            judged=Judged(figures.scores, figures.judged),
            p_values=figures.p_values,
            surprise=figures.surprise,
            example=columns.example,
            ranges=columns.ranges,
        )

    @property
    def is_foreign(self) -> Array:
        return self.labelled & (self.codes < 0)

    def wrong(self, counting_rejections: bool) -> Array:
        """Marks the labelled rows with a wrong answer. A foreign one is right if it is rejected.

        With `counting_rejections`, as for a detector, to reject a row of its own is wrong too.
        """
        of_own = self.predicted != self.codes
        if counting_rejections:
            of_own |= self.rejected
        return self.labelled & np.where(self.codes < 0, ~self.rejected, of_own)


class _Figures(NamedTuple):
    """Those of `Field`, for one block of rows."""

    predicted: Integers
    nearest: Integers
    recognised: Array
    recognised_by_limits: Array
    scores: Floats
    judged: Integers
    p_values: Floats
    surprise: Floats


def _figures_of(
    fitted: FittedModel, given: Array, rows: Array, observed: Floats | None, codes: Integers | None
) -> _Figures:
    """`given` are the rows before the model's own steps, and `codes` those of their labels."""
    nearest = fitted.linear.scorer.winners(rows)
    predicted = fitted.decider.winners(rows) if fitted.members else nearest
    recognised = by_limits = _are_known(fitted.linear, given)
    if fitted.reference is not fitted.linear:
        by_limits = _are_known(fitted.reference, given)

    scores, p_values, surprise = np.full((3, len(rows)), np.nan)
    judged = nearest
    if fitted.has_honest_limits or fitted.detects:
        scores, judged = fitted.novelty.judge(rows, observed)
        p_values = fitted.novelty.p_values(Judged(scores, judged))
    if fitted.detects:
        predicted = judged
    elif codes is not None:
        wrong = np.flatnonzero(predicted != codes)
        for part in row_blocks(len(wrong), max(rows.shape[1], len(fitted.classes))):
            surprise[wrong[part]] = -fitted.decider.log_probabilities(rows[wrong[part]]).max(axis=1)
    return _Figures(predicted, nearest, recognised, by_limits, scores, judged, p_values, surprise)


class _ColumnSurvey:
    """A few rows, and the ranges of all, in the user's columns."""

    example: Array | None = None
    ranges: ColumnRanges | None = None

    def add(self, rows: Array, is_foreign: Array) -> None:
        # Rows that are known to be foreign would skew the way back through the steps.
        if self.example is None and not is_foreign.all():
            self.example = example_of(rows, np.flatnonzero(~is_foreign))
        if self.ranges is None:
            self.ranges = ColumnRanges.empty(0, rows.shape[1])
        self.ranges.add(rows, np.zeros(len(rows), np.intp))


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
    wrong = data.wrong(detects)
    if not detects:
        return ListedRows.of(data, classes, wrong, -data.surprise)
    # A foreign row that passes is worse than a row of its own that does not.
    badness = np.where(data.codes < 0, data.p_values, -data.p_values)
    return ListedRows.of(data, classes, wrong, badness)


def strangers(data: Field, classes: Array) -> ListedRows:
    return ListedRows.of(data, classes, data.rejected, data.judged.scores)
