"""The report of an audit without labels."""

from typing import Any

import numpy as np

from ...novelty import ALARM_LEVEL
from ...pages import GOOD_ERROR, Chart, Content, Document, Json, Listing, Section, p_value, samples
from ...text import counted, names, percent
from ._column_report import columns_section
from ._drift import Drift
from ._json import audit_json
from ._record import Audit
from ._sections import cause_advice, repair_advice, stranger_parts, strangers_in_words
from ._verdict import AUDIT_NEW_ROWS, TOO_FEW, drift_findings, figures_section, reason_of, seen_note

# Two bars say no more than the table above them.
_LEAST_BARS = 3
# So many fill the screen of a phone.
_MOST_BARS = 20
# Bars that differ by less than this share of the axis look alike.
_LEAST_RANK_RANGE = 0.05
_TITLE = "Audit without labels"
_DECISIONS = {
    "bad": "Do not rely on this model until you know what has changed.",
    "unsure": "Keep using this model, but check it again soon.",
    "good": "Keep using this model.",
}


class DriftAudit(Audit):
    """The audit of any model on rows without labels."""

    def _document(self) -> Document:
        return _document(self)

    def _json(self) -> Json:
        return audit_json(self)


def _document(audit: Audit) -> Document:
    drift = audit.drift
    assert drift is not None
    tone, reason = reason_of(audit, drift_findings(audit))
    if audit._nothing_is_new or not drift.classes:
        details = [figures_section(audit, seen_note(audit))]
        return Document(_TITLE, TOO_FEW, reason, tone, [AUDIT_NEW_ROWS], details=details)
    summary = (
        f"Drift p-value: {p_value(drift.p_value)}, from {samples(audit.n_rows, audit.n_groups)}; "
        f"the alarm sounds under {ALARM_LEVEL:g}. Without labels the error cannot be known: drift "
        "may be harmless, and some harmful changes leave no trace in the rows."
    )
    if audit.n_modelled < audit.n_rows:
        summary += f" The test took {audit.n_modelled:,} of the rows, at random."
    rows = [
        [
            one.label,
            f"{one.n_rows:,}",
            percent(one.share),
            percent(one.training_share),
            f"{one.rank:.0%}" if one.n_rows else "–",
            p_value(one.p_value) if one.n_rows else "–",
        ]
        for one in drift.classes
    ]
    header = ["Classified as", "Rows", "Share", "In training", "Further out than", "p-value"]
    classes: list[Content] = [
        "Most affected first. A typical row lies further out than this share of held-out training "
        "rows; about 50% or less is normal.",
        Listing(header, rows),
        *_rank_chart(drift),
    ]
    if drift.proportions_changed:
        chance = p_value(drift.proportions_p_value)
        classes.append(f"The shares of the classes differ from those in training (p: {chance}).")
    places = audit._places_to_label
    numbering = "Positions, from 0" if places is None else "Numbered as in the file"
    to_label = (drift.rows_to_label if places is None else places).tolist()
    labelling = [
        "These were drawn at random, so their error is a fair estimate of the error on all rows.",
        f"{numbering}: {names(to_label, 300)}.",
    ]
    advice = [*cause_advice(audit), *repair_advice(audit)] or [
        f"Only labels can measure the error. The details list {counted(len(to_label), 'row')} to "
        "label for that; then audit those."
    ]
    if not drift.alarm:
        reason += f" {strangers_in_words(audit, drift)}"
    strangers = [strangers_in_words(audit, drift), *stranger_parts(audit)]
    details = [
        columns_section(audit),
        Section("Rows that fit no class", strangers, "measured"),
        Section("Classes", classes, "measured"),
        Section("Rows to label", labelling),
        figures_section(audit, summary + seen_note(audit)),
    ]
    decision = _DECISIONS[tone] if drift.strangers or drift.alarm else TOO_FEW
    before = audit.cross_validated
    if tone != "bad" and before is not None and before.value >= GOOD_ERROR and not audit._detects:
        tone = "unsure"
        decision = f"Keep using this model only if {percent(before.value)} of errors is acceptable."
    return Document(_TITLE, decision, reason, tone, advice, details=details)


def _rank_chart(drift: Drift) -> list[Chart]:
    present = [one for one in drift.classes if one.n_rows]
    shown = present[:_MOST_BARS]
    labels = [one.label for one in shown]
    ranks = [one.rank for one in shown]
    if len(shown) < _LEAST_BARS or np.ptp(ranks) < _LEAST_RANK_RANGE:
        return []
    caption = "Bars far beyond the dashed line mark classes whose rows have changed."
    if len(shown) < len(present):
        caption += f" Shown: the {len(shown)} most affected classes."
    height = 0.8 + 0.22 * len(shown)
    return [Chart(lambda ax: _draw_ranks(ax, labels, ranks), caption, height, labels)]


def _draw_ranks(ax: Any, labels: list[Any], ranks: list[float]) -> None:
    from ...plots import COLOURS, tick_names

    places = np.arange(len(labels))
    ax.barh(places, 100 * np.array(ranks), color=COLOURS[0])
    ax.set_yticks(places, tick_names(labels), parse_math=False, fontsize="small")
    ax.axvline(50, color="black", linestyle="--", linewidth=1)
    ax.set(xlim=(0, 100), xlabel="training rows that lie nearer, in per cent")
    ax.invert_yaxis()
