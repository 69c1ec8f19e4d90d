"""Users' text, and what a person is told while work runs."""

from ._messages import require, say, warn, with_progress
from ._text import NUMBER, as_text, counted, listed, names, number, on_one_line, percent, printable
