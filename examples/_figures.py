"""Where the examples put their figures, and whether they run at reduced size."""

import os
from pathlib import Path

from matplotlib.figure import Figure

QUICK = bool(os.environ.get("ANGLEWISE_QUICK"))


def panels(rows: int, columns: int, size: tuple[float, float] = (3.4, 3.0), **options):
    figure = Figure((size[0] * columns, size[1] * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, **options)


def save(figure: Figure, name: str) -> None:
    path = Path("figures", f"{name}.png")
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=80)
    print(f"Wrote {path}")
