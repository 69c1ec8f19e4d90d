"""Arrays of other libraries, such as PyTorch and CuPy, through the array API.

Work that grows with the rows is done where the rows are. Summaries and models stay in NumPy.
"""

import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import array_api_compat as compat
import numpy as np


def on_device(values: object) -> bool:
    """Whether this is an array that we compute with in its own library."""
    strict = type(values).__module__.startswith("array_api_strict")
    return strict or compat.is_torch_array(values) or compat.is_cupy_array(values)


def namespace(array: Any) -> Any:
    if isinstance(array, np.ndarray):
        return np
    return compat.array_namespace(array)


def detached(array: Any) -> Any:
    """Without PyTorch's record of gradients, which would grow with every block."""
    return array.detach() if compat.is_torch_array(array) else array


def to_host(values: Any) -> Any:
    """An array of another library as NumPy's. Anything else is given back as it is."""
    if not on_device(values):
        return values
    xp = namespace(values)
    if xp.isdtype(values.dtype, "real floating") and xp.finfo(values.dtype).bits < 32:
        values = xp.astype(values, xp.float32)  # NumPy has no bfloat16.
    if compat.is_torch_array(values) or compat.is_cupy_array(values):
        return np.asarray(compat.to_device(detached(values), "cpu"))
    return np.asarray(xp.asarray(values, device=xp.__array_namespace_info__().default_device()))


def to_device_of(array: Any, values: Any) -> Any:
    """NumPy's `values` in the library of `array`, and on its device."""
    if not on_device(array):
        return values
    dtype = np.float32 if values.dtype == np.float64 and not has_float64(array) else None
    # PyTorch takes neither read-only arrays nor negative strides.
    return namespace(array).asarray(np.array(values, dtype, order="C"), device=compat.device(array))


def has_float64(array: Any) -> bool:
    """Whether the array's device can work in double precision. Apple's GPUs cannot."""
    if isinstance(array, np.ndarray):
        return True
    info = namespace(array).__array_namespace_info__()
    return "float64" in info.dtypes(device=compat.device(array), kind="real floating")


def full_precision(array: Any) -> AbstractContextManager[Any]:
    """A context in which PyTorch's autocast does not round float32 products to 16 bits."""
    if not compat.is_torch_array(array):
        return nullcontext()
    return sys.modules["torch"].autocast(array.device.type, enabled=False)


def as_float64(array: Any) -> Any:
    xp = namespace(array)
    return xp.astype(array, xp.float64, copy=False)


def take_rows(array: Any, numbers: Any) -> Any:
    """A copy of the rows with these numbers."""
    if isinstance(array, np.ndarray):
        return array[numbers]  # `take` first copies all of an array that is stored by columns.
    return namespace(array).take(array, to_device_of(array, numbers), axis=0)


def joined_rows(parts: Sequence[Any]) -> Any:
    """One part under another, on the device of those that have one."""
    if len(parts) == 1:
        return parts[0]
    host = next(filter(on_device, parts), parts[0])
    return namespace(host).concat([p if on_device(p) else to_device_of(host, p) for p in parts])


def column_squares(matrices: Any) -> Any:
    """The sum of squares down each column."""
    if isinstance(matrices, np.ndarray):
        return np.einsum("...nd,...nd->...d", matrices, matrices)  # It needs no temporary.
    return namespace(matrices).sum(matrices * matrices, axis=-2)


class Constant:
    """A NumPy array that is copied once to each device and precision that it is used in."""

    def __init__(self, values: Any) -> None:
        self.values = values
        self._copies: dict[tuple[object, ...], Any] = {}

    def like(self, array: Any) -> Any:
        key = type(array), str(compat.device(array)), str(array.dtype)
        if key not in self._copies:
            moved = to_device_of(array, self.values)
            self._copies[key] = namespace(array).astype(moved, array.dtype, copy=False)
        return self._copies[key]

    def __reduce__(self) -> tuple[Any, ...]:
        return Constant, (self.values,)
