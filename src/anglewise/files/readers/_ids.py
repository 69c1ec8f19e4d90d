"""The column by which the user knows each row."""

import re

from ._labels import nearly_all_differ
from ._matching import is_index
from ._names import ID_NAME
from ._roles import Roles
from ._table import Table

_FILE_OR_NAME = re.compile(r"(?i)(.*[\s_.-])?(file|filename|name|code)[.:]?")
# Ids stand at one end of a table, so only so many spare columns from each are looked at.
_LOOKED_AT = 10


def evident_id(table: Table, roles: Roles) -> int | None:
    """The spare column that tells the rows apart best; among equals, the one named as ids are."""
    taken = {*roles.features, roles.label, roles.weight}
    spare = [k for k, kind in enumerate(table.kinds) if k not in taken and kind != "empty"]
    spare = list(dict.fromkeys([*spare[:_LOOKED_AT], *spare[-_LOOKED_AT:]]))
    merits = {}
    for column, cells in zip(spare, table.preview(spare), strict=True):
        name = table.names[column]
        named = bool(ID_NAME.fullmatch(name) or _FILE_OR_NAME.fullmatch(name))
        distinct = table.kinds[column] != "number" and nearly_all_differ(cells)
        if named or distinct or column in roles.groups or is_index(table, column):
            merits[column] = len(set(cells.tolist())), named
    return max(merits, key=lambda column: merits[column], default=None)
