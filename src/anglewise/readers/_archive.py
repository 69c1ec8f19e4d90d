"""Reading .npz archives without running code or trusting their sizes."""

import math
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from ..arrays import Array


def require_size(n_bytes: float, max_gb: float, what: str) -> None:
    if n_bytes > max_gb * 1e9:
        raise ValueError(
            f"{what} would take {n_bytes / 1e9:,.3g} GB, over the limit of {max_gb:g} GB. "
            "If that is right, raise the limit with --max-gb."
        )


def read_arrays(path: Path, max_gb: float) -> Iterator[tuple[str, Array]]:
    """The arrays by name. Their declared sizes are checked before any is read."""
    with zipfile.ZipFile(path) as archive:
        members = [name for name in archive.namelist() if name.endswith(".npy")]
        total = 0
        for member in members:
            with archive.open(member) as file:
                short = npy.read_magic(file) == (1, 0)
                header = npy.read_array_header_1_0 if short else npy.read_array_header_2_0
                shape, _, dtype = header(file)
            if dtype.hasobject:
                raise ValueError(
                    f'"{member[:-4]}" holds Python objects, and loading those could run code. '
                    "Save it as numbers or strings, such as with astype(str)."
                )
            total += math.prod(shape) * max(dtype.itemsize, 1)
        require_size(total, max_gb, "its arrays")
        for member in members:
            with archive.open(member) as file:
                yield member[:-4], np.asarray(npy.read_array(file, allow_pickle=False))
