"""A report as plain parts, which the terminal and the page each lay out in their own way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from .._arrays import Floats
from .._text import counted, percent, printable


@dataclass(frozen=True)
class Table:
    """The first `n_names` columns hold names; the others, figures."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    n_names: int = 1


@dataclass(frozen=True)
class Chart:
    """A plot, which only the page shows. `draw` takes matplotlib axes."""

    draw: Callable[[Any], object]
    caption: str
    height: float = 3.3


@dataclass(frozen=True)
class Section:
    """`source` says whether the figures were measured or come from a model."""

    heading: str
    parts: Sequence[str | Table | Chart]
    source: Literal["measured", "modelled", "forecast"] | None = None


@dataclass(frozen=True)
class Document:
    title: str
    verdict: str
    summary: str
    sections: Sequence[Section]
    tone: Literal["good", "bad", "unsure"] = "unsure"


def span(low: float, high: float) -> str:
    ends = percent(low), percent(high)
    return ends[0] if ends[0] == ends[1] else " to ".join(ends)


def angle_span(angles: Floats) -> str:
    """The smallest and the largest of ascending angles, in degrees."""
    ends = dict.fromkeys(f"{angle:.0f}°" for angle in np.degrees([*angles[:1], *angles[-1:]]))
    return " to ".join(ends) or "–"


def names(labels: Sequence[object], most: int = 8) -> str:
    shown = ", ".join(printable(label, 40) for label in labels[:most])
    return shown + (f" and {len(labels) - most:,} more" if len(labels) > most else "")


def samples(n_rows: int, n_groups: int) -> str:
    grouped = f" in {counted(n_groups, 'group')}" if n_groups < n_rows else ""
    return counted(n_rows, "row") + grouped
