"""What `explain` finds, and which of its rows a report shows."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays import Array, Floats, Integers, row_blocks
from ...estimators import FittedModel
from ...naming import Features, Naming
from ...novelty import Judged
from ...pages import (
    Document,
    Json,
    Listing,
    Method,
    Result,
    Section,
    Tone,
    finite_or_null,
    first_member_note,
    members_json,
    numbering,
    row_json,
    row_name,
    short_percent,
)
from ...samples import observed_shares
from ...text import counted
from .._residuals import ClassReferences
from .._user_columns import UserColumns
from ._rows import ExplainedRow, decision_in_words, reason_in_words, row_parts

# Of more rows than this, a report shows those most in doubt.
_MOST_SHOWN = 6


@dataclass(frozen=True, eq=False)
class RowExplanations(Result):
    """The result of `explain`. Print it, or pass it to `write_report`.

    Attributes
    ----------
    predicted : ndarray of shape (n_samples,)
    runner_up : ndarray of shape (n_samples,) or None
    compared_with : ndarray of shape (n_samples,) or None
        The label of a misclassified row, and otherwise the runner-up. Both are None for a detector.
    scores : ndarray of shape (n_samples,)
        For a classifier, how far the predicted class leads that one in `predict_log_proba`. For a
        detector, minus `score_samples`: the row's distance over its limit.
    contributions : ndarray of shape (n_samples, n_features)
        Each column's share of `scores`. Those of a row add up to it. For an ensemble they are the
        first member's, and what that member leaves of the score is shared evenly.
    residuals : ndarray of shape (n_samples, n_features)
        Each row minus its reconstruction by the predicted class, in the units of `X`.
    """

    predicted: Array
    runner_up: Array | None
    compared_with: Array | None
    scores: Floats
    contributions: Floats = field(repr=False)
    residuals: Floats = field(repr=False)
    _rows: Array = field(repr=False)
    _labels: Array | None = field(repr=False)
    _is_wrong: Array = field(repr=False)
    _codes: Integers = field(repr=False)
    _fitted: FittedModel = field(repr=False)
    _columns: UserColumns = field(repr=False)
    _naming: Naming = field(repr=False)
    _method: Method = field(repr=False)
    # For rows that were picked from a file: their positions there, and how many it has if they
    # were picked as those most in doubt. A report shows them all.
    _picked: Integers | None = field(default=None, repr=False)
    _picked_from: int | None = field(default=None, repr=False)

    def usual_deviations(self, row: int) -> Floats:
        """The standard deviation of each residual among fresh rows of this row's class."""
        if not -len(self._rows) <= row < len(self._rows):
            raise IndexError(f"There is no row {row}. They run from 0 to {len(self._rows) - 1}.")
        stages = self._columns.stages(self._rows[[row]])
        return self._references.usual_deviations(stages, int(self._codes[row]))

    @cached_property
    def _references(self) -> ClassReferences:
        return ClassReferences(self._fitted.reference, self._columns)

    @cached_property
    def p_values(self) -> Floats | None:
        """The novelty p-value of each row. None if no rows were held out in training."""
        return None if self._judged is None else self._fitted.novelty.p_values(self._judged)

    @cached_property
    def _judged(self) -> Judged | None:
        if not self._fitted.has_honest_limits:
            return None
        parts = []
        for block in row_blocks(*self._rows.shape):
            given = self._rows[block]
            observed = observed_shares(self._fitted.steps, given)
            parts.append(self._fitted.novelty.judge(self._columns.stages(given)[-1], observed))
        return Judged.joined(parts)

    def _document(self) -> Document:
        return _explanations_document(self)

    def _json(self) -> Json:
        return _explanations_json(self) | {"members": members_json(self._method)}

    def _shown_rows(self, features: Features) -> list[ExplainedRow]:
        shown = np.arange(len(self.scores))
        if self._picked is None and len(shown) > _MOST_SHOWN:
            shown = most_in_doubt(self.scores, self._judged, self._fitted)
        return [self._explained(row, features) for row in shown.tolist()]

    def _explained(self, row: int, features: Features) -> ExplainedRow:
        p_value = None if self.p_values is None else float(self.p_values[row])
        stages = self._columns.stages(self._rows[[row]])
        found, deviations = self._references.departures(stages, int(self._codes[row]), features)
        return ExplainedRow(
            position=row if self._picked is None else int(self._picked[row]),
            label=_entry(self._labels, row),
            misclassified=bool(self._is_wrong[row]),
            predicted=_entry(self.predicted, row),
            runner_up=_entry(self.runner_up, row),
            compared_with=_entry(self.compared_with, row),
            score=float(self.scores[row]),
            p_value=p_value,
            rejected=None if p_value is None else p_value <= self._fitted.false_alarm,
            seen=self._is_training_row(stages[len(self._fitted.earlier_steps)]),
            values=self._rows[row].astype(float),
            residuals=self.residuals[row],
            usual_deviations=self.usual_deviations(row),
            contributions=self.contributions[row],
            departures=found,
            departure_deviations=deviations,
            first_member_lead=self._first_member_lead(row, stages[-1]),
        )

    def _first_member_lead(self, row: int, features: Array) -> float | None:
        """How far an ensemble's first member puts the predicted class ahead of its rival."""
        if not self._fitted.members or self.compared_with is None:
            return None
        (leads,) = self._fitted.linear.scorer.leads(features)
        is_rival = self._fitted.classes == self.compared_with[row]
        return float(leads[self._codes[row]] - leads[is_rival][0])

    def _is_training_row(self, given: Array) -> bool:
        fingerprints = self._fitted.linear.fingerprints
        return bool(fingerprints and not fingerprints.chance and fingerprints.matches(given)[0])

    @property
    def _caveats(self) -> list[str]:
        caveats = [self._columns.caveat]
        if self.p_values is not None:
            caveats.append(self._fitted.novelty.caveat(self._fitted.false_alarm))
        return list(filter(None, caveats))


def _entry(values: Array | None, row: int) -> Any:
    return None if values is None else values[[row]].tolist()[0]


def most_in_doubt(scores: Floats, judged: Judged | None, fitted: FittedModel) -> Integers:
    """The strangest rows; for a classifier, those that fit no class and then the closest calls."""
    if fitted.detects:
        return np.argsort(-scores, kind="stable")[:_MOST_SHOWN]
    strangest = np.empty(0, dtype=np.intp)
    if judged is not None:
        p_values = fitted.novelty.p_values(judged)
        # All rows beyond the held-out ones have the least p-value, so their scores rank them.
        strangest = np.lexsort((-judged.scores, p_values))[: _MOST_SHOWN // 2]
        strangest = strangest[p_values[strangest] <= fitted.false_alarm]
    closest = np.argsort(scores, kind="stable")[:_MOST_SHOWN]
    return np.append(strangest, closest[~np.isin(closest, strangest)])[:_MOST_SHOWN]


def _explanations_document(found: RowExplanations) -> Document:
    naming = found._naming
    features = Features.of(naming, found.residuals.shape[1])
    rows = found._shown_rows(features)
    headings = [_capitalised(row_name(naming, row.position), naming.line) for row in rows]
    n_rows = found._picked_from or len(found.scores)
    rate = found._fitted.false_alarm
    tone: Tone = "unsure"
    lines: list[list[str]] = []
    if len(rows) == 1:
        (row,) = rows
        decision = f"{headings[0]} {decision_in_words(row)}"
        reason = reason_in_words(row, features, rate)
        tone = "bad" if row.rejected or row.misclassified else "unsure"
    else:
        n_rejected = sum(bool(row.rejected) for row in rows)
        decision = f"{counted(len(rows), 'row')} explained"
        decision += f", those most in doubt of {n_rows:,}." if len(rows) < n_rows else "."
        reason = f"Rejected at the model's false-alarm rate of {short_percent(rate)}: {n_rejected}."
        lines = [
            [heading, f"It {decision_in_words(row)}"]
            for heading, row in zip(headings, rows, strict=True)
        ]
    reason = " ".join([reason, *found._caveats])
    details = [
        Section(heading, row_parts(row, features, rate if lines else None), "modelled")
        for heading, row in zip(headings, rows, strict=True)
    ]
    sections = [Section("The rows", [Listing(["Row", "Decision"], lines, 2)])] if lines else []
    if len(rows) == 1:
        chart = details[0].parts[-1]
        sections = [Section("What the model sees", [chart], "modelled")]
        details = [replace(details[0], parts=details[0].parts[:-1])]
    details.append(Section("About these figures", [_about(found, rows[0]) + numbering(naming)]))
    return Document("Explanation", decision, reason, tone, _advice(rows), sections, details)


def _advice(rows: list[ExplainedRow]) -> list[str]:
    advice = []
    if any(row.rejected for row in rows):
        advice.append("Do not trust the class of a rejected row. Measure that sample again.")
    if any(row.misclassified for row in rows):
        advice.append("Where the model and the label disagree, check the label at its source.")
    return advice


def _about(found: RowExplanations, row: ExplainedRow) -> str:
    sentences = ["A residual is the part of a value that its class does not account for."]
    if row.departures is not None:
        sentences = ["A residual is a value less what its class and the other values predict."]
    if found.runner_up is None:
        sentences.append("Contributions add up to the row's distance over its limit.")
    else:
        sentences.append("Contributions add up to the logarithm of the odds of the two classes.")
    model = "member 1" if found._method.members else "the model"
    sentences.append(f"They show what {model} uses, which need not be a cause.")
    sentences.append(first_member_note(found._method.members, "Residuals and contributions"))
    return " ".join(filter(None, sentences))


def _capitalised(name: str, line: str) -> str:
    return name if line == "file" else name[0].upper() + name[1:]


def _explanations_json(found: RowExplanations) -> Json:
    def tree(row: ExplainedRow) -> Json:
        figures = {
            name: finite_or_null(value) if isinstance(value, np.ndarray) else value
            for name, value in vars(row).items()
        }
        return row_json(found._naming, row.position) | figures

    features = Features.of(found._naming, found.residuals.shape[1])
    return {
        "false_alarm": found._fitted.false_alarm,
        "features": features.names,
        "rows": list(map(tree, found._shown_rows(features))),
    }
