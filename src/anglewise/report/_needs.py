"""What a label plan tells the user to do: how many more samples of which classes."""

from .._text import counted, percent, printable
from ..diagnostics import HORIZON, ClassNeed, Plan
from ._document import Section, Table


def plan_verdict(plan: Plan) -> str:
    target = f"an error of {percent(plan.target_error)}"
    if plan.status == "reached":
        return f"Label no more: the pilot is enough for {target}."
    if plan.status == "not reachable":
        return f"Do not count on more labels: {target} is not reachable with those alone."
    if plan.labels_per_class is None:
        # Doubling the pilot doubles how far the next plan can see, and commits to little.
        step = _shortfall(plan, 2 * plan.pilot_size, "")
        return f"Label {step}, and plan again: {target} is too far to forecast from this pilot."
    if plan.labels_per_class > plan.pilot_size:
        step = _shortfall(plan, plan.labels_per_class, _verdict_range(plan, plan.labels_per_class))
        # The range of a single class hides what the others would need at its upper end.
        second = plan.needs[1]
        others = " Other classes may need more too." * (second.more == 0 and second.high != 0)
        return f"Label about {step} for {target}.{others}"
    doubt = f"The pilot may or may not be enough for {target}."
    if plan.labels_high is None:
        step = _shortfall(plan, 2 * plan.pilot_size, "")
        return f"{doubt} To find out, label {step}, and plan again."
    return f"{doubt} It probably is; to be safe, label {_shortfall(plan, plan.labels_high, '')}."


def needs_section(plan: Plan) -> Section:
    has = "Groups now" if plan.grouped else "Samples now"
    if plan.status == "not reachable":
        advice = (
            "No number of labels is forecast to meet the target. Try other features or cleaner "
            "measurements, merge the classes that are confused, or accept a higher error."
        )
        rows = [[need.label, f"{need.has:,}"] for need in plan.needs]
        return Section("What to label", [advice, Table(["Class", has], rows)], "forecast")
    horizon = HORIZON * plan.pilot_size
    if plan.status == "reached":
        lines = ["Every class has enough, even by the cautious end of the forecast."]
    elif plan.labels_per_class is None:
        lines = [f"The forecast reaches to {horizon:,} a class, and the target lies beyond that."]
    else:
        lines = [f"Each class should have about {counted(plan.labels_per_class, _unit(plan))}."]
        if plan.labels_high is None:
            lines.append(f"The range has no upper end: the forecast stops at {horizon:,} a class.")
    if not _are_alike(plan) and plan.status != "reached":
        lines.append(
            "The forecast is for classes of equal size, and gives no credit for what a larger "
            "class has to spare."
        )
    if plan.grouped and plan.status != "reached":
        lines.append("Only new groups count, and not more rows of the groups that you have.")
    rows = [[need.label, f"{need.has:,}", *_cells(need, horizon)] for need in plan.needs]
    table = Table(["Class", has, "More needed", "90% range"], rows)
    return Section("What to label", [" ".join(lines), table], "forecast")


def _unit(plan: Plan) -> str:
    return "group" if plan.grouped else "sample"


def _short_of(plan: Plan, goal: int) -> list[ClassNeed]:
    return [need for need in plan.needs if need.has < goal]


def _are_alike(plan: Plan) -> bool:
    return plan.needs[0].has == plan.needs[-1].has


def _shortfall(plan: Plan, goal: int, interval: str) -> str:
    """What it takes to bring every class up to `goal`, as "14 more samples of each class"."""
    short, noun = _short_of(plan, goal), f"more {_unit(plan)}"
    if _are_alike(plan):
        return f"{counted(goal - plan.pilot_size, noun)} of each class{interval}"
    total = counted(sum(goal - need.has for need in short), noun)
    if len(short) == 1:
        return f"{total} of class {printable(short[0].label)}{interval}"
    which = "every class" if len(short) == len(plan.needs) else f"the {len(short)} smallest classes"
    return f"{total} in all{interval} to bring {which} up to {goal:,}"


def _verdict_range(plan: Plan, goal: int) -> str:
    """The range of the number in `_shortfall`: that of one class, or of the sum over all."""
    if _are_alike(plan) or len(_short_of(plan, goal)) == 1:
        low, high = plan.needs[0].low, plan.needs[0].high
    else:
        _, low, high = plan._more_in_all
    if high is None:
        return f" ({low:,} or more: the upper end is too far to forecast)"
    return f" ({low:,} to {high:,})" if low != high else ""


def _cells(need: ClassNeed, horizon: int) -> list[str]:
    beyond = f"over {horizon - need.has:,}" if need.has <= horizon else "unknown"
    more = beyond if need.more is None else f"{need.more:,}" if need.more else "none"
    if need.low is None:
        return [more, beyond]
    if need.high is None:
        return [more, f"{need.low:,} or more"]
    return [more, f"{need.low:,}" + f" to {need.high:,}" * (need.high > need.low)]
