"""A document as one page that needs no other file."""

import io
import warnings
from math import ceil
from typing import Any, NamedTuple

import jinja2
import matplotlib
from markupsafe import Markup
from matplotlib.figure import Figure
from rich.cells import cell_len

from ..plots import name_key
from ..text import printable
from ._document import MOST_LISTED_ROWS, Blanks, Chart, Command, Document, Listing
from ._provenance import Invocation, provenance

# At this width in inches, a point of a figure is a pixel of a phone's screen, so that even the
# small type of the settings below is 9 pixels high.
_FIGURE_WIDTH = 4.6
_SVG_SETTINGS: Any = {"svg.fonttype": "none", "svg.hashsalt": "anglewise", "font.size": 11}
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


def render(document: Document, invocation: Invocation | None, *, whole_page: bool) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("anglewise.pages"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(svg=_svg, printable=printable, laid_out=laid_out, name_key=name_key)
    environment.tests.update(
        table=lambda part: isinstance(part, Listing),
        command=lambda part: isinstance(part, Command),
        blanks=lambda part: isinstance(part, Blanks),
    )
    template = environment.get_template("page.html" if whole_page else "report.html")
    return template.render(
        document=document,
        table_widths=widths_of(document),
        warnings=invocation.warnings if invocation else (),
        provenance=provenance(document.method, invocation),
    )


def _svg(chart: Chart) -> Markup:
    file = io.StringIO()
    with matplotlib.rc_context(_SVG_SETTINGS), warnings.catch_warnings():
        # The browser sets the text, in fonts that matplotlib need not have.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure = Figure((_FIGURE_WIDTH, chart.height), layout="constrained")
        chart.draw(figure.subplots())
        blank = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(file, format="svg", metadata=blank, bbox_inches="tight", pad_inches=0.04)
    text = file.getvalue()
    # Matplotlib has escaped all text. Its style rule for "*" would reach the whole page.
    return Markup(text[text.index("<svg") :].replace("*{stroke-linejoin", "svg *{stroke-linejoin"))


class Column(NamedTuple):
    """`style` holds its CSS classes, and `least_width` is in digits."""

    heading: str
    style: str
    least_width: int


class TableLayout(NamedTuple):
    """In a place narrower than `width` digits, the table becomes a list of cards."""

    columns: list[Column]
    rows: list[list[str]]
    width: int
    n_unfolded: int


def laid_out(table: Listing) -> TableLayout:
    """A page runs no script, so the room that a table needs is judged here."""
    rows = [list(map(printable, row)) for row in table.rows[:MOST_LISTED_ROWS]]
    columns = [
        _column(printable(heading), [row[place] for row in rows], place < table.n_names)
        for place, heading in enumerate(table.header)
    ]
    width = sum(column.least_width + _GAP for column in columns) - _GAP
    return TableLayout(columns, rows, width, _UNFOLDED_ROWS)


def widths_of(document: Document) -> list[int]:
    """The widths that the tables need. The style sheet has a rule for each."""
    sections = [*document.sections, *document.details]
    parts = (part for section in sections for part in section.parts)
    return sorted({laid_out(part).width for part in parts if isinstance(part, Listing)})


def _column(heading: str, cells: list[str], holds_names: bool) -> Column:
    longest = max(map(cell_len, cells), default=0)
    longest_word = max(map(cell_len, heading.split()), default=0)
    if max(longest, longest_word) > _LONGEST_UNBROKEN:
        return Column(heading, "name long", _WRAPPED_WIDTH)
    width = max(longest * (_LETTER_WIDTH if holds_names else 1), longest_word * _LETTER_WIDTH)
    return Column(heading, "name" if holds_names else "figure", ceil(width))
