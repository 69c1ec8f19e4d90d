"""The columns that `anglewise predict` gives for each row, or for each sample's replicates."""

import csv
import io
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, Floats, Integers, row_blocks
from ..estimators import FittedModel, check_arguments
from ..novelty import SCORED_CELLS, class_sets, surprise_limits

# A rate that would take over this many times the held-out samples is refused, not only warned of.
_FURTHEST_REACH = 5
GROUP_COLUMNS = ("n_rows", "n_agreeing")


class Figures(NamedTuple):
    """Logarithms: of each class's probability, of the figure shown for it, and of novelty's p.

    `is_outlier` marks the rows that are too far out to be averaged with replicates.
    """

    log_probabilities: Floats
    shown: Floats
    log_p_values: Floats
    is_outlier: Array


class Predictions(NamedTuple):
    """Lines of cells, and how many of them fit no class."""

    lines: list[tuple[object, ...]]
    n_rejected: int


class Predictor:
    """Gives the likeliest classes of rows and, if it `rejects`, whether they fit none.

    The columns of rejection come last. Only at a `false_alarm` rate of the caller's own, and for a
    detector, do they follow the classes.
    """

    def __init__(
        self,
        fitted: FittedModel,
        top: int,
        rejects: bool,
        false_alarm: float | None,
        set_error: float | None,
    ) -> None:
        self.fitted = fitted
        self.detects = fitted.detects
        self.n_classes = len(fitted.classes)
        self._top = min(top, self.n_classes)
        self.false_alarm = _rate_of(fitted, rejects, false_alarm)
        pair = ["predicted", "p_value" if self.detects else "probability"]
        self._first_names = [f"{n}_{k + 1}" if k else n for k in range(self._top) for n in pair]
        self._last_names: list[str] = []
        if self.false_alarm is not None:
            names = ["rejected"] if self.detects else ["rejected", "p_value"]
            is_last = false_alarm is None and not self.detects
            (self._last_names if is_last else self._first_names).extend(names)
        self._set_limits = None
        if set_error is not None:
            if self.detects:
                raise ValueError("--set-error takes a classifier, and this model is a detector.")
            if not 0 < set_error < 1:
                raise ValueError(f"--set-error takes a share, such as 0.05, not {set_error:g}.")
            self._set_limits = surprise_limits(fitted.held_out, set_error)
            self._first_names += ["set", "set_size"]

    def names(self, further: Sequence[str] = ()) -> list[str]:
        """The header, with the names of any `further` columns that `lines` will be given."""
        return [*self._first_names, *further, *self._last_names]

    def __call__(self, X: Any) -> Predictions:
        parts = [self.lines(figures) for _, figures in self.figures(X)]
        lines = [line for part in parts for line in part.lines]
        return Predictions(lines, sum(part.n_rejected for part in parts))

    def figures(self, X: Any) -> Iterator[tuple[slice, Figures]]:
        """Blocks of the rows, and their figures."""
        rows = self.fitted.model_rows(X)
        observed = self.fitted.observed_shares(X)
        evidence = self.fitted.measured_evidence(X)
        # Each row has a figure for each class, so with many classes few rows are taken at a time.
        for block in row_blocks(len(rows), self.n_classes, SCORED_CELLS):
            shares = (None if one is None else one[block] for one in (observed, evidence))
            yield block, self._figures(rows[block], *shares)

    def lines(self, figures: Figures, further: Sequence[list[Any]] = ()) -> Predictions:
        order = -figures.log_probabilities
        classes = self.fitted.classes
        best = order.argmin(axis=1)[:, None] if self._top == 1 else order.argsort(1, kind="stable")
        columns = []
        for place, codes in enumerate(best.T[: self._top]):
            logs = figures.shown[np.arange(len(codes)), codes]
            # Replicates that were judged against different classes have one p-value all the same.
            values = np.exp(figures.log_p_values if self.detects and not place else logs)
            columns += [classes[codes].tolist(), [float(f"{value:.6g}") for value in values]]
        last: list[list[Any]] = []
        n_rejected = 0
        if self.false_alarm is not None:
            rejected = figures.log_p_values <= np.log(self.false_alarm)
            n_rejected = int(rejected.sum())
            rejection = [rejected.tolist()]
            if self._last_names and not self.fitted.can_reject:
                # Nobody has asked for this column, and False would pass for a finding.
                rejection = [[""] * len(rejected)]
            if not self.detects:
                rejection.append(np.exp(figures.log_p_values).round(6).tolist())
            (last if self._last_names else columns).extend(rejection)
        if self._set_limits is not None:
            sets = class_sets(figures.log_probabilities, self._set_limits)
            members = map(np.flatnonzero, sets)
            likeliest_first = (
                codes[np.argsort(row[codes], kind="stable")]
                for codes, row in zip(members, order, strict=True)
            )
            columns.append([_joined(classes[codes].tolist()) for codes in likeliest_first])
            columns.append(sets.sum(axis=1).tolist())
        return Predictions(list(zip(*columns, *further, *last, strict=True)), n_rejected)

    def _figures(self, rows: Array, observed: Floats | None, evidence: Floats | None) -> Figures:
        fitted = self.fitted
        decider = fitted.decider.scaled(evidence)
        if self._top > 1 or self._set_limits is not None or self.detects:
            logs = decider.log_probabilities(rows)
        else:
            # This is quicker for float32, and only the order of unlikely classes is lost.
            with np.errstate(divide="ignore"):
                logs = np.log(decider.probabilities(rows))
        if self.false_alarm is None:
            return Figures(logs, logs, np.zeros(len(rows)), np.zeros(len(rows), dtype=bool))
        judged = fitted.novelty.judge(rows, observed)
        shown = logs
        if self.detects:
            # A detector names first the class that it has judged the row against.
            logs = np.where(np.arange(self.n_classes) == judged.codes[:, None], 0, logs - 1)
            shown = np.log(fitted.novelty.class_p_values(rows, observed)) if self._top > 1 else logs
        is_outlier = fitted.novelty.are_outliers(judged.scores)
        return Figures(logs, shown, np.log(fitted.novelty.p_values(judged)), is_outlier)


def _joined(labels: list[object]) -> str:
    """Labels in one cell, parted by bars. One that holds a bar or a quote is quoted, as in CSV."""
    text = io.StringIO()
    csv.writer(text, delimiter="|", lineterminator="\n").writerow(labels)
    return text.getvalue()[:-1]


def _rate_of(fitted: FittedModel, rejects: bool, false_alarm: float | None) -> float | None:
    """The false-alarm rate to reject at; None if there is to be no rejection, or can be none."""
    if not rejects:
        if false_alarm is not None:
            raise ValueError("--no-reject does not go with --reject.")
        if fitted.detects:
            raise ValueError("--no-reject takes a classifier, and this model is a detector.")
        return None
    if false_alarm is None and not fitted.detects:
        if not fitted.can_reject:
            warnings.warn(fitted.why_it_cannot_reject, stacklevel=2)
        return fitted.false_alarm if fitted.has_honest_limits else None
    rate = fitted.false_alarm if false_alarm is None else false_alarm
    check_arguments({"false_alarm": rate})
    if not fitted.has_honest_limits:
        raise ValueError("--reject needs a model that was fitted with calibrate=True.")
    caveat = fitted.novelty.caveat(rate)
    if caveat is not None:
        if fitted.novelty.ranking.least_p_value > _FURTHEST_REACH * rate:
            raise ValueError(caveat)
        warnings.warn(caveat, stacklevel=2)
    return rate


class GroupPredictor:
    """Pools rows that may come in any order, and whose groups are numbered from 0.

    Replicates are not independent, so their evidence is averaged and not added up: probabilities
    by their mean, and p-values by their geometric mean. But an outlier's p-value stands.
    """

    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor
        self.names = predictor.names(GROUP_COLUMNS)
        # For each group and class: the sums of the probabilities, of the logarithms of the shown
        # figures, and of the rows' votes. And for each group, that of the p-values' logarithms.
        self._sums = np.zeros((0, 3, predictor.n_classes))
        self._log_p_values = np.zeros(0)
        self._of_outliers = np.zeros(0)

    def add(self, X: Any, groups: Integers) -> None:
        self._grow(groups.max() + 1)
        for block, figures in self._predictor.figures(X):
            np.add.at(self._sums[:, 0], groups[block], np.exp(figures.log_probabilities))
            np.add.at(self._sums[:, 1], groups[block], figures.shown)
            np.add.at(self._sums[:, 2], (groups[block], figures.log_probabilities.argmax(1)), 1)
            np.add.at(self._log_p_values, groups[block], figures.log_p_values)
            far = figures.is_outlier
            np.minimum.at(self._of_outliers, groups[block][far], figures.log_p_values[far])

    def lines(self, n_groups: int) -> Predictions:
        """Each has the number of the group's rows, and of those that have its class."""
        self._grow(n_groups)
        probabilities, shown, votes = self._sums[:n_groups].swapaxes(0, 1)
        sizes = votes.sum(axis=1).astype(int)
        with np.errstate(divide="ignore"):
            logs = np.log(probabilities / sizes.clip(1)[:, None])
        shown = shown / sizes.clip(1)[:, None] if self._predictor.detects else logs
        of_outliers = self._of_outliers[:n_groups]
        log_p_values = np.minimum(self._log_p_values[:n_groups] / sizes.clip(1), of_outliers)
        found = Figures(logs, shown, log_p_values, of_outliers < 0)
        agreeing = votes[np.arange(n_groups), logs.argmax(axis=1)].astype(int)
        lines, n_rejected = self._predictor.lines(found, [sizes.tolist(), agreeing.tolist()])
        # A group without a complete row has no answer.
        blank = tuple(0 if name in GROUP_COLUMNS else "" for name in self.names)
        lines = [line if size else blank for line, size in zip(lines, sizes, strict=True)]
        return Predictions(lines, n_rejected)

    def _grow(self, n_groups: int) -> None:
        if n_groups > len(self._sums):
            more = max(n_groups - len(self._sums), len(self._sums))
            self._sums = np.pad(self._sums, [(0, more), (0, 0), (0, 0)])
            self._log_p_values = np.pad(self._log_p_values, (0, more))
            self._of_outliers = np.pad(self._of_outliers, (0, more))
