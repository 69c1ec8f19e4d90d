"""Numbers as people write them."""

import re
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..text import number

# With a unit or grouped digits it is no number to us, but its column is no text column either.
DECORATED = re.compile(r"[-+−(<>]?[$€£]? ?[-+−]?\d[\d.,'’ \xa0\u202f]*[%€)]?")  # noqa: RUF001
MISSING = re.compile(r"|-+|\?|\.|n[./]?[ad]\.?|nan|null|none|[-+]?inf(inity)?|#.*[!?a]", re.I)

_WHOLE = re.compile(r"[-+−]?[1-9]\d*")
_MARK_NAMES = {".": "point", ",": "comma"}


@dataclass(frozen=True)
class NumberFormat:
    """With `grouped`, the mark that is not the decimal one parts thousands."""

    decimal: str = "."
    grouped: bool = False

    @property
    def other_mark(self) -> str:
        return "," if self.decimal == "." else "."

    @property
    def with_thousands(self) -> str:
        """A pattern for a number whose thousands are parted."""
        return rf"[-+−]?[1-9]\d{{0,2}}([{self.other_mark}]\d{{3}})+([{self.decimal}]\d*)?"


def numbers(cells: Array) -> Array:
    return np.array([number(cell) for cell in cells.ravel()], float).reshape(cells.shape)


def matches(pattern: re.Pattern[str], cells: Array) -> Array:
    found = [pattern.fullmatch(cell) is not None for cell in cells.ravel()]
    return np.array(found, dtype=bool).reshape(cells.shape)


def number_format(cells: Array, decimal: str | None, separator: str) -> NumberFormat:
    """How the cells of some columns of numbers are written. `decimal` is the user's word."""
    marked = {mark: [cell for cell in cells.ravel() if mark in cell] for mark in ".,"}
    if decimal is not None:
        form = NumberFormat(decimal)
        others = marked[form.other_mark]
        pattern = re.compile(form.with_thousands)
        return NumberFormat(decimal, bool(others) and all(map(pattern.fullmatch, others)))
    mark, other = (",", ".") if len(marked[","]) > len(marked["."]) else (".", ",")
    thousand = re.compile(rf"[-+−]?[1-9]\d{{0,2}}[{mark}]\d{{3}}")
    if not marked[mark] or not all(map(thousand.fullmatch, marked[mark])):
        return NumberFormat(mark)
    # Whole numbers beside ones like 1,234 could be small values beside thousands.
    if mark == ",":
        doubtful = len(marked[mark]) < (cells != "").sum()
    else:
        # Only programs that write a decimal comma part thousands by a point, and cells by these.
        mixed = matches(_WHOLE, cells).any(axis=0) & matches(thousand, cells).any(axis=0)
        doubtful = separator in ";\t" and mixed.any()
    if doubtful:
        cell = marked[mark][0]
        raise ValueError(
            f'"{cell}" may have a decimal {_MARK_NAMES[mark]} or a thousands separator. To read '
            f'it as {number(cell):g}, add --decimal "{mark}"; to read it as '
            f'{cell.replace(mark, "")}, add --decimal "{other}".'
        )
    return NumberFormat(mark)
