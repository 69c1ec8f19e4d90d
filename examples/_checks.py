"""An example's figures against the published ones. One that is off ends it with status 1."""

import sys

import numpy as np
from numpy.typing import ArrayLike


def check(what: str, found: ArrayLike, published: ArrayLike, tolerance: float) -> None:
    gap = np.abs(np.subtract(found, published, dtype=float)).max()
    claim(
        f"{what}, {gap:.2g} from the published figure, with a tolerance of {tolerance:.2g}",
        gap <= tolerance,
    )


def claim(what: str, holds: object) -> None:
    """For a result that is published in words or in a plot."""
    if not holds:
        sys.exit(f"Not reproduced: {what}.")
    print(f"Reproduced: {what}.")
