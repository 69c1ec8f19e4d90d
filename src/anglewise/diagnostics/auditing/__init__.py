"""Will the model hold in the field? Start with `_audit.py`."""

from ._audit import audit, audit_field
from ._changed_columns import ChangedColumns, changed_columns
from ._column_report import changed_columns_section, column_findings
from ._drift import Drift, find_drift
from ._field import Field
from ._new_rows import Seen, find_seen
from ._record import Audit, Gate
