"""From files and options to results: all that a command does between parsing and printing."""

from ._adapting import adapt_to_file, sheet_to_label
from ._checking import audit_file, plan_from_file, screen_file
from ._clustering import cluster_file, cluster_sheet
from ._deciding import monitor_file, verdict_lines, verify_file
from ._demo import demo_steps
from ._explaining import explain_file
from ._predicting import prediction_lines
from ._reading import open_model
from ._training import (
    curvature_advice,
    model_report,
    model_to_save,
    new_model,
    turn_to_write,
    updated_model,
    validation_report,
)
