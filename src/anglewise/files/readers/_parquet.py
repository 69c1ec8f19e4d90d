"""Parquet files, through the optional pyarrow."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..._arrays import Array
from ..._extras import require
from ._names import choose
from ._table import Block, Kind, Options, Table, as_texts, listed

SUFFIXES = (".parquet", ".pq")
_SHARD_CELLS = 2**27


class _Shard(NamedTuple):
    path: Path
    row_groups: list[int]
    first_row: int


def parquet_table(path: Path, options: Options) -> Table:
    """Numeric columns are the features, unless a column holds a vector in each row."""
    require("pyarrow", "parquet")
    import pyarrow as pa
    import pyarrow.parquet as pq

    parts = (part for part in path.rglob("*") if part.suffix.lower() in SUFFIXES)
    paths = sorted(parts) if path.is_dir() else [path]
    first = pq.ParquetFile(paths[0])
    schema = first.schema_arrow
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    nested = [field.name for field in schema if hasattr(field.type, "value_field")]
    plain = [field for field in schema if field.name not in nested]
    names = [field.name for field in plain]
    if options.variable is not None:
        nested = [nested[choose(options.variable, nested, "column of vectors")]]
    if len(nested) > 1:
        raise ValueError(f"the columns {listed(nested)} hold vectors. Choose one with --variable.")
    if not nested:
        tests = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal
        numeric = [any(test(f.type) for test in tests) and f.name not in index for f in plain]
        kinds: list[Kind] = ["number" if is_number else "text" for is_number in numeric]
        return _table(paths, names, kinds, None, 0)
    top = next(first.iter_batches(1, columns=nested), None)
    width = 0 if top is None else len(top[0].flatten())
    if not width:
        raise ValueError(f'the column "{nested[0]}" has no vector in its first row.')
    names = [*map(str, range(1, width + 1)), *names]
    kinds = ["number" if k < width else "side" for k in range(len(names))]
    return _table(paths, names, kinds, nested[0], width)


def _table(
    paths: list[Path], names: list[str], kinds: list[Kind], vectors: str | None, width: int
) -> Table:
    import pyarrow.parquet as pq

    shards: list[_Shard] = []
    n_rows = 0
    for path in paths:
        metadata, cells = pq.read_metadata(path), _SHARD_CELLS
        for number in range(metadata.num_row_groups):
            if cells >= _SHARD_CELLS:
                shards.append(_Shard(path.absolute(), [], n_rows + 1))
                cells = 0
            shards[-1].row_groups.append(number)
            size = metadata.row_group(number).num_rows
            n_rows, cells = n_rows + size, cells + size * len(names)
    return Table(
        names,
        kinds,
        vectors is None,
        partial(_blocks, shards, names, vectors, width),
        least_rows=n_rows,
        rereadable=True,
        shards=[partial(_blocks, [shard], names, vectors, width) for shard in shards],
        notes=[f'Read the features from the vectors in "{vectors}".'] if vectors else [],
    )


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
    for path, row_groups, start in shards:
        file = pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False)
        if missing := [name for name in wanted if name not in file.schema_arrow.names]:
            raise ValueError(f"{path.name} lacks the columns {listed(missing)}.")
        for batch in file.iter_batches(max(2**21 // len(names), 16), row_groups, wanted):
            if vectors:
                numbers = _vectors(batch[vectors], width, start)
                numbers = numbers if features == list(range(width)) else numbers.take(features, 1)
            else:
                columns = [batch[names[k]].to_numpy(zero_copy_only=False) for k in features]
                numbers = np.array(columns, dtype=np.float64).reshape(-1, len(batch)).T
            cells = [as_texts(np.array(batch[names[k]].to_pylist(), dtype=object)) for k in texts]
            yield Block(numbers, cells, start + np.arange(len(batch)), partial(_cell, numbers))
            start += len(batch)


def _vectors(column: Any, width: int, start: int) -> Array:
    lengths = column.value_lengths().fill_null(0).to_numpy()
    if (odd := np.flatnonzero(lengths != width)).size:
        raise ValueError(
            f"row {start + odd[0]} has a vector of {lengths[odd[0]]} values, not of {width}."
        )
    return column.flatten().to_numpy(zero_copy_only=False).reshape(-1, width)


def _cell(numbers: Array, row: int, column: int) -> str:
    return "" if np.isnan(numbers[row, column]) else str(numbers[row, column])
