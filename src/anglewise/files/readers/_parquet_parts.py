"""The parts of a Parquet data set, and the columns that the names of its folders hold."""

from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from ..._text import listed
from ._folders import files_in

SUFFIXES = (".parquet", ".pq")


class Part(NamedTuple):
    """One file. For one in the folder `label=a`, `keys` is {"label": "a"}."""

    path: Path
    keys: dict[str, str]


def find_parts(path: Path) -> tuple[list[Part], list[str]]:
    """The parts in Dask's order, where part.2 comes before part.10, and notes on other files."""
    if not path.is_dir():
        return [Part(path.absolute(), {})], []
    import pyarrow as pa
    import pyarrow.dataset as ds

    found = [file for file in files_in(path) if file.suffix.lower() in SUFFIXES]
    skipped = [file for file in found if _is_scratch(file)]
    files = [file for file in found if not _is_scratch(file)]
    notes = [f'Skipped, for the "_" that starts a name: {listed(skipped, 3)}.'] if skipped else []
    if not files:
        raise ValueError(f"it holds only the unfinished or private parts {listed(skipped, 3)}.")
    folders = (name for file in files for name in file.parent.parts if "=" in name)
    names = list(dict.fromkeys(unquote(name.partition("=")[0]) for name in folders))
    # As strings the values stay as typed; pyarrow would infer that 01 is 1.
    hive = ds.partitioning(pa.schema([(name, pa.string()) for name in names]), flavor="hive")
    parts = []
    for file in files:
        keys = ds.get_partition_keys(hive.parse(f"/{file.as_posix()}"))
        parts.append(Part((path / file).absolute(), {name: keys.get(name) or "" for name in names}))
    return parts, notes


def _is_scratch(file: Path) -> bool:
    """Whether the file lies under a name such as `_temporary`, which Spark too passes over."""
    return any(name.startswith("_") and "=" not in name for name in file.parts)
