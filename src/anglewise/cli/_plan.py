from typing import Annotated

from typer import Option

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
    """Estimate from a pilot set how many more samples of each class a target error needs."""
    import numpy as np

    from ..diagnostics import plan_labels
    from ._estimators import build, for_columns
    from ._inputs import columns_to_learn, only_labelled, read_data
    from ._replicates import with_replicates
    from ._results import give

    estimator = build(learning, calibrate=False)
    found = read_data(data, reading, identify=True, **columns_to_learn(learning))
    if not found.labelled.any():
        raise ValueError("A plan needs labels.")
    found = with_replicates(only_labelled(found), reading)
    say("Fitting subsets of the pilot…")
    result = plan_labels(
        np.asarray(found.X),
        np.asarray(found.y),
        target_error=target_error,
        groups=found.groups,
        estimator=for_columns(estimator, found.source.roles.columns, learning),
        probability=probability,
    )
    give(result, report, json)
