"""Sparse rows in the text format of svmlight and LIBSVM."""

import re
from collections.abc import Callable
from typing import IO, Any

import numpy as np

from ..text import listed
from ._matrix import matrix_table, require_matrix_size
from ._table import Options, Table

SVMLIGHT_LINE = re.compile(r"\s*[-+]?[\d.]+(\s+qid:\d+)?(\s+\d+:[-+\w.]+)+\s*(#.*)?\n?")

_LABEL = "label"
# The parser holds a line whole, and splits it into Python objects of 40 bytes for 4 characters.
_BYTES_A_CHARACTER = 10


def svmlight_table(open_bytes: Callable[[], IO[bytes]], options: Options) -> Table:
    """Columns are named by their indices, and one that the file never mentions is zero."""
    from sklearn.datasets import load_svmlight_file

    with open_bytes() as file:
        _require_size(file, options)
    with open_bytes() as file:
        X, y = load_svmlight_file(file, zero_based=True)
    first, stop = _index_range(X, options)
    require_matrix_size((X.shape[0], stop - first), options, in_memory=True)
    unseen = (X.indices < first) | (X.indices >= stop)
    X.resize(X.shape[0], max(X.shape[1], stop))
    table = matrix_table(X[:, first:stop], {_LABEL: y}, _LABEL)
    table.names[:-1] = map(str, range(first, stop))
    if unseen.any():
        indices = listed(np.unique(X.indices[unseen]).tolist())
        table.notes.append(
            f"Left out {unseen.sum():,} value(s) whose index is not in the model: {indices}."
        )
    if first == 0 and "1" in options.expected and "0" not in options.expected and options.width:
        table.notes.append("Took index 0 for the model's first column.")
    return table


def _require_size(file: IO[bytes], options: Options) -> None:
    """Count the values before the parser, which has no limit, takes them all into memory."""
    longest = int(min(options.max_gb * 1e9 / _BYTES_A_CHARACTER, 2**62)) + 1
    n_values = 0
    for count, line in enumerate(iter(lambda: file.readline(longest), b""), 1):
        if len(line) == longest:
            options.require_size(_BYTES_A_CHARACTER * longest, f"the start of line {count:,}")
        entries = line.partition(b"#")[0]
        n_values += entries.count(b":") or bool(entries.strip())
        if 8 * n_values > options.max_gb * 1e9:
            options.require_size(8 * n_values, f"its first {count:,} lines alone")


def _index_range(X: Any, options: Options) -> tuple[int, int]:
    """The first index that is a column, and the one after the last. A model fixes both."""
    from_zero = "0" in options.expected
    first = 0 if from_zero or (X.indices == 0).any() else 1
    if options.width is None:
        return first, X.shape[1]
    if first == 0 and not from_zero and _LABEL in options.expected and not options.features:
        # The training file had no index 0. It is a new one, unless all indices are one lower.
        first = 0 if X.shape[1] == options.width else 1
    stop = first + options.width
    # Where indices only stand in for the model's columns, too many are a sign of the wrong file.
    by_place = options.features or (first == 0 and not from_zero)
    return first, max(stop, X.shape[1]) if by_place else stop
