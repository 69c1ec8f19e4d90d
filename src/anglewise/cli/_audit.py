from dataclasses import replace
from typing import Annotated

from typer import Exit, Option

from .._text import counted, percent
from ._messages import say
from ._options import Data, Json, Model, Reading, Report, with_option_sets


@with_option_sets
def audit(
    model: Model,
    data: Data,
    reading: Reading,
    report: Report = None,
    json: Json = False,
    max_error: Annotated[
        float | None,
        Option(metavar="E", help="Exit with status 3 unless the error's interval lies under E."),
    ] = None,
) -> None:
    """Check a model on field data: its error and the reasons, or without labels, drift."""
    from .. import diagnostics
    from ..estimators._pipelines import final_step
    from ._inputs import as_classes, check_output, open_model, read_data, table_for
    from ._results import give

    if max_error is not None and not 0 < max_error < 1:
        raise ValueError(f"--max-error takes a share, such as 0.05 for 5%, not {max_error:g}.")
    check_output(report, model, data, reading.labels)
    estimator, columns = open_model(model, reading.max_gb)
    classes = final_step(estimator).classes_
    found = read_data(data, reading, like=columns)
    X, y, groups = found.X, found.y if len(classes) > 1 else None, found.groups
    if y is not None and not (known := y.astype(str) != "").all():
        if known.any():
            say(f"Left out {counted(int((~known).sum()), 'row')} without a label.")
            X, y, groups = X[known], y[known], None if groups is None else groups[known]
        else:
            y = None
    if y is None and max_error is not None:
        raise ValueError("--max-error needs labels: without them the error cannot be known.")
    labels = None if y is None else as_classes(y, classes)
    result = diagnostics.audit(estimator, table_for(columns, X), labels, groups=groups)
    if y is None and result.drift is not None:
        result = replace(result, _places_to_label=found._places[result.drift.rows_to_label])
    give(result, report, json)
    if max_error is not None and result.observed is not None:
        met = result.observed.high < max_error
        say(
            f"Gate {'met' if met else 'not met'}: the error may be as high as "
            f"{percent(result.observed.high)}, and the limit is {percent(max_error)}."
        )
        raise Exit(0 if met else 3)
