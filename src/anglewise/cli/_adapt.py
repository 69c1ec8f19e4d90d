from pathlib import Path
from typing import Annotated

from typer import Option

from ._messages import say
from ._options import Data, Model, Reading, Report, with_option_sets


@with_option_sets
def adapt(
    model: Model,
    data: Data,
    reading: Reading,
    output: Annotated[
        Path, Option("--output", "-o", metavar="NEW_MODEL", help="The file to write.")
    ],
    report: Report = None,
) -> None:
    """Make a new model for the field, from its rows and a few labels or none."""
    from dataclasses import replace

    import numpy as np

    from .. import diagnostics
    from ..files import save
    from ..fitting import sampled_rows
    from ..report import document_of, show
    from ._inputs import (
        columns_for,
        doubt_guessed_labels,
        open_model,
        read_data,
        table_for,
    )
    from ._replicates import with_replicates
    from ._results import give_page

    estimator = open_model(model, reading.max_gb)
    last = diagnostics.final_step(estimator)
    # The options of an audit without labels stay good when a sheet is added to them.
    reading = replace(reading, no_label=reading.no_label and reading.labels is None)
    found = read_data(data, reading, True, identify=True, **columns_for(estimator))
    if not last._fit.settings.detects:
        doubt_guessed_labels(found, last.classes_)
    found = with_replicates(found, reading, estimator)
    used = np.arange(len(found))
    if found.X is None:
        marked = sampled_rows(np.where(found.labelled, 0, -1), len(last.classes_))
        used = np.flatnonzero(found.labelled | marked)
        say(f"Took {len(used):,} of the rows: those with a label, and others at random.")
    new = diagnostics.adapt(
        estimator,
        table_for(found.source.roles.columns, found.rows(used)),
        None if found.y is None else found.y[used],
        groups=None if found.groups is None else found.groups[used],
        unlabelled="",
    )
    save(new, output)
    say(f"Wrote {output}.")
    show(document := document_of(diagnostics.final_step(new).adaptation_))
    if report is not None:
        give_page(document, report)
