"""The one description of each record in a model file. Saving and loading both follow it.

A function beside a description builds the record, and checks its parts against each other.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, get_args

import numpy as np
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from ..arrays import Array, in_float32_precision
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
from ..fitting import Baseline, Evidence, Filler, Fit, Origin, Settings, Whitening, estimate
from ..fitting.averaging import GaussianFeatures, Scaling, SoftClipping, SquareRoots, UnitRows
from ..model import SubspaceModel
from ..novelty import HeldOut
from ..samples import Fingerprints
from ..summaries import PooledScatter, Summary, Whitener
from ._parts import (
    Arrays,
    Branch,
    Converted,
    Damaged,
    HeaderValue,
    IfAny,
    Known,
    Labels,
    Numbers,
    Place,
    Ragged,
    Record,
    StoredPart,
    Tree,
    checked_as_input,
    entries,
    entry,
    narrowed,
    restored_labels,
    stored_labels,
    widened,
)

# Sketches that lack more than this share of a class's energy cannot stand for the pooled scatter.
_MOST_UNSKETCHED_SHARE = 1e-6
_COUNT = HeaderValue(int, lambda count: count >= 0)
_SWITCH = HeaderValue(bool)
_FLOAT = HeaderValue(float)
_TEXT = HeaderValue(str)
_OF_EACH_CLASS = Numbers("n_classes")
_CLASS_OF_EACH_ROW = Numbers("n_rows", kinds="i", below="n_classes")


def _roughly(*shape: int | str) -> StoredPart:
    """Measurements for which float32 is fine enough."""
    return Converted(
        Numbers(*shape), lambda values: narrowed(in_float32_precision(values)), widened
    )


def _list_of(kind: type, or_none: bool = False) -> HeaderValue:
    def is_valid(values: Sequence[Any]) -> bool:
        return all(isinstance(value, kind) for value in values)

    return HeaderValue(list | None if or_none else list, is_valid)


def stored_priors(priors: Any) -> Any:
    """JSON's keys are all text, so a mapping is stored as its labels and their weights."""
    if priors is None or isinstance(priors, str):
        return priors
    labels = stored_labels(np.array(list(priors), dtype=object))
    return {"labels": labels, "weights": [float(weight) for weight in priors.values()]}


def restored_priors(stored: Any) -> Any:
    if not isinstance(stored, dict):
        return stored
    labels = restored_labels(stored, "labels").tolist()
    weights = entries(stored, "weights", float)
    if len(labels) != len(weights):
        raise Damaged("its priors do not fit their labels")
    return dict(zip(labels, weights, strict=True))


def stored_float(value: float) -> Any:
    """JSON has no NaN or infinity."""
    return float(value) if np.isfinite(value) else {"float": str(value)}


def restored_float(stored: Any) -> float:
    with checked_as_input():
        return float(entry(stored, "float", str) if isinstance(stored, dict) else stored)


_ANY_FLOAT = Converted(HeaderValue(float | dict), stored_float, restored_float)


class _WhiteningPart(StoredPart):
    """Two entries, of which the first is null without whitening."""

    def write(self, name: str, value: Whitening | None, place: Place) -> None:
        place.tree["shrinkage"] = None if value is None else value.shrinkage
        place.tree["standardize"] = value is not None and value.standardize

    def read(self, name: str, place: Place) -> Whitening | None:
        shrinkage = HeaderValue(float | None, lambda share: 0 < share <= 1).read("shrinkage", place)
        if shrinkage is None:
            return None
        return Whitening(shrinkage, _SWITCH.read("standardize", place))


_CHOICES = {"rank": _COUNT, "center": _SWITCH, "whitening": _WhiteningPart()}


def _evidence(**parts: Any) -> Evidence:
    evidence = Evidence(**parts)
    if len(evidence.steps) != len(evidence.step_errors):
        raise Damaged("the steps that it compared disagree with their errors")
    return evidence


_EVIDENCE_PARTS = {
    "ranks": Numbers("n_ranks", kinds="i"),
    "rank_errors": Numbers("n_ranks"),
    "rank_losses": Numbers("n_ranks"),
    "steps": _list_of(str),
    "step_errors": Numbers("n_steps"),
    "step_losses": Numbers("n_steps"),
}

# `given` are the settings that follow from the estimator's arguments.
_SETTINGS = Record(
    lambda given, borrows, **stored: replace(given, borrows=borrows and given.borrows, **stored),
    {
        "given": Known(),
        **_CHOICES,
        "priors": Converted(HeaderValue(dict | str | None), stored_priors, restored_priors),
        "novelty_rank": HeaderValue(int | None),
        "borrows": _SWITCH,
        "evidence": IfAny(Record(_evidence, _EVIDENCE_PARTS, "evidence")),
    },
)


def _transposed(matrices: Sequence[Array]) -> list[Array]:
    return [matrix.T for matrix in matrices]


_WHITENER_PARTS = {
    "scales": Numbers("n_features"),
    "directions": Numbers("n_features", None),
    "gains": Numbers(None),
}


class _ModelPart(Record):
    """Its arrays stand beside those of the fit, so its own entry shows whether it is there."""

    def is_present(self, name: str, place: Place) -> bool:
        return "noise_variance" in place.tree


_MODEL = _ModelPart(
    SubspaceModel,
    {
        "classes": Known(),
        "noise_variance": _FLOAT,
        "means": Numbers("n_classes", "n_features"),
        "priors": _OF_EACH_CLASS,
        "bases": Converted(Ragged("n_features"), _transposed, _transposed),
        "variances": Ragged(),
        "whitener": IfAny(Record(Whitener, _WHITENER_PARTS, "whitener")),
    },
)


def _summary(**parts: Any) -> Summary:
    summary = Summary(**parts)
    sizes = summary.masses, summary.effective_counts
    if any((values < 0).any() for values in (*sizes, summary.units, summary.energies)):
        raise Damaged("the sizes of its classes are negative")
    if not all(np.array_equal(values > 0, summary.counts > 0) for values in sizes):
        raise Damaged("the sizes of its classes disagree")
    return summary


_NARROW_ROWS = Converted(Numbers(None, "n_features"), narrowed, widened)
_POOLED = Record(
    PooledScatter,
    {"factor": _NARROW_ROWS, "diagonal": Numbers("n_features")},
    "pooled",
)

_SUMMARY = Record(
    _summary,
    {
        "classes": Known(),
        "counts": Numbers("n_classes", kinds="i"),
        "masses": _OF_EACH_CLASS,
        "effective_counts": _OF_EACH_CLASS,
        "units": _OF_EACH_CLASS,
        "means": Numbers("n_classes", "n_features"),
        "sketches": Converted(
            Ragged("n_features"),
            lambda sketches: list(map(narrowed, sketches)),
            lambda sketches: tuple(map(widened, sketches)),
        ),
        "energies": _OF_EACH_CLASS,
        "pooled": IfAny(_POOLED),
    },
    "summaries",
)


def _held_out(**parts: Any) -> HeldOut:
    held = HeldOut(**parts)
    if not len(held):
        raise Damaged("it has an empty list of held-out rows")
    # A model that came from version 1 has none of these.
    if len({column is None for column in (held.positions, held.probability, held.surprise)}) > 1:
        raise Damaged("it lacks a figure of its held-out rows")
    return replace(held, groups=np.unique(held.groups, return_inverse=True)[1])


_HELD_OUT_PARTS = {
    "n_classes": Known(),
    "optimism": Numbers(),
    "groups": Numbers("n_rows", kinds="i"),
    "truth": _CLASS_OF_EACH_ROW,
    "predicted": _CLASS_OF_EACH_ROW,
    "row_std": _roughly("n_rows"),
    "own": _roughly("n_rows", "n_models", 3),
    "judged": Numbers("n_rows", "n_models", kinds="i", below="n_classes"),
    "nearest": _roughly("n_rows", "n_models", 2),
    "positions": IfAny(Numbers("n_rows", kinds="i")),
    "probability": IfAny(_roughly("n_rows")),
    "surprise": IfAny(_roughly("n_rows")),
}


def _fingerprints(**parts: Any) -> Fingerprints:
    found = Fingerprints(**parts)
    if not (0 <= found.coverage <= 1 and 0 <= found.chance <= 1):
        raise Damaged("its fingerprints are out of range")
    return found


_FINGERPRINTS = Record(
    _fingerprints,
    {
        "hashes": Numbers("n_hashes", kinds="u"),
        "class_hashes": Numbers("n_hashes", kinds="u"),
        "coverage": Numbers(),
        "chance": Numbers(),
    },
    "fingerprints",
)


def _fit(
    classes: Array, model: SubspaceModel | None, settings: Settings, summary: Summary, **parts: Any
) -> Fit:
    """What the file leaves out follows from the summary."""
    whitens = settings.whitening is not None
    if not whitens:
        summary = replace(summary, pooled=None)
    elif summary.pooled is None:
        pooled = PooledScatter.of(summary.sketches, summary.counts, [])
        summary = replace(summary, pooled=pooled)
        if (summary.unsketched > _MOST_UNSKETCHED_SHARE * summary.energies).any():
            raise Damaged("it whitens, but has no pooled scatter")
    if not summary.counts.any():
        raise Damaged("its classes have no rows")
    if isinstance(settings.priors, dict) and not settings.priors.keys() >= set(classes.tolist()):
        raise Damaged("its priors do not fit their labels")
    fit = Fit(model or estimate(summary, settings), settings, summary, **parts)
    n_models = 1 if settings.novelty_rank is None else 2
    held_outs = [held for held in (fit.held_out, fit.reference) if held is not None]
    if whitens != (fit.model.whitener is not None):
        raise Damaged("its header and its whitener disagree")
    if fit.model.n_features != summary.means.shape[1]:
        raise Damaged("its model and its summaries disagree")
    if any(held.own.shape[1] != n_models for held in held_outs):
        raise Damaged("its header and its held-out rows disagree")
    return fit


_FIT = Record(
    _fit,
    {
        "classes": Labels(),
        "model": IfAny(_MODEL),
        "settings": _SETTINGS,
        "summary": _SUMMARY,
        "group_counts": Numbers("n_classes", kinds="i"),
        "groups": IfAny(Numbers(None, kinds="u")),
        "n_given": _COUNT,
        "temperature": HeaderValue(float, lambda temperature: 0 < temperature < np.inf),
        "held_out": IfAny(Record(_held_out, _HELD_OUT_PARTS, "validation")),
        "reference": IfAny(Record(_held_out, _HELD_OUT_PARTS, "reference")),
        "fingerprints": IfAny(_FINGERPRINTS),
        "outliers": Numbers(None, kinds="i"),
    },
)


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
        "features": _list_of(str),
        "named": _SWITCH,
        "width": _COUNT,
        "label": HeaderValue(str | None),
        "groups": _list_of(str),
        "image_size": _list_of(int, or_none=True),
        "offsets": _list_of(int, or_none=True),
        "weight": HeaderValue(str | None),
        "unit": _TEXT,
        "quantity": _TEXT,
        "image_depth": HeaderValue(int | None),
        "unmarked_per_cent": _SWITCH,
        "selected_from": _TEXT,
    },
)

ORIGIN = Record(
    Origin,
    {
        "n_rows": _COUNT,
        "n_labelled": _COUNT,
        "limits": HeaderValue(str, lambda source: source in ("training", "field")),
        "baseline": HeaderValue(str, lambda source: source in get_args(Baseline)),
        "updated": _SWITCH,
    },
)

_RATE = Record(
    Rate, {"value": _FLOAT, "low": _FLOAT, "high": _FLOAT, "n_rows": _COUNT, "n_groups": _COUNT}
)
_SOME_CLASSES = Converted(
    Labels(), partial(np.array, dtype=object), lambda labels: tuple(labels.tolist())
)

ADAPTATION = Record(
    Adaptation,
    {
        "n_rows": _COUNT,
        "n_labelled": _COUNT,
        "n_self_trained": _COUNT,
        "n_passed_over": _COUNT,
        "shifted": _SWITCH,
        "alignment": _TEXT,
        "gains": Numbers("n_features"),
        "shift": Numbers("n_features"),
        "old_rows": _ANY_FLOAT,
        "before": IfAny(Branch(_RATE)),
        "after": IfAny(Branch(_RATE)),
        "p_value": HeaderValue(float | None),
        "changed_share": _FLOAT,
        "limits_moved": _SWITCH,
        "rejected_before": IfAny(Branch(_RATE)),
        "rejected_after": IfAny(Branch(_RATE)),
        "labels_needed": _COUNT,
        "new_classes": _SOME_CLASSES,
        "unlabelled_classes": _SOME_CLASSES,
        "_old_settings": Branch(Record(Settings, _CHOICES)),
        "_false_alarm": _FLOAT,
        "_unchanged": _SWITCH,
        "_few_classes": _SWITCH,
        "_disputed": _SWITCH,
        "_n_seen": _COUNT,
        "_n_new_samples": _COUNT,
        "_n_old_members": _COUNT,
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
    Whitener: _WHITENER_PARTS,
    GaussianFeatures: {
        "centre": Numbers("n_features"),
        "landmarks": _NARROW_ROWS,
        "gammas": Numbers(None),
    },
}

# What any estimator may have learnt besides a `Fit`.
LEARNT: Mapping[str, StoredPart] = {
    "n_features_in_": IfAny(_COUNT),
    "feature_names_in_": IfAny(Labels()),
    "_numeric_names": IfAny(Labels()),
    "transduction_": IfAny(Labels()),
    "_unnamed": IfAny(_SWITCH),
    "_labels_from_clusters": IfAny(_SWITCH),
    "n_iter_": IfAny(_COUNT),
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
        "n_components_": _COUNT,
        "n_samples_": _COUNT,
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


def written_fit(fit: Fit, arrays: Arrays) -> Tree:
    place = Place({}, arrays)
    _FIT.write("fit", fit, place)
    return place.tree


def restored_fit(tree: Tree, arrays: Arrays, given: Settings) -> Fit:
    """`given` has what the estimator's arguments say, and the fitted transformer."""
    return _FIT.read("fit", Place(tree, arrays, {"given": given}))
