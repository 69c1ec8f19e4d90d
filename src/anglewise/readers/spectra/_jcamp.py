"""JCAMP-DX, as McDonald and Wilks define it (Applied Spectroscopy 42, 1988).

The library jcamp cannot be used: version 1.3 misreads a repeat count above 9, a repeated plain
value and a difference before a plain value, and it keeps no place at which a line starts.
"""

import io
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...arrays import Floats
from ...axes import RAMAN_SHIFT, WAVENUMBERS, quantity_in, unit_in
from ...text import number
from ._spectrum import Role, Spectrum, require_points, role_by_title

# A letter stands for the kind of a number, its sign and its first digit.
_PLAIN = {letter: digit for digit, letter in enumerate("ihgfedcba@ABCDEFGHI", -9)}
_DIFFERENCE = {letter: digit for digit, letter in enumerate("rqponmlkj%JKLMNOPQR", -9)}
_REPEAT = {letter: digit for digit, letter in enumerate("STUVWXYZs", 1)}
_FIRST_DIGITS = {k: str(digit) for k, digit in (_PLAIN | _DIFFERENCE | _REPEAT).items()}
_FIRST_DIGITS["?"] = "nan"  # A value that is missing.
_TOKEN = re.compile(r"([^\d\s,.]?)([\d.]*)")
_LETTER = re.compile(r"[@%?A-Za-s]")
# An E is an exponent if a sign follows it, or if its number has a point.
_EXPONENT = re.compile(r"[Ee][-+]|\.\d*[Ee](?=\d+\b)")
_SIGN_AFTER_DIGIT = re.compile(r"[-+](?<=[\d.].)")
_WITHOUT_DIGITS = str.maketrans("", "", "0123456789+-. \t\n")
_LABEL = re.compile(r"^[ \t]*##([^=\n]*)=(.*)", re.M)
_TABLE = re.compile(r"##XY[ _]?(?:DATA|POINTS) *=(.*)\n([^#]*)", re.I)
_EVEN_STEPS = "(X++(Y..Y))"
# Programs differ by a point in where they take a line to start, and they round the step.
_STEPS_OF_LEEWAY = 2.0


class _Lines(NamedTuple):
    """All values of a table; and for each line, its place on the axis and its first point."""

    values: Floats
    places: list[str]
    starts: list[int]


def jcamp_spectra(content: bytes, path: Path) -> Iterator[Spectrum]:
    """One spectrum from each block that has one. Tables of peaks and structures have none."""
    # Numbers and labels are ASCII; only free text can be anything else.
    text = io.TextIOWrapper(io.BytesIO(content), "ascii", "ignore").read()
    if "$$" in text:
        text = re.sub(r"\$\$.*", "", text)
    blocks = re.split(r"##(?i:TITLE)", text)[1:]
    if len(re.findall(r"##(?i:END) *=", text)) < len(blocks):
        raise ValueError("it is damaged: it ends before its ##END.")
    tables = [(block, table) for block in blocks if (table := _TABLE.search(block))]
    if not tables:
        raise ValueError("it holds no ##XYDATA. Tables of peaks and ##NTUPLES are not read.")
    for position, (block, table) in enumerate(tables, 1):
        # Spaces and marks in the name of a label do not count.
        found = _LABEL.findall("##TITLE" + block[: table.start()])
        labels = {re.sub("[-/_ ]", "", name).upper(): value.strip() for name, value in found}
        axis, values = _points(labels, table[1].replace(" ", "").upper(), table[2], path)
        unit = unit_in(labels.get("XUNITS", ""))
        quantity = quantity_in(labels.get("YUNITS", ""))
        if unit == WAVENUMBERS and "RAMAN" in labels.get("DATATYPE", "").upper():
            unit = RAMAN_SHIFT
        if len(tables) == 1:
            yield Spectrum(axis, unit, quantity, values)
        else:
            title = labels.get("TITLE") or str(position)
            yield Spectrum(axis, unit, quantity, values, _role(title, quantity), title, position)


def _role(title: str, quantity: str) -> Role:
    roles = {"intensity": Role.SIGNAL, "interferogram": Role.OTHER}
    return role_by_title(title) or roles.get(quantity, Role.RESULT)


def _points(labels: dict[str, str], form: str, table: str, path: Path) -> tuple[Floats, Floats]:
    n_points = _declared(labels, "NPOINTS")
    require_points(n_points)
    x_factor = _declared(labels, "XFACTOR", 1)
    y_factor = _declared(labels, "YFACTOR", 1)
    table = _without_commas(table)
    if form != _EVEN_STEPS:
        numbers = _plain_numbers(_parted(table).split())
        _require_count(n_points, len(numbers) / 2)
        axis = numbers[::2] * x_factor
        _check_first_place(labels, axis)
        return axis, numbers[1::2] * y_factor
    lines = _decompressed(table, int(n_points), path) if _is_compressed(table) else _plain(table)
    _require_count(n_points, len(lines.values))
    axis = np.linspace(_declared(labels, "FIRSTX"), _declared(labels, "LASTX"), int(n_points))
    _check_places(lines, axis, x_factor)
    return axis, lines.values * y_factor


def _declared(labels: dict[str, str], name: str, default: float = np.nan) -> float:
    value = number(labels[name]) if labels.get(name) else default
    if np.isnan(value):
        raise ValueError(f"it is damaged: its ##{name} is missing, or no number.")
    return value


def _require_count(declared: float, found: float) -> None:
    if found != declared:
        raise ValueError(f"it is damaged: it declares {declared:,g} points, and has {found:,g}.")


def _without_commas(table: str) -> str:
    """Commas part the numbers, unless a table such as "1000,00, 1,451" has them for points."""
    if "," in table and "." not in table and re.search(r"\d,\d+, ", table):
        table = re.sub(r"(?<=\d),(?=\d)", ".", table)
    return table.replace(",", " ").replace(";", " ")


def _parted(table: str) -> str:
    """In the packed form, only its sign parts a number from the one before."""
    return _SIGN_AFTER_DIGIT.sub(r" \g<0>", table)


def _plain_numbers(words: list[str]) -> Floats:
    try:
        return np.array(words, dtype=np.float64)
    except ValueError:
        return np.array([_value("", word) if word != "?" else np.nan for word in words])


def _plain(table: str) -> _Lines:
    words: list[str] = []
    places = []
    starts = []
    for place, *values in filter(None, map(str.split, _parted(table).split("\n"))):
        places.append(place)
        starts.append(len(words))
        words += values
    return _Lines(_plain_numbers(words), places, starts)


def _is_compressed(table: str) -> bool:
    others = table.translate(_WITHOUT_DIGITS).replace("?", "")
    return bool(others and _LETTER.search(_EXPONENT.sub("", table)))


def _decompressed(table: str, most: int, path: Path) -> _Lines:
    """The values of a table in the form ASDF."""
    values: list[float] = []
    places = []
    starts = []
    step: float | None = None  # The last difference, if the last value came from one.
    lines = [[token for token in _TOKEN.findall(line) if any(token)] for line in table.split("\n")]
    for place, *tokens in filter(None, lines):
        # After a line that ends in a difference, the next one repeats the value as a check.
        is_check = step is not None
        places.append("".join(place))
        starts.append(len(values) - is_check)
        for letter, digits in tokens:
            value = _value(letter, digits)
            if letter not in _DIFFERENCE and letter not in _REPEAT:
                if not is_check:
                    values.append(value)
                elif abs(value - values[-1]) > 1e-9 * max(abs(value), 1):
                    _fail_check(len(values), most, value, path)
                step = None
            elif not values or (letter in _REPEAT and len(values) + value - 1 > most):
                raise ValueError("it is damaged: its compressed values do not add up.")
            elif letter in _DIFFERENCE:
                step = value
                values.append(values[-1] + step)
            else:
                values += [values[-1] + (step or 0) * k for k in range(1, int(value))]
            is_check = False
    return _Lines(np.array(values), places, starts)


def _fail_check(point: int, n_points: int, check: float, path: Path) -> None:
    """Some programs write 0 for the closing check, which then says nothing about the values."""
    if point < n_points or check:
        raise ValueError(f"it is damaged: point {point:,} fails its check.")
    warnings.warn(
        f"{path} has 0 for its closing check value, so its last line could not be checked.",
        stacklevel=2,
    )


def _check_places(lines: _Lines, axis: Floats, x_factor: float) -> None:
    """The format's check that no line is lost or moved, and that the header fits the table."""
    written = _plain_numbers(lines.places)
    expected = axis[np.minimum(lines.starts, len(axis) - 1)]
    step = abs(axis[-1] - axis[0]) / max(len(axis) - 1, 1)
    rounding = 10.0 ** -max(len(place.partition(".")[2]) for place in lines.places)
    backwards = np.append(False, np.diff(written * x_factor) * np.diff(expected) < 0)
    # Some programs declare a factor, and write the places without it.
    misplaced = [
        backwards
        | ~(abs(written * factor - expected) <= _STEPS_OF_LEEWAY * step + rounding * factor)
        for factor in (x_factor, 1.0)
    ]
    if all(lines_off.any() for lines_off in misplaced):
        line = int(misplaced[0].argmax())
        raise ValueError(
            f"it is damaged: line {line + 1} of its table starts at {written[line] * x_factor:g}, "
            f"where its ##FIRSTX and ##LASTX give {expected[line]:g}."
        )


def _check_first_place(labels: dict[str, str], axis: Floats) -> None:
    """Some programs give the lower end as FIRSTX, whichever end comes first."""
    first = number(labels.get("FIRSTX", ""))
    step = abs(np.diff(axis)).max(initial=0)
    if abs(axis[[0, -1]] - first).min() > _STEPS_OF_LEEWAY * step:
        raise ValueError(
            f"it is damaged: its table starts at {axis[0]:g}, and its ##FIRSTX is {first:g}."
        )


def _value(letter: str, digits: str) -> float:
    try:
        return float(_FIRST_DIGITS.get(letter, letter) + digits)
    except ValueError:
        raise ValueError(f'it is damaged: "{letter}{digits[:20]}" is not a number.') from None
