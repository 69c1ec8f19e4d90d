"""Sparse rows in the text format of svmlight and LIBSVM."""

import re
from collections.abc import Callable
from typing import IO

from ._table import Options, Table
from ._variables import matrix_table

SVMLIGHT_LINE = re.compile(r"\s*[-+]?[\d.]+(\s+qid:\d+)?(\s+\d+:[-+\w.]+)+\s*(#.*)?\n?")


def svmlight_table(open_bytes: Callable[[], IO[bytes]], options: Options) -> Table:
    from sklearn.datasets import load_svmlight_file

    with open_bytes() as file:
        X, y = load_svmlight_file(file, zero_based=True)
    options.require_size(100 * X.shape[1], "its columns")
    # Columns are named by their indices, and one that a file never mentions is zero.
    first = 0 if "0" in options.expected or (X.indices == 0).any() else 1
    X.resize(X.shape[0], max(X.shape[1], first + (options.width or 0)))
    table = matrix_table(X[:, first:], {"label": y}, "label")
    table.names[:-1] = map(str, range(first, X.shape[1]))
    return table
