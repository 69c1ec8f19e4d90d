"""Reads files damaged at random: `PYTHONPATH=. python tests/files/fuzz.py SECONDS [SEED]`.

Each must be read or refused with a message. It prints the slowest read and the peak of memory.
"""

import gzip
import itertools
import resource
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from layouts import written_table

import anglewise as aw
from examples.public_data import data_folder

FAULTS = Path(__file__).parents[1] / "faults"
INSTRUMENTS = data_folder() / "instruments"
PIECES = [
    *(bytes([byte]) for byte in b'"\n\r\t ,;.#-=e0sS%J\0\xff'),
    *(b"1e999", b"nan", b"9" * 400, b"# ", b"label", b"c,c", b"##END=", b"\xff\xff\xff\x7f"),
]
OPTIONS = [
    *[{}, {"label": False}] * 3,
    {"samples_in": "columns", "label": False},
    {"variable": "2"},
    {"header": True, "label": "1"},
    {"impute": True, "drop_incomplete": True, "label": False},
    {"columns": "1000:1100", "label": False, "decimal": ","},
]


def samples():
    paths = [*FAULTS.glob("*.*"), *FAULTS.glob("files/*.*"), *INSTRUMENTS.rglob("*.*")]
    return [(path.name, path.read_bytes()) for path in sorted(paths) if path.suffix != ".mat"]


def damaged(content, rng):
    content = bytearray(content)
    for _ in range(rng.geometric(0.3)):
        # Layouts are judged from the start of a file, so most of the damage falls there.
        place = int(len(content) * rng.random() ** 3)
        stop, piece = place + int(rng.geometric(0.05)), PIECES[rng.integers(len(PIECES))]
        match rng.integers(6):
            case 0:
                del content[place:stop]
            case 1:
                content[place:place] = content[place:stop] * int(rng.integers(1, 9))
            case 2:
                content[place:place] = piece
            case 3 if rng.random() < 0.3:
                del content[place:]
            case _:
                content[place : place + len(piece)] = piece
    return bytes(content)


def trial(seed, known, folder):
    """Reads a damaged file as data, in a folder or as labels. Only a ValueError may come."""
    rng = np.random.default_rng(seed)
    name, content = known[rng.integers(len(known))]
    if rng.random() < 0.4:
        name, content = "table.csv", written_table(seed).content
        content = gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content
    path, options = folder / name, OPTIONS[rng.integers(len(OPTIONS))]
    (folder / f"0{name}").write_bytes(content)
    path.write_bytes(damaged(content, rng))
    if name.startswith("keyed-labels"):
        path, options = FAULTS / "keyed-data.csv", {"labels": path}
    elif rng.random() < 0.15:
        path = folder
    # Warnings are for users; one from NumPy would be a fault.
    with warnings.catch_warnings(action="ignore"):
        warnings.filterwarnings("error", category=RuntimeWarning, module="anglewise")
        try:
            assert aw.read(path, max_gb=0.5, **options).X.ndim == 2
        except ValueError as error:
            if isinstance(error.__cause__, RuntimeWarning):
                raise
    for file in folder.iterdir():
        file.unlink()


if __name__ == "__main__":
    known, end, slowest, n_failed = samples(), time.monotonic() + float(sys.argv[1]), (0, 0), 0
    first = int(sys.argv[2]) if sys.argv[2:] else 0
    for seed in itertools.count(first):
        if (start := time.monotonic()) > end:
            break
        with tempfile.TemporaryDirectory() as folder:
            try:
                trial(seed, known, Path(folder))
            except Exception as error:
                n_failed += 1
                print(f"Seed {seed}: {error!r} {error.__context__!r}"[:400])
        slowest = max(slowest, (time.monotonic() - start, seed))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    print(
        f"{seed - first:,} files, {n_failed} failed; "
        f"slowest {slowest[0]:.1f} s (seed {slowest[1]}); {peak:.0f} MB"
    )
    sys.exit(bool(n_failed))
