"""One table, written in a random layout, dialect and encoding."""

import csv
import gzip
import io
from typing import NamedTuple

import numpy as np

LABELS = ["NA", "None", "nan", "01", "1", "café au lait", "=1+1", "oak", "ash"]


class Written(NamedTuple):
    content: bytes
    X: np.ndarray
    y: list[str] | None
    names: list[str] | None
    in_columns: bool


def written_table(seed):
    rng = np.random.default_rng(seed)

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    separator, decimal = pick(",", ";", "\t", " "), pick(".", ".", ",")
    decimal = "." if separator == "," else decimal
    width, in_columns = pick(2, 3, 12, 24, 70), pick(False, False, True)
    in_columns &= width > 8
    n_rows = 21 if in_columns else pick(21, 40, 260)
    X = rng.normal(size=(n_rows, width))
    if width > 8 and pick(True, False):
        X = X / 20 + np.sin(np.linspace(0, pick(1.5, 7), width))  # Smooth, and perhaps rising.
    X = (X * pick(1, 1e-7, 900)).round(12)
    y = pick(*[np.resize(LABELS, n_rows).tolist()] * 3, None)
    axis = [f"{value:g}".replace(".", decimal) for value in 900 + pick(2.5, -4) * np.arange(width)]
    names = [f"µ{k}" for k in range(width)]
    names = pick(names, axis, axis, [f"WL{value}" for value in axis]) if width > 8 else names
    cells = [[repr(value).replace(".", decimal) for value in row] for row in X.tolist()]
    if in_columns:
        rows = _in_columns(cells, y, names := axis, pick, separator)
    else:
        rows, names = _in_rows(cells, y, names, axis, pick, separator)
    rows.insert(9, pick([], [""] * len(rows[-1]) * (separator != " ")))
    rows[:0] = pick([], [], [["Spectra"], []])
    text = io.StringIO()
    quoting = pick(csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    ending = pick("\n", "\r\n", "\r", separator + "\n")
    csv.writer(text, delimiter=separator, lineterminator=ending, quoting=quoting).writerows(rows)
    content = text.getvalue().encode(pick("utf-8", "utf-8-sig", "utf-16", "cp1252"))
    return Written(pick(content, gzip.compress(content, 1)), X, y, names, in_columns)


def _in_rows(cells, y, names, axis, pick, separator):
    width, header = len(names), pick([], [names], [names], [names])
    if header and names is axis:
        words, other_axis = (
            [f"Var{k}" for k in range(width)],
            [str(5000 - 7 * k) for k in range(width)],
        )
        header = pick(header, header, [words, axis], [axis, other_axis])
    elif header:
        header = pick(header, header, [names, ["mg"] * width], [names, ["continuous"] * width])
    rows = [*header, *cells]
    if y is not None:
        place, title = pick(0, width), pick("Class", "origin")
        column = [title, "-"][: len(header)] + y
        rows = [[*row[:place], cell, *row[place:]] for row, cell in zip(rows, column, strict=True)]
    if header and separator != " ":
        serials = range(len(cells))
        ids = pick(None, None, ["", *map(str, serials)], ["name", *(f"s{k}" for k in serials)])
        if ids is not None:
            ids[1:1] = [""] * (len(header) - 1)
            rows = [[cell, *row] for cell, row in zip(ids, rows, strict=True)]
    return rows, names if header else None


def _in_columns(cells, y, axis, pick, separator):
    title = pick("Wavelength (nm)", "cm-1", "x")
    prefix = pick("s", "")
    samples = [title, *(f"{prefix}{k}" for k in range(len(cells)))]
    header = pick([], [samples]) if y is None else pick([samples, ["Class", *y]], [[title, *y]])
    rows = [[place, *column] for place, column in zip(axis, zip(*cells, strict=True), strict=True)]
    if len(header) == 1 and separator != " " and pick(True, False):
        return [["", *header[0]], *([str(k), *row] for k, row in enumerate(rows))]
    return [*header, *rows]
