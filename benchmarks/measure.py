"""Timing, memory and planted data for the benchmarks."""

import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable

import numpy as np

import anglewise as aw


def seconds(*tasks: Callable[[], object], repeats: int = 5) -> list[float]:
    """The best time of each task. They take turns, so a busy spell slows all alike."""
    best = [np.inf] * len(tasks)
    for _ in range(repeats):
        for position, task in enumerate(tasks):
            start = time.perf_counter()
            task()
            best[position] = min(best[position], time.perf_counter() - start)
    return best


def many_times(call: Callable[..., object], *arguments: object) -> Callable[[], object]:
    """A task for a call that is too quick to be timed alone."""
    return lambda: [call(*arguments) for _ in range(200)]


def peak_megabytes(task: Callable[[], object]) -> float:
    """The most memory that the task held at once, as NumPy reports it to tracemalloc."""
    tracemalloc.start()
    task()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def compare(what: str, ours: float, peer_name: str, peer: float) -> None:
    ratio = f"{peer / ours:.3g}× faster" if peer > 1.2 * ours else f"{ours / peer:.2f}× its time"
    print(f"{what}: {ours:.4g} s; {peer_name}: {peer:.4g} s; {ratio}")


def planted(
    n_classes: int, n_features: int, rank: int, noise: float, seed: int = 0
) -> aw.SubspaceModel:
    """Random subspaces with unit signal variances and small random means."""
    rng = np.random.default_rng(seed)
    bases = [np.linalg.qr(rng.normal(size=(n_features, rank)))[0] for _ in range(n_classes)]
    means = rng.normal(size=(n_classes, n_features)) / np.sqrt(n_features)
    return aw.SubspaceModel(bases, [1.0] * n_classes, noise, means=means)


def run_alone(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak resident megabytes of a new Python process; on Linux."""
    command = [sys.executable, *map(str, arguments)]
    start = time.perf_counter()
    # A child starts from its parent's peak, so a small process stands in between.
    result = subprocess.run(
        [sys.executable, "-c", _LAUNCHER, *command], check=True, capture_output=True, text=True
    )
    return time.perf_counter() - start, int(result.stdout) * 1024 / 1e6


_LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
