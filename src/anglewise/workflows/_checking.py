"""Screening a file, planning from it, and auditing a model on it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..diagnostics import Audit, Field, Plan, Screening, audit_field, plan_labels, screen_blocks
from ..options import Learning, Reading
from ..readers import Contents
from ..text import say
from ._estimators import estimator_for, for_columns
from ._reading import (
    as_classes,
    blocks_for_model,
    can_use_labels,
    columns_to_learn,
    doubt_guessed_labels,
    naming_of,
    only_labelled,
    open_model,
    read_data,
    read_for_model,
    with_replicates,
)


def screen_file(
    path: Path, reading: Reading, learning: Learning, id_column: str | None
) -> Screening:
    estimator = estimator_for(learning)
    request = columns_to_learn(learning)
    found = read_data(path, reading, True, identify=id_column or True, needs_label=False, **request)
    estimator = for_columns(estimator, found.source.roles.columns, learning)
    return screen_contents(estimator, with_replicates(found, reading))


def screen_contents(estimator: Any, found: Contents) -> Screening:
    """What `screen` finds in a file's contents, for an estimator that has yet to be fitted."""
    result = screen_blocks(estimator, found.blocks, len(found), found.y, found.groups)
    return replace(result, _naming=naming_of(found))


def plan_from_file(
    path: Path, reading: Reading, learning: Learning, target_error: float, probability: float
) -> Plan:
    estimator = estimator_for(learning, calibrate=False)
    found = read_data(path, reading, identify=True, **columns_to_learn(learning))
    if not found.labelled.any():
        raise ValueError("A plan needs labels.")
    found = with_replicates(only_labelled(found), reading)
    say("Fitting subsets of the pilot…")
    return plan_labels(
        np.asarray(found.X),
        np.asarray(found.y),
        target_error=target_error,
        groups=found.groups,
        estimator=for_columns(estimator, found.source.roles.columns, learning),
        probability=probability,
    )


def audit_file(
    model: Path, path: Path, reading: Reading, id_column: str | None, needs_labels: bool
) -> Audit:
    fitted = open_model(model, reading.max_gb)
    found = read_for_model(fitted, path, reading, id_column)
    if not fitted.detects:
        doubt_guessed_labels(found, fitted.classes)
    labels = None
    if found.labelled.any() and can_use_labels(fitted, found, needs_labels):
        found = only_labelled(found)
        labels = as_classes(np.asarray(found.y), fitted.classes)
    elif needs_labels:
        raise ValueError("--max-error needs labels: without them the error cannot be known.")
    found = with_replicates(found, reading, fitted)
    blocks = blocks_for_model(found)
    data = Field.of(fitted, blocks, len(found), labels, found.groups, found.X is not None)
    return audit_field(fitted, data, naming_of(found))
