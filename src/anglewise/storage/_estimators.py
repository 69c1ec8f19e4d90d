"""An estimator as a JSON tree and named arrays, and back."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import Normalizer, StandardScaler
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from .. import estimators
from ..arrays import Array
from ..estimators import BaseSubspaceEstimator, fit_of, search_of, set_fit
from ..fitting import Fit, Settings
from ..pages import method_of
from ..samples import is_plain_imputer, steps_of
from ._compact import stored_fit
from ._estimator_records import (
    ADAPTATION,
    LEARNT,
    LEARNT_BY_KIND,
    ORIGIN,
    restored_float,
    stored_float,
)
from ._fit_records import restored_fit, restored_priors, stored_priors
from ._members import restored_ensemble, stored_ensemble
from ._parts import (
    Arrays,
    Branch,
    Damaged,
    IfAny,
    Place,
    StoredPart,
    Tree,
    checked_as_input,
    entries,
    entry,
    read_parts,
    write_parts,
)

_TYPES = {name: getattr(estimators, name) for name in estimators.__all__}
_TYPES |= {one.__name__: one for one in (Normalizer, PCA, Pipeline, SimpleImputer, StandardScaler)}
_ORIGIN = IfAny(Branch(ORIGIN))
_ADAPTATION = IfAny(Branch(ADAPTATION))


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
        place = Place(tree, arrays)
        write_parts(LEARNT, estimator, place)
        write_parts(_own_parts(estimator, tree), estimator, place)
        if isinstance(estimator, SimpleImputer):
            _store_imputer(estimator, arrays)
        if isinstance(estimator, BaseSubspaceEstimator):
            tree |= _stored_model(estimator, arrays)
        if isinstance(estimator, estimators.SubspaceClustering):
            tree["classifier"] = store(estimator.classifier_, arrays / "classifier")
    return tree


def _stored_model(estimator: BaseSubspaceEstimator, arrays: Arrays) -> Tree:
    fit = fit_of(estimator)
    steps = estimator.transformer_
    given = search_of(estimator).given
    tree = _stored_with_members(fit, arrays, given)
    tree["fit"]["transformer"] = None if steps is None else store(steps, arrays / "transformer")
    if fit.limits is not None:
        tree["limits"] = _stored_with_members(fit.limits, arrays / "limits", given)
    place = Place(tree, arrays)
    _ORIGIN.write("origin", fit.origin, place)
    _ADAPTATION.write("adaptation", getattr(estimator, "adaptation_", None), place)
    return tree


def _stored_with_members(fit: Fit, arrays: Arrays, given: Settings) -> Tree:
    tree = {"fit": stored_fit(fit, arrays, given)}
    if fit.ensemble is not None:
        tree["ensemble"] = stored_ensemble(fit.ensemble, arrays / "ensemble", given, store)
    return tree


def restore(tree: Tree, arrays: Arrays, fitted: bool = True) -> Any:
    kind = _TYPES.get(entry(tree, "type", str))
    if kind is None:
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
    unknown = set(arguments) - set(kind().get_params())
    if unknown:
        raise Damaged(f'a {kind.__name__} takes no "{unknown.pop()}"')
    estimator = kind(**{key: _restore_value(value) for key, value in arguments.items()})
    if fitted:
        _restore_learnt(estimator, tree, arrays)
    return estimator


def _restore_learnt(estimator: Any, tree: Tree, arrays: Arrays) -> None:
    place = Place(tree, arrays, {"window": getattr(estimator, "window", None)})
    learnt = read_parts(LEARNT, place) | read_parts(_own_parts(estimator, tree), place)
    if "stretches_" in learnt:
        _check_stretches(learnt["stretches_"], learnt["n_features_in_"])
    if isinstance(estimator, SimpleImputer):
        _restore_imputer(estimator, arrays, entry(tree, "n_features_in_", int))
    if isinstance(estimator, StandardScaler):
        _restore_scaler(estimator, learnt)
    vars(estimator).update({name: value for name, value in learnt.items() if value is not None})
    if isinstance(estimator, BaseSubspaceEstimator):
        _restore_model(estimator, tree, arrays)
    if isinstance(estimator, estimators.SubspaceClustering):
        classifier = restore(entry(tree, "classifier", dict), arrays / "classifier")
        is_classifier = isinstance(classifier, estimators.SubspaceClassifier)
        if not is_classifier or classifier.n_features_in_ != estimator.n_features_in_:
            raise Damaged("its classifier is not that of its clusters")
        fit = fit_of(classifier)
        if estimator._outlier_score < np.inf and not (fit.has_baseline and fit.fingerprints):
            raise Damaged("it has a limit for outliers, but no held-out rows")
        estimator.classifier_ = classifier


def _restore_model(estimator: Any, tree: Tree, arrays: Arrays) -> None:
    width = entry(tree, "n_features_in_", int)
    transformer = entry(entry(tree, "fit", dict), "transformer", dict | None)
    if transformer is not None:
        transformer = restore(transformer, arrays / "transformer")
    with checked_as_input():
        given = replace(search_of(estimator).given, transformer=transformer)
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
    place = Place(tree, arrays, {"n_features": fit.model.n_features})
    set_fit(estimator, replace(fit, origin=_ORIGIN.read("origin", place)))
    if _ADAPTATION.part.is_present("adaptation", place):
        place.known["_method"] = method_of(estimator)
        estimator.adaptation_ = _ADAPTATION.read("adaptation", place)


def _restored_with_members(tree: Tree, arrays: Arrays, given: Settings, has_members: bool) -> Fit:
    fit = restored_fit(entry(tree, "fit", dict), arrays, given)
    if not has_members:
        return fit
    stored = entry(tree, "ensemble", dict)
    ensemble = restored_ensemble(stored, arrays / "ensemble", fit, given, restore)
    return replace(fit, ensemble=ensemble)


def _store_value(name: str, owner: Any, arrays: Arrays) -> Any:
    value = getattr(owner, name)
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return stored_float(value)
    if value is None or isinstance(value, bool | int | str):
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
        return restored_float(value)
    if "labels" in value:
        return restored_priors(value)
    return restore(value, Arrays({}), False)


def _store_imputer(imputer: SimpleImputer, arrays: Arrays) -> None:
    """Store the value for each column. One that was empty in training has NaN, which is marked."""
    if not is_plain_imputer(imputer):
        raise TypeError(
            "A model file holds a SimpleImputer only with missing_values=nan, a strategy that has "
            "a name, and add_indicator=False."
        )
    values = np.asarray(imputer.statistics_, dtype=np.float64)
    arrays.put(statistics_=np.nan_to_num(values), empty=np.isnan(values))


def _restore_imputer(imputer: SimpleImputer, arrays: Arrays, width: int) -> None:
    """Fit to one row of the stored values, from which every strategy learns those values again."""
    if not is_plain_imputer(imputer):
        raise Damaged("its imputer has arguments that a model file cannot hold")
    values = arrays.numbers("statistics_", width)
    empty = arrays.numbers("empty", width, kinds="b")
    with checked_as_input():
        imputer.fit(np.where(empty, np.nan, values)[None])


def _restore_scaler(scaler: StandardScaler, learnt: dict[str, Any]) -> None:
    """What a scaler was told to leave alone is None, and must be there all the same."""
    lacks_scale = scaler.with_std and (learnt["scale_"] is None or (learnt["scale_"] <= 0).any())
    if lacks_scale or (scaler.with_mean and learnt["mean_"] is None):
        raise Damaged("its scaler lacks its means or its scales")
    scaler.mean_ = scaler.var_ = scaler.scale_ = None


def _own_parts(estimator: Any, tree: Tree) -> Mapping[str, StoredPart]:
    """A filter needs no fit, and has learnt nothing if it had none."""
    parts = LEARNT_BY_KIND.get(type(estimator), {})
    if "n_features_in_" in tree or not parts:
        return parts
    if get_tags(estimator).requires_fit:
        raise Damaged('its header has no valid "n_features_in_"')
    return {}


def _check_stretches(stretches: Array, n_features: int) -> None:
    starts, stops = stretches.T
    edges = np.append(0, stops)
    are_joined = np.array_equal(starts, edges[:-1]) and edges[-1] == n_features
    if not are_joined or (starts >= stops).any():
        raise Damaged("the stretches of a step do not cover its columns")
