"""Two Dask workers against one, each with one thread: 1,000,000 × 256 rows of 20 classes."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

import dask
import dask.array as da
import numpy as np
from distributed import Client, LocalCluster, wait

import anglewise as aw

from .measure import compare, planted, seconds


def placed(X: np.ndarray, n_workers: int, stack: ExitStack) -> tuple[Client, da.Array]:
    """A new cluster, and the rows on it."""
    options = {"threads_per_worker": 1, "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    cluster = stack.enter_context(LocalCluster(n_workers=n_workers, **options))
    client = stack.enter_context(Client(cluster))
    blocks = np.array_split(X, 24)
    sent = zip(client.scatter(blocks), blocks, strict=True)
    rows = da.concatenate([da.from_delayed(far, near.shape, X.dtype) for far, near in sent])
    wait(rows := client.persist(rows))
    return client, rows


def run(task: Callable[[da.Array], object], client: Client, rows: da.Array) -> None:
    with dask.config.set(scheduler=client), client.as_current():
        task(rows)


if __name__ == "__main__":
    X, y = planted(20, 256, 16, noise=0.05).sample(1_000_000)
    X, y = X.astype(np.float32), y.astype(np.int8)
    given = aw.SubspaceClassifier(16, center=True, whiten=True, shrinkage=0.3, standardize=False)
    tasks = {
        "fit at given settings": lambda rows: given.fit(rows, y),
        "default fit": lambda rows: aw.SubspaceClassifier().fit(rows, y),
        "predict": lambda rows: given.predict(rows).compute(),
    }
    with ExitStack() as stack:
        clusters = [placed(X, n_workers, stack) for n_workers in (2, 1)]
        for name, task in tasks.items():
            two, one = seconds(*(partial(run, task, *cluster) for cluster in clusters), repeats=3)
            compare(f"{name}, two workers", two, "one", one)
