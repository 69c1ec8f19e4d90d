"""Where the header and the data lie in a grid of cells, judged from its first rows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..._arrays import Array, Floats
from ._table import Kind, Options

LABEL_NAMES = ("label", "labels", "class", "classes", "category", "target", "gnd")

_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
# With a unit or grouped digits it is no number to us, but its column is no text column either.
_DECORATED = re.compile(r"[-+−(<>]?[$€£]? ?[-+−]?\d[\d.,'’ \xa0\u202f]*[%€)]?")  # noqa: RUF001
_MISSING = re.compile(r"|-+|\?|\.|n[./]?[ad]\.?|nan|null|none|[-+]?inf(inity)?|#.*[!?a]", re.I)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")

Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Layout:
    """The data begin at row `start`, counting from 0. `header` is None if there is none."""

    start: int
    header: list[str] | None
    kinds: list[Kind]
    decimal: str
    n_titles: int


def number(cell: str) -> float:
    """The value of a cell, with either decimal mark; NaN if it is no number."""
    cell = cell.strip()
    return float(cell.replace(",", ".").replace("−", "-")) if _NUMBER.fullmatch(cell) else np.nan


def find_layout(rows: Rows, options: Options) -> Layout:
    places, cells = _filled(rows)
    numeric = _is_numeric(cells)
    columns = _numeric_columns(cells, numeric)
    if not columns.any():
        only_one = len(cells) == 1
        raise ValueError("there are no rows of data." if only_one else "no column holds numbers.")
    first = _first_data_row(cells, numeric, columns)
    heading = _heading(cells, numeric, columns, first, options)
    start = first if heading is None else heading + 1
    if start == len(cells):
        raise ValueError("there is a header, but no rows of data.")
    body = cells[start:]
    header = None
    width = np.flatnonzero((body != "").any(axis=0))[-1] + 1
    if heading is not None:
        lengths = Counter(np.flatnonzero(row != "")[-1] + 1 for row in body)
        usual, header = lengths.most_common(1)[0][0], cells[heading].tolist()
        if len(rows[places[heading]]) == usual - 1 and _names_rows(body[:, 0]):
            header = ["", *header]  # R leaves out the cell above its row names.
        width = max(usual, max(k for k, name in enumerate(header) if name) + 1)
        header = header[:width]
    kinds = [_kind(body[:, k], numeric[start:, k]) for k in range(width)]
    decimal = options.decimal or _decimal_mark(body[:, :width][:, np.array(kinds) == "number"])
    return Layout(
        places[first] if heading is None else places[heading] + 1,
        header,
        kinds,
        decimal,
        first if heading is None else heading,
    )


def has_samples_in_columns(rows: Rows, options: Options) -> bool:
    """Whether the first column is an axis, such as wavelengths, with a sample in each other."""
    if options.samples_in is not None:
        return options.samples_in == "columns"
    _, cells = _filled(rows)
    axis = np.array([number(cell) for cell in cells[:, 0]])
    last_text = np.flatnonzero(np.isnan(axis))
    start = last_text[-1] + 1 if last_text.size else 0
    if len(axis) - start < 8 or not _is_numeric(cells[-1:, :])[cells[-1:] != ""].all():
        return False
    expected = {number(name) for name in options.features}
    across = max(len(expected & {number(cell) for cell in row}) for row in cells[: start + 1])
    if len(expected & set(axis[start:].tolist())) > max(across, 7):
        return True
    headers = [row[1:][row[1:] != ""] for row in cells[:start] if (row != "").mean() > 0.5]
    return _is_monotonic(axis[start:]) and any(2 * len(set(h)) <= len(h) for h in headers)


def without_titles(rows: Rows) -> Rows:
    """The rows from the first full one on."""
    filled = np.array([sum(bool(cell.strip()) for cell in row) for row in rows])
    start = int(np.argmax(filled > filled.max() / 2))
    return rows[start:]


def _filled(rows: Rows) -> tuple[list[int], Array]:
    """The positions of the rows that hold anything, and their stripped cells."""
    stripped = [[cell.strip() for cell in row] for row in rows]
    places = [place for place, row in enumerate(stripped) if any(row)]
    if not places:
        raise ValueError("it is empty.")
    cells = np.full((len(places), max(map(len, stripped))), "", dtype=object)
    for row, place in zip(cells, places, strict=True):
        row[: len(stripped[place])] = stripped[place]
    return places, cells


def _matches(pattern: re.Pattern[str], cells: Array) -> Array:
    found = [pattern.fullmatch(cell) is not None for cell in cells.ravel()]
    return np.array(found, dtype=bool).reshape(cells.shape)


def _is_numeric(cells: Array) -> Array:
    numeric = _matches(_NUMBER, cells)
    numeric[~numeric] = _matches(_DECORATED, cells[~numeric])
    return numeric


def _numeric_columns(cells: Array, numeric: Array) -> Array:
    """The columns that hold numbers in the lower half of the rows, far from any title."""
    half = len(cells) // 2
    return 2 * numeric[half:].sum(axis=0) >= np.maximum((cells[half:] != "").sum(axis=0), 1)


def _first_data_row(cells: Array, numeric: Array, columns: Array) -> int:
    """The first row that has numbers where the data do, below any row of names."""
    filled = (cells != "").sum(axis=1)
    full = filled > np.median(filled[len(cells) // 2 :]) / 2
    counts = numeric[:, columns].sum(axis=1)
    like_data = full & (2 * counts >= counts.max())
    first = int(like_data.argmax())
    # Metadata such as "Resolution,4" can pass for the data of a narrow table.
    whole = np.flatnonzero((counts == counts.max()) & (filled >= np.median(filled)))
    if whole.size and whole[0] > first:
        above = whole[0] - 1
        if (
            full[above]
            and not counts[above]
            and not _matches(_MISSING, cells[above, columns]).any()
        ):
            return int(whole[0])
    return first


def _heading(
    cells: Array, numeric: Array, columns: Array, first: int, options: Options
) -> int | None:
    """The row of the header. One that is made of numbers looks like the first row of data."""
    if options.header is False:
        return None
    filled = (cells[: first + 1] != "").sum(axis=1)
    above = [row for row in range(first) if filled[row] >= max(0.75 * filled[first] - 0.5, 1)]
    above = [row for row in above if (cells[row, columns] != "").mean() >= 0.5]
    if _is_numeric_header(cells[first:], numeric[first], columns, options, wary=bool(above)):
        return first
    if above:
        # Of names and their units, the names are the ones that differ.
        return max(above, key=lambda row: (len(set(cells[row]) - {""}), row))
    return first if options.header else None


def _is_numeric_header(
    cells: Array, numeric: Array, columns: Array, options: Options, wary: bool
) -> bool:
    top, body = cells[0], cells[1:]
    if not len(body):
        return False
    sought = {*LABEL_NAMES, *(name.casefold() for name in (*options.expected, *options.features))}
    for column in np.flatnonzero(~numeric & ~_matches(_MISSING, top)):
        is_name = columns[column] or top[column].casefold() in sought
        if is_name and not wary and top[column] not in body[:, column]:
            return True
    parse = np.vectorize(number, otypes=[float])
    axis = parse(top[columns & numeric])
    known = {number(name) for name in options.features} & set(axis.tolist())
    if len(known) >= max(0.8 * len(options.features), 2):
        return True
    if not _is_monotonic(axis):
        return False
    steps, below = np.diff(axis), parse(body[:19, columns & numeric])
    evenly = len(steps) >= 2 and np.allclose(steps, steps[0])
    counting = evenly and axis[0] in (0, 1) and steps[0] == 1
    low, high = np.fmin.reduce(below), np.fmax.reduce(below)
    apart = len(body) > 2 and (abs(axis - (low + high) / 2) > 5 * (high - low)).all()
    alone = not any(_is_monotonic(row) for row in below)
    if len(steps) >= 7:
        return bool(alone or apart)
    return bool(not wary and (counting or (evenly and apart)))


def _is_monotonic(values: Floats) -> bool:
    steps = np.diff(values)
    return steps.size > 0 and bool((steps > 0).all() or (steps < 0).all())


def _names_rows(cells: Array) -> bool:
    return len(set(cells)) == len(cells) and not any("." in cell for cell in cells)


def _kind(cells: Array, numeric: Array) -> Kind:
    if (cells == "").all():
        return "empty"
    words = (~_matches(_MISSING, cells[~numeric])).sum()
    return "number" if numeric.sum() >= max(words, 1) else "text"


def _decimal_mark(cells: Array) -> str:
    commas = [cell for cell in cells.ravel() if "," in cell]
    if len(commas) <= sum("." in cell for cell in cells.ravel()):
        return "."
    # Whole numbers beside ones like 1,234 could be small values beside thousands.
    if all(map(_THOUSANDS.fullmatch, commas)) and len(commas) < (cells != "").sum():
        raise ValueError(
            f'"{commas[0]}" may have a decimal comma or a thousands separator. For a decimal '
            'comma add --decimal ","; otherwise save the numbers without separators.'
        )
    return ","
