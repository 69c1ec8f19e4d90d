"""The Dask cluster behind --scheduler."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ..text import require

# A scheduler that runs answers sooner than this.
_PATIENCE_SECONDS = 4


@contextmanager
def connected(address: str | None) -> Iterator[Any]:
    """A client, which Dask then uses by default; None without an address."""
    if address is None:
        yield None
        return
    require("distributed", "dask")
    import dask
    from distributed import Client, KilledWorker

    try:
        client = Client(address, timeout=_PATIENCE_SECONDS)
    except (OSError, ValueError) as error:
        raise ValueError(
            f"No Dask scheduler answers at {address}. Check that it runs, and that the address "
            "has the form tcp://HOST:PORT."
        ) from error
    # A model of many classes is large, and has to be sent once.
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "4GB"}):
        try:
            client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
        except TimeoutError:
            raise ValueError(f"The Dask scheduler at {address} has no workers.") from None
        try:
            yield client
        except KilledWorker as error:
            raise ValueError(f"Workers keep dying, perhaps for lack of memory: {error}") from None


def in_order(
    client: Any, task: Callable[..., Any], pieces: Sequence[Any], shared: Any
) -> Iterator[Any]:
    """The task's result for each piece. Workers run only a little ahead of the consumer."""
    from dask.delayed import delayed

    # Unlike scattered data, this outlives the worker that holds it.
    as_delayed = client.compute(delayed(shared, traverse=False))
    running: deque[Any] = deque()
    ahead = 2 * sum(client.nthreads().values())
    for piece in pieces:
        running.append(client.submit(task, as_delayed, piece, pure=False))
        if len(running) > ahead:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()
