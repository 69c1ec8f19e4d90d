"""Array types, the checks on arrays, and the arrays of other libraries."""

from ._checks import (
    EPS,
    Array,
    Floats,
    Integers,
    as_columns,
    as_device_rows,
    as_finite,
    as_real,
    as_rows,
    checked_table,
    checked_weights,
    evenly_spaced,
    frozen,
    in_float32_precision,
    one_for_each_row,
    require_finite_rows,
    row_blocks,
)
from ._dask import aligned_blocks, as_delayed, dask_map, in_memory, is_dask
from ._devices import (
    Constant,
    as_float64,
    column_squares,
    full_precision,
    has_float64,
    joined_rows,
    namespace,
    on_device,
    take_rows,
    to_device_of,
    to_host,
)
