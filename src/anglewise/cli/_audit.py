from dataclasses import replace
from typing import Annotated

from typer import Exit, Option

from .._text import percent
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
    import numpy as np

    from ..diagnostics import Field, audit_field, final_step, model_rows
    from ._inputs import (
        as_classes,
        check_output,
        columns_for,
        only_labelled,
        open_model,
        read_data,
        table_for,
    )
    from ._results import give

    if max_error is not None and not 0 < max_error < 1:
        raise ValueError(f"--max-error takes a share, such as 0.05 for 5%, not {max_error:g}.")
    check_output(report, model, data, reading.labels)
    estimator = open_model(model, reading.max_gb)
    last = final_step(estimator)
    found = read_data(data, reading, in_blocks=True, **columns_for(estimator))
    columns = found.source.roles.columns
    labels = None
    if len(last.classes_) > 1 and found.labelled.any():
        found = only_labelled(found)
        labels = as_classes(np.asarray(found.y), last.classes_)
    elif max_error is not None:
        raise ValueError("--max-error needs labels: without them the error cannot be known.")
    blocks = ((model_rows(estimator, table_for(columns, X)), at) for X, at in found.blocks())
    if found.X is None:
        field = Field.sampled(last, blocks, len(found), labels, found.groups)
    else:
        field = Field.of(last, next(blocks)[0], labels, found.groups)
    result = audit_field(estimator, field)
    if labels is None and result.drift is not None:
        result = replace(result, _places_to_label=found.places[result.drift.rows_to_label])
    give(result, report, json)
    if max_error is not None and result.observed is not None:
        met = result.observed.high < max_error
        say(
            f"Gate {'met' if met else 'not met'}: the error may be as high as "
            f"{percent(result.observed.high)}, and the limit is {percent(max_error)}."
        )
        raise Exit(0 if met else 3)
