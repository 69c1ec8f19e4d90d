"""From a fit and rows of the field to a fit for that field. Start with `_adapt.py`."""

from ._adapt import Adapted, Decision, adapt_fit, decided_for
from ._alignment import KINDS, Alignment
from ._field_shape import WILD_DISTANCE, field_map, tame_rows
from ._pool import Pool, sampled_rows
