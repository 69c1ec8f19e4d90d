"""The report of a classifier's audit with labels."""

from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from ...arrays import Array, Floats, Integers
from ...pages import (
    GOOD_ERROR,
    MOST_MAPPED_CLASSES,
    Chart,
    Content,
    Document,
    Finding,
    Json,
    Listing,
    Section,
    angle_span,
    baseline_in_words,
    confusion_parts,
    is_from_field,
    map_height,
    names,
    samples,
    span,
    when_measured,
)
from ...text import counted, percent
from .._rates import TOLERATED_RISE, Rate, chance_accuracy
from ._column_report import columns_section
from ._json import audit_json
from ._record import Audit, ClassFinding
from ._risk import Explanation
from ._sections import cause_advice, drift_section, mistakes_sections, repair_advice, stranger_parts
from ._verdict import audit_document, drift_findings, seen_note, verdict

# If noise moves the error by less than this share, its curve is a flat line and is not drawn.
_LEAST_NOISE_EFFECT = 0.1
# Angles that all lie within this many degrees make a flat map. That includes subspaces so large
# that any two intersect, whose smallest angles are all zero.
_LEAST_ANGLE_RANGE = 5
# Two classes make one pair, whose angles the table gives already.
_LEAST_CLASSES = 3


@dataclass(frozen=True, eq=False, repr=False)
class ClassifierAudit(Audit):
    """The audit of a classifier on labelled rows."""

    # For the classes with most errors: their positions, ranks, and smallest angles.
    _mapped: tuple[Array, ...] = ()

    def _document(self) -> Document:
        return _document(self)

    def _json(self) -> Json:
        return audit_json(self)


def _document(audit: ClassifierAudit) -> Document:
    observed = audit.observed
    explanation = audit.explanation
    assert observed is not None
    assert explanation is not None
    new = audit.on_new_rows
    if new is None:
        summary = f"It gets {percent(observed.value)} of them wrong, which flatters it."
    else:
        summary = (
            f"The true error lies between {percent(new.low)} and {percent(new.high)} "
            f"(95% interval, from {samples(new.n_rows, new.n_groups)})."
        )
    summary += _baseline(audit)
    if audit.n_modelled < audit.n_rows:
        summary += f" Errors are counted on all rows, and explained from {audit.n_modelled:,}."
    summary += seen_note(audit)
    if audit._n_set_aside:
        summary += " The tables below count all rows."
    findings = [*_error(audit), *_lost_classes(audit), *_unknown_labels(audit)]
    found = verdict(audit, [*findings, *drift_findings(audit)])
    sections = [
        _errors(audit),
        *mistakes_sections(audit, "the surest mistakes first"),
        _pairs(audit),
        _changes(audit),
        columns_section(audit),
    ]
    if audit.drift and audit.drift.classes:
        sections.append(drift_section(audit, audit.drift, stranger_parts(audit)))
    sections += [
        *_mismatch(audit, observed, explanation),
        _reasons(audit, observed, explanation),
        Section("What to do next", _advice(audit, observed, explanation, found.tone)),
    ]
    return audit_document(audit, "Audit with labels", found, summary, sections)


def _baseline(audit: Audit) -> str:
    before = audit.cross_validated
    origin = audit._origin
    if before is None and origin is not None and not origin.has_fair_baseline:
        return f" The model was adapted. {baseline_in_words(origin)}"
    if before is None:
        return " There is no honest cross-validated error from training to compare it with."
    source = "Cross-validation in training"
    if is_from_field(origin):
        source = "When the model was adapted, held-out field labels"
    return f" {source} gave {percent(before.value)} ({span(before.low, before.high)})."


def _errors(audit: Audit) -> Section:
    assert audit.confusions is not None
    labels = audit.classes.tolist()
    counts = audit.confusions
    errors = counts - np.diag(np.diag(counts))

    def row(code: int) -> list[object]:
        rate = audit.per_class[code].observed
        before = audit.per_class[code].cross_validated
        now = ["0", "–", "–"]
        if rate is not None:
            now = [f"{rate.n_rows:,}", percent(rate.value), span(rate.low, rate.high)]
        mistake = labels[errors[code].argmax()] if errors[code].any() else "–"
        return [labels[code], mistake, *now, percent(before.value) if before else "–"]

    rates = [-finding.observed.value if finding.observed else 1 for finding in audit.per_class]
    header = ["Class", "Most often taken for", "Rows", "Error", "95% interval"]
    header.append(when_measured(audit._origin).capitalize())
    parts: list[Content] = [
        Listing(header, [row(code) for code in np.argsort(rates, kind="stable").tolist()], 2)
    ]
    if audit.unknown_labels:
        parts.append(
            f"Counted as errors: {counted(sum(audit.unknown_labels.values()), 'row')} with a label "
            f"that the classifier has never seen ({names(list(audit.unknown_labels))})."
        )
    parts += confusion_parts(_mistakes(errors), labels)
    return Section("Errors by class", parts, "measured")


def _mistakes(errors: Integers) -> Integers:
    true, given = np.nonzero(errors)
    mistakes = np.column_stack([true, given, errors[true, given]])
    return mistakes[np.argsort(-mistakes[:, 2], kind="stable")]


def _pairs(audit: ClassifierAudit) -> Section:
    header = ["True class", "Rival", "Modelled risk", "Bound", "Seen", "Angles"]
    certificates = any(pair.certified is not None for pair in audit.pairs)
    if certificates:
        header.append("Theorem 2")
    rows = []
    for pair in audit.pairs:
        risks = percent(pair.modelled_error), percent(pair.bound)
        row = [pair.true, pair.rival, *risks, pair.observed, angle_span(pair.angles)]
        if certificates:
            row.append("certified" if pair.certified else "not certified")
        rows.append(row)
    parts: list[Content] = [
        "How likely a row of one class is to look more like its rival, according to a model "
        "fitted to these rows. Trust the order more than the figures. The bound is that of "
        "Theorem 1; “seen” counts real mistakes; small angles mean similar classes.",
        Listing(header, rows, 2),
    ]
    if certificates:
        parts.append(
            "“Certified” means that the pair's error would vanish without noise. “Not certified” "
            "means only that this could not be shown, not that the pair will fail."
        )
    parts += _angle_parts(audit)
    return Section("Pairs at risk", parts, "modelled")


def _changes(audit: Audit) -> Section:
    changed = [one for one in audit.per_class if one.change.moved or one.change.turned]
    changed.sort(key=lambda one: -(one.observed.value if one.observed else 0))
    untested = [one.label for one in audit.per_class if one.change.moved is None]
    parts: list[Content] = []
    if changed:
        parts += [
            f"{counted(len(changed), 'class')} changed by more than so few rows would show by "
            "chance. A class has moved if its average row is elsewhere; the shift is in units of "
            "its spread. It has turned if its rows lie at a wider angle to its training subspace: "
            "it varies in new ways, or is noisier.",
            Listing(
                ["Class", "Change", "Shift", "Angle now", "In training"],
                [_change(one) for one in changed],
                2,
            ),
        ]
    elif len(untested) < len(audit.per_class):
        tests = "moved or turned" if audit.cross_validated else "moved"
        parts.append(f"No class has {tests} by more than so few rows would show by chance.")
    if untested:
        parts.append(
            f"Too few new samples to tell, where at least 2 are needed: {names(untested)}."
        )
    return Section("What has changed", parts, "measured")


def _change(finding: ClassFinding) -> list[object]:
    change = finding.change
    kinds = compress(["moved", "turned"], [change.moved, change.turned])
    angles = [
        "–" if angle is None else f"{np.degrees(angle):.0f}°"
        for angle in (change.angle, change.expected_angle)
    ]
    return [finding.label, " and ".join(kinds), f"{change.shift:.2f}", *angles]


def _mismatch(audit: Audit, observed: Rate, found: Explanation) -> list[Section]:
    if not observed.value or audit.on_new_rows is None or _is_of_an_ensemble(audit):
        return []
    opening = {
        True: "Labels from the field would help.",
        False: "Little of the error is mismatch between training and these rows.",
        None: "These rows cannot tell how much of the error is mismatch with training.",
    }[found.labels_help]
    text = (
        f"{opening} A model that also learns from them, or from them alone, cures "
        f"{found.mismatch_share:.0%} of the mistakes on rows that it has not seen. The share that "
        f"is mismatch lies between {found.mismatch_low:.0%} and {found.mismatch_high:.0%}."
    )
    return [Section("Mismatch", [text], "measured")]


def _reasons(audit: Audit, observed: Rate, found: Explanation) -> Section:
    modelled, floor = (span(error.lower, error.upper) for error in (found.modelled, found.floor))
    n_pairs = sum(bool(one.observed) for one in audit.per_class) * (len(audit.classes) - 1)
    scope = f" in the {found.n_pairs} riskiest pairs" if found.n_pairs < n_pairs else ""
    opening = f"These figures are the model's, not measurements. It puts the error{scope} at "
    if _is_of_an_ensemble(audit):
        text = (
            f"Member 1 on its own has a modelled error{scope} of {modelled}. The theory does not "
        )
        return Section("Why", [text + "cover the mean of several models."], "modelled")
    if found.is_negligible:
        text = (
            opening
            + f"{modelled}, too little to explain. Any real errors are rows unlike the rest."
        )
        return Section("Why", [text], "modelled")
    cleaner = (
        "Cleaner measurements would help: a tenth of the noise variance would at least halve the "
        f"error. With no noise at all it would be {floor}."
        if found.cleaner_helps
        else f"Cleaner measurements would not cure it: with no noise at all, a floor of {floor} "
        "would remain."
    )
    parts: list[Content] = [f"{opening}{modelled}. {cleaner}"]
    if np.ptp(found.upper) > _LEAST_NOISE_EFFECT * found.upper.max():
        caption = (
            "The modelled error if all that the model treats as noise were stronger or weaker."
        )
        parts.append(Chart(lambda ax: _draw_noise(ax, found, observed), caption))
    return Section("Why", parts, "modelled")


def _advice(audit: Audit, observed: Rate, found: Explanation, tone: str) -> list[Content]:
    if audit.on_new_rows is None:
        return ["Audit on rows that the model was not trained on."]
    advice = cause_advice(audit)
    if audit.drift is not None and audit.drift.alarm and audit.outcome != "worse":
        advice.append(
            "Find out what has changed in these rows. The error shows no clear rise yet, but a "
            "larger change of the same kind may bring one."
        )
    if audit.changed_features.size:
        advice.append("Check the sensor, the units and the preparation behind the changed columns.")
    if audit.unknown_labels:
        advice.append(
            f"Add {names(list(audit.unknown_labels))} to the training data, or correct the "
            "spelling. To flag rows of unknown classes, predict with --reject."
        )
    if audit.outcome == "unclear":
        advice.append(
            f"Label more samples: four times as many halve the interval. The classifier holds once "
            f"a rise of {100 * TOLERATED_RISE:.0f} points is ruled out, which also takes enough "
            "training samples."
        )
    repair = repair_advice(audit)
    if repair:
        advice += repair
    elif audit.relabel and audit.outcome == "worse":
        advice.append(
            f"Label new rows from the field and fit again, starting with {names(audit.relabel)}, "
            "where most of the errors are. “anglewise plan” estimates how many you need."
        )
    elif audit.relabel and found.labels_help is False and not _is_of_an_ensemble(audit):
        advice.append(
            "More labels will not help this classifier: the classes overlap in these features. Try "
            "other features, or merge the classes that it cannot tell apart."
        )
    elif audit.relabel and found.labels_help:
        advice.append(
            f"To lower the error, add training labels for {names(audit.relabel)}, where most of "
            "the errors are."
        )
    explained = not (found.is_negligible or _is_of_an_ensemble(audit))
    if observed.value and found.cleaner_helps and explained:
        advice.append("Average repeated measurements, or reduce their noise in another way.")
    absent = [one.label for one in audit.per_class if one.observed is None]
    if absent:
        advice.append(f"Label some rows of {names(absent)}: this audit says nothing of them.")
    calm = "Nothing for now. Audit again when conditions change."
    return advice or [calm if tone == "good" else "Audit again soon, on more new samples."]


def _is_of_an_ensemble(audit: Audit) -> bool:
    return bool(audit._method and audit._method.members)


def _draw_noise(ax: Any, found: Explanation, observed: Rate) -> None:
    from ...plots import COLOURS

    factors = found.noise_factors
    lower = 100 * found.lower
    upper = 100 * found.upper
    ax.semilogx(factors, upper, "--", color=COLOURS[0], label="modelled error, at most")
    ax.fill_between(factors, lower, upper, color=COLOURS[0], alpha=0.2, linewidth=0)
    ax.axhline(
        100 * found.floor.upper, color="grey", linestyle=":", label="modelled floor, at most"
    )
    reach = 100 * np.array([[observed.value - observed.low], [observed.high - observed.value]])
    ax.errorbar(1, 100 * observed.value, reach, fmt="o", color=COLOURS[1], label="measured error")
    ax.set_xticks(factors, ["now" if f == 1 else f"× {f:g}" for f in factors])
    ax.set(xlabel="noise variance", ylabel="error, in per cent", ylim=(0, None))
    ax.invert_xaxis()
    ax.minorticks_off()
    ax.legend(fontsize="small")


def _error(audit: Audit) -> list[Finding]:
    rate = audit.on_new_rows
    if rate is None:
        return []
    rows = "the new rows" if audit._n_set_aside else "these rows"
    wrong = f"gets {percent(rate.value)} of {rows} wrong"
    before = when_measured(audit._origin)
    if audit.outcome == "worse":
        return [Finding("bad", f"The classifier does worse here than {before}: it {wrong}.")]
    if audit.outcome == "unclear":
        text = f"The classifier {wrong}. That shows no clear rise, and rules none out."
    elif audit.outcome != "holds":
        text = f"The classifier {wrong}."
    elif rate.value >= GOOD_ERROR:
        text = f"No worse than {before}, but the classifier {wrong}."
    elif _lost_classes(audit) or audit.unknown_labels:
        text = f"Overall the classifier is no worse than {before}: it {wrong}."
    elif drift_findings(audit):
        text = f"So far the classifier is no worse than {before}: it {wrong}."
    else:
        return [Finding("good", f"The classifier holds: it {wrong}, no worse than {before}.")]
    if _like_guessing(audit):
        text += " These rows do not show that it beats guessing."
    return [Finding("unsure", text)]


def _like_guessing(audit: Audit) -> bool:
    counts = audit.confusions
    rate = audit.on_new_rows
    if counts is None or rate is None or (counts.sum(axis=1) > 0).sum() < 2:
        return False
    return 1 - rate.high <= chance_accuracy(counts.sum(axis=1), counts.sum(axis=0))


def _lost_classes(audit: Audit) -> list[Finding]:
    """A small class can be lost altogether and leave the overall error low."""
    lost = [one.label for one in audit.per_class if one.observed and one.observed.low > 0.5]
    if not lost:
        return []
    return [Finding("bad", f"Most rows of {names(lost)} are given another class.")]


def _unknown_labels(audit: Audit) -> list[Finding]:
    if not audit.unknown_labels:
        return []
    rows = counted(sum(audit.unknown_labels.values()), "row")
    return [Finding("unsure", f"It has no class for {rows}: {names(list(audit.unknown_labels))}.")]


def _angle_parts(audit: ClassifierAudit) -> list[Chart]:
    assert audit.confusions is not None
    assert audit.pair_risk is not None
    codes, ranks, angles = audit._mapped
    counts = audit.confusions
    involvement = (
        counts[codes].sum(axis=1) + counts[:, codes].sum(axis=0) - 2 * counts[codes, codes]
    )
    order = np.lexsort((-audit.pair_risk[codes].max(axis=1), -involvement))
    kept = np.sort(order[ranks[order] > 0][:MOST_MAPPED_CLASSES])
    if len(kept) < _LEAST_CLASSES:
        return []
    shown = angles[np.ix_(kept, kept)]
    labels = audit.classes[codes[kept]].tolist()
    if np.ptp(np.degrees(shown[np.triu_indices(len(kept), 1)])) < _LEAST_ANGLE_RANGE:
        return []
    caption = (
        "A class's subspace is the set of ways in which its rows usually vary. Each cell is the "
        "smallest angle between two subspaces, in degrees: dark pairs vary most alike."
    )
    if len(kept) < len(audit.classes):
        caption += f" Shown: the {len(kept)} classes most at risk"
        caption += "." if ranks.all() else ", of those that have a subspace."
    return [
        Chart(
            lambda ax: _draw_angles(ax, shown, ranks[kept], labels),
            caption,
            map_height(kept),
            labels,
        )
    ]


def _draw_angles(ax: Any, angles: Floats, ranks: Integers, labels: list[Any]) -> None:
    from ...plots import draw_angles

    draw_angles(ax, angles, ranks, labels)
