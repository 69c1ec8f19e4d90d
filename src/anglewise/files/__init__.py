"""Data readers, the model file, and export to ONNX."""

from ._atomic import locked, replacing
from ._columns import columns_of, remember_columns
from ._csv import csv_lines
from ._model_file import load, save
from ._protection import require_replaceable
from .readers import (
    SHEET_CHECK,
    SHEET_FILE,
    SHEET_LABEL,
    SHEET_ROW,
    Contents,
    DataFile,
    Digest,
    Digests,
    Options,
    Request,
    gap_notes,
    gather,
    read,
    row_checks,
    tidy_labels,
    typed_labels,
)
from .serving import export_onnx

__all__ = ["export_onnx", "load", "read", "save"]
