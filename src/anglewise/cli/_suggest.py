from pathlib import Path
from typing import Annotated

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
    from ..files import SHEET_LABEL, csv_lines, replacing, row_heading
    from ._inputs import check_output, columns_for, open_model, read_data, table_for

    check_output(output, model, data, reading.labels)
    estimator = open_model(model, reading.max_gb)
    fit = classifier_of(estimator, "suggest")._fit
    found = read_data(data, reading, True, identify=id_column or True, **columns_for(estimator))
    if found.labelled.any() and not found.labelled.all():
        say("Rows that have a label are not suggested.")
        found = found[~found.labelled]
    source, some = found.source, candidates(len(found), n, found.groups)
    rows = input_rows(estimator, table_for(source.roles.columns, found.rows(some)))
    picked = some[worth_labelling(fit, rows, n)]
    columns = {row_heading(source.table): found.places[picked].tolist()}
    if found.ids is not None:
        name = "from" if source.roles.id is None else source.table.names[source.roles.id]
        columns[name] = found.ids[picked].tolist()
    columns[SHEET_LABEL] = [""] * n
    text = csv_lines([list(columns), *zip(*columns.values(), strict=True)])
    if output is None:
        sys.stdout.buffer.write(text)
        return
    with replacing(output) as file:
        file.write(text)
    say(f"Wrote {output}. Fill in its labels, and give it to `anglewise adapt` as --labels.")
