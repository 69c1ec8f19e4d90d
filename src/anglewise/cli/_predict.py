from pathlib import Path
from typing import Annotated

from typer import Option

from ._options import Data, Model, Reading, Scheduler, with_option_sets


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
    scheduler: Scheduler = None,
    set_error: Annotated[
        float | None,
        Option(metavar="E", help="Give a set of classes that misses the true one this often."),
    ] = None,
    per_group: Annotated[
        bool, Option("--per-group", help="Give one answer for the replicates of each sample.")
    ] = False,
) -> None:
    """Write the class of each row, and its probability, as CSV."""
    import shutil
    import sys
    import tempfile
    from dataclasses import replace

    from .._progress import tracked
    from ..diagnostics import Predictor
    from ..files import csv_lines, gap_notes, replacing
    from ._cluster import connected, in_order
    from ._inputs import columns_for, open_data, open_model, say_read
    from ._lines import LineWriter, group_lines

    if per_group and scheduler is not None:
        raise ValueError("--per-group does not go with --scheduler.")
    estimator = open_model(model, reading.max_gb)
    predictor = Predictor(estimator, top, reject, set_error)
    label = reading.label if reading.labels is None else None
    reading = replace(reading, label=label, labels=None, no_label=label is None)
    source = open_data(data, reading, keep=keep or (), **columns_for(estimator))
    kept, names = [source.table.names[column] for column in source.roles.kept], predictor.names
    if per_group:
        if not source.roles.groups or reading.no_group:
            raise ValueError("--per-group needs the column that replicates share: add --group.")
        kept.insert(0, " | ".join(source.table.names[column] for column in source.roles.groups))
        names = [*names, "n_rows", "n_agreeing"]
    header = [f"input_{name}" if name in names else name for name in kept]
    writer = LineWriter(predictor, reading.drop_incomplete)

    n_rows = n_incomplete = n_gaps = 0
    # Nothing comes out until every row has been read, so a bad row leaves no half result.
    with (
        connected(scheduler) as client,
        replacing(output) if output else tempfile.SpooledTemporaryFile(2**24) as file,
    ):
        file.write(csv_lines([header + names]))
        if per_group:
            pieces = group_lines(predictor, source, reading.drop_incomplete)
        elif client is None:
            pieces = writer.pieces(source)
        else:
            pieces = in_order(client, LineWriter.whole, source.shards(), writer)
        for lines in tracked(pieces, "Predicting", None):
            file.write(lines.text)
            n_rows, n_incomplete = n_rows + lines.n_rows, n_incomplete + lines.n_incomplete
            n_gaps += lines.n_gaps
        if not n_rows:
            raise ValueError(f"{data}: there are no rows of data.")
        gaps = [f"Gave no class to {n_incomplete:,} incomplete row(s)."] * bool(n_incomplete)
        say_read(source, n_rows, "", [*source.notes, *gaps, *gap_notes(n_gaps)])
        if output is None:
            file.seek(0)
            shutil.copyfileobj(file, sys.stdout.buffer)
            sys.stdout.flush()
