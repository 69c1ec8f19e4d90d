"""What `screen` finds, as a record and in words."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...arrays import Array, Floats, Integers
from ...naming import Features, Naming
from ...pages import (
    GOOD_ERROR,
    MOST_LISTED_ROWS,
    Chart,
    Content,
    Document,
    Finding,
    Json,
    Listing,
    Method,
    Result,
    Section,
    feature_json,
    finite_or_null,
    in_a_sentence,
    numbering,
    row_cells,
    row_header,
    row_names,
    rows_json,
    span,
)
from ...text import counted, names, percent
from .._rates import Rate, is_like_guessing
from ._survey import Copies

# Fewer rows make no histogram.
_LEAST_DRAWN = 30


@dataclass(frozen=True, eq=False)
class Screening(Result):
    """The result of `screen`. Print it, or pass it to `write_report`. Positions count from 0.

    Attributes
    ----------
    n_rows : int
    outliers, outlier_deviations : ndarray
        The rows that lie far from every class, worst first; and how far, in standard
        deviations of the class. A blank row counts as infinitely far.
    suspect_labels, better_labels, suspect_probabilities : ndarray
        The rows whose label is more likely wrong than right, worst first; the label that fits
        each better; and the model's probability that the given one is wrong.
    duplicates : tuple of records with `rows`, `exact` and `labels_differ`
        Sets of equal or nearly equal rows that no group holds together, worst first.
    replicate_run : int or None
        If the rows come in runs of so many like ones, which no groups hold together.
    dead_features, giveaway_features : ndarray
        The columns that never vary, and those that alone separate the classes.
    lone_classes : tuple
        The labels that have only one sample, and so cannot be learnt and tested.
    accuracy : Rate or None
    chance_accuracy : float or None
        The share of the labels, outliers aside, that the out-of-fold predictions agree with, and
        that guessing would. None unless two classes can be learnt.
    """

    n_rows: int
    outliers: Integers
    outlier_deviations: Floats = field(repr=False)
    suspect_labels: Integers
    better_labels: Array = field(repr=False)
    suspect_probabilities: Floats = field(repr=False)
    duplicates: tuple[Copies, ...] = field(repr=False)
    replicate_run: int | None
    dead_features: Integers
    giveaway_features: Integers
    lone_classes: tuple[object, ...]
    accuracy: Rate | None
    chance_accuracy: float | None
    # The code of each row's label, or -1; the classes; how far out each row lies; and the number of
    # rows that the folds were dealt from.
    _codes: Integers = field(repr=False)
    _classes: Array = field(repr=False)
    _deviations: Floats = field(repr=False)
    _n_sampled: int = field(repr=False)
    _n_features: int = field(repr=False)
    _method: Method = field(repr=False)
    _naming: Naming = field(default_factory=Naming, repr=False)

    def _document(self) -> Document:
        return _screening_document(self)

    def _json(self) -> Json:
        return _screening_json(self)


def _screening_document(found: Screening) -> Document:
    tone, text = screening_verdict(found)
    summary = (
        f"Each of the {counted(found.n_rows, 'row')} was judged by a model that had not learnt"
    )
    summary += " from it. No data were changed."
    if found._n_sampled < found.n_rows:
        summary += f" Those models learnt from a sample of {found._n_sampled:,} rows."
    rate = found.accuracy
    if rate is not None:
        summary += f" They agree with {percent(rate.value)} of the labels"
        summary += f" (95% interval: {span(rate.low, rate.high)})."
    about = Section("About these figures", [summary + numbering(found._naming)])
    findings = screening_sections(found, "--json")
    decision = "These data are ready for a fit." if tone == "good" else "Check these data first."
    details = [*findings[1:], about]
    return Document("Screening", decision, text, tone, _advice(found), findings[:1], details)


def screening_verdict(found: Screening) -> Finding:
    counts = [
        (len(found.outliers), "outlier", ""),
        (len(found.suspect_labels), "likely wrong label", ""),
        (len(found.duplicates), "set", " of duplicates"),
        (len(found.dead_features), "dead column", ""),
        (len(found.lone_classes), "class", " with one sample"),
    ]
    listed = [counted(count, noun) + rest for count, noun, rest in counts if count]
    sentences = []
    if listed:
        verb = "needs" if sum(count for count, _, _ in counts) == 1 else "need"
        sentences.append(f"{in_a_sentence(listed)} {verb} a look.")
    if found.giveaway_features.size:
        sentences.append("A column may give the label away.")
    if found.replicate_run:
        sentences.append(f"The rows seem to be replicates, in runs of {found.replicate_run}.")
    doubt = _doubt_on_labels(found)
    if doubt:
        sentences.append(doubt)
    if sentences:
        return Finding("unsure", " ".join(sentences))
    labels = "" if found.accuracy is None else "likely wrong labels, "
    return Finding("good", f"Found no outliers, {labels}duplicates or unfit columns.")


def screening_sections(found: Screening, whole_in: str) -> list[Section]:
    """One for each kind of finding that there is. `whole_in` says where all of them are listed."""
    sections = [
        Section("Outliers", _outliers(found, whole_in), "measured"),
        Section("Likely wrong labels", _suspects(found, whole_in), "modelled"),
        Section("Duplicates and replicates", _duplicates(found, whole_in), "measured"),
        Section("Columns", _columns(found), "measured"),
    ]
    return [section for section in sections if section.parts]


def _doubt_on_labels(found: Screening) -> str | None:
    rate = found.accuracy
    if rate is None or found.chance_accuracy is None:
        labelled = len(found._classes) > 1
        if labelled:
            return "The labels were not checked: no two classes have two samples."
        return None
    if is_like_guessing(rate, found.chance_accuracy):
        return "The labels can hardly be told from guesses, so wrong ones cannot be found."
    if 1 - rate.value - len(found.suspect_labels) / found.n_rows > GOOD_ERROR:
        return "The classes overlap, so many wrong labels would go unnoticed."
    return None


def _label(found: Screening, position: int) -> object:
    code = found._codes[position]
    if code < 0:
        return "–"
    return found._classes[[code]].tolist()[0]


def _outliers(found: Screening, whole_in: str) -> list[Content]:
    if not found.outliers.size:
        return []
    labelled = bool(len(found._classes))
    naming = found._naming
    pairs = zip(found.outliers[:MOST_LISTED_ROWS].tolist(), found.outlier_deviations, strict=False)
    rows = [
        [
            *row_cells(naming, k),
            *([_label(found, k)] if labelled else []),
            f"{far:.1f}" if far < np.inf else "blank",
        ]
        for k, far in pairs
    ]
    header = [*row_header(naming), *(["Label"] if labelled else []), "Deviations"]
    text = "These rows lie far from every class, the farthest first. Most rows lie within 2 of "
    text += "their class's standard deviations."
    parts: list[Content] = [
        text,
        Listing(header, rows, len(header) - 1, whole_in, len(found.outliers) - len(rows)),
    ]
    if found.n_rows >= _LEAST_DRAWN and np.isfinite(found.outlier_deviations).any():
        caption = "How far out all rows lie. The listed ones are orange."
        parts.append(Chart(lambda ax: _draw_deviations(ax, found), caption, 2.2))
    return parts


def _suspects(found: Screening, whole_in: str) -> list[Content]:
    parts: list[Content] = []
    if found.suspect_labels.size:
        columns = found.suspect_labels, found.better_labels, found.suspect_probabilities
        rows = [
            [*row_cells(found._naming, k), _label(found, k), better, percent(min(chance, 0.9999))]
            for k, better, chance in zip(
                *(one[:MOST_LISTED_ROWS].tolist() for one in columns), strict=True
            )
        ]
        header = [*row_header(found._naming), "Label", "Fits better", "Chance that it is wrong"]
        parts += [
            "Another class fits these rows far better than their own, the clearest first. A hard "
            "row with the right label looks the same, so check each against its source.",
            Listing(header, rows, len(header) - 1, whole_in, len(found.suspect_labels) - len(rows)),
        ]
    if found.lone_classes:
        parts.append(f"Only one sample each, so perhaps misspelt: {names(found.lone_classes, 20)}.")
    return parts


def _duplicates(found: Screening, whole_in: str) -> list[Content]:
    parts: list[Content] = []
    if found.replicate_run:
        parts.append(
            f"Within each run of {found.replicate_run} rows, the rows are more alike than across "
            "runs. If they are replicates and fall into different folds, they flatter the accuracy."
        )
    if found.duplicates:
        rows = [
            [
                row_names(found._naming, one.rows),
                "equal" if one.exact else "nearly equal",
                "differ" if one.labels_differ else "agree",
            ][: 2 + bool(len(found._classes))]
            for one in found.duplicates[:MOST_LISTED_ROWS]
        ]
        header = ["Rows", "Values", "Labels"][: len(rows[0])]
        parts += [
            "No group holds the rows of these sets together, so a fit takes each for one sample.",
            Listing(header, rows, 3, whole_in, len(found.duplicates) - len(rows)),
        ]
    return parts


def _columns(found: Screening) -> list[Content]:
    features = Features.of(found._naming, found._n_features)
    parts = list[Content]()
    if found.giveaway_features.size:
        parts.append(f"Alone separates the classes: {features.listed(found.giveaway_features)}.")
    if found.dead_features.size:
        parts.append(f"The same value in every row: {features.listed(found.dead_features, 20)}.")
    return parts


def _advice(found: Screening) -> list[str]:
    advice = [
        (
            found.giveaway_features.size,
            "If the label was derived from the separating column, or that is known only "
            "afterwards, leave it out with --ignore.",
        ),
        (
            found.suspect_labels.size or found.outliers.size,
            "Look the listed rows up. Correct or leave out only those that prove faulty: dropping "
            "rows that are merely hard flatters the accuracy.",
        ),
        (
            found.replicate_run or found.duplicates,
            "Give the replicates of a sample one id, and name that column with --group. Remove "
            "rows that were entered twice.",
        ),
        (found.lone_classes, "Correct the labels that occur once, or add samples of them."),
        (
            found.dead_features.size,
            "Dead columns do a classifier no harm, but check whether a sensor has failed.",
        ),
    ]
    return [text for applies, text in advice if applies] or ["Fit a model with “anglewise fit”."]


def _draw_deviations(ax: Any, found: Screening) -> None:
    from matplotlib.ticker import NullFormatter, StrMethodFormatter

    from ...plots import COLOURS

    finite = np.isfinite(found._deviations)
    listed = np.zeros(found.n_rows, dtype=bool)
    listed[found.outliers] = True
    both = [found._deviations[finite & ~listed], found._deviations[finite & listed]]
    ax.hist(both, bins=50, stacked=True, log=True, color=COLOURS[:2], histtype="stepfilled")
    ax.yaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())
    ax.set(
        xlabel="distance from the class, in its standard deviations",
        ylabel="rows",
        ylim=(0.6, None),
    )


def _screening_json(found: Screening) -> Json:
    features = Features.of(found._naming, found._n_features)
    labels = np.array([*found._classes.tolist(), None], dtype=object)

    def rows(positions: Integers, **columns: list[Any]) -> list[Json]:
        return rows_json(
            found._naming, positions, label=labels[found._codes[positions]].tolist(), **columns
        )

    return {
        "n_rows": found.n_rows,
        "outliers": rows(found.outliers, deviations=finite_or_null(found.outlier_deviations)),
        "suspect_labels": rows(
            found.suspect_labels,
            better_label=found.better_labels.tolist(),
            probability=finite_or_null(found.suspect_probabilities),
        ),
        "duplicates": [
            {"rows": rows(one.rows), "exact": one.exact, "labels_differ": one.labels_differ}
            for one in found.duplicates
        ],
        "replicate_run": found.replicate_run,
        "dead_features": [feature_json(features, k) for k in found.dead_features],
        "giveaway_features": [feature_json(features, k) for k in found.giveaway_features],
        "lone_classes": found.lone_classes,
        "accuracy": found.accuracy,
        "chance_accuracy": found.chance_accuracy,
    }
