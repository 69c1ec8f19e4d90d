"""From a fit and rows of the field to a fit for that field. Start with `_route.py`."""

from ._alignment import ALIGNMENT_KINDS, Alignment
from ._learning import Decision
from ._pool import WILD_DISTANCE, Pool, field_map, inlier_rows, sampled_rows
from ._route import Adapted, adapt_fit, adapted_single_model
