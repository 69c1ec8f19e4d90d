"""What parts the cells of delimited text."""

import csv
import io
import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass

import clevercsv

from ._decoding import BYTES_A_CHARACTER, OpenText
from ._table import Options

# A dozen lines tell the separator, and the start of a long one is enough.
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 12, 400
# Marks in a quoted cell, or in a number with a decimal comma, part nothing.
_ONE_CELL = re.compile(r'"[^"]*"|(?<![^\s;|])[-+−]?\d+,\d+([eE][-+]?\d+)?(?![^\s;|])')


@dataclass(frozen=True)
class Dialect:
    """With `padded`, spaces after a separator belong to it."""

    separator: str = ","
    padded: bool = False

    def rows(self, lines: Iterable[str]) -> list[list[str]]:
        if self.separator == " ":
            lines = [line.strip().replace("\t", " ") for line in lines]
        try:
            return list(csv.reader(lines, delimiter=self.separator, skipinitialspace=self.padded))
        except csv.Error as error:
            raise ValueError(f"a cell is too long, or a quote is not closed ({error}).") from None

    def all_rows(self, open_text: OpenText, options: Options) -> list[list[str]]:
        with open_text() as file:
            text = file.read(int(options.max_gb * 1e9 / BYTES_A_CHARACTER) + 1)
        options.require_size(BYTES_A_CHARACTER * len(text), "the cells")
        rows = self.rows(io.StringIO(text.removeprefix("\ufeff")))
        if '"' in text:
            cells = ((place, cell) for place, row in enumerate(rows, 1) for cell in row)
            self.warn_of_joined_rows(cells, max(map(len, rows)))
        return rows

    def warn_of_joined_rows(self, cells: Iterable[tuple[int, str]], width: int) -> bool:
        """Warn of the first cell that holds what looks like rows, and say if there was one."""
        for place, cell in cells:
            if "\n" in cell and cell.count(self.separator) >= width - 1:
                warnings.warn(
                    f"A quoted cell starts in line {place} and spans {cell.count(chr(10)) + 1} "
                    "lines, which are read as one row. If the quote is a stray one, remove it.",
                    stacklevel=2,
                )
                return True
        return False


def find_dialect(lines: list[str], options: Options) -> Dialect:
    # The last lines are far from any title.
    filled = [line.strip("\n ") for line in lines if line.strip(" \t\n,;")]
    starts = [line[:_SAMPLE_CHARACTERS] for line in filled[len(filled) // 2 :][-_SAMPLE_LINES:]]
    sample = [_ONE_CELL.sub("0", line).partition('"')[0] for line in starts]
    common = [mark for mark in "\t;,| " if 2 * sum(mark in line for line in sample) > len(sample)]
    # Spaces part words too, so they are a candidate only if nothing else is.
    marks = [options.separator] if options.separator else [m for m in common if m != " "] or common
    if not marks:
        return Dialect()
    found = clevercsv.Detector().detect("\n".join(sample), delimiters=marks, skip=False)
    mark = found.delimiter if found and found.delimiter in marks else marks[0]
    padded = all(line.count(mark) == line.count(mark + " ") for line in sample)
    return Dialect(mark, padded or mark == " ")
