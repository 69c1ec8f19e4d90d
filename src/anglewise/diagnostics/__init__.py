"""The audit and the label plan: an estimator and data in, a result record out."""

from ._audit import Audit, ClassFinding, audit, audit_field
from ._class_model import UNNAMED_CLASS, LabelFinding, own_codes
from ._description import Description, describe
from ._drift import ALARM_LEVEL, STRANGER_RATE, Drift
from ._field import Field
from ._method import Method, method_of
from ._observed import TOLERATED_RISE, Rate, chance_accuracy
from ._pipelines import fills_gaps, final_step, fit_of, input_rows, model_rows
from ._plan import HORIZON, ClassNeed, Plan, plan_labels
from ._predictions import Predictor
from ._risk import Explanation

__all__ = ["audit", "plan_labels"]
