"""What each reader of spectra gives."""

from dataclasses import dataclass

from ...._arrays import Array

MAX_POINTS = 2**20


@dataclass(frozen=True, eq=False)
class Spectrum:
    """`quantity` is what the file calls its values; `left_out` names what else it holds."""

    axis: Array
    values: Array
    quantity: str = ""
    left_out: tuple[str, ...] = ()


def require_points(n_points: float) -> None:
    if not 0 < n_points <= MAX_POINTS:
        raise ValueError(
            f"it declares a spectrum of {n_points:,.0f} points; 1 to {MAX_POINTS:,} can be read."
        )
