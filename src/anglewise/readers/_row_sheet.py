"""Finding the samples that the lines of a sheet from `suggest` or `cluster` stand for."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..arrays import Array
from ..samples import row_hashes
from ..text import number, printable
from ._joining import DataRows
from ._labels import without_apostrophe
from ._names import key, positions
from ._own_files import SHEET_CHECK, SHEET_FILE, SHEET_ROW
from ._table import Table


def row_checks(X: Array) -> list[str]:
    """Each begins with a letter, so that no spreadsheet takes it for a number."""
    return [f"c{value >> 40:06x}" for value in row_hashes(X).tolist()]


@dataclass(frozen=True)
class SheetJoin:
    """The sheet's columns that say which sample a line is for.

    A line goes to the row that has its id and its check. Its number only chooses among rows that
    agree in both. `ours` is the data's column with the name of the sheet's ids, if there is one.
    """

    row: int
    others: list[int]
    ours: int | None
    check: int | None

    @classmethod
    def of(cls, names: list[str], body: Array, label: int, table: Table) -> Self:
        """`others` may hold the ids. A column of the user's own remarks mostly has empty cells."""
        row, check = positions([SHEET_ROW, SHEET_CHECK], names)
        assert row is not None
        others = [k for k in range(len(names)) if k not in (row, check, label) and body[:, k].all()]
        if others[:1] == [row + 1]:
            (ours,) = positions([names[row + 1]], table.names)
            if ours is not None:
                return cls(row, others[:1], ours, check)
        return cls(row, others, None, check)

    def rows(self, data: DataRows, body: Array, used: list[int]) -> Array:
        """For each row of the data, the line with its label; -1 if there is none."""
        labels = body[:, used[0]]
        filled = [line for line, label in enumerate(labels) if label.strip()]
        if not filled:
            raise ValueError("no label is filled in. To adapt without any, leave out --labels.")
        by_id = defaultdict(set)
        by_check = defaultdict(set)
        wanted_checks = set() if self.check is None else set(map(_check_key, body[:, self.check]))
        for row, name in enumerate([] if data.ids is None else data.ids):
            by_id[_id_key(name)].add(row)
        for row, check in enumerate(data.checks):
            if check in wanted_checks:
                by_check[check].add(row)
        if wanted_checks - {""} and not by_check:
            raise ValueError(
                "no row of the data has the values that a row had when the sheet was written. It "
                "is for other data, or from a model with other columns. If these are the same "
                f'samples in the same order, delete its column "{SHEET_CHECK}".'
            )
        # A column of ids that has been renamed is known by its values.
        known = (k for k in self.others if any(_id_key(cell) in by_id for cell in body[:, k]))
        theirs = self.others[0] if self.ours is not None else next(known, None)
        if theirs is None and data.are_files and not by_check:
            raise ValueError(
                f'it has no column "{SHEET_FILE}" with the names of these files, and the number of '
                "a file changes when another is added. Put that column back."
            )
        lines = np.full(len(data.places), -1)
        by_place = {place: row for row, place in enumerate(data.places.tolist())}
        for line in filled:
            row = self._row(body[line], theirs, by_place, by_id, by_check)
            if lines[row] >= 0 and labels[lines[row]] != labels[line]:
                raise ValueError(f"it gives row {data.places[row]} two labels. Keep one.")
            lines[row] = line
        return lines

    def _row(
        self,
        cells: Array,
        theirs: int | None,
        by_place: dict[float, int],
        by_id: dict[object, set[int]],
        by_check: dict[str, set[int]],
    ) -> int:
        written = cells[self.row].strip()
        place = number(cells[self.row])
        at_its_place = {by_place[place]} if place in by_place else set()
        what = f"row {written}"
        rows = None
        if theirs is not None:
            what = f'"{cells[theirs]}"'
            rows = by_id[_id_key(cells[theirs])]
            if not rows:
                raise ValueError(
                    f"the data have no sample {what}. If a spreadsheet has rewritten that id, type "
                    "it as the data have it. If the sample is gone, delete its line."
                )
        if self.check is not None and cells[self.check].strip():
            same = by_check[_check_key(cells[self.check])]
            rows = same if rows is None else rows & same
            if not rows:
                still = "" if theirs is not None else " and it is still in that row"
                raise ValueError(
                    f"no row of the data has the values that {what} had when the sheet was "
                    f'written. If you have corrected them{still}, empty its cell "{SHEET_CHECK}". '
                    "Otherwise delete its line."
                )
        if rows is None or len(rows) > 1:
            rows = at_its_place if rows is None else rows & at_its_place
        if not rows:
            raise ValueError(
                f"it is not clear which sample {what} is: the data have none, or several, that fit "
                f'its line. Put the number of its row under "{SHEET_ROW}", or delete its line.'
            )
        return next(iter(rows))


def _id_key(name: str) -> object:
    """An id as it is after we have written it, and a spreadsheet has saved it."""
    return key(printable(without_apostrophe(name)))


def _check_key(cell: str) -> str:
    return cell.strip().lower()
