"""From rows without labels to clusters. `_route.py` has the whole route."""

from ._graphs import map_of
from ._route import cluster_rows, placed
