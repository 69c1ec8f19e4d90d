"""Plots. Each takes matplotlib axes, or makes a figure, and returns the axes."""

from ._acceptance import acceptance, coomans
from ._choices import draw_choice
from ._clusters import draw_cluster_map, draw_typical_rows
from ._control import control_chart
from ._features import (
    USUAL_BAND,
    draw_band,
    draw_bars,
    draw_curve,
    draw_image,
    draw_signed_curve,
    panels,
)
from ._inside import (
    draw_class_means,
    draw_importance,
    draw_loadings,
    draw_scores,
    importance,
    loadings,
    scores,
)
from ._learning import learning_curve
from ._maps import angle_map, draw_angles, draw_confusions
from ._models import decision_regions, error_against_noise
from ._rejection import draw_held_out, draw_rejection_curve
from ._style import COLOURS, name_key, tick_names

__all__ = [
    "acceptance",
    "angle_map",
    "control_chart",
    "coomans",
    "decision_regions",
    "error_against_noise",
    "importance",
    "learning_curve",
    "loadings",
    "scores",
]
