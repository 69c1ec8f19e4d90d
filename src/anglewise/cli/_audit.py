from dataclasses import replace
from typing import Annotated, Any

from typer import Exit, Option

from .._text import percent
from ._messages import say
from ._options import Data, Id, Json, Model, Reading, Report, with_option_sets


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
    id_column: Id = None,
) -> None:
    """Check a model on field data: its error and the reasons, or without labels, drift."""
    import numpy as np

    from ..diagnostics import Field, audit_field, final_step
    from ..estimators import SubspaceNoveltyDetector
    from ..report import gate_reason
    from ._inputs import (
        as_classes,
        columns_for,
        doubt_guessed_labels,
        naming_of,
        only_labelled,
        open_model,
        read_data,
        table_for,
    )
    from ._replicates import with_replicates
    from ._results import give

    if max_error is not None and not 0 < max_error < 1:
        raise ValueError(f"--max-error takes a share, such as 0.05 for 5%, not {max_error:g}.")
    estimator = open_model(model, reading.max_gb)
    last = final_step(estimator)
    found = read_data(
        data, reading, in_blocks=True, identify=id_column or True, **columns_for(estimator)
    )
    columns = found.source.roles.columns
    if not isinstance(last, SubspaceNoveltyDetector):
        doubt_guessed_labels(found, last.classes_)
    labels = None
    if found.labelled.any() and (len(last.classes_) > 1 or _has_target(last, found, max_error)):
        found = only_labelled(found)
        labels = as_classes(np.asarray(found.y), last.classes_)
    elif max_error is not None:
        raise ValueError("--max-error needs labels: without them the error cannot be known.")
    found = with_replicates(found, reading, estimator)
    blocks = ((table_for(columns, X), at) for X, at in found.blocks())
    field = Field.of(estimator, blocks, len(found), labels, found.groups, found.X is not None)
    result = audit_field(estimator, field, naming_of(found))
    result = replace(result, _arguments=[str(model), str(data), *reading.words()])
    give(result, report, json)
    if max_error is not None:
        met = result._highest_error < max_error
        reason = f"{gate_reason(result)}, and the limit is {percent(max_error)}"
        say(f"Gate {'met' if met else 'not met'}: {reason}.")
        raise Exit(0 if met else 3)


def _has_target(last: Any, found: Any, max_error: float | None) -> bool:
    """Whether labels mean anything to a model of one class. It may have been fitted without."""
    from ..diagnostics import own_codes
    from ..estimators import SubspaceNoveltyDetector

    if not isinstance(last, SubspaceNoveltyDetector):
        return False
    try:
        own_codes(last, found.y[found.labelled])
    except ValueError as error:
        if max_error is not None:
            raise
        say(f"{error}\nThe labels are not used.")
        return False
    return True
