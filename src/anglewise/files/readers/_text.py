"""Delimited text: its encoding, its dialect, and the table in it."""

import csv
import io
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO

import charset_normalizer
import clevercsv
import numpy as np

from ._cells import Cells
from ._layout import Layout, Rows, find_layout, has_samples_in_columns, without_titles
from ._names import numbered
from ._table import Options, Table, listed

MAX_LINE = 2**24
_PREVIEW_ROWS, _PREVIEW_CHARACTERS = 200, 2**17
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]

OpenText = Callable[[], IO[str]]


@dataclass(frozen=True)
class _Dialect:
    delimiter: str = ","
    padded: bool = False

    def rows(self, lines: IO[str] | list[str]) -> Rows:
        if self.delimiter == " ":
            lines = [line.strip().replace("\t", " ") for line in lines]
        return list(csv.reader(lines, delimiter=self.delimiter, skipinitialspace=self.padded))


def decoded(open_bytes: Callable[[], IO[bytes]], options: Options) -> tuple[OpenText, str]:
    """A way to open the bytes as text, and their encoding."""
    encoding = options.encoding
    if encoding is None:
        with open_bytes() as file:
            # The cut must not fall inside a character.
            head = file.read(2**16).rstrip(bytes(range(128, 256)))
        match = charset_normalizer.from_bytes(head, threshold=1, cp_isolation=_ENCODINGS).best()
        if match is None:
            raise ValueError("it is not text in a known encoding. Name one with --encoding.")
        encoding = match.encoding.replace("utf_8", "utf_8_sig")
    return lambda: io.TextIOWrapper(open_bytes(), encoding), encoding


def first_lines(open_text: OpenText) -> list[str]:
    """Enough lines to judge a file by."""
    lines: list[str] = []
    characters = filled = 0
    with open_text() as file:
        while filled < _PREVIEW_ROWS and (filled < 24 or characters < _PREVIEW_CHARACTERS):
            line = file.readline(MAX_LINE)
            if not line:
                break
            characters += len(line) + 16
            if len(line) == MAX_LINE or characters > 4 * MAX_LINE:
                raise ValueError(f"its first lines are longer than {MAX_LINE:,} characters.")
            if "\0" in line:
                raise ValueError("it is not text, nor any other format that anglewise reads.")
            lines.append(line)
            filled += bool(line.strip(" \t\n,;"))
    return [line.removeprefix("\ufeff") for line in lines]


def text_table(open_text: OpenText, options: Options, file: Path | None) -> Table:
    """`file` is given if it is plain UTF-8, and small enough to read in one go."""
    lines = first_lines(open_text)
    dialect = _sniff(lines)
    rows = dialect.rows(lines)
    if has_samples_in_columns(rows, options):
        return _transposed_table(text_grid(open_text, options), options)
    return _table(open_text, dialect, find_layout(rows, options), file)


def text_grid(open_text: OpenText, options: Options, delimiter: str | None = None) -> Rows:
    """All the cells of a file."""
    with open_text() as file:
        # A cell as a Python string takes some twenty times its characters.
        text = file.read(int(options.max_gb * 1e9 / 20) + 1)
    options.require_size(20 * len(text), "the cells")
    dialect = _Dialect(delimiter) if delimiter else _sniff(first_lines(open_text))
    return dialect.rows(io.StringIO(text.removeprefix("\ufeff")))


def grid_table(rows: Rows, options: Options) -> Table:
    """The table in cells that are at hand, such as a workbook's."""
    filled = np.cumsum([any(row) for row in rows])
    top = rows[: int(np.searchsorted(filled, _PREVIEW_ROWS))]
    if has_samples_in_columns(top, options):
        return _transposed_table(rows, options)
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(rows)
    return _table(partial(io.StringIO, buffer.getvalue()), _Dialect(), find_layout(top, options))


def _transposed_table(rows: Rows, options: Options) -> Table:
    rows = [row for row in without_titles(rows) if any(cell.strip() for cell in row)]
    width = max(map(len, rows))
    options.require_size(8 * width * len(rows), "the cells")
    columns = list(zip(*([*row, *[""] * (width - len(row))] for row in rows), strict=True))
    table = grid_table(columns, replace(options, samples_in="rows"))
    return replace(table, samples_in_columns=True, notes=["Read one sample from each column."])


def _sniff(lines: list[str]) -> _Dialect:
    # The last lines are far from any title; the start of a long one is enough.
    filled = [line.strip("\n ") for line in lines if line.strip(" \t\n,;")]
    sample = filled[max(len(filled) // 2, len(filled) - 12) :]
    long = any(len(line) > 400 for line in sample)
    text = "\n".join(line[:400].rsplit('"', line[:400].count('"') % 2)[0] for line in sample)
    # Tabs and semicolons are no part of a number, as commas and spaces can be.
    for marks in ("\t;", ",|", " "):
        present = [mark for mark in marks if 2 * sum(mark in line for line in sample) > len(sample)]
        found = present and clevercsv.Detector().detect(text, delimiters=present, skip=not long)
        if found and found.delimiter:
            mark = found.delimiter
            if mark == "," and _only_decimal_commas(sample):
                continue
            padded = all(line.count(mark) == line.count(mark + " ") for line in sample)
            return _Dialect(mark, padded or mark == " ")
    return _Dialect()


def _only_decimal_commas(lines: list[str]) -> bool:
    """Whether spaces part numbers such as 1,5, and no comma parts anything else."""
    words = [word for line in lines for word in line.split()]
    parts = [word.lstrip('"-+').split(",") for word in words if "," in word]
    return len(words) > len(lines) and all(
        len(part) == 2 and part[0].isdigit() and part[1][:1].isdigit() for part in parts
    )


def _table(
    open_text: OpenText, dialect: _Dialect, layout: Layout, file: Path | None = None
) -> Table:
    numbers = [str(column + 1) for column in range(len(layout.kinds))]
    names = numbers
    if layout.header is not None:
        names = [name or f"column {k}" for name, k in zip(layout.header, numbers, strict=True)]
    notes = [f"Skipped {layout.n_titles} line(s) above the table."] if layout.n_titles else []
    if repeats := [new for old, new in zip(names, numbered(names), strict=True) if old != new]:
        notes.append(f"Columns that share a name are told apart by their order: {listed(repeats)}.")
    longest = max(map(len, dialect.rows(first_lines(open_text))))
    cells = Cells(open_text, dialect.delimiter, dialect.padded, layout, longest)
    whole = None if file is None else partial(cells.whole, file)
    named = layout.header is not None
    return Table(numbered(names), layout.kinds, named, cells.blocks, whole=whole, notes=notes)
