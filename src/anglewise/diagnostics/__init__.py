"""Screen, verify, audit, monitor and the like: an estimator and data in, a result out."""

from ._adaptation import Adaptation
from ._adapting import adapt, adapt_model
from ._curvature import curvature
from ._description import describe, model_document
from ._inside import inside_sections
from ._predictions import GROUP_COLUMNS, GroupPredictor, Predictions, Predictor
from ._rates import Rate
from ._suggest import candidate_rows, most_typical_rows, require_classifier, suggest
from ._validation import validation_document, validation_of
from .auditing import Audit, Field, Gate, audit, audit_field
from .clustering import Clusters, clusters_of, clusters_of_strangers
from .explaining import RowExplanations, explain, rows_in_doubt
from .monitoring import Monitoring, batches_in_order, monitor, monitor_field, require_limits
from .planning import Plan, plan_labels
from .screening import Screening, screen, screen_blocks
from .verifying import Verification, claimed_codes, verify, verify_blocks

__all__ = ["adapt", "audit", "explain", "monitor", "plan_labels", "screen", "suggest", "verify"]
