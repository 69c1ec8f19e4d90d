"""The parts of a model file. Each is checked as it is taken, so damage is told from a bug."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._arrays import Array

Tree = dict[str, Any]


class Damaged(Exception):
    """A model file lacks a part, or has one that makes no sense."""


@dataclass(frozen=True)
class Arrays:
    """The arrays whose names begin with a prefix."""

    _all: dict[str, Array]
    _prefix: str = ""

    def __truediv__(self, folder: object) -> "Arrays":
        return Arrays(self._all, f"{self._prefix}{folder}.")

    def __contains__(self, name: str) -> bool:
        return self._prefix + name in self._all

    def __bool__(self) -> bool:
        return any(name.startswith(self._prefix) for name in self._all)

    def numbers(self, name: str, *shape: int | None, kinds: str = "fiu") -> Array:
        """An array of finite numbers of this shape, in which None stands for any length."""
        array, full_name = self._all.get(self._prefix + name), f'"{self._prefix}{name}"'
        if array is None:
            raise Damaged(f"it lacks {full_name}")
        if array.dtype.kind not in kinds or not np.isfinite(array).all():
            raise Damaged(f"{full_name} does not hold the right kind of numbers")
        lengths = zip(array.shape, shape, strict=False)
        if array.ndim != len(shape) or any(wanted not in (None, n) for n, wanted in lengths):
            raise Damaged(f"{full_name} has the wrong shape")
        return array

    def counts(self, name: str, *shape: int | None, below: float = np.inf, least: int = 0) -> Array:
        array = self.numbers(name, *shape, kinds="i")
        if ((array < least) | (array >= below)).any():
            raise Damaged(f'"{self._prefix}{name}" is out of range')
        return array

    def ragged(self, name: str, n_parts: int, *shape: int) -> list[Array]:
        sizes = self.counts(f"{name}_sizes", n_parts)
        return np.split(self.numbers(name, int(sizes.sum()), *shape), np.cumsum(sizes)[:-1])

    def put(self, **arrays: Any) -> None:
        self._all.update({self._prefix + name: np.asarray(a) for name, a in arrays.items()})

    def remove(self, *names: str) -> None:
        for name in names:
            self._all.pop(self._prefix + name, None)

    def copy_all(self, copies: Tree) -> None:
        """Give each of these names the array of the name that it maps to."""
        for new_name in copies:
            if (name := entry(copies, new_name, str)) not in self:
                raise Damaged(f'it lacks "{self._prefix}{name}"')
            self.put(**{new_name: self._all[self._prefix + name]})

    def put_ragged(self, name: str, parts: Sequence[Array]) -> None:
        self.put(**{name: np.concatenate(parts), f"{name}_sizes": [len(part) for part in parts]})


def entry(tree: object, key: str, kind: Any) -> Any:
    """An entry of the header, which must be of this type."""
    if not (isinstance(tree, dict) and key in tree and isinstance(tree[key], kind)):
        raise Damaged(f'its header has no valid "{key}"')
    return tree[key]


def entries(tree: object, key: str, kind: Any) -> list[Any]:
    """An entry of the header that is a list of values of this type."""
    return [entry({key: value}, key, kind) for value in entry(tree, key, list)]


@contextmanager
def checked_as_input() -> Iterator[None]:
    """Around a call that checks stored values as it would check a user's."""
    try:
        yield
    except ValueError as error:
        raise Damaged(str(error).rstrip(".")) from None


def stored_labels(labels: Array) -> Tree:
    values = [v.item() if isinstance(v, np.generic) else v for v in labels.tolist()]
    if not all(isinstance(value, str | int | float) for value in values):
        raise TypeError("A model file holds only labels that are strings or numbers.")
    return {"dtype": "U" if labels.dtype.kind in "UT" else labels.dtype.name, "values": values}


def restored_labels(tree: Tree, key: str) -> Array:
    dtype = entry(labels := entry(tree, key, dict), "dtype", str)
    numeric = [np.dtype(code).name for code in "?" + np.typecodes["AllInteger"] + "efd"]
    if dtype not in ("U", "object", *numeric):
        raise Damaged("its labels are neither strings nor numbers")
    values = entries(labels, "values", int | float if dtype in numeric else str | int | float)
    try:
        return np.array(values, dtype=dtype)
    except OverflowError:
        raise Damaged("its labels do not fit their type") from None
