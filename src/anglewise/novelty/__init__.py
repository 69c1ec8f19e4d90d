"""The one score of how unusual a row is, and the rates and tests that follow from held-out rows."""

from ._calibration import Ranking, least_gross, outlier_limit, samples_needed, votes_of
from ._held_out import MOST_HELD_OUT_ROWS, HeldOut, combined
from ._novelty import (
    BENEFIT_OF_DOUBT,
    CLASS_MODEL_WEIGHT,
    DISTANCE_FLOOR,
    FEATURES_OF_A_BLANK,
    SCORED_CELLS,
    SHORTLIST,
    DistanceScaler,
    Judged,
    ModelShape,
    Novelty,
    NoveltyView,
    blank_limits,
    combined_scores,
    held_out_view,
    row_std,
)
from ._sequential import RUN_LEVEL, ChangedSpan, History, SequentialTest
from ._sets import class_sets, surprise_limits
from ._shift import ALARM_LEVEL, WeightedScores, excess_p_value, rejections_chance, shift_p_value
