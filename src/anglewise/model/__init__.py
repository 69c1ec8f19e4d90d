"""SubspaceModel, its whitener, and the one scorer."""

from ._model import Seed, SubspaceModel
from ._parameters import checked_priors
from ._scorer import Decider, Distances, Folded, Scorer
from ._terms import Residuals, Terms, distance_terms, lead_terms
