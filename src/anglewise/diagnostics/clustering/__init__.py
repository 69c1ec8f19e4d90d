"""What kinds of sample there are: among all rows, or among those that fit no class."""

from ._clusters import clusters_of, clusters_of_strangers
from ._record import Clusters
