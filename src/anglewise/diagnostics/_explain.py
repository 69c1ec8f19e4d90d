"""Why did a row get its class and not the runner-up, or why was it rejected?"""

import copy
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Array, Floats, Integers, require_finite_rows, row_blocks
from .._dask import gathered
from ..estimators import BaseSubspaceEstimator, SubspaceNoveltyDetector
from ..fitting import DISTANCE_FLOOR, steps_of
from ..model import Residuals, Terms, distance_terms, lead_terms
from ._baseline import has_honest_baseline
from ._departures import MOST_COLUMNS, departures
from ._display import Displayed
from ._method import Method, method_of
from ._naming import Naming
from ._pipelines import (
    best_of_search,
    false_alarm_of,
    final_step,
    given_rows,
    model_rows,
)
from ._user_columns import UserColumns, example_of
from ._usual_residuals import usual_residuals

# Of more rows than this, a report shows those most in doubt.
_MOST_SHOWN = 6
# Contributions that miss their sum by under this share of it have only been rounded.
_ROUNDING = 1e-10


@dataclass(frozen=True, eq=False)
class RowExplanations(Displayed):
    """The result of `explain`. Print it, or pass it to `write_report`.

    Attributes
    ----------
    predicted : ndarray of shape (n_samples,)
    runner_up : ndarray of shape (n_samples,) or None
        None for a detector.
    scores : ndarray of shape (n_samples,)
        For a classifier, how far the predicted class leads in `predict_log_proba`. For a detector,
        minus `score_samples`: the row's distance over its limit.
    contributions : ndarray of shape (n_samples, n_features)
        Each column's share of `scores`. Those of a row add up to it. For an ensemble they are the
        first member's, and what that member leaves of the score is shared evenly.
    residuals : ndarray of shape (n_samples, n_features)
        Each row minus its reconstruction by the predicted class, in the units of `X`.
    """

    predicted: Array
    runner_up: Array | None
    scores: Floats
    contributions: Floats = field(repr=False)
    residuals: Floats = field(repr=False)
    _rows: Array = field(repr=False)
    _codes: Integers = field(repr=False)
    _estimator: Any = field(repr=False)
    _columns: UserColumns = field(repr=False)
    _naming: Naming = field(repr=False)
    # For rows that were picked from a file: their positions there, and how many it has if they
    # were picked as those most in doubt. A report shows them all.
    _picked: Integers | None = field(default=None, repr=False)
    _picked_from: int | None = field(default=None, repr=False)

    def usual_deviations(self, row: int) -> Floats:
        """The standard deviation of each residual among fresh rows of this row's class."""
        if not -len(self._rows) <= row < len(self._rows):
            raise IndexError(f"There is no row {row}. They run from 0 to {len(self._rows) - 1}.")
        usual = usual_residuals(final_step(self._estimator)._fit.judge, int(self._codes[row]))
        changes = self._columns.changes(self._columns.stages(self._rows[[row]]), [0], usual)
        return np.linalg.norm(changes, axis=0)

    @cached_property
    def p_values(self) -> Floats | None:
        """The novelty p-value of each row. None if no rows were held out in training."""
        if not has_honest_baseline(self._estimator):
            return None
        blocks = (self._columns.stages(self._rows[at])[-1] for at in row_blocks(*self._rows.shape))
        novelty = final_step(self._estimator)._novelty
        return np.concatenate([novelty.p_values(novelty.judge(rows)) for rows in blocks])

    @property
    def _method(self) -> Method:
        return method_of(self._estimator)

    def _first_member_lead(self, row: int) -> float | None:
        """How far an ensemble's first member puts the predicted class ahead of the runner-up."""
        last = final_step(self._estimator)
        if last._fit.ensemble is None or self.runner_up is None:
            return None
        (leads,) = last._fit.scorer.leads(self._columns.stages(self._rows[[row]])[-1])
        return float(leads[self._codes[row]] - leads[last.classes_ == self.runner_up[row]][0])

    def _is_training_row(self, row: int) -> bool:
        fingerprints = final_step(self._estimator)._fit.fingerprints
        given = self._columns.stages(self._rows[[row]])[len(steps_of(self._estimator)) - 1]
        return bool(fingerprints and not fingerprints.chance and fingerprints.matches(given)[0])

    def _departures(self, row: int) -> tuple[Floats, Floats] | None:
        """For a table of a few columns, which then says more than the residuals do."""
        if self._rows.shape[1] > MOST_COLUMNS:
            return None
        stages = self._columns.stages(self._rows[[row]])
        mapped, fit = partial(self._columns.changes, stages, [0]), final_step(self._estimator)._fit
        return departures(fit.judge.summary, int(self._codes[row]), stages[-1], mapped)

    @property
    def _caveats(self) -> list[str]:
        novelty = None if self.p_values is None else final_step(self._estimator)._fit.novelty
        few = novelty and novelty.caveat(self._false_alarm)
        return [text for text in (self._columns.caveat, few) if text]

    @property
    def _false_alarm(self) -> float:
        return false_alarm_of(self._estimator)

    @property
    def _shown(self) -> Integers:
        if self._picked is not None or len(self.scores) <= _MOST_SHOWN:
            return np.arange(len(self.scores))
        return _most_in_doubt(self.scores, self.p_values, final_step(self._estimator))


def explain(
    estimator: Any, X: ArrayLike, *, image_size: tuple[int, int] | None = None
) -> RowExplanations:
    """Trace the decision on each row back to the columns of `X`.

    Parameters
    ----------
    estimator : estimator
        A fitted classifier or detector of anglewise, alone or as the last step of a Pipeline.
        Each step before it must keep the columns or mix them linearly.
    X : array-like of shape (n_samples, n_features)
    image_size : (width, height), optional
        Makes a report show each row as an image, whose lines follow one another.

    Returns
    -------
    record with `contributions`, `residuals`, `usual_deviations(row)` and more

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from anglewise import SubspaceClassifier
    >>> X, y = load_digits(return_X_y=True)
    >>> classifier = SubspaceClassifier().fit(X[:300], y[:300])
    >>> X[300, 32] = 16
    >>> found = explain(classifier, X[300:301])
    >>> int(abs(found.residuals[0] / found.usual_deviations(0)).argmax())
    32
    """
    estimator = _as_it_is_now(best_of_search(estimator))
    (X,), last = gathered(X), final_step(estimator)
    rows, naming = given_rows(estimator, X), Naming.for_estimator(estimator, X)
    if image_size is not None:
        if (
            np.shape(image_size) != (2,)
            or min(image_size) < 1
            or np.prod(image_size) != rows.shape[1]
        ):
            raise ValueError(
                f"image_size must be the width and height of {rows.shape[1]:,} pixels, "
                f"not {image_size!r}."
            )
        naming = replace(naming, image_size=image_size)
    columns, fit = UserColumns(estimator, example_of(rows, np.arange(len(rows)))), last._fit
    reconstruction = Residuals(fit.judge.class_model)
    codes, rivals = np.empty((2, len(rows)), dtype=np.intp)
    scores, (contributions, residuals) = np.empty(len(rows)), np.empty((2, *rows.shape))
    for block in row_blocks(len(rows), max(rows.shape[1], len(last.classes_))):
        stages = columns.stages(rows[block])
        require_finite_rows(stages[-1], block.start)
        codes[block], rivals[block], scores[block] = _decisions(last, stages[-1])
        for at, gaps, gradients in _terms(last, stages[-1], codes[block], rivals[block]):
            shares = columns.shares(gaps, gradients)
            if fit.ensemble is not None:
                # The terms are the first member's, which may be surer than the ensemble.
                sums, wanted = abs(shares.sum(axis=1)), scores[block][at]
                shares *= np.divide(wanted, sums, np.ones(len(at)), where=sums > wanted)[:, None]
            # What no column accounts for, such as a prior that outweighs them all, is shared.
            rest = scores[block][at] - shares.sum(axis=1)
            if (abs(rest) > _ROUNDING * scores[block][at]).any():
                shares += rest[:, None] / shares.shape[1]
            contributions[block][at] = shares
        for at, found in reconstruction.of(stages[-1], codes[block]):
            residuals[block][at] = columns.changes(stages, at, found)
    runner_up = None if _detects(last) else last.classes_[rivals]
    figures = scores, contributions, residuals
    return RowExplanations(
        last.classes_[codes], runner_up, *figures, rows, codes, estimator, columns, naming
    )


def rows_in_doubt(estimator: Any, tables: Iterable[Any]) -> Integers:
    """Those of all the tables' rows that a report would show, without explaining the others."""
    last, has_baseline = final_step(estimator), has_honest_baseline(estimator)
    scores, p_values = [], []
    for table in tables:
        rows = model_rows(estimator, table)
        for block in row_blocks(len(rows), len(last.classes_)):
            scores.append(_decisions(last, rows[block])[2])
        if has_baseline:
            p_values.append(last._novelty.p_values(last._novelty.judge(rows)))
    novelty = np.concatenate(p_values) if has_baseline else None
    return _most_in_doubt(np.concatenate(scores), novelty, last)


def _as_it_is_now(estimator: Any) -> Any:
    """A copy that no later fit can change. It shares the fitted state, which is immutable."""
    last = final_step(estimator)
    return copy.deepcopy(estimator, {id(last._state): last._fit})


def _decisions(estimator: BaseSubspaceEstimator, rows: Array) -> tuple[Integers, Integers, Floats]:
    """The codes of each row's best class and runner-up, and the score that is to be explained."""
    fit, everyone = estimator._fit, np.arange(len(rows))
    if isinstance(estimator, SubspaceNoveltyDetector):
        judged = fit.novelty.judge(rows)
        return judged.codes, judged.codes, fit.novelty.ratios(judged, estimator._rate)
    if np.count_nonzero(fit.model.priors) < 2:
        raise ValueError("The classifier knows only one class, so it has no choice to explain.")
    scores = fit.decider.leads(rows)
    codes = scores.argmax(axis=1)
    scores[everyone, codes] = -np.inf
    rivals = scores.argmax(axis=1)
    return codes, rivals, -scores[everyone, rivals]


def _most_in_doubt(
    scores: Floats, p_values: Floats | None, estimator: BaseSubspaceEstimator
) -> Integers:
    """The strangest rows; for a classifier, those that fit no class and then the closest calls."""
    if _detects(estimator):
        return np.argsort(-scores, kind="stable")[:_MOST_SHOWN]
    strangest = np.empty(0, dtype=np.intp)
    if p_values is not None:
        strangest = np.argsort(p_values, kind="stable")[: _MOST_SHOWN // 2]
        strangest = strangest[p_values[strangest] <= estimator._rate]
    closest = np.argsort(scores, kind="stable")[:_MOST_SHOWN]
    return np.append(strangest, closest[~np.isin(closest, strangest)])[:_MOST_SHOWN]


def _detects(estimator: BaseSubspaceEstimator) -> bool:
    return isinstance(estimator, SubspaceNoveltyDetector)


def _terms(
    estimator: BaseSubspaceEstimator, rows: Array, codes: Integers, rivals: Integers
) -> Iterator[Terms]:
    fit = estimator._fit
    if isinstance(estimator, SubspaceNoveltyDetector):
        limits = fit.novelty.distance_limits(estimator._rate) + DISTANCE_FLOOR
        weights = np.outer(fit.novelty.views[0].yardstick.weights, 1 / limits)
        return distance_terms(fit.model, rows, codes, weights)
    return lead_terms(fit.scorer.folded, rows, codes, rivals, fit.summary.means)
