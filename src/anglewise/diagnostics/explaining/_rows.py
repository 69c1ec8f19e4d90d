"""What `explain` found for one row, in words and figures."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Floats, Integers
from ...naming import Features
from ...pages import Chart, Content, Listing, odds_in_words, p_value, short_percent
from ...text import names
from .._rates import CLOSE_ODDS
from .._residuals import UNUSUAL_DEVIATIONS, in_deviations, oddity_in_words, unusual_bands

# So many columns or bands are listed for a row.
_MOST_LISTED = 5
# More bars than this cannot be read on a phone.
_MOST_BARS = 12
# Along a curve, contributions are added up in so many stretches. Neighbours vary together, so the
# sum over a stretch is far steadier than each one's share.
_STRETCHES = 30
# A row gets a remark if an ensemble's first member gives under this share of its score.
_EXPLAINED_SHARE = 0.75


@dataclass(frozen=True, eq=False)
class ExplainedRow:
    """`position` is among all the user's rows.

    For a small table, `departures` are the values less what the other columns predict.
    """

    position: int
    label: Any
    misclassified: bool
    predicted: Any
    runner_up: Any
    compared_with: Any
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

    @property
    def oddities(self) -> Floats:
        return self.residuals if self.departures is None else self.departures

    @property
    def unusual(self) -> Floats:
        """The oddities in their standard deviations."""
        if self.departure_deviations is not None:
            return self.oddities / self.departure_deviations
        return in_deviations(self.residuals, self.usual_deviations)


def decision_in_words(row: ExplainedRow) -> str:
    """What follows the row's name in a sentence."""
    predicted = names([row.predicted])
    labelled = f", but it is labelled {names([row.label])}" if row.misclassified else ""
    if row.rejected:
        label = "" if row.label is None else f", and it is labelled {names([row.label])}"
        return f"is rejected: it fits no class. The nearest is {predicted}{label}."
    if row.compared_with is None:
        return f"passes as {predicted}."
    close = "narrowly " if row.score < np.log(CLOSE_ODDS) else ""
    return f"is {close}classified as {predicted}{labelled}."


def reason_in_words(row: ExplainedRow, features: Features, false_alarm: float) -> str:
    predicted = names([row.predicted])
    sentences = []
    if row.rejected:
        sentences.append(oddity_in_words(row.unusual, features, predicted))
    if row.compared_with is None:
        sentences.append(f"Its distance from {predicted} is {row.score:.3g} times the limit.")
    else:
        stretches, sums = _contributions_of_stretches(row, features)
        sentences.append(
            f"The odds of {predicted} against {names([row.compared_with])} are "
            f"{odds_in_words(row.score)}; {features.band_name(stretches[sums.argmax()])} speaks "
            "most for that."
        )
    if row.p_value is not None:
        sentences.append(
            f"Its novelty p-value, the share of genuine rows that are as unusual, is "
            f"{p_value(row.p_value)}. The model's own false-alarm rate, "
            f"{short_percent(false_alarm)}, rejects at {false_alarm:g} or less."
        )
    return " ".join(sentences)


def row_parts(row: ExplainedRow, features: Features, false_alarm: float | None) -> list[Content]:
    """With a `false_alarm` rate they open with the decision and its reason. A chart comes last."""
    parts: list[Content] = []
    if false_alarm is not None:
        parts.append(f"It {decision_in_words(row)} {reason_in_words(row, features, false_alarm)}")
    if row.seen:
        parts.append("The model has learnt from this row, so it fits better than a new one.")
    lead = row.first_member_lead
    if lead is not None and lead < _EXPLAINED_SHARE * row.score:
        share = "none" if lead <= 0 else f"only {lead / row.score:.0%}"
        parts.append(
            f"Member 1 accounts for {share} of this decision. The rest is shared evenly among the "
            "columns, so the contributions do not show what the other members saw."
        )
    if len(row.values) > 2 and (row.values == row.values[0]).all():
        parts.append(f"The row is blank: every value is {row.values[0]:g}.")
    unusual = row.unusual
    bands = unusual_bands(unusual, features)
    if bands:
        header = ["Unusual at", "Value", "Residual", "Deviations"]
        figures = [(features.band_name(band), band[0]) for band in bands[:_MOST_LISTED]]
        cells = [
            [name, _value(row.values[k]), f"{row.oddities[k]:+.4g}", f"{unusual[k]:+.1f}"]
            for name, k in figures
        ]
        parts.append(Listing(header, cells))
    else:
        parts.append(
            f"No single residual lies beyond {UNUSUAL_DEVIATIONS} of its usual deviations."
        )
    stretches, sums = _contributions_of_stretches(row, features)
    largest = np.argsort(-abs(sums), kind="stable")[:_MOST_LISTED].tolist()
    sides = (row.predicted, row.compared_with)
    if row.compared_with is None:
        sides = ("rejecting", "accepting")
    shares = [
        [features.band_name(stretches[k]), sides[int(sums[k] < 0)], f"{sums[k]:+,.2f}"]
        for k in largest
    ]
    if len(sums) > len(largest):
        rest = sums.sum() - sums[largest].sum()
        shares.append(["all others", sides[int(rest < 0)], f"{rest:+,.2f}"])
    return [
        *parts,
        Listing(["Column", "Speaks for", "Contribution"], shares, 2),
        _chart(row, features, sides),
    ]


def _value(value: float) -> str:
    return "missing" if np.isnan(value) else f"{value:.4g}"


def _contributions_of_stretches(
    row: ExplainedRow, features: Features
) -> tuple[list[Integers], Floats]:
    count = len(features.names)
    n_stretches = min(_STRETCHES, count) if features.kind == "curve" else count
    stretches = np.array_split(np.arange(count), n_stretches)
    return stretches, np.array([row.contributions[stretch].sum() for stretch in stretches])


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
    if len(shown) < len(sizes):
        caption += f" Shown: {len(shown)} of {len(sizes):,} columns."
    return Chart(
        lambda ax: _draw_bars(ax, row, shown, labels), caption, 1.1 + 0.24 * len(shown), labels
    )


def _draw_curves(ax: Any, row: ExplainedRow, features: Features) -> None:
    from ...plots import COLOURS, draw_band, draw_curve, draw_signed_curve, panels

    top, middle, bottom = found = panels(ax, 3, 1, sharex=True)
    draw_curve(top, features.axis, row.values - row.residuals, color=COLOURS[1], linewidth=1.6)
    draw_curve(top, features.axis, row.values)
    draw_band(middle, features.axis, row.usual_deviations)
    draw_curve(middle, features.axis, row.residuals)
    draw_signed_curve(bottom, features.axis, row.contributions)
    for panel, name in zip(found, (features.quantity, "residual", "contribution"), strict=True):
        panel.set_ylabel(name, fontsize="small", parse_math=False)
    bottom.set_xlabel(features.axis_name, parse_math=False, fontsize="small")
    bottom.figure.align_ylabels()


def _draw_images(ax: Any, row: ExplainedRow, features: Features) -> None:
    from ...plots import draw_image, panels

    pictures = [
        (row.values, "row", row.values),
        (row.values - row.residuals, "reconstruction", row.values),
        (row.unusual, "residual, in deviations", None),
        (row.contributions, "contribution", None),
    ]
    for panel, (values, title, like) in zip(panels(ax, 2, 2), pictures, strict=True):
        draw_image(panel, values, features.image_size, title, like)


def _draw_bars(ax: Any, row: ExplainedRow, shown: Integers, labels: list[str]) -> None:
    from ...plots import USUAL_BAND, draw_bars, panels

    left, right = panels(ax, 1, 2, sharey=True)
    left.axvspan(-USUAL_BAND, USUAL_BAND, color="0.85", linewidth=0)
    draw_bars(left, row.unusual[shown], labels, "residual,\nin deviations")
    draw_bars(right, row.contributions[shown], labels, "contribution")
