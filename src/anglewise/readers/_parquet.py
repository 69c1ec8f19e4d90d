"""Parquet files and folders, through the optional pyarrow."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np

from ..arrays import Array
from ..text import listed, require
from ._folders import files_in
from ._matrix import require_matrix_size
from ._names import LABEL_NAMES, choose, key
from ._table import Block, Kind, Options, Table, as_texts

SUFFIXES = (".parquet", ".pq")
__all__ = ["SUFFIXES", "parquet_table"]

# A worker's share of a file takes about 1 GB.
_SHARD_CELLS = 2**27


class Part(NamedTuple):
    """One file. For one in the folder `label=a`, `keys` is {"label": "a"}."""

    path: Path
    keys: dict[str, str]


def find_parts(path: Path) -> tuple[list[Part], list[str]]:
    """The parts in Dask's order, where part.2 comes before part.10, and notes on other files."""
    if not path.is_dir():
        return [Part(path.absolute(), {})], []
    import pyarrow as pa
    import pyarrow.dataset as ds

    found = [file for file in files_in(path) if file.suffix.lower() in SUFFIXES]
    skipped = [file for file in found if _is_scratch(file)]
    files = [file for file in found if not _is_scratch(file)]
    notes = [f'Skipped, for the "_" that starts a name: {listed(skipped, 3)}.'] if skipped else []
    if not files:
        raise ValueError(f"it holds only the unfinished or private parts {listed(skipped, 3)}.")
    folders = (name for file in files for name in file.parent.parts if "=" in name)
    names = list(dict.fromkeys(unquote(name.partition("=")[0]) for name in folders))
    # As strings the values stay as typed; pyarrow would infer that 01 is 1.
    hive = ds.partitioning(pa.schema([(name, pa.string()) for name in names]), flavor="hive")
    parts = []
    for file in files:
        keys = ds.get_partition_keys(hive.parse(f"/{file.as_posix()}"))
        parts.append(Part((path / file).absolute(), {name: keys.get(name) or "" for name in names}))
    return parts, notes


def _is_scratch(file: Path) -> bool:
    """Whether the file lies under a name such as `_temporary`, which Spark too passes over."""
    return any(name.startswith("_") and "=" not in name for name in file.parts)


class _Shard(NamedTuple):
    part: Part
    row_groups: list[int]
    first_row: int


def parquet_table(path: Path, options: Options) -> Table:
    """Numeric columns are the features, unless a column holds a vector in each row."""
    require("pyarrow", "parquet")
    import pyarrow.parquet as pq

    parts, notes = find_parts(path)
    # Spark and Dask also write parts without rows, whose columns may have no type.
    first = next((part for part in parts if pq.read_metadata(part.path).num_rows), parts[0])
    schema = pq.read_schema(first.path)
    lists = [field.name for field in schema if hasattr(field.type, "value_field")]
    vectors = _vector_column(schema, lists, options)
    width = 0 if vectors is None else _vector_width(first.path, vectors)
    require_matrix_size((1, width), options)
    if vectors is not None:
        notes.append(f'Read the features from the vectors in "{vectors}".')
    others = [name for name in lists if name != vectors]
    if others:
        notes.append(f"Left out, as columns of lists: {listed(others)}.")

    index = (schema.pandas_metadata or {}).get("index_columns", [])
    kinds: dict[str, Kind] = {
        field.name: "number" if _is_number(field.type) and field.name not in index else "text"
        for field in schema
        if field.name not in lists
    }
    if vectors is not None:
        kinds = dict.fromkeys(kinds, "side")
    keys = [name for name in first.keys if name not in schema.names]
    stored = [name for name in schema.names if name not in lists]
    names = [*map(str, range(1, width + 1)), *stored, *keys]
    column_kinds: list[Kind] = ["number"] * width
    # A partition such as `year=` must not take the place of a label that the parts hold.
    labels = [k for k, name in enumerate(stored, width) if key(name) in LABEL_NAMES]
    key_kind: Kind = "empty" if "y" in map(key, stored) else "text"
    column_kinds += [kinds.get(name, key_kind) for name in (*stored, *keys)]

    shards, n_rows, all_names = _shards(parts, len(names))
    extra = sorted(all_names - {*schema.names, *keys})
    if extra:
        notes.append(f"Left out, as not in the first part: {listed(extra)}.")
    return Table(
        names,
        column_kinds,
        vectors is None,
        partial(_blocks, shards, names, vectors, width),
        label=labels[0] if keys and len(labels) == 1 else None,
        least_rows=n_rows,
        rereadable=True,
        shards=[partial(_blocks, [shard], names, vectors, width) for shard in shards],
        notes=notes,
    )


def _is_number(kind: Any) -> bool:
    from pyarrow import types

    return types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind)


def _vector_column(schema: Any, lists: list[str], options: Options) -> str | None:
    """The column whose lists are the features. Those of strings or of lists are no candidates."""
    from pyarrow import types

    items = {name: schema.field(name).type.value_field.type for name in lists}
    found = [name for name, item in items.items() if _is_number(item) or types.is_boolean(item)]
    if options.variable is not None:
        return found[choose(options.variable, found, "column of vectors")]
    if len(found) > 1:
        raise ValueError(f"the columns {listed(found)} hold vectors. Choose one with --variable.")
    return found[0] if found else None


def _vector_width(path: Path, column: str) -> int:
    import pyarrow.parquet as pq

    top = next(pq.ParquetFile(path).iter_batches(1, columns=[column]), None)
    if top is None or not (width := len(top[0].flatten())):
        raise ValueError(f'the column "{column}" has no vector in its first row.')
    return width


def _shards(parts: list[Part], n_columns: int) -> tuple[list[_Shard], int, set[str]]:
    """The row groups in shards, the number of rows, and the names of the columns of any part."""
    import pyarrow.parquet as pq

    shards: list[_Shard] = []
    names: set[str] = set()
    n_rows = 0
    for part in parts:
        with pq.ParquetFile(part.path) as file:
            metadata = file.metadata
            cells = _SHARD_CELLS
            if not metadata.num_rows:
                continue
            names.update(file.schema_arrow.names)
        for number in range(metadata.num_row_groups):
            if cells >= _SHARD_CELLS:
                shards.append(_Shard(part, [], n_rows + 1))
                cells = 0
            shards[-1].row_groups.append(number)
            size = metadata.row_group(number).num_rows
            n_rows = n_rows + size
            cells = cells + size * n_columns
    return shards, n_rows, names


def _blocks(
    shards: list[_Shard],
    names: list[str],
    vectors: str | None,
    width: int,
    features: list[int],
    texts: list[int],
) -> Iterator[Block]:
    import pyarrow.parquet as pq

    wanted = [names[k] for k in (*features, *texts) if k >= width]
    wanted = list(dict.fromkeys([*wanted, vectors] if vectors else wanted))
    for part, row_groups, start in shards:
        file = pq.ParquetFile(part.path, buffer_size=2**20, pre_buffer=False)
        present = set(file.schema_arrow.names)
        keys = {name: value for name, value in part.keys.items() if name not in present}
        stored = [name for name in wanted if name not in keys]
        missing = [name for name in stored if name not in present]
        if missing:
            raise ValueError(f"{part.path.name} lacks the columns {listed(missing)}.")
        for batch in file.iter_batches(max(2**21 // len(names), 16), row_groups, stored):
            column = partial(_column, batch, keys)
            if vectors:
                numbers = _vectors(batch[vectors], width, start)
                if features != list(range(width)):
                    numbers = numbers.take(features, 1)
            else:
                columns = [column(names[k]).to_numpy(zero_copy_only=False) for k in features]
                numbers = np.array(columns, dtype=np.float64).reshape(-1, len(batch)).T
            cells = [as_texts(np.array(column(names[k]).to_pylist(), dtype=object)) for k in texts]
            yield Block(numbers, cells, start + np.arange(len(batch)), partial(_cell, numbers))
            start += len(batch)


def _column(batch: Any, keys: dict[str, str], name: str) -> Any:
    import pyarrow as pa

    if name in keys:
        return pa.repeat(keys[name], len(batch))
    return batch[name]


def _vectors(column: Any, width: int, start: int) -> Array:
    lengths = column.value_lengths().fill_null(0).to_numpy()
    odd = np.flatnonzero(lengths != width)
    if odd.size:
        raise ValueError(
            f"row {start + odd[0]} has a vector of {lengths[odd[0]]} values, not of {width}."
        )
    values = column.flatten().to_numpy(zero_copy_only=False)
    return (values.astype(np.float64) if values.dtype == object else values).reshape(-1, width)


def _cell(numbers: Array, row: int, column: int) -> str:
    if np.isnan(numbers[row, column]):
        return ""
    return str(numbers[row, column])
