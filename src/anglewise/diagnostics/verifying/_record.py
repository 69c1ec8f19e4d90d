"""What `verify` decides, as a record and as a certificate."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...arrays import Array, Floats, Integers
from ...naming import Naming
from ...novelty import ALARM_LEVEL, rejections_chance
from ...pages import (
    MOST_LISTED_ROWS,
    Blanks,
    Content,
    Document,
    Json,
    Listing,
    Method,
    Result,
    Section,
    Tone,
    finite_or_null,
    odds_in_words,
    row_name,
    short_percent,
)
from ...text import counted, names, percent
from .._rates import CLOSE_ODDS
from ._looks import Look, profile_chart
from ._model import ModelFigures, impostor_warnings, model_section

# A cell of the CSV names so many bands, the clearest first.
_MOST_BANDS = 5
# The reason names so many classes that cannot be verified. The table has the others.
_MOST_OBSTACLES = 3
_TITLE = "Certificate of identity"
_SIGNING = Section("Signed", [Blanks(["Tested by", "Approved by", "Date"])])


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
    # Marks the samples whose verdict would depend on how their gaps are filled.
    _hangs_on_gaps: Array = field(repr=False)
    # So many rows equal training rows.
    _n_learnt: int = field(repr=False)
    _first_rows: Integers = field(repr=False)
    _model: ModelFigures = field(repr=False)
    _naming: Naming = field(repr=False)
    _method: Method = field(repr=False)
    _codes: Integers = field(repr=False)
    # The places of a file's rows that were left out as incomplete. They have not passed.
    _left_out: tuple[int, ...] = field(default=(), repr=False)
    _looks: dict[int, Look] = field(default_factory=dict, repr=False)
    # So many of the samples that fit no class are outliers, as blank ones are.
    _n_far_out: int = field(default=0, repr=False)

    def _document(self) -> Document:
        if len(self.passed) == 1 and not self._left_out:
            return _certificate(self)
        return _batch_document(self)

    @property
    def all_passed(self) -> bool:
        """Whether every sample has passed."""
        return bool(self.passed.all()) and not self._left_out

    def _json(self) -> Json:
        header, *lines = self.lines()
        samples = [dict(zip(header, line, strict=True)) for line in lines]
        positions = [*sorted(self._first_rows.tolist()), *[None] * len(self._left_out)]
        for sample, row in zip(samples, positions, strict=True):
            sample["position"] = row
        return {
            "passed": self.all_passed,
            "n_samples": len(self.passed),
            "n_failed": int((~self.passed).sum()),
            "n_left_out": len(self._left_out),
            "false_alarm": self._model.false_alarm,
            "can_reject": self._model.can_reject,
            "samples": samples,
        }

    def lines(self) -> Iterator[list[Any]]:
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
        for place in self._left_out:
            yield [place, None, None, None, None, False, "incomplete", "", 1, 0]

    def _obstacle(self, sample: int) -> str:
        return self._model.obstacles.get(int(self._codes[sample]), "")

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
        if self._obstacle(sample):
            return "model cannot reject"
        if self._hangs_on_gaps[sample]:
            return "incomplete"
        if self.rejected[sample] or self._leads[sample] <= 0:
            return "fits no class"
        return "looks like another class"


def _certificate(found: Verification) -> Document:
    model = found._model
    claimed = names(found.claimed.tolist())
    decision = f"FAIL: {found._name(0)} does not match class {claimed}."
    if found.passed[0]:
        decision = f"PASS: {found._name(0)} matches class {claimed}."
    elif model.obstacles or found._hangs_on_gaps[0]:
        decision = f"FAIL: {found._name(0)} cannot be verified as class {claimed}."
    sentences = [_why(found, 0), *_limits_of_a_pass(found)]
    sections = [model_section(model), _SIGNING]
    if not model.obstacles:
        sections.insert(0, Section("The sample", [_sample_table(found), *_charts(found)]))
        if found.n_rows[0] > 1:
            counts = f"{found.n_passing[0]:,} of its {found.n_rows[0]:,} rows"
            sentences.append(f"On their own, {counts} would pass.")
    tone: Tone = "good" if found.all_passed else "bad"
    reason = " ".join(sentences)
    return Document(_TITLE, decision, reason, tone, _advice(found), sections, compact=True)


def _batch_document(found: Verification) -> Document:
    model = found._model
    failed = np.flatnonzero(~found.passed)
    failed = failed[np.lexsort((-found._leads[failed], np.nan_to_num(found.p_value[failed])))]
    n_samples = len(found.passed) + len(found._left_out)
    n_failed = len(failed) + len(found._left_out)
    everything = Section("All samples", [_all_samples(found)])
    decision = f"PASS: all {n_samples:,} samples match their claimed classes."
    sections = [everything, _SIGNING]
    details = [model_section(model)]
    if n_failed:
        verb = "does" if n_failed == 1 else "do"
        decision = f"FAIL: {n_failed:,} of {n_samples:,} samples {verb} not pass."
    if failed.size:
        rows = [[found._name(k), _why(found, k)] for k in failed[:MOST_LISTED_ROWS].tolist()]
        table = Listing(["Sample", "Why"], rows, 2, n_omitted=len(failed) - len(rows))
        sections = [Section("Samples that fail", [*_charts(found), table]), _SIGNING]
        details.append(everything)
    tone: Tone = "good" if found.all_passed else "bad"
    reason = " ".join(_batch_reasons(found, failed))
    return Document(_TITLE, decision, reason, tone, _advice(found), sections, details)


def _batch_reasons(found: Verification, failed: Integers) -> list[str]:
    model = found._model
    sentences = list(dict.fromkeys(model.obstacles.values()))[:_MOST_OBSTACLES]
    if found._left_out:
        places = names([f"{found._naming.line} {place}" for place in found._left_out])
        sentences.append(f"Incomplete, and so not verified: {places}.")
    reasons = Counter(map(found._reason, failed.tolist()))
    n_swapped = reasons["looks like another class"]
    n_strange = reasons["fits no class"]
    if reasons["incomplete"]:
        sentences.append(f"The gaps of {counted(reasons['incomplete'], 'sample')} hide the answer.")
    if n_swapped:
        sentences.append(
            f"{n_swapped:,} {'looks' if n_swapped == 1 else 'look'} like another class."
        )
    if n_strange:
        sentences += _of_strangers(found, n_strange)
    if found.all_passed:
        sentences.append("The claimed class accepts each, and no other class fits clearly better.")
    n_split = int(np.sum(found.passed & (found.n_passing < found.n_rows)))
    if n_split:
        sentences.append(
            f"Passed although some replicates would not: {counted(n_split, 'sample')}."
        )
    return [*sentences, *_limits_of_a_pass(found)]


def _of_strangers(found: Verification, count: int) -> list[str]:
    """Whether false alarms explain the samples that fit no class."""
    rate = found._model.false_alarm
    text = f"{count:,} {'fits' if count == 1 else 'fit'} no class"
    since = f"since up to {short_percent(rate)} of genuine samples fail too."
    if rejections_chance(count, len(found.passed), rate) < ALARM_LEVEL:
        return [f"{text}.", f"That many is more than chance explains, {since}"]
    if found._n_far_out:
        verb = "is" if found._n_far_out == 1 else "are"
        return [f"{text}, of which {found._n_far_out:,} {verb} blank or far beyond the limit."]
    return [f"{text}.", f"That many is within chance, {since}"]


def _limits_of_a_pass(found: Verification) -> list[str]:
    """What the passes do not show."""
    model = found._model
    if not found.passed.any():
        return []
    sentences = impostor_warnings(model, np.unique(found._codes[found.passed]))[:_MOST_OBSTACLES]
    if model.n_features < model.n_columns:
        sentences.append(
            f"The model's steps keep {counted(model.n_features, 'feature')} of "
            f"{model.n_columns:,} columns, and it sees no difference in what they drop."
        )
    if found._n_learnt:
        sentences.append(
            f"These data include {counted(found._n_learnt, 'row')} that the model was trained on. "
            "Such rows are no test of it."
        )
    return sentences


def _why(found: Verification, sample: int) -> str:
    claimed = names(found.claimed[[sample]].tolist())
    has_others = found._model.n_classes > 1
    if found._obstacle(sample):
        return found._obstacle(sample)
    if found.passed[sample]:
        others = ", and no other class fits clearly better" if has_others else ""
        return f"It lies within the limit of {claimed}{others}."
    if found._hangs_on_gaps[sample]:
        return f"Its missing values hide whether it is {claimed}. Measure them."
    if found._reason(sample) == "looks like another class":
        text = f"It looks like {names(found.predicted[[sample]].tolist())}, not {claimed}."
    elif found.rejected[sample] and has_others:
        text = f"It looks neither like {claimed} nor like any other class."
    else:
        text = f"It lies beyond the limit of {claimed}."
    look = found._looks.get(sample)
    return f"{text} {look.words}" if look else text


def _advice(found: Verification) -> list[str]:
    if found._model.obstacles:
        return ["Mend the model, as said above, and verify again."]
    if found.all_passed:
        return []
    return [
        "Hold what has failed, check its container, and measure it again. If a sample that is "
        "known to be good fails too, check the instrument."
    ]


def _sample_table(found: Verification) -> Listing:
    rate = found._model.false_alarm
    claimed = names(found.claimed.tolist())
    unusual = f"Genuine samples of {claimed} that are as unusual as this one"
    rows = [[unusual, percent(found.p_value[0]), f"over {short_percent(rate)}"]]
    if found._model.n_classes > 1:
        lead = found._leads[0]
        odds = odds_in_words(lead) if lead > 0 else "none is likelier"
        rows.append([f"Odds of another class against {claimed}", odds, f"up to {CLOSE_ODDS} to 1"])
    return Listing(["Test", "Found", "Passes if"], rows)


def _all_samples(found: Verification) -> Listing:
    shown = np.argsort(found._first_rows)[:MOST_LISTED_ROWS].tolist()
    rows = [
        [
            found._name(k),
            "PASS" if found.passed[k] else "FAIL",
            found.claimed[k],
            found.predicted[k],
            percent(found.p_value[k]) if found._model.can_reject else "–",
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
