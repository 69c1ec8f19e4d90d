"""What `verify` decides, as a record and as a certificate."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from ...arrays import Array, Floats, Integers
from ...estimators import FittedModel
from ...pages import (
    MOST_LISTED_ROWS,
    Blanks,
    Content,
    Document,
    Json,
    Listing,
    Method,
    Naming,
    Result,
    Section,
    Tone,
    finite_or_null,
    names,
    odds_in_words,
    row_name,
    short_percent,
    span,
)
from ...text import counted, percent
from .._rates import CLOSE_ODDS, Rate
from ._looks import Look, profile_chart

# A cell of the CSV names so many bands, the clearest first.
_MOST_BANDS = 5
_TITLE = "Certificate of identity"
_SIGNING = Section("Signed", [Blanks(["Tested by", "Approved by", "Date"])])


class ClassFigures(NamedTuple):
    """A class's training samples, and its held-out rows that got its label; None if not known."""

    label: Any
    n_samples: int
    recognised: Rate | None


@dataclass(frozen=True)
class ModelFigures:
    """What a certificate says of the model. `obstacle` is empty unless it cannot reject."""

    false_alarm: float
    obstacle: str
    n_classes: int
    accuracy: Rate | None
    rejected: Rate | None
    claimed: list[ClassFigures]

    @classmethod
    def of(cls, fitted: FittedModel, claims: Integers) -> Self:
        held = fitted.fair_baseline if len(fitted.classes) > 1 else None
        rejected = None
        if fitted.can_reject:
            novelty = fitted.novelty
            is_rejected = novelty.p_values(novelty.held_judged) <= fitted.false_alarm
            rejected = Rate.of(is_rejected, novelty.held.groups)
        claimed = []
        for code in np.unique(claims).tolist():
            recognised = None
            if held is not None:
                own = held[held.truth == code]
                recognised = Rate.of(~own.wrong, own.groups)
            n_samples = int(fitted.reference.sample_counts[code])
            claimed.append(ClassFigures(fitted.classes[[code]].tolist()[0], n_samples, recognised))
        accuracy = None if held is None else Rate.of_held_out(held).complement()
        obstacle = fitted.why_it_cannot_reject
        return cls(fitted.false_alarm, obstacle, len(fitted.classes), accuracy, rejected, claimed)


@dataclass(frozen=True, eq=False)
class Verification(Result):
    """The result of `verify`. Print it, or pass it to `write_report` for a certificate.

    Each array has an entry for each row, or for each group.

    Attributes
    ----------
    passed : ndarray of bool
    p_value : ndarray
        The share of genuine samples of the claimed class that are as unusual. It is never above the
        novelty p-value, and NaN if the model cannot reject.
    claimed, predicted : ndarray
        The class that was claimed, and the likeliest one.
    rejected : ndarray of bool
        Whether the sample fits no class at all.
    groups : ndarray or None
        The distinct groups, sorted.
    n_rows, n_passing : ndarray
        The sample's rows, and those that would pass on their own.
    """

    passed: Array
    p_value: Floats
    claimed: Array
    predicted: Array
    rejected: Array = field(repr=False)
    groups: Array | None = field(repr=False)
    n_rows: Integers = field(repr=False)
    n_passing: Integers = field(repr=False)
    # How far the best other class leads the claimed one, in log-probability.
    _leads: Floats = field(repr=False)
    _first_rows: Integers = field(repr=False)
    _model: ModelFigures = field(repr=False)
    _naming: Naming = field(repr=False)
    _method: Method = field(repr=False)
    # The rows of a file that were left out as incomplete. They have not passed.
    _n_left_out: int = field(default=0, repr=False)
    _looks: dict[int, Look] = field(default_factory=dict, repr=False)

    def _document(self) -> Document:
        if len(self.passed) == 1 and not self._n_left_out:
            return _certificate(self)
        return _batch_document(self)

    @property
    def _all_pass(self) -> bool:
        return bool(self.passed.all()) and not self._n_left_out

    def _json(self) -> Json:
        header, *lines = self._lines()
        samples = [dict(zip(header, line, strict=True)) for line in lines]
        for sample, row in zip(samples, sorted(self._first_rows.tolist()), strict=True):
            sample["position"] = row
        return {
            "passed": self._all_pass,
            "n_samples": len(self.passed),
            "n_failed": int((~self.passed).sum()),
            "n_left_out": self._n_left_out,
            "false_alarm": self._model.false_alarm,
            "can_reject": not self._model.obstacle,
            "samples": samples,
        }

    def _lines(self) -> Iterator[list[Any]]:
        """A header, and a line for each sample in the order of their first rows."""
        header = ["row", "id", "claimed", "predicted", "p_value", "passed", "reason", "bands"]
        yield [*header, "n_rows", "n_passing"]
        places = self._naming.places
        claimed = self.claimed.tolist()
        predicted = self.predicted.tolist()
        p_values = finite_or_null(self.p_value.round(6))
        for k in np.argsort(self._first_rows).tolist():
            look = None if self.passed[k] else self._looks.get(k)
            yield [
                None if places is None else int(places[self._first_rows[k]]),
                self._id(k),
                claimed[k],
                predicted[k],
                p_values[k],
                bool(self.passed[k]),
                self._reason(k),
                "; ".join(look.bands[:_MOST_BANDS]) if look else "",
                int(self.n_rows[k]),
                int(self.n_passing[k]),
            ]

    def _id(self, sample: int) -> str | None:
        """That of its group if it has replicates, and else that of its row."""
        ids = self._naming.ids
        if self.groups is not None and (self.n_rows[sample] > 1 or ids is None):
            return str(self.groups[sample])
        return None if ids is None else str(ids[self._first_rows[sample]])

    def _name(self, sample: int) -> str:
        return self._id(sample) or row_name(self._naming, int(self._first_rows[sample]))

    def _reason(self, sample: int) -> str:
        """These words are a promise to scripts."""
        if self.passed[sample]:
            return ""
        if self._model.obstacle:
            return "model cannot reject"
        if self.rejected[sample] or self._leads[sample] <= 0:
            return "fits no class"
        return "looks like another class"


def _certificate(found: Verification) -> Document:
    model = found._model
    claimed = names(found.claimed.tolist())
    passed = bool(found.passed[0])
    decision = f"FAIL: {found._name(0)} does not match class {claimed}."
    if passed:
        decision = f"PASS: {found._name(0)} matches class {claimed}."
    elif model.obstacle:
        decision = f"FAIL: {found._name(0)} cannot be verified as class {claimed}."
    reason = model.obstacle or _why(found, 0)
    if found.n_rows[0] > 1 and not model.obstacle:
        reason += (
            f" Of its {found.n_rows[0]:,} rows, {found.n_passing[0]:,} would pass on their own."
        )
    sections = [_model_section(model), _SIGNING]
    if not model.obstacle:
        sections.insert(0, Section("The sample", [_sample_table(found), *_charts(found)]))
    tone: Tone = "good" if passed else "bad"
    return Document(_TITLE, decision, reason, tone, _advice(found), sections, compact=True)


def _batch_document(found: Verification) -> Document:
    model = found._model
    n_samples = len(found.passed)
    failed = np.flatnonzero(~found.passed)
    failed = failed[np.lexsort((-found._leads[failed], np.nan_to_num(found.p_value[failed])))]
    decision = f"PASS: all {n_samples:,} samples match their claimed classes."
    reason = "The claimed class accepts each of them, and no other class fits clearly better."
    sections = []
    if model.obstacle:
        decision = f"FAIL: none of the {n_samples:,} samples can be verified."
        reason = model.obstacle
    elif failed.size:
        verb = "does" if len(failed) == 1 else "do"
        decision = f"FAIL: {len(failed):,} of {n_samples:,} samples {verb} not match the claim."
        reason = (
            f"At the model's false-alarm rate, up to about {short_percent(model.false_alarm)} of "
            "genuine samples fail too."
        )
        rows = [[found._name(k), _why(found, k)] for k in failed[:MOST_LISTED_ROWS].tolist()]
        table = Listing(["Sample", "Why"], rows, 2, n_omitted=len(failed) - len(rows))
        sections.append(Section("Samples that fail", [*_charts(found), table]))
    if found._n_left_out:
        left_out = counted(found._n_left_out, "incomplete row")
        if failed.size:
            reason += f" Besides, {left_out} could not be verified."
        else:
            decision = f"FAIL: {left_out} could not be verified."
            reason = "All other samples match their claimed classes."
    n_split = int(np.sum(found.passed & (found.n_passing < found.n_rows)))
    if n_split:
        reason += f" Passed although some replicates would not: {counted(n_split, 'sample')}."
    details = [Section("All samples", [_all_samples(found)]), _model_section(model)]
    tone: Tone = "good" if found._all_pass else "bad"
    return Document(_TITLE, decision, reason, tone, _advice(found), [*sections, _SIGNING], details)


def _why(found: Verification, sample: int) -> str:
    claimed = names(found.claimed[[sample]].tolist())
    has_others = found._model.n_classes > 1
    if found.passed[sample]:
        others = ", and no other class fits clearly better" if has_others else ""
        return f"It lies within the limit of {claimed}{others}."
    if found._reason(sample) == "looks like another class":
        text = f"It looks like {names(found.predicted[[sample]].tolist())}, not {claimed}."
    elif found.rejected[sample] and has_others:
        text = f"It looks neither like {claimed} nor like any other class."
    else:
        text = f"It lies beyond the limit of {claimed}."
    look = found._looks.get(sample)
    return f"{text} {look.words}" if look else text


def _advice(found: Verification) -> list[str]:
    if found._model.obstacle:
        return ["Fit a model that can reject, as said above, and verify again."]
    if found._all_pass:
        return []
    return [
        "Hold what has failed, check its container, and measure it again. If a sample that is "
        "known to be good fails too, check the instrument."
    ]


def _sample_table(found: Verification) -> Listing:
    rate = found._model.false_alarm
    rows = [
        ["Genuine samples as unusual", percent(found.p_value[0]), f"over {short_percent(rate)}"]
    ]
    if found._model.n_classes > 1:
        lead = found._leads[0]
        odds = odds_in_words(lead) if lead > 0 else "under 1 to 1"
        rows.append(["Odds on another class", odds, f"up to {CLOSE_ODDS} to 1"])
    return Listing(["Test", "Found", "Passes at"], rows)


def _all_samples(found: Verification) -> Listing:
    shown = np.argsort(found._first_rows)[:MOST_LISTED_ROWS].tolist()
    rows = [
        [
            found._name(k),
            "PASS" if found.passed[k] else "FAIL",
            found.claimed[k],
            found.predicted[k],
            "–" if found._model.obstacle else percent(found.p_value[k]),
        ]
        for k in shown
    ]
    header = ["Sample", "Verdict", "Claimed", "Likeliest", "Genuine ones as unusual"]
    if found.groups is not None:
        header.append("Rows that pass")
        for row, k in zip(rows, shown, strict=True):
            row.append(f"{found.n_passing[k]:,} of {found.n_rows[k]:,}")
    return Listing(header, rows, 4, n_omitted=len(found.passed) - len(rows))


def _charts(found: Verification) -> list[Content]:
    charts: list[Content] = []
    for sample, look in found._looks.items():
        if look.profile is not None:
            chart = profile_chart(look.profile, names(found.claimed[[sample]].tolist()))
            named = replace(chart, caption=f"{found._name(sample)}. {chart.caption}")
            charts.append(chart if len(found.passed) == 1 else named)
    return charts


def _model_section(model: ModelFigures) -> Section:
    sentences = []
    if model.accuracy is not None:
        sentences.append(f"It classifies {_with_range(model.accuracy)} of held-out rows rightly.")
    if model.rejected is not None:
        sentences.append(f"It rejects {_with_range(model.rejected)} of genuine held-out rows.")
        sentences.append("How many foreign samples would pass takes an audit with some.")
    rows = [
        [one.label, f"{one.n_samples:,}", _with_range(one.recognised) if one.recognised else "–"]
        for one in model.claimed
    ]
    parts: list[Content] = [Listing(["Class", "Training samples", "Recognised"], rows)]
    if len(rows) == 1:
        (one,) = model.claimed
        text = f"It has learnt {names([one.label])} from {counted(one.n_samples, 'sample')}"
        text += (
            f", and recognises {_with_range(one.recognised)} of them." if one.recognised else "."
        )
        sentences.insert(0, text)
        parts = []
    return Section("The model's validation", [" ".join(sentences), *parts], "measured")


def _with_range(rate: Rate) -> str:
    return f"{percent(rate.value)} ({span(rate.low, rate.high)})"
