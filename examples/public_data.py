"""Downloads the public data that the examples, benchmarks and tests read; 37 MB.

Usage: python examples/public_data.py [PREFIX ...], after pip install pooch. A prefix such as
spectra/ takes only those files. Each comes from the commit that sources.tsv names, and must have
the SHA-256 given there. Most carry no licence to redistribute.
"""

import csv
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

SOURCES = Path(__file__).with_name("sources.tsv")
BESIDE_THE_CLONE = Path(__file__).resolve().parents[2] / "shared" / "data"
HOST = "https://raw.githubusercontent.com"
# Tries after the first. pooch also tries again if the checksum is wrong.
RETRIES = 2


class MissingData(SystemExit, Exception):
    """It ends a script with its message, and no traceback.

    It is an `Exception` too, or pytest would not remember it for the other tests of a fixture.
    """


def data_folder() -> Path:
    """The one named in ANGLEWISE_DATA; else shared/data beside the clone; else the cache."""
    if named := os.environ.get("ANGLEWISE_DATA"):
        return Path(named).expanduser()
    if BESIDE_THE_CLONE.is_dir():
        return BESIDE_THE_CLONE
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "anglewise")


def data_file(name: str) -> Path:
    """A file or folder of the public data, such as spectra/Fresh_meats.csv."""
    folder, listed = data_folder(), [one["file"] for one in sources()]
    parts = [file for file in listed if f"{file}/".startswith(f"{name}/")]
    if all((folder / file).exists() for file in [name, *parts]):
        return folder / name
    if parts:
        raise MissingData(
            f"{name} is not in {folder}. To download it: pip install pooch, and then "
            f"python examples/public_data.py {name}"
        )
    raise MissingData(
        f"{name} is not in {folder}, and is not available for download: it was repacked or "
        "edited from its source. See docs/benchmarks.md, under Data."
    )


@contextmanager
def unless_missing() -> Iterator[None]:
    """Around a part of a script that the rest can do without."""
    try:
        yield
    except MissingData as missing:
        print(f"Left out: {missing}", file=sys.stderr)


def sources() -> list[dict[str, str]]:
    with SOURCES.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def download(prefixes: list[str]) -> None:
    """Fetch the files that are absent or differ. One that fails does not stop the others."""
    import pooch

    wanted = [one for one in sources() if one["file"].startswith(tuple(prefixes) or "")]
    if not wanted:
        sys.exit(f"No file in {SOURCES.name} begins with {' or '.join(prefixes)}.")
    registry = {one["file"]: f"sha256:{one['sha256']}" for one in wanted}
    urls = {
        one["file"]: f"{HOST}/{one['repository']}/{one['commit']}/{quote(one['path'])}"
        for one in wanted
    }
    cache = pooch.Pooch(data_folder(), "", registry, urls, retry_if_failed=RETRIES)
    failures = []
    for name in registry:
        try:
            cache.fetch(name)
        except (OSError, ValueError) as error:
            failures.append(f"{name}: {error}")
    print(f"{len(wanted) - len(failures)} of {len(wanted)} files are in {data_folder()}")
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    download(sys.argv[1:])
