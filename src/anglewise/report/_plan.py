"""A label plan, in words."""

from typing import Any

from .._text import percent
from ..diagnostics import HORIZON, Plan
from ._document import Chart, Document, Section, Table, span
from ._needs import needs_section, plan_verdict


def plan_document(plan: Plan) -> Document:
    unit = "labelled groups" if plan.grouped else "labels"
    now = plan.forecast(plan.pilot_size)
    summary = (
        f"The pilot has {plan.pilot_size} in its smallest class, which gives an error of about "
        f"{percent(now.estimate)} ({span(now.low, now.high)}). "
    )
    horizon = HORIZON * plan.pilot_size
    if plan.status == "not reachable":
        summary += "The error has stopped falling."
    elif plan.labels_per_class is None:
        summary += f"The target probably needs more than {horizon} {unit} a class."
    else:
        most = plan.labels_high or f"more than {horizon}"
        summary += (
            f"The target takes about {plan.labels_per_class} {unit} a class, counting those in the "
            f"pilot (90% interval: {plan.labels_low} to {most})."
        )
    # Without a single error, the curve would be a flat line under a forecast of assumptions.
    curve = Chart(lambda ax: _draw_curve(ax, plan), "A power law carries the curve on.")
    charts = [curve] if plan.errors.any() else []
    heading = f"{unit.capitalize()} a class"
    measured = [[size, percent(error)] for size, error in zip(plan.sizes, plan.errors, strict=True)]
    ahead = {n: plan.forecast(n) for n in (k * plan.pilot_size for k in (1, 2, 4, HORIZON))}
    forecast = [[n, percent(f.estimate), span(f.low, f.high)] for n, f in ahead.items()]
    gains = [[one.label, percent(one.error), f"{100 * one.gain:.1f} points"] for one in plan.gains]
    return Document(
        "Label plan",
        plan_verdict(plan),
        summary,
        [
            needs_section(plan),
            Section(
                "Learning curve",
                [
                    "The classifier was fitted to parts of the pilot, and tested on the rest.",
                    Table([heading, "Error"], measured, 0),
                ],
                "measured",
            ),
            Section(
                "Beyond the pilot",
                [
                    "This holds only if new samples are like the pilot's.",
                    Table([heading, "Error", "90% interval"], forecast, 0),
                    *charts,
                ],
                "forecast",
            ),
            Section(
                "Classes that gain most",
                [Table(["Class", "Error now", "Gain from twice the labels"], gains)],
                "forecast",
            ),
            _criterion(plan, heading),
        ],
        "bad" if plan.status == "not reachable" else "good" if plan.labels_high else "unsure",
    )


def _criterion(plan: Plan, heading: str) -> Section:
    found = plan.criterion
    certified, clean = (
        "at none of the sizes tried" if size is None else f"from {size} a class on"
        for size in (found.labels_to_certify, found.labels_for_no_error)
    )
    rows = [
        [size, f"{holds:.0%}", f"{free:.0%}"]
        for size, holds, free in zip(found.sizes, found.certified, found.error_free, strict=True)
    ]
    text = (
        f"A stricter question, for plain subspaces of rank {found.rank}: when would the error "
        f"vanish if there were no noise? The condition for that, Theorem 2 of Sokolić et al., held "
        f"in {found.probability:.0%} of random training sets {certified}. As many made no error "
        f"{clean}. "
        "It takes the whole pilot for the truth, which flatters the larger sizes."
    )
    table = Table([heading, "Theorem 2 holds", "No error seen"], rows, 0)
    return Section("The paper's criterion", [text, table], "modelled")


def _draw_curve(ax: Any, plan: Plan) -> None:
    from ..plots import learning_curve

    learning_curve(plan, ax=ax)
