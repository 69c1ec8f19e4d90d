"""Ensembles: the route for many candidates, of which a few are kept and averaged."""

from ._adapt import decided_by_ensemble
from ._features import FEATURE_STEPS, GaussianFeatures, Scaling, SoftClipping, SquareRoots, UnitRows
from ._route import fit_ensemble
