"""What `adapt` has changed, and what held-out labels say of that."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from scipy import stats

from .._arrays import Array, Floats
from .._labels import class_codes
from ..fitting import Adapted, Fit, Rows, Settings, samples_needed
from ._display import Displayed
from ._method import Method
from ._observed import Rate


@dataclass(frozen=True, eq=False)
class Adaptation(Displayed):
    """The `adaptation_` of an adapted model. Print it, or pass it to `write_report`.

    Attributes
    ----------
    n_rows, n_labelled, n_self_trained : int
        The field's rows; those with a label; and those that were learnt under a predicted one.
    n_passed_over : int
        The rows that were not learnt from because they are blank, or stand apart from the rest.
    shifted : bool
        Whether the rows would raise the drift alarm of an audit.
    alignment : {"none", "shift", "gains"}
    gains, shift : ndarray
        The training rows were multiplied by the first and moved by the second, in the features
        that `model_` takes.
    old_rows : float
        How many field rows the training rows of a class count for; infinite if they count in full.
    before, after : Rate or None
        The errors of the old and the new classifier on held-out field labels.
    p_value : float or None
        Of McNemar's test that the two are equally good. Replicates count once.
    changed_share : float
        Of the field's rows, those that now get another class.
    limits_moved : bool
        Whether the labels have set new limits of rejection.
    rejected_before, rejected_after : Rate or None
        The field's rows that fit no class. None if the model cannot reject.
    labels_needed : int
        If too many still fit none: how many more samples, drawn at random, to label. Else 0.
    new_classes, unlabelled_classes : tuple
    """

    n_rows: int
    n_labelled: int
    n_self_trained: int
    n_passed_over: int
    shifted: bool
    alignment: str
    gains: Floats = field(repr=False)
    shift: Floats = field(repr=False)
    old_rows: float
    before: Rate | None
    after: Rate | None
    p_value: float | None
    changed_share: float
    limits_moved: bool
    rejected_before: Rate | None
    rejected_after: Rate | None
    labels_needed: int
    new_classes: tuple[Any, ...]
    unlabelled_classes: tuple[Any, ...] = field(repr=False)
    _old_settings: Settings = field(repr=False)
    _false_alarm: float = field(repr=False)
    # Whether the new model is the old one, and whether the labels are of only a few classes.
    _unchanged: bool = field(repr=False)
    _few_classes: bool = field(repr=False)
    # Whether the labels show far more errors than training did, though the rows have not drifted.
    _disputed: bool = field(repr=False)
    # The rows that the old model had learnt from, and the samples that could move its limits.
    _n_seen: int = field(repr=False)
    _n_new_samples: int = field(repr=False)
    _n_old_members: int = field(repr=False)
    _method: Method = field(repr=False)

    @classmethod
    def of(cls, old: Fit, found: Adapted, false_alarm: float, method: Method) -> Self:
        decision, pool = found.decision, found.pool
        new, rows = decision.fit, pool.sample_as_given
        classes, codes = new.model.classes, pool.given.over(new.model.classes).codes
        before, after, p_value = _errors(old, found)
        was = class_codes(old.decider.labels(rows.X), classes)
        rejected_after = _rejected(new, rows, false_alarm, found.limits_moved)
        return cls(
            n_rows=len(codes),
            n_labelled=int(np.count_nonzero(codes >= 0)),
            n_self_trained=decision.n_learnt,
            n_passed_over=int(pool.passed_over.sum()),
            shifted=pool.shifted,
            alignment=decision.alignment.kind,
            gains=decision.alignment.gains,
            shift=decision.alignment.shift,
            old_rows=decision.old_rows,
            before=before,
            after=after,
            p_value=p_value,
            changed_share=float(np.mean(was != new.decider.winners(rows.X))),
            limits_moved=found.limits_moved,
            rejected_before=_rejected(old, rows, false_alarm, False),
            rejected_after=rejected_after,
            labels_needed=_labels_needed(rejected_after, false_alarm, found),
            new_classes=tuple(classes[class_codes(classes, old.model.classes) < 0].tolist()),
            unlabelled_classes=tuple(np.delete(classes, codes[codes >= 0]).tolist()),
            _old_settings=Settings(old.settings.rank, old.settings.center, old.settings.whitening),
            _false_alarm=false_alarm,
            _unchanged=new.model is old.model,
            _few_classes=found.few_classes,
            _disputed=found.disputed,
            _n_seen=pool.n_seen,
            _n_new_samples=pool.n_vouching_samples,
            _n_old_members=len(old.ensemble.members) if old.ensemble else 0,
            _method=method,
        )


def _errors(old: Fit, found: Adapted) -> tuple[Rate | None, Rate | None, float | None]:
    """Those of the old and the new classifier on the held-out labels, and McNemar's p-value."""
    if (held := found.decision.held) is None or old.settings.detects:
        return None, None, None
    rows, groups = found.pool.everything, np.unique(held.groups, return_inverse=True)[1]
    was_wrong = class_codes(old.decider.labels(rows.X[held.positions]), rows.classes) != held.truth
    is_wrong = held.measured.predicted != held.truth
    gains = np.bincount(groups, was_wrong.astype(float) - is_wrong)
    n_changed = np.count_nonzero(gains)
    p_value = stats.binomtest((gains > 0).sum(), n_changed).pvalue if n_changed else 1.0
    return Rate.of(was_wrong, groups), Rate.of(is_wrong, groups), float(p_value)


def _rejected(fit: Fit, rows: Rows, false_alarm: float, were_learnt: bool) -> Rate | None:
    """If the limits `were_learnt` from these rows, those that were held out count as they were."""
    if not (fit.has_baseline and fit.novelty.can_reject(false_alarm)):
        return None
    novelty = fit.novelty
    p_values: Array = novelty.p_values(novelty.judge(rows.X))
    counted = np.ones(len(rows), dtype=bool)
    if were_learnt:
        held = novelty.held
        assert held.positions is not None
        _, ours, theirs = np.intersect1d(rows.positions, held.positions, return_indices=True)
        p_values[ours] = novelty.p_values(novelty.held_judged)[theirs]
        counted = rows.codes < 0
        counted[ours] = True
    return Rate.of(p_values[counted] <= false_alarm, rows.units[counted])


def _labels_needed(rejected: Rate | None, false_alarm: float, found: Adapted) -> int:
    """Enough to set limits; or, where those have been too few for the field, as many again."""
    if rejected is None or rejected.low <= false_alarm:
        return 0
    n_labelled, needed = found.pool.n_vouching_samples, samples_needed(false_alarm)
    return needed - n_labelled if n_labelled < needed else n_labelled
