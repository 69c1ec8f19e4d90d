"""An estimator's steps: those that `preprocessing` offers, and the holes that they stop at."""

import copy
from collections.abc import Sequence
from typing import Any, Literal

from sklearn.base import BaseEstimator, OneToOneFeatureMixin
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline

from ..samples import steps_of
from ._filters import BaseStretchTransformer, SavitzkyGolay
from ._preprocessing import MultiplicativeScatterCorrection, StandardNormalVariate
from ._selector import FeatureSelector

GivenPreprocessing = Literal["spectra"] | Sequence[Any] | None

# Windows and derivatives. A narrow window keeps sharp peaks and a wide one removes more noise, of
# which a second derivative has more.
_FILTERS = ((5, 1), (21, 1), (15, 2))
# The usual window for a first derivative that is then standardised.
_WINDOW_BEFORE_SNV = 11


def step_choices(preprocessing: Any, n_features: int) -> list[Any]:
    if preprocessing is None:
        return []
    if isinstance(preprocessing, str) and preprocessing == "spectra":
        return _for_spectra(n_features)
    if isinstance(preprocessing, list | tuple) and all(map(_is_transformer, preprocessing)):
        return list(preprocessing)
    raise ValueError(
        'preprocessing must be None, "spectra" or a list of transformers to choose from, such as '
        f"[StandardNormalVariate()], not {preprocessing!r}."
    )


def _is_transformer(step: Any) -> bool:
    return hasattr(step, "fit") and hasattr(step, "transform") and not isinstance(step, type)


def _for_spectra(n_features: int) -> list[Any]:
    """Without the filters whose window is wider than a row."""
    steps = [StandardNormalVariate(), MultiplicativeScatterCorrection()]
    steps += [SavitzkyGolay(size, 2, degree) for size, degree in _FILTERS if size <= n_features]
    if n_features >= _WINDOW_BEFORE_SNV:
        slopes = SavitzkyGolay(_WINDOW_BEFORE_SNV, 2, 1)
        steps.append(make_pipeline(slopes, StandardNormalVariate()))
    return steps


def with_holes(estimator: Any, holes: tuple[int, ...], n_features: int) -> Any:
    """A copy whose filters and baselines know the holes, as far as its steps keep the columns.

    It is for steps that will get bare arrays, without the names that show the holes.
    """
    if not holes or not isinstance(estimator, BaseEstimator):
        return estimator
    found = copy.copy(estimator)
    if isinstance(found, Pipeline):
        found.steps = []
        for name, step in estimator.steps:
            found.steps.append((name, with_holes(step, holes, n_features)))
            if not _keeps_columns(step):
                holes = ()
    elif isinstance(found, BaseStretchTransformer | FeatureSelector) and found.holes is None:
        found.holes = holes
    elif "transformer" in (arguments := found.get_params(deep=False)):
        found.transformer = with_holes(found.transformer, holes, n_features)
        if arguments.get("preprocessing") is not None and _keeps_columns(found.transformer):
            choices = step_choices(found.preprocessing, n_features)
            found.preprocessing = [with_holes(step, holes, n_features) for step in choices]
    return found


def _keeps_columns(estimator: Any) -> bool:
    steps = [step for step in steps_of(estimator) if step not in (None, "passthrough")]
    return all(isinstance(step, OneToOneFeatureMixin | SimpleImputer) for step in steps)
