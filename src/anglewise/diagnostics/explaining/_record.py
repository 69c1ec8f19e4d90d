"""What `explain` finds, and which of its rows a report shows."""

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from ...arrays import Array, Floats, Integers, row_blocks
from ...estimators import FittedModel
from ...pages import (
    Document,
    Features,
    Json,
    Method,
    Naming,
    Result,
    Section,
    finite_or_null,
    first_member_note,
    members_json,
    numbering,
    row_json,
    row_name,
)
from ...text import counted
from .._user_columns import UserColumns
from ._residuals import MOST_COLUMNS, departures, usual_residuals
from ._rows import ExplainedRow, decision_in_words, row_parts

# Of more rows than this, a report shows those most in doubt.
_MOST_SHOWN = 6


@dataclass(frozen=True, eq=False)
class RowExplanations(Result):
    """The result of `explain`. Print it, or pass it to `write_report`.

    Attributes
    ----------
    predicted : ndarray of shape (n_samples,)
    runner_up : ndarray of shape (n_samples,) or None
        None for a detector.
    scores : ndarray of shape (n_samples,)
        For a classifier, how far the predicted class leads in `predict_log_proba`. For a detector,
        minus `score_samples`: the row's distance over its limit.
    contributions : ndarray of shape (n_samples, n_features)
        Each column's share of `scores`. Those of a row add up to it. For an ensemble they are the
        first member's, and what that member leaves of the score is shared evenly.
    residuals : ndarray of shape (n_samples, n_features)
        Each row minus its reconstruction by the predicted class, in the units of `X`.
    """

    predicted: Array
    runner_up: Array | None
    scores: Floats
    contributions: Floats = field(repr=False)
    residuals: Floats = field(repr=False)
    _rows: Array = field(repr=False)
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
        usual = usual_residuals(self._fitted.reference, int(self._codes[row]))
        changes = self._columns.changes(self._columns.stages(self._rows[[row]]), [0], usual)
        return np.linalg.norm(changes, axis=0)

    @cached_property
    def p_values(self) -> Floats | None:
        """The novelty p-value of each row. None if no rows were held out in training."""
        if not self._fitted.has_honest_limits:
            return None
        blocks = (self._columns.stages(self._rows[at])[-1] for at in row_blocks(*self._rows.shape))
        return np.concatenate(list(map(self._fitted.novelty.p_values_of, blocks)))

    def _document(self) -> Document:
        return _explanations_document(self)

    def _json(self) -> Json:
        return _explanations_json(self) | {"members": members_json(self._method)}

    def _shown_rows(self, features: Features) -> list[ExplainedRow]:
        shown = np.arange(len(self.scores))
        if self._picked is None and len(shown) > _MOST_SHOWN:
            shown = most_in_doubt(self.scores, self.p_values, self._fitted)
        return [self._explained(row, features) for row in shown.tolist()]

    def _explained(self, row: int, features: Features) -> ExplainedRow:
        p_value = None if self.p_values is None else float(self.p_values[row])
        stages = self._columns.stages(self._rows[[row]])
        found = deviations = None
        # For a table of a few columns, departures say more than the residuals do.
        if features.kind == "table" and self._rows.shape[1] <= MOST_COLUMNS:
            mapped = partial(self._columns.changes, stages, [0])
            summary = self._fitted.reference.summary
            found, deviations = departures(summary, int(self._codes[row]), stages[-1], mapped)
        return ExplainedRow(
            position=row if self._picked is None else int(self._picked[row]),
            predicted=self.predicted[[row]].tolist()[0],
            runner_up=None if self.runner_up is None else self.runner_up[[row]].tolist()[0],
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
        """How far an ensemble's first member puts the predicted class ahead of the runner-up."""
        if not self._fitted.members or self.runner_up is None:
            return None
        (leads,) = self._fitted.linear.scorer.leads(features)
        is_runner_up = self._fitted.classes == self.runner_up[row]
        return float(leads[self._codes[row]] - leads[is_runner_up][0])

    def _is_training_row(self, given: Array) -> bool:
        fingerprints = self._fitted.linear.fingerprints
        return bool(fingerprints and not fingerprints.chance and fingerprints.matches(given)[0])

    @property
    def _caveats(self) -> list[str]:
        caveats = [self._columns.caveat]
        if self.p_values is not None:
            caveats.append(self._fitted.novelty.caveat(self._fitted.false_alarm))
        return list(filter(None, caveats))


def most_in_doubt(scores: Floats, p_values: Floats | None, fitted: FittedModel) -> Integers:
    """The strangest rows; for a classifier, those that fit no class and then the closest calls."""
    if fitted.detects:
        return np.argsort(-scores, kind="stable")[:_MOST_SHOWN]
    strangest = np.empty(0, dtype=np.intp)
    if p_values is not None:
        strangest = np.argsort(p_values, kind="stable")[: _MOST_SHOWN // 2]
        strangest = strangest[p_values[strangest] <= fitted.false_alarm]
    closest = np.argsort(scores, kind="stable")[:_MOST_SHOWN]
    return np.append(strangest, closest[~np.isin(closest, strangest)])[:_MOST_SHOWN]


def _explanations_document(found: RowExplanations) -> Document:
    naming = found._naming
    features = Features.of(naming, found.residuals.shape[1])
    rows = found._shown_rows(features)
    headings = [_capitalised(row_name(naming, row.position), naming.line) for row in rows]
    n_rows = found._picked_from or len(found.scores)
    n_rejected = sum(bool(r.rejected) for r in rows)
    verdict = f"{headings[0]} {decision_in_words(rows[0])}"
    if len(rows) > 1:
        verdict = f"{counted(len(rows), 'row')} explained"
        verdict += f", those most in doubt of {n_rows:,}." if len(rows) < n_rows else "."
        if n_rejected:
            verdict += f" {n_rejected} of them {'fit' if n_rejected > 1 else 'fits'} no class."
    summary = "The residual is the row less its reconstruction by its class. "
    if rows[0].departures is not None:
        summary = "A residual is a value less what its class and the row's other values predict. "
    summary += (
        "Contributions add up to the row's distance over its limit, which rejects it above 1."
        if found.runner_up is None
        else "Contributions add up to the logarithm of the odds of its class over the runner-up."
    )
    summary += f" They show what {'member 1' if found._method.members else 'the model'} uses, "
    summary += "which need not be a cause."
    note = first_member_note(found._method.members, "Residuals and contributions")
    summary += "".join(f" {text}" for text in [note, *found._caveats] if text)
    sections = [
        Section(heading, row_parts(row, features, len(rows) > 1), "modelled")
        for heading, row in zip(headings, rows, strict=True)
    ]
    tone: Any = "bad" if n_rejected and len(rows) == 1 else "unsure"
    return Document("Explanation", verdict, summary + numbering(naming), sections, tone)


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
        "features": features.names,
        "rows": list(map(tree, found._shown_rows(features))),
    }
