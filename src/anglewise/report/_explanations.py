"""What `explain` found for each row, in words and figures."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._arrays import Floats, Integers
from .._text import counted
from ..diagnostics import UNUSUAL_DEVIATIONS, RowExplanations
from ._document import Chart, Document, Section, Table, names, p_value
from ._members import first_member_note
from ._places import Features, numbering, row_name

# So many columns or bands are listed for a row, and so many have bars.
_MOST_LISTED, _MOST_BARS = 5, 12
# Along a curve, contributions are added up in so many stretches. Neighbours vary together, so the
# sum over a stretch is far steadier than each one's share.
_STRETCHES = 30
# The probabilities of two classes are called close within this ratio.
_CLOSE_ODDS = 3
# A row gets a remark if an ensemble's first member gives under this share of its score.
_EXPLAINED_SHARE = 0.75


@dataclass(frozen=True, eq=False)
class ExplainedRow:
    """`position` is among all the user's rows.

    For a small table, `departures` are the values less what the other columns predict.
    """

    position: int
    predicted: Any
    runner_up: Any
    score: float
    p_value: float | None
    rejected: bool | None
    seen: bool
    values: Floats
    residuals: Floats
    usual_deviations: Floats
    contributions: Floats
    departures: Floats | None
    departure_deviations: Floats | None
    first_member_lead: float | None

    @classmethod
    def all_of(cls, found: RowExplanations, features: Features) -> list[Self]:
        """Those that a report shows."""
        p_values, rivals = found.p_values, found.runner_up

        def departures(row: int) -> tuple[Floats | None, Floats | None]:
            return (found._departures(row) if features.kind == "table" else None) or (None, None)

        return [
            cls(
                row if found._picked is None else int(found._picked[row]),
                found.predicted[[row]].tolist()[0],
                None if rivals is None else rivals[[row]].tolist()[0],
                float(found.scores[row]),
                None if p_values is None else float(p_values[row]),
                None if p_values is None else bool(p_values[row] <= found._false_alarm),
                found._is_training_row(row),
                found._rows[row].astype(float),
                found.residuals[row],
                found.usual_deviations(row),
                found.contributions[row],
                *departures(row),
                found._first_member_lead(row),
            )
            for row in found._shown.tolist()
        ]

    @property
    def oddities(self) -> Floats:
        return self.residuals if self.departures is None else self.departures

    @property
    def unusual(self) -> Floats:
        """The oddities in their standard deviations."""
        if self.departure_deviations is not None:
            return self.oddities / self.departure_deviations
        return self.residuals / np.where(self.usual_deviations > 0, self.usual_deviations, np.inf)


def explanations_document(found: RowExplanations) -> Document:
    features = Features.of(naming := found._naming, found.residuals.shape[1])
    rows = ExplainedRow.all_of(found, features)
    headings = [_capitalised(row_name(naming, row.position), naming.line) for row in rows]
    n_rows, n_rejected = (
        found._picked_from or len(found.scores),
        sum(bool(r.rejected) for r in rows),
    )
    verdict = f"{headings[0]} {_decision(rows[0])}"
    if len(rows) > 1:
        verdict = f"{counted(len(rows), 'row')} explained"
        verdict += f", those most in doubt of {n_rows:,}." if len(rows) < n_rows else "."
        verdict += f" {n_rejected} of them {'fit' if n_rejected > 1 else 'fits'} no class." * bool(
            n_rejected
        )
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
        Section(heading, _parts(row, features, len(rows) > 1), "modelled")
        for heading, row in zip(headings, rows, strict=True)
    ]
    tone: Any = "bad" if n_rejected and len(rows) == 1 else "unsure"
    return Document("Explanation", verdict, summary + numbering(naming), sections, tone)


def _capitalised(name: str, line: str) -> str:
    return name if line == "file" else name[0].upper() + name[1:]


def _decision(row: ExplainedRow) -> str:
    label = names([row.predicted])
    novelty = "" if row.p_value is None else f"novelty p-value {p_value(row.p_value)}"
    if row.runner_up is None:
        fate = (
            f"is rejected; its nearest class is {label}" if row.rejected else f"passes as {label}"
        )
        return f"{fate} ({row.score:.3g} times the limit; {novelty})."
    odds = (
        format(float(f"{np.exp(row.score):.2g}"), ",g")
        if row.score < np.log(1e4)
        else "over 10,000"
    )
    close = "narrowly " * bool(row.score < np.log(_CLOSE_ODDS))
    text = (
        f"is {close}classified as {label} and not {names([row.runner_up])}, at odds of {odds} to 1"
    )
    if row.rejected:
        return f"{text}. But it fits no class ({novelty}), so do not trust that."
    return f"{text} ({novelty})." if novelty else f"{text}."


def _parts(row: ExplainedRow, features: Features, with_decision: bool) -> list[str | Table | Chart]:
    parts: list[str | Table | Chart] = [f"It {_decision(row)}"] * with_decision
    parts += ["The model has learnt from this row, so it fits better than a new one."] * row.seen
    if (lead := row.first_member_lead) is not None and lead < _EXPLAINED_SHARE * row.score:
        share = "none" if lead <= 0 else f"only {lead / row.score:.0%}"
        parts.append(
            f"Member 1 accounts for {share} of this decision. The rest is shared evenly among the "
            "columns, so the contributions do not show what the other members saw."
        )
    if len(row.values) > 2 and (row.values == row.values[0]).all():
        parts.append(f"The row is blank: every value is {row.values[0]:g}.")
    unusual = row.unusual
    odd = np.argsort(-abs(unusual), kind="stable")[
        : np.count_nonzero(abs(unusual) > UNUSUAL_DEVIATIONS)
    ]
    if bands := features.bands(odd, np.sign(unusual[odd])):
        header = ["Unusual at", "Value", "Residual", "Deviations"]
        figures = [(features.band_name(odd[band]), odd[band[0]]) for band in bands[:_MOST_LISTED]]
        cells = [
            [name, _value(row.values[k]), f"{row.oddities[k]:+.4g}", f"{unusual[k]:+.1f}"]
            for name, k in figures
        ]
        parts.append(Table(header, cells))
    else:
        parts.append(
            f"No single residual lies beyond {UNUSUAL_DEVIATIONS} of its usual deviations."
        )
    stretches = _stretches(features)
    sums = np.array([row.contributions[stretch].sum() for stretch in stretches])
    largest = np.argsort(-abs(sums), kind="stable")[:_MOST_LISTED].tolist()
    sides = ("rejecting", "accepting") if row.runner_up is None else (row.predicted, row.runner_up)
    shares = [
        [features.band_name(stretches[k]), sides[int(sums[k] < 0)], f"{sums[k]:+,.2f}"]
        for k in largest
    ]
    if len(sums) > len(largest):
        rest = sums.sum() - sums[largest].sum()
        shares.append(["all others", sides[int(rest < 0)], f"{rest:+,.2f}"])
    return [
        *parts,
        Table(["Column", "Speaks for", "Contribution"], shares, 2),
        _chart(row, features, sides),
    ]


def _value(value: float) -> str:
    return "missing" if np.isnan(value) else f"{value:.4g}"


def _stretches(features: Features) -> list[Integers]:
    count = len(features.names)
    return np.array_split(
        np.arange(count), min(_STRETCHES, count) if features.kind == "curve" else count
    )


def _chart(row: ExplainedRow, features: Features, sides: tuple[Any, Any]) -> Chart:
    colours = f"blue speaks for {names(sides[:1])}, and orange for {names(sides[1:])}."
    if features.kind == "image":
        caption = f"A blue residual is brighter than usual. Of the contributions, {colours}"
        return Chart(lambda ax: _draw_images(ax, row, features), caption, 3.8)
    if features.kind == "curve":
        caption = "The row in blue over its reconstruction in orange; the residual, with the grey "
        caption += f"band that holds 95% of the usual ones; and the contributions, where {colours}"
        return Chart(lambda ax: _draw_curves(ax, row, features), caption, 4.8)
    sizes = np.maximum(*(abs(v) / (abs(v).max() or 1) for v in (row.unusual, row.contributions)))
    shown = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_BARS])
    labels = [features.names[k] for k in shown]
    caption = f"The grey band holds 95% of the usual residuals. Of the contributions, {colours}"
    caption += f" Shown: {len(shown)} of {len(sizes):,} columns." * (len(shown) < len(sizes))
    return Chart(
        lambda ax: _draw_bars(ax, row, shown, labels), caption, 1.1 + 0.24 * len(shown), labels
    )


def _draw_curves(ax: Any, row: ExplainedRow, features: Features) -> None:
    from ..plots import COLOURS, draw_band, draw_curve, draw_signed_curve, panels

    top, middle, bottom = found = panels(ax, 3, 1, sharex=True)
    draw_curve(top, features.axis, row.values - row.residuals, color=COLOURS[1], linewidth=1.6)
    draw_curve(top, features.axis, row.values)
    draw_band(middle, features.axis, row.usual_deviations)
    draw_curve(middle, features.axis, row.residuals)
    draw_signed_curve(bottom, features.axis, row.contributions)
    for panel, name in zip(found, ("row", "residual", "contribution"), strict=True):
        panel.set_ylabel(name, fontsize="small")
    bottom.set_xlabel(features.axis_name, parse_math=False, fontsize="small")
    bottom.figure.align_ylabels()


def _draw_images(ax: Any, row: ExplainedRow, features: Features) -> None:
    from ..plots import draw_image, panels

    pictures = [
        (row.values, "row", row.values),
        (row.values - row.residuals, "reconstruction", row.values),
        (row.unusual, "residual, in deviations", None),
        (row.contributions, "contribution", None),
    ]
    for panel, (values, title, like) in zip(panels(ax, 2, 2), pictures, strict=True):
        draw_image(panel, values, features.image_size, title, like)


def _draw_bars(ax: Any, row: ExplainedRow, shown: Integers, labels: list[str]) -> None:
    from ..plots import USUAL_BAND, draw_bars, panels

    left, right = panels(ax, 1, 2, sharey=True)
    left.axvspan(-USUAL_BAND, USUAL_BAND, color="0.85", linewidth=0)
    draw_bars(left, row.unusual[shown], labels, "residual,\nin deviations")
    draw_bars(right, row.contributions[shown], labels, "contribution")
