"""The descriptions of what else a model file holds: columns, steps, and what an adaptation did."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, get_args

import numpy as np
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from ..arrays import Array
from ..axes import Columns
from ..diagnostics import Adaptation, Rate
from ..estimators import (
    LRT,
    TRAIT,
    BaselineCorrection,
    FeatureSelector,
    MultiplicativeScatterCorrection,
    SavitzkyGolay,
    SubspaceClustering,
    SubspaceImputer,
)
from ..fitting import Baseline, Filler, Origin, Settings
from ..fitting.averaging import GaussianFeatures, Scaling, SoftClipping, SquareRoots, UnitRows
from ..summaries import Whitener
from ._fit_records import CHOICES, NARROW_ROWS, WHITENER_PARTS
from ._parts import (
    COUNT,
    FLOAT,
    SWITCH,
    TEXT,
    Branch,
    Converted,
    Damaged,
    HeaderValue,
    IfAny,
    Known,
    Labels,
    Numbers,
    Record,
    StoredPart,
    checked_as_input,
    entry,
    list_of,
)


def stored_float(value: float) -> Any:
    """JSON has no NaN or infinity."""
    return float(value) if np.isfinite(value) else {"float": str(value)}


def restored_float(stored: Any) -> float:
    with checked_as_input():
        return float(entry(stored, "float", str) if isinstance(stored, dict) else stored)


_ANY_FLOAT = Converted(HeaderValue(float | dict), stored_float, restored_float)


def _columns(image_size: list[int] | None, **parts: Any) -> Columns:
    columns = Columns(**parts)
    offsets = columns.offsets
    n_placed = len(columns.features)
    if offsets is not None:
        n_placed = sum(0 <= offset < columns.width for offset in offsets)
    if not n_placed or n_placed != len(columns.features):
        raise Damaged("its columns disagree")
    if image_size is None:
        return columns
    width, height = image_size
    return replace(columns, image_size=(width, height))


COLUMNS = Record(
    _columns,
    {
        "features": list_of(str),
        "named": SWITCH,
        "width": COUNT,
        "label": HeaderValue(str | None),
        "groups": list_of(str),
        "image_size": list_of(int, or_none=True),
        "offsets": list_of(int, or_none=True),
        "weight": HeaderValue(str | None),
        "unit": TEXT,
        "quantity": TEXT,
        "image_depth": HeaderValue(int | None),
        "unmarked_per_cent": SWITCH,
        "selected_from": TEXT,
    },
)

ORIGIN = Record(
    Origin,
    {
        "n_rows": COUNT,
        "n_labelled": COUNT,
        "limits": HeaderValue(str, lambda source: source in ("training", "field")),
        "baseline": HeaderValue(str, lambda source: source in get_args(Baseline)),
        "updated": SWITCH,
    },
)

_RATE = Record(
    Rate, {"value": FLOAT, "low": FLOAT, "high": FLOAT, "n_rows": COUNT, "n_groups": COUNT}
)
_SOME_CLASSES = Converted(
    Labels(), partial(np.array, dtype=object), lambda labels: tuple(labels.tolist())
)

ADAPTATION = Record(
    Adaptation,
    {
        "n_rows": COUNT,
        "n_labelled": COUNT,
        "n_self_trained": COUNT,
        "n_passed_over": COUNT,
        "shifted": SWITCH,
        "alignment": TEXT,
        "gains": Numbers("n_features"),
        "shift": Numbers("n_features"),
        "old_rows": _ANY_FLOAT,
        "before": IfAny(Branch(_RATE)),
        "after": IfAny(Branch(_RATE)),
        "p_value": HeaderValue(float | None),
        "changed_share": FLOAT,
        "limits_moved": SWITCH,
        "rejected_before": IfAny(Branch(_RATE)),
        "rejected_after": IfAny(Branch(_RATE)),
        "labels_needed": COUNT,
        "new_classes": _SOME_CLASSES,
        "unlabelled_classes": _SOME_CLASSES,
        "_old_settings": Branch(Record(Settings, CHOICES)),
        "_false_alarm": FLOAT,
        "_unchanged": SWITCH,
        "_few_classes": SWITCH,
        "_disputed": SWITCH,
        "_n_seen": COUNT,
        "_n_new_samples": COUNT,
        "_n_old_members": COUNT,
        "_method": Known(),
    },
    "adaptation",
)

# The steps of an ensemble's views that are no estimators.
_SCALING_PARTS = {"centres": Numbers("n_features"), "factors": Numbers("n_features")}
VIEW_STEPS: dict[type, Mapping[str, StoredPart]] = {
    Scaling: _SCALING_PARTS,
    SoftClipping: _SCALING_PARTS,
    SquareRoots: {},
    UnitRows: {"factors": Numbers("n_features")},
    Whitener: WHITENER_PARTS,
    GaussianFeatures: {
        "centre": Numbers("n_features"),
        "landmarks": NARROW_ROWS,
        "gammas": Numbers(None),
    },
}

# What any estimator may have learnt besides a `Fit`.
LEARNT: Mapping[str, StoredPart] = {
    "n_features_in_": IfAny(COUNT),
    "feature_names_in_": IfAny(Labels()),
    "_numeric_names": IfAny(Labels()),
    "transduction_": IfAny(Labels()),
    "_unnamed": IfAny(SWITCH),
    "_labels_from_clusters": IfAny(SWITCH),
    "n_iter_": IfAny(COUNT),
    "ridge_": IfAny(_ANY_FLOAT),
}

# What those of some kinds have. A step that was saved without a fit has none of it.
_COMPONENTS = Numbers(None, "n_features_in_")
_STRETCHES = Numbers(None, 2, kinds="i")
_FILLER_PARTS = {
    "medians": Numbers("n_features_in_"),
    "minima": Numbers("n_features_in_"),
    "keeps_median": Numbers("n_features_in_", kinds="b"),
    "scales": Numbers("n_features_in_"),
    "means": Numbers(None, "n_features_in_"),
    "factors": Numbers(None, None, "n_features_in_"),
}


def _restored_evidence(table: Array) -> dict[int, float]:
    if len(table) == 1 or (table[:, 1] < 0).any() or (len(table) and not table[:, 1].any()):
        raise Damaged("its evidence for the number of clusters makes no sense")
    return {int(count): evidence for count, evidence in table.tolist()}


def _one_if_alone(values: Array) -> Any:
    return values[0] if len(values) == 1 else values


LEARNT_BY_KIND: dict[type, Mapping[str, StoredPart]] = {
    SubspaceClustering: {
        # Whole numbers are stored from 0 up, and outliers have -1.
        "labels_": Converted(Numbers("n_rows", kinds="i"), lambda a: a + 1, lambda a: a - 1),
        "probabilities_": Numbers("n_rows"),
        "_outlier_score": _ANY_FLOAT,
        "count_evidence_": Converted(
            Numbers(None, 2),
            lambda found: np.reshape([*found.items()], (-1, 2)),
            _restored_evidence,
        ),
    },
    SubspaceImputer: {
        "empty_": Numbers("n_features_in_", kinds="b"),
        "_filler": Record(Filler, _FILLER_PARTS, "filler"),
    },
    FeatureSelector: {
        "order_": Numbers(None, kinds="i", below="n_features_in_"),
        "errors_": Numbers(None),
        "frequencies_": Numbers("n_features_in_"),
    },
    StandardScaler: {
        "mean_": IfAny(Numbers("n_features_in_")),
        "var_": IfAny(Numbers("n_features_in_")),
        "scale_": IfAny(Numbers("n_features_in_")),
        # It has a count for each column only if they differ.
        "n_samples_seen_": Converted(Numbers(None), np.atleast_1d, _one_if_alone),
    },
    PCA: {
        "n_components_": COUNT,
        "n_samples_": COUNT,
        "noise_variance_": Numbers(),
        "mean_": Numbers("n_features_in_"),
        "components_": Numbers("n_components_", "n_features_in_"),
        "explained_variance_": Numbers("n_components_"),
        "explained_variance_ratio_": Numbers("n_components_"),
        "singular_values_": Numbers("n_components_"),
    },
    TRAIT: {"components_": _COMPONENTS},
    LRT: {"components_": _COMPONENTS, "objective_curve_": Numbers(None)},
    MultiplicativeScatterCorrection: {"reference_": Numbers("n_features_in_")},
    BaselineCorrection: {"stretches_": _STRETCHES},
    SavitzkyGolay: {"stretches_": _STRETCHES, "_given_weights": IfAny(Numbers("window", "window"))},
}
