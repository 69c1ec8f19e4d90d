"""How a table sits on a page. A page runs no script, so the room that it needs is judged here."""

from math import ceil
from typing import NamedTuple

from rich.cells import cell_len

from .._text import printable
from ._document import Document, Table

# A cell up to this long, such as any interval, stays on one line.
_LONGEST_UNBROKEN = 16
# Longer ones wrap, in a column at least this many digits wide. Four such columns fit on paper.
_WRAPPED_WIDTH = 14
# A letter of a name or a bold heading may be this much wider than a digit, on average.
_LETTER_WIDTH = 1.1
# The space between two columns, in digits, as in the style sheet.
_GAP = 2
# A screen first shows about one screenful of rows. The others unfold, and are always printed.
_UNFOLDED_ROWS = 20
# This many rows print on some fifty sheets, and keep a page under a megabyte or so.
_MOST_ROWS = 2000


class Column(NamedTuple):
    """`style` holds its CSS classes, and `least_width` is in digits."""

    heading: str
    style: str
    least_width: int


class Layout(NamedTuple):
    """In a place narrower than `width` digits, the table becomes a list of cards."""

    columns: list[Column]
    rows: list[list[str]]
    width: int
    n_unfolded: int


def laid_out(table: Table) -> Layout:
    rows = [list(map(printable, row)) for row in table.rows[:_MOST_ROWS]]
    columns = [
        _column(printable(heading), [row[place] for row in rows], place < table.n_names)
        for place, heading in enumerate(table.header)
    ]
    width = sum(column.least_width + _GAP for column in columns) - _GAP
    return Layout(columns, rows, width, _UNFOLDED_ROWS)


def widths_of(document: Document) -> list[int]:
    """The widths that the tables need. The style sheet has a rule for each."""
    parts = (part for section in document.sections for part in section.parts)
    return sorted({laid_out(part).width for part in parts if isinstance(part, Table)})


def _column(heading: str, cells: list[str], holds_names: bool) -> Column:
    longest = max(map(cell_len, cells), default=0)
    longest_word = max(map(cell_len, heading.split()), default=0)
    if max(longest, longest_word) > _LONGEST_UNBROKEN:
        return Column(heading, "name long", _WRAPPED_WIDTH)
    width = max(longest * (_LETTER_WIDTH if holds_names else 1), longest_word * _LETTER_WIDTH)
    return Column(heading, "name" if holds_names else "figure", ceil(width))
