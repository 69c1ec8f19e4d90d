"""A document as text."""

import io
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from ..text import printable
from ._document import Command, Document, Listing, Section

# With the details, a table is cut to about a screenful.
_MOST_ROWS = 25
# Without them it is cut to so many rows, which keeps a whole result to about 20 lines.
_FIRST_ROWS = 6
_STYLES = {"good": "bold green", "bad": "bold red", "unsure": "bold"}


def show(
    document: Document, details: bool, hint: str = "--details", console: Console | None = None
) -> None:
    """Without the `details`, a last line says that `hint` gives them."""
    if console is None:
        console = Console(highlight=False)
        console.width = min(console.width, 110) if console.is_terminal else 100
    most_rows = _MOST_ROWS if details else _FIRST_ROWS
    console.print(Text(printable(document.decision), _STYLES[document.tone]))
    console.print(Text(printable(document.reason)))
    sections = [Section("What to do next", document.next_steps), *document.sections]
    if details:
        sections += document.details
    is_cut = bool(document.details)
    for section in sections:
        parts = [part for part in section.parts if isinstance(part, str | Listing)]
        if parts:
            source = f" ({section.source})" if section.source else ""
            console.print(Text(f"\n{printable(section.heading)}{source}", "bold"))
            _show_parts(console, parts, most_rows, details)
        is_cut |= any(isinstance(part, Listing) and part.n_rows > most_rows for part in parts)
    if is_cut and not details:
        console.print(Text(f"\nFor the rest, use {hint}."))


def rendered(document: Document, details: bool) -> str:
    file = io.StringIO()
    console = Console(file=file, width=100, force_jupyter=False, color_system=None)
    show(document, details, "print(result.details)", console)
    return file.getvalue()


def _show_parts(
    console: Console, parts: Sequence[str | Listing], most_rows: int, details: bool
) -> None:
    for part in parts:
        if isinstance(part, str):
            console.print(Text(printable(part)), soft_wrap=isinstance(part, Command))
            continue
        console.print(_grid(part, most_rows))
        if part.n_rows > most_rows:
            where = f"; see {part.whole_in}" if details else ""
            console.print(Text(f"… and {part.n_rows - most_rows:,} more{where}."))


def _grid(table: Listing, most_rows: int) -> Grid:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="")
    for position, name in enumerate(table.header):
        side = "left" if position < table.n_names else "right"
        grid.add_column(Text(printable(name)), justify=side, overflow="fold")  # type: ignore[arg-type]
    for row in table.rows[:most_rows]:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    return grid
