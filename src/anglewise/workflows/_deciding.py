"""Verifying the samples of a file, and monitoring a file's history of batches."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from ..arrays import Array, Integers
from ..diagnostics import (
    Field,
    Monitoring,
    Verification,
    batches_in_order,
    claimed_codes,
    monitor_field,
    require_limits,
    verify_blocks,
)
from ..estimators import UNNAMED_CLASS, FittedModel
from ..options import BatchOrder, Reading
from ..readers import Contents
from ..text import listed, names, say
from ..writing import csv_lines
from ._reading import (
    as_classes,
    blocks_for_model,
    can_use_labels,
    doubt_guessed_labels,
    naming_of,
    open_model,
    read_for_model,
    with_replicates,
)

# The CSV is written in pieces of so many lines.
_LINES_AT_ONCE = 10_000


def verify_file(
    model: Path, path: Path, reading: Reading, expect: str | None, id_column: str | None
) -> Verification:
    """`expect` is the class that is claimed for all. Without it, the labels are the claims."""
    if expect is not None and (reading.label or reading.labels):
        raise ValueError("--expect goes with neither --label nor --labels.")
    fitted = open_model(model, reading.max_gb)
    are_named = bool(reading.label or reading.labels)
    found = read_for_model(fitted, path, reading, id_column)
    skipped = found.source.table.skipped
    if skipped:
        warnings.warn(
            f"Files that hold no spectrum were not verified: {listed(skipped)}.", stacklevel=2
        )
    naming = naming_of(found)
    claimed: Array | str | None = found.y if found.labelled.any() else None
    if expect is not None or (len(fitted.classes) == 1 and not are_named):
        claimed = expect
    try:
        codes = claimed_codes(fitted, claimed, len(found), naming)
    except ValueError as error:
        if expect is not None:
            raise
        raise ValueError(
            f"{path}: {error}\nClaim one class for all with --expect, or name the claims with "
            "--label or --labels."
        ) from None
    if claimed is not found.y:
        _warn_of_other_labels(fitted, found, codes)
    # Replicates that only their ids show must not join samples with different claims.
    found = with_replicates(replace(found, y=codes), reading)
    groups = None if reading.no_group else found.groups
    result = verify_blocks(fitted, blocks_for_model(found), found.rows, codes, groups, naming)
    return replace(result, _left_out=tuple(found.incomplete_places.tolist()))


def _warn_of_other_labels(fitted: FittedModel, found: Contents, claims: Integers) -> None:
    """A column that only may hold labels is no reason, nor is a class that has no name."""
    is_unnamed = fitted.classes.tolist() == [UNNAMED_CLASS]
    if found.y is None or found.source.label_is_guessed or is_unnamed:
        return
    claim = str(fitted.classes[claims[0]])
    others = [
        label
        for label in pd.unique(found.y[found.labelled]).tolist()
        if str(label).strip().casefold() != claim.strip().casefold()
    ]
    if others:
        text = f'All samples are verified as "{claim}", although the file labels some'
        warnings.warn(f"{text} {listed(others)}.", stacklevel=2)


def verdict_lines(result: Verification) -> Iterator[bytes]:
    lines = result.lines()
    while piece := list(islice(lines, _LINES_AT_ONCE)):
        yield csv_lines(piece)


def monitor_file(
    model: Path, path: Path, reading: Reading, batch: str | None, order: BatchOrder | None
) -> Monitoring:
    """`batch` names a column. In a folder of files, the batches are by default its subfolders."""
    if batch is None and not path.is_dir():
        raise ValueError("Name the column of batches or dates with --batch.")
    batch = batch or "folder"
    fitted = open_model(model, reading.max_gb)
    require_limits(fitted)
    reading = replace(reading, ignore=[*(reading.ignore or []), batch])
    found = read_for_model(fitted, path, reading, keep=[batch])
    if not fitted.detects:
        doubt_guessed_labels(found, fitted.classes)
    labels = None
    if found.labelled.any() and can_use_labels(fitted, found, needs_labels=False):
        labels = as_classes(np.asarray(found.y), fitted.classes)
    naming = naming_of(found)
    batch_names, batches = batches_in_order(np.asarray(found.kept), order, naming)
    shown = batch_names.tolist()
    if len(shown) > 4:
        shown = [*shown[:3], "…", shown[-1]]
    say(f"Took the batches in this order: {names(shown)}.")
    found = with_replicates(found, reading, fitted)
    data = Field.of(fitted, blocks_for_model(found), len(found), labels, found.groups, False)
    result = monitor_field(fitted, data, batch_names, batches, naming)
    return replace(result, _n_left_out=len(found.incomplete_places))
