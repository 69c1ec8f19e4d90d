"""What `adapt` leaves with a model, as a JSON tree and named arrays, and back."""

from dataclasses import asdict, fields
from typing import Any, get_args

import numpy as np

from ..diagnostics import Adaptation, Rate, method_of
from ..fitting import Baseline, Origin, Settings, Whitening
from ._stored import Arrays, Damaged, Tree, entry, restored_labels, stored_labels

# The record's attributes by their kind. Its other ones are plain numbers, truth values or text.
_RATES = ("before", "after", "rejected_before", "rejected_after")
_LABELS = ("new_classes", "unlabelled_classes")
_SPECIAL = (*_RATES, *_LABELS, "gains", "shift", "old_rows", "_old_settings", "_method")


def restored_origin(tree: Tree) -> Origin:
    limits, baseline = entry(tree, "limits", str), entry(tree, "baseline", str)
    if limits not in ("training", "field") or baseline not in get_args(Baseline):
        raise Damaged("it does not say where its limits or its baseline are from")
    sizes = entry(tree, "n_rows", int), entry(tree, "n_labelled", int)
    return Origin(*sizes, limits, baseline, entry(tree, "updated", bool))


def stored_adaptation(record: Adaptation, arrays: Arrays) -> Tree:
    arrays.put(gains=record.gains, shift=record.shift)
    values, settings = vars(record), record._old_settings
    tree = {name: values[name] for name in _plain_types(Adaptation)}
    tree |= {name: values[name] and asdict(values[name]) for name in _RATES}
    tree |= {name: stored_labels(np.array(values[name], dtype=object)) for name in _LABELS}
    return tree | {
        "old_rows": record.old_rows if record.old_rows < np.inf else None,
        "old_rank": settings.rank,
        "old_center": settings.center,
        "old_shrinkage": settings.whitening and settings.whitening.shrinkage,
        "old_standardize": settings.standardizes,
    }


def restored_adaptation(tree: Tree, arrays: Arrays, estimator: Any) -> Adaptation:
    values = _plain_entries(tree, Adaptation)
    for name in _RATES:
        rate = entry(tree, name, dict | None)
        values[name] = None if rate is None else Rate(**_plain_entries(rate, Rate))
    values |= {name: tuple(restored_labels(tree, name).tolist()) for name in _LABELS}
    width, shrinkage = estimator.model_.n_features, entry(tree, "old_shrinkage", float | None)
    whitening = shrinkage and Whitening(shrinkage, entry(tree, "old_standardize", bool))
    settings = Settings(entry(tree, "old_rank", int), entry(tree, "old_center", bool), whitening)
    return Adaptation(
        **values,
        gains=arrays.numbers("gains", width),
        shift=arrays.numbers("shift", width),
        old_rows=entry(tree, "old_rows", float | None) or np.inf,
        _old_settings=settings,
        _method=method_of(estimator),
    )


def _plain_types(record: Any) -> dict[str, Any]:
    return {one.name: one.type for one in fields(record) if one.name not in _SPECIAL}


def _plain_entries(tree: Tree, record: Any) -> dict[str, Any]:
    return {name: entry(tree, name, kind) for name, kind in _plain_types(record).items()}
