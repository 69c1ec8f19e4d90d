"""Blocks of rows on several threads, for work that is only in part a matrix product."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController

from ..arrays import row_blocks

# A thread must get at least this share of a whole block to be worth starting.
_LEAST_SHARE = 0.25
# The limit on the linear algebra library holds for the whole process, so one caller sets it.
_limiting = Lock()


def for_each_block(work: Callable[[slice], None], n_rows: int, size: int, threaded: bool) -> None:
    """In blocks of up to `size` rows, on as many threads as a matrix product would use.

    Each product then gets one thread. The library's own threads would all wait while NumPy works on
    the result.
    """
    most_threads = n_rows / (_LEAST_SHARE * size) if threaded else 1
    if most_threads >= 2 and _limiting.acquire(blocking=False):
        try:
            n_threads = min((one["num_threads"] for one in _libraries().info()), default=1)
            if 1 < n_threads <= most_threads:
                n_blocks = n_threads * math.ceil(n_rows / (size * n_threads))
                with _libraries().limit(limits=1), ThreadPoolExecutor(n_threads) as threads:
                    list(threads.map(work, row_blocks(n_rows, 1, math.ceil(n_rows / n_blocks))))
                return
        finally:
            _limiting.release()
    for block in row_blocks(n_rows, 1, size):
        work(block)


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
