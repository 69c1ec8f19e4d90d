"""The cells of delimited text whose layout is known, through pandas."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from ..._arrays import Array, Floats
from ._layout import Layout
from ._table import Block

_PREVIEW_ROWS = 200


@dataclass(frozen=True)
class Cells:
    """`longest` is the most cells, empty or not, in any of the first rows."""

    open_text: Callable[[], IO[str]]
    delimiter: str
    padded: bool
    layout: Layout
    longest: int

    def blocks(self, features: list[int], texts: list[int]) -> Iterator[Block]:
        size = max(2**21 // len(self.layout.kinds), 16) if features else _PREVIEW_ROWS
        with self.open_text() as file:
            if file.read(1) != "\ufeff":
                file.seek(0)
            options = self._options(texts, None)
            chunks = pd.read_csv(file, low_memory=False, chunksize=size, **options)
            while True:
                with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
                    chunk = next(chunks, None)
                if chunk is None:
                    return
                if len((block := self._block(chunk, features, texts)).places):
                    yield block

    def whole(self, path: Path, features: list[int], texts: list[int]) -> Block | None:
        """Given a path, pandas uses all cores. It cannot say where a bad cell is; `blocks` can."""
        options = self._options(texts, np.float64)
        try:
            with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
                frame = pd.read_csv(path, compression=None, **options)
        except (ValueError, pd.errors.ParserWarning):
            return None
        return self._block(frame, features, texts) if len(frame) else None

    def _options(self, texts: list[int], number_type: Any) -> dict[str, Any]:
        kinds = self.layout.kinds
        # Trailing delimiters make spare columns. A row with a cell in one is too long.
        columns = range(max(len(kinds), self.longest) + 1)
        numeric = {k for k, kind in enumerate(kinds) if kind == "number"} - {*texts}
        types = {k: object for k in range(len(kinds)) if k not in numeric}
        return {
            "sep": r"\s+" if self.delimiter == " " else self.delimiter,
            "skipinitialspace": self.padded,
            "decimal": self.layout.decimal,
            "header": None,
            "names": columns,
            "index_col": False,
            "skiprows": self.layout.start,
            "dtype": types if number_type is None else dict.fromkeys(columns, number_type) | types,
            "keep_default_na": False,
            "na_values": [""],
            "skip_blank_lines": False,
        }

    def _block(self, frame: pd.DataFrame, features: list[int], texts: list[int]) -> Block:
        width, places = len(self.layout.kinds), frame.index.to_numpy() + self.layout.start + 1
        if (long := _filled(frame.iloc[:, width:])).any():
            raise ValueError(f"row {places[long][0]} has more cells than the {width} columns.")
        chosen = frame.iloc[:, features]
        untidy = [k for k, dtype in chosen.dtypes.items() if dtype.kind not in "fiu"]
        chosen = chosen.copy() if untidy else chosen
        for column in untidy:
            chosen[column] = self._numbers(frame[column])
        numbers = chosen.to_numpy(np.float64)
        filled = ~np.isnan(numbers[:, :1]).all(axis=1)
        if not filled.all():
            filled[~filled] = _filled(frame[~filled])
        rows = slice(None) if filled.all() else filled
        positions = np.flatnonzero(filled)
        typed = {column: frame[column] for column in untidy}

        def cell(row: int, position: int) -> str:
            cells = typed.get(features[position])
            value = (
                numbers[positions[row], position] if cells is None else cells.iloc[positions[row]]
            )
            return "" if pd.isna(value) else str(value)

        return Block(numbers[rows], [_texts(frame[k])[rows] for k in texts], places[rows], cell)

    def _numbers(self, column: pd.Series) -> Floats:
        """The slow way, for a column in which pandas met something that is no plain number."""
        swap = {"−": "-"} | ({",": ".", ".": ","} if self.layout.decimal == "," else {})
        cells = pd.Series(_texts(column)).astype(str).str.strip().str.translate(str.maketrans(swap))
        return pd.to_numeric(cells, errors="coerce").to_numpy(float)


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
