"""The variables of a MATLAB file, of any version."""

import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ._matlab_contents import Contents, matlab_contents
from ._table import Options
from ._variables import MatlabObject

# The fields that SciPy gives an object within a struct, before and from its version 1.18.
_OBJECT_FIELDS = ({"s0", "s1", "s2", "arr"}, {"_TypeSystem", "_Class", "_ObjectMetadata"})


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
    variables: Mapping[str, Any], contents: Contents, prefix: str = ""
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
