"""Verifying the samples of a file, and monitoring a file's history of batches."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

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
from ..estimators import UNNAMED_CLASS
from ..options import BatchOrder, Reading
from ..pages import names
from ..text import say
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
    if expect is not None or fitted.classes.tolist() == [UNNAMED_CLASS]:
        reading = replace(reading, no_label=not (reading.label or reading.labels))
    found = read_for_model(fitted, path, reading, id_column)
    naming = naming_of(found)
    claimed = found.y if expect is None and found.labelled.any() else expect
    try:
        codes = claimed_codes(fitted, claimed, len(found), naming)
    except ValueError as error:
        if expect is not None:
            raise
        raise ValueError(
            f"{path}: {error}\nClaim one class for all with --expect, or name the claims with "
            "--label or --labels."
        ) from None
    # Replicates that only their ids show must not join samples with different claims.
    found = with_replicates(replace(found, y=codes), reading)
    groups = None if reading.no_group else found.groups
    result = verify_blocks(fitted, blocks_for_model(found), found.rows, codes, groups, naming)
    return replace(result, _n_left_out=found.n_incomplete)


def verdict_lines(result: Verification) -> Iterator[bytes]:
    lines = result._lines()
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
    return monitor_field(fitted, data, batch_names, batches, naming)
