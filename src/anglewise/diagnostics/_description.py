"""What there is to say of a fitted estimator without new data, as a record and in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats
from ..estimators import FittedModel
from ..fitting import Origin, Settings, Subspaces
from ..geometry import angles_between_bases
from ..labels import count_confusions
from ..model import Scorer, SubspaceModel
from ..naming import Naming
from ..novelty import HeldOut
from ..pages import (
    GOOD_ERROR,
    Content,
    Document,
    Finding,
    Listing,
    MemberSummary,
    Section,
    angle_span,
    first_member_note,
    is_from_field,
    members_of,
    origin_in_words,
    settings_in_words,
    short_percent,
    span,
    whitening_in_words,
)
from ..samples import steps_of
from ..text import counted, names, on_one_line, percent
from ._rates import Rate

# So many pairs fit the few lines that follow a fit.
_CLOSEST_PAIRS = 5
# Pairs are sought among this many classes, the most confused first, which bounds time and memory.
_COMPARED_CLASSES = 2000


@dataclass(frozen=True, eq=False)
class Description:
    """`closest` holds two labels, how often cross-validation confused them, and their angles.

    `false_alarm` is None without held-out rows, and `cannot_reject` says if they are too few.
    """

    kind: str
    steps: list[str]
    n_features: int
    features: list[str] | None
    label: str | None
    classes: list[Any]
    counts: list[int]
    ranks: list[int]
    settings: Settings
    noise_variance: float
    error: Rate | None
    majority_accuracy: float | None
    chance_accuracy: float | None
    lost_classes: list[Any]
    untested_classes: list[Any]
    weighted: bool
    outliers: list[int]
    detects: bool
    false_alarm: float | None
    cannot_reject: str | None
    closest: list[tuple[Any, Any, int | None, Floats]]
    members: tuple[MemberSummary, ...]
    origin: Origin | None
    has_labels_from_clusters: bool


def describe(estimator: Any) -> Description:
    fitted = FittedModel(estimator)
    model = fitted.linear.model
    summary = fitted.linear.summary
    labels = fitted.classes.tolist()
    held = fitted.held_out if not fitted.detects and len(labels) > 1 else None
    features = Naming.for_model(fitted, None).features
    closest = [
        (labels[i], labels[j], count, angles_between_bases(model.bases[i], model.bases[j]))
        for i, j, count in _closest_pairs(fitted.linear, held)
    ]
    truth = np.empty(0, dtype=np.intp) if held is None else held.truth
    n_held = np.bincount(truth, minlength=len(labels))
    n_wrong = np.bincount(truth, None if held is None else held.wrong, len(labels))
    is_untested = (n_held == 0) & (summary.counts > 0)
    return Description(
        kind=type(steps_of(estimator)[-1]).__name__,
        steps=list(map(on_one_line, fitted.steps)),
        n_features=estimator.n_features_in_,
        features=features,
        label=None if fitted.columns is None else fitted.columns.label,
        classes=labels,
        counts=summary.counts.tolist(),
        ranks=model.ranks.tolist(),
        settings=fitted.linear.settings,
        noise_variance=model.noise_variance,
        error=None if held is None else Rate.of_held_out(held),
        majority_accuracy=None if held is None else held.majority_share,
        chance_accuracy=None if held is None else held.chance_accuracy,
        lost_classes=[] if held is None else fitted.classes[2 * n_wrong > n_held].tolist(),
        untested_classes=[] if held is None else fitted.classes[is_untested].tolist(),
        weighted=not np.allclose(summary.masses, summary.counts),
        outliers=fitted.outliers.tolist(),
        detects=fitted.detects,
        false_alarm=fitted.false_alarm if fitted.has_limits else None,
        cannot_reject=fitted.novelty.caveat(fitted.false_alarm) if fitted.has_limits else None,
        closest=closest,
        members=members_of(fitted),
        origin=fitted.origin,
        has_labels_from_clusters=fitted.has_labels_from_clusters,
    )


def _closest_pairs(linear: Subspaces, held: HeldOut | None) -> list[tuple[int, int, int | None]]:
    """The most confused pairs, and how often; among equals, those whose means lead by least."""
    model = linear.model
    errors = (
        np.empty((2, 0), int)
        if held is None
        else np.array([held.truth, held.predicted])[:, held.wrong]
    )
    involvement = np.bincount(errors.ravel(), minlength=len(model.classes))
    codes = np.sort(np.argsort(-involvement, kind="stable")[:_COMPARED_CLASSES])
    compared = SubspaceModel(
        [model.bases[code] for code in codes],
        [model.variances[code] for code in codes],
        model.noise_variance,
        means=model.means[codes],
        whitener=model.whitener,
    )
    scores = Scorer(compared).scores(linear.summary.means[codes])
    leads = np.diag(scores)[:, None] - scores
    truth, predicted = np.searchsorted(codes, errors[:, np.isin(errors, codes).all(axis=0)])
    confusions = count_confusions(truth, predicted, len(codes))
    rows, columns = np.triu_indices(len(codes), 1)
    counts = (confusions + confusions.T)[rows, columns]
    order = np.lexsort(((leads + leads.T)[rows, columns], -counts))[:_CLOSEST_PAIRS]
    return [(codes[rows[k]], codes[columns[k]], int(counts[k]) if held else None) for k in order]


def model_document(found: Description, *, every_class: bool) -> Document:
    (tone, decision), advice = _decision(found)
    n_rows = sum(found.counts) + len(found.outliers)
    size = f"{found.kind}: {counted(len(found.classes), 'class')}, "
    size += f"{counted(found.n_features, 'feature')}, {counted(n_rows, 'row')}."
    settings = found.settings
    lines: list[Content] = (
        _members_parts(found.members)
        if found.members
        else [settings_in_words(settings, found.ranks, found.noise_variance)]
    )
    if found.origin is not None:
        lines.append(origin_in_words(found.origin, found.detects))
    if settings.priors is not None:
        lines.append(f"Priors: {'equal' if settings.priors == 'uniform' else 'as given'}.")
    if found.false_alarm is not None and not found.detects:
        lines.append(found.cannot_reject or _rejection(found))
    if found.weighted:
        lines.append("The rows have weights.")
    if found.outliers:
        lines.append(f"Set aside as outliers: {len(found.outliers):,} of these rows.")
    if found.steps:
        lines.append(f"Applied first: {names(found.steps)}.")
    if every_class and found.features:
        label = f" Label: {found.label}." if found.label else ""
        lines.append(f"Features: {names(found.features)}.{label}")
    sections = [Section("Settings", [size, *lines])]
    details = []
    if every_class:
        rows = zip(found.classes, found.counts, found.ranks, strict=True)
        header = ["Class", "Rows", "Rank in member 1" if found.members else "Rank"]
        sections.append(Section("Classes", [Listing(header, list(rows))]))
    if found.closest:
        header = ["Class", "Class", "Confused in cross-validation", "Principal angles"]
        pairs = [
            [first, second, "–" if count is None else count, angle_span(angles)]
            for first, second, count, angles in found.closest
        ]
        note = filter(None, [first_member_note(found.members, "The angles")])
        details.append(Section("Closest pairs", [Listing(header, pairs, 2), *note]))
    return Document("Model", decision, _reason(found), tone, [advice], sections, details)


def _decision(found: Description) -> tuple[Finding, str]:
    """The decision, and the next step."""
    audit = "Only new samples show how it does in use: label some, and run “anglewise audit”."
    more = "Add samples, and fit again. “anglewise plan” says how many a target needs."
    error = found.error
    if found.detects and found.cannot_reject:
        return Finding("bad", "Do not use this model yet."), "Add samples, and fit again."
    if found.detects:
        advice = "Run “anglewise audit” on new samples of its own, and on foreign ones."
        return Finding("unsure", "Test this detector on foreign samples before you use it."), advice
    if error is None:
        return Finding("unsure", "Audit this model before you use it."), audit
    if not _beats_guessing(1 - error.high, found):
        advice = "Check the labels with “anglewise screen”. Try other features, or more samples."
        return Finding("bad", "Do not use this model."), advice
    if found.has_labels_from_clusters:
        return Finding("unsure", "Audit this model before you use it."), audit
    if found.lost_classes:
        return Finding("bad", f"Do not use this model for {names(found.lost_classes)}."), more
    if error.value >= GOOD_ERROR or error.high >= 2 * GOOD_ERROR:
        text = f"Use this model only if up to {percent(error.high)} of errors is acceptable."
        return Finding("unsure", text), more
    if found.untested_classes:
        text = f"Not enough samples to tell for {names(found.untested_classes)}."
        return Finding("unsure", text), "Add at least two samples of each, and fit again."
    return Finding("good", "This model is ready to try on new samples."), audit


def _reason(found: Description) -> str:
    rate = found.error
    if rate is None:
        if found.detects:
            return found.cannot_reject or _rejection(found)
        return "No cross-validated accuracy is known."
    if found.has_labels_from_clusters:
        return (
            f"Its accuracy is not measured. It agrees with {percent(1 - rate.value)} of the "
            "held-out labels, but labels that are the names of clusters were made from the same "
            "rows. A wrong cluster would agree just as well."
        )
    adapted = is_from_field(found.origin)
    name = "Accuracy on held-out field labels" if adapted else "Cross-validated accuracy"
    text = (
        f"{name}: {percent(1 - rate.value)} (95% interval: "
        f"{span(1 - rate.high, 1 - rate.low)}; {counted(rate.n_rows, 'held-out row')})."
    )
    text += _against_guessing(1 - rate.high, found)
    if found.lost_classes:
        text += f" Most held-out rows of {names(found.lost_classes)} get another class."
    if found.untested_classes:
        text += f" No row of {names(found.untested_classes)} could be held out."
    return text


def _rejection(found: Description) -> str:
    assert found.false_alarm is not None
    return f"It rejects up to about {short_percent(found.false_alarm)} of each class's own rows."


def _beats_guessing(lowest_accuracy: float, found: Description) -> bool:
    assert found.majority_accuracy is not None
    assert found.chance_accuracy is not None
    # Priors and weights give up accuracy on purpose, for the sake of the small classes.
    if found.settings.priors is not None or found.weighted:
        return lowest_accuracy > min(found.majority_accuracy, found.chance_accuracy)
    return lowest_accuracy > found.majority_accuracy


def _against_guessing(lowest_accuracy: float, found: Description) -> str:
    majority = found.majority_accuracy
    chance = found.chance_accuracy
    assert majority is not None
    assert chance is not None
    guessing = f" Always guessing the largest class gives {percent(majority)}"
    if lowest_accuracy > majority:
        return f"{guessing}."
    if _beats_guessing(lowest_accuracy, found):
        return f"{guessing}, and guessing each class as often as this model, {percent(chance)}."
    return f"{guessing}, which the interval does not clear: the data show no signal."


def _members_parts(members: Sequence[MemberSummary]) -> list[Content]:
    voters = sum(member.weight > 0 for member in members)
    header = ["Member", "View", "Through", "Whitening", "Rank", "Weight"]
    rows = [
        [
            str(number),
            member.view,
            "the means" if member.center else "the origin",
            whitening_in_words(member.shrinkage, member.standardize),
            member.rank,
            f"{member.weight:.0%}",
        ]
        for number, member in enumerate(members, 1)
    ]
    return [
        f"The ensemble averages {counted(voters, 'model')}. Angles and residuals come from "
        "member 1 alone, whatever its weight.",
        Listing(header, rows, 4),
    ]
