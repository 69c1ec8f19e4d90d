"""Excel and OpenDocument workbooks, through python-calamine."""

import io
import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO
from xml.etree import ElementTree

import numpy as np
from python_calamine import CalamineSheet, CalamineWorkbook

from ..text import as_text, listed, number
from ._grid import PREVIEW_ROWS, Grid, TextRows
from ._names import choose
from ._orientation import has_samples_in_columns
from ._table import Options

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")

_CELL = re.compile(rb"""\sr=["']([A-Z]+)(\d+)["']""")
# About what a cell takes once the library has read it.
_BYTES_A_CELL = 100
Sheet = list[list[str]]
# The row and column of the first cell and of the last, counting from 0.
Merge = tuple[tuple[int, int], tuple[int, int]]

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def workbook_grid(path: Path, options: Options) -> TextRows:
    """The cells of the chosen sheet, or of the only one that holds any."""
    if zipfile.is_zipfile(path):
        _require_size(path, options)
    with open(path, "rb") as file, CalamineWorkbook.from_filelike(file) as book:
        names = book.sheet_names
        if options.sheet is not None:
            names = [names[choose(options.sheet, names, "sheet")]]
        has_merges = not _is_opendocument(path)
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=has_merges) for name in names
        }
    used = [name for name, sheet in sheets.items() if sheet.end is not None]
    if len(used) > 1:
        raise ValueError(f"it has the sheets {listed(used)}. Choose one with --sheet.")
    if not used:
        raise ValueError("it is empty.")
    sheet = sheets[used[0]]
    height, width = sheet.end or (0, 0)
    options.require_size(_BYTES_A_CELL * (height + 1) * (width + 1), f'the sheet "{used[0]}"')
    grid = [[as_text(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
    merges = _merges(path, sheet)
    if sheet.width == 1 or sheet.height == 1:
        # A bare list of labels grows to the end of its last merge.
        n_cells = max(((row + 1) * (column + 1) for _, (row, column) in merges), default=0)
        options.require_size(_BYTES_A_CELL * n_cells, f'the sheet "{used[0]}"')
    return fill_merges(grid, merges, options)


def first_rows_of_each_sheet(path: Path, options: Options) -> TextRows:
    if zipfile.is_zipfile(path):
        _require_size(path, options)
    with open(path, "rb") as file, CalamineWorkbook.from_filelike(file) as book:
        sheets = [
            book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
        ]
    rows = (row for sheet in sheets for row in sheet.to_python(nrows=PREVIEW_ROWS))
    return [[as_text(cell) for cell in row] for row in rows]


def _is_opendocument(path: Path) -> bool:
    """calamine gives no merged cells of such a file, and refuses to be asked for them."""
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return "content.xml" in archive.namelist()


def _merges(path: Path, sheet: CalamineSheet) -> list[Merge]:
    if not _is_opendocument(path):
        return sheet.merged_cell_ranges or []
    with zipfile.ZipFile(path) as archive:
        content = archive.read("content.xml")
    if b"-spanned" in content:
        return opendocument_merges(io.BytesIO(content), sheet.name)
    return []


def _require_size(path: Path, options: Options) -> None:
    """The library fills the whole rectangle that a sheet's cells span, however few they are."""
    with zipfile.ZipFile(path) as archive:
        options.require_size(sum(part.file_size for part in archive.infolist()), "the workbook")
        for name in archive.namelist():
            if "worksheets/" in name:
                cells = _CELL.findall(archive.read(name))
                height = max((int(row) for _, row in cells), default=0)
                last = max({column for column, _ in cells}, key=lambda c: (len(c), c), default=b"")
                width = sum((letter - 64) * 26**k for k, letter in enumerate(reversed(last)))
                options.require_size(32 * height * width, "a sheet")


def fill_merges(grid: Sheet, merges: Sequence[Merge], options: Options) -> Sheet:
    """Give the value of a merged cell to each sample that it spans.

    Titles and headers stay as they are, since a copy of one could pass for a header or a sample.
    """
    merges = [merge for merge in merges if _value(grid, merge)]
    across = [((left, top), (right, end)) for (top, left), (end, right) in merges if right > left]
    if across and (len(grid) == 1 or has_samples_in_columns(Grid.of(grid), options)):
        # A cell that is alone in its row is a title.
        across = [merge for merge in across if sum(map(bool, grid[merge[0][1]])) > 1]
        return _transposed(_fill_down(_transposed(grid), across))
    return _fill_down(grid, merges) if merges else grid


def opendocument_merges(content: IO[bytes], sheet: str) -> list[Merge]:
    """The merged cells of a sheet in an OpenDocument file, which calamine does not report."""
    merges: list[Merge] = []
    top = 0
    for _, element in ElementTree.iterparse(content):
        if element.tag == f"{_TABLE}table-row":
            left = 0
            for cell in element:
                height = _count(cell, "rows-spanned")
                width = _count(cell, "columns-spanned")
                if height * width > 1:
                    merges.append(((top, left), (top + height - 1, left + width - 1)))
                left += _count(cell, "columns-repeated")
            top += _count(element, "rows-repeated")
            element.clear()
        elif element.tag == f"{_TABLE}table":
            if element.get(f"{_TABLE}name") == sheet:
                return merges
            merges = []
            top = 0
    return []


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))


def _value(grid: Sheet, merge: Merge) -> str:
    row, column = merge[0]
    if row < len(grid) and column < len(grid[row]):
        return grid[row][column]
    return ""


def _transposed(grid: Sheet) -> Sheet:
    return [list(column) for column in zip(*grid, strict=True)]


def _fill_down(grid: Sheet, merges: Sequence[Merge]) -> Sheet:
    """Copy each value down the first column of its merge, into the rows that are samples."""
    if sum(map(any, zip(*grid, strict=True))) == 1:
        # In a bare list of labels every row is a sample, also those after the last value.
        height = max((bottom + 1 for _, (bottom, _) in merges), default=0)
        grid = grid + [[""] * len(grid[0]) for _ in range(len(grid), height)]
        is_sample = [True] * len(grid)
    else:
        first = next(
            (k for k, row in enumerate(grid) if not np.isnan([*map(number, row)]).all()), 0
        )
        is_sample = [k >= first and any(row) for k, row in enumerate(grid)]
    for (top, column), (bottom, _) in merges:
        for row in range(top + 1, min(bottom + 1, len(grid))):
            if is_sample[row]:
                grid[row][column] = grid[top][column]
    return grid
