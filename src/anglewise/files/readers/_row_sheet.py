"""The sheet that `anglewise suggest` writes: labels by the number of the row in the file."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ..._arrays import Array
from ...fitting import row_hashes
from ._names import key, positions
from ._numbers import numbers
from ._request import Request
from ._table import Table

# The headings of a sheet. Where rows have no id, a check of their values ties it to its file.
SHEET_ROW, SHEET_CHECK, SHEET_LABEL = "file_row", "check", "label"


def row_checks(X: Array) -> list[str]:
    """Each begins with a letter, so that no spreadsheet takes it for a number."""
    return [f"c{value >> 40:06x}" for value in row_hashes(X).tolist()]


@dataclass(frozen=True, eq=False)
class RowSheet:
    """`ids` repeat the data's column at `id_column`, to show that the sheet is for this file."""

    places: Array
    cells: Array
    ids: Array | None
    id_column: int | None
    checks: Array | None

    @classmethod
    def of(cls, cells: Array, table: Table, request: Request) -> Self | None:
        """None for any other table."""
        header, body = [key(name) for name in cells[0]], cells[1:]
        if SHEET_ROW not in header:
            return None
        names = request.label, SHEET_LABEL, request.like and request.like.label
        wanted = [key(name) for name in names if isinstance(name, str) and key(name) in header]
        if not wanted:
            raise ValueError(f'it has no column "{SHEET_LABEL}". Name the labels\' with --label.')
        row, label_column = header.index(SHEET_ROW), header.index(wanted[0])
        places = numbers(body[:, row])
        if (bad := ~(places % 1 == 0)).any():
            raise ValueError(f'"{body[bad, row][0]}" is not the number of a row.')
        others = [k for k in range(len(header)) if k not in (row, label_column)]
        pairs = zip(others, positions(cells[0, others].tolist(), table.names), strict=True)
        theirs, ours = next(((k, at) for k, at in pairs if at is not None), (None, None))
        ids = None if theirs is None else body[:, theirs]
        checks = body[:, header.index(SHEET_CHECK)] if SHEET_CHECK in header else None
        return cls(places.astype(np.int64), body[:, label_column], ids, ours, checks)

    def verify(self, places: Array, rows_at: Callable[[Array], Array]) -> None:
        """Refuse data whose rows at the sheet's places are not those that it was written for."""
        if self.checks is None:
            return
        positions = pd.Index(places).get_indexer(self.places)
        found = np.array(row_checks(rows_at(positions[positions >= 0])))
        differ = found != [check.strip().lower() for check in self.checks[positions >= 0]]
        if differ.any():
            raise ValueError(
                f"row {self.places[positions >= 0][differ][0]} of the data is not the row that "
                "was suggested. The sheet must be for this very file, in the same order. If you "
                f'have corrected values since, delete its column "{SHEET_CHECK}".'
            )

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
