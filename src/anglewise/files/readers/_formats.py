"""From a path to the adapter for its format."""

import io
import re
from pathlib import Path

from . import _parquet, _workbook
from ._decoding import OpenBytes, decoded, first_lines, opener
from ._folders import files_in
from ._images import IMAGE_SUFFIXES, images_table
from ._matlab import matlab_variables
from ._svmlight import SVMLIGHT_LINE, svmlight_table
from ._table import Options, Table
from ._text import grid_table, text_table
from ._variables import numpy_variables, variables_table
from .spectra import folder_table, instrument_table, may_hold_spectra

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
        return grid_table(_workbook.workbook_grid(path, options), options, path.name)
    return instrument_table(path, open_bytes, options) or _text_table(path, open_bytes, options)


def _folder_table(folder: Path, options: Options) -> Table:
    """The kind of file that the folder has most of."""
    files = files_in(folder)
    suffixes = [file.suffix.lower() for file in files]
    n_parts = sum(suffix in _parquet.SUFFIXES for suffix in suffixes)
    n_images = sum(suffix in IMAGE_SUFFIXES for suffix in suffixes)
    # Images often have a text file each beside them, and a Parquet part a few.
    if sum(map(may_hold_spectra, files)) > max(2 * n_images, 5 * n_parts):
        return folder_table(folder, files, options)
    if n_parts > n_images:
        return _parquet.parquet_table(folder, options)
    return images_table(folder, files, options)


def _text_table(path: Path, open_bytes: OpenBytes, options: Options) -> Table:
    open_text, encoding = decoded(open_bytes, options)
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
