"""Screen, explain, audit, plan, suggest and adapt: an estimator and data in, a result out."""

from ._adapt import adapt
from ._adaptation import Adaptation
from ._audit import audit, audit_field
from ._audit_record import Audit, ClassFinding
from ._baseline import has_honest_baseline
from ._changed_columns import ColumnChanges
from ._class_model import UNNAMED_CLASS, LabelFinding, own_codes
from ._curvature import curvature
from ._departures import UNUSUAL_DEVIATIONS
from ._description import Description, describe
from ._drift import Drift
from ._explain import RowExplanations, explain, rows_in_doubt
from ._field import Field
from ._group_predictions import GroupPredictor
from ._listed_rows import ListedRows
from ._method import Fitted, MemberSummary, Method, method_of
from ._naming import Naming
from ._observed import TOLERATED_RISE, Rate, chance_accuracy, is_like_guessing
from ._pipelines import (
    best_of_search,
    classifier_of,
    fills_gaps,
    final_step,
    fit_of,
    input_rows,
    model_rows,
)
from ._plan import HORIZON, plan_labels
from ._plan_record import ClassNeed, Plan
from ._predictions import Predictor
from ._risk import Explanation
from ._suggest import candidates, suggest, worth_labelling
from ._validation import Validation, validation_of
from .screening import Screening, screen, screen_blocks

__all__ = ["adapt", "audit", "explain", "plan_labels", "screen", "suggest"]
