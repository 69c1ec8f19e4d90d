"""The scikit-learn estimators, and the cross-validation behind their automatic choices."""

from ._classifiers import NearestSubspaceClassifier, SubspaceClassifier
from ._detector import SubspaceNoveltyDetector
from ._semi_supervised import SemiSupervisedSubspaceClassifier
from .transforms._lrt import LRT
from .transforms._preprocessing import SavitzkyGolay, StandardNormalVariate
from .transforms._trait import TRAIT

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
