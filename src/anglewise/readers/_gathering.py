"""One pass over a file: its labels and groups, and its rows if they fit in memory."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ..arrays import Array, Floats, evenly_spaced, joined_rows
from ..labels import ColumnRanges
from ..text import listed, with_progress
from ._errors import blamed_on
from ._joining import DataRows
from ._labels import joined_groups, nearly_all_differ, tidy_labels
from ._row_sheet import row_checks
from ._source import DataFile

# Beyond this many cells, rows that can be read again are not kept.
LARGE_CELLS = 2**25
# About what each row's label and place take, when the rows themselves stay in the file.
_BYTES_A_LABEL = 32
# The sums of so many columns show whether a second pass has read the same rows.
_SUMMED_COLUMNS = 20

_SUMMARY = re.compile(r"(grand )?totals?|sum|mean|average|median|sd|std(ev)?|min|max", re.I)
# So many rows nearly always show that the classes overlap in every column, which spares the rest.
_FIRST_LOOK = 2000


@dataclass(frozen=True, eq=False)
class Contents:
    """What a file holds. `X` is None for large data, whose rows `blocks` reads again.

    `places` says where each row stands in the file, and `ids` what the user calls it. `kept`
    has the cells of the first column that the request keeps. `incomplete_places` are those of the
    rows that were left out.
    """

    source: DataFile
    X: Array | None
    y: Array | None
    groups: Array | None
    places: Array
    notes: list[str]
    n_blocks: int
    weights: Floats | None
    ids: Array | None
    kept: Array | None
    incomplete_places: Array

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, chosen: Array) -> "Contents":
        """Only the rows that are marked."""
        if chosen.all():
            return self
        names = "X", "y", "groups", "weights", "places", "ids", "kept"
        columns = {name: getattr(self, name) for name in names}
        return replace(self, **{name: v[chosen] for name, v in columns.items() if v is not None})

    @property
    def labelled(self) -> Array:
        if self.y is None:
            return np.zeros(len(self), dtype=bool)
        if self.y.dtype == object:
            return self.y != ""
        return np.ones(len(self), dtype=bool)

    def rows(self, positions: Array) -> Array:
        """Those at these positions, read again if they are not in memory."""
        if self.X is not None:
            return self.X[positions]
        found = np.empty((len(positions), len(self.source.roles.columns.features)))
        for X, place in self.blocks():
            here = (positions >= place.start) & (positions < place.stop)
            found[here] = X[positions[here] - place.start]
        return found

    def blocks(self) -> Iterator[tuple[Array, slice]]:
        """Rows, and which of all rows they are."""
        if self.X is not None:
            yield self.X, slice(0, len(self))
            return
        start = 0
        for block, _ in with_progress(
            self.source.blocks(True), "Going through the rows", self.n_blocks
        ):
            stop = int(np.searchsorted(self.places, block.places[-1], "right"))
            wanted = np.isin(block.places, self.places[start:stop])
            if wanted.any():
                yield block.numbers if wanted.all() else block.numbers[wanted], slice(start, stop)
            start += int(wanted.sum())
        if start != len(self):
            raise ValueError(f"{self.source.path} has changed while it was being read.")


def gather(source: DataFile, drop_incomplete: bool, *, in_blocks: bool = False) -> Contents:
    """With `in_blocks`, large data stay in the file if its format allows."""
    roles = source.roles
    tally = _Tally()
    X, complete, places, texts = _pass(source, drop_incomplete, in_blocks, tally)
    y = None if roles.label is None else texts.pop(0)
    groups = texts.pop(0) if roles.groups else None
    weights = None if roles.weight is None else texts.pop()
    file_names = None
    if source.table.row_names:
        file_names = np.array(source.table.row_names, dtype=object)[places - 1]
    ids = file_names if roles.id is None else texts.pop(0)
    if source.label_file is not None and source.options.labels is not None:
        joined_by = texts[-1] if source.joins_by_column else ids
        data = DataRows(places, joined_by, tally.checks, file_names is not None)
        with blamed_on(source.options.labels):
            y, listed_groups = source.label_file.labels(data)
        if listed_groups is not None:
            groups = listed_groups if groups is None else joined_groups([groups, listed_groups])
    notes = source.notes
    end = len(places) - (_named_summary_rows(y) or int(tally.ends_with_total()))
    if end < len(places):
        notes.append(f"Left out the last {len(places) - end} row(s), which sum up the others.")
    if not complete.all():
        notes.append(f"Left out {(~complete).sum():,} incomplete row(s).")
        _check_what_is_left(source, complete[:end], None if y is None else y[:end])
    rows = slice(end) if complete.all() else np.flatnonzero(complete[:end])
    contents = Contents(
        source,
        None if X is None else np.require(X[rows], requirements="W"),
        None if y is None else tidy_labels(y[rows]),
        None if groups is None else source.groups_of(groups[rows], places[rows]),
        places[rows],
        notes + gap_notes(tally.n_gaps),
        tally.n_blocks,
        None if weights is None else source.weights_of(weights[rows], places[rows]),
        None if ids is None else ids[rows],
        texts[0][rows] if texts else None,
        places[~complete],
    )
    if source.for_training:
        warn_of_lone_labels(contents.y, source.label_name)
        if contents.groups is not None:
            warn_of_lone_groups(
                contents.groups, " | ".join(roles.columns.groups) or source.label_name
            )
        if contents.X is not None and contents.y is not None:
            contents.notes.extend(giveaway_notes(contents.X, contents.y, roles.columns.features))
    return contents


def gap_notes(n_gaps: int) -> list[str]:
    if n_gaps:
        return [f"{n_gaps:,} missing cell(s) are filled from the training rows."]
    return []


def _check_what_is_left(source: DataFile, complete: Array, y: Array | None) -> None:
    can_fill = source.offers_impute and not source.imputes
    advice = " To fill the gaps and keep the rows, add --impute." if can_fill else ""
    if not complete.any():
        with blamed_on(source.path):
            raise ValueError(f"every row has an empty or non-numeric feature.{advice}")
    if y is not None:
        kept, every = (
            {label.strip() for label in pd.unique(labels)} for labels in (y[complete], y)
        )
        emptied = sorted(every - kept - {""})
        if emptied:
            warnings.warn(
                f"No complete row is left of the class(es) {listed(emptied)}.{advice}", stacklevel=4
            )


@dataclass
class _Tally:
    """The little of the rows that the checks need."""

    n_blocks: int = 0
    n_rows: int = 0
    n_gaps: int = 0
    checks: list[str] = field(default_factory=list)
    last: Floats = field(default_factory=lambda: np.zeros(1))
    sums: Floats = field(default_factory=lambda: np.zeros(1))

    def add(self, rows: Array) -> None:
        self.n_blocks = self.n_blocks + 1
        self.n_rows = self.n_rows + len(rows)
        self.last = rows[-1, :_SUMMED_COLUMNS].astype(np.float64)
        with np.errstate(all="ignore"):
            self.sums = self.sums + rows[:, :_SUMMED_COLUMNS].sum(axis=0, dtype=np.float64)

    def ends_with_total(self) -> bool:
        if self.n_rows < 6 or len(self.last) < 2 or not self.last.any():
            return False
        return bool(np.isfinite(self.sums).all() and np.allclose(self.sums, 2 * self.last, 5e-5, 0))


def _pass(
    source: DataFile, drop_incomplete: bool, in_blocks: bool, tally: _Tally
) -> tuple[Array | None, Array, Array, list[Array]]:
    """The rows unless they are too many, which are complete, their places, texts and weights."""
    table = source.table
    options = source.options
    width = len(source.roles.columns.features)
    most_cells = min(LARGE_CELLS, options.max_gb * 1e9 / 8)
    most_rows = most_cells / width if in_blocks and table.rereadable else np.inf

    def require_room(n_rows: int) -> None:
        with blamed_on(source.path):
            if n_rows <= most_rows:
                options.require_size(8 * n_rows * width, "the data")
            else:
                options.require_size(_BYTES_A_LABEL * n_rows, "the labels")

    require_room(table.least_rows)
    numbers: list[Array] = []
    parts = []
    blocks = source.blocks(drop_incomplete, at_once=2 * table.least_rows <= most_rows)
    for block, complete in with_progress(blocks, "Reading", None):
        tally.add(block.numbers)
        if source.joins_by_check:
            tally.checks += row_checks(block.numbers)
        tally.n_gaps += source.n_gaps(block, complete)
        n_rows = max(tally.n_rows, table.least_rows)
        require_room(n_rows)
        numbers = [*numbers, block.numbers] if n_rows <= most_rows else []
        weights = [] if block.weights is None else [block.weights]
        parts.append((complete, block.places, *block.texts, *weights))
    if not parts:
        with blamed_on(source.path):
            raise ValueError("there are no rows of data.")
    complete, places, *texts = map(joined_rows, zip(*parts, strict=True))
    return joined_rows(numbers) if numbers else None, complete, places, texts


def _named_summary_rows(y: Array | None) -> int:
    """How many rows at the end are labelled as a spreadsheet's totals or averages."""
    count = 0
    while y is not None and count < len(y) - 3 and _SUMMARY.fullmatch(y[-1 - count].strip()):
        if (y == y[-1 - count]).sum() > 1:
            break
        count += 1
    return count


def warn_of_lone_labels(y: Array | None, label: str) -> None:
    """`label` names the labels' column."""
    labels = np.empty(0) if y is None else y[:50_000].astype(object)
    if nearly_all_differ(labels[labels != ""]):
        warnings.warn(
            f'Most labels in "{label}" occur only once. If they are '
            "sample ids, choose another column with --label.",
            stacklevel=4,
        )


def warn_of_lone_groups(groups: Array, name: str) -> None:
    if len(pd.unique(groups)) == len(groups) > 1:
        warnings.warn(
            f'No group in "{name}" has two rows, so it holds no replicates together. If ids such '
            f'as "{groups[0]}" end in the number of the replicate, give replicates one id.',
            stacklevel=4,
        )


def giveaway_notes(X: Array, y: Array, names: list[str]) -> list[str]:
    """A note on the few columns, if any, in which no two classes overlap."""
    codes, classes = pd.factorize(y)
    codes = np.where((classes.astype(str) == "")[codes], -1, codes)
    if nearly_all_differ(y[:50_000].astype(object)):
        return []
    some = evenly_spaced(X, _FIRST_LOOK), evenly_spaced(codes, _FIRST_LOOK)
    if not ColumnRanges.empty(len(classes), X.shape[1]).add(*some).apart().size:
        return []
    columns = ColumnRanges.empty(len(classes), X.shape[1]).add(X, codes).giveaways()
    if not columns.size:
        return []
    return [
        f"One column alone separates the classes: {listed([names[k] for k in columns])}. If the "
        "label was derived from it, or it is known only afterwards, leave it out with --ignore."
    ]
