"""The merged cells of a sheet, whose value a workbook keeps in the first cell alone."""

from collections.abc import Sequence
from typing import IO
from xml.etree import ElementTree

import numpy as np

from ..._text import number
from ._grid import Grid
from ._orientation import has_samples_in_columns
from ._table import Options

Sheet = list[list[str]]
# The row and column of the first cell and of the last, counting from 0.
Merge = tuple[tuple[int, int], tuple[int, int]]

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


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
                height, width = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
                if height * width > 1:
                    merges.append(((top, left), (top + height - 1, left + width - 1)))
                left += _count(cell, "columns-repeated")
            top += _count(element, "rows-repeated")
            element.clear()
        elif element.tag == f"{_TABLE}table":
            if element.get(f"{_TABLE}name") == sheet:
                return merges
            merges, top = [], 0
    return []


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))


def _value(grid: Sheet, merge: Merge) -> str:
    row, column = merge[0]
    return grid[row][column] if row < len(grid) and column < len(grid[row]) else ""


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
