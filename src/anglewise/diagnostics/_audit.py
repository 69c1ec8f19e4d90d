"""Will the classifier hold in the field?"""

import warnings
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Array, Integers
from .._dask import gathered
from .._labels import class_members, count_confusions
from ..estimators import BaseSubspaceEstimator, SubspaceNoveltyDetector
from ..geometry import angles_between_bases, smallest_angles
from ._audit_record import Audit, ClassFinding
from ._baseline import has_honest_baseline, honest_held_out
from ._changed_columns import changed_columns
from ._changes import change_of
from ._class_model import validated
from ._drift import find_drift
from ._field import Field
from ._listed_rows import mistakes, strangers
from ._method import method_of
from ._mismatch import mismatch_of
from ._naming import Naming
from ._observed import Rate, compare
from ._pipelines import best_of_search, final_step
from ._risk import Risk
from ._seen import find_seen, rate_of_new_rows

_LEAST_SAMPLES = 5
_MAPPED_CLASSES = 24


def audit(
    classifier: Any, X: ArrayLike, y: ArrayLike | None = None, *, groups: ArrayLike | None = None
) -> Audit:
    """Check a fitted classifier or detector on rows from the field.

    With labels it measures the error, ranks the pairs of classes at risk, and says why they are.
    Without, it tests for drift and gives no error figure, since any would be a guess. For a
    detector, labels give sensitivity and specificity. Rows that the model was trained on are
    recognised by their values, and set aside.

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
    classifier = best_of_search(classifier)
    X, y, groups = gathered(X, y, groups)
    n_rows = X.shape[0] if getattr(X, "shape", ()) else len(X)
    data = Field.of(classifier, [(X, slice(None))], n_rows, y, groups, True)
    return audit_field(classifier, data, Naming.for_estimator(classifier, X))


def audit_field(classifier: Any, data: Field, naming: Naming) -> Audit:
    last = final_step(classifier)
    if (n_groups := len(np.unique(data.groups))) < _LEAST_SAMPLES:
        raise ValueError(
            f"An audit needs at least {_LEAST_SAMPLES} independent samples, and there are "
            f"{n_groups}. To show an error under 5% takes 72 without a mistake."
        )
    held, has_baseline = honest_held_out(classifier), has_honest_baseline(classifier)
    if (origin := last._fit.origin) is not None and not origin.has_fair_baseline:
        held = None
    if data.labels is None and not has_baseline:
        raise ValueError(
            "Without labels, an audit compares with rows that were held out in training, and "
            "this classifier has none. Fit it with calibrate=True, and give it any supervised "
            "transform as transformer=, not as an earlier step."
        )
    seen, tested = find_seen(last._fit.judge.fingerprints, data.recognised_by_limits, data.groups)
    fresh = tested
    if data.labels is not None:
        seen, fresh = find_seen(last._fit.fingerprints, data.recognised, data.groups)
    validates_detector = isinstance(last, SubspaceNoveltyDetector) and data.labels is not None
    # Rows that are known to be foreign are meant to look strange.
    if validates_detector:
        tested = tested & ~(data.labelled & (data.codes < 0))
    drift = find_drift(last._fit, data, tested, last._rate) if has_baseline else None
    has_limit = has_baseline or isinstance(last, SubspaceNoveltyDetector)
    has_limit = has_limit and last._fit.novelty.can_reject(last._rate)
    found = Audit(
        last.classes_,
        len(data.predicted),
        n_groups,
        len(data.rows),
        None if held is None else Rate.of_held_out(held),
        drift,
        last._rate,
        seen=seen,
        mistakes=None if data.labels is None else mistakes(data, last.classes_, validates_detector),
        strangers=strangers(data, last.classes_) if has_limit else None,
        columns=changed_columns(classifier, data, tested),
        _naming=naming,
        _detects=isinstance(last, SubspaceNoveltyDetector),
        _origin=origin,
        _validates_detector=validates_detector,
        _method=method_of(
            classifier, labels=data.labels is not None, groups=n_groups < len(data.predicted)
        ),
    )
    if data.labels is None:
        return found
    if validates_detector:
        rates = validated(
            data.rejected, data.labels, data.codes, data.groups, seen, fresh & data.labelled
        )
        found = replace(found, sensitivity=rates[0], specificity=rates[1], per_label=rates[2])
        if len(last.classes_) < 2 or (data.codes < 0).all():
            return found
    with warnings.catch_warnings():
        # Rows exactly in their subspaces strain the theory's last digits, which no report shows.
        warnings.filterwarnings("ignore", "The noise variance is under")
        return _with_labels(found, last, data, fresh)


def _with_labels(
    found: Audit, classifier: BaseSubspaceEstimator, data: Field, fresh: Array
) -> Audit:
    model, n_classes = classifier.model_, len(found.classes)
    labels, codes, predicted, groups = data.labels, data.codes, data.predicted, data.groups
    assert labels is not None
    known = codes >= 0
    if n_classes < 2:
        raise ValueError("A model of one class makes no class errors. Audit it without labels.")
    if not known.any():
        raise ValueError(
            "None of the labels is a class of the model: they begin "
            f"{labels[data.labelled][:3].tolist()}, and its classes {model.classes[:3].tolist()}."
        )
    wrong, labelled = predicted != codes, data.labelled
    observed = Rate.of(wrong[labelled], groups[labelled])
    on_new_rows = rate_of_new_rows(wrong, groups, found.seen, fresh & labelled)
    confusions = count_confusions(codes[known], predicted[known], n_classes)
    rows, kept_codes, kept_groups = data.rows, codes[data.kept], groups[data.kept]
    usable = slice(None) if known.all() else kept_codes >= 0
    risk = Risk(classifier, rows[usable], kept_codes[usable])
    mismatch = mismatch_of(classifier, data, fresh[data.kept] & (kept_codes >= 0))
    held = classifier._fit.held_out if found.cross_validated else None

    per_class = []
    both = zip(class_members(codes, n_classes), class_members(kept_codes, n_classes), strict=True)
    for code, (members, kept) in enumerate(both):
        before = None
        if held is not None:
            own = held.truth == code
            before = Rate.of(held.predicted[own] != code, held.groups[own])
        kept = kept[fresh[data.kept[kept]]]
        bases = model.bases[code], risk.field_model.bases[code]
        finding = ClassFinding(
            model.classes[[code]].tolist()[0],
            Rate.of(predicted[members] != code, groups[members]),
            before,
            change_of(
                classifier._fit.judge, code, rows[kept], kept_groups[kept], found.drift is not None
            ),
            angles_between_bases(*bases) if members.size else np.empty(0),
        )
        per_class.append(finding)

    errors = confusions - np.diag(np.diag(confusions))
    involvement = errors.sum(axis=0) + errors.sum(axis=1) + risk.pairwise.max(axis=1)
    mapped = np.sort(np.argsort(-involvement, kind="stable")[:_MAPPED_CLASSES])
    return replace(
        found,
        observed=observed,
        on_new_rows=on_new_rows,
        outcome=compare(on_new_rows, found.cross_validated),
        per_class=tuple(per_class),
        confusions=confusions,
        unknown_labels=dict(Counter(labels[labelled & ~known].tolist()).most_common()),
        pair_risk=risk.pairwise,
        pairs=risk.findings(confusions),
        explanation=risk.explanation(mismatch),
        field_model=risk.field_model,
        relabel=_worth_relabelling(per_class, errors.sum(axis=1)),
        _mapped=(
            mapped,
            model.ranks[mapped],
            smallest_angles([model.bases[code] for code in mapped]),
        ),
    )


def _worth_relabelling(per_class: list[ClassFinding], errors: Integers) -> tuple[Any, ...]:
    """The fewest classes that hold three quarters of the errors."""
    order = np.argsort(-errors, kind="stable")
    enough = np.searchsorted(np.cumsum(errors[order]), 0.75 * errors.sum()) + 1
    return tuple(per_class[code].label for code in order[:enough] if errors[code])
