"""The lines of CSV that a model gives for the rows of a file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..diagnostics import GROUP_COLUMNS, GroupPredictor, Predictions, Predictor
from ..labels import group_hashes
from ..model import on_threads
from ..options import Reading
from ..pages import short_percent
from ..readers import Block, DataFile, gap_notes
from ..text import counted, say, with_progress
from ..writing import csv_lines
from ._reading import columns_for, open_data, say_read, table_for
from ._scheduler import connected, in_order


def prediction_lines(
    predictor: Predictor,
    path: Path,
    reading: Reading,
    keep: Sequence[str],
    per_group: bool,
    scheduler: str | None,
) -> Iterator[bytes]:
    """The header, and then the lines in pieces. The columns to `keep` are copied."""
    label = reading.label if reading.labels is None else None
    reading = replace(reading, label=label, labels=None, no_label=label is None)
    source = open_data(path, reading, keep=keep, **columns_for(predictor.fitted.estimator))
    if per_group and (reading.no_group or not source.roles.groups):
        raise ValueError("--per-group needs the column that replicates share: add --group.")
    yield csv_lines([_header(predictor, source, per_group)])

    writer = LineWriter(predictor, reading.drop_incomplete)
    n_rows = n_incomplete = n_gaps = n_answers = n_rejected = 0
    with connected(scheduler) as client:
        if per_group:
            pieces = _group_lines(predictor, source, reading.drop_incomplete)
        elif client is None:
            pieces = writer.pieces(source)
        else:
            pieces = in_order(client, LineWriter.whole, source.shards(), writer)
        for lines in with_progress(pieces, "Predicting", None):
            yield lines.text
            n_rows += lines.n_rows
            n_incomplete += lines.n_incomplete
            n_gaps += lines.n_gaps
            n_answers += lines.n_answers
            n_rejected += lines.n_rejected
    if not n_rows:
        raise ValueError(f"{path}: there are no rows of data.")
    notes = list(source.notes)
    if n_incomplete:
        notes.append(f"Gave no class to {n_incomplete:,} incomplete row(s).")
    say_read(source, n_rows, "", [*notes, *gap_notes(n_gaps)])
    rate = predictor.false_alarm
    if rate is not None and predictor.fitted.novelty.can_reject(rate):
        answers = counted(n_answers, "group" if per_group else "row")
        say(
            f"{n_rejected:,} of {answers} {'fits' if n_rejected == 1 else 'fit'} no class. Up to "
            f"about {short_percent(rate)} of genuine ones are rejected too."
        )


def _header(predictor: Predictor, source: DataFile, per_group: bool) -> list[str]:
    copied = [source.table.names[column] for column in source.roles.kept]
    names = predictor.names(GROUP_COLUMNS if per_group else ())
    if per_group:
        copied.insert(0, " | ".join(source.table.names[column] for column in source.roles.groups))
    return [*(f"input_{name}" if name in names else name for name in copied), *names]


class Lines(NamedTuple):
    text: bytes
    n_rows: int = 0
    n_incomplete: int = 0
    n_gaps: int = 0
    n_answers: int = 0
    n_rejected: int = 0


@dataclass(frozen=True, eq=False)
class LineWriter:
    predictor: Predictor
    allow_incomplete: bool

    def pieces(self, source: DataFile) -> Iterator[Lines]:
        blocks = source.blocks(self.allow_incomplete)
        return on_threads(lambda found: self._lines(source, *found), blocks)

    def _lines(self, source: DataFile, block: Block, complete: Array) -> Lines:
        roles = source.roles
        rows = block.numbers if complete.all() else block.numbers[complete]
        lines, n_rejected = Predictions([], 0)
        if len(rows):
            lines, n_rejected = self.predictor(table_for(roles.columns, rows))
        n_incomplete = len(complete) - len(rows)
        if n_incomplete:
            blank = ("",) * len(self.predictor.names())
            answers = iter(lines)
            lines = [next(answers) if whole else blank for whole in complete]
        if roles.kept:
            copied = zip(*block.texts[-len(roles.kept) :], strict=True)
            lines = [cells + line for cells, line in zip(copied, lines, strict=True)]
        n_gaps = source.n_gaps(block, complete)
        return Lines(csv_lines(lines), len(complete), n_incomplete, n_gaps, len(rows), n_rejected)

    def whole(self, source: DataFile) -> Lines:
        texts, *counts = zip(Lines(b""), *self.pieces(source), strict=True)
        return Lines(b"".join(texts), *map(sum, counts))


def _group_lines(predictor: Predictor, source: DataFile, allow_incomplete: bool) -> Iterator[Lines]:
    """A line for each group, in the order of their first rows, whose kept cells it has."""
    pooled = GroupPredictor(predictor)
    roles = source.roles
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
    results, n_rejected = pooled.lines(len(cells))
    if mixed:
        say(f"The kept cells differ within {counted(len(mixed), 'group')}; the first are given.")
    size, agreeing = map(pooled.names.index, GROUP_COLUMNS)
    split = sum(result[size] != result[agreeing] for result in results)
    if split:
        say(
            f"In {counted(split, 'group')} the rows get different classes. Check that each group "
            "is one sample, and not a number that every class uses."
        )
    lines = ([*first, *result] for first, result in zip(cells, results, strict=True))
    n_answers = sum(result[size] != 0 for result in results)
    yield Lines(csv_lines(lines), n_answers=n_answers, n_rejected=n_rejected)
