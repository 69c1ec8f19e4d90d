"""SubspaceModel, its whitener, and the one scorer."""

from ._labels import (
    class_codes,
    class_members,
    count_confusions,
    matched_codes,
    union_of,
)
from ._model import Seed, SubspaceModel
from ._nearest import nearest_subspace_limit
from ._parameters import checked_priors
from ._scorer import Distances, Scorer
from ._whitener import Whitener
