"""The kinds of part that a model file is made of. Each kind is both written and read here.

A part is checked as it is read, so that damage is told from a bug.
"""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..arrays import Array, Floats

Tree = dict[str, Any]
# A smaller array takes little more room than the entry in the header that would stand for it.
_LEAST_SHARED_BYTES = 256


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
        array = self._all.get(self._prefix + name)
        full_name = f'"{self._prefix}{name}"'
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
        return array.astype(np.intp)

    def put(self, **arrays: Any) -> None:
        self._all.update({self._prefix + name: np.asarray(a) for name, a in arrays.items()})

    def remove(self, *names: str) -> None:
        for name in names:
            self._all.pop(self._prefix + name, None)

    def take_over(self, other: "Arrays") -> None:
        """Move all of the other's arrays here."""
        for name in [name for name in self._all if name.startswith(other._prefix)]:
            self._all[self._prefix + name.removeprefix(other._prefix)] = self._all.pop(name)

    def remove_copies(self) -> Tree:
        """Keep one of each set of equal arrays. The others' names map to that one's."""
        first_names: dict[object, str] = {}
        copies = {}
        for name, array in self._all.items():
            content = array.shape, array.dtype, hashlib.sha256(array.tobytes()).digest()
            first_name = first_names.setdefault(content, name)
            if first_name != name and array.nbytes > _LEAST_SHARED_BYTES:
                copies[name] = first_name
        self.remove(*copies)
        return copies

    def copy_all(self, copies: Tree) -> None:
        """Give each of these names the array of the name that it maps to."""
        for new_name in copies:
            name = entry(copies, new_name, str)
            if name not in self:
                raise Damaged(f'it lacks "{self._prefix}{name}"')
            self.put(**{new_name: self._all[self._prefix + name]})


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
    labels = entry(tree, key, dict)
    dtype = entry(labels, "dtype", str)
    numeric = [np.dtype(code).name for code in "?" + np.typecodes["AllInteger"] + "efd"]
    if dtype not in ("U", "object", *numeric):
        raise Damaged("its labels are neither strings nor numbers")
    values = entries(labels, "values", int | float if dtype in numeric else str | int | float)
    try:
        return np.array(values, dtype=dtype)
    except OverflowError:
        raise Damaged("its labels do not fit their type") from None


@dataclass(frozen=True)
class Place:
    """Where a record is: its branch of the header, and its arrays.

    `known` has what its parts may refer to by name: lengths of arrays, and values read before.
    """

    tree: Tree
    arrays: Arrays
    known: dict[str, Any] = field(default_factory=dict)


class StoredPart(ABC):
    """How one attribute of a record is kept."""

    @abstractmethod
    def write(self, name: str, value: Any, place: Place) -> None: ...

    @abstractmethod
    def read(self, name: str, place: Place) -> Any: ...

    def is_present(self, name: str, place: Place) -> bool:
        return name in place.tree


def write_parts(parts: Mapping[str, StoredPart], record: Any, place: Place) -> None:
    for name, part in parts.items():
        part.write(name, getattr(record, name, None), place)


def read_parts(parts: Mapping[str, StoredPart], place: Place) -> dict[str, Any]:
    return {name: part.read(name, place) for name, part in parts.items()}


@dataclass(frozen=True)
class HeaderValue(StoredPart):
    """An entry of the header, of a type that JSON has. `is_valid` tests its range."""

    kind: Any
    is_valid: Callable[[Any], bool] = lambda value: True

    def write(self, name: str, value: Any, place: Place) -> None:
        place.tree[name] = value.item() if isinstance(value, np.generic) else value

    def read(self, name: str, place: Place) -> Any:
        value = entry(place.tree, name, self.kind)
        if value is not None and not self.is_valid(value):
            raise Damaged(f'its "{name}" is out of range')
        place.known[name] = value
        return value


COUNT = HeaderValue(int, lambda count: count >= 0)
SWITCH = HeaderValue(bool)
FLOAT = HeaderValue(float)
TEXT = HeaderValue(str)


def list_of(kind: type, or_none: bool = False) -> HeaderValue:
    def is_valid(values: Sequence[Any]) -> bool:
        return all(isinstance(value, kind) for value in values)

    return HeaderValue(list | None if or_none else list, is_valid)


class Labels(StoredPart):
    """An array of labels, in the header. Later parts may refer to it and to its length."""

    def write(self, name: str, value: Any, place: Place) -> None:
        place.tree[name] = stored_labels(value)

    def read(self, name: str, place: Place) -> Array:
        labels = restored_labels(place.tree, name)
        place.known[name] = labels
        place.known[f"n_{name}"] = len(labels)
        return labels


class Numbers(StoredPart):
    """An array of finite numbers, or a single one.

    A length in the `shape` is a number; None for any; or a name, which stands for the same length
    wherever it is used. `kinds` are NumPy's. Whole numbers run from 0 up, and stay `below` a name.
    """

    def __init__(self, *shape: int | str | None, kinds: str = "fiu", below: str = "") -> None:
        self._shape = shape
        self._kinds = kinds
        self._below = below

    def write(self, name: str, value: Any, place: Place) -> None:
        if self._kinds == "i":
            value = np.asarray(value, np.min_scalar_type(-1 - int(np.max(value, initial=0))))
        place.arrays.put(**{name: value})

    def read(self, name: str, place: Place) -> Any:
        shape = [place.known.get(n) if isinstance(n, str) else n for n in self._shape]
        if self._kinds == "i":
            array = place.arrays.counts(name, *shape, below=place.known.get(self._below, np.inf))
        else:
            array = place.arrays.numbers(name, *shape, kinds=self._kinds)
        for length, found in zip(self._shape, array.shape, strict=True):
            if isinstance(length, str):
                place.known[length] = found
        return array if array.ndim else float(array)

    def is_present(self, name: str, place: Place) -> bool:
        return name in place.arrays


class Ragged(StoredPart):
    """An array for each class, each of any length and then of the named `widths`."""

    def __init__(self, *widths: str) -> None:
        self._widths = widths

    def write(self, name: str, value: Any, place: Place) -> None:
        sizes = [len(part) for part in value]
        place.arrays.put(**{name: np.concatenate(value), f"{name}_sizes": sizes})

    def read(self, name: str, place: Place) -> tuple[Array, ...]:
        sizes = place.arrays.counts(f"{name}_sizes", place.known["n_classes"])
        widths = [place.known[width] for width in self._widths]
        whole = place.arrays.numbers(name, int(sizes.sum()), *widths)
        return tuple(np.split(whole, np.cumsum(sizes)[:-1]))


class Known(StoredPart):
    """An attribute that is not stored, since it is known under its name by the time it is read."""

    def write(self, name: str, value: Any, place: Place) -> None:
        pass

    def read(self, name: str, place: Place) -> Any:
        return place.known[name]


@dataclass(frozen=True)
class IfAny(StoredPart):
    """A part that is left out where the attribute is None."""

    part: StoredPart

    def write(self, name: str, value: Any, place: Place) -> None:
        if value is not None:
            self.part.write(name, value, place)

    def read(self, name: str, place: Place) -> Any:
        if self.part.is_present(name, place):
            return self.part.read(name, place)
        return None


@dataclass(frozen=True)
class Converted(StoredPart):
    """An attribute that is stored in another form."""

    part: StoredPart
    to_stored: Callable[[Any], Any]
    from_stored: Callable[[Any], Any]

    def write(self, name: str, value: Any, place: Place) -> None:
        self.part.write(name, self.to_stored(value), place)

    def read(self, name: str, place: Place) -> Any:
        return self.from_stored(self.part.read(name, place))

    def is_present(self, name: str, place: Place) -> bool:
        return self.part.is_present(name, place)


def narrowed(values: Floats) -> Array:
    """In float32, if that holds them exactly."""
    with np.errstate(over="ignore"):
        single = values.astype(np.float32)
    return single if np.array_equal(single, values) else values


def widened(values: Array) -> Floats:
    return values.astype(np.float64, copy=False)


@dataclass(frozen=True)
class Record(StoredPart):
    """A record whose entries stand beside those of its owner, and whose arrays are in a `folder`.

    `build` takes the parts by name. It may check them against each other.
    """

    build: Callable[..., Any]
    parts: Mapping[str, StoredPart]
    folder: str = ""

    def write(self, name: str, value: Any, place: Place) -> None:
        write_parts(self.parts, value, self._inside(place))

    def read(self, name: str, place: Place) -> Any:
        inside = self._inside(place)
        # A length that is first met in a folder, such as that of held-out rows, is its own.
        if self.folder:
            inside = replace(inside, known=dict(place.known))
        values = read_parts(self.parts, inside)
        with checked_as_input():
            return self.build(**values)

    def is_present(self, name: str, place: Place) -> bool:
        return bool(self._inside(place).arrays)

    def _inside(self, place: Place) -> Place:
        if self.folder:
            return replace(place, arrays=place.arrays / self.folder)
        return place


@dataclass(frozen=True)
class Branch(StoredPart):
    """A record that has a branch of the header to itself."""

    record: Record

    def write(self, name: str, value: Any, place: Place) -> None:
        place.tree[name] = {}
        self.record.write(name, value, replace(place, tree=place.tree[name]))

    def read(self, name: str, place: Place) -> Any:
        return self.record.read(name, replace(place, tree=entry(place.tree, name, dict)))

    def is_present(self, name: str, place: Place) -> bool:
        return place.tree.get(name) is not None
