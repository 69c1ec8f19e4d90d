"""A fitted estimator, in words."""

from collections.abc import Sequence

from .._text import counted, percent
from ..diagnostics import Description
from ..fitting import Settings
from ._document import Chart, Document, Section, Table, angle_span, names, span
from ._members import first_member_note, members_parts, whitening_in_words
from ._origin import is_from_field, origin_in_words


def model_document(found: Description, *, every_class: bool) -> Document:
    verdict = f"{found.kind}: {counted(len(found.classes), 'class')}, "
    n_rows = sum(found.counts) + len(found.outliers)
    verdict += f"{counted(found.n_features, 'feature')}, {counted(n_rows, 'row')}."
    if found.error is not None:
        rate = found.error
        adapted = is_from_field(found.origin)
        name = "Accuracy on held-out field labels" if adapted else "Cross-validated accuracy"
        summary = (
            f"{name}: {percent(1 - rate.value)} (95% interval: "
            f"{span(1 - rate.high, 1 - rate.low)}; {counted(rate.n_rows, 'held-out row')})."
        )
        summary += _against_guessing(1 - rate.high, found)
    elif found.detects:
        summary = found.cannot_reject or _rejection(found)
    else:
        summary = "No cross-validated accuracy is known."
    settings = found.settings
    lines: list[str | Table | Chart] = (
        members_parts(found.members)
        if found.members
        else [settings_in_words(settings, found.ranks, found.noise_variance)]
    )
    if found.origin is not None:
        lines.append(origin_in_words(found.origin, found.detects))
    if settings.priors is not None:
        lines.append(f"Priors: {'equal' if settings.priors == 'uniform' else 'as given'}.")
    if found.false_alarm is not None and not found.detects:
        lines.append(found.cannot_reject or f"When asked to reject: {_rejection(found).lower()}")
    if found.weighted:
        lines.append("The rows have weights.")
    if found.outliers:
        lines.append(f"Set aside as outliers: {len(found.outliers):,} of these rows.")
    if found.steps:
        lines.append(f"Applied first: {names(found.steps)}.")
    if every_class and found.features:
        label = f" Label: {found.label}." if found.label else ""
        lines.append(f"Features: {names(found.features)}.{label}")
    sections = [Section("Settings", lines)]
    if every_class:
        rows = zip(found.classes, found.counts, found.ranks, strict=True)
        header = ["Class", "Rows", "Rank in member 1" if found.members else "Rank"]
        sections.append(Section("Classes", [Table(header, list(rows))]))
    if found.closest:
        header = ["Class", "Class", "Confused in cross-validation", "Principal angles"]
        pairs = [
            [first, second, "–" if count is None else count, angle_span(angles)]
            for first, second, count, angles in found.closest
        ]
        note = filter(None, [first_member_note(found.members, "The angles")])
        sections.append(Section("Closest pairs", [Table(header, pairs, 2), *note]))
    return Document("Model", verdict, summary, sections)


def _rejection(found: Description) -> str:
    assert found.false_alarm is not None
    return f"It rejects up to about {100 * found.false_alarm:g}% of each class's own rows."


def settings_in_words(settings: Settings, ranks: Sequence[int], noise_variance: float) -> str:
    low, high = min(ranks), max(ranks)
    rank = low if low == high else f"{low} to {high}"
    return f"{choices_in_words(settings, rank)} Noise variance {noise_variance:.3g}."


def choices_in_words(settings: Settings, rank: object) -> str:
    through = "each class mean" if settings.center else "the origin"
    whitening = whitening_in_words(*settings.whitening or (None, False))
    return f"Rank {rank}, through {through}. Whitening: {whitening}."


def _against_guessing(lowest_accuracy: float, found: Description) -> str:
    majority, chance = found.majority_accuracy, found.chance_accuracy
    assert majority is not None
    assert chance is not None
    guessing = f" Always guessing the largest class gives {percent(majority)}"
    if lowest_accuracy > majority:
        return f"{guessing}."
    # Priors and weights give up accuracy on purpose, for the sake of the small classes.
    if (found.settings.priors is not None or found.weighted) and lowest_accuracy > chance:
        return f"{guessing}, and guessing each class as often as this model, {percent(chance)}."
    return f"{guessing}, which the interval does not clear: the data show no signal."
