"""The variables of a MATLAB file, of any version."""

import math
import struct
import warnings
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from ._table import Options
from ._variables import MatlabObject

# These codes are those of MathWorks' "MAT-File Format", and of scipy.io.matlab.
_FILE_HEADER_BYTES = 128
_COMPRESSED = 15
_CELL = 1
_STRUCT = 2
_FUNCTION = 16
_OPAQUE = 17
# Version 7.3 marks function handles with 1 and opaque objects with 3. Those with 2 are structs.
_OPAQUE_MARKS = (1, 3)
# A variable's flags, shape and name take under 200 bytes, and zlib's tables about 300 more.
_VARIABLE_HEADER_BYTES = 2048
# The fields that SciPy gives an object within a struct, before and from its version 1.18.
_OBJECT_FIELDS = ({"s0", "s1", "s2", "arr"}, {"_TypeSystem", "_Class", "_ObjectMetadata"})


@dataclass
class MatlabContents:
    """The plan for loading a file. The fields of a struct are named as "struct.field".

    Attributes
    ----------
    n_bytes : int
        About how much memory the variables take.
    names : list of str or None
        The variables to load; None for all.
    objects : list of str
        Strings, tables, dates and the like, which only MATLAB can decode.
    char_columns : list of str
        The columns of characters that the library would join into one string.
    """

    n_bytes: int = 0
    names: list[str] | None = None
    objects: list[str] = field(default_factory=list)
    char_columns: list[str] = field(default_factory=list)


def matlab_contents(path: Path) -> MatlabContents:
    """Look through a file of any version."""
    import h5py
    from scipy.io.matlab import matfile_version

    if h5py.is_hdf5(path):
        with h5py.File(path) as file:
            return _hdf5_contents(file)
    with open(path, "rb") as file:
        if matfile_version(file)[0] == 0:
            # Version 4 has neither compression nor objects.
            return MatlabContents(path.stat().st_size)
        return _version_5_contents(file)


def _hdf5_contents(file: Any) -> MatlabContents:
    contents = MatlabContents()

    def visit(place: str, item: Any) -> None:
        shape: tuple[int, ...] = getattr(item, "shape", None) or ()
        name = place.replace("/", ".")
        contents.n_bytes += 8 * math.prod(shape)
        if name.startswith("#"):
            return
        if item.attrs.get("MATLAB_object_decode") in _OPAQUE_MARKS:
            contents.objects.append(name)
        # HDF5 holds the transpose of each array.
        elif item.attrs.get("MATLAB_class") == b"char" and len(shape) == 2 and shape[0] == 1:
            contents.char_columns.append(name)

    file.visititems(visit)
    contents.names = [name for name in file if name[0] != "#" and name not in contents.objects]
    return contents


def _version_5_contents(file: IO[bytes]) -> MatlabContents:
    """SciPy's `whosmat` will not do: it fails on objects, and does not see into cells."""
    n_bytes = 0
    names = []
    objects = []
    for name, kind, size in _version_5_variables(file):
        if kind in (_FUNCTION, _OPAQUE):
            objects.append(name)
        elif name:  # The variable without a name holds the data of the objects.
            n_bytes += size
            names.append(name)
    return MatlabContents(n_bytes, names, objects)


def _version_5_variables(file: IO[bytes]) -> Iterator[tuple[str, int, int]]:
    """The name and class of each variable, and its bytes when it is not compressed."""
    file.seek(0)
    order = "<" if file.read(_FILE_HEADER_BYTES).endswith(b"IM") else ">"
    while tag := file.read(8):
        storage, stored = struct.unpack(f"{order}II", tag)
        end = file.tell() + stored
        head = file.read(min(stored, _VARIABLE_HEADER_BYTES))
        if storage == _COMPRESSED:
            head = zlib.decompressobj().decompress(head, _VARIABLE_HEADER_BYTES)
        else:
            head = tag + head
        (size,) = struct.unpack_from(f"{order}I", head, 4)
        elements = _elements(head[8:], order)
        kind = struct.unpack_from(f"{order}I", next(elements))[0] & 0xFF
        if kind != _OPAQUE:
            shape = next(elements)
            if kind in (_CELL, _STRUCT):
                # SciPy makes room for every cell before it reads the first.
                size += 8 * math.prod(struct.unpack(f"{order}{len(shape) // 4}I", shape))
        yield next(elements).decode("latin1"), kind, size
        file.seek(end)


def _elements(data: bytes, order: str) -> Iterator[bytes]:
    """The contents of each tagged element. One of up to 4 bytes may lie within its tag."""
    start = 0
    while True:
        kind, size = struct.unpack_from(f"{order}II", data, start)
        small = kind >> 16
        if small:
            yield data[start + 4 : start + 4 + small]
            start += 8
        else:
            yield data[start + 8 : start + 8 + size]
            start += 8 + 8 * math.ceil(size / 8)


def matlab_variables(path: Path, options: Options) -> dict[str, Any]:
    """The variables by name, with the fields of structs as "struct.field"."""
    from pymatreader import read_mat

    contents = matlab_contents(path)
    options.require_size(contents.n_bytes, "its variables")
    with warnings.catch_warnings():
        # Objects get a note of their own, which names them.
        warnings.filterwarnings("ignore", "Complex objects|pymatreader cannot import")
        variables = {} if contents.names == [] else read_mat(path, contents.names)
    found = dict(_flattened(variables, contents)) | dict.fromkeys(contents.objects, MatlabObject())
    # The library gives the variables of version 7.3 in an order that changes from run to run.
    return dict(sorted(found.items()))


def _is_object(field: Any) -> bool:
    """The library gives a string as None, and any other object as the fields of its handle."""
    return field is None or (isinstance(field, dict) and set(field) in _OBJECT_FIELDS)


def _flattened(
    variables: Mapping[str, Any], contents: MatlabContents, prefix: str = ""
) -> Iterator[tuple[str, Any]]:
    for key, value in variables.items():
        name = prefix + key
        if key.startswith("__") or name in contents.objects:
            continue
        if prefix and _is_object(value):
            yield name, MatlabObject()
        elif isinstance(value, dict):
            yield from _flattened(value, contents, f"{name}.")
        else:
            yield name, list(value) if name in contents.char_columns else value
