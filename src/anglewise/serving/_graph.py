"""An ONNX graph under construction, whose values take Python's arithmetic."""

import hashlib
from dataclasses import dataclass
from functools import reduce
from operator import sub
from typing import Any

import numpy as np
from onnx import GraphProto, helper, numpy_helper

from ..arrays import Array, Floats, in_float32_precision

# Protobuf holds no message of 2 GiB. This leaves room for the nodes and the metadata.
_MOST_CONSTANT_BYTES = 2**31 - 2**26


class Graph:
    def __init__(self, n_features: int) -> None:
        self._nodes: list[Any] = []
        self._constants: dict[object, Any] = {}
        self._n_bytes = 0
        self._results: dict[str, Value] = {}
        self._outputs: list[Any] = []
        self._input = helper.make_tensor_value_info("X", _code(np.float32), ["rows", n_features])
        self.input = Value(self, "X")

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> "Value":
        """An input that is no `Value` becomes a constant, of the type that NumPy gives it.

        What has been computed before is not computed again.
        """
        names = [self.value(one).name for one in inputs]
        key = repr((kind, names, attributes))
        if key not in self._results:
            name = f"v{len(self._nodes)}"
            # Of the values and the places that TopK gives, only the places are wanted.
            outputs = [f"{name}_values", name] if kind == "TopK" else [name]
            self._nodes.append(helper.make_node(kind, names, outputs, **attributes))
            self._results[key] = Value(self, name)
        return self._results[key]

    def value(self, given: Any) -> "Value":
        """A constant that is used twice is stored once."""
        if isinstance(given, Value):
            return given
        array = np.asarray(given)
        content = repr(array.tolist()).encode() if array.dtype.hasobject else array.tobytes()
        key = array.shape, array.dtype, hashlib.sha256(content).digest()
        if key not in self._constants:
            self._n_bytes += array.nbytes
            if self._n_bytes > _MOST_CONSTANT_BYTES:
                raise ValueError(
                    "The graph would be larger than the 2 GB that an ONNX file can hold. Export it "
                    "without the p-value, or fit a model of lower rank or with fewer features."
                )
            self._constants[key] = numpy_helper.from_array(array, f"c{len(self._constants)}")
        return Value(self, self._constants[key].name)

    def output(self, name: str, value: "Value", dtype: Any, *shape: int) -> None:
        self._nodes.append(helper.make_node("Identity", [value.name], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, _code(dtype), ["rows", *shape]))

    def finished(self) -> GraphProto:
        parts = [self._input], self._outputs, list(self._constants.values())
        return helper.make_graph(self._nodes, "anglewise", *parts)


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor with a row for each row of the input. The two sides of an operator need one type."""

    graph: Graph
    name: str

    def op(self, kind: str, *others: Any, **attributes: Any) -> "Value":
        return self.graph.op(kind, self, *others, **attributes)

    def __add__(self, other: Any) -> "Value":
        return self.op("Add", other)

    def __sub__(self, other: Any) -> "Value":
        return self.op("Sub", other)

    def __mul__(self, other: Any) -> "Value":
        return self.op("Mul", other)

    def __truediv__(self, other: Any) -> "Value":
        return self.op("Div", other)

    def __matmul__(self, other: Any) -> "Value":
        return self.op("MatMul", other)

    def __gt__(self, other: Any) -> "Value":
        return self.op("Greater", other)

    def __lt__(self, other: Any) -> "Value":
        return self.op("Less", other)

    def less(self, centre: Floats) -> "Value":
        """Minus a constant, of which a runtime that has only float32 then loses nothing."""
        coarse = in_float32_precision(centre)
        parts = (part for part in (coarse, centre - coarse) if part.any())
        return reduce(sub, parts, self)

    def lowest(self, count: int) -> "Value":
        """The places of each row's lowest values, in their order."""
        return self.op("TopK", [count], largest=0)

    def cast(self, dtype: Any) -> "Value":
        return self.op("Cast", to=_code(dtype))

    def where(self, if_true: Any, if_false: Any) -> "Value":
        return self.op("Where", if_true, if_false)

    def reduced(self, kind: str) -> "Value":
        """Sum, SumSquare, Mean, Max, L1 or L2 over the last axis, which keeps a length of 1."""
        return self.op(f"Reduce{kind}", [-1])

    def columns(self, start: int, stop: int) -> "Value":
        return self.op("Slice", [start], [stop], [1])

    def shaped(self, *shape: int) -> "Value":
        """With this shape for each row."""
        return self.op("Reshape", [-1, *shape])

    def look_up(self, table: "Array | Value") -> "Value":
        """The entries of the table at these positions."""
        return self.graph.op("Gather", table, self)

    def or_one(self) -> "Value":
        """As a divisor: 1 in the place of 0."""
        return self.op("Equal", 0.0).where(1.0, self)


def _code(dtype: Any) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
