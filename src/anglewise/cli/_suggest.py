from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ._messages import say
from ._options import Data, Id, Model, Reading, with_option_sets


@with_option_sets
def suggest(
    model: Model,
    data: Data,
    reading: Reading,
    n: Annotated[int, Option("-n", min=1, metavar="N", help="How many; 3 a class is a start.")],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT.csv", help="By default, printed.")
    ] = None,
    id_column: Id = None,
) -> None:
    """Write a sheet of the rows whose labels would help `anglewise adapt` most."""
    import sys

    from ..diagnostics import candidates, classifier_of, input_rows, worth_labelling
    from ..files import (
        SHEET_CHECK,
        SHEET_FILE,
        SHEET_LABEL,
        SHEET_ROW,
        csv_lines,
        replacing,
        row_checks,
    )
    from ._inputs import columns_for, open_model, read_data, table_for

    estimator = open_model(model, reading.max_gb)
    fit = classifier_of(estimator, "suggest")._fit
    found = read_data(data, reading, True, identify=id_column or True, **columns_for(estimator))
    source, some = found.source, candidates(len(found), n, found.groups)
    given = found.rows(some)
    best = worth_labelling(fit, input_rows(estimator, table_for(source.roles.columns, given)), n)
    columns = {SHEET_ROW: found.places[some[best]].tolist()}
    if found.ids is not None:
        name = SHEET_FILE if source.roles.id is None else source.table.names[source.roles.id]
        columns[name] = found.ids[some[best]].tolist()
    if source.roles.id is None or not _identify_rows(found.ids):
        columns[SHEET_CHECK] = row_checks(given[best])
    columns[SHEET_LABEL] = [""] * n
    text = csv_lines([list(columns), *zip(*columns.values(), strict=True)])
    if output is None:
        sys.stdout.buffer.write(text)
        return
    with replacing(output) as file:
        file.write(text)
    say(f"Wrote {output}. Fill in its labels, and give it to `anglewise adapt` as --labels.")


def _identify_rows(ids: Any) -> bool:
    """Ids that repeat do not, and plain numbers may be dealt anew when the rows are sorted."""
    return len(set(ids)) == len(ids) and not all(name.strip().isdecimal() for name in ids)
