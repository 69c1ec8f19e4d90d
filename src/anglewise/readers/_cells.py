"""The cells of delimited text whose layout is known, through pandas."""

import re
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array, Floats
from ._decoding import BoundedText, OpenText
from ._dialect import Dialect
from ._grid import PREVIEW_ROWS
from ._layout import Layout
from ._numbers import MISSING
from ._table import Block, Options

# Filling new memory takes a third as long as parsing, and pandas parses on all cores.
_COPYING_THREADS = 2


@dataclass
class Cells:
    """`longest` is the most cells, empty or not, in any of the first rows.

    With `check_quotes`, the first quoted cell that has swallowed rows gets a warning.
    """

    open_text: OpenText
    dialect: Dialect
    layout: Layout
    longest: int
    options: Options
    check_quotes: bool

    def blocks(self, features: list[int], texts: list[int]) -> Iterator[Block]:
        size = max(2**21 // len(self.layout.kinds), 16) if features else PREVIEW_ROWS
        with self.open_text() as file:
            if file.read(1) != "\ufeff":
                file.seek(0)
            options = self._options(texts)
            text = BoundedText(file, self.options)
            chunks = pd.read_csv(text, low_memory=False, chunksize=size, **options)
            while (chunk := _next_chunk(chunks)) is not None:
                text.n_characters = 0
                block = self._block(chunk, features, texts)
                if len(block.places):
                    yield block

    def whole(self, path: Path, features: list[int], texts: list[int]) -> Block | None:
        """Given a path, pandas uses all cores. It cannot say where a bad cell is; `blocks` can."""
        options = self._options(texts)
        # Told any types, pandas takes a sixth longer. It mostly sees for itself what is text.
        if all(self.layout.kinds[column] == "text" for column in options["dtype"]):
            options["dtype"] = None
        untidy = pd.errors.ParserWarning, pd.errors.DtypeWarning
        try:
            with warnings.catch_warnings():
                for category in untidy:
                    warnings.simplefilter("error", category)
                frame = pd.read_csv(path, compression=None, **options)
        except (ValueError, *untidy):
            return None
        is_tidy = len(frame) and all(dtype.kind in "fiu" for dtype in frame.dtypes.iloc[features])
        as_typed = all(pd.api.types.is_string_dtype(frame[column]) for column in texts)
        if is_tidy and as_typed:
            return self._block(frame, features, texts)
        return None

    def _options(self, texts: list[int]) -> dict[str, Any]:
        kinds = self.layout.kinds
        # Trailing delimiters make spare columns. A row with a cell in one is too long.
        columns = range(max(len(kinds), self.longest) + 1)
        numeric = {k for k, kind in enumerate(kinds) if kind == "number"} - {*texts}
        types = {k: str for k in range(len(kinds)) if k not in numeric}
        return {
            "sep": r"\s+" if self.dialect.separator == " " else self.dialect.separator,
            "skipinitialspace": self.dialect.padded,
            "decimal": self.layout.number_format.decimal,
            "header": None,
            "names": columns,
            "index_col": False,
            "skiprows": self.layout.start,
            "dtype": types,
            "keep_default_na": False,
            "na_values": [""],
            "skip_blank_lines": False,
        }

    def _block(self, frame: pd.DataFrame, features: list[int], texts: list[int]) -> Block:
        width = len(self.layout.kinds)
        places = frame.index.to_numpy() + self.layout.start + 1
        long = _filled(frame.iloc[:, width:])
        if long.any():
            raise ValueError(f"row {places[long][0]} has more cells than the {width} columns.")
        chosen = frame.iloc[:, features]
        untidy = [k for k, dtype in chosen.dtypes.items() if dtype.kind not in "fiu"]
        if untidy:
            chosen = chosen.copy()
        for column in untidy:
            chosen[column] = self._numbers(frame[column])
        numbers = np.empty(chosen.shape, order="F")
        with ThreadPoolExecutor(_COPYING_THREADS) as pool:
            # Copying leaves the interpreter free to see to the text meanwhile.
            ends = np.linspace(0, len(features), _COPYING_THREADS + 1).astype(int)
            copying = [pool.submit(_copy, chosen, numbers, slice(*pair)) for pair in pairwise(ends)]
            columns = [_texts(frame[k]) for k in texts]
            self._check_quotes(frame, places)
            for part in copying:
                part.result()
        filled = np.asarray(~np.isnan(numbers[:, :1]).all(axis=1))
        if not filled.all():
            filled[~filled] = _filled(frame[~filled]) & ~self._are_comments(frame[~filled])
        rows = slice(None) if filled.all() else filled
        positions = np.flatnonzero(filled)
        typed = {column: frame[column].to_numpy() for column in untidy}

        def cell(row: int, position: int) -> str:
            cells = typed.get(features[position])
            value = numbers[positions[row], position] if cells is None else cells[positions[row]]
            return "" if pd.isna(value) else str(value)

        return Block(numbers[rows], [cells[rows] for cells in columns], places[rows], cell)

    def _are_comments(self, frame: pd.DataFrame) -> Array:
        """Which rows hold only a remark, such as "End of data", where a number would start them."""
        kinds = self.layout.kinds
        if len(kinds) == 1 or kinds[0] != "number":
            return np.zeros(len(frame), dtype=bool)
        is_remark = [not re.search(r"\d", str(cell)) for cell in _texts(frame[0])]
        is_gap = [bool(MISSING.fullmatch(str(cell).strip())) for cell in _texts(frame[0])]
        return np.array(is_remark) & ~np.array(is_gap) & ~_filled(frame.iloc[:, 1:])

    def _check_quotes(self, frame: pd.DataFrame, places: Array) -> None:
        if self.check_quotes:
            width = len(self.layout.kinds)
            self.check_quotes = not self.dialect.warn_of_joined_rows(_broken(frame, places), width)

    def _numbers(self, column: pd.Series) -> Floats:
        """The slow way, for a column in which pandas met something that is no plain number."""
        form = self.layout.number_format
        cells = pd.Series(_texts(column)).astype(str).str.strip()
        if form.grouped:
            plain = cells.str.replace(form.other_mark, "")
            cells = cells.mask(cells.str.fullmatch(form.with_thousands), plain)
        swap = {"−": "-"} | ({",": ".", ".": ","} if form.decimal == "," else {})
        return pd.to_numeric(cells.str.translate(str.maketrans(swap)), errors="coerce").to_numpy(
            float
        )


def _copy(frame: pd.DataFrame, target: Floats, columns: slice) -> None:
    for place, (_, column) in enumerate(frame.iloc[:, columns].items(), columns.start):
        target[:, place] = column.to_numpy()


def _next_chunk(chunks: Iterator[pd.DataFrame]) -> pd.DataFrame | None:
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            return next(chunks, None)
    except pd.errors.ParserError as error:
        match = re.search(r"EOF inside string starting at row (\d+)", str(error))
        if match:
            raise ValueError(
                f"row {int(match[1]) + 1} opens a quote that is never closed."
            ) from None
        raise
    except ValueError as error:
        # The refusals of `BoundedText` come through pandas, and are no sign of damage.
        raise (ValueError(*error.args) if type(error) is ValueError else error) from None


def _broken(frame: pd.DataFrame, places: Array) -> Iterator[tuple[int, str]]:
    """The cells that hold a line break, with their rows."""
    for column in [k for k, dtype in frame.dtypes.items() if dtype.kind == "O"]:
        cells = frame[column].astype(str)
        broken = cells.str.contains("\n", regex=False).to_numpy(bool)
        yield from zip(places[broken], cells[broken], strict=True)


def _texts(column: pd.Series) -> Array:
    codes, distinct = pd.factorize(column)
    return np.append(np.asarray(distinct, dtype=object), "")[codes]


def _filled(frame: pd.DataFrame) -> Array:
    """Which rows hold anything but spaces."""
    filled = frame.notna().to_numpy(copy=True)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "fiu":
            filled[:, position] = [
                bool(str(cell).strip()) for cell in _texts(frame.iloc[:, position])
            ]
    return filled.any(axis=1)
