"""A report as plain parts, which the terminal and the page each lay out in their own way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from ..arrays import Floats
from ..text import counted, percent
from ._method import Method

Tone = Literal["bad", "unsure", "good"]
# A classifier or detector is called good only if it fails on fewer rows than this.
GOOD_ERROR = 0.1
# This many rows of a table print on some fifty sheets, and keep a page under a megabyte or so.
MOST_LISTED_ROWS = 2000
# Any report that finds strangers says this.
CLUSTER_THEM = "“anglewise cluster DATA --strangers-of MODEL” sorts the rejected rows into kinds."


class Command(str):
    """A line to copy, which is never broken in a terminal."""


class CommandCall(NamedTuple):
    """The files that a command was given, and the options that it read them with."""

    model: Path
    data: Path
    options: Sequence[str]


@dataclass(frozen=True)
class Commands:
    """What to run next. It is said in Python, unless the result came from a command."""

    python: Sequence[str]
    shell: Callable[[CommandCall], Sequence[str]]

    def lines(self, call: CommandCall | None) -> list[Command]:
        return list(map(Command, self.python if call is None else self.shell(call)))


@dataclass(frozen=True)
class Listing:
    """A table. The first `n_names` columns hold names; the others, figures.

    Where the terminal or the page cuts a long table, it says that all rows are in `whole_in`.
    `n_omitted` counts further rows that were not written out, since no page would show them.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    n_names: int = 1
    whole_in: str = "--json"
    n_omitted: int = 0

    @property
    def n_rows(self) -> int:
        return len(self.rows) + self.n_omitted


@dataclass(frozen=True)
class Chart:
    """A plot, which only the page shows. `draw` takes matplotlib axes.

    A plot that names classes with `plots.tick_names(labels)` gives the same `labels` here. The page
    then adds the key, if long names were replaced by letters.
    """

    draw: Callable[[Any], object]
    caption: str
    height: float = 3.3
    labels: Sequence[object] = ()


@dataclass(frozen=True)
class Blanks:
    """Lines to fill in by hand, which only the page shows."""

    captions: Sequence[str]


Content = str | Listing | Chart | Commands | Blanks


@dataclass(frozen=True)
class Section:
    """`source` says whether the figures were measured or come from a model."""

    heading: str
    parts: Sequence[Content]
    source: Literal["measured", "modelled", "forecast"] | None = None


@dataclass(frozen=True)
class Document:
    """A decision, its reason and the next steps; and then the evidence.

    The `sections` are shown at once. The `details` are folded on a page, and a terminal prints them
    only on request. `method` goes into the closing part of the page. A `compact` page is set in
    smaller type on paper, so that it fits on one sheet.
    """

    title: str
    decision: str
    reason: str
    tone: Tone = "unsure"
    next_steps: Sequence[Content] = ()
    sections: Sequence[Section] = ()
    details: Sequence[Section] = ()
    method: Method | None = None
    compact: bool = False

    @property
    def verdict(self) -> str:
        return f"{self.decision} {self.reason}".strip()

    @property
    def opening(self) -> "Document":
        """Only the decision, its reason and the next steps."""
        return Document(self.title, self.decision, self.reason, self.tone, self.next_steps)


def span(low: float, high: float) -> str:
    ends = percent(low), percent(high)
    return ends[0] if ends[0] == ends[1] else " to ".join(ends)


def p_value(value: float) -> str:
    return "<0.0001" if value < 1e-4 else f"{value:.2g}"


def angle_span(angles: Floats) -> str:
    """The smallest and the largest of ascending angles, in degrees."""
    ends = dict.fromkeys(f"{angle:.0f}°" for angle in np.degrees([*angles[:1], *angles[-1:]]))
    return " to ".join(ends) or "–"


def samples(n_rows: int, n_groups: int) -> str:
    grouped = f" in {counted(n_groups, 'group')}" if n_groups < n_rows else ""
    return counted(n_rows, "row") + grouped


class Finding(NamedTuple):
    tone: Tone
    text: str


def short_percent(share: float) -> str:
    """For a rate that the user has set, such as 5% or 2.5%."""
    return f"{100 * share:g}%"


def in_a_sentence(items: Sequence[str]) -> str:
    """As "a, b and c"."""
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} and {items[-1]}"


def odds_in_words(log_odds: float) -> str:
    if log_odds >= np.log(1e4):
        return "over 10,000 to 1"
    return f"{float(f'{np.exp(log_odds):.2g}'):,g} to 1"
