"""Excel and OpenDocument workbooks, through python-calamine."""

import io
import re
import zipfile
from pathlib import Path

from python_calamine import CalamineSheet, CalamineWorkbook

from ..._text import as_text, listed
from ._grid import PREVIEW_ROWS, Rows
from ._merges import Merge, fill_merges, opendocument_merges
from ._names import choose
from ._table import Options

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")

_CELL = re.compile(rb"""\sr=["']([A-Z]+)(\d+)["']""")
_BYTES_A_CELL = 100


def workbook_grid(path: Path, options: Options) -> Rows:
    """The cells of the chosen sheet, or of the only one that holds any."""
    if zipfile.is_zipfile(path):
        _require_size(path, options)
    with open(path, "rb") as file, CalamineWorkbook.from_filelike(file) as book:
        names = book.sheet_names
        if options.sheet is not None:
            names = [names[choose(options.sheet, names, "sheet")]]
        sheets = {name: book.get_sheet_by_name(name) for name in names}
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


def first_rows_of_each_sheet(path: Path, options: Options) -> Rows:
    if zipfile.is_zipfile(path):
        _require_size(path, options)
    with open(path, "rb") as file, CalamineWorkbook.from_filelike(file) as book:
        sheets = [book.get_sheet_by_name(name) for name in book.sheet_names]
    rows = (row for sheet in sheets for row in sheet.to_python(nrows=PREVIEW_ROWS))
    return [[as_text(cell) for cell in row] for row in rows]


def _merges(path: Path, sheet: CalamineSheet) -> list[Merge]:
    if (merges := sheet.merged_cell_ranges) is not None or not zipfile.is_zipfile(path):
        return merges or []
    with zipfile.ZipFile(path) as archive:
        content = archive.read("content.xml") if "content.xml" in archive.namelist() else b""
    return opendocument_merges(io.BytesIO(content), sheet.name) if b"-spanned" in content else []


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
