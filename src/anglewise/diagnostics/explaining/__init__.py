"""Why did a row get its class, or why was it rejected? Start with `_explain.py`."""

from ._explain import explain, rows_in_doubt
from ._record import RowExplanations
