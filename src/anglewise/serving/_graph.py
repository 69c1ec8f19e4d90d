"""An ONNX graph under construction, whose values take Python's arithmetic."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import GraphProto, helper, numpy_helper

from ..arrays import Array


class Graph:
    def __init__(self, n_features: int) -> None:
        self._nodes: list[Any] = []
        self._constants: dict[bytes, Any] = {}
        self._outputs: list[Any] = []
        self._input = helper.make_tensor_value_info("X", _code(np.float32), ["rows", n_features])
        self.input = Value(self, "X")

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> "Value":
        """An input that is no `Value` becomes a constant, of the type that NumPy gives it."""
        names = [self.value(one).name for one in inputs]
        output = f"v{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return Value(self, output)

    def value(self, given: Any) -> "Value":
        if isinstance(given, Value):
            return given
        tensor = numpy_helper.from_array(np.asarray(given))
        # A constant that is used twice is stored once.
        digest = hashlib.sha256(tensor.SerializeToString()).digest()
        tensor.name = f"c{len(self._constants)}"
        return Value(self, self._constants.setdefault(digest, tensor).name)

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

    def look_up(self, table: "Array | Value", **attributes: Any) -> "Value":
        """The entries of the table at these positions."""
        return self.graph.op("Gather", table, self, **attributes)

    def or_one(self) -> "Value":
        """As a divisor: 1 in the place of 0."""
        return self.op("Equal", 0.0).where(1.0, self)


def _code(dtype: Any) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
