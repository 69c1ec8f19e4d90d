"""The scikit-learn estimators, and the cross-validation behind their automatic choices."""

from ._classifiers import NearestSubspaceClassifier, SubspaceClassifier
from ._detector import SubspaceNoveltyDetector
from ._lrt import LRT
from ._preprocessing import SavitzkyGolay, StandardNormalVariate
from ._semi_supervised import SemiSupervisedSubspaceClassifier
from ._trait import TRAIT

__all__ = [
    "LRT",
    "TRAIT",
    "NearestSubspaceClassifier",
    "SavitzkyGolay",
    "SemiSupervisedSubspaceClassifier",
    "StandardNormalVariate",
    "SubspaceClassifier",
    "SubspaceNoveltyDetector",
]
