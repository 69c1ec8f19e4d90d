"""Opening the files that a command is given."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._arrays import Array
from .._text import counted
from ..estimators._pipelines import final_step
from ..files import load
from ..files._atomic import require_writable
from ..files.readers._gathering import Contents, gather
from ..files.readers._roles import Columns, Request
from ..files.readers._source import Source
from ..files.readers._table import Options, as_text
from ._messages import say
from ._options import Reading


def open_data(path: Path, reading: Reading, **request: Any) -> Source:
    if sum(map(bool, (reading.label, reading.labels, reading.no_label))) > 1:
        raise ValueError("Give only one of --label, --labels and --no-label.")
    options = Options(
        reading.sheet,
        reading.variable,
        reading.samples_in and reading.samples_in.value,
        reading.header,
        reading.decimal,
        reading.encoding,
        None if reading.resize is None else _size(reading.resize),
        reading.max_gb,
    )
    wanted = Request(
        reading.label or not reading.no_label, reading.group, reading.ignore or (), **request
    )
    return Source(path, options, wanted, reading.labels)


def read_data(path: Path, reading: Reading, in_blocks: bool = False, **request: Any) -> Contents:
    """Read a file, and say what was read. With `in_blocks`, large data stay in it."""
    source = open_data(path, reading, **request)
    data = gather(source, reading.drop_incomplete, in_blocks=in_blocks)
    found = classes_found(source, data.y)
    if data.groups is not None:
        found += f", {counted(len(set(data.groups.tolist())), 'group')}"
    say_read(source, len(data), found, data.notes)
    if source.for_training and data.groups is not None and data.y is not None:
        pairs = pd.DataFrame({"group": data.groups, "label": data.y})[data.labelled]
        if shared := int((pairs.groupby("group")["label"].nunique() > 1).sum()):
            say(
                f"Found several classes in {counted(shared, 'group')}. Each counts as one sample; "
                "if every class numbers its samples afresh, give them ids of their own."
            )
    return data


def classes_found(source: Source, labels: Array | None) -> str:
    if labels is None:
        return "no labels"
    return f'{counted(len(set(labels.tolist()) - {""}), "class")} in "{source.label_name}"'


def only_labelled(data: Contents) -> Contents:
    labelled = data.labelled
    if not labelled.all():
        say(f"Left out {counted(int((~labelled).sum()), 'row')} without a label.")
    return data[labelled]


def say_read(source: Source, n_rows: int, found: str, notes: Sequence[str]) -> None:
    features = counted(len(source.roles.features), "feature")
    say(
        f"Read {source.path}: {', '.join(filter(None, [counted(n_rows, 'row'), features, found]))}."
    )
    for note in notes:
        say(note)


def open_model(path: Path, max_gb: float) -> tuple[Any, Columns]:
    """The estimator, and the columns that it takes."""
    estimator = load(path, max_gb=max_gb)
    try:
        final_step(estimator)
    except TypeError:
        raise ValueError(f"{path}: it holds a transform, but no classifier or detector.") from None
    if hasattr(estimator, "_columns"):
        return estimator, estimator._columns
    width, names = estimator.n_features_in_, getattr(estimator, "feature_names_in_", None)
    features = [str(k + 1) for k in range(width)] if names is None else names.tolist()
    return estimator, Columns(features, names is not None, width)


def table_for(columns: Columns, rows: Array) -> Any:
    """The rows under the names that the estimator knows, if it knows any."""
    return pd.DataFrame(rows, columns=columns.features, copy=False) if columns.named else rows


def as_classes(labels: Array, classes: Array) -> Array:
    """Labels from a file as the model's own, where they are written alike."""
    known = {text(label): label for text in (str, as_text) for label in classes.tolist()}
    codes, distinct = pd.factorize(labels)
    found = [known.get(text, known.get(text.strip(), text)) for text in map(str, distinct.tolist())]
    return np.array(found, dtype=object)[codes]


def check_output(output: Path | None, *inputs: Path | None) -> None:
    if output is not None:
        require_writable(output)
        if output.exists() and any(p and p.exists() and output.samefile(p) for p in inputs):
            raise ValueError(f"{output} is also an input. Write to another file.")


def _size(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"\s*([0-9]+)(?:\s*[x×,]\s*([0-9]+))?\s*", text.lower())):
        raise ValueError(f'--resize takes WIDTHxHEIGHT, such as 32x32, not "{text}".')
    return int(match[1]), int(match[2] or match[1])
