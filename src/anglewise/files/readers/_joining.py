"""A table of labels, joined to the data by sample id or file name."""

import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from ..._arrays import Array
from ._names import ID_NAME, LABEL_NAMES, key
from ._numbers import numbers
from ._table import Table, listed

Spelling = Callable[[str], Hashable]

_UNNAMED = ("column 1", "Unnamed: 0")


@dataclass(frozen=True)
class Join:
    """The columns that hold the ids, in the data and in the table of labels."""

    ours: int
    theirs: int
    of_files: bool
    has_header: bool

    def rows(self, ids: Array, listed_ids: Array, given: list[Array]) -> Array:
        """For each id of the data, its row among the listed ones; -1 if it has none.

        `given` are the columns that will be used, in which the rows of one id must agree.
        """
        codes, distinct = pd.factorize(ids)
        own, others = [cell.strip() for cell in distinct], [cell.strip() for cell in listed_ids]
        spelling = _best_spelling(own, others, self.of_files)[0]
        places = defaultdict(list)
        for place, cell in enumerate(others):
            places[spelling(cell) if cell else None].append(place)
        places.pop(None, None)
        repeated = [rows for rows in places.values() if len(rows) > 1]
        if clashing := [r for r in repeated if any(len(set(column[r])) > 1 for column in given)]:
            names = listed([others[rows[0]] for rows in clashing])
            raise ValueError(f"these ids are repeated, and their rows differ: {names}. Keep one.")
        found = np.array([places.get(spelling(cell), [-1])[0] for cell in own])
        if (found < 0).all():
            raise ValueError(
                f"its ids, such as {listed(others[:3])}, do not each name one sample of the data, "
                f"whose ids are such as {listed(own[:3])}."
            )
        used = set(found.tolist())
        unused = [others[rows[0]] for rows in places.values() if rows[0] not in used]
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


def find_join(table: Table, cells: Array, taken: set[int]) -> Join | None:
    """The two columns that share the most ids. `taken` are columns of `cells` with other roles."""
    header = [key(name) for name in cells[0]]
    candidates = [
        k
        for k, (name, kind) in enumerate(zip(table.names, table.kinds, strict=True))
        if key(name) not in LABEL_NAMES
        and (kind in ("text", "side") or (table.named and _may_be_ids(name, header)))
    ]
    keys = [k for k in range(cells.shape[1]) if 2 * len(set(cells[:, k])) > len(cells)]
    found = []
    for ours, preview in zip(
        candidates, table.preview(candidates) if candidates else [], strict=True
    ):
        name, own = table.names[ours], sorted({cell.strip() for cell in preview} - {""})
        are_words = bool(np.isnan(numbers(np.array(own, dtype=object))).any())
        if not (are_words or _may_be_ids(name, header) or name == "folder"):
            continue
        of_files = name.casefold().startswith("file")
        for theirs in set(keys) - taken or keys:
            others = [cell.strip() for cell in cells[:, theirs]]
            spelling, n_shared = _best_spelling(own, others, of_files, strict=False)
            same_name = key(name) == header[theirs]
            # Numbers are shared by chance, so their columns must both be named as ids.
            if same_name or (
                n_shared and (are_words or theirs == 0 or ID_NAME.fullmatch(others[0]))
            ):
                has_header = spelling(others[0]) not in set(map(spelling, own))
                merit = n_shared > 0, name not in _UNNAMED, are_words, n_shared, same_name, -theirs
                found.append((merit, Join(ours, theirs, of_files, has_header)))
    return max(found, key=lambda pair: pair[0])[1] if found else None


def _may_be_ids(name: str, header: list[str | float]) -> bool:
    """Whether a column of numbers is named as ids are."""
    in_both = isinstance(key(name), str) and key(name) == header[0]
    return in_both or name in _UNNAMED or ID_NAME.fullmatch(name) is not None


def _best_spelling(
    own: list[str], others: list[str], of_files: bool, strict: bool = True
) -> tuple[Spelling, int]:
    """The way to compare ids that matches most, and how many. A strict one merges no two ids."""
    spellings: list[Spelling] = [str, key]
    if of_files:
        suffixes = {PurePosixPath(name).suffix.casefold() for name in own}
        spellings += [partial(_path_end, depth, suffixes) for depth in (3, 2, 1)]

    def n_shared(spelling: Spelling) -> int:
        ours, theirs = _counts(own, spelling), _counts(others, spelling)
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
