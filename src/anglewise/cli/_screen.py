from typing import Any

from ._options import Data, Id, Json, Learning, Reading, Report, with_option_sets


@with_option_sets
def screen(
    data: Data,
    reading: Reading,
    learning: Learning,
    report: Report = None,
    json: Json = False,
    id_column: Id = None,
) -> None:
    """Find outliers, likely wrong labels, duplicates and unfit columns, before a fit."""
    from ._estimators import build, for_columns
    from ._inputs import columns_to_learn, read_data
    from ._replicates import with_replicates
    from ._results import give

    estimator, request = build(learning), columns_to_learn(learning)
    found = read_data(data, reading, True, identify=id_column or True, needs_label=False, **request)
    estimator = for_columns(estimator, found.source.roles.columns, learning)
    give(screened(estimator, with_replicates(found, reading)), report, json)


def screened(estimator: Any, found: Any) -> Any:
    """What `screen` finds in a file's contents, for an estimator that has yet to be fitted."""
    from dataclasses import replace

    from ..diagnostics import screen_blocks
    from ..fitting import empty_columns_allowed
    from ._inputs import naming_of

    with empty_columns_allowed():
        result = screen_blocks(estimator, found.blocks, len(found), found.y, found.groups)
    return replace(result, _naming=naming_of(found))
