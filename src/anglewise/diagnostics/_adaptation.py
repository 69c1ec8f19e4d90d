"""What `adapt` has changed and what held-out labels say of that, as a record and in words."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from scipy import stats

from ..arrays import Array, Floats
from ..estimators import FittedModel
from ..fitting import Settings
from ..fitting.adapting import Adapted
from ..labels import class_codes
from ..novelty import samples_needed
from ..pages import (
    Document,
    Finding,
    FitSummary,
    Listing,
    Method,
    Result,
    Section,
    Tone,
    baseline_in_words,
    choices_in_words,
    first_member_note,
    samples,
    short_percent,
    span,
)
from ..samples import Rows
from ..text import counted, names, percent
from ._rates import Rate

# The level at which held-out labels are said to tell two classifiers apart.
_LEVEL = 0.05
# So many labels show a difference of a few points.
_MANY_LABELS = 200
# An error over this share of that of guessing suggests that the labels are not those of the rows.
_NEAR_GUESSING = 0.75


@dataclass(frozen=True, eq=False)
class Adaptation(Result):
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
    def of(cls, old: FittedModel, new: FittedModel, found: Adapted, method: Method) -> Self:
        decision = found.decision
        pool = found.pool
        rows = pool.sample_as_given
        false_alarm = old.false_alarm
        settings = old.linear.settings
        classes = new.classes
        codes = pool.given.over(new.classes).codes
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
            new_classes=tuple(classes[class_codes(classes, old.classes) < 0].tolist()),
            unlabelled_classes=tuple(np.delete(classes, codes[codes >= 0]).tolist()),
            _old_settings=Settings(settings.rank, settings.center, settings.whitening),
            _false_alarm=false_alarm,
            _unchanged=new.linear.model is old.linear.model,
            _few_classes=found.few_classes,
            _disputed=found.disputed,
            _n_seen=pool.n_seen,
            _n_new_samples=pool.n_vouching_samples,
            _n_old_members=len(old.members),
            _method=method,
        )

    def _document(self) -> Document:
        return _adaptation_document(self)


def _errors(old: FittedModel, found: Adapted) -> tuple[Rate | None, Rate | None, float | None]:
    """Those of the old and the new classifier on the held-out labels, and McNemar's p-value."""
    held = found.decision.held
    if held is None or old.detects:
        return None, None, None
    rows = found.pool.everything
    groups = np.unique(held.groups, return_inverse=True)[1]
    was_wrong = class_codes(old.decider.labels(rows.X[held.positions]), rows.classes) != held.truth
    is_wrong = held.measured.predicted != held.truth
    gains = np.bincount(groups, was_wrong.astype(float) - is_wrong)
    n_changed = np.count_nonzero(gains)
    p_value = stats.binomtest((gains > 0).sum(), n_changed).pvalue if n_changed else 1.0
    return Rate.of(was_wrong, groups), Rate.of(is_wrong, groups), float(p_value)


def _rejected(
    fitted: FittedModel, rows: Rows, false_alarm: float, were_learnt: bool
) -> Rate | None:
    """If the limits `were_learnt` from these rows, those that were held out count as they were."""
    if not (fitted.has_limits and fitted.novelty.can_reject(false_alarm)):
        return None
    novelty = fitted.novelty
    p_values: Array = novelty.p_values_of(rows.X, rows.observed)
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
    n_labelled = found.pool.n_vouching_samples
    needed = samples_needed(false_alarm)
    return needed - n_labelled if n_labelled < needed else n_labelled


def _adaptation_document(found: Adaptation) -> Document:
    fitted = found._method.fitted
    assert fitted is not None
    tone, reason = _verdict(found, fitted)
    summary = f"It had {counted(found.n_rows, 'field row')}, {found.n_labelled:,} with a label."
    sections = [Section("What changed", _changes(found, fitted))]
    if found.before is not None and found.after is not None and fitted.origin is not None:
        text = (
            f"From {samples(found.after.n_rows, found.after.n_groups)}, held out in three folds. "
            "The same labels chose how to adapt, which flatters the second figure. "
            + baseline_in_words(fitted.origin)
        )
        table = _before_and_after("Error", found.before, found.after)
        sections.append(Section("Held-out field labels", [table, text], "measured"))
    if found.rejected_after is not None:
        table = _before_and_after("Rejected", found.rejected_before, found.rejected_after)
        sections.append(Section("Rows that fit no class", [table, *_limits(found)], "measured"))
    decision = _decision(found, tone)
    return Document(
        "Adaptation", decision, f"{reason} {summary}", tone, _advice(found), details=sections
    )


def _decision(found: Adaptation, tone: Tone) -> str:
    if found._unchanged:
        return "Nothing was adapted."
    if tone == "bad":
        return "Do not use the new model yet."
    return "Audit the new model before you use it."


def _advice(found: Adaptation) -> list[str]:
    if found.labels_needed:
        return [
            "The rejected rows may be foreign, adulterated or spoilt. If they are genuine, label "
            f"{counted(found.labels_needed, 'more sample')}, drawn at random, and adapt the "
            "original model again with all the labels."
        ]
    if found._disputed:
        return ["Check the labels at their source, and adapt the original model again."]
    if found._unchanged and found.shifted:
        return ["Label rows of all classes, and adapt again."]
    if found._unchanged:
        return ["Keep using the model."]
    return ["Label fresh samples, drawn at random, and audit the new model on them."]


def _before_and_after(quantity: str, before: Rate | None, after: Rate) -> Listing:
    rows = [
        [name, percent(rate.value), span(rate.low, rate.high)]
        for name, rate in [("Before", before), ("After", after)]
        if rate is not None
    ]
    return Listing(["Model", quantity, "Could be"], rows)


def _verdict(found: Adaptation, fitted: FitSummary) -> Finding:
    tone: Tone
    if found._unchanged:
        tone = "unsure"
        cause = "No correction passed the checks" if found.shifted else "The rows have not drifted"
        text = f"{cause}, so the model is unchanged."
    elif fitted.settings.detects:
        tone = "unsure"
        text = "The detector has learnt from the rows that are labelled as its own."
    elif fitted.origin is not None and fitted.origin.baseline == "clusters":
        tone = "unsure"
        text = "The labels are the names of clusters, so no error against them is a measurement."
    else:
        tone, text = _outcome(found, fitted.n_classes)
    if found.n_labelled and 2 * len(found.unlabelled_classes) >= fitted.n_classes:
        text += f" {len(found.unlabelled_classes):,} of {fitted.n_classes:,} classes have no label."
    if found.new_classes:
        text += f" New classes: {names(found.new_classes)}."
    if found._disputed:
        tone = "bad"
        text += (
            " Check the labels: they show far more errors than training did, though the rows have "
            "not drifted. The error baseline leaves them out."
        )
    if found.rejected_after is not None:
        text += " " + _rejection(found, found.rejected_after)
    return Finding("bad" if found.labels_needed else tone, text)


def _rejection(found: Adaptation, after: Rate) -> str:
    share = f"{percent(after.value)} of these rows"
    if found.limits_moved:
        before = found.rejected_before
        were = "" if before is None else f", where {percent(before.value)} did"
        return f"The limits of rejection have moved, and {share} fit no class{were}."
    limits = "the old classes" if found.new_classes else "rejection"
    still = f", and {share} still fit no class" if found.labels_needed else ""
    return f"The limits of {limits} have not moved{still}."


def _outcome(found: Adaptation, n_classes: int) -> Finding:
    if found.before is None or found.after is None or found.p_value is None:
        why = "There are no labels"
        if found.n_labelled:
            why = "The labels are too few, or not new enough to test on"
        return Finding(
            "unsure",
            f"{why}, so the new model is unchecked. It gives {percent(found.changed_share)} of "
            "these rows another class than the old one.",
        )
    before = percent(found.before.value)
    after = percent(found.after.value)
    text = f"On held-out field labels the error went from {before} to {after}."
    if found.after.value > _NEAR_GUESSING * (1 - 1 / n_classes):
        return Finding("bad", f"{text} That is near guessing: are the labels those of these rows?")
    if found._few_classes:
        return Finding("unsure", f"{text} They are of few classes, so the others are unchecked.")
    if found.after.value == found.before.value:
        return Finding("unsure", f"On held-out field labels the error stayed at {after}.")
    if found.p_value >= _LEVEL and found.after.n_groups < _MANY_LABELS:
        return Finding("unsure", f"{text} These labels are too few to tell whether it has changed.")
    if found.p_value >= _LEVEL:
        return Finding("unsure", f"{text} That is within chance.")
    if found.after.value > found.before.value:
        return Finding("bad", f"{text} Keep the old model.")
    return Finding("unsure", f"{text} That fall is beyond chance.")


def _limits(found: Adaptation) -> list[str]:
    needed = samples_needed(found._false_alarm)
    n_labelled = found._n_new_samples
    if found.limits_moved:
        why = (
            f"The limits have moved. They come from {counted(n_labelled, 'labelled sample')}. The "
            "fewer those are, the more foreign rows pass, so audit with some that you know. Rows "
            "from the old conditions may now be rejected, and at a false-alarm rate under "
            f"1/{n_labelled + 1:,} no row is."
        )
    elif not found.shifted:
        why = "The limits have not moved, because the rows have not drifted."
    elif n_labelled < needed:
        why = (
            "The limits have not moved, because only a label vouches for a row. New ones need at "
            f"least {needed:,} labelled samples of the model's classes that it has not seen, and "
            f"it had {n_labelled:,}."
        )
    else:
        why = "The limits have not moved, because the labelled rows fit them."
    if found.new_classes:
        why += " A new class has limits of its own, so rows like its labelled ones now pass."
    if found.new_classes and found._n_old_members and not found.limits_moved:
        why += " All classes now have the limits of member 1, which may differ from the ensemble's."
    rate = short_percent(found._false_alarm)
    return [f"{why} Of genuine rows, about {rate} should fit no class."]


def _changes(found: Adaptation, fitted: FitSummary) -> list[str]:
    lines = [
        "The rows have drifted: they would raise the alarm of an audit."
        if found.shifted
        else "The rows would raise no drift alarm in an audit."
    ]
    if not found._unchanged:
        lines += _steps(found, fitted)
    elif found.shifted and not fitted.settings.detects:
        lines.append(
            "No common shift or gains explain the change, and without labels no other step is safe."
        )
    if found.new_classes:
        lines.append("Check that no new class is misspelt, or a mark for a missing label.")
    if found.n_labelled and found.unlabelled_classes:
        lines.append(f"No field label checks {names(found.unlabelled_classes)}.")
    if found._n_seen:
        lines.append(f"The old model had learnt from {found._n_seen:,} of these rows already.")
    if found.n_passed_over:
        rows = counted(found.n_passed_over, "row")
        lines.append(f"Passed over, as blank or standing apart from the rest: {rows}.")
    return lines


def _steps(found: Adaptation, fitted: FitSummary) -> list[str]:
    lines = []
    members = fitted.members
    if members:
        weights = "weighed again on the labels" if found.after else "could not be weighed again"
        lines.append(
            f"The members were adapted one by one, and {weights}. "
            + first_member_note(members, "The changes that are listed here")
        )
        n_dropped = found._n_old_members - len(members)
        if n_dropped:
            lines.append(f"Dropped, as unfit for these rows: {counted(n_dropped, 'member')}.")
    if found.alignment == "shift":
        lines.append("All classes were moved by one common shift.")
    elif found.alignment == "gains":
        low, high = np.quantile(found.gains, [0.05, 0.95])
        lines.append(
            f"Each column was given a gain, most from {low:.2g} to {high:.2g}, and a shift, for "
            "all classes alike."
        )
    if found.old_rows < np.inf:
        weight = counted(round(found.old_rows), "field row")
        lines.append(f"The training rows of a class now count for {weight} at most.")
    elif found.n_labelled:
        lines.append("The training rows keep their full weight.")
    old, new = (choices_in_words(one, one.rank) for one in (found._old_settings, fitted.settings))
    if old != new:
        lines += [f"Settings before: {old}", f"Settings now: {new}"]
    if found.n_self_trained:
        rows = counted(found.n_self_trained, "row")
        lines.append(f"It learnt from {rows} under predicted labels, but its limits did not.")
    elif found.n_labelled < found.n_rows:
        lines.append("It did not learn from predicted labels.")
    return lines
