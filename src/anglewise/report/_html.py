"""A document as one page that needs no other file."""

import io
import warnings
from typing import Any

import jinja2
import matplotlib
from markupsafe import Markup
from matplotlib.figure import Figure

from .._text import printable
from ..plots import name_key
from ._document import Chart, Command, Document, Table
from ._page_tables import laid_out, widths_of
from ._provenance import Invocation, provenance

# At this width in inches, a point of a figure is a pixel of a phone's screen, so that even the
# small type of the settings below is 9 pixels high.
_FIGURE_WIDTH = 4.6
_SVG_SETTINGS: Any = {"svg.fonttype": "none", "svg.hashsalt": "anglewise", "font.size": 11}


def render(document: Document, invocation: Invocation | None, *, whole_page: bool) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("anglewise.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(svg=_svg, printable=printable, laid_out=laid_out, name_key=name_key)
    environment.tests.update(
        table=lambda part: isinstance(part, Table), command=lambda part: isinstance(part, Command)
    )
    template = environment.get_template("page.html" if whole_page else "report.html")
    return template.render(
        document=document,
        table_widths=widths_of(document),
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
