"""The audit and the label plan: an estimator and data in, a result record out."""

from ._audit import Audit, audit

__all__ = ["Audit", "audit"]
