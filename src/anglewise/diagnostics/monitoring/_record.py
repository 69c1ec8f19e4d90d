"""What `monitor` finds, as a record and in words."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...arrays import Array, Floats, Integers
from ...naming import Features, Naming
from ...novelty import ALARM_LEVEL, RUN_LEVEL, ChangedSpan, rejections_chance, samples_needed
from ...pages import (
    CLUSTER_THEM,
    GOOD_ERROR,
    MOST_LISTED_ROWS,
    Chart,
    Content,
    Document,
    Json,
    Listing,
    Method,
    Result,
    Section,
    feature_json,
    finite_or_null,
    short_percent,
)
from ...text import as_text, counted, names, percent
from .._rates import Rate
from ..auditing import ChangedColumns, Drift, Seen, changed_columns_section, column_findings

# A sentence names so many of the classes that have changed.
_MOST_NAMED = 3
_TITLE = "Monitoring"


@dataclass(frozen=True, eq=False)
class Monitoring(Result):
    """The result of `monitor`. Print it, or pass it to `write_report` for a control chart.

    The arrays have an entry for each batch, which is NaN if it has no rows to measure that on. Rows
    that the model was trained on count nowhere.

    Attributes
    ----------
    batches : ndarray
        Their names, in order of time.
    n_rows, n_labelled : ndarray
    strangers : ndarray
        The share of the rows that fit no class.
    distances : ndarray
        The share of held-out training rows that a row lies beyond, on average. It is about 0.5 or
        less without a change.
    errors : ndarray
        On the labelled rows. A row with a foreign label is right if it is rejected.
    evidence : ndarray
        The evidence for a change up to that batch, over what the alarm takes.
    classes : ndarray of shape (n_classes,)
    class_counts : sparse array of shape (n_batches, n_classes)
        The rows that were given each class.
    seen : record or None
        The rows that equal training rows, as in an audit.
    false_alarm, baseline_error : float
        The model's rate, and its held-out error, which is None if it is not known.
    changed_span : (first, last, alarm, in_errors) or None
        The places among the batches where the change shows, and that of the alarm; and whether it
        was the labels that showed it.
    """

    batches: Array = field(repr=False)
    n_rows: Integers = field(repr=False)
    strangers: Floats = field(repr=False)
    distances: Floats = field(repr=False)
    n_labelled: Integers = field(repr=False)
    errors: Floats = field(repr=False)
    evidence: Floats = field(repr=False)
    classes: Array = field(repr=False)
    class_counts: Any = field(repr=False)
    seen: Seen | None
    false_alarm: float = field(repr=False)
    baseline_error: float | None = field(repr=False)
    _n_samples: int = field(repr=False)
    _fewest_to_alarm: int | None = field(repr=False)
    # The labels that are no class of the model, and whose rows it has accepted.
    _foreign_labels: tuple[Any, ...] = field(repr=False)
    _model_error: float | None = field(repr=False)
    _obstacle: str = field(repr=False)
    _naming: Naming = field(repr=False)
    _method: Method = field(repr=False)
    changed_span: ChangedSpan | None = None
    # The rows of a file that were left out as incomplete.
    _n_left_out: int = field(default=0, repr=False)
    # After an alarm: what the rows of the changed span show.
    _drift: Drift | None = field(default=None, repr=False)
    _columns: ChangedColumns = field(default=ChangedColumns(None), repr=False)
    _strangers: Rate | None = field(default=None, repr=False)
    _error: Rate | None = field(default=None, repr=False)
    _worst_labels: tuple[Any, ...] = field(default=(), repr=False)

    @property
    def alarm(self) -> bool:
        """Whether the alarm has sounded at any batch."""
        return self.changed_span is not None

    @property
    def first_alarm(self) -> Any:
        """The name of the batch at which it first did, or None."""
        return None if self.changed_span is None else self._batch(self.changed_span.alarm)

    @property
    def change_began(self) -> Any:
        """The name of the batch at which the change most likely began, or None."""
        return None if self.changed_span is None else self._batch(self.changed_span.first)

    @property
    def changed_classes(self) -> tuple[Any, ...]:
        """The labels of the classes that show the change, most clearly first."""
        if self.changed_span is None or self._drift is None:
            return ()
        if self.changed_span.in_errors:
            return self._worst_labels
        clearest = sorted(self._drift.classes, key=lambda one: one.p_value)
        return tuple(one.label for one in clearest if one.p_value < ALARM_LEVEL)

    @property
    def changed_features(self) -> Integers:
        """The positions of the columns that show it, most clearly first."""
        return self._columns.features

    def _batch(self, place: int) -> Any:
        name = self.batches[place]
        if isinstance(name, np.datetime64):
            return pd.Timestamp(name)
        return name.item() if isinstance(name, np.generic) else name

    def batch_name(self, place: int) -> str:
        """That of the batch at this place, as text."""
        return as_text(self._batch(place)).removesuffix(" 00:00:00")

    def _document(self) -> Document:
        return _monitoring_document(self)

    def _json(self) -> Json:
        return _monitoring_json(self)


def _monitoring_document(found: Monitoring) -> Document:
    opening = _alarm(found) if found.alarm else _no_alarm(found)
    sections = [Section("Control chart", _charts(found), "measured")] if found.n_rows.any() else []
    details = [Section("Batches", ["The latest first.", _batch_table(found)], "measured")]
    if found.alarm:
        by_labels = bool(found.n_labelled.any())
        details.append(changed_columns_section(found._columns, found._naming, by_labels))
    about = (
        f"Of runs without a change, at most {short_percent(RUN_LEVEL)} ever raise the alarm, "
        "however long they are. That allows for the limited number of training samples. A change "
        "in the shares of the classes raises none. Some harmful changes leave no trace in the "
        "rows, and show only in labelled ones."
    )
    details.append(Section("About these figures", [about]))
    reason = " ".join([opening.reason, *_asides(found)])
    return replace(opening, reason=reason, sections=sections, details=details)


def _asides(found: Monitoring) -> list[str]:
    sentences = []
    if found._foreign_labels:
        labels = names(found._foreign_labels, _MOST_NAMED)
        sentences.append(f"It accepts rows labelled {labels}, and has no class spelt so.")
    if found.seen is not None and found.seen.n_rows:
        sentences.append(f"Not counted, as seen in training: {counted(found.seen.n_rows, 'row')}.")
    if found._n_samples < found.n_rows.sum():
        sentences.append("Replicates and near copies count as one sample.")
    return sentences


def _no_alarm(found: Monitoring) -> Document:
    n_batches = len(found.batches)
    extent = f"{counted(found._n_samples, 'new sample')} in one batch"
    if n_batches > 1:
        extent = f"{counted(found._n_samples, 'new sample')} in {n_batches:,} batches, from "
        extent += f"{found.batch_name(0)} to {found.batch_name(n_batches - 1)}"
    doubt = _doubt(found)
    if doubt is not None:
        reason = f"There is no alarm after {extent}. {doubt.reason}"
        return Document(_TITLE, "Not enough samples to tell.", reason, "unsure", [doubt.advice])
    reason = (
        f"No change shows in {extent}. {percent(_overall(found.strangers, found.n_rows))} of the "
        f"rows fit no class, where up to {short_percent(found.false_alarm)} is usual."
    )
    advice = "Add each new batch to the history, and monitor again."
    error = found._model_error or 0.0
    if found.n_labelled.any():
        measured = _overall(found.errors, found.n_labelled)
        n_labelled = counted(int(found.n_labelled.sum()), "labelled row")
        reason += f" It gets {percent(measured)} of the {n_labelled} wrong."
        error = max(error, measured)
    else:
        advice += " Label a few rows at random now and then: only labels show the error."
    if error >= GOOD_ERROR:
        decision = f"No alarm, but use this model only if {percent(error)} of errors is acceptable."
        return Document(_TITLE, decision, reason, "unsure", [advice])
    return Document(_TITLE, "No alarm: keep using this model.", reason, "good", [advice])


class _Doubt(NamedTuple):
    reason: str
    advice: str


def _doubt(found: Monitoring) -> _Doubt | None:
    """Why the silence of the alarm is no comfort, if it is none."""
    if found._obstacle or found._fewest_to_alarm is None:
        reason = f"But the model would notice few changes. {found._obstacle}".strip()
        return _Doubt(reason, "Fit again with more training samples.")
    if found._n_left_out:
        reason = f"But {counted(found._n_left_out, 'incomplete row')} could not be judged."
        return _Doubt(reason, "Find out why values are missing: a sensor may have failed.")
    if not found.n_rows[-1]:
        return _Doubt("But the latest batch has no new row.", "Monitor rows that are new.")
    n_lacking = max(found._fewest_to_alarm, samples_needed(found.false_alarm)) - found._n_samples
    excess = _excess_of_strangers(found)
    if excess:
        advice = (
            "Look at the rejected rows with “anglewise explain”, and monitor again after the next "
            "batch. If they are genuine, fit again with more training samples. " + CLUSTER_THEM
        )
        return _Doubt(excess, advice)
    if n_lacking > 0:
        advice = f"Monitor again after at least {counted(n_lacking, 'more sample')}."
        return _Doubt("But so few would show only a gross change, or none.", advice)
    return None


def _excess_of_strangers(found: Monitoring) -> str | None:
    """A sentence, if the latest batches have far more strangers than the model's rate allows.

    Unlike the alarm, this takes the limit to be exact, and each row for a sample.
    """
    n_rows = np.cumsum(found.n_rows[::-1])
    n_strangers = np.cumsum((np.nan_to_num(found.strangers) * found.n_rows)[::-1]).round()
    chances = rejections_chance(n_strangers, n_rows, found.false_alarm)
    worst = chances.argmin()
    if chances[worst] >= ALARM_LEVEL:
        return None
    return (
        f"But from batch {found.batch_name(len(n_rows) - 1 - worst)} on, {n_strangers[worst]:,.0f} "
        f"of {n_rows[worst]:,} rows fit no class, where up to {short_percent(found.false_alarm)} "
        "is usual. The samples, there or in training, are too few to rule out chance."
    )


def _overall(shares: Floats, counts: Integers) -> float:
    return float(np.nan_to_num(shares) @ counts / counts.sum())


def _alarm(found: Monitoring) -> Document:
    span = found.changed_span
    assert span is not None
    began = found.batch_name(span.first)
    decision = f"ALARM at batch {found.batch_name(span.alarm)}: do not rely on this model for now."
    sentences = [f"A change began at about batch {began}."]
    when = "Since then"
    if span.last < len(found.batches) - 1:
        when = f"From then to batch {found.batch_name(span.last)}"
    if span.in_errors and found._error is not None and found.baseline_error is not None:
        sentences.append(
            f"{when}, {found._error.counts} labelled rows are wrong "
            f"({percent(found._error.value)}), against {percent(found.baseline_error)} before."
        )
        check = "Check those labels at their source. If they hold, the model no longer does."
    else:
        sentences.append(f"{when}, {_strangers_in_words(found)}")
        check = (
            "Measure a sample that is known to be good. If that passes, look for foreign, new or "
            "spoilt material. If it fails too, check the instrument and the preparation."
        )
    classes = found.changed_classes
    if len(classes) >= len(found.classes) > 1:
        sentences.append("It shows in every class.")
    elif classes and len(found.classes) > 1:
        sentences.append(f"It shows most in {names(classes, _MOST_NAMED)}.")
    sentences += column_findings(found._columns, found._naming)
    if found._strangers is not None and found._strangers.value > found.false_alarm:
        check += f" {CLUSTER_THEM}"
    advice = [
        f"Review the results from batch {began} on. {check}",
        "If the change is to stay, label some new rows and run “anglewise adapt”. Once it is "
        "mended, start a new history: this one keeps its alarm.",
    ]
    return Document(_TITLE, decision, " ".join(sentences), "bad", advice)


def _strangers_in_words(found: Monitoring) -> str:
    rate = found._strangers
    if rate is None or rate.value <= found.false_alarm:
        return "rows lie further from their classes than in training."
    return (
        f"{percent(rate.value)} of the rows fit no class, where up to "
        f"{short_percent(found.false_alarm)} is usual."
    )


def _charts(found: Monitoring) -> list[Content]:
    captions = {
        "evidence": (
            "The evidence that has gathered. The alarm sounds when it reaches the dashed line."
        ),
        "strangers": "The rows that fit no class. The dashed line is the model's false-alarm rate.",
        "distances": (
            "The share of training rows that lie nearer to their class than a typical row does. "
            "It is about half while nothing changes."
        ),
        "shares": "The shares of the commonest classes. A change here alone raises no alarm.",
        "errors": "The error on labelled rows. A dashed line is the model's earlier error.",
    }
    if found._obstacle:
        del captions["strangers"]
    if len(found.classes) < 2:
        del captions["shares"]
    if not found.n_labelled.any():
        del captions["errors"]
    if found.alarm:
        captions["evidence"] += " The batches that show the change are shaded."
    return [
        Chart(partial(_draw, found, quantity), caption, 3.2 if quantity == "shares" else 2.3)
        for quantity, caption in captions.items()
    ]


def _draw(found: Monitoring, quantity: str, ax: Any) -> None:
    from ...plots import control_chart

    control_chart(found, quantity, ax=ax)


def _batch_table(found: Monitoring) -> Listing:
    def share(value: float) -> str:
        return "–" if np.isnan(value) else percent(value)

    has_labels = found.n_labelled.any()
    header = ["Batch", "Alarm", "Rows", "Fit no class", "Further out than"]
    header += ["Labelled", "Wrong"] if has_labels else []
    rows = []
    for k in range(len(found.batches))[::-1][:MOST_LISTED_ROWS]:
        row = [found.batch_name(k), "yes" if found.evidence[k] >= 1 else "no"]
        row += [f"{found.n_rows[k]:,}", share(found.strangers[k]), share(found.distances[k])]
        row += [f"{found.n_labelled[k]:,}", share(found.errors[k])] if has_labels else []
        rows.append(row)
    return Listing(header, rows, 2, n_omitted=len(found.batches) - len(rows))


def _monitoring_json(found: Monitoring) -> Json:
    labels = found.classes.tolist()
    counts = found.class_counts
    columns = {
        "batch": list(map(found.batch_name, range(len(found.batches)))),
        "n_rows": found.n_rows.tolist(),
        "strangers": finite_or_null(found.strangers),
        "distance": finite_or_null(found.distances),
        "n_labelled": found.n_labelled.tolist(),
        "error": finite_or_null(found.errors),
        "evidence": found.evidence.tolist(),
        "classes": [
            [{"label": labels[counts.indices[k]], "n_rows": counts.data[k]} for k in range(*ends)]
            for ends in zip(counts.indptr[:-1], counts.indptr[1:], strict=True)
        ],
    }
    span = found.changed_span
    overall = found._columns.overall
    features = None if overall is None else Features.of(found._naming, len(overall._differences))
    return {
        "alarm": found.alarm,
        "first_alarm": None if span is None else found.batch_name(span.alarm),
        "change_began": None if span is None else found.batch_name(span.first),
        "cause": None if span is None else "errors" if span.in_errors else "drift",
        "changed_classes": found.changed_classes,
        "changed_features": [feature_json(features, k) for k in found.changed_features if features],
        "seen": found.seen,
        "n_left_out": found._n_left_out,
        "batches": [
            dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)
        ],
    }
