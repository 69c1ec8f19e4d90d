"""From a fit and rows of the field to a fit for that field. Start with `_adapt.py`."""

from ._adapt import Adapted, adapt_fit, sampled_rows
from ._field_shape import field_map, tame_rows
