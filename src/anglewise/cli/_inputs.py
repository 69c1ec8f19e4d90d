"""Opening the files that a command is given."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._arrays import Array
from .._labels import matched_codes
from .._text import as_text, counted
from ..diagnostics import Naming, fills_gaps, final_step
from ..files import (
    Contents,
    DataFile,
    Options,
    Request,
    columns_of,
    gather,
    load,
)
from ..fitting import Columns, steps_of
from ._messages import say
from ._options import Learning, Reading


def open_data(path: Path, reading: Reading, weighs: bool = False, **request: Any) -> DataFile:
    if reading.no_label and (reading.label or reading.labels):
        raise ValueError("--no-label goes with neither --label nor --labels.")
    if reading.no_group and reading.group:
        raise ValueError("--no-group does not go with --group.")
    options = Options(
        reading.sheet,
        reading.variable,
        reading.samples_in and reading.samples_in.value,
        reading.header,
        reading.decimal,
        reading.encoding,
        None if reading.resize is None else _size(reading.resize),
        reading.max_gb,
        reading.separator,
        reading.labels,
    )
    wanted = Request(
        reading.label or not reading.no_label, reading.group or (), reading.ignore or (), **request
    )
    return DataFile(path, options, wanted, weighs)


def read_data(path: Path, reading: Reading, in_blocks: bool = False, **request: Any) -> Contents:
    """Read a file, and say what was read. With `in_blocks`, large data stay in it."""
    source = open_data(path, reading, **request)
    data = gather(source, reading.drop_incomplete, in_blocks=in_blocks)
    data = replace(data, groups=None) if reading.no_group else data
    found = classes_found(source, data.y)
    if data.groups is not None:
        found += f", {counted(len(set(data.groups.tolist())), 'group')}"
    if source.for_training and data.groups is not None and data.y is not None:
        pairs = pd.DataFrame({"group": data.groups, "label": data.y})[data.labelled]
        if shared := int((pairs.groupby("group")["label"].nunique() > 1).sum()):
            data.notes.append(
                f"Found several classes in {counted(shared, 'group')}. Each counts as one sample; "
                "if samples are numbered afresh for each class or supplier, add a --group for that."
            )
    say_read(source, len(data), found, data.notes)
    return data


def classes_found(source: DataFile, labels: Array | None) -> str:
    if labels is None:
        return "no labels"
    return f'{counted(len(set(labels.tolist()) - {""}), "class")} in "{source.label_name}"'


def only_labelled(data: Contents) -> Contents:
    labelled = data.labelled
    if not labelled.all():
        say(f"Left out {counted(int((~labelled).sum()), 'row')} without a label.")
    return data[labelled]


def say_read(source: DataFile, n_rows: int, found: str, notes: Sequence[str]) -> None:
    features = counted(len(source.roles.columns.features), "feature")
    say(
        f"Read {source.path}: {', '.join(filter(None, [counted(n_rows, 'row'), features, found]))}."
    )
    for note in [source.layout, *notes]:
        say(note)


def open_model(path: Path, max_gb: float) -> Any:
    estimator = load(path, max_gb=max_gb)
    try:
        final_step(estimator)
    except TypeError:
        raise ValueError(f"{path}: it holds a transform, but no classifier or detector.") from None
    return estimator


def columns_for(estimator: Any) -> dict[str, Any]:
    """The part of a request that asks a file for the columns that the estimator takes."""
    impute = fills_gaps(estimator)
    if (columns := columns_of(estimator)) is not None:
        return {"like": columns, "impute": impute}
    width, names = estimator.n_features_in_, getattr(estimator, "feature_names_in_", None)
    features = [str(k + 1) for k in range(width)] if names is None else names.tolist()
    numbers = getattr(steps_of(estimator)[0], "_numeric_names", np.empty(0)).tolist()
    like = Columns(features, names is not None, width)
    return {"like": like, "numeric_names": list(map(as_text, numbers)), "impute": impute}


def columns_to_learn(learning: Learning) -> dict[str, Any]:
    """The part of a request that the options of a new fit decide."""
    return {"columns": learning.columns or (), "impute": learning.impute}


def naming_of(data: Contents) -> Naming:
    """What the file calls its rows and its columns."""
    table, columns = data.source.table, data.source.roles.columns
    features = columns.features if columns.named else [f"column {k}" for k in columns.features]
    line = "column" if table.samples_in_columns else "row"
    line = "file" if data.source.path.is_dir() and not table.shards else line
    return Naming(features, columns.image_size, data.ids, data.places, line)


def table_for(columns: Columns, rows: Array) -> Any:
    """The rows under the names that the estimator knows, if it knows any."""
    return pd.DataFrame(rows, columns=columns.features, copy=False) if columns.named else rows


def as_classes(labels: Array, classes: Array) -> Array:
    """Labels from a file as the model's own, where they are of equal value; else as text."""
    codes, distinct = pd.factorize(labels)
    texts, known = distinct.astype(str).astype(object), classes.tolist()
    matches = zip(texts, matched_codes(texts, classes), strict=True)
    return np.array([text if code < 0 else known[code] for text, code in matches], object)[codes]


def doubt_guessed_labels(data: Contents, classes: Array) -> None:
    """Refuse a column that was taken for the label and holds no class, such as one of batches."""
    if data.y is None or not (data.source.label_is_guessed and data.labelled.any()):
        return
    labels = pd.unique(data.y[data.labelled]).astype(str).astype(object)
    if (matched_codes(labels, classes) < 0).all():
        raise ValueError(
            f'{data.source.path}: the column "{data.source.label_name}" was taken for the labels, '
            f"but holds no class of the model: it begins {labels[:3].tolist()}.\nIf the file has "
            "no labels, add --no-label. Otherwise name their column with --label."
        )


def _size(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"\s*([0-9]+)(?:\s*[x×,]\s*([0-9]+))?\s*", text.lower())):
        raise ValueError(f'--resize takes WIDTHxHEIGHT, such as 32x32, not "{text}".')
    return int(match[1]), int(match[2] or match[1])
