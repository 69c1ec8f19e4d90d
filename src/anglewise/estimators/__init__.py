"""The scikit-learn estimators, and the cross-validation behind their automatic choices."""

from ._classifiers import NearestSubspaceClassifier, SubspaceClassifier

__all__ = ["NearestSubspaceClassifier", "SubspaceClassifier"]
