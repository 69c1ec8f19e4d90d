"""A `Fit` as a JSON tree and named arrays, and back."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from .._arrays import Array
from ..fitting import (
    Fingerprints,
    Fit,
    HeldOut,
    PooledScatter,
    Settings,
    Summary,
    Whitening,
)
from ..model import SubspaceModel, Whitener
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

_SUMMARY_NUMBERS = ("masses", "effective_counts", "units", "energies")
_HELD_OUT = [one.name for one in fields(HeldOut) if one.name != "n_classes"]


def stored_fit(fit: Fit, arrays: Arrays) -> Tree:
    model, summary, settings = fit.model, fit.summary, fit.settings
    arrays.put(means=model.means, priors=model.priors, group_counts=fit.group_counts)
    arrays.put_ragged("bases", [basis.T for basis in model.bases])
    arrays.put_ragged("variances", model.variances)
    (arrays / "summaries").put_ragged("sketches", summary.sketches)
    arrays.put(outliers=fit.outliers)
    if fit.groups is not None:
        arrays.put(groups=fit.groups)
    for folder, record, names in [
        ("whitener", model.whitener, ("scales", "directions", "gains")),
        ("summaries", summary, ("counts", "means", *_SUMMARY_NUMBERS)),
        ("pooled", summary.pooled, ("factor", "diagonal")),
        ("fingerprints", fit.fingerprints, ("hashes", "coverage", "chance")),
        ("validation", fit.held_out, _HELD_OUT),
        ("reference", fit.reference, _HELD_OUT),
    ]:
        if record is not None:
            known = (name for name in names if getattr(record, name) is not None)
            (arrays / folder).put(**{name: getattr(record, name) for name in known})
    return {
        "classes": stored_labels(model.classes),
        "noise_variance": model.noise_variance,
        "temperature": fit.temperature,
        "rank": settings.rank,
        "center": settings.center,
        "shrinkage": settings.whitening and settings.whitening.shrinkage,
        "standardize": settings.standardizes,
        "priors": stored_priors(settings.priors),
        "n_given": fit.n_given,
        "novelty_rank": settings.novelty_rank,
    }


def restored_fit(tree: Tree, arrays: Arrays, given: Settings) -> Fit:
    """`given` has what the estimator's arguments say, and the fitted transformer."""
    classes = restored_labels(tree, "classes")
    shrinkage, temperature = (
        entry(tree, "shrinkage", float | None),
        entry(tree, "temperature", float),
    )
    rank, center = entry(tree, "rank", int), entry(tree, "center", bool)
    if not (rank >= 0 and 0 < temperature < np.inf and (shrinkage is None or 0 < shrinkage <= 1)):
        raise Damaged("its settings are out of range")
    whitening = (
        None if shrinkage is None else Whitening(shrinkage, entry(tree, "standardize", bool))
    )
    priors = restored_priors(entry(tree, "priors", dict | str | None))
    given = replace(given, novelty_rank=entry(tree, "novelty_rank", int | None))
    n_models = 1 if given.novelty_rank is None else 2
    model = _restored_model(tree, arrays, classes, whitening is not None)
    return Fit(
        model,
        replace(given, rank=rank, center=center, whitening=whitening, priors=priors),
        _restored_summary(arrays, model),
        arrays.counts("group_counts", len(classes)),
        arrays.numbers("groups", None, kinds="u") if "groups" in arrays else None,
        entry(tree, "n_given", int),
        _restored_held_out(arrays / "validation", len(classes), n_models),
        temperature,
        _restored_held_out(arrays / "reference", len(classes), n_models),
        fingerprints=_restored_fingerprints(arrays / "fingerprints"),
        outliers=arrays.counts("outliers", None),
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
    labels, weights = restored_labels(stored, "labels").tolist(), entries(stored, "weights", float)
    if len(labels) != len(weights):
        raise Damaged("its priors do not fit their labels")
    return dict(zip(labels, weights, strict=True))


def _restored_model(tree: Tree, arrays: Arrays, classes: Array, whitens: bool) -> SubspaceModel:
    means, part = arrays.numbers("means", len(classes), None), arrays / "whitener"
    if whitens != bool(part):
        raise Damaged("its header and its arrays disagree")
    shapes = {"scales": [means.shape[1]], "directions": [means.shape[1], None], "gains": [None]}
    whitener = [part.numbers(name, *shape) for name, shape in shapes.items() if whitens]
    bases = [rows.T for rows in arrays.ragged("bases", len(classes), means.shape[1])]
    variances, priors = arrays.ragged("variances", len(classes)), arrays.numbers("priors", None)
    with checked_as_input():
        return SubspaceModel(
            bases,
            variances,
            entry(tree, "noise_variance", float),
            means=means,
            priors=priors,
            classes=classes,
            whitener=Whitener(*whitener) if whitens else None,
        )


def _restored_summary(arrays: Arrays, model: SubspaceModel) -> Summary:
    (n_classes, width), pooled, part = model.means.shape, None, arrays / "pooled"
    if model.whitener is not None:
        pooled = PooledScatter(part.numbers("factor", None, width), part.numbers("diagonal", width))
    part = arrays / "summaries"
    numbers = {name: part.numbers(name, n_classes) for name in _SUMMARY_NUMBERS}
    counts = part.counts("counts", n_classes)
    if any((values < 0).any() for values in numbers.values()) or not all(
        np.array_equal(numbers[name] > 0, counts > 0) for name in ("masses", "effective_counts")
    ):
        raise Damaged("the sizes of its classes disagree")
    return Summary(
        model.classes,
        counts,
        means=part.numbers("means", n_classes, width),
        sketches=tuple(part.ragged("sketches", n_classes, width)),
        pooled=pooled,
        **numbers,
    )


def _restored_fingerprints(arrays: Arrays) -> Fingerprints | None:
    if not arrays:
        return None
    coverage, chance = (float(arrays.numbers(name)) for name in ("coverage", "chance"))
    if not (0 <= coverage <= 1 and 0 <= chance <= 1):
        raise Damaged("its fingerprints are out of range")
    return Fingerprints(arrays.numbers("hashes", None, kinds="u"), coverage, chance)


def _restored_held_out(arrays: Arrays, n_classes: int, n_models: int) -> HeldOut | None:
    if not arrays:
        return None
    truth = arrays.counts("truth", None, below=n_classes)
    if not (n_rows := len(truth)):
        raise Damaged("it has an empty list of held-out rows")
    is_whole = any(name in arrays for name in ("positions", "probability", "surprise"))
    return HeldOut(
        n_classes,
        float(arrays.numbers("optimism")),
        np.unique(arrays.counts("groups", n_rows), return_inverse=True)[1],
        truth,
        arrays.counts("predicted", n_rows, below=n_classes),
        arrays.numbers("row_std", n_rows),
        arrays.numbers("own", n_rows, n_models, 3),
        arrays.counts("judged", n_rows, n_models, below=n_classes),
        arrays.numbers("nearest", n_rows, n_models, 2),
        arrays.counts("positions", n_rows) if is_whole else None,
        arrays.numbers("probability", n_rows) if is_whole else None,
        arrays.numbers("surprise", n_rows) if is_whole else None,
    )
