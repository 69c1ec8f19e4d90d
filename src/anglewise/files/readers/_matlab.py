"""The variables of a MATLAB file, of any version."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ._table import Options


def matlab_variables(path: Path, options: Options) -> dict[str, Any]:
    import h5py
    from pymatreader import read_mat
    from scipy.io import whosmat

    if h5py.is_hdf5(path):
        shapes: list[tuple[int, ...]] = []
        with h5py.File(path) as file:
            file.visititems(lambda _, item: shapes.append(getattr(item, "shape", None) or ()))
    else:
        shapes = [shape for _, shape, _ in whosmat(path)]
    options.require_size(8 * sum(map(math.prod, shapes)), "its variables")
    return dict(_flattened(read_mat(path)))


def _flattened(variables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in variables.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif not name.startswith("__"):
            yield prefix + name, value
