"""What `anglewise fit` does: a new estimator from a file, or an old one brought up to date."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .._arrays import Array
from .._text import counted
from ..estimators import SemiSupervisedSubspaceClassifier, SubspaceNoveltyDetector
from ..estimators._pipelines import final_step
from ..estimators.learning._steps import fit_steps, steps_of
from ..estimators.streams._blocks import learn_columns
from ..estimators.streams._past import Past
from ..files.readers._gathering import Contents, gather
from ..files.readers._labels import typed_labels
from ._estimators import build
from ._inputs import as_classes, open_data, open_model, read_data, table_for
from ._messages import say
from ._options import Learning, Reading
from ._parts import ClusterRows, LocalRows


def new_estimator(
    path: Path, reading: Reading, learning: Learning, unlabelled: Path | None, client: Any
) -> Any:
    estimator = build(learning, calibrate=True)
    rows = _rows(path, reading, client, unlabelled is None, columns=learning.columns)
    columns = rows.source.roles.columns
    labels = np.array(["member"]) if rows.labels is None else rows.labels
    n_classes = len(set(labels.tolist()) - {""})
    if not n_classes:
        raise ValueError(f"{path}: every label is empty. For one class, add --no-label.")
    some_unlabelled = unlabelled is not None or n_classes < len(labels)
    if n_classes == 1:
        if some_unlabelled:
            raise ValueError("Unlabelled rows can be used only with two or more classes.")
        say("There is one class, so the model is a novelty detector.")
        estimator = build(learning, SubspaceNoveltyDetector)
    if isinstance(rows, LocalRows) and some_unlabelled:
        estimator = _self_trained(rows.contents, reading, learning, unlabelled)
    elif isinstance(rows, LocalRows) and (X := rows.contents.X) is not None:
        fit_steps(estimator, table_for(columns, X), labels[rows.codes], rows.contents.groups)
    else:
        learn_columns(steps_of(estimator), table_for(columns, np.eye(2, len(columns.features))))
        rows.fit(estimator, _typed(labels), None)
    estimator._columns = columns
    return estimator


def updated_estimator(
    model: Path, path: Path | None, reading: Reading, drop: list[str], client: Any
) -> Any:
    estimator, columns = open_model(model, reading.max_gb)
    last = final_step(estimator)
    dropped = last._to_drop(as_classes(np.array(drop, dtype=object), last.classes_))
    if path is None:
        last._drop(dropped)
        return estimator
    rows = _rows(path, reading, client, True, like=columns)
    past = Past.of(last._fit).without(dropped)
    if rows.labels is None:
        if len(last.classes_) > 1 or not isinstance(last, SubspaceNoveltyDetector):
            raise ValueError(f"{path}: an update needs labels. Name their column with --label.")
        labels = last.classes_
    else:
        labels = as_classes(rows.labels, last.classes_)
        if not isinstance(last.classes_.tolist()[0], str):
            new = np.array([isinstance(label, str) for label in labels])
            labels[new] = _typed(labels[new])
            if any(isinstance(label, str) and label for label in labels):
                past, labels = past.with_text_labels(), labels.astype(str).astype(object)
    rows.fit(estimator, labels, past)
    return estimator


def _rows(
    path: Path, reading: Reading, client: Any, in_blocks: bool, **request: Any
) -> LocalRows | ClusterRows:
    if client is None:
        return LocalRows(read_data(path, reading, in_blocks, **request))
    return ClusterRows(open_data(path, reading, **request), reading.drop_incomplete, client)


def _typed(labels: Array) -> Array:
    """Whole numbers as such, even if "" stands among them."""
    typed, known = labels.astype(object), labels.astype(str) != ""
    typed[known] = typed_labels(typed[known].astype(str))
    return typed


def _self_trained(found: Contents, reading: Reading, learning: Learning, more: Path | None) -> Any:
    if found.X is None:
        say("Learning from rows without labels takes all rows in memory.")
        found = gather(found.source, reading.drop_incomplete)
    columns, groups = found.source.roles.columns, found.groups
    distinct, codes = np.unique(np.asarray(found.y), return_inverse=True)
    X, y = np.asarray(found.X), _typed(distinct)[codes]
    if more is not None:
        bare = replace(reading, label=None, labels=None, no_label=True, group=None, ignore=None)
        extra = read_data(more, bare, like=columns)
        X, y = np.vstack([X, np.asarray(extra.X)]), np.append(y, [""] * len(extra))
        if groups is not None:
            own = range(len(extra)) if extra.groups is None else extra.groups
            groups = np.append(groups, [f"\n{group}" for group in own])
    say(f"Learning also from {counted(int((y == '').sum()), 'row')} without a label.")
    estimator = build(learning, SemiSupervisedSubspaceClassifier, calibrate=True, unlabelled="")
    return fit_steps(estimator, table_for(columns, X), y, groups)
