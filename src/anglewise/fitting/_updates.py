"""A finished fit as the start of another. Its rows are gone, so its summary stands for them."""

import warnings
from dataclasses import replace

import numpy as np

from .._arrays import Array
from ..model import class_codes
from . import _tuning as tuning
from ._fit import Fit
from ._held_out import HeldOut, combined
from ._rows import Rows


def without_classes(earlier: Fit, dropped: Array) -> Fit:
    """A fit that is only good to be continued: the classes are gone from its summary alone."""
    return replace(earlier, summary=earlier.summary.without(dropped))


def with_text_labels(earlier: Fit) -> Fit:
    """The same, with labels that are numbers written out, so that words can join them."""
    model, summary = earlier.model, earlier.summary
    return replace(
        earlier,
        model=model.replace(classes=model.classes.astype(str).astype(object)),
        summary=replace(summary, classes=summary.classes.astype(str).astype(object)),
    )


def unseen(sample: Rows, earlier: Fit | None) -> Array:
    """Which rows surely have no replicate in the earlier summary. Only those can be held out."""
    if earlier is None or sample.groups is None:
        return np.ones(len(sample), dtype=bool)
    new_class = earlier.summary.over(sample.classes).counts[sample.codes] == 0
    new_group = earlier.groups is not None and ~np.isin(sample.groups, earlier.groups)
    return new_class | new_group


def after(earlier: Fit, later: Fit, n_unseen: int) -> Fit:
    """The later fit, which knows only its own rows' groups and figures, with the earlier's too."""
    classes, old_classes = later.model.classes, earlier.model.classes
    # A class that was dropped has no past, even if it has come back.
    kept = class_codes(old_classes, earlier.summary.classes) >= 0
    codes = np.where(kept, class_codes(old_classes, classes), -1)
    group_counts = later.group_counts.copy()
    group_counts[codes[kept]] += earlier.group_counts[kept]
    groups = None
    if earlier.groups is not None and later.groups is not None:
        groups = np.union1d(earlier.groups, later.groups)

    sizes, new = (int(earlier.summary.counts.sum()), n_unseen), later.held_out
    new = new and replace(new, positions=new.positions + earlier.n_given)

    def joined(old: HeldOut | None) -> HeldOut | None:
        return old and combined([old.recoded(codes, len(classes)), new], sizes)

    temperature = earlier.temperature * earlier.model.noise_variance / later.model.noise_variance
    if new is not None:
        temperature = np.exp(np.average(np.log([temperature, later.temperature]), weights=sizes))
    return replace(
        later,
        group_counts=group_counts,
        groups=None if groups is None or len(groups) > tuning.REMEMBERED_GROUPS else groups,
        n_given=earlier.n_given + later.n_given,
        held_out=(held_out := joined(earlier.held_out)),
        temperature=float(temperature) if held_out else 1.0,
        reference=joined(earlier.reference),
        columns=earlier.columns,
    )


def warn_of_letter_case(old: Array, classes: Array) -> None:
    """Warn if one of `classes` is new, and differs from an old one only by letter case."""
    known = {str(label).casefold(): label for label in old.tolist()}
    for label in classes[class_codes(classes, old) < 0].tolist():
        if (twin := known.get(str(label).casefold(), label)) != label and isinstance(twin, str):
            warnings.warn(
                f"The new class {label!r} differs from the class {twin!r} only by letter case. "
                "They count as different classes.",
                stacklevel=4,
            )
            return
