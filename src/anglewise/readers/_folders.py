"""A folder as a data set: one sample a file, and one class a subfolder."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..arrays import Array


def files_in(folder: Path) -> list[Path]:
    """The files at any depth that are not hidden, relative to the folder, in natural order."""
    found = []
    for place, subfolders, names in os.walk(folder, onerror=_fail, followlinks=True):
        here = Path(place).relative_to(folder)
        # A link to a folder that holds it would be followed for ever.
        above = {(folder / part).resolve() for part in (here, *here.parents)}
        subfolders[:] = [
            name
            for name in subfolders
            if not _is_hidden(name) and Path(place, name).resolve() not in above
        ]
        found += [
            here / name
            for name in names
            if not _is_hidden(name) and os.path.isfile(os.path.join(place, name))
        ]
    return sorted(found, key=natural_order)


def natural_order(file: Path) -> list[str | int]:
    """A key for sorting, by which 2.png comes before 10.png."""
    parts = re.split(r"([0-9]+)", file.as_posix())
    return [int(part) if position % 2 else part for position, part in enumerate(parts)]


def file_columns(files: Sequence[Path]) -> dict[str, Array]:
    """The columns beside each file's values: its top subfolder, and its name."""
    return {
        "folder": np.array([file.parts[0] if len(file.parts) > 1 else "" for file in files]),
        "file": np.array([file.as_posix() for file in files]),
    }


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def _fail(error: OSError) -> None:
    raise error
