"""Plots. Each takes matplotlib axes, or makes a figure, and returns the axes."""

from ._acceptance import acceptance, coomans, draw_acceptance
from ._features import (
    USUAL_BAND,
    draw_band,
    draw_bars,
    draw_curve,
    draw_image,
    draw_signed_curve,
    panels,
)
from ._learning import learning_curve
from ._maps import angle_map, draw_angles, draw_confusions
from ._models import decision_regions, error_against_noise
from ._style import COLOURS, name_key, tick_names

__all__ = [
    "acceptance",
    "angle_map",
    "coomans",
    "decision_regions",
    "error_against_noise",
    "learning_curve",
]
