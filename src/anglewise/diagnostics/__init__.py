"""The audit and the label plan: an estimator and data in, a result record out."""

from ._audit import audit
from ._plan import plan_labels

__all__ = ["audit", "plan_labels"]
