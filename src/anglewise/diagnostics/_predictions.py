"""The columns that `anglewise predict` gives for each row."""

from typing import Any

import numpy as np

from .._arrays import Array, row_blocks
from ..estimators import SubspaceNoveltyDetector, check_arguments
from ._baseline import honest_held_out
from ._pipelines import final_step, model_rows


class Predictor:
    """Gives the likeliest classes of rows and, at a false-alarm rate, whether they fit none."""

    def __init__(self, estimator: Any, top: int, false_alarm: float | None) -> None:
        last = final_step(estimator)
        self._estimator, self._last = estimator, last
        self._detects = isinstance(last, SubspaceNoveltyDetector)
        self._top = min(top, len(last.classes_))
        self._rate = last.false_alarm if self._detects and false_alarm is None else false_alarm
        self._limits = None
        if self._rate is not None:
            check_arguments({"false_alarm": self._rate})
            if honest_held_out(estimator) is None:
                raise ValueError("--reject needs a model that was fitted with calibrate=True.")
            self._limits = last._fit.limits(self._rate)
            if self._limits.shortfall:
                raise ValueError(self._limits.shortfall)
        pair = ["predicted", "p_value" if self._detects else "probability"]
        self.names = [f"{n}_{k + 1}" if k else n for k in range(self._top) for n in pair]
        if self._limits is not None:
            self.names += ["rejected"] if self._detects else ["rejected", "p_value"]

    def __call__(self, X: Any) -> list[tuple[object, ...]]:
        rows = model_rows(self._estimator, X)
        # Each row has a figure for each class, so with many classes few rows are taken at a time.
        blocks = row_blocks(len(rows), len(self._last.classes_), 2**23)
        return [line for block in blocks for line in self._lines(rows[block])]

    def _lines(self, rows: Array) -> list[tuple[object, ...]]:
        p_values = None if self._limits is None else self._limits.p_values(rows)
        if self._detects and self._limits is not None and p_values is not None:
            figures, order = p_values, self._limits.ratios(rows)
        else:
            order = -self._last._fit.scorer.log_probabilities(rows)
            figures = np.exp(-order)
        best = order.argmin(axis=1)[:, None] if self._top == 1 else order.argsort(1, kind="stable")
        columns = []
        for codes in best.T[: self._top]:
            values = figures[np.arange(len(rows)), codes]
            columns += [self._last.classes_[codes].tolist(), [float(f"{v:.6g}") for v in values]]
        if p_values is not None:
            highest = p_values.max(axis=1)
            columns.append((highest <= self._rate).tolist())
            columns += [] if self._detects else [highest.round(6).tolist()]
        return list(zip(*columns, strict=True))
