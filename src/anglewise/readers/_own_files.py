"""Knowing by their first bytes the files that anglewise's commands write."""

import re

# The headings of the sheet that `suggest` writes. The check is one of a row's values.
SHEET_ROW = "file_row"
SHEET_CHECK = "check"
SHEET_LABEL = "label"
# In a sheet, this column has the name of each sample's file.
SHEET_FILE = "from"
# The sheet that `cluster` writes has these before its labels. Only that of strangers has a kind.
SHEET_CLUSTER = "cluster"
SHEET_SURE = "sure"
CLUSTER_HEADINGS = (SHEET_CLUSTER, "probability", SHEET_SURE, "kind")
# What it writes under those. Anything else there has been typed.
CLUSTER_CELL = re.compile(r"[-+0-9.,e]*|yes|no|(new or )?moved|new|scattered|false alarms|outlier")

_OWN_START = re.compile(
    rb"""
    (?:[^\n]*,)? predicted,                 # predictions and verdicts
    | file_row,                               # a sheet
    | <!doctype\ html>                        # a page
    | PK\x03\x04 (?s:.{26}) header\.npy       # a model
    | \x08 (?s:.) \x12\x09 anglewise          # an ONNX graph
    """,
    re.VERBOSE | re.IGNORECASE,
)


def is_own_output(start: bytes) -> bool:
    return _OWN_START.match(start) is not None
