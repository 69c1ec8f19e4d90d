"""The columns that `anglewise predict` gives for each row."""

import csv
import io
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Array, Floats, row_blocks
from ..estimators import SubspaceNoveltyDetector, check_arguments
from ..fitting import Fit, class_sets, samples_needed, surprise_limit
from ._baseline import has_honest_baseline, honest_held_out
from ._pipelines import final_step, model_rows

# A fitted curve is trusted for a rate that would take up to this many times the held-out samples.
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
            _check_rate(last._fit, self._rate)
        pair = ["predicted", "p_value" if self.detects else "probability"]
        self.names = [f"{n}_{k + 1}" if k else n for k in range(self._top) for n in pair]
        if self._rate is not None:
            self.names += ["rejected"] if self.detects else ["rejected", "p_value"]
        self._set_limit = None
        if set_error is not None:
            if self.detects:
                raise ValueError("--set-error takes a classifier, and this model is a detector.")
            if not 0 < set_error < 1:
                raise ValueError(f"--set-error takes a share, such as 0.05, not {set_error:g}.")
            self._set_limit = surprise_limit(honest_held_out(estimator), set_error)
            last._fit.warn_of_small_classes(set_error, "missed")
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
            # A detector's best class has the row's one p-value, and each other its own test's.
            has_own = self.detects and not place and not self._last._tests_each_class
            values = np.exp(figures.log_p_values if has_own else logs)
            columns += [classes[codes].tolist(), [float(f"{value:.6g}") for value in values]]
        if self._rate is not None:
            columns.append((figures.log_p_values <= np.log(self._rate)).tolist())
            columns += [] if self.detects else [np.exp(figures.log_p_values).round(6).tolist()]
        if self._set_limit is not None:
            sets = class_sets(figures.log_probabilities, self._set_limit)
            members = map(np.flatnonzero, sets)
            likeliest_first = (
                codes[np.argsort(row[codes], kind="stable")]
                for codes, row in zip(members, order, strict=True)
            )
            columns.append([_joined(classes[codes].tolist()) for codes in likeliest_first])
            columns.append(sets.sum(axis=1).tolist())
        return list(zip(*columns, strict=True))

    @np.errstate(divide="ignore")
    def _figures(self, rows: Array) -> Figures:
        fit, last = self._last._fit, self._last
        p_values = np.ones(len(rows)) if self._rate is None else last._novelty_p_values(rows)
        shown = logs = fit.decider.log_probabilities(rows)
        if self.detects and (self._top > 1 or last._tests_each_class):
            tests = fit.class_tests(self._rate or last.false_alarm)
            shown = np.log(tests.p_values(rows))
            logs = -np.log(tests.limits.ratios(rows)) if last._tests_each_class else logs
        return Figures(logs, shown, np.log(p_values))


def _joined(labels: list[object]) -> str:
    """Labels in one cell, parted by bars. One that holds a bar or a quote is quoted, as in CSV."""
    text = io.StringIO()
    csv.writer(text, delimiter="|", lineterminator="\n").writerow(labels)
    return text.getvalue()[:-1]


def _check_rate(fit: Fit, rate: float) -> None:
    """Say where the held-out rows cannot show this false-alarm rate; refuse it if far from it."""
    needed, n_groups = samples_needed(rate), fit.novelty.n_groups
    if needed > _FURTHEST_REACH * n_groups:
        raise ValueError(
            f"A false-alarm rate of {rate:g} needs at least {needed:,} held-out samples, and "
            f"there are {n_groups:,}; replicates count once. The lowest rate that these support "
            f"is {1 / (n_groups + 1):.3g}."
        )
    if caveat := fit.novelty.caveat(rate):
        warnings.warn(caveat, stacklevel=2)
    fit.warn_of_small_classes(rate, "rejected")
