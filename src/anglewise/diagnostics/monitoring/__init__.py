"""Has anything changed over the batches so far? Start with `_monitor.py`."""

from ._batches import batches_in_order
from ._monitor import monitor, monitor_field, require_limits
from ._record import Monitoring
