"""Will the classifier hold in the field?"""

import warnings
from collections import Counter
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Array, Integers, in_memory
from ...estimators import FittedModel
from ...geometry import angles_between_bases, smallest_angles
from ...labels import class_members, count_confusions
from ...model import SubspaceModel
from ...naming import Naming
from ...pages import method_of
from .._rates import Rate, compare
from ._changed_columns import changed_columns
from ._class_changes import change_of
from ._classifier_report import ClassifierAudit
from ._drift import find_drift
from ._drift_report import DriftAudit
from ._field import Field, mistakes, strangers
from ._mismatch import mismatch_of
from ._new_rows import (
    RejectionCurve,
    Seen,
    detection_rates,
    find_seen,
    lost_labels,
    rate_of_new_rows,
)
from ._record import Audit, ClassFinding
from ._rejection_report import RejectionAudit
from ._risk import Risk

# Fewer samples give an interval that says nothing.
_LEAST_SAMPLES = 5
# The map of angles picks from so many classes, since each pair takes a decomposition.
_MAPPED_CLASSES = 24

_Audit = TypeVar("_Audit", bound=Audit)
# Labels are asked for in the fewest classes that hold this share of the errors.
_SHARE_TO_RELABEL = 0.75


def audit(
    classifier: Any, X: ArrayLike, y: ArrayLike | None = None, *, groups: ArrayLike | None = None
) -> Audit:
    """Check a fitted classifier or detector on rows from the field.

    With labels it measures the error, ranks the pairs of classes at risk, and says why they are.
    Without, it tests for drift and gives no error figure, since any would be a guess. Labels
    also give sensitivity and specificity: a row of a class that the model lacks is right if it is
    rejected. Rows that the model was trained on are recognised by their values, and set aside.

    Parameters
    ----------
    classifier : estimator
        A fitted classifier or detector of anglewise, alone or as the last step of a Pipeline.
    X : array-like of shape (n_samples, n_features)
    y : array-like of shape (n_samples,), optional
        For a detector that was fitted without labels: 1 or True for its own rows, and −1 or False
        for foreign ones. A row whose label is None, NaN or "" counts only in the test for drift.
    groups : array-like of shape (n_samples,), optional
        Rows of one group, such as replicates, count as one sample in intervals and tests. Without
        groups, near copies are taken for replicates.

    Returns
    -------
    record with `observed_error`, `pair_risk`, `drift_p_value`, `misclassified`,
    `changed_features` and more

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from anglewise import SubspaceClassifier
    >>> X, y = load_digits(return_X_y=True)
    >>> classifier = SubspaceClassifier().fit(X[::2], y[::2])
    >>> audit(classifier, X[1::2], y[1::2]).outcome
    'holds'
    >>> audit(classifier, X[1::2] + X[1::2, ::-1] / 2).drift.alarm
    True
    """
    fitted = FittedModel(classifier)
    X, y, groups = in_memory(X, y, groups)
    n_rows = X.shape[0] if getattr(X, "shape", ()) else len(X)
    data = Field.of(fitted, [(X, slice(None))], n_rows, y, groups, keeps_all=True)
    return audit_field(fitted, data, Naming.for_model(fitted, X))


def audit_field(fitted: FittedModel, data: Field, naming: Naming) -> Audit:
    _check(fitted, data)
    seen, tested = find_seen(fitted.reference.fingerprints, data.recognised_by_limits, data.groups)
    if data.labels is None:
        return _of_any_rows(DriftAudit, fitted, data, naming, seen, tested)

    seen, fresh = find_seen(fitted.linear.fingerprints, data.recognised, data.groups)
    has_own_rows = (data.codes >= 0).any()
    kind = ClassifierAudit if has_own_rows and not fitted.detects else RejectionAudit
    # Rows that are known to be foreign are meant to look strange.
    found: Audit = _of_any_rows(kind, fitted, data, naming, seen, tested & ~data.is_foreign)
    found = _with_rejection(found, fitted, data, fresh & data.labelled)
    if not fitted.detects or (has_own_rows and len(fitted.classes) > 1):
        wrong = data.wrong(counting_rejections=False)
        observed = Rate.of(wrong[data.labelled], data.groups[data.labelled])
        on_new_rows = rate_of_new_rows(wrong, data.groups, seen, fresh & data.labelled)
        found = replace(found, observed=observed, on_new_rows=on_new_rows)
    if has_own_rows and len(fitted.classes) > 1:
        found = _with_classes(found, fitted, data, fresh)
    if isinstance(found, ClassifierAudit):
        return _with_angles(found, fitted.linear.model)
    return found


def _check(fitted: FittedModel, data: Field) -> None:
    n_groups = len(np.unique(data.groups))
    if n_groups < _LEAST_SAMPLES:
        raise ValueError(
            f"An audit needs at least {_LEAST_SAMPLES} independent samples, and there are "
            f"{n_groups}. To show an error under 5% takes 72 without a mistake."
        )
    if data.labels is None and not fitted.has_honest_limits:
        raise ValueError(
            "Without labels, an audit compares with rows that were held out in training, and "
            "this classifier has none. Fit it with calibrate=True, and give it any supervised "
            "transform as transformer=, not as an earlier step."
        )

    if data.labels is None or fitted.detects:
        return
    if len(fitted.classes) < 2:
        raise ValueError("A model of one class makes no class errors. Audit it without labels.")
    if (data.codes < 0).all() and not fitted.can_reject:
        raise ValueError(
            "None of the labels is a class of the model: they begin "
            f"{data.labels[data.labelled][:3].tolist()}, and its classes "
            f"{fitted.classes[:3].tolist()}."
        )


def _of_any_rows(
    kind: type[_Audit],
    fitted: FittedModel,
    data: Field,
    naming: Naming,
    seen: Seen | None,
    tested: Array,
) -> _Audit:
    """What every kind of audit finds. The rows that are marked as `tested` may show drift."""
    n_rows = len(data.predicted)
    n_groups = len(np.unique(data.groups))
    has_labels = data.labels is not None
    held = fitted.fair_baseline
    return kind(
        classes=fitted.classes,
        n_rows=n_rows,
        n_groups=n_groups,
        n_modelled=len(data.rows),
        cross_validated=None if held is None else Rate.of_held_out(held),
        drift=find_drift(fitted, data, tested) if fitted.has_honest_limits else None,
        seen=seen,
        mistakes=mistakes(data, fitted.classes, fitted.detects) if has_labels else None,
        strangers=strangers(data, fitted.classes) if fitted.can_reject else None,
        columns=changed_columns(fitted, data, tested),
        _false_alarm=fitted.false_alarm,
        _naming=naming,
        _detects=fitted.detects,
        _origin=fitted.origin,
        _method=method_of(fitted.estimator, labels=has_labels, groups=n_groups < n_rows),
    )


def _with_rejection(found: _Audit, fitted: FittedModel, data: Field, tested: Array) -> _Audit:
    """With what the new labelled rows, which are marked as `tested`, show of each label."""
    labels = data.labels
    assert labels is not None
    # A class whose rows are rejected is as lost as one whose rows get another class.
    wrong = data.wrong(counting_rejections=True)
    found = replace(
        found,
        lost_classes=lost_labels(wrong[tested], labels[tested], data.groups[tested]),
        unknown_labels=dict(Counter(labels[data.is_foreign].tolist()).most_common()),
    )
    if not (fitted.can_reject or fitted.detects):
        return found
    sensitivity, specificity, per_label = detection_rates(
        data.rejected, labels, data.codes, data.groups, found.seen, tested
    )
    curve = None
    if specificity is not None and fitted.can_reject:
        own = data.p_values[tested & ~data.is_foreign]
        foreign = data.p_values[tested & data.is_foreign]
        least_rate = fitted.novelty.ranking.least_p_value
        curve = RejectionCurve.of(own, foreign, least_rate, fitted.false_alarm)
    return replace(
        found,
        sensitivity=sensitivity,
        specificity=specificity,
        per_label=per_label,
        rejection_curve=curve,
    )


def _with_classes(found: _Audit, fitted: FittedModel, data: Field, fresh: Array) -> _Audit:
    """With what the rows of the model's own classes show."""
    n_classes = len(found.classes)
    codes = data.codes
    predicted = data.predicted
    groups = data.groups
    known = codes >= 0
    on_own_rows = rate_of_new_rows(predicted != codes, groups, found.seen, fresh & known)
    confusions = count_confusions(codes[known], predicted[known], n_classes)
    rows = data.rows
    kept_codes = codes[data.kept]
    usable = slice(None) if known.all() else kept_codes >= 0
    mismatch = mismatch_of(fitted, data, fresh[data.kept] & (kept_codes >= 0))
    with warnings.catch_warnings():
        # Rows exactly in their subspaces strain the theory's last digits, which no report shows.
        warnings.filterwarnings("ignore", "The noise variance is under")
        risk = Risk(fitted.linear, rows[usable], kept_codes[usable])
        pairs = risk.findings(confusions)
        explanation = risk.explanation(mismatch)
    per_class = _per_class(found, fitted, data, fresh, risk.field_model)
    return replace(
        found,
        _on_own_rows=on_own_rows,
        outcome=compare(on_own_rows, found.cross_validated),
        per_class=tuple(per_class),
        confusions=confusions,
        pair_risk=risk.pairwise,
        pairs=pairs,
        explanation=explanation,
        field_model=risk.field_model,
        relabel=_worth_relabelling(per_class, confusions.sum(axis=1) - np.diag(confusions)),
    )


def _per_class(
    found: Audit, fitted: FittedModel, data: Field, fresh: Array, field_model: SubspaceModel
) -> list[ClassFinding]:
    model = fitted.linear.model
    held = fitted.held_out if found.cross_validated else None
    all_members = class_members(data.codes, len(model.classes))
    kept_members = class_members(data.codes[data.kept], len(model.classes))
    findings = []
    for code, (members, kept) in enumerate(zip(all_members, kept_members, strict=True)):
        before = None
        if held is not None:
            own = held.truth == code
            before = Rate.of(held.predicted[own] != code, held.groups[own])
        angles = np.empty(0)
        if members.size:
            angles = angles_between_bases(model.bases[code], field_model.bases[code])
        new = kept[fresh[data.kept[kept]]]
        groups = data.groups[data.kept[new]]
        change = change_of(fitted.reference, code, data.rows[new], groups, found.drift is not None)
        observed = Rate.of(data.predicted[members] != code, data.groups[members])
        label = model.classes[[code]].tolist()[0]
        findings.append(ClassFinding(label, observed, before, change, angles))
    return findings


def _with_angles(found: ClassifierAudit, model: SubspaceModel) -> ClassifierAudit:
    """With the smallest angles among the classes that are most involved in errors."""
    assert found.confusions is not None
    assert found.pair_risk is not None
    errors = found.confusions - np.diag(np.diag(found.confusions))
    involvement = errors.sum(axis=0) + errors.sum(axis=1) + found.pair_risk.max(axis=1)
    mapped = np.sort(np.argsort(-involvement, kind="stable")[:_MAPPED_CLASSES])
    angles = smallest_angles([model.bases[code] for code in mapped])
    return replace(found, _mapped=(mapped, model.ranks[mapped], angles))


def _worth_relabelling(per_class: list[ClassFinding], errors: Integers) -> tuple[Any, ...]:
    order = np.argsort(-errors, kind="stable")
    enough = np.searchsorted(np.cumsum(errors[order]), _SHARE_TO_RELABEL * errors.sum()) + 1
    return tuple(per_class[code].label for code in order[:enough] if errors[code])
