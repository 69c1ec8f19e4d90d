"""A table of labels, joined to the data by sample id or file name."""

import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Array
from ..text import listed, number
from ._grid import PREVIEW_ROWS
from ._labels import without_apostrophe
from ._names import ID_NAME, LABEL_NAMES, UNNAMED, key
from ._numbers import numbers
from ._table import Table

Spelling = Callable[[str], Hashable]

_FILE_OR_NAME = re.compile("file|name", re.IGNORECASE)
# Ids that are numbers, under a name such as "mouse", stand among the first few columns.
_FIRST_COLUMNS = 3


class DataRows(NamedTuple):
    """What identifies each row of the data: its place in the file, and any id and check."""

    places: Array
    ids: Array | None
    checks: list[str]
    are_files: bool


@dataclass(frozen=True)
class Join:
    """The columns that hold the ids, in the data and in the table of labels."""

    ours: int
    theirs: int
    of_files: bool
    has_header: bool

    def rows(self, data: DataRows, body: Array, used: list[int]) -> Array:
        """For each row of the data, the line that has its id; -1 if there is none.

        The lines of one id must agree in the columns that are `used`.
        """
        codes, distinct = pd.factorize(data.ids)
        own = _bare(distinct)
        others = _bare(body[:, self.theirs])
        given = [body[:, column] for column in used]
        spelling = _best_spelling(own, others, self.of_files)[0]
        places = defaultdict(list)
        for place, cell in enumerate(others):
            places[spelling(cell) if cell else None].append(place)
        places.pop(None, None)
        repeated = [rows for rows in places.values() if len(rows) > 1]
        clashing = [r for r in repeated if any(len(set(column[r])) > 1 for column in given)]
        if clashing:
            names = listed([others[rows[0]] for rows in clashing])
            raise ValueError(f"these ids are repeated, and their rows differ: {names}. Keep one.")
        found = np.array([places.get(spelling(cell), [-1])[0] for cell in own])
        if (found < 0).all():
            raise ValueError(
                f"its ids, such as {listed(others[:3])}, do not each name one sample of the data, "
                f"whose ids are such as {listed(own[:3])}."
            )
        joined = set(found.tolist())
        unused = [others[rows[0]] for rows in places.values() if rows[0] not in joined]
        for what, unmatched in (
            (
                "of the data are not in the file of labels, and get no label",
                np.array(own)[found < 0],
            ),
            ("in the file of labels are not in the data", unused),
            ("are repeated in the file of labels", [others[rows[0]] for rows in repeated]),
        ):
            if len(unmatched):
                warnings.warn(
                    f"{len(unmatched):,} id(s) {what}: {listed(list(unmatched))}.", stacklevel=2
                )
        return np.asarray(found[codes])


class _Candidate(NamedTuple):
    """`merits` are in the order of their weight, and `rows` has the row that each id would get."""

    join: Join
    merits: tuple[bool, ...]
    n_shared: int
    rows: list[int | None]


def find_join(table: Table, cells: Array, taken: set[int]) -> Join | None:
    """The two columns that hold the same ids. `taken` are columns of `cells` with other roles."""
    keys = [k for k in range(cells.shape[1]) if 2 * len(set(cells[:, k])) > len(cells)]
    found = [
        candidate
        for ours, ids in id_columns(table, cells[0]).items()
        for theirs in sorted(set(keys) - taken) or keys
        if (candidate := _candidate(table.names[ours], ids, cells[:, theirs], ours, theirs))
    ]
    if not found:
        return None
    most = max(candidate.n_shared for candidate in found)
    found = [candidate for candidate in found if 2 * candidate.n_shared >= most]
    best = max(found, key=lambda candidate: (candidate.merits, candidate.n_shared))
    for rival in found:
        pairs = zip(best.rows, rival.rows, strict=True)
        if rival.merits == best.merits and any(None not in p and p[0] != p[1] for p in pairs):
            columns = listed([cells[0, candidate.join.theirs] for candidate in (best, rival)])
            raise ValueError(
                f"either of its columns {columns} could hold the ids of the data. Give the right "
                f'one the name that it has in the data, such as "{table.names[best.join.ours]}".'
            )
    return best.join


def id_columns(table: Table, header: Array) -> dict[int, list[str]]:
    """The first cells of the columns that may hold ids: words, or whole numbers that look so."""
    shared = {key(name) for name in header if np.isnan(number(name))} if table.named else set()
    named = [
        k
        for k, name in enumerate(table.names)
        if table.named and (key(name) in shared or name in UNNAMED or ID_NAME.fullmatch(name))
    ]
    columns = [
        k
        for k, (name, kind) in enumerate(zip(table.names, table.kinds, strict=True))
        if key(name) not in LABEL_NAMES
        and (kind in ("text", "side") or (kind == "number" and (k in named or k < _FIRST_COLUMNS)))
    ]
    found = {}
    for column, cells in zip(columns, table.preview(columns), strict=True):
        values = numbers(cells)
        serials = (values % 1 == 0).all() and len(set(values.tolist())) == len(values) > 3
        if serials or column in named or (table.kinds[column] != "number" and (cells != "").any()):
            found[column] = _bare(cells)
    return found


def _candidate(
    name: str, ids: list[str], column: Array, ours: int, theirs: int
) -> _Candidate | None:
    own = sorted(set(ids) - {""})
    others = _bare(column)
    of_files = name.casefold().startswith("file")
    spelling, n_shared = _best_spelling(own, others, of_files, strict=False)
    same_name = key(name) == key(others[0]) or (name in UNNAMED and not others[0])
    titled = bool(ID_NAME.fullmatch(others[0]) or _FILE_OR_NAME.search(others[0]))
    are_words = bool(np.isnan([number(cell) for cell in others[1:] if cell][:PREVIEW_ROWS]).any())
    # Numbers are shared by chance, so their column must come first or be named as ids are.
    if not (n_shared and (are_words or same_name or titled or theirs == 0)) and not (
        same_name and others[0]
    ):
        return None
    places = {spelling(cell): place for place, cell in enumerate(others)}
    join = Join(ours, theirs, of_files, spelling(others[0]) not in set(map(spelling, own)))
    merits = name not in UNNAMED and bool(others[0]), are_words, same_name, titled
    return _Candidate(join, merits, n_shared, [places.get(spelling(cell)) for cell in ids])


def _bare(ids: Array) -> list[str]:
    return [without_apostrophe(cell).strip() for cell in ids]


def _best_spelling(
    own: list[str], others: list[str], of_files: bool, strict: bool = True
) -> tuple[Spelling, int]:
    """The way to compare ids that matches most, and how many. A strict one merges no two ids."""
    spellings: list[Spelling] = [str, key]
    if of_files:
        suffixes = {PurePosixPath(name).suffix.casefold() for name in own}
        spellings += [partial(_path_end, depth, suffixes) for depth in (3, 2, 1)]

    def n_shared(spelling: Spelling) -> int:
        ours = _counts(own, spelling)
        theirs = _counts(others, spelling)
        shared = ours.keys() & theirs.keys()
        merges = any(ours[name] > 1 or theirs[name] > 1 for name in shared)
        return 0 if strict and merges else len(shared)

    return max(((spelling, n_shared(spelling)) for spelling in spellings), key=lambda pair: pair[1])


def _counts(ids: Iterable[str], spelling: Spelling) -> dict[Hashable, int]:
    found: dict[Hashable, int] = defaultdict(int)
    for name in set(ids) - {""}:
        found[spelling(name)] += 1
    return found


def _path_end(depth: int, suffixes: set[str], name: str) -> tuple[str, ...]:
    """The last parts of a path, without letter case or a suffix that the data's files have."""
    *folders, last = re.split(r"[/\\]", name.casefold())
    suffix = PurePosixPath(last).suffix
    return (*folders, last.removesuffix(suffix if suffix in suffixes else ""))[-depth:]
