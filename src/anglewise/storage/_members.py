"""The members of an ensemble as a JSON tree and named arrays, and back."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ..fitting import Ensemble, Fit, Member, Settings
from ..samples import Steps
from ._compact import stored_fit
from ._estimator_records import VIEW_STEPS
from ._fit_records import restored_fit
from ._parts import (
    Arrays,
    Damaged,
    Place,
    Record,
    Tree,
    checked_as_input,
    entries,
    entry,
    write_parts,
)

_STEP_TYPES = {kind.__name__: kind for kind in VIEW_STEPS}


def stored_ensemble(
    ensemble: Ensemble, arrays: Arrays, given: Settings, store: Callable[..., Tree]
) -> Tree:
    """`store` takes the steps that are estimators."""
    views = list(dict.fromkeys(member.transformer for member in ensemble.members))
    return {
        "temperature": ensemble.temperature,
        "views": [
            [_stored_step(step, arrays / "views" / v / k, store) for k, step in steps]
            for v, steps in enumerate(enumerate(view.steps) for view in views)
        ],
        "members": [
            {
                "name": member.view,
                "view": views.index(member.transformer),
                "weight": member.weight,
                "fit": stored_fit(member._fit, arrays / "members" / k, given),
            }
            for k, member in enumerate(ensemble.members)
        ],
    }


def restored_ensemble(
    tree: Tree, arrays: Arrays, whole: Fit, given: Settings, restore: Callable[..., Any]
) -> Ensemble:
    """`whole` is the fit that the ensemble belongs to."""
    views = [
        Steps(
            tuple(
                _restored_step(step, arrays / "views" / v / k, restore)
                for k, step in enumerate(steps)
            )
        )
        for v, steps in enumerate(entries(tree, "views", list))
    ]
    members = []
    given = replace(given, transformer=None)
    for k, stored in enumerate(entries(tree, "members", dict)):
        view = entry(stored, "view", int)
        weight = entry(stored, "weight", float)
        if not (0 <= view < len(views) and 0 <= weight <= 1):
            raise Damaged("a member of its ensemble is out of range")
        fit = restored_fit(entry(stored, "fit", dict), arrays / "members" / k, given)
        members.append(Member(entry(stored, "name", str), weight, views[view], fit))
        _check_member(members[-1], whole)
    temperature = entry(tree, "temperature", float)
    if not (np.isclose(sum(member.weight for member in members), 1) and 0 < temperature < np.inf):
        raise Damaged("the weights of its ensemble are out of range")
    return Ensemble(members, temperature)


def _stored_step(step: Any, arrays: Arrays, store: Callable[..., Tree]) -> Tree:
    if type(step) not in VIEW_STEPS:
        return store(step, arrays)
    write_parts(VIEW_STEPS[type(step)], step, Place({}, arrays))
    return {"type": type(step).__name__}


def _restored_step(tree: Tree, arrays: Arrays, restore: Callable[..., Any]) -> Any:
    kind = _STEP_TYPES.get(entry(tree, "type", str))
    if kind is None:
        return restore(tree, arrays)
    return Record(kind, VIEW_STEPS[kind]).read("step", Place({}, arrays))


def _check_member(member: Member, whole: Fit) -> None:
    """Its steps must lead from the ensemble's features to its own."""
    with checked_as_input():
        width = whole.model.n_features
        for step in member.transformer.steps:
            # An estimator may refuse any row that is made up, and those that a file holds keep
            # the columns or say how many they give.
            if type(step) in VIEW_STEPS:
                width = step.transform(np.ones((1, width))).shape[1]
            else:
                width = len(step.get_feature_names_out())
    same_classes = np.array_equal(member.model.classes, whole.model.classes)
    if width != member.model.n_features or not same_classes:
        raise Damaged("the members of its ensemble disagree")
