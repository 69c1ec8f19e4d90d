"""What parts the cells of delimited text."""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from clevercsv.consistency import ConsistencyDetector
from clevercsv.cparser_util import parse_string
from clevercsv.dialect import SimpleDialect

from ..text import NUMBER
from ._decoding import BYTES_A_CHARACTER, OpenText
from ._table import Options

# A dozen lines tell the separator.
SAMPLE_LINES = 12
# The start of a long line is enough, and the time grows with its length.
_SAMPLE_CHARACTERS = 2000
# Of two that do equally well, the earlier is taken.
_SEPARATORS = "\t;,| "
_PLAIN_NUMBER = r"[-+−]?[\d.]+(e[-+]?\d+)?"
# A cell is not whole if it is only numbers with spaces between, or has two with a mark between.
_SEVERAL_NUMBERS = re.compile(
    rf"^{_PLAIN_NUMBER}( +{_PLAIN_NUMBER})+$"
    rf"|(?<![^\t;,| ]){_PLAIN_NUMBER} *[\t;,|] *{_PLAIN_NUMBER}(?![^\t;,| ])",
    re.IGNORECASE,
)
# Aligned columns make uneven rows. This power lets whole cells count for more than even rows do.
_WEIGHT_OF_CELLS = 8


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
            text = options.read_within_limit(file, BYTES_A_CHARACTER, "the cells")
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


class _Detector(ConsistencyDetector):
    """CleverCSV's detector, with our notion of a whole cell.

    It prefers even rows and cells of a known type (van den Burg, Nazábal and Sutton, 2019). Its own
    types include "5 1", so that it would part "400,5 1,25" at the commas.
    """

    def compute_type_score(self, data: str, dialect: Any, eps: float = 1e-10) -> float:
        # Spaces part words too, so they give way to any other mark, and all give way to a tab.
        stronger = set({" ": "\t;,|", "\t": ""}.get(dialect.delimiter, "\t"))
        whole = [
            quoted or _is_whole(cell.strip(" "), stronger)
            for row in parse_string(data, dialect, return_quoted=True)
            for cell, quoted in row
            if cell.strip(" ")
        ]
        return max(eps, sum(whole) / max(len(whole), 1)) ** _WEIGHT_OF_CELLS


def _is_whole(cell: str, stronger: set[str]) -> bool:
    """Whether it is a number, or words that no other separator would part better."""
    if NUMBER.fullmatch(cell):
        return not cell.endswith(",")
    return stronger.isdisjoint(cell) and not _SEVERAL_NUMBERS.search(cell)


def find_dialect(lines: Sequence[str], options: Options) -> Dialect:
    filled = [start for line in lines if (start := _start_of(line)).strip(" \t,;")]
    # The lines that are richest in digits are far from any title. In a table of words, it takes
    # the header to tell a separator from a mark that every row has inside a cell.
    sample = sorted(filled, key=_excess_of_letters)[: min(SAMPLE_LINES, len(filled) // 2 + 1)]
    separator = options.separator or _best_separator("\n".join([*filled[:1], *sample]))
    padded = all(line.count(separator) == line.count(separator + " ") for line in sample)
    return Dialect(separator, padded or separator == " ")


def _best_separator(sample: str) -> str:
    dialects = [SimpleDialect(mark, '"', "") for mark in _SEPARATORS if mark in sample]
    scores = _Detector(skip=False).compute_consistency_scores(sample, dialects)
    best = max(dialects, key=lambda dialect: scores[dialect].Q or 0, default=None)
    return "," if best is None else str(best.delimiter)


def _start_of(line: str) -> str:
    """It must not end inside a quoted cell, which would swallow the next line."""
    start = line[:_SAMPLE_CHARACTERS].strip("\r\n ")
    return start.rpartition('"')[0] if start.count('"') % 2 else start


def _excess_of_letters(line: str) -> int:
    return len(re.findall(r"[^\W\d]", line)) - len(re.findall(r"\d", line))
