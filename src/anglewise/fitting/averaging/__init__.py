"""Ensembles: the route for many candidates, of which a few are kept and averaged."""

from ._adapt import adapt_ensemble
from ._features import FEATURE_STEPS
from ._route import fit_ensemble
