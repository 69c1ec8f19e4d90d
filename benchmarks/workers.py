"""Two Dask workers against one, each with one thread, on rows of 256 features and 20 classes.

Usage: python -m benchmarks.workers [ROWS]
"""

import sys
from functools import partial

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster, wait

import anglewise as aw

from .measure import compare, planted, seconds


def times(n_workers: int, n_rows: int) -> list[float]:
    X, y = planted(20, 256, 16, noise=0.05).sample(n_rows)
    X, y = X.astype("float32"), y.astype("int8")
    given = aw.SubspaceClassifier(16, center=True, whiten=True, shrinkage=0.3, standardize=False)
    cluster = LocalCluster(n_workers=n_workers, threads_per_worker=1, dashboard_address=None)
    with cluster, Client(cluster) as client:
        blocks = np.array_split(X, 24)
        sent = zip(client.scatter(blocks), blocks, strict=True)
        rows = da.concatenate([da.from_delayed(far, near.shape, X.dtype) for far, near in sent])
        wait(rows := rows.persist())
        return seconds(
            partial(given.fit, rows, y),
            partial(aw.SubspaceClassifier().fit, rows, y),
            lambda: given.predict(rows).compute(),
            repeats=2,
        )


if __name__ == "__main__":
    n_rows = int(sys.argv[1]) if sys.argv[1:] else 2_000_000
    names = "fit at given settings", "default fit", "predict"
    for name, two, one in zip(names, times(2, n_rows), times(1, n_rows), strict=True):
        compare(f"{name}, two workers", two, "one", one, "1.5× faster")
