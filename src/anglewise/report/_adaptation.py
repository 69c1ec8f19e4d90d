"""An adaptation, in words."""

import numpy as np

from .._text import counted, percent
from ..diagnostics import Adaptation
from ._document import Document, Section, Table, names, samples, span
from ._members import first_member_note
from ._model import choices_in_words
from ._verdict import Finding

# The level at which held-out labels are said to tell two classifiers apart.
_LEVEL = 0.05
# So many labels show a difference of a few points. An error over this share of that of guessing
# suggests that the labels are not those of the rows.
_MANY_LABELS, _NEAR_GUESSING = 200, 0.75


def adaptation_document(found: Adaptation) -> Document:
    tone, verdict = _verdict(found)
    summary = f"It had {counted(found.n_rows, 'field row')}, {found.n_labelled:,} with a label. "
    summary += "Only an audit on fresh, randomly drawn rows measures the result."
    sections = [Section("What changed", _changes(found))]
    if found.before is not None and found.after is not None:
        rows = [
            [name, percent(rate.value), span(rate.low, rate.high)]
            for name, rate in [("Before", found.before), ("After", found.after)]
        ]
        text = (
            f"From {samples(found.after.n_rows, found.after.n_groups)}, each held out in turn. The "
            "same labels chose how to adapt, which flatters the second figure. Rows that were "
            "suggested are no fair sample either. "
        )
        text += (
            "These labels are of only a few classes, so the new model has no error baseline."
            if found._narrow
            else "Later audits compare with that figure."
        )
        table = Table(["Model", "Error", "95% interval"], rows)
        sections.append(Section("Held-out field labels", [table, text], "measured"))
    return Document("Adaptation", verdict, summary, sections, tone)


def _verdict(found: Adaptation) -> Finding:
    tone, text = _outcome(found)
    if found.n_labelled and 2 * len(found.unlabelled_classes) >= found._n_classes:
        text += f" {len(found.unlabelled_classes):,} of {found._n_classes:,} classes have no label."
    if found.new_classes:
        text += f" New classes: {names(found.new_classes)}."
    return Finding(tone, text)


def _outcome(found: Adaptation) -> Finding:
    if found.before is None or found.after is None or found.p_value is None:
        why = "There are no labels"
        if found.n_labelled:
            why = (
                "The labels are too few, of too few of the old classes or not new enough to test on"
            )
        return Finding(
            "unsure",
            f"{why}, so the new model is unchecked, and has no error baseline. It gives "
            f"{percent(found.changed_share)} of these rows another class than the old one.",
        )
    before, after = percent(found.before.value), percent(found.after.value)
    text = f"On held-out field labels the error went from {before} to {after}."
    if found.after.value > _NEAR_GUESSING * (1 - 1 / found._n_classes):
        return Finding("bad", f"{text} That is near guessing: are the labels those of these rows?")
    if found.p_value >= _LEVEL and found.after.n_groups < _MANY_LABELS:
        return Finding("unsure", f"{text} These labels are too few to tell whether it has changed.")
    if found.p_value >= _LEVEL:
        return Finding("unsure", f"{text} That is within chance.")
    if found.after.value > found.before.value:
        return Finding("bad", f"{text} Keep the old model.")
    return Finding("unsure", f"{text} That fall is beyond chance.")


def _changes(found: Adaptation) -> list[str]:
    lines = [
        "The rows lie further from their classes than training rows did."
        if found.shifted
        else "The rows lie about as near to their classes as training rows did."
    ]
    if members := found._method.members:
        weights = "weighed again on the labels" if found.after else "could not be weighed again"
        lines.append(
            f"The members were adapted one by one, and {weights}. "
            + first_member_note(members, "The changes that are listed here")
        )
        if n_dropped := found._n_old_members - len(members):
            lines.append(f"Dropped, as unfit for these rows: {counted(n_dropped, 'member')}.")
    low, high = np.quantile(found.gains, [0.05, 0.95])
    gains = f"Each column was given a gain, most from {low:.2g} to {high:.2g}, and a shift"
    lines += {
        "none": [],
        "shift": ["All classes were moved by one common shift."],
    }.get(found.alignment, [f"{gains}, for all classes alike."])
    if found.old_rows < np.inf:
        weight = counted(round(found.old_rows), "field row")
        lines.append(f"The training rows of a class now count for {weight} at most.")
    elif found.n_labelled:
        lines.append("The training rows keep their full weight.")
    old, new = (choices_in_words(settings, settings.rank) for settings in found._settings)
    lines += [f"Settings before: {old}", f"Settings now: {new}"] * (old != new)
    if found.n_self_trained:
        lines.append(
            f"It learnt from {counted(found.n_self_trained, 'row')} under predicted labels."
        )
    elif found.n_labelled < found.n_rows:
        lines.append("It did not learn from predicted labels.")
    if (
        found.shifted
        and found.after is None
        and found.alignment == "none"
        and not found.n_self_trained
    ):
        lines.append("No step measured as safe. Label some rows from all classes, and adapt again.")
    if found._balanced:
        lines.append(
            "This takes the classes to be about as frequent in the field as in training. If they "
            "are not, the new model can be worse than the old."
        )
    if found.new_classes:
        lines.append("Check that no new class is misspelt, or a mark for a missing label.")
    if found.n_labelled and found.unlabelled_classes:
        lines.append(f"No field label checks {names(found.unlabelled_classes)}.")
    if found._n_seen:
        lines.append(f"The old model had learnt from {found._n_seen:,} of these rows already.")
    if found._n_wild:
        lines.append(
            f"Passed over, as blank or far from all others: {counted(found._n_wild, 'row')}."
        )
    return lines
