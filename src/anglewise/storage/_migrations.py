"""Earlier versions of the model file, rewritten as the next one. Nothing else knows of them."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Floats
from ..fitting import priors_by_label
from ..samples import UNKNOWN_CLASS
from ._fit_records import restored_priors, stored_priors
from ._parts import Arrays, Damaged, Tree, checked_as_input, entries, entry, restored_labels

FORMAT_VERSION = 3


def migrate(header: Tree, arrays: Arrays) -> None:
    """Change the header and the arrays into those of the present version."""
    version = entry(header, "version", int)
    if version < 2:
        _from_version_1(header, arrays)
    if version < 3:
        _from_version_2(header, arrays)


def _from_version_1(header: Tree, arrays: Arrays) -> None:
    columns = entry(header, "columns", dict | None)
    if columns is not None:
        columns["weight"] = None
    for tree, own in _estimators(entry(header, "estimator", dict), arrays):
        kind = entry(tree, "type", str)
        arguments = entry(tree, "arguments", dict)
        if kind == "SubspaceNoveltyDetector":
            arguments["robust"] = False
        if kind == "SavitzkyGolay":
            tree["_uses_scipy"] = True
        if "fit" in tree:
            _fit_from_version_1(entry(tree, "fit", dict), own, arguments.get("priors"))


def _fit_from_version_1(fit: Tree, arrays: Arrays, priors: object) -> None:
    """Every row weighed 1, and little was kept of the held-out rows."""
    classes = restored_labels(fit, "classes")
    counts = (arrays / "summaries").counts("counts", len(classes)).astype(float)
    (arrays / "summaries").put(masses=counts, effective_counts=counts, units=np.sign(counts))
    for held in _held_out(arrays):
        n_rows = len(held.counts("truth", None))
        held.put(positions=np.full(n_rows, -1), strengths=np.zeros(n_rows), optimism=0.0)
    arrays.put(outliers=np.empty(0, dtype=np.intp))
    with checked_as_input():
        fit["priors"] = stored_priors(priors_by_label(restored_priors(priors), classes))
    fit["n_given"] = int(counts.sum())
    fit["novelty_rank"] = None


def _from_version_2(header: Tree, arrays: Arrays) -> None:
    header["copies"] = {}
    columns = entry(header, "columns", dict | None)
    if columns is not None:
        group = entry(columns, "group", str | None)
        columns["groups"] = [] if group is None else [group]
        columns |= {"unit": "", "quantity": "", "image_depth": None, "unmarked_per_cent": False}
        columns["selected_from"] = ""
    for tree, own in _estimators(entry(header, "estimator", dict), arrays):
        _give_one_stretch(tree, own)
        if tree.get("_uses_scipy"):
            own.put(_given_weights=_scipy_weights(tree))
        if "fit" in tree:
            _fit_from_version_2(entry(tree, "fit", dict), own)
        if "ensemble" in tree:
            ensemble = entry(tree, "ensemble", dict)
            (own / "ensemble").copy_all(entry(ensemble, "copies", dict))
            for k, view in enumerate(entries(ensemble, "views", list)):
                for position, step in enumerate(view):
                    for inner, of_step in _estimators(
                        step, own / "ensemble" / "views" / k / position
                    ):
                        _give_one_stretch(inner, of_step)
            for k, member in enumerate(entries(ensemble, "members", dict)):
                of_member = own / "ensemble" / "members" / k
                _fit_from_version_2(entry(member, "fit", dict), of_member)
                # Later members may have more landmarks than their folds had, so they must not judge
                # novelty. Without positions, their held-out rows are not matched with the first's.
                for held in _held_out(of_member) if k else ():
                    held.remove("positions", "probability", "surprise")


def _give_one_stretch(step: Tree, arrays: Arrays) -> None:
    """Filters and baselines ran across any holes in the axis, and the model was trained so."""
    if step["type"] in ("SavitzkyGolay", "BaselineCorrection") and "n_features_in_" in step:
        arrays.put(stretches_=[[0, entry(step, "n_features_in_", int)]])


def _fit_from_version_2(fit: Tree, arrays: Arrays) -> None:
    """Rows were judged against the predicted class, and the class model measured only that."""
    # This leaves the model as it is, and lets a small class borrow that an update adds.
    fit["borrows"] = True
    (arrays / "summaries" / "pooled").take_over(arrays / "pooled")
    if fingerprints := arrays / "fingerprints":
        n_hashes = len(fingerprints.numbers("hashes", None))
        fingerprints.put(class_hashes=np.full(n_hashes, UNKNOWN_CLASS, dtype=np.uint32))
    n_models = 1 if entry(fit, "novelty_rank", int | None) is None else 2
    for held in _held_out(arrays):
        predicted = held.counts("predicted", None)
        plain = [held.numbers("plain", 3, len(predicted)) for _ in range(n_models - 1)]
        own = [held.numbers("own", 3, len(predicted)), *plain]
        nearest = [held.numbers("chosen", 3, len(predicted)), *plain]
        held.put(
            own=np.transpose(own, (2, 0, 1)),
            judged=np.column_stack([predicted] * n_models),
            nearest=np.transpose(nearest, (2, 0, 1))[:, :, ::2],
            row_std=held.numbers("strengths", len(predicted)),
        )
        # The position -1 marked a row that had come from version 1.
        if (held.counts("positions", len(predicted), least=-1) < 0).any():
            held.remove("positions", "probability", "surprise")


def _scipy_weights(tree: Tree) -> Floats:
    """A model that was trained on SciPy's filter needs its errors at wide windows too."""
    from scipy.signal import savgol_filter

    arguments = entry(tree, "arguments", dict)
    window, order, derivative = (
        entry(arguments, key, int) for key in ("window", "order", "derivative")
    )
    if not 0 < window <= entry(tree, "n_features_in_", int):
        raise Damaged("the window of its filter is out of range")
    with checked_as_input():
        return savgol_filter(np.eye(window), window, order, deriv=derivative, axis=1)


def _estimators(tree: Tree, arrays: Arrays) -> Iterator[tuple[Tree, Arrays]]:
    """Each fitted estimator in the tree, apart from an ensemble's views, with its arrays."""
    if entry(tree, "type", str) == "Pipeline":
        for k, step in enumerate(entries(tree, "steps", list)):
            if step and step[-1]:
                yield from _estimators(step[-1], arrays / k)
        return
    yield tree, arrays
    if "fit" in tree and (inner := entry(entry(tree, "fit", dict), "transformer", dict | None)):
        yield from _estimators(inner, arrays / "transformer")


def _held_out(arrays: Arrays) -> list[Arrays]:
    return [held for held in (arrays / "validation", arrays / "reference") if held]
