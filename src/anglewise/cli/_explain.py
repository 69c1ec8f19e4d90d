from typing import Annotated, Any

from typer import Option

from ._options import Data, Id, Json, Model, Reading, Report, with_option_sets

# A page with a figure for each of more rows than this is slow to write, and nobody reads it.
_MOST_ROWS = 100


@with_option_sets
def explain(
    model: Model,
    data: Data,
    reading: Reading,
    row: Annotated[
        list[str] | None,
        Option(
            metavar="N",
            help="Its number in the file, as reports give it; or an id that is no number. "
            "Repeatable. By default, the rows most in doubt.",
        ),
    ] = None,
    sample: Annotated[
        list[str] | None,
        Option(metavar="ID", help="The rows with this id or file name. Repeatable."),
    ] = None,
    report: Report = None,
    json: Json = False,
    id_column: Id = None,
) -> None:
    """Show why a row got its class and not the runner-up, or why it was rejected."""
    from dataclasses import replace

    from .. import diagnostics
    from ._inputs import columns_for, naming_of, open_model, read_data, table_for
    from ._results import give

    estimator = open_model(model, reading.max_gb)
    found = read_data(data, reading, True, identify=id_column or True, **columns_for(estimator))
    columns, naming = found.source.roles.columns, naming_of(found)
    picked = asked = _picked(naming, row or [], sample or [])
    if not asked.size:
        tables = (table_for(columns, X) for X, _ in found.blocks())
        picked = diagnostics.rows_in_doubt(estimator, tables)
    result = diagnostics.explain(estimator, table_for(columns, found.rows(picked)))
    picked_from = None if asked.size else len(found)
    give(replace(result, _naming=naming, _picked=picked, _picked_from=picked_from), report, json)


def _picked(naming: Any, rows: list[str], samples: list[str]) -> Any:
    """The positions of the rows that were asked for, in that order."""
    import numpy as np

    from ._picking import by_id, by_number

    found = [
        *(by_number(naming, text) or by_id(naming, text) for text in rows),
        *(by_id(naming, text) for text in samples),
    ]
    picked = list(dict.fromkeys(position for some in found for position in some))
    if len(picked) > _MOST_ROWS:
        raise ValueError(
            f"That makes {len(picked):,} rows, and the command explains up to {_MOST_ROWS}. "
            "In Python, anglewise.explain takes any number."
        )
    return np.array(picked, dtype=np.intp)
