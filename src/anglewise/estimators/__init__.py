"""The scikit-learn estimators and transformers. They check their input, and call `fitting`."""

from ._arguments import check_arguments
from ._base import BaseSubspaceEstimator
from ._base_classifier import BaseSubspaceClassifier
from ._baseline_correction import BaselineCorrection
from ._classifiers import NearestSubspaceClassifier, SubspaceClassifier
from ._column_names import holes_of
from ._detector import SubspaceNoveltyDetector
from ._ensemble import SubspaceEnsembleClassifier
from ._inputs import checked_rows
from ._lrt import LRT
from ._preprocessing import BaseRowTransformer, LogTransform, StandardNormalVariate
from ._savitzky_golay import SavitzkyGolay
from ._scatter_correction import MultiplicativeScatterCorrection
from ._semi_supervised import SemiSupervisedSubspaceClassifier
from ._step_choices import with_holes
from ._trait import TRAIT

__all__ = [
    "LRT",
    "TRAIT",
    "BaselineCorrection",
    "LogTransform",
    "MultiplicativeScatterCorrection",
    "NearestSubspaceClassifier",
    "SavitzkyGolay",
    "SemiSupervisedSubspaceClassifier",
    "StandardNormalVariate",
    "SubspaceClassifier",
    "SubspaceEnsembleClassifier",
    "SubspaceNoveltyDetector",
]
