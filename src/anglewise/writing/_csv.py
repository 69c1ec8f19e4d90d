"""Writing CSV that is safe to open in a spreadsheet or to print."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from ..text import printable

_FORMULA = re.compile(r"\s*[-+=@]")
_NUMBER = re.compile(r"\s*[-+]([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?\s*")


def csv_lines(rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    safe = ([_inert(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(safe)
    return text.getvalue().encode()


def _inert(cell: str) -> str:
    """An apostrophe makes a spreadsheet take what looks like a formula as text."""
    text = cell if cell.isprintable() else "\n".join(map(printable, cell.split("\n")))
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        return f"'{text}"
    return text
