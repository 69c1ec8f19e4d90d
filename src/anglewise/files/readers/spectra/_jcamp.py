"""JCAMP-DX, as McDonald and Wilks define it (Applied Spectroscopy 42, 1988).

The library jcamp reads the labels and plain tables. Compressed tables are decoded here: version 1.3
misreads a repeat count above 9, a repeated plain value, and a difference before a plain value.
"""

import contextlib
import io
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ...._arrays import Floats
from .._table import Options
from ._spectrum import Spectrum, require_points

# A letter stands for the kind of a number, its sign and its first digit.
_PLAIN = {letter: digit for digit, letter in enumerate("ihgfedcba@ABCDEFGHI", -9)}
_DIFFERENCE = {letter: digit for digit, letter in enumerate("rqponmlkj%JKLMNOPQR", -9)}
_REPEAT = {letter: digit for digit, letter in enumerate("STUVWXYZs", 1)}
_FIRST_DIGITS = {k: str(digit) for k, digit in (_PLAIN | _DIFFERENCE | _REPEAT).items()}
_FIRST_DIGITS["?"] = "nan"  # A value that is missing.
_NUMBER = re.compile(r"([^\d\s,.]?)([\d.]*)")
_LETTER = re.compile(r"[@%?A-Za-s]")
# An E is an exponent if a sign follows it, or if its number has a point.
_EXPONENT = re.compile(r"[Ee][-+]|\.\d*[Ee](?=\d+\b)")
_WITHOUT_DIGITS = str.maketrans("", "", "0123456789+-. \t\n")
_LABEL = re.compile(r"^ *##([^=\n]*)=(.*)", re.M)
_TABLE = re.compile(r"^##XY[ _]?(?:DATA|POINTS) *=(.*)\n((?:[^#\n].*\n|\n)*)", re.I | re.M)
_EVEN_STEPS = "(X++(Y..Y))"


def jcamp_spectra(content: bytes, path: Path, options: Options) -> Iterator[Spectrum]:
    """One spectrum from each block that has one. Tables of peaks and structures have none."""
    # Numbers and labels are ASCII; only free text can be anything else.
    text = io.TextIOWrapper(io.BytesIO(content), "ascii", "ignore").read()
    text = re.sub(r"\$\$.*", "", text) if "$$" in text else text
    blocks = re.split(r"##(?i:TITLE)", text)[1:]
    if len(re.findall(r"##(?i:END) *=", text)) < len(blocks):
        raise ValueError("it is damaged: it ends before its ##END.")
    tables = [(block, table) for block in blocks if (table := _TABLE.search(block))]
    if not tables:
        raise ValueError("it holds no ##XYDATA. Tables of peaks and ##NTUPLES are not read.")
    for block, table in tables:
        yield _spectrum(block[: table.start()], table[1].replace(" ", "").upper(), table[2])


def _spectrum(labels: str, form: str, table: str) -> Spectrum:
    import jcamp

    # Spaces and marks in the name of a label do not count.
    lines = [f"##{re.sub('[-/_ ]', '', name)}={value}" for name, value in _LABEL.findall(labels)]
    declared = jcamp.read(lines).get("npoints")
    if not isinstance(declared, int):
        raise ValueError("it is damaged: its ##NPOINTS is missing, or no whole number.")
    require_points(declared)
    table = table.replace(",", " ")
    compressed = form == _EVEN_STEPS and _is_compressed(table)
    # The library prints its doubts. The count of the points is checked here.
    with contextlib.redirect_stdout(io.StringIO()):
        found = jcamp.read([*lines, f"##XYDATA={form}", *([] if compressed else table.split("\n"))])
    values = _decompressed(table, declared) * found.get("yfactor", 1) if compressed else found["y"]
    if not len(values) == len(found["x"]) == declared:
        raise ValueError(
            f"it is damaged: it declares {declared:,} points, and has {len(values):,}."
        )
    return Spectrum(found["x"], values, str(found.get("yunits", "")))


def _is_compressed(table: str) -> bool:
    others = table.translate(_WITHOUT_DIGITS)
    return bool(others and _LETTER.search(_EXPONENT.sub("", table)))


def _decompressed(table: str, most: int) -> Floats:
    """The values of a table in the form ASDF. Each line starts with a place on the axis."""
    values: list[float] = []
    step: float | None = None  # The last difference, if the last value came from one.
    for line in table.split("\n"):
        # After a line that ends in a difference, the next one repeats the value as a check.
        is_check = step is not None
        for letter, digits in [token for token in _NUMBER.findall(line) if any(token)][1:]:
            value = _value(letter, digits)
            if letter not in _DIFFERENCE and letter not in _REPEAT:
                if not is_check:
                    values.append(value)
                elif abs(value - values[-1]) > 1e-9 * max(abs(value), 1):
                    raise ValueError(f"it is damaged: point {len(values):,} fails its check.")
                step = None
            elif not values or (letter in _REPEAT and len(values) + value - 1 > most):
                raise ValueError("it is damaged: its compressed values do not add up.")
            elif letter in _DIFFERENCE:
                step = value
                values.append(values[-1] + step)
            else:
                values += [values[-1] + (step or 0) * k for k in range(1, int(value))]
            is_check = False
    return np.array(values)


def _value(letter: str, digits: str) -> float:
    try:
        return float(_FIRST_DIGITS.get(letter, letter) + digits)
    except ValueError:
        raise ValueError(f'it is damaged: "{letter}{digits[:20]}" is not a number.') from None
