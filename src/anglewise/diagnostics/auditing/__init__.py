"""Will the model hold in the field? Start with `_audit.py`."""

from ._audit import audit, audit_field
from ._field import Field
from ._record import Audit, Gate
