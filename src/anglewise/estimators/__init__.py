"""The scikit-learn estimators, and the cross-validation behind their automatic choices."""

from ._classifiers import NearestSubspaceClassifier, SubspaceClassifier
from ._detector import SubspaceNoveltyDetector
from ._preprocessing import SavitzkyGolay, StandardNormalVariate

__all__ = [
    "NearestSubspaceClassifier",
    "SavitzkyGolay",
    "StandardNormalVariate",
    "SubspaceClassifier",
    "SubspaceNoveltyDetector",
]
