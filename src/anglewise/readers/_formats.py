"""From a path to the adapter for its format."""

import io
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from . import _parquet, _workbook
from ._decoding import BYTES_A_CHARACTER, HEAD, OpenBytes, OpenText, decoded, first_lines, opener
from ._folders import files_in
from ._images import IMAGE_SUFFIXES, images_table
from ._matlab import matlab_variables
from ._svmlight import SVMLIGHT_LINE, svmlight_table
from ._table import Options, Table
from ._text import as_csv, grid_table, text_table
from ._variables import numpy_variables, variables_table
from .spectra import (
    ExportFinder,
    export_table,
    folder_table,
    holds_one_sample,
    instrument_table,
    may_hold_spectra,
    with_measures,
)

VARIABLES = {".npy": numpy_variables, ".npz": numpy_variables, ".mat": matlab_variables}

_ARFF_LINE = re.compile(r"\s*@(relation|attribute)\s", re.IGNORECASE)


def open_table(path: Path, options: Options) -> Table:
    suffix = path.suffix.lower()
    if path.is_dir():
        return _folder_table(path, options)
    open_bytes = opener(path, options)
    if suffix in IMAGE_SUFFIXES:
        return images_table(path.parent, [Path(path.name)], options)
    if suffix in VARIABLES:
        return variables_table(VARIABLES[suffix](path, options), options)
    if suffix in _parquet.SUFFIXES:
        return _parquet.parquet_table(path, options)
    if suffix in _workbook.SUFFIXES:
        rows = _workbook.workbook_grid(path, options)
        open_text: OpenText = partial(io.StringIO, as_csv(rows), newline=None)
        options = replace(options, separator=",")
        return _export_or_table(path, open_text, options, partial(grid_table, rows, options))
    table = instrument_table(path, open_bytes, options)
    if table is not None:
        return table
    open_text, encoding = decoded(open_bytes, options)
    # Numbers are ASCII, so it does no harm if a letter in an export's settings cannot be decoded.
    return _export_or_table(
        path,
        lambda: io.TextIOWrapper(open_bytes(), encoding, "replace"),
        options,
        partial(_text_table, path, open_bytes, open_text, encoding, options),
    )


def _export_or_table(
    path: Path, open_text: OpenText, options: Options, read_table: Callable[[], Table]
) -> Table:
    """An instrument's export of one sample goes the way that it would go in a folder."""
    with open_text() as file:
        head = file.read(HEAD).removeprefix("\ufeff")
    whole_lines = head if len(head) < HEAD - 1 else head.rpartition("\n")[0]
    finder = ExportFinder(options)
    try:
        export = finder.main_block(whole_lines, path.suffix)
    except ValueError:
        export = None  # Reading it as a table names what is wrong.
    if export is not None and holds_one_sample(export, options):
        with open_text() as file:
            text = options.read_within_limit(file, BYTES_A_CHARACTER, "the file")
        return export_table(text.removeprefix("\ufeff"), path, options)
    table = read_table()
    # A table of many spectra keeps its ids and labels, and takes only their unit and quantity.
    with suppress(ValueError):
        if not table.samples_in_columns:
            return with_measures(table, finder.series(whole_lines), options)
        if export is not None:
            return with_measures(table, list(export.spectra(each_is_a_sample=True)), options)
    return table


def _folder_table(folder: Path, options: Options) -> Table:
    """The kind of file that the folder has most of."""
    files = files_in(folder)
    suffixes = [file.suffix.lower() for file in files]
    n_parts = sum(suffix in _parquet.SUFFIXES for suffix in suffixes)
    n_images = sum(suffix in IMAGE_SUFFIXES for suffix in suffixes)
    # OPUS numbers its files in the place of a suffix, and Parquet's side files start with "_".
    others = [file for file in files if may_hold_spectra(file) and not file.name.startswith("_")]
    kinds = Counter(re.sub(r"\d+", "0", file.suffix.lower()) for file in others)
    # Images often have files of several kinds beside them, and a Parquet part a few.
    if max(kinds.values(), default=0) > max(2 * n_images, 5 * n_parts):
        return folder_table(folder, files, options)
    if n_parts > n_images:
        return _parquet.parquet_table(folder, options)
    return images_table(folder, files, options)


def _text_table(
    path: Path, open_bytes: OpenBytes, open_text: OpenText, encoding: str, options: Options
) -> Table:
    lines = first_lines(open_text)
    data = [line for line in lines if line.strip() and line[0] != "#"][:20]
    if 2 * sum(bool(SVMLIGHT_LINE.fullmatch(line)) for line in data) > len(data):
        return svmlight_table(open_bytes, options)
    if sum(bool(_ARFF_LINE.match(line)) for line in lines) > 1:
        raise ValueError(
            "it is in Weka's format ARFF, which anglewise does not read. Export it as CSV."
        )
    with open_bytes() as stream:
        plain = path.is_file() and isinstance(stream, io.BufferedReader)
    table = text_table(open_text, lines, options, path, plain and encoding.startswith("utf-8"))
    if encoding == "cp1252" and options.encoding is None:
        table.notes.append("Read the text as Windows-1252. For another code page, use --encoding.")
    return table
