from pathlib import Path
from typing import Annotated

from typer import Option

from ._options import Data, Model, Reading, with_option_sets


@with_option_sets
def predict(
    model: Model,
    data: Data,
    reading: Reading,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT.csv", help="By default, printed.")
    ] = None,
    top: Annotated[int, Option(min=1, metavar="K", help="Give the K likeliest classes.")] = 1,
    keep: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Copy this column. Repeatable.")
    ] = None,
    reject: Annotated[
        float | None,
        Option(metavar="RATE", help="Mark rows that fit no class, with this false-alarm rate."),
    ] = None,
) -> None:
    """Write the class of each row, and its probability, as CSV."""
    import shutil
    import sys
    import tempfile
    from dataclasses import replace

    from .._progress import tracked
    from ..diagnostics._predictions import Predictor
    from ..files._atomic import replacing
    from ..files._csv import write_rows
    from ._inputs import check_output, open_data, open_model, say_read, table_for

    check_output(output, model, data)
    estimator, columns = open_model(model, reading.max_gb)
    predictor = Predictor(estimator, top, reject)
    reading = replace(reading, labels=None, no_label=reading.label is None)
    source = open_data(data, reading, like=columns, keep=keep or ())
    kept = [source.table.names[column] for column in source.roles.kept]
    header = [f"input_{name}" if name in predictor.names else name for name in kept]

    n_rows = n_incomplete = 0
    # Nothing comes out until every row has been read, so a bad row leaves no half result.
    with replacing(output) if output else tempfile.SpooledTemporaryFile(2**24) as file:
        write_rows(file, [header + predictor.names])
        for block, complete in tracked(source.blocks(reading.drop_incomplete), "Predicting", None):
            rows = block.numbers if complete.all() else block.numbers[complete]
            found = iter(predictor(table_for(columns, rows)) if len(rows) else [])
            results = (next(found) if whole else [""] * len(predictor.names) for whole in complete)
            copied = block.texts[len(block.texts) - len(kept) :]
            write_rows(
                file, ([*cells, *result] for result, *cells in zip(results, *copied, strict=True))
            )
            n_rows, n_incomplete = n_rows + len(complete), n_incomplete + int((~complete).sum())
        if not n_rows:
            raise ValueError(f"{data}: there are no rows of data.")
        gaps = [f"Gave no class to {n_incomplete:,} incomplete row(s)."] * bool(n_incomplete)
        say_read(source, n_rows, "", [*source.table.notes, *source.roles.notes, *gaps])
        if output is None:
            file.seek(0)
            shutil.copyfileobj(file, sys.stdout.buffer)
            sys.stdout.flush()
