"""What every format is turned into, and the options that all formats take."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, AnyStr, Literal

import numpy as np

from ..arrays import Array, Floats
from ..text import as_text
from ._archive import require_size

Kind = Literal["number", "text", "empty", "side"]


@dataclass(frozen=True)
class Options:
    """How to open a file; see `read`.

    `expected` holds the column names that the user gave. `labels` is the file of labels, which is
    no sample if it lies in a folder of them, and `sample_ids` has its ids. For a model's sake,
    `features` holds the names of its columns and `width` their number; the fields after
    those are those of its `Columns`.
    """

    sheet: str | None = None
    variable: str | None = None
    samples_in: str | None = None
    header: bool | None = None
    decimal: str | None = None
    encoding: str | None = None
    resize: tuple[int, int] | None = None
    max_gb: float = 4.0
    separator: str | None = None
    labels: Path | None = None
    sample_ids: frozenset[str] = frozenset()
    expected: Sequence[str] = ()
    features: Sequence[str] = ()
    width: int | None = None
    unit: str = ""
    quantity: str = ""
    unmarked_per_cent: bool = False
    image_depth: int | None = None

    def __post_init__(self) -> None:
        if self.samples_in not in (None, "rows", "columns"):
            raise ValueError(f'Samples are in "rows" or in "columns", not in {self.samples_in!r}.')
        if self.decimal not in (None, ".", ","):
            raise ValueError(f'The decimal mark is "." or ",", not {self.decimal!r}.')
        if self.separator in ("tab", "\\t"):
            object.__setattr__(self, "separator", "\t")
        if self.separator is not None and not re.fullmatch(r"[\t !#-/:-@^`|~]", self.separator):
            raise ValueError(f'The separator is one mark, or "tab", not {self.separator!r}.')
        if self.encoding is not None:
            try:
                "".encode(self.encoding)
            except LookupError:
                raise ValueError(f'There is no encoding "{self.encoding}".') from None
        if self.resize is not None and min(self.resize) < 1:
            raise ValueError(f"Images cannot be resized to {self.resize}.")
        if not 0 < self.max_gb < np.inf:
            raise ValueError(f"The limit on size must be a positive number, not {self.max_gb}.")

    def require_size(self, n_bytes: float, what: str) -> None:
        require_size(n_bytes, self.max_gb, what)

    def read_within_limit(
        self, file: IO[AnyStr], bytes_each: int, what: str, size: int | None = None
    ) -> AnyStr:
        """All of a file, if its bytes or characters will fit at so many bytes each.

        A known `size` saves setting aside the memory of the whole limit.
        """
        most = int(self.max_gb * 1e9 / bytes_each) + 1
        content = file.read(most if size is None else min(size, most))
        self.require_size(bytes_each * len(content), what)
        return content


@dataclass(frozen=True, eq=False)
class Block:
    """Some rows of a table.

    Attributes
    ----------
    numbers : ndarray of shape (n_rows, n_features)
        NaN where a cell holds no number.
    texts : list of ndarray of shape (n_rows,)
        The other columns that were asked for, as typed.
    places : ndarray of shape (n_rows,)
        Where each row stands in the file, counting from 1.
    typed : callable
        What a cell of `numbers` holds in the file, by row and column, for messages.
    weights : ndarray of shape (n_rows,) or None
    """

    numbers: Floats
    texts: list[Array]
    places: Array
    typed: Callable[[int, int], str]
    weights: Floats | None = None


BlockReader = Callable[[list[int], list[int]], Iterator[Block]]


@dataclass(frozen=True, eq=False)
class Table:
    """The columns of a file, and a way to read them.

    Attributes
    ----------
    names : list of str
        The header; without one, the columns' numbers from 1.
    kinds : list of str
        "side" marks a variable beside a matrix: a possible label, but never a feature.
    named : bool
        Whether the features' names come from the file.
    blocks : callable
        Takes the positions of the features and of the columns wanted as text; gives the rows.
    label : int or None
        The label column, if the format has one.
    samples_in_columns : bool
        Whether the file holds the transpose of this table.
    least_rows : int
        How many rows the file has at least, as far as is known before they are read.
    whole : callable or None
        Like `blocks`, but quicker: all rows at once, or None if it meets anything untidy.
    rereadable : bool
        Whether `blocks` reads from the disk, without ever holding all rows.
    shards : sequence of callable
        Like `blocks`, each for some of the rows. They can be sent to other machines.
    took : sequence of str
        The parts of the layout, in words that follow "Took".
    row_names : sequence of str
        For messages, if the rows come from files of their own.
    unit, quantity : str
        Those of the axis and of the values, if the file says.
    unmarked_per_cent : bool
        Whether the values are in per cent, although the file does not say so.
    conversions : sequence of str
        Notes on what was converted, which also explain any later refusal.
    image_depth : int or None
        The bits of the scale that images are on.
    first_cells : ndarray or None
        Those of the first rows of data, as typed, if they are at hand.
    """

    names: list[str]
    kinds: list[Kind]
    named: bool
    blocks: BlockReader
    label: int | None = None
    samples_in_columns: bool = False
    image_size: tuple[int, int] | None = None
    least_rows: int = 0
    whole: Callable[[list[int], list[int]], Block | None] | None = None
    rereadable: bool = False
    shards: Sequence[BlockReader] = ()
    notes: list[str] = field(default_factory=list)
    # The files of a folder that gave no row.
    skipped: list[str] = field(default_factory=list)
    took: Sequence[str] = ()
    row_names: Sequence[str] = ()
    unit: str = ""
    quantity: str = ""
    unmarked_per_cent: bool = False
    conversions: Sequence[str] = ()
    image_depth: int | None = None
    first_cells: Array | None = None

    def preview(self, columns: list[int]) -> list[Array]:
        """The first cells of some columns, as typed."""
        block = next(self.blocks([], columns), None) if columns else None
        if block is None:
            return [np.empty(0, dtype=object)] * len(columns)
        return block.texts


def as_texts(values: Array) -> Array:
    # Millions of rows then share the few strings of their labels.
    return np.array([sys.intern(str(as_text(value))) for value in values.tolist()], dtype=object)
