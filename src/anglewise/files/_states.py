"""An estimator as a JSON tree and named arrays, and back."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import Normalizer
from sklearn.utils.validation import check_is_fitted

from .. import estimators
from .._arrays import Array
from ..estimators._base import BaseSubspaceEstimator
from ..estimators.learning._fitting import Settings, Whitening
from ..estimators.learning._learner import Learner
from ..estimators.learning._out_of_fold import CrossValidation
from ..estimators.learning._state import Fit
from ..model import SubspaceModel
from ..model._distances import Distances
from ..model._evidence import Evidence
from ..model._pooled import PooledScatter
from ..model._summaries import Summaries
from ..model._whitener import Whitener

Tree = dict[str, Any]

_TYPES = {name: getattr(estimators, name) for name in estimators.__all__}
_TYPES |= {"Normalizer": Normalizer, "Pipeline": Pipeline}
# What estimators learn besides a Fit: arrays of numbers, labels, and plain values.
_ARRAYS = ("components_", "objective_curve_")
_LABELS = ("feature_names_in_", "transduction_")
_VALUES = ("n_features_in_", "ridge_", "n_iter_")


@dataclass(frozen=True)
class Arrays:
    """The arrays whose names begin with a prefix."""

    _all: dict[str, Array]
    _prefix: str = ""

    def __truediv__(self, folder: object) -> "Arrays":
        return Arrays(self._all, f"{self._prefix}{folder}.")

    def __contains__(self, name: str) -> bool:
        return self._prefix + name in self._all

    def __getitem__(self, name: str) -> Array:
        array = self._all[self._prefix + name]
        if array.dtype.kind not in "fiu" or not np.isfinite(array).all():
            raise ValueError(f'it is damaged: "{self._prefix}{name}" is not all finite numbers.')
        return array

    def put(self, **arrays: Any) -> None:
        self._all.update({self._prefix + name: np.asarray(a) for name, a in arrays.items()})

    def put_ragged(self, name: str, parts: Sequence[Array]) -> None:
        self.put(**{name: np.concatenate(parts), f"{name}_sizes": [len(part) for part in parts]})

    def ragged(self, name: str) -> list[Array]:
        return np.split(self[name], np.cumsum(self[f"{name}_sizes"])[:-1])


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
        tree |= {key: _store_labels(learnt[key]) for key in _LABELS if key in learnt}
        tree |= {key: _store_value(key, estimator, arrays) for key in _VALUES if key in learnt}
        if isinstance(estimator, BaseSubspaceEstimator):
            tree["fit"] = _store_fit(estimator._fit, arrays)
    return tree


def restore(tree: Tree, arrays: Arrays) -> Any:
    if tree["type"] == "Pipeline":
        return Pipeline(
            [
                (label, restore(step, arrays / k) if step else "passthrough")
                for k, (label, step) in enumerate(tree["steps"])
            ]
        )
    arguments = {
        key: _restore_value(value, arrays / "unfitted") for key, value in tree["arguments"].items()
    }
    estimator = _TYPES[tree["type"]](**arguments)
    vars(estimator).update({key: arrays[key] for key in _ARRAYS if key in arrays})
    vars(estimator).update({key: _restore_labels(tree[key]) for key in _LABELS if key in tree})
    vars(estimator).update({k: _restore_value(tree[k], arrays) for k in _VALUES if k in tree})
    if "fit" in tree:
        estimator._adopt(_restore_fit(tree["fit"], arrays, estimator._learner()))
    return estimator


def _store_value(name: str, owner: Any, arrays: Arrays) -> Any:
    value = getattr(owner, name)
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and not np.isfinite(value):
        return {"float": str(value)}  # JSON has no NaN or infinity.
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, BaseEstimator):
        return store(value, arrays, fitted=False)
    if name == "priors":
        return np.asarray(value, dtype=float).tolist()
    default = getattr(type(owner)(), name)
    warnings.warn(
        f"A model file cannot hold the argument {name}, a {type(value).__name__}. Predictions are "
        f"not affected, but a later fit will use {name}={default!r}.",
        stacklevel=5,
    )
    return default


def _restore_value(value: Any, arrays: Arrays) -> Any:
    if isinstance(value, dict):
        return float(value["float"]) if "float" in value else restore(value, arrays)
    return value


def _store_labels(labels: Array) -> Tree:
    values = [v.item() if isinstance(v, np.generic) else v for v in labels.tolist()]
    if not all(isinstance(value, str | int | float) for value in values):
        raise TypeError("A model file holds only labels that are strings or numbers.")
    return {"dtype": "U" if labels.dtype.kind in "UT" else labels.dtype.name, "values": values}


def _restore_labels(tree: Tree) -> Array:
    if not (tree["dtype"] in ("U", "object") or np.dtype(tree["dtype"]).kind in "biuf"):
        raise ValueError("it is damaged: its labels are neither strings nor numbers.")
    return np.array(tree["values"], dtype=tree["dtype"])


def _store_fit(fit: Fit, arrays: Arrays) -> Tree:
    model, summaries, pooled = fit.model, fit.evidence.summaries, fit.evidence.pooled
    whitening = fit.settings.whitening
    arrays.put(means=model.means, priors=model.priors, group_counts=fit.group_counts)
    arrays.put_ragged("bases", [basis.T for basis in model.bases])
    arrays.put_ragged("variances", model.variances)
    if (whitener := model.whitener) is not None:
        part = arrays / "whitener"
        part.put(scales=whitener.scales, directions=whitener.directions, gains=whitener.gains)
    part = arrays / "summaries"
    part.put(counts=summaries.counts, means=summaries.means, energies=summaries.energies)
    part.put_ragged("sketches", summaries.sketches)
    if pooled is not None:
        part = arrays / "pooled"
        part.put(factor=pooled.factor, diagonal=pooled.diagonal, freedom=pooled.freedom)
    for name, held in [("validation", fit.validation), ("reference", fit.reference)]:
        if held is not None:
            part = arrays / name
            part.put(truth=held._truth, predicted=held._predicted, groups=held._groups)
            part.put(own=held._own, chosen=held._chosen)
    return {
        "classes": _store_labels(model.classes),
        "noise_variance": model.noise_variance,
        "temperature": fit.temperature,
        "rank": fit.settings.rank,
        "center": fit.settings.center,
        "shrinkage": whitening and whitening.shrinkage,
        "standardize": bool(whitening and whitening.standardize),
        "transformer": None
        if fit.transformer is None
        else store(fit.transformer, arrays / "transformer"),
    }


def _restore_fit(tree: Tree, arrays: Arrays, learner: Learner) -> Fit:
    whitener = pooled = None
    if "scales" in (part := arrays / "whitener"):
        whitener = Whitener(part["scales"], part["directions"], part["gains"])
    model = SubspaceModel(
        [rows.T for rows in arrays.ragged("bases")],
        arrays.ragged("variances"),
        tree["noise_variance"],
        means=arrays["means"],
        priors=arrays["priors"],
        classes=_restore_labels(tree["classes"]),
        whitener=whitener,
    )
    part = arrays / "summaries"
    sketches = tuple(part.ragged("sketches"))
    summaries = Summaries(part["counts"], part["means"], sketches, part["energies"])
    if "factor" in (part := arrays / "pooled"):
        pooled = PooledScatter(part["factor"], part["diagonal"], int(part["freedom"]))
    shrinkage, transformer = tree["shrinkage"], tree["transformer"]
    whitening = None if shrinkage is None else Whitening(shrinkage, tree["standardize"])
    if (whitening is None) != (whitener is None) or not tree["temperature"] > 0:
        raise ValueError("it is damaged: its header and its arrays disagree.")
    return Fit(
        model,
        Evidence(model.classes, summaries, pooled),
        Settings(tree["rank"], tree["center"], whitening),
        learner.rule(len(model.classes)),
        arrays["group_counts"],
        _restore_held_out(arrays / "validation", len(model.classes)),
        tree["temperature"],
        transformer and restore(transformer, arrays / "transformer"),
        _restore_held_out(arrays / "reference", len(model.classes)),
    )


def _restore_held_out(arrays: Arrays, n_classes: int) -> CrossValidation | None:
    if "truth" not in arrays:
        return None
    codes = arrays["truth"], arrays["predicted"], arrays["groups"]
    found = Distances(*arrays["own"]), Distances(*arrays["chosen"])
    parts = [*codes, *found[0], *found[1]]
    known = np.isin(codes[:2], np.arange(n_classes)).all() and all(
        c.dtype.kind == "i" for c in codes
    )
    if not known or any(part.shape != (len(codes[0]),) or not part.size for part in parts):
        raise ValueError("it is damaged: its held-out rows do not fit its classes.")
    return CrossValidation(n_classes, *codes, *found)
