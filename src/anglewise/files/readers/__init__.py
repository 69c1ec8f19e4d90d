"""Data files, as people keep them. Each format is an adapter that gives a `Table`."""

from ._archive import read_arrays
from ._axis import axis_in
from ._dataset import Dataset, read
from ._digests import Digest, Digests
from ._errors import FileError, blamed_on
from ._gathering import Contents, gap_notes, gather
from ._labels import tidy_labels, typed_labels
from ._request import Request
from ._row_sheet import SHEET_CHECK, SHEET_LABEL, SHEET_ROW, row_checks
from ._source import DataFile
from ._table import Options, as_text

__all__ = ["Dataset", "read"]
