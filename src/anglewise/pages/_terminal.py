"""A document as text."""

import io

from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from ..text import printable
from ._document import Command, Document, Listing

# A table is cut to about a screenful.
_MOST_ROWS = 25
_STYLES = {"good": "bold green", "bad": "bold red", "unsure": "bold"}


def show(document: Document, console: Console | None = None) -> None:
    if console is None:
        console = Console(highlight=False)
        console.width = min(console.width, 110) if console.is_terminal else 100
    console.print(Text(printable(document.verdict), _STYLES[document.tone]))
    console.print(Text(printable(document.summary)))
    for section in document.sections:
        source = f" ({section.source})" if section.source else ""
        console.print(Text(f"\n{printable(section.heading)}{source}", "bold"))
        for part in section.parts:
            if isinstance(part, str):
                console.print(Text(printable(part)), soft_wrap=isinstance(part, Command))
            elif isinstance(part, Listing):
                console.print(_grid(part))
                n_cut = len(part.rows) - _MOST_ROWS
                if n_cut > 0:
                    console.print(Text(f"… and {n_cut:,} more; see {part.whole_in}."))


def rendered(document: Document) -> str:
    file = io.StringIO()
    show(document, Console(file=file, width=100, force_jupyter=False, color_system=None))
    return file.getvalue()


def _grid(table: Listing) -> Grid:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="")
    for position, name in enumerate(table.header):
        side = "left" if position < table.n_names else "right"
        grid.add_column(Text(printable(name)), justify=side, overflow="fold")  # type: ignore[arg-type]
    for row in table.rows[:_MOST_ROWS]:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    return grid
