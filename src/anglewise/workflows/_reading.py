"""Opening the files that a workflow is given, and finding the replicates that their ids show."""

import math
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..axes import Columns
from ..estimators import FittedModel, SubspaceClustering, columns_of, fills_gaps
from ..labels import matched_codes
from ..naming import Naming
from ..options import Learning, Reading
from ..readers import Contents, DataFile, Options, Request, gather
from ..samples import are_alike, id_stems, steps_of
from ..storage import load
from ..text import as_text, counted, printable, say

# The rows of about so many samples show whether replicates are alike.
_COMPARED_SAMPLES = 1000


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


def read_data(
    path: Path, reading: Reading, in_blocks: bool = False, learns: bool = False, **request: Any
) -> Contents:
    """Read a file, and say what was read. With `in_blocks`, large data stay in it.

    Only a command that `learns` from the labels takes the names of clusters for them.
    """
    source = open_data(path, reading, **request)
    if source.labels_name_clusters and not learns:
        raise ValueError(
            f"{reading.labels}: its labels are the names of clusters. They were made from these "
            "rows, so nothing can be checked against them. Only fit and adapt take such a sheet."
        )
    data = gather(source, reading.drop_incomplete, in_blocks=in_blocks)
    if reading.no_group:
        data = replace(data, groups=None)
    found = classes_found(source, data.y)
    if data.groups is not None:
        found += f", {counted(len(set(data.groups.tolist())), 'group')}"
    if source.for_training and data.groups is not None and data.y is not None:
        pairs = pd.DataFrame({"group": data.groups, "label": data.y})[data.labelled]
        shared = int((pairs.groupby("group")["label"].nunique() > 1).sum())
        if shared:
            warnings.warn(
                f"Found several classes in {counted(shared, 'group')}. Each counts as one sample; "
                "if samples are numbered afresh for each class or supplier, add a --group for "
                "that.",
                stacklevel=2,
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


def open_model(path: Path, max_gb: float) -> FittedModel:
    estimator = load(path, max_gb=max_gb)
    try:
        return FittedModel(estimator)
    except TypeError:
        is_clustering = isinstance(steps_of(estimator)[-1], SubspaceClustering)
        kind = "clusters" if is_clustering else "a transform"
        raise ValueError(f"{path}: it holds {kind}, but no classifier or detector.") from None


def columns_for(estimator: Any) -> dict[str, Any]:
    """The part of a request that asks a file for the columns that the estimator takes."""
    impute = fills_gaps(estimator)
    columns = columns_of(estimator)
    if columns is not None:
        return {"like": columns, "impute": impute}
    width = estimator.n_features_in_
    names = getattr(estimator, "feature_names_in_", None)
    features = [str(k + 1) for k in range(width)] if names is None else names.tolist()
    numbers = getattr(steps_of(estimator)[0], "_numeric_names", np.empty(0)).tolist()
    like = Columns(features, names is not None, width)
    return {"like": like, "numeric_names": list(map(as_text, numbers)), "impute": impute}


def columns_to_learn(learning: Learning) -> dict[str, Any]:
    """The part of a request that the options of a new fit decide."""
    return {"columns": learning.columns or (), "impute": learning.impute}


def naming_of(data: Contents) -> Naming:
    """What the file calls its rows and its columns."""
    table = data.source.table
    columns = data.source.roles.columns
    features = columns.features if columns.named else [f"column {k}" for k in columns.features]
    line = "column" if table.samples_in_columns else "row"
    if data.source.path.is_dir() and not table.shards:
        line = "file"
    measures = columns.unit or table.unit, columns.quantity or table.quantity
    return Naming(features, columns.image_size, data.ids, data.places, line, *measures)


def table_for(columns: Columns, rows: Array) -> Any:
    """The rows under the names that the estimator knows, if it knows any."""
    if columns.named:
        return pd.DataFrame(rows, columns=columns.features, copy=False)
    return rows


def blocks_for_model(data: Contents) -> Iterator[tuple[Any, slice]]:
    """The rows in blocks as the estimator takes them, each with its place among all rows."""
    columns = data.source.roles.columns
    return ((table_for(columns, X), place) for X, place in data.blocks())


def as_classes(labels: Array, classes: Array) -> Array:
    """Labels from a file as the model's own, where they are of equal value; else as text."""
    codes, distinct = pd.factorize(labels)
    texts = distinct.astype(str).astype(object)
    known = classes.tolist()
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
    match = re.fullmatch(r"\s*([0-9]+)(?:\s*[x×,]\s*([0-9]+))?\s*", text.lower())
    if not match:
        raise ValueError(f'--resize takes WIDTHxHEIGHT, such as 32x32, not "{text}".')
    return int(match[1]), int(match[2] or match[1])


def with_replicates(
    data: Contents, reading: Reading, fitted: FittedModel | None = None, n_earlier: int = 0
) -> Contents:
    """With the groups that the ids show, if they show any. Near copies are the library's to find.

    Under --no-group each row is a group of its own, named apart from `n_earlier` rows of a model.
    Rows without labels are compared within the classes that the `fitted` model gives them.
    """
    if reading.no_group:
        return replace(data, groups=-1 - n_earlier - np.arange(len(data)))
    if data.groups is not None or data.ids is None:
        return data
    codes = np.full(len(data), -1)
    if data.y is not None:
        codes[data.labelled] = pd.factorize(data.y[data.labelled])[0]
    stems = id_stems(data.ids, codes)
    if stems is None:
        return data
    numbers = pd.factorize(stems)[0]
    step = math.ceil((numbers.max() + 1) / _COMPARED_SAMPLES)
    some = np.flatnonzero(numbers % step == 0)
    X = data.rows(some)
    codes = codes[some]
    if fitted is not None and not data.labelled.all():
        rows = fitted.model_rows(table_for(data.source.roles.columns, X))
        codes = fitted.decider.winners(rows)
    if not are_alike(X, numbers[some], codes):
        return data
    first, second = map(printable, data.ids[numbers == np.bincount(numbers).argmax()][:2])
    say(
        f'Took ids such as "{first}" and "{second}" for replicates, since their rows are alike: '
        f"{len(data):,} rows are {counted(numbers.max() + 1, 'sample')}. --no-group turns this off."
    )
    return replace(data, groups=stems)


def read_for_model(
    fitted: FittedModel,
    path: Path,
    reading: Reading,
    id_column: str | None = None,
    keep: Sequence[str] = (),
    learns: bool = False,
) -> Contents:
    """A file's rows in the model's columns. Large data stay in the file."""
    request = columns_for(fitted.estimator)
    return read_data(
        path,
        reading,
        in_blocks=True,
        learns=learns,
        identify=id_column or True,
        keep=keep,
        **request,
    )


def can_use_labels(fitted: FittedModel, found: Contents, needs_labels: bool) -> bool:
    """Whether labels mean anything to the model. One of one class may have been fitted without."""
    if len(fitted.classes) > 1:
        return True
    if not fitted.detects:
        return False
    try:
        fitted.codes_of(np.asarray(found.y)[found.labelled])
    except ValueError as error:
        if needs_labels:
            raise
        say(f"{error}\nThe labels are not used.")
        return False
    return True
