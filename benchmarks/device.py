"""Predict on PyTorch tensors against the bare product on the same device; a GPU if there is one."""

from collections.abc import Callable

import numpy as np
import torch

import anglewise as aw

from .measure import compare, planted, seconds

gpu = torch.cuda.is_available()
device = "cuda" if gpu else "cpu"
print(f"Device: {torch.cuda.get_device_name() if gpu else 'CPU, since there is no GPU'}")


def finished(task: Callable[..., object], *arguments: object) -> Callable[[], None]:
    def run() -> None:
        task(*arguments)
        if gpu:
            torch.cuda.synchronize()

    return run


X, y = planted(100, 768, 16, noise=0.05).sample(200_000 if gpu else 40_000)
classifier = aw.SubspaceClassifier(16, center=True, whiten=False)
for dtype in ("float32", "float64"):
    rows = torch.asarray(host := X.astype(dtype), device=device)
    tasks = finished(classifier.fit, rows, y), finished(classifier.fit, host, y)
    ours, peer = seconds(*tasks, repeats=2)
    compare(f"fit, {dtype}", ours, "with NumPy on the CPU", peer)
    stack = torch.asarray(np.hstack(classifier.model_.bases).astype(dtype), device=device)
    ours, peer = seconds(finished(classifier.predict, rows), finished(torch.matmul, rows, stack))
    compare(f"predict, {dtype}", ours, "bare product", peer)
