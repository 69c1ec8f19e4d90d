"""Data files, as people keep them. Each format is an adapter that gives a `Table`."""

from ._archive import read_arrays
from ._dataset import Dataset, read
from ._digests import Digest, Digests
from ._errors import FileError, blamed_on
from ._folders import files_in, natural_order
from ._gathering import Contents, gap_notes, gather
from ._label_file import first_rows, rows_of
from ._labels import tidy_labels, typed_labels
from ._names import key
from ._own_files import (
    CLUSTER_CELL,
    CLUSTER_HEADINGS,
    SHEET_CHECK,
    SHEET_FILE,
    SHEET_LABEL,
    SHEET_ROW,
    is_own_output,
)
from ._request import Request
from ._row_sheet import row_checks
from ._source import DataFile
from ._table import Block, Options

__all__ = ["Dataset", "read"]
