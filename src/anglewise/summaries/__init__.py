"""Summaries of classes that merge, and the subspaces and whiteners that they give."""

from ._components import Components
from ._pooled import EXACT_POOLED_WIDTH, VARIANCE_FLOOR, PooledScatter, PooledSpectrum
from ._sketch import leading_eigenpairs, sketch
from ._summary import ClassSummary, Sketching, Summary, gaps_between
from ._whitener import Whitener
