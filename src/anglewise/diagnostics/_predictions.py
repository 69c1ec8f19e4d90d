"""The columns that `anglewise predict` gives for each row."""

import warnings
from typing import Any

import numpy as np

from .._arrays import Array, row_blocks
from ..estimators import SubspaceNoveltyDetector, check_arguments
from ..fitting import Fit, samples_needed
from ._baseline import honest_held_out
from ._pipelines import final_step, model_rows

# A fitted curve is trusted for a rate that would take up to this many times the held-out samples.
_FURTHEST_REACH = 5
# A class with under this share of the mean number of samples is described worse than the others.
_SMALL_SHARE = 0.5


class Predictor:
    """Gives the likeliest classes of rows and, at a false-alarm rate, whether they fit none."""

    def __init__(self, estimator: Any, top: int, false_alarm: float | None) -> None:
        last = final_step(estimator)
        self._estimator, self._last = estimator, last
        self._detects = isinstance(last, SubspaceNoveltyDetector)
        self._top = min(top, len(last.classes_))
        self._rate = last.false_alarm if self._detects and false_alarm is None else false_alarm
        if self._rate is not None:
            check_arguments({"false_alarm": self._rate})
            if honest_held_out(estimator) is None:
                raise ValueError("--reject needs a model that was fitted with calibrate=True.")
            _check_rate(last._fit, self._rate)
        pair = ["predicted", "p_value" if self._detects else "probability"]
        self.names = [f"{n}_{k + 1}" if k else n for k in range(self._top) for n in pair]
        if self._rate is not None:
            self.names += ["rejected"] if self._detects else ["rejected", "p_value"]

    def __call__(self, X: Any) -> list[tuple[object, ...]]:
        rows = model_rows(self._estimator, X)
        # Each row has a figure for each class, so with many classes few rows are taken at a time.
        blocks = row_blocks(len(rows), len(self._last.classes_), 2**23)
        return [line for block in blocks for line in self._lines(rows[block])]

    def _lines(self, rows: Array) -> list[tuple[object, ...]]:
        fit, everyone = self._last._fit, np.arange(len(rows))
        p_values = None if self._rate is None else self._last._novelty_p_values(rows)
        if not self._detects:
            order = -fit.scorer.log_probabilities(rows)
            figures = np.exp(-order)
        elif self._last._tests_each_class:
            tests = fit.class_tests(self._rate or self._last.false_alarm)
            figures, order = tests.p_values(rows), tests.limits.ratios(rows)
        else:
            # The best class has the row's one p-value, and each other class that of its own test.
            order, figures = -fit.scorer.scores(rows), np.empty((len(rows), len(fit.model.classes)))
            if self._top > 1:
                figures = fit.class_tests(self._rate or self._last.false_alarm).p_values(rows)
            figures[everyone, order.argmin(axis=1)] = p_values
        best = order.argmin(axis=1)[:, None] if self._top == 1 else order.argsort(1, kind="stable")
        columns = []
        for codes in best.T[: self._top]:
            values = figures[everyone, codes]
            columns += [self._last.classes_[codes].tolist(), [float(f"{v:.6g}") for v in values]]
        if p_values is not None and self._rate is not None:
            columns.append((p_values <= self._rate).tolist())
            columns += [] if self._detects else [p_values.round(6).tolist()]
        return list(zip(*columns, strict=True))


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
    counts = fit.group_counts
    small = fit.model.classes[(counts > 0) & (counts < min(needed, _SMALL_SHARE * counts.mean()))]
    if small.size:
        warnings.warn(
            f"{len(small)} class(es), such as {small.tolist()[0]!r}, have far fewer samples than "
            f"the others, so more than {rate:g} of their own rows may be rejected.",
            stacklevel=2,
        )
