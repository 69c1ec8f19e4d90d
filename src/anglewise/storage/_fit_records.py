"""The one description of a `Fit` in a model file. Saving and loading both follow it.

A function beside a description builds the record, and checks its parts against each other.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Array, in_float32_precision
from ..fitting import Evidence, Fit, Settings, Whitening, estimate
from ..model import SubspaceModel
from ..novelty import HeldOut
from ..samples import Fingerprints
from ..summaries import PooledScatter, Summary, Whitener
from ._parts import (
    COUNT,
    FLOAT,
    SWITCH,
    Arrays,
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
    entries,
    list_of,
    narrowed,
    restored_labels,
    stored_labels,
    widened,
)

# Sketches that lack more than this share of a class's energy cannot stand for the pooled scatter.
_MOST_UNSKETCHED_SHARE = 1e-6
_OF_EACH_CLASS = Numbers("n_classes")
_CLASS_OF_EACH_ROW = Numbers("n_rows", kinds="i", below="n_classes")


def _roughly(*shape: int | str) -> StoredPart:
    """Measurements for which float32 is fine enough."""
    return Converted(
        Numbers(*shape), lambda values: narrowed(in_float32_precision(values)), widened
    )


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


class _WhiteningPart(StoredPart):
    """Two entries, of which the first is null without whitening."""

    def write(self, name: str, value: Whitening | None, place: Place) -> None:
        place.tree["shrinkage"] = None if value is None else value.shrinkage
        place.tree["standardize"] = value is not None and value.standardize

    def read(self, name: str, place: Place) -> Whitening | None:
        shrinkage = HeaderValue(float | None, lambda share: 0 < share <= 1).read("shrinkage", place)
        if shrinkage is None:
            return None
        return Whitening(shrinkage, SWITCH.read("standardize", place))


CHOICES = {"rank": COUNT, "center": SWITCH, "whitening": _WhiteningPart()}


def _evidence(**parts: Any) -> Evidence:
    evidence = Evidence(**parts)
    if len(evidence.steps) != len(evidence.step_errors):
        raise Damaged("the steps that it compared disagree with their errors")
    return evidence


_EVIDENCE_PARTS = {
    "ranks": Numbers("n_ranks", kinds="i"),
    "rank_errors": Numbers("n_ranks"),
    "rank_losses": Numbers("n_ranks"),
    "steps": list_of(str),
    "step_errors": Numbers("n_steps"),
    "step_losses": Numbers("n_steps"),
}

# `given` are the settings that follow from the estimator's arguments.
_SETTINGS = Record(
    lambda given, borrows, **stored: replace(given, borrows=borrows and given.borrows, **stored),
    {
        "given": Known(),
        **CHOICES,
        "priors": Converted(HeaderValue(dict | str | None), stored_priors, restored_priors),
        "novelty_rank": HeaderValue(int | None),
        "borrows": SWITCH,
        "evidence": IfAny(Record(_evidence, _EVIDENCE_PARTS, "evidence")),
    },
)


def _transposed(matrices: Sequence[Array]) -> list[Array]:
    return [matrix.T for matrix in matrices]


WHITENER_PARTS = {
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
        "noise_variance": FLOAT,
        "means": Numbers("n_classes", "n_features"),
        "priors": _OF_EACH_CLASS,
        "bases": Converted(Ragged("n_features"), _transposed, _transposed),
        "variances": Ragged(),
        "whitener": IfAny(Record(Whitener, WHITENER_PARTS, "whitener")),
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


NARROW_ROWS = Converted(Numbers(None, "n_features"), narrowed, widened)
_POOLED = Record(
    PooledScatter,
    {"factor": NARROW_ROWS, "diagonal": Numbers("n_features")},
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
        "n_given": COUNT,
        "temperature": HeaderValue(float, lambda temperature: 0 < temperature < np.inf),
        "held_out": IfAny(Record(_held_out, _HELD_OUT_PARTS, "validation")),
        "reference": IfAny(Record(_held_out, _HELD_OUT_PARTS, "reference")),
        "fingerprints": IfAny(_FINGERPRINTS),
        "outliers": Numbers(None, kinds="i"),
    },
)


def written_fit(fit: Fit, arrays: Arrays) -> Tree:
    place = Place({}, arrays)
    _FIT.write("fit", fit, place)
    return place.tree


def restored_fit(tree: Tree, arrays: Arrays, given: Settings) -> Fit:
    """`given` has what the estimator's arguments say, and the fitted transformer."""
    return _FIT.read("fit", Place(tree, arrays, {"given": given}))
