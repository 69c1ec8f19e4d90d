"""The sheet that `anglewise suggest` writes: labels by the number of the row in the file."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ..._arrays import Array
from ._names import key, positions
from ._numbers import numbers
from ._table import Table

# The headings of a sheet. The longer one for the rows is for data that have a column "row".
_ROW, _ROW_IN_FILE, SHEET_LABEL = "row", "row in file", "label"


def row_heading(table: Table) -> str:
    return _ROW_IN_FILE if _ROW in map(key, table.names) else _ROW


@dataclass(frozen=True, eq=False)
class RowSheet:
    """`ids` repeat the data's column at `id_column`, to show that the sheet is for this file."""

    places: Array
    cells: Array
    ids: Array | None
    id_column: int | None

    @classmethod
    def of(cls, cells: Array, table: Table, label: str | bool) -> Self | None:
        """None for any other table."""
        header, body = [key(name) for name in cells[0]], cells[1:]
        wanted = key(label) if isinstance(label, str) and key(label) in header else SHEET_LABEL
        if row_heading(table) not in header or wanted not in header:
            return None
        row, label_column = header.index(row_heading(table)), header.index(wanted)
        places = numbers(body[:, row])
        if (bad := ~(places % 1 == 0)).any():
            raise ValueError(f'"{body[bad, row][0]}" is not the number of a row.')
        others = [k for k in range(len(header)) if k not in (row, label_column)]
        pairs = zip(others, positions(cells[0, others].tolist(), table.names), strict=True)
        theirs, ours = next(((k, at) for k, at in pairs if at is not None), (None, None))
        ids = None if theirs is None else body[:, theirs]
        return cls(places.astype(np.int64), body[:, label_column], ids, ours)

    def labels(self, places: Array, ids: Array | None) -> tuple[Array, None]:
        filled = np.array([bool(cell.strip()) for cell in self.cells])
        if not filled.any():
            raise ValueError("no label is filled in. To adapt without any, leave out --labels.")
        rows = pd.Index(places).get_indexer(self.places)
        if (rows < 0).any():
            raise ValueError(
                f"the data have no sample in row {self.places[rows < 0][0]}. The sheet must be "
                "for this very file."
            )
        if self.ids is not None and ids is not None:
            for place, listed, own in zip(self.places, self.ids, ids[rows], strict=True):
                if key(listed.lstrip("'")) != key(own.lstrip("'")):
                    raise ValueError(
                        f'it gives row {place} the id "{listed}", but the data have "{own}" there. '
                        "The sheet must be for this very file, in the same order. If a "
                        "spreadsheet has rewritten the ids, delete that column."
                    )
        labels = np.full(len(places), "", dtype=object)
        labels[rows[filled]] = self.cells[filled]
        if (clash := filled & (labels[rows] != self.cells)).any():
            raise ValueError(f"it gives row {self.places[clash][0]} two labels. Keep one.")
        return labels, None
