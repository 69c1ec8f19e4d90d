"""From a path to the adapter for its format."""

import gzip
import io
import re
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from ..._arrays import Array
from . import _parquet, _workbook
from ._folders import files_in
from ._images import IMAGE_SUFFIXES, images_table
from ._layout import Rows
from ._matlab import matlab_variables
from ._svmlight import SVMLIGHT_LINE, svmlight_table
from ._table import Options, Table, as_texts
from ._text import decoded, first_lines, grid_table, text_grid, text_table
from ._variables import (
    label_vector,
    numpy_variables,
    variables_table,
)

_VARIABLES = {".npy": numpy_variables, ".npz": numpy_variables, ".mat": matlab_variables}


def open_table(path: Path, options: Options) -> Table:
    suffix = path.suffix.lower()
    if path.is_dir():
        files = files_in(path)
        n_parts = sum(file.suffix.lower() in _parquet.SUFFIXES for file in files)
        if n_parts >= max(sum(file.suffix.lower() in IMAGE_SUFFIXES for file in files), 1):
            return _parquet.parquet_table(path, options)
        return images_table(path, files, options)
    open_bytes = _opener(path, options)
    if suffix in IMAGE_SUFFIXES:
        return images_table(path.parent, [Path(path.name)], options)
    if suffix in _VARIABLES:
        return variables_table(_VARIABLES[suffix](path, options), options)
    if suffix in _parquet.SUFFIXES:
        return _parquet.parquet_table(path, options)
    if suffix in _workbook.SUFFIXES:
        return grid_table(_workbook.workbook_grid(path, options), options)
    open_text, encoding = decoded(open_bytes, options)
    lines = [line for line in first_lines(open_text) if line.strip() and line[0] != "#"]
    if 2 * sum(bool(SVMLIGHT_LINE.fullmatch(line)) for line in lines[:20]) > len(lines[:20]):
        return svmlight_table(open_bytes, options)
    # A cell takes at least 2 bytes of the file, and 8 of memory.
    small = path.is_file() and 4 * path.stat().st_size <= options.max_gb * 1e9
    with open_bytes() as stream:
        plain = isinstance(stream, io.BufferedReader) and encoding == "utf_8_sig"
        # pandas miscounts the rows that it skips if lines end in a bare carriage return.
        plain &= not re.search(rb"\r[^\n]", stream.read(2**20))
    table = text_table(open_text, options, path if small and plain else None)
    if encoding == "cp1252" and options.encoding is None:
        table.notes.append("Read the text as Windows-1252. For another code page, use --encoding.")
    if path.is_file() and not table.samples_in_columns:
        # Half the rows that the size suggests, since a character may take two bytes.
        least_rows = path.stat().st_size // (2 * max(map(len, lines)) + 4)
        return replace(table, least_rows=least_rows, rereadable=True)
    return table


def open_labels(path: Path, n_rows: int, options: Options) -> Array:
    """The labels in a file of their own: one vector, or one row or column of cells."""
    suffix, open_bytes = path.suffix.lower(), _opener(path, options)
    if suffix in _VARIABLES:
        vectors = [label_vector(v, n_rows) for v in _VARIABLES[suffix](path, options).values()]
        found = [vector for vector in vectors if vector is not None]
        if len(found) != 1:
            raise ValueError(f"it must hold one vector of {n_rows:,} labels, not {len(found)}.")
        return as_texts(found[0])
    if suffix in _workbook.SUFFIXES:
        rows: Rows = _workbook.workbook_grid(path, options)
    else:
        open_text = decoded(open_bytes, options)[0]
        one_line = sum(bool(line.strip()) for line in first_lines(open_text)) == 1
        rows = text_grid(open_text, options, delimiter=None if one_line else ",")
    cells = [filled for row in rows if (filled := [cell for cell in row if cell.strip()])]
    if len(cells) > 1 and max(map(len, cells)) > 1:
        raise ValueError("it must hold one label a line, and nothing else.")
    labels = [cell for row in cells for cell in row]
    has_header = len(labels) == n_rows + 1 and labels[0] not in labels[1:]
    if len(labels) != n_rows + has_header:
        raise ValueError(f"it holds {len(labels):,} labels, but the data have {n_rows:,} rows.")
    return np.array(labels[has_header:], dtype=object)


def _opener(path: Path, options: Options) -> Callable[[], IO[bytes]]:
    """A way to open the bytes again and again, also if they come from a pipe or are gzipped."""
    raw: Callable[[], Any] = partial(Path.open, path, "rb")
    if str(path) == "-" or path.is_fifo():
        with sys.stdin.buffer if str(path) == "-" else raw() as stream:
            content = io.BytesIO()
            while piece := stream.read(2**24):
                options.require_size(content.tell() + content.write(piece), "the input")
        raw = partial(io.BytesIO, content.getvalue())
    with raw() as file:
        start = file.read(2)
    if not start:
        raise ValueError("it is empty.")
    if start != b"\x1f\x8b":
        return raw
    return lambda: gzip.open(path if path.is_file() else raw())  # type: ignore[return-value]
