"""The columns that `anglewise predict` gives for each row."""

import csv
import io
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Array, Floats, row_blocks
from ..estimators import SubspaceNoveltyDetector, check_arguments
from ..fitting import Novelty, class_sets, surprise_limits
from ._baseline import has_honest_baseline, honest_held_out
from ._pipelines import final_step, model_rows

# A rate that would take over this many times the held-out samples is refused, not only warned of.
_FURTHEST_REACH = 5


class Figures(NamedTuple):
    """Logarithms: of each class's probability, of the figure shown for it, and of novelty's p."""

    log_probabilities: Floats
    shown: Floats
    log_p_values: Floats


class Predictor:
    """Gives the likeliest classes of rows and, at a false-alarm rate, whether they fit none."""

    def __init__(
        self, estimator: Any, top: int, false_alarm: float | None, set_error: float | None
    ) -> None:
        last = final_step(estimator)
        self._estimator, self._last = estimator, last
        self.detects = isinstance(last, SubspaceNoveltyDetector)
        self.n_classes = len(last.classes_)
        self._top = min(top, len(last.classes_))
        self._rate = last.false_alarm if self.detects and false_alarm is None else false_alarm
        if self._rate is not None:
            check_arguments({"false_alarm": self._rate})
            if not has_honest_baseline(estimator):
                raise ValueError("--reject needs a model that was fitted with calibrate=True.")
            _check_rate(last._fit.novelty, self._rate)
        pair = ["predicted", "p_value" if self.detects else "probability"]
        self.names = [f"{n}_{k + 1}" if k else n for k in range(self._top) for n in pair]
        if self._rate is not None:
            self.names += ["rejected"] if self.detects else ["rejected", "p_value"]
        self._set_limits = None
        if set_error is not None:
            if self.detects:
                raise ValueError("--set-error takes a classifier, and this model is a detector.")
            if not 0 < set_error < 1:
                raise ValueError(f"--set-error takes a share, such as 0.05, not {set_error:g}.")
            self._set_limits = surprise_limits(honest_held_out(estimator), set_error)
            self.names += ["set", "set_size"]

    def __call__(self, X: Any) -> list[tuple[object, ...]]:
        return [line for _, figures in self.figures(X) for line in self.lines(figures)]

    def figures(self, X: Any) -> Iterator[tuple[slice, Figures]]:
        """Blocks of the rows, and their figures."""
        rows = model_rows(self._estimator, X)
        # Each row has a figure for each class, so with many classes few rows are taken at a time.
        for block in row_blocks(len(rows), len(self._last.classes_), 2**23):
            yield block, self._figures(rows[block])

    def lines(self, figures: Figures) -> list[tuple[object, ...]]:
        order, classes = -figures.log_probabilities, self._last.classes_
        best = order.argmin(axis=1)[:, None] if self._top == 1 else order.argsort(1, kind="stable")
        columns = []
        for place, codes in enumerate(best.T[: self._top]):
            logs = figures.shown[np.arange(len(codes)), codes]
            # Replicates that were judged against different classes have one p-value all the same.
            values = np.exp(figures.log_p_values if self.detects and not place else logs)
            columns += [classes[codes].tolist(), [float(f"{value:.6g}") for value in values]]
        if self._rate is not None:
            columns.append((figures.log_p_values <= np.log(self._rate)).tolist())
            columns += [] if self.detects else [np.exp(figures.log_p_values).round(6).tolist()]
        if self._set_limits is not None:
            sets = class_sets(figures.log_probabilities, self._set_limits)
            members = map(np.flatnonzero, sets)
            likeliest_first = (
                codes[np.argsort(row[codes], kind="stable")]
                for codes, row in zip(members, order, strict=True)
            )
            columns.append([_joined(classes[codes].tolist()) for codes in likeliest_first])
            columns.append(sets.sum(axis=1).tolist())
        return list(zip(*columns, strict=True))

    def _figures(self, rows: Array) -> Figures:
        fit = self._last._fit
        logs = fit.decider.log_probabilities(rows)
        if self._rate is None:
            return Figures(logs, logs, np.zeros(len(rows)))
        judged, shown = fit.novelty.judge(rows), logs
        if self.detects:
            # A detector names first the class that it has judged the row against.
            logs = np.where(np.arange(self.n_classes) == judged.codes[:, None], 0, logs - 1)
            shown = np.log(fit.novelty.class_p_values(rows)) if self._top > 1 else logs
        return Figures(logs, shown, np.log(fit.novelty.p_values(judged)))


def _joined(labels: list[object]) -> str:
    """Labels in one cell, parted by bars. One that holds a bar or a quote is quoted, as in CSV."""
    text = io.StringIO()
    csv.writer(text, delimiter="|", lineterminator="\n").writerow(labels)
    return text.getvalue()[:-1]


def _check_rate(novelty: Novelty, rate: float) -> None:
    if (caveat := novelty.caveat(rate)) is None:
        return
    if novelty.ranking.least_p_value > _FURTHEST_REACH * rate:
        raise ValueError(caveat)
    warnings.warn(caveat, stacklevel=2)
