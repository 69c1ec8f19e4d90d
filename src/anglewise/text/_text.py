"""Users' text and numbers, as they type them and on their way to a person."""

import math
import re
import unicodedata
from collections.abc import Sequence

NUMBER = re.compile(r"[-+−]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)


def number(cell: str) -> float:
    """The value of a cell, with either decimal mark; NaN if it is no number."""
    cell = cell.strip()
    if not NUMBER.fullmatch(cell):
        return math.nan
    value = float(cell.replace(",", ".").replace("−", "-"))
    return math.nan if math.isinf(value) else value


def as_text(value: object) -> str:
    """A cell of a typed format, as its user would write it."""
    if isinstance(value, float):
        if math.isnan(value):
            return ""
        return str(int(value)) if value.is_integer() else repr(value)
    if isinstance(value, bytes):
        return value.decode()
    return "" if value is None else str(value)


def listed(names: Sequence[object], most: int = 8) -> str:
    """Names in quotes, for a message."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(f'"{name}"' for name in names[:most]) + more


def printable(value: object, most: int | None = None) -> str:
    """The text with control characters spelt out, so that it cannot steer a terminal or page."""
    text = "".join(
        repr(character)[1:-1] if _steers(character) else character for character in str(value)
    )
    if most is None or len(text) <= most:
        return text
    return text[: most - 1] + "…"


def percent(share: float) -> str:
    """One decimal, and never a plain 0% or 100% for what is not."""
    if 0 < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= share < 1 else f"{share:.1%}"


def counted(count: int, noun: str) -> str:
    plural = noun + ("es" if noun.endswith("s") else "s")
    return f"{count:,} {noun if count == 1 else plural}"


def _steers(character: str) -> bool:
    overrides = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")
    category = unicodedata.category(character)
    return category in ("Cc", "Cs") or unicodedata.bidirectional(character) in overrides


def on_one_line(value: object) -> str:
    """The repr on one line, without the memory addresses that differ from run to run."""
    return re.sub(r" at 0x[0-9A-Fa-f]+", "", " ".join(repr(value).split()))


def names(labels: Sequence[object], most: int = 8) -> str:
    """Whole names for a sentence, parted by semicolons if one of them holds a comma."""
    texts = list(map(printable, labels[:most]))
    shown = ("; " if any("," in text for text in texts) else ", ").join(texts)
    return shown + (f" and {len(labels) - most:,} more" if len(labels) > most else "")
