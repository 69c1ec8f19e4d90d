from typing import Annotated

from typer import Option

from .._text import counted
from ._messages import say
from ._options import Data, Json, Learning, Reading, Report, with_option_sets


@with_option_sets
def plan(
    data: Data,
    reading: Reading,
    learning: Learning,
    target_error: Annotated[float, Option(metavar="E", help="A share: 0.05 is 5%.")] = 0.05,
    probability: Annotated[
        float, Option(metavar="P", help="How often Theorem 2's conditions must hold.")
    ] = 0.9,
    report: Report = None,
    json: Json = False,
) -> None:
    """Estimate from a pilot set how many labels a class a target error needs."""
    from ..diagnostics import plan_labels
    from ._estimators import build
    from ._inputs import check_output, read_data
    from ._results import give

    check_output(report, data, reading.labels)
    estimator = build(learning, calibrate=False)
    found = read_data(data, reading, columns=learning.columns)
    if found.y is None or not (known := found.y.astype(str) != "").any():
        raise ValueError("A plan needs labels.")
    if not known.all():
        say(f"Left out {counted(int((~known).sum()), 'row')} without a label.")
    say("Fitting subsets of the pilot…")
    result = plan_labels(
        found.X[known],
        found.y[known],
        target_error=target_error,
        groups=None if found.groups is None else found.groups[known],
        estimator=estimator,
        probability=probability,
    )
    give(result, report, json)
