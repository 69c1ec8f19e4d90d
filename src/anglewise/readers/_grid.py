"""The first cells of a table, from which its layout is judged."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..text import NUMBER
from ._numbers import DECORATED, MISSING, matches

# The layout of a table is decided on so many of its first rows.
PREVIEW_ROWS = 200

TextRows = Sequence[Sequence[str]]


@dataclass(frozen=True, eq=False)
class Grid:
    """The rows that hold anything, without outer spaces.

    `places` says where each stands among all rows, from 0, and `lengths` how many cells it has
    there, empty or not.
    """

    cells: Array
    places: list[int]
    lengths: list[int]

    @classmethod
    def of(cls, rows: TextRows) -> "Grid":
        found: dict[int, list[str]] = {}
        for place, row in enumerate(rows):
            stripped = [cell.strip() for cell in row]
            if any(stripped):
                found[place] = stripped
            if len(found) == PREVIEW_ROWS:
                break
        if not found:
            raise ValueError("it is empty.")
        kept = _without_comment_marks(list(found.values()))
        cells = np.full((len(kept), max(map(len, kept))), "", dtype=object)
        for target, row in zip(cells, kept, strict=True):
            target[: len(row)] = row
        return cls(cells, list(found), [len(row) for row in kept])

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def filled(self) -> Array:
        return np.asarray(self.cells != "")

    @cached_property
    def numeric(self) -> Array:
        numeric = matches(NUMBER, self.cells)
        numeric[~numeric] = matches(DECORATED, self.cells[~numeric])
        return numeric

    @cached_property
    def words(self) -> Array:
        """The cells that are neither numbers nor marks for a missing value."""
        words = ~self.numeric
        words[words] = ~matches(MISSING, self.cells[words])
        return words

    @cached_property
    def body(self) -> slice:
        """The lower half of the rows that are about as rich in numbers as the last.

        They are far from any title, even if the titles outnumber the rows of data.
        """
        n_numbers = self.numeric.sum(axis=1)
        first = int((2 * n_numbers >= n_numbers[-1]).argmax())
        return slice(max(len(self), first + len(self) - 1) // 2, None)

    @cached_property
    def number_columns(self) -> Array:
        n_numbers = self.numeric[self.body].sum(axis=0)
        n_filled = self.filled[self.body].sum(axis=0)
        return 2 * n_numbers >= np.maximum(n_filled, 1)

    def recurs(self, row: int) -> bool:
        """Whether a word of this row stands in its column again below, as labels do."""
        top = self.cells[row]
        below = self.cells[row + 1 :]
        # Files that were joined end to end repeat their whole header.
        same = below == top
        return bool(same[~same.all(axis=1)][:, self.words[row]].any())


def is_filled(row: Sequence[str]) -> bool:
    return any(cell.strip() for cell in row)


def _without_comment_marks(rows: list[list[str]]) -> list[list[str]]:
    """NumPy and others write "# " before the header."""
    lower = rows[len(rows) // 2 :]
    if 2 * sum(row[0].startswith("#") for row in lower) > len(lower):
        return rows
    usual = np.median([len(row) for row in lower])
    for row in rows:
        if row[0].startswith("# "):
            row[0] = row[0][2:].strip()
        elif row[0] == "#" and len(row) > usual and row[-1]:
            del row[0]
    return rows
