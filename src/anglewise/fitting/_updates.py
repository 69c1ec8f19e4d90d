"""A finished fit as the start of another. Its rows are gone, so its summary stands for them."""

import warnings
from dataclasses import replace

import numpy as np

from ..arrays import Array, Integers, to_host
from ..labels import class_codes, rows_by_code
from ..novelty import HeldOut, combined
from ..samples import UNKNOWN_CLASS, Fingerprints, Rows
from ..summaries import Summary
from ._fit import Ensemble, Fit

# A fit remembers this many groups, in 0.8 MB, to tell later replicates from new samples.
_REMEMBERED_GROUPS = 100_000
# An update holds out no row of an old class if over this share may be training rows unrecognised.
_MOST_HIDDEN_SHARE = 0.01


def without_classes(earlier: Fit, dropped: Array) -> Fit:
    """A fit that is only good to be continued: the classes are still in its model."""
    classes = earlier.classes
    gone = classes[class_codes(classes, dropped) >= 0]
    if earlier.fingerprints and (earlier.fingerprints.class_hashes == UNKNOWN_CLASS).any():
        warnings.warn(
            "The model does not know the classes of some rows that it has fingerprints of, as in a "
            "file of version 2, so those stay. To be rid of them, fit the model again.",
            stacklevel=2,
        )
    return replace(
        earlier,
        summary=earlier.summary.without(dropped),
        fingerprints=earlier.fingerprints and earlier.fingerprints.without(gone),
        limits=earlier.limits and without_classes(earlier.limits, dropped),
    )


def with_text_labels(earlier: Fit) -> Fit:
    """The same, with labels that are numbers written out, so that words can join them."""
    model = earlier.model
    summary = earlier.summary
    ensemble = earlier.ensemble
    if ensemble is not None:
        members = [replace(one, _fit=with_text_labels(one._fit)) for one in ensemble.members]
        ensemble = Ensemble(members, ensemble.temperature)
    return replace(
        earlier,
        ensemble=ensemble,
        limits=earlier.limits and with_text_labels(earlier.limits),
        model=model.replace(classes=model.classes.astype(str).astype(object)),
        summary=replace(summary, classes=summary.classes.astype(str).astype(object)),
    )


def unseen(sample: Rows, earlier: Fit | None) -> Array:
    """Which rows have no copy or replicate in the earlier summary. Only those can be held out."""
    if earlier is None or not len(sample):
        return np.ones(len(sample), dtype=bool)
    new_class = earlier.summary.over(sample.classes).counts[sample.codes] == 0
    new = ~_copies(sample, earlier.fingerprints, ~new_class)
    if sample.groups is not None:
        new &= earlier.groups is not None and ~np.isin(sample.groups, earlier.groups)
    return new_class | new


def _copies(sample: Rows, fingerprints: Fingerprints | None, suspects: Array) -> Array:
    """Marks the rows that may be earlier training rows, given again, and their replicates."""
    nobody = np.zeros(len(sample), dtype=bool)
    if fingerprints is None or not suspects.any():
        return nobody
    matched = fingerprints.matches(to_host(sample.X)) & suspects
    count = int(matched.sum())
    if fingerprints.by_chance(count, int(suspects.sum())):
        return nobody
    warnings.warn(
        f"The model already had at least {count:,} of these rows. They now count twice in the "
        "subspaces, and once in the cross-validated figures. An update needs only the new rows.",
        stacklevel=2,
    )
    n_hidden = count / max(fingerprints.coverage, 1e-9) - count
    if n_hidden > _MOST_HIDDEN_SHARE * len(sample):
        return suspects
    return np.isin(sample.units, sample.units[matched])


def groups_of(sample: Rows, rest: Summary | None, is_new: Array) -> tuple[Integers, Array | None]:
    """The new independent samples of each class, and the groups if all can be remembered."""
    counts = replace(sample, codes=np.where(is_new, sample.codes, -1)).group_counts
    if sample.groups is None:
        return counts + (rest.over(sample.classes).counts if rest else 0), np.empty(0, np.uint64)
    # Only the sample's groups are counted, since a count of all would need memory for each.
    return counts, None if rest else joined_groups(sample.groups)


def joined_groups(*sets: Array | None) -> Array | None:
    known = [groups for groups in sets if groups is not None]
    groups = np.unique(np.concatenate(known)) if len(known) == len(sets) else None
    if groups is not None and len(groups) <= _REMEMBERED_GROUPS:
        return groups
    return None


def _with_new_rivals(held: HeldOut, is_new_class: Array) -> HeldOut:
    """The old held-out rows never met the new classes, and cannot be scored again.

    Two classes are taken for each other about equally often. So for each row of a new class that
    was taken for an old one, a row of that old class is counted as making the opposite mistake.
    """
    mistakes = np.flatnonzero(is_new_class[held.truth] & ~is_new_class[held.predicted])
    columns = {name: column.copy() for name, column in held.columns.items()}
    right = np.random.default_rng(0).permutation(np.flatnonzero(~held.wrong))
    for code, rows in rows_by_code(held.predicted[mistakes]):
        mirrored = right[held.truth[right] == code][: len(rows)]
        mirrors = mistakes[rows][: len(mirrored)]
        columns["predicted"][mirrored] = held.truth[mirrors]
        for name in columns.keys() & {"probability", "surprise"}:
            columns[name][mirrored] = columns[name][mirrors]
    return replace(held, **columns)


def merged_with_earlier(earlier: Fit, later: Fit, n_unseen: int) -> Fit:
    """The later fit, which knows only its own rows' groups and figures, with the earlier's too."""
    classes = later.model.classes
    old_classes = earlier.model.classes
    # A class that was dropped has no past, even if it has come back.
    kept = class_codes(old_classes, earlier.summary.classes) >= 0
    codes = np.where(kept, class_codes(old_classes, classes), -1)
    group_counts = later.group_counts.copy()
    group_counts[codes[kept]] += earlier.group_counts[kept]

    sizes = (int(earlier.summary.counts.sum()), n_unseen)
    new = later.held_out
    if new is not None and new.positions is not None:
        new = replace(new, positions=new.positions + earlier.n_given)

    def joined(old: HeldOut | None) -> HeldOut | None:
        both = old and combined([old.recoded(codes, len(classes)), new], sizes)
        return both and _with_new_rivals(both, earlier.summary.over(classes).counts == 0)

    temperature = earlier.temperature * earlier.model.noise_variance / later.model.noise_variance
    if new is not None:
        temperature = np.exp(np.average(np.log([temperature, later.temperature]), weights=sizes))
    held_out = joined(earlier.held_out)
    fingerprints = later.fingerprints
    if earlier.fingerprints is not None and fingerprints is not None:
        fingerprints = earlier.fingerprints.joined(fingerprints, (sizes[0], later.n_given))
    return replace(
        later,
        group_counts=group_counts,
        groups=joined_groups(earlier.groups, later.groups),
        n_given=earlier.n_given + later.n_given,
        held_out=held_out,
        temperature=float(temperature) if held_out or earlier.reference else 1.0,
        reference=joined(earlier.reference),
        columns=earlier.columns,
        origin=earlier.origin and replace(earlier.origin, updated=True),
        fingerprints=fingerprints,
        outliers=np.append(earlier.outliers, later.outliers + earlier.n_given),
    )
