"""Why did a row get its class and not the runner-up, or why was it rejected?"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Array, Floats, Integers, in_memory, require_finite_rows, row_blocks
from ...estimators import FittedModel
from ...labels import is_labelled
from ...model import Residuals, Terms, distance_terms, lead_terms
from ...naming import Naming
from ...novelty import DISTANCE_FLOOR, Judged
from ...pages import method_of
from ...samples import observed_shares
from .._rates import coded_labels
from .._user_columns import UserColumns, example_of
from ._record import RowExplanations, most_in_doubt

# Contributions that miss their sum by under this share of it have only been rounded.
_ROUNDING = 1e-10


def explain(
    estimator: Any,
    X: ArrayLike,
    y: ArrayLike | None = None,
    *,
    image_size: tuple[int, int] | None = None,
) -> RowExplanations:
    """Trace the decision on each row back to the columns of `X`.

    Parameters
    ----------
    estimator : estimator
        A fitted classifier or detector of anglewise, alone or as the last step of a Pipeline.
        Each step before it must keep the columns or mix them linearly.
    X : array-like of shape (n_samples, n_features)
    y : array-like of shape (n_samples,), optional
        A row that is misclassified is compared with its label, and not with the runner-up.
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
    fitted = FittedModel(estimator).snapshot()
    X, y = in_memory(X, y)
    rows = fitted.given_rows(X)
    labels, _, truth = coded_labels(fitted, None if fitted.detects else y, len(rows))
    naming = Naming.for_model(fitted, X)
    if image_size is not None:
        naming = naming.of_images(image_size, rows.shape[1])
    columns = UserColumns(fitted, example_of(rows, np.arange(len(rows))))
    reconstruction = Residuals(fitted.reference.class_model)
    codes, seconds, rivals = np.empty((3, len(rows)), dtype=np.intp)
    scores = np.empty(len(rows))
    contributions, residuals = np.empty((2, *rows.shape))
    for block in row_blocks(len(rows), max(rows.shape[1], len(fitted.classes))):
        stages = columns.stages(rows[block])
        require_finite_rows(stages[-1], block.start)
        decided = _decisions(
            fitted, stages[-1], observed_shares(fitted.steps, rows[block]), truth[block]
        )
        codes[block], seconds[block], rivals[block], scores[block] = decided
        for at, gaps, gradients in _terms(fitted, stages[-1], codes[block], rivals[block]):
            shares = columns.shares(gaps, gradients)
            contributions[block][at] = _adding_up(shares, scores[block][at], bool(fitted.members))
        for at, found in reconstruction.of(stages[-1], codes[block]):
            residuals[block][at] = columns.changes(stages, at, found)
    return RowExplanations(
        predicted=fitted.classes[codes],
        runner_up=None if fitted.detects else fitted.classes[seconds],
        compared_with=None if fitted.detects else fitted.classes[rivals],
        scores=scores,
        contributions=contributions,
        residuals=residuals,
        _rows=rows,
        _labels=labels,
        _is_wrong=np.zeros(len(rows), bool)
        if labels is None
        else is_labelled(labels) & (truth != codes),
        _codes=codes,
        _fitted=fitted,
        _columns=columns,
        _naming=naming,
        _method=method_of(fitted.estimator),
    )


def _adding_up(shares: Floats, scores: Floats, are_of_a_member: bool) -> Floats:
    """The columns' shares, changed in place so that those of each row add up to its score."""
    if are_of_a_member:
        # An ensemble's first member may be surer than the ensemble.
        sums = abs(shares.sum(axis=1))
        shares *= np.divide(scores, sums, np.ones(len(scores)), where=sums > scores)[:, None]
    # What no column accounts for, such as a prior that outweighs them all, is shared evenly.
    rest = scores - shares.sum(axis=1)
    if (abs(rest) > _ROUNDING * scores).any():
        shares += rest[:, None] / shares.shape[1]
    return shares


def rows_in_doubt(fitted: FittedModel, tables: Iterable[Any]) -> Integers:
    """Those of all the tables' rows that a report would show, without explaining the others."""
    scores = []
    parts = []
    for table in tables:
        rows = fitted.model_rows(table)
        observed = fitted.observed_shares(table)
        for block in row_blocks(len(rows), len(fitted.classes)):
            shares = None if observed is None else observed[block]
            no_labels = np.full(len(rows[block]), -1)
            scores.append(_decisions(fitted, rows[block], shares, no_labels)[-1])
        if fitted.has_honest_limits:
            parts.append(fitted.novelty.judge(rows, observed))
    judged = Judged.joined(parts) if parts else None
    return most_in_doubt(np.concatenate(scores), judged, fitted)


def _decisions(
    fitted: FittedModel, rows: Array, observed: Floats | None, truth: Integers
) -> tuple[Integers, Integers, Integers, Floats]:
    """The codes of each row's best class, runner-up and rival; and the score to be explained."""
    everyone = np.arange(len(rows))
    if fitted.detects:
        judged = fitted.novelty.judge(rows, observed)
        ratios = fitted.novelty.ratios(judged, fitted.false_alarm)
        return judged.codes, judged.codes, judged.codes, ratios
    if np.count_nonzero(fitted.linear.model.priors) < 2:
        raise ValueError("The classifier knows only one class, so it has no choice to explain.")
    scores = fitted.decider.leads(rows)
    codes = scores.argmax(axis=1)
    scores[everyone, codes] = -np.inf
    seconds = scores.argmax(axis=1)
    rivals = np.where((truth >= 0) & np.isfinite(scores[everyone, truth]), truth, seconds)
    return codes, seconds, rivals, -scores[everyone, rivals]


def _terms(fitted: FittedModel, rows: Array, codes: Integers, rivals: Integers) -> Iterator[Terms]:
    if fitted.detects:
        limits = fitted.novelty.distance_limits(fitted.false_alarm) + DISTANCE_FLOOR
        weights = np.outer(fitted.novelty.views[0].scaler.weights, 1 / limits)
        return distance_terms(fitted.linear.model, rows, codes, weights)
    return lead_terms(fitted.linear.scorer.folded, rows, codes, rivals, fitted.linear.summary.means)
