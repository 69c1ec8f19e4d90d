"""The lines that `anglewise predict` writes for a file's rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._encoding import group_hashes
from .._text import counted
from ..diagnostics import GroupPredictor, Predictor
from ..files import DataFile, csv_lines
from ._inputs import table_for
from ._messages import say


class Lines(NamedTuple):
    text: bytes
    n_rows: int
    n_incomplete: int
    n_gaps: int


@dataclass(frozen=True, eq=False)
class LineWriter:
    predictor: Predictor
    allow_incomplete: bool

    def pieces(self, source: DataFile) -> Iterator[Lines]:
        blank, roles = [""] * len(self.predictor.names), source.roles
        for block, complete in source.blocks(self.allow_incomplete):
            rows = block.numbers if complete.all() else block.numbers[complete]
            found = iter(self.predictor(table_for(roles.columns, rows)) if len(rows) else [])
            results = (next(found) if whole else blank for whole in complete)
            copied = block.texts[len(block.texts) - len(roles.kept) :]
            lines = ([*cells, *result] for result, *cells in zip(results, *copied, strict=True))
            n_gaps = source.n_gaps(block, complete)
            yield Lines(csv_lines(lines), len(complete), int((~complete).sum()), n_gaps)

    def whole(self, source: DataFile) -> Lines:
        texts, *counts = zip(Lines(b"", 0, 0, 0), *self.pieces(source), strict=True)
        return Lines(b"".join(texts), *map(sum, counts))


def group_lines(predictor: Predictor, source: DataFile, allow_incomplete: bool) -> Iterator[Lines]:
    """A line for each group, in the order of their first rows, whose kept cells it has."""
    pooled, roles = GroupPredictor(predictor), source.roles
    numbers: dict[int, int] = {}
    mixed: set[int] = set()
    cells: list[list[str]] = []
    for block, complete in source.blocks(allow_incomplete):
        typed, *copied = block.texts[len(block.texts) - len(roles.kept) - 1 :]
        groups = source.groups_of(typed, block.places)
        hashes = group_hashes(groups, len(groups)).tolist()
        for row, key in enumerate(hashes):
            if key not in numbers:
                numbers[key] = len(cells)
                cells.append([groups[row], *(column[row] for column in copied)])
            elif cells[numbers[key]][1:] != [column[row] for column in copied]:
                mixed.add(key)
        if complete.any():
            members = np.array([numbers[key] for key in hashes])[complete]
            pooled.add(table_for(roles.columns, block.numbers[complete]), members)
        yield Lines(b"", len(complete), int((~complete).sum()), source.n_gaps(block, complete))
    results = pooled.lines(len(cells))
    if mixed:
        say(f"The kept cells differ within {counted(len(mixed), 'group')}; the first are given.")
    if split := sum(result[-1] != result[-2] for result in results):
        say(
            f"In {counted(split, 'group')} the rows get different classes. Check that each group "
            "is one sample, and not a number that every class uses."
        )
    lines = ([*first, *result] for first, result in zip(cells, results, strict=True))
    yield Lines(csv_lines(lines), 0, 0, 0)
