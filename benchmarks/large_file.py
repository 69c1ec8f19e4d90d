"""The commands, with their defaults, on 2,000,000 × 512 float32 rows of 100 classes.

It writes 4.5 GB to the temporary folder. Usage: python -m benchmarks.large_file [npy|parquet]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from .measure import planted, run_alone

TRUTH, BLOCK = planted(100, 512, 16, noise=0.1), 50_000


def write_npy(folder: Path, n_rows: int) -> list[object]:
    X = np.lib.format.open_memmap(folder / "X.npy", "w+", np.float32, (n_rows, 512))
    y = np.empty(n_rows, dtype=int)
    for start in range(0, n_rows, BLOCK):
        X[start : start + BLOCK], y[start : start + BLOCK] = TRUTH.sample(BLOCK, start)
    X.flush()
    np.save(folder / "y.npy", y)
    return [folder / "X.npy", "--labels", folder / "y.npy"]


def write_parquet(folder: Path, n_rows: int) -> list[object]:
    (folder / "rows").mkdir()
    for start in range(0, n_rows, BLOCK):
        X, y = TRUTH.sample(BLOCK, start)
        vectors = pa.FixedSizeListArray.from_arrays(X.astype(np.float32).ravel(), 512)
        table = pa.table({"embedding": vectors, "label": y})
        pq.write_table(table, folder / f"rows/{start:08}.parquet", use_dictionary=False)
    return [folder / "rows"]


write = write_parquet if sys.argv[1:] == ["parquet"] else write_npy
times = []
for n_rows in (200_000, 2_000_000):
    with tempfile.TemporaryDirectory() as name:
        data, model = write(Path(name), n_rows), Path(name, "model.npz")
        for command in (
            ["fit", *data, "-o", model],
            ["predict", model, data[0], "-o", Path(name, "classes.csv")],
            ["audit", model, *data],
        ):
            elapsed, peak = run_alone("-m", "anglewise", *command)
            print(f"{command[0]}, {n_rows:,} rows: {elapsed:.1f} s, {peak:.0f} MB", flush=True)
            times += [elapsed] * (command[0] == "fit")
print(f"Ten times the rows took {times[1] / times[0]:.1f}× the time to fit.")
