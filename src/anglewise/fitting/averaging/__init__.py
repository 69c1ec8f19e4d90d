"""Ensembles: the route for many candidates, of which a few are kept and averaged."""

from ._features import GaussianFeatures, Scaling, SoftClipping, SquareRoots, UnitRows
from ._reweighting import adapted_ensemble
from ._route import fit_ensemble
