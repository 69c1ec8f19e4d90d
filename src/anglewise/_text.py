"""Users' text, and numbers, on their way to a person."""

import re
import unicodedata


def printable(value: object, most: int | None = None) -> str:
    """The text with control characters spelt out, so that it cannot steer a terminal or page."""
    text = "".join(
        repr(character)[1:-1] if _steers(character) else character for character in str(value)
    )
    return text if most is None or len(text) <= most else text[: most - 1] + "…"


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
