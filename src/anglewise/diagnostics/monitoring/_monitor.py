"""One alarm over a history of batches."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ...arrays import Array, Floats, Integers, in_memory, one_for_each_row
from ...estimators import FittedModel
from ...naming import Naming
from ...novelty import HeldOut, History, SequentialTest, votes_of
from ...pages import method_of
from .._rates import Rate
from ..auditing import Field, changed_columns, find_drift, find_seen
from ._batches import batches_in_order
from ._record import Monitoring

# A triplicate may have a time for each scan. Longer runs of like rows are as likely those of one
# foreign material or a stuck sensor, which must not count as a single sample.
_MOST_BATCHES_OF_A_SAMPLE = 3


def monitor(
    estimator: Any,
    X: ArrayLike,
    batches: ArrayLike,
    y: ArrayLike | None = None,
    *,
    groups: ArrayLike | None = None,
) -> Monitoring:
    """Look for a change over a history of batches, with one alarm for all of them.

    Evidence gathers across batches. Of runs without a change, at most 5% ever raise the alarm,
    however long they are. It keeps no state: call it again with the longer history.

    Parameters
    ----------
    estimator : estimator
        A fitted classifier or detector of anglewise, alone or as the last step of a Pipeline.
    X : array-like of shape (n_samples, n_features)
    batches : array-like of shape (n_samples,)
        Each row's date or batch. Dates and numbers are sorted, and so are names that differ only in
        a number. Other names keep the order in which they first appear.
    y : array-like of shape (n_samples,), optional
        None, NaN or "" where a row has no label. A rise in the error raises the alarm too, so the
        rows to label should be drawn at random.
    groups : array-like of shape (n_samples,), optional
        Rows of one group and batch count as one sample. Without groups, near copies do.

    Returns
    -------
    record with `alarm`, `first_alarm`, `change_began`, `changed_features` and more

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from anglewise import SubspaceClassifier
    >>> X, y = load_digits(return_X_y=True)
    >>> classifier = SubspaceClassifier().fit(X[::2], y[::2])
    >>> history, days = X[1::2], np.arange(898) // 50
    >>> monitor(classifier, history, days).alarm
    False
    >>> history[days >= 10, 32] = 16
    >>> monitor(classifier, history, days).first_alarm
    10
    """
    fitted = FittedModel(estimator)
    require_limits(fitted)
    X, y, groups, batches = in_memory(X, y, groups, batches)
    n_rows = X.shape[0] if getattr(X, "shape", ()) else len(X)
    naming = Naming.for_model(fitted, X)
    ordered = batches_in_order(one_for_each_row(batches, n_rows, "batches"), None, naming)
    data = Field.of(fitted, [(X, slice(None))], n_rows, y, groups, keeps_all=False)
    return monitor_field(fitted, data, *ordered, naming)


def require_limits(fitted: FittedModel) -> None:
    if not (fitted.has_honest_limits or fitted.detects):
        raise ValueError(f"A monitor has nothing to compare with. {fitted.why_it_cannot_reject}")


def monitor_field(
    fitted: FittedModel, data: Field, batch_names: Array, batches: Integers, naming: Naming
) -> Monitoring:
    """`batches` has each row's place among the `batch_names`, which are in order of time."""
    data = replace(data, groups=_samples_of(data.groups, batches))
    seen, is_new = find_seen(fitted.reference.fingerprints, data.recognised_by_limits, data.groups)
    is_unlearnt = find_seen(fitted.linear.fingerprints, data.recognised, data.groups)[1]
    votes = np.where(is_new, votes_of(data.groups), 0)
    is_measured = data.labelled & is_new & is_unlearnt
    wrong = data.wrong(fitted.detects)
    history = History(batches, data.judged, votes, is_measured, data.codes, wrong)
    baseline = _baseline_of(fitted)
    test = SequentialTest(fitted.novelty, baseline, history, len(batch_names))

    def totals(values: Array) -> Array:
        return np.bincount(batches, values, len(batch_names))

    def means(values: Array, counted: Array) -> Floats:
        sizes = totals(counted)
        return totals(np.where(counted, values, 0)) / np.where(sizes > 0, sizes, np.nan)

    held_scores = np.sort(fitted.novelty.held_judged.scores)
    ranks = np.searchsorted(held_scores, data.judged.scores) / len(held_scores)
    shape = (len(batch_names), len(fitted.classes))
    found = Monitoring(
        batches=batch_names,
        n_rows=totals(is_new).astype(np.intp),
        strangers=means(data.rejected, is_new & fitted.can_reject),
        distances=means(ranks, is_new),
        n_labelled=totals(is_measured).astype(np.intp),
        errors=means(wrong, is_measured),
        evidence=test.evidence[np.searchsorted(test.looks, np.arange(len(batch_names)))],
        classes=fitted.classes,
        class_counts=sparse.csr_array((is_new.astype(np.intp), (batches, data.predicted)), shape),
        seen=seen,
        false_alarm=fitted.false_alarm,
        baseline_error=None if baseline is None else baseline.error,
        _n_samples=round(votes.sum()),
        _fewest_to_alarm=test.fewest_to_alarm,
        _foreign_labels=_commonest(data, is_measured & data.is_foreign & wrong),
        _model_error=None if fitted.detects or baseline is None else baseline.error,
        _obstacle=fitted.why_it_cannot_reject,
        _naming=naming,
        _method=method_of(fitted.estimator, labels=data.labels is not None),
    )
    span = test.change()
    if span is None:
        return found
    changed = is_new & (batches >= span.first) & (batches <= span.last)
    return replace(
        found,
        changed_span=span,
        _drift=find_drift(fitted, data, changed),
        _columns=changed_columns(fitted, data, changed),
        _strangers=Rate.of(data.rejected[changed], data.groups[changed]),
        _error=Rate.of(wrong[changed & is_measured], data.groups[changed & is_measured]),
        _worst_labels=_commonest(data, changed & is_measured & wrong),
    )


def _baseline_of(fitted: FittedModel) -> HeldOut | None:
    """The held-out decisions. For a detector, to reject a row of its own is an error too."""
    if not fitted.detects:
        return fitted.fair_baseline
    novelty = fitted.novelty
    rejected = novelty.p_values(novelty.held_judged) <= fitted.false_alarm
    return replace(novelty.held, predicted=np.where(rejected, -1, novelty.held_judged.codes))


def _samples_of(groups: Integers, batches: Integers) -> Integers:
    """A sample is the rows of one group in one batch, since labs often number each day afresh.

    But rows of one group that directly follow each other stay one sample across a few batches.
    """
    samples = pd.factorize(batches * (groups.max() + 1) + groups)[0]
    order = np.argsort(batches, kind="stable")
    follows = groups[order][1:] == groups[order][:-1]
    links = samples[order][:-1][follows], samples[order][1:][follows]
    graph = sparse.coo_array((np.ones(follows.sum()), links), (samples.max() + 1,) * 2)
    chains = connected_components(graph, directed=False)[1][samples].astype(np.intp)
    ages = batches - pd.Series(batches).groupby(chains).transform("min").to_numpy()
    return pd.factorize(ages // _MOST_BATCHES_OF_A_SAMPLE * len(chains) + chains)[0]


def _commonest(data: Field, marked: Array) -> tuple[Any, ...]:
    """The labels of the marked rows, the commonest first."""
    if data.labels is None:
        return ()
    return tuple(label for label, _ in Counter(data.labels[marked].tolist()).most_common())
