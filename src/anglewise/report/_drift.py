"""An audit without labels, in words."""

from typing import Any

import numpy as np

from .._text import percent
from ..diagnostics import Audit, Drift
from ..fitting import ALARM_LEVEL, samples_needed
from ._columns import columns_section
from ._document import Chart, Document, Section, Table, names, p_value, samples, span
from ._next_steps import cause_advice, repair_advice
from ._rows import stranger_parts
from ._verdict import seen_note, verdict

# Two bars say no more than the table above them, and twenty fill the screen of a phone.
_LEAST_BARS, _MOST_BARS = 3, 20
# Bars that differ by less than this share of the axis look alike.
_LEAST_RANK_RANGE = 0.05


def drift_document(audit: Audit, drift: Drift) -> Document:
    tone, text = verdict(audit)
    if audit._nothing_is_new or not drift.classes:
        step = Section("What to do next", ["Audit on rows that the model was not trained on."])
        return Document("Audit without labels", text, seen_note(audit).strip(), [step], tone)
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
    classes: list[str | Table | Chart] = [
        "Most affected first. A typical row lies further out than this share of held-out training "
        "rows; about 50% or less is normal.",
        Table(header, rows),
        *_rank_chart(drift),
    ]
    if drift.proportions_changed:
        chance = p_value(drift.proportions_p_value)
        classes.append(f"The shares of the classes differ from those in training (p: {chance}).")
    places = audit._places_to_label
    numbering = "Positions, from 0" if places is None else "Numbered as in the file"
    advice = [
        "To measure the error, label these rows and audit them. They were drawn at random, so "
        "their error is an unbiased estimate of the error on all rows.",
        f"{numbering}: {names((drift.rows_to_label if places is None else places).tolist(), 300)}.",
        *cause_advice(audit),
        *repair_advice(audit),
    ]
    return Document(
        "Audit without labels",
        text,
        summary + seen_note(audit),
        [
            columns_section(audit),
            Section(
                "Rows that fit no class",
                [_strangers(audit, drift), *stranger_parts(audit)],
                "measured",
            ),
            Section("Classes", classes, "measured"),
            Section("What to do next", advice),
        ],
        tone,
    )


def drift_section(audit: Audit, drift: Drift) -> Section:
    """The test without labels, in brief, for the reports of audits that have some."""
    state = "sounds" if drift.alarm else "is silent"
    lines = [
        f"The drift alarm {state}: p is {p_value(drift.p_value)}, and its limit {ALARM_LEVEL:g}."
    ]
    if changed := [one.label for one in drift.classes if drift.alarm and one.p_value < ALARM_LEVEL]:
        lines.append(f"Most affected are the rows classified as {names(changed)}.")
    return Section(
        "Drift", [" ".join([*lines, _strangers(audit, drift)]), *stranger_parts(audit)], "measured"
    )


def _strangers(audit: Audit, drift: Drift) -> str:
    if (rate := drift.strangers) is None:
        return (
            "The training set is too small to tell which rows fit no class: that takes at least "
            f"{samples_needed(audit._false_alarm)} samples."
        )
    return (
        f"{percent(rate.value)} of the rows fit no class (95% interval: "
        f"{span(rate.low, rate.high)}). Without drift, up to {100 * audit._false_alarm:g}% would."
    )


def _rank_chart(drift: Drift) -> list[Chart]:
    present = [one for one in drift.classes if one.n_rows]
    shown = present[:_MOST_BARS]
    labels, ranks = [one.label for one in shown], [one.rank for one in shown]
    if len(shown) < _LEAST_BARS or np.ptp(ranks) < _LEAST_RANK_RANGE:
        return []
    caption = "Bars far beyond the dashed line mark classes whose rows have changed."
    caption += f" Shown: the {len(shown)} most affected classes." * (len(shown) < len(present))
    height = 0.8 + 0.22 * len(shown)
    return [Chart(lambda ax: _draw_ranks(ax, labels, ranks), caption, height, labels)]


def _draw_ranks(ax: Any, labels: list[Any], ranks: list[float]) -> None:
    from ..plots import COLOURS, tick_names

    places = np.arange(len(labels))
    ax.barh(places, 100 * np.array(ranks), color=COLOURS[0])
    ax.set_yticks(places, tick_names(labels), parse_math=False, fontsize="small")
    ax.axvline(50, color="black", linestyle="--", linewidth=1)
    ax.set(xlim=(0, 100), xlabel="further out than, in per cent")
    ax.invert_yaxis()
