"""Plots. Each takes matplotlib axes, or makes a figure, and returns the axes."""

from ._acceptance import acceptance, coomans
from ._learning import learning_curve
from ._maps import angle_map
from ._models import decision_regions, error_against_noise

__all__ = [
    "acceptance",
    "angle_map",
    "coomans",
    "decision_regions",
    "error_against_noise",
    "learning_curve",
]
