"""Whether a classifier's own out-of-fold figures can be trusted after the steps of a Pipeline.

An earlier step has seen the held-out rows. If it has seen their labels too, they flatter the model.
"""

from typing import Any

from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import VarianceThreshold
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils import get_tags

from ..fitting import HeldOut, steps_of
from ._pipelines import fit_of

# No transformer of these packages reads labels, unless its tags say that it needs them.
_UNSUPERVISED_PACKAGES = (
    "chemotools.baseline.",
    "chemotools.derivative.",
    "chemotools.scale.",
    "chemotools.scatter.",
    "chemotools.smooth.",
    "sklearn.decomposition.",
    "sklearn.feature_extraction.",
    "sklearn.impute.",
    "sklearn.kernel_approximation.",
    "sklearn.preprocessing.",
    "sklearn.random_projection.",
)


def honest_held_out(estimator: Any) -> HeldOut | None:
    """The final step's out-of-fold results, if no earlier step can have seen their labels."""
    is_honest = all(map(ignores_labels, steps_of(estimator)[:-1]))
    return fit_of(estimator).held_out if is_honest else None


def has_honest_baseline(estimator: Any) -> bool:
    """Whether held-out distances can be used: no earlier step is known to be supervised."""
    parts = (part for step in steps_of(estimator)[:-1] for part in _parts(step))
    return fit_of(estimator).has_baseline and not any(map(_needs_labels, parts))


def ignores_labels(step: Any) -> bool:
    """Whether the step is known to learn nothing from labels."""
    return all(_is_unsupervised(part) and not _needs_labels(part) for part in _parts(step))


def _parts(step: Any) -> list[Any]:
    """The step and all the estimators in it, without those that only hold others."""
    inner = step.get_params().values() if hasattr(step, "get_params") else []
    estimators = [
        one for one in (step, *inner) if hasattr(one, "fit") and not isinstance(one, type)
    ]
    return [
        one
        for one in estimators
        if not isinstance(one, Pipeline | FeatureUnion | ColumnTransformer)
    ]


def _needs_labels(step: Any) -> bool:
    return hasattr(step, "__sklearn_tags__") and get_tags(step).target_tags.required


def _is_unsupervised(step: Any) -> bool:
    learns_nothing = hasattr(step, "__sklearn_tags__") and not get_tags(step).requires_fit
    is_listed = f"{type(step).__module__}.".startswith(_UNSUPERVISED_PACKAGES)
    return learns_nothing or is_listed or type(step) is VarianceThreshold
