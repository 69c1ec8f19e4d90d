"""Class names in figures. None is ever cut short, since two may differ only at the end."""

import textwrap
from collections.abc import Sequence
from itertools import count, islice, product
from string import ascii_uppercase

from rich.cells import cell_len

from .._text import printable

# A longer name beside an axis would take over a third of a figure as wide as a phone.
_WIDEST_TICK = 16


def tick_names(labels: Sequence[object]) -> list[str]:
    """The names if all are short, and otherwise the letters that `name_key` explains."""
    return [letter for letter, _ in name_key(labels)] or list(map(printable, labels))


def name_key(labels: Sequence[object]) -> list[tuple[str, str]]:
    """A letter and the whole name of each label; nothing if all names fit beside an axis."""
    names = list(map(printable, labels))
    if all(cell_len(name) <= _WIDEST_TICK for name in names):
        return []
    letters = ("".join(word) for n in count(1) for word in product(ascii_uppercase, repeat=n))
    return list(zip(islice(letters, len(names)), names, strict=True))


def wrapped(name: object, width: int) -> str:
    """The whole name, in lines of at most this many characters."""
    return textwrap.fill(printable(name), width, drop_whitespace=False)
