"""Blocks of rows on several threads, for work that is only in part a matrix product."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from threading import Lock
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from ..arrays import Array, row_blocks

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
# After any matrix product, the library's idle threads keep their cores busy for about 0.1 s.
# Threads of our own gain only on work that takes longer.
_THREADED_MULTIPLICATIONS = 2e10
# A thread must get at least this share of a whole block to be worth starting.
_LEAST_SHARE = 0.25
# The limit on the linear algebra library holds for the whole process, so one caller sets it.
_limiting = Lock()


def is_worth_threads(rows: Array, multiplications_of_a_row: int) -> bool:
    work = rows.shape[0] * multiplications_of_a_row
    return isinstance(rows, np.ndarray) and work > _THREADED_MULTIPLICATIONS


def for_each_block(work: Callable[[slice], None], n_rows: int, size: int, threaded: bool) -> None:
    """In blocks of up to `size` rows; on threads if that is wanted and the rows are enough."""
    n_threads = _n_threads() if threaded else 1
    if 1 < n_threads <= n_rows / (_LEAST_SHARE * size):
        n_blocks = n_threads * math.ceil(n_rows / (size * n_threads))
        list(on_threads(work, row_blocks(n_rows, 1, math.ceil(n_rows / n_blocks))))
    else:
        for block in row_blocks(n_rows, 1, size):
            work(block)


def on_threads(work: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
    """The results in order, from as many threads as a matrix product would use.

    Each product then gets one thread. The library's own threads would all wait while NumPy works on
    the result. Only a few items are taken ahead, which bounds the memory.
    """
    n_threads = _n_threads()
    if n_threads < 2 or not _limiting.acquire(blocking=False):
        yield from map(work, items)
        return
    try:
        with _libraries().limit(limits=1), ThreadPoolExecutor(n_threads) as threads:
            waiting: deque[Future[_Result]] = deque()
            for item in items:
                waiting.append(threads.submit(work, item))
                if len(waiting) > n_threads:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
    finally:
        _limiting.release()


def _n_threads() -> int:
    return min((one["num_threads"] for one in _libraries().info()), default=1)


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
