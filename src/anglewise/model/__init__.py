"""SubspaceModel, its whitener, the one scorer, and the distances of rows from its classes."""

from ._distances import Distances, FoldedDistances
from ._model import Seed, SubspaceModel
from ._parameters import checked_priors
from ._probes import probe_rows
from ._scorer import Decider, Folded, Scorer
from ._terms import Residuals, Terms, distance_terms, lead_terms
from ._threads import for_each_block, is_worth_threads, on_threads
