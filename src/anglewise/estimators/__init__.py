"""The scikit-learn estimators and transformers. They check their input, and call `fitting`."""

from ._base import (
    BaseSubspaceEstimator,
    classes_to_forget,
    columns_of,
    fills_gaps,
    final_step,
    fit_of,
    fit_to_source,
    forget_classes,
    mark_labels_from_clusters,
    remember_columns,
    search_of,
    set_fit,
)
from ._base_classifier import BaseSubspaceClassifier
from ._classifiers import NearestSubspaceClassifier, SubspaceClassifier
from ._clustering import SURE, SubspaceClustering
from ._column_names import holes_of
from ._detector import SubspaceNoveltyDetector
from ._ensemble import SubspaceEnsembleClassifier
from ._filters import BaselineCorrection, SavitzkyGolay
from ._fitted_model import UNNAMED_CLASS, FittedModel, ignores_labels
from ._importance import UntraceableStep, importances, in_user_columns
from ._imputer import SubspaceImputer
from ._inputs import check_arguments, checked_rows
from ._lrt import LRT
from ._narrowing import narrowed
from ._preprocessing import (
    BaseRowTransformer,
    LogTransform,
    MultiplicativeScatterCorrection,
    StandardNormalVariate,
)
from ._projection import (
    held_out_scores,
    principal_loadings,
    score_loadings,
    scores_of,
    sensitivity_by_rank,
)
from ._selector import FeatureSelector
from ._semi_supervised import SemiSupervisedSubspaceClassifier
from ._step_choices import with_holes
from ._trait import TRAIT

__all__ = [
    "LRT",
    "TRAIT",
    "BaselineCorrection",
    "FeatureSelector",
    "LogTransform",
    "MultiplicativeScatterCorrection",
    "NearestSubspaceClassifier",
    "SavitzkyGolay",
    "SemiSupervisedSubspaceClassifier",
    "StandardNormalVariate",
    "SubspaceClassifier",
    "SubspaceClustering",
    "SubspaceEnsembleClassifier",
    "SubspaceImputer",
    "SubspaceNoveltyDetector",
]
