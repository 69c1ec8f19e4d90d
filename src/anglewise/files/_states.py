"""An estimator as a JSON tree and named arrays, and back."""

import warnings
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import Normalizer
from sklearn.utils.validation import check_is_fitted

from .. import estimators
from ..estimators import BaseSubspaceEstimator
from ..fitting import Fit, Settings, steps_of
from ._adaptation_state import restored_adaptation, restored_origin, stored_adaptation
from ._ensemble_state import restored_ensemble, stored_ensemble
from ._fit_states import restored_fit, restored_priors, stored_fit, stored_priors
from ._imputer_state import restore_imputer, store_imputer
from ._stored import (
    Arrays,
    Damaged,
    Tree,
    checked_as_input,
    entries,
    entry,
    restored_labels,
    stored_labels,
)

_TYPES = {name: getattr(estimators, name) for name in estimators.__all__}
_TYPES |= {"Normalizer": Normalizer, "Pipeline": Pipeline, "SimpleImputer": SimpleImputer}
# What estimators learn besides a Fit: arrays of numbers, labels, and plain values.
_ARRAYS = ("components_", "objective_curve_", "reference_", "_given_weights", "stretches_")
_LABELS = ("feature_names_in_", "transduction_", "_numeric_names")
_VALUES = ("n_features_in_", "ridge_", "n_iter_", "_unnamed")


def store(estimator: Any, arrays: Arrays, fitted: bool = True) -> Tree:
    name = type(estimator).__name__
    if _TYPES.get(name) is not type(estimator):
        raise TypeError(f"A model file cannot hold a {name}. It takes {', '.join(sorted(_TYPES))}.")
    if isinstance(estimator, Pipeline):
        steps = [
            [label, None if step in (None, "passthrough") else store(step, arrays / k, fitted)]
            for k, (label, step) in enumerate(estimator.steps)
        ]
        return {"type": name, "steps": steps}
    arguments = {
        key: _store_value(key, estimator, arrays) for key in estimator.get_params(deep=False)
    }
    tree: Tree = {"type": name, "arguments": arguments}
    if fitted:
        check_is_fitted(estimator)
        learnt = vars(estimator)
        arrays.put(**{key: learnt[key] for key in _ARRAYS if key in learnt})
        tree |= {key: stored_labels(learnt[key]) for key in _LABELS if key in learnt}
        tree |= {key: _store_value(key, estimator, arrays) for key in _VALUES if key in learnt}
        if isinstance(estimator, SimpleImputer):
            store_imputer(estimator, arrays)
        if isinstance(estimator, BaseSubspaceEstimator):
            tree |= _stored_model(estimator, arrays)
    return tree


def _stored_model(estimator: BaseSubspaceEstimator, arrays: Arrays) -> Tree:
    fit, steps = estimator._fit, estimator.transformer_
    tree = _stored_with_members(fit, arrays)
    tree["fit"]["transformer"] = None if steps is None else store(steps, arrays / "transformer")
    if fit.limits is not None:
        tree["limits"] = _stored_with_members(fit.limits, arrays / "limits")
    if fit.origin is not None:
        tree["origin"] = asdict(fit.origin)
    if (record := getattr(estimator, "adaptation_", None)) is not None:
        tree["adaptation"] = stored_adaptation(record, arrays / "adaptation")
    return tree


def _stored_with_members(fit: Fit, arrays: Arrays) -> Tree:
    tree = {"fit": stored_fit(fit, arrays)}
    if fit.ensemble is not None:
        tree["ensemble"] = stored_ensemble(fit.ensemble, arrays / "ensemble", store)
    return tree


def restore(tree: Tree, arrays: Arrays, fitted: bool = True) -> Any:
    if (kind := _TYPES.get(entry(tree, "type", str))) is None:
        raise Damaged(f'it holds an unknown "{tree["type"]}"')
    if kind is Pipeline:
        steps = entries(tree, "steps", list)
        if not steps or any(len(step) != 2 for step in steps):
            raise Damaged("its steps are not pairs of a name and an estimator")
        return Pipeline(
            [
                (label, restore(step, arrays / k, fitted) if step else "passthrough")
                for k, (label, step) in enumerate(steps)
            ]
        )
    arguments = entry(tree, "arguments", dict)
    if unknown := set(arguments) - set(kind().get_params()):
        raise Damaged(f'a {kind.__name__} takes no "{unknown.pop()}"')
    estimator = kind(**{key: _restore_value(value) for key, value in arguments.items()})
    if fitted:
        _restore_learnt(estimator, tree, arrays)
    return estimator


def _restore_learnt(estimator: Any, tree: Tree, arrays: Arrays) -> None:
    learnt: dict[str, Any] = {key: restored_labels(tree, key) for key in _LABELS if key in tree}
    learnt |= {key: _restore_value(tree[key]) for key in _VALUES if key in tree}
    if isinstance(estimator, estimators.TRAIT | estimators.LRT):
        width = entry(tree, "n_features_in_", int)
        learnt["components_"] = arrays.numbers("components_", None, width)
    if isinstance(estimator, estimators.LRT):
        learnt["objective_curve_"] = arrays.numbers("objective_curve_", None)
    if isinstance(estimator, estimators.MultiplicativeScatterCorrection):
        learnt["reference_"] = arrays.numbers("reference_", entry(tree, "n_features_in_", int))
    if isinstance(estimator, SimpleImputer):
        restore_imputer(estimator, arrays, entry(tree, "n_features_in_", int))
    if isinstance(estimator, estimators.SavitzkyGolay) and "_given_weights" in arrays:
        learnt["_given_weights"] = arrays.numbers("_given_weights", *[estimator.window] * 2)
    if isinstance(estimator, estimators.SavitzkyGolay | estimators.BaselineCorrection):
        learnt |= _restored_stretches(tree, arrays)
    vars(estimator).update(learnt)
    if isinstance(estimator, BaseSubspaceEstimator):
        _restore_model(estimator, tree, arrays)


def _restore_model(estimator: Any, tree: Tree, arrays: Arrays) -> None:
    width = entry(tree, "n_features_in_", int)
    transformer = entry(entry(tree, "fit", dict), "transformer", dict | None)
    if transformer is not None:
        transformer = restore(transformer, arrays / "transformer")
    with checked_as_input():
        given = replace(estimator._search().given, transformer=transformer)
    has_members = isinstance(estimator, estimators.SubspaceEnsembleClassifier)
    fit = _restored_with_members(tree, arrays, given, has_members)
    if transformer is None and fit.model.n_features != width:
        raise Damaged("its header and its arrays disagree")
    if "limits" in tree or arrays / "limits":
        stored = entry(tree, "limits", dict)
        limits = _restored_with_members(stored, arrays / "limits", given, "ensemble" in stored)
        same_classes = np.array_equal(limits.model.classes, fit.model.classes)
        same_features = limits.model.n_features == fit.model.n_features
        if not (same_classes and same_features and limits.has_baseline):
            raise Damaged("its limits are not those of its model")
        fit = replace(fit, limits=limits)
    if "origin" in tree:
        fit = replace(fit, origin=restored_origin(entry(tree, "origin", dict)))
    estimator._adopt(fit)
    if "adaptation" in tree:
        stored = entry(tree, "adaptation", dict)
        estimator.adaptation_ = restored_adaptation(stored, arrays / "adaptation", estimator)


def _restored_with_members(tree: Tree, arrays: Arrays, given: Settings, has_members: bool) -> Fit:
    fit = restored_fit(entry(tree, "fit", dict), arrays, given)
    if not has_members:
        return fit
    stored = entry(tree, "ensemble", dict)
    return replace(fit, ensemble=restored_ensemble(stored, arrays / "ensemble", fit, restore))


def _restored_stretches(tree: Tree, arrays: Arrays) -> dict[str, Any]:
    """A step that was saved without a fit has none."""
    if "n_features_in_" not in tree:
        return {}
    stretches = arrays.counts("stretches_", None, 2)
    starts, stops = stretches.T
    edges = [0, *stops[:-1].tolist()], entry(tree, "n_features_in_", int)
    if (starts.tolist(), *stops[-1:].tolist()) != edges or (starts >= stops).any():
        raise Damaged("the stretches of a step do not cover its columns")
    return {"stretches_": stretches}


def _store_value(name: str, owner: Any, arrays: Arrays) -> Any:
    value = getattr(owner, name)
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and not np.isfinite(value):
        return {"float": str(value)}  # JSON has no NaN or infinity.
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, BaseEstimator):
        return store(value, arrays, fitted=False)
    if name == "preprocessing" and all(map(_is_storable, value)):
        return {"choices": [store(step, arrays, fitted=False) for step in value]}
    if name == "holes":
        return np.ravel(value).tolist()
    if name == "priors" and isinstance(value, Mapping):
        return stored_priors(value)
    if name == "priors":
        return np.asarray(value, dtype=float).tolist()
    default = getattr(type(owner)(), name)
    warnings.warn(
        f"A model file cannot hold the argument {name}, a {type(value).__name__}. Predictions are "
        f"not affected, but a later fit will use {name}={default!r}.",
        stacklevel=5,
    )
    return default


def _is_storable(estimator: Any) -> bool:
    return all(type(step) in _TYPES.values() for step in steps_of(estimator))


def _restore_value(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if "choices" in value:
        return [restore(one, Arrays({}), False) for one in entries(value, "choices", dict)]
    if "float" in value:
        with checked_as_input():
            return float(entry(value, "float", str))
    return restored_priors(value) if "labels" in value else restore(value, Arrays({}), False)
