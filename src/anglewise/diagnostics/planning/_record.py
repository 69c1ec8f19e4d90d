"""What `plan_labels` finds, as a record and in words."""

from dataclasses import asdict, dataclass, field
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np

from ...arrays import Floats, Integers
from ...pages import Chart, Document, Json, Listing, Method, Result, Section, span
from ...text import counted, percent, printable
from ._criterion import Criterion
from ._forecast import HORIZON, Curves

Status = Literal["reached", "forecast", "too far to forecast", "not reachable"]


class Forecast(NamedTuple):
    """An error and its 90% interval."""

    estimate: float
    low: float
    high: float


class ClassGain(NamedTuple):
    """A class's error with the pilot's labels, and how far twice as many should lower it."""

    label: Any
    error: float
    gain: float


class ClassNeed(NamedTuple):
    """A class's samples in the pilot, and how many more it needs, with the 90% interval.

    A number is None if it is too far to forecast, or if the target is not reachable.
    """

    label: Any
    has: int
    more: int | None
    low: int | None
    high: int | None


@dataclass(frozen=True, eq=False)
class Plan(Result):
    """The result of `plan_labels`. With groups, every count is of groups.

    Attributes
    ----------
    target_error : float
    status : {"reached", "forecast", "too far to forecast", "not reachable"}
        "reached" means that the pilot's own size is enough, over the whole interval.
    labels_per_class : int or None
        Where the forecast meets the target; None if that is too far or never.
    labels_low, labels_high : int or None
        Where the ends of its 90% interval do; None if that is too far to forecast.
    pilot_size : int
        The labels of the pilot's smallest class.
    sizes, errors : ndarray
        The measured learning curve.
    gains : tuple of (label, error, gain)
        The classes, those that gain most from further labels first.
    criterion : record
        The mismatch paper's own: `labels_to_certify` beside `labels_for_no_error`.
    grouped : bool
    needs : tuple of (label, has, more, low, high)
        What each class lacks of `labels_per_class`, `labels_low` and `labels_high`, the smallest
        class first. 0 if it has enough, and None where that number is None.
    """

    target_error: float
    status: Status
    labels_per_class: int | None
    labels_low: int | None
    labels_high: int | None
    pilot_size: int
    sizes: Integers
    errors: Floats
    gains: tuple[ClassGain, ...] = field(repr=False)
    criterion: Criterion = field(repr=False)
    grouped: bool
    _curves: Curves = field(repr=False)
    needs: tuple[ClassNeed, ...] = field(default=(), repr=False)
    _method: Method | None = field(default=None, repr=False)

    def _document(self) -> Document:
        return _plan_document(self)

    def _json(self) -> Json:
        return _plan_json(self)

    @property
    def _horizon(self) -> int:
        """The size of a class at which the forecast ends."""
        return HORIZON * self.pilot_size

    @property
    def _more_in_all(self) -> list[int | None]:
        """The sums of `more`, `low` and `high` over the classes."""
        columns = zip(*((need.more, need.low, need.high) for need in self.needs), strict=True)
        return [None if None in column else sum(column) for column in columns]

    def forecast(self, n: float) -> Forecast:
        """The error with `n` labels a class: estimate, low, high."""
        if not (isinstance(n, Real) and 1 <= n < np.inf):
            raise ValueError(f"n must be a number of labels a class, from 1 up, not {n!r}.")
        return Forecast(*self._curves.quantiles(np.array([n]))[:, 0].tolist())


def _plan_document(plan: Plan) -> Document:
    unit = "labelled groups" if plan.grouped else "labels"
    now = plan.forecast(plan.pilot_size)
    reason = (
        f"The pilot has {counted(plan.pilot_size, _unit(plan))} in its smallest class, which gives "
        f"an error of about {percent(now.estimate)} (could be {span(now.low, now.high)}). "
    )
    horizon = plan._horizon
    if plan.status == "not reachable":
        reason += "The error has stopped falling."
    elif plan.labels_per_class is None:
        reason += f"The forecast reaches to {horizon:,} a class, and the target lies beyond that."
    else:
        most = plan.labels_high or f"more than {horizon:,}"
        reason += (
            f"The target takes about {plan.labels_per_class:,} a class, counting those in the "
            f"pilot (could be {plan.labels_low} to {most})."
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
        _decision(plan),
        reason,
        "bad" if plan.status == "not reachable" else "good" if plan.labels_high else "unsure",
        _advice(plan),
        [Section("What to label", [_needs_table(plan), *charts], "forecast")],
        [
            Section(
                "Learning curve",
                [
                    "The classifier was fitted to parts of the pilot, and tested on the rest.",
                    Listing([heading, "Error"], measured, 0),
                ],
                "measured",
            ),
            Section(
                "Beyond the pilot",
                [
                    "This holds only if new samples are like the pilot's.",
                    Listing([heading, "Error", "90% interval"], forecast, 0),
                ],
                "forecast",
            ),
            Section(
                "Classes that gain most",
                [Listing(["Class", "Error now", "Gain from twice the labels"], gains)],
                "forecast",
            ),
            _criterion(plan, heading),
        ],
    )


def _criterion(plan: Plan, heading: str) -> Section:
    found = plan.criterion
    often = f"in {found.probability:.0%} of random training sets"
    certified = f"At no size tried did it hold {often}."
    if found.labels_to_certify is not None:
        certified = f"It held {often} from {found.labels_to_certify} a class on."
    clean = "At every size tried, some training sets gave errors."
    if found.labels_for_no_error is not None:
        clean = f"From {found.labels_for_no_error} a class on, as many sets gave no error."
    rows = [
        [size, f"{holds:.0%}", f"{free:.0%}"]
        for size, holds, free in zip(found.sizes, found.certified, found.error_free, strict=True)
    ]
    text = (
        f"A stricter question, for plain subspaces of rank {found.rank}: when would the error "
        "vanish if there were no noise? The condition for that is Theorem 2 of Sokolić et al. "
        f"{certified} {clean} This takes the whole pilot for the truth, which flatters the larger "
        "sizes."
    )
    table = Listing([heading, "Theorem 2 holds", "No error seen"], rows, 0)
    return Section("The paper's criterion", [text, table], "modelled")


def _draw_curve(ax: Any, plan: Plan) -> None:
    from ...plots import learning_curve

    learning_curve(plan, ax=ax)


def _decision(plan: Plan) -> str:
    """Its number is always what the target needs, and so never falls as that gets stricter."""
    target = f"an error of {percent(plan.target_error)}"
    if plan.status == "reached":
        return f"Label no more: the pilot is enough for {target}."
    if plan.status == "not reachable":
        return f"Do not count on more labels: {target} is not reachable with those alone."
    if plan.labels_per_class is None:
        return f"For {target}, expect to label over {_shortfall(plan, plan._horizon)}."
    if plan.labels_per_class > plan.pilot_size:
        return f"For {target}, label about {_shortfall(plan, plan.labels_per_class)}."
    return f"The pilot is probably enough for {target}, but too small to be sure."


def _advice(plan: Plan) -> list[str]:
    if plan.status == "reached":
        return ["Fit a model with “anglewise fit”, and audit it on new samples."]
    if plan.status == "not reachable":
        return [
            "Try other features or cleaner measurements, merge the classes that are confused, or "
            "accept a higher error."
        ]
    sentences = ["Label in stages, and plan again after each: a larger pilot forecasts better."]
    if plan.grouped:
        sentences.append("Only new groups count, and not more rows of the groups that you have.")
    if not _are_alike(plan):
        sentences.append(
            "The forecast is for classes of equal size, and gives no credit for what a larger "
            "class has to spare."
        )
    return [" ".join(sentences)]


def _needs_table(plan: Plan) -> Listing:
    has = "Groups now" if plan.grouped else "Samples now"
    if plan.status == "not reachable":
        return Listing(["Class", has], [[need.label, f"{need.has:,}"] for need in plan.needs])
    rows = [[need.label, f"{need.has:,}", *_cells(need, plan._horizon)] for need in plan.needs]
    return Listing(["Class", has, "More needed", "Could be"], rows)


def _unit(plan: Plan) -> str:
    return "group" if plan.grouped else "sample"


def _short_of(plan: Plan, goal: int) -> list[ClassNeed]:
    return [need for need in plan.needs if need.has < goal]


def _are_alike(plan: Plan) -> bool:
    return plan.needs[0].has == plan.needs[-1].has


def _shortfall(plan: Plan, goal: int) -> str:
    """What it takes in all to bring every class up to `goal`."""
    short = _short_of(plan, goal)
    total = counted(sum(goal - need.has for need in short), f"more {_unit(plan)}")
    if _are_alike(plan):
        return f"{total}, {goal - plan.pilot_size:,} of each class"
    if len(short) == 1:
        return f"{total} of class {printable(short[0].label)}"
    which = "every class" if len(short) == len(plan.needs) else f"the {len(short)} smallest classes"
    return f"{total}, to bring {which} up to {goal:,}"


def _cells(need: ClassNeed, horizon: int) -> list[str]:
    beyond = f"over {horizon - need.has:,}" if need.has <= horizon else "unknown"
    more = beyond if need.more is None else f"{need.more:,}"
    if need.low is None:
        return [more, beyond]
    if need.high is None:
        return [more, f"{need.low:,} or more"]
    if need.high > need.low:
        return [more, f"{need.low:,} to {need.high:,}"]
    return [more, f"{need.low:,}"]


def _plan_json(plan: Plan) -> Json:
    ahead = [factor * plan.pilot_size for factor in (1, 2, 4, HORIZON)]
    return {
        "target_error": plan.target_error,
        "status": plan.status,
        "labels_per_class": plan.labels_per_class,
        "labels_low": plan.labels_low,
        "labels_high": plan.labels_high,
        "needs": [need._asdict() for need in plan.needs],
        "more_in_all": dict(zip(("more", "low", "high"), plan._more_in_all, strict=True)),
        "pilot_size": plan.pilot_size,
        "grouped": plan.grouped,
        "measured": [
            {"size": size, "error": error}
            for size, error in zip(plan.sizes, plan.errors, strict=True)
        ],
        "forecast": [{"size": size} | plan.forecast(size)._asdict() for size in ahead],
        "gains": [gain._asdict() for gain in plan.gains],
        "criterion": asdict(plan.criterion)
        | {
            "labels_to_certify": plan.criterion.labels_to_certify,
            "labels_for_no_error": plan.criterion.labels_for_no_error,
        },
    }
