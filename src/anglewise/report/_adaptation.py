"""An adaptation, in words."""

import numpy as np

from .._text import counted, percent
from ..diagnostics import Adaptation, Fitted, Rate
from ..fitting import samples_needed
from ._document import Document, Section, Table, names, samples, span
from ._members import first_member_note
from ._model import choices_in_words
from ._origin import baseline_in_words
from ._verdict import Finding, Tone

# The level at which held-out labels are said to tell two classifiers apart.
_LEVEL = 0.05
# So many labels show a difference of a few points. An error over this share of that of guessing
# suggests that the labels are not those of the rows.
_MANY_LABELS, _NEAR_GUESSING = 200, 0.75


def adaptation_document(found: Adaptation) -> Document:
    fitted = found._method.fitted
    assert fitted is not None
    tone, verdict = _verdict(found, fitted)
    summary = f"It had {counted(found.n_rows, 'field row')}, {found.n_labelled:,} with a label. "
    summary += "Only an audit on fresh, randomly drawn rows measures the result."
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
    return Document("Adaptation", verdict, summary, sections, tone)


def _before_and_after(quantity: str, before: Rate | None, after: Rate) -> Table:
    rows = [
        [name, percent(rate.value), span(rate.low, rate.high)]
        for name, rate in [("Before", before), ("After", after)]
        if rate is not None
    ]
    return Table(["Model", quantity, "95% interval"], rows)


def _verdict(found: Adaptation, fitted: Fitted) -> Finding:
    tone: Tone
    if found._unchanged:
        tone, text = "unsure", "The model is as it was."
    elif fitted.settings.detects:
        tone, text = "unsure", "The detector has learnt from the rows that are labelled as its own."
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
    before, after = percent(found.before.value), percent(found.after.value)
    text = f"On held-out field labels the error went from {before} to {after}."
    if found.after.value > _NEAR_GUESSING * (1 - 1 / n_classes):
        return Finding("bad", f"{text} That is near guessing: are the labels those of these rows?")
    if found._few_classes:
        return Finding("unsure", f"{text} They are of few classes, so the others are unchecked.")
    if found.p_value >= _LEVEL and found.after.n_groups < _MANY_LABELS:
        return Finding("unsure", f"{text} These labels are too few to tell whether it has changed.")
    if found.p_value >= _LEVEL:
        return Finding("unsure", f"{text} That is within chance.")
    if found.after.value > found.before.value:
        return Finding("bad", f"{text} Keep the old model.")
    return Finding("unsure", f"{text} That fall is beyond chance.")


def _limits(found: Adaptation) -> list[str]:
    needed, n_labelled = samples_needed(found._false_alarm), found._n_new_samples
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
    lines = [f"{why} Of genuine rows, about {100 * found._false_alarm:g}% should fit no class."]
    if found.labels_needed:
        lines.append(
            "More than that do. They may be foreign, adulterated or spoilt. If they are genuine, "
            f"label {counted(found.labels_needed, 'more sample')}, drawn at random, and adapt the "
            "original model again with all the labels."
        )
    return lines


def _changes(found: Adaptation, fitted: Fitted) -> list[str]:
    lines = [
        "The rows have drifted: they would raise the alarm of an audit."
        if found.shifted
        else "The rows would raise no drift alarm in an audit."
    ]
    if not found._unchanged:
        lines += _steps(found, fitted)
    elif found.shifted and not fitted.settings.detects:
        lines.append(
            "No common shift or gains explain the change, and without labels no other step is "
            "safe. Label rows of all classes, and adapt again."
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


def _steps(found: Adaptation, fitted: Fitted) -> list[str]:
    lines = []
    if members := fitted.members:
        weights = "weighed again on the labels" if found.after else "could not be weighed again"
        lines.append(
            f"The members were adapted one by one, and {weights}. "
            + first_member_note(members, "The changes that are listed here")
        )
        if n_dropped := found._n_old_members - len(members):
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
    lines += [f"Settings before: {old}", f"Settings now: {new}"] * (old != new)
    if found.n_self_trained:
        rows = counted(found.n_self_trained, "row")
        lines.append(f"It learnt from {rows} under predicted labels, but its limits did not.")
    elif found.n_labelled < found.n_rows:
        lines.append("It did not learn from predicted labels.")
    return lines
