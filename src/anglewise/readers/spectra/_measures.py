"""Bringing the spectra of one file or many to one unit and one quantity."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ...axes import (
    can_convert_axis,
    can_convert_values,
    conversion_words,
    converted_axis,
    converted_values,
    differ,
    in_per_cent,
    must_be_per_cent,
    units_differ,
)
from .._table import Options, Table
from ._spectrum import Spectrum


@dataclass(frozen=True, eq=False)
class AlikeSpectra:
    spectra: list[Spectrum]
    unit: str
    quantity: str
    unmarked_per_cent: bool
    notes: list[str]


def made_alike(spectra: list[Spectrum], names: Sequence[str], options: Options) -> AlikeSpectra:
    """The spectra in a model's unit and quantity; or, for a fit, in those that most have."""
    quantities, unmarked = _quantities(spectra, options)
    quantity = options.quantity or _most_common(quantities)
    units = [spectrum.unit for spectrum in spectra]
    unit = options.unit or _most_common(units)
    other_units = {one for one in set(units) if units_differ(one, unit, {*quantities, quantity})}
    other_quantities = {one for one in set(quantities) if differ(one, quantity)}

    def require_convertible(
        given: list[str], other: str, wanted: str, of_model: str, has: str, can: Callable[..., bool]
    ) -> None:
        whose = "the model" if of_model else names[given.index(wanted)]
        both = f"{names[given.index(other)]} {has} {other}, and {whose} {has} {wanted}."
        if not can(other, wanted):
            raise ValueError(f"{both} There is no exact conversion. Export them all alike.")
        if options.width is not None and not of_model:
            raise ValueError(
                f"{both} The model does not say which it was fitted to. Export them all as its "
                "training spectra were."
            )

    for other in sorted(other_units):
        require_convertible(units, other, unit, options.unit, "has its axis in", can_convert_axis)
    for other in sorted(other_quantities):
        require_convertible(
            quantities, other, quantity, options.quantity, "holds", can_convert_values
        )

    alike = list(spectra)
    changes: Counter[tuple[str, str]] = Counter()
    for row, spectrum in enumerate(spectra):
        if units[row] in other_units:
            alike[row] = replace(spectrum, axis=converted_axis(spectrum.axis, units[row], unit))
            changes["axis", f"from {units[row]} to {unit}."] += 1
        if quantities[row] in other_quantities:
            values = converted_values(spectrum.values, quantities[row], quantity)
            alike[row] = replace(alike[row], values=values)
            changes["values", conversion_words(quantities[row], quantity)] += 1
    notes = []
    for (what, how), count in changes.items():
        whose = "" if count == len(spectra) else f" of {count:,} of the spectra"
        notes.append(f"Converted the {what}{whose} {how}")
    if not any(units):
        unit = ""
    if not any(quantities):
        quantity = ""
    return AlikeSpectra(alike, unit, quantity, unmarked, notes)


def with_measures(table: Table, spectra: list[Spectrum], options: Options) -> Table:
    """The table, with the unit of the spectra in it, and their quantity if all have the same."""
    if not spectra:
        return table
    quantities, unmarked = _quantities(spectra, options)
    quantity = quantities[0] if len(set(quantities)) == 1 else ""
    return replace(table, unit=spectra[0].unit, quantity=quantity, unmarked_per_cent=unmarked)


def _quantities(spectra: list[Spectrum], options: Options) -> tuple[list[str], bool]:
    """Each one's quantity, and whether those that do not say so are in per cent.

    A dark sample in per cent looks like a fraction, so it goes with the files that are like it.
    """
    quantities = [spectrum.quantity for spectrum in spectra]
    unmarked = options.unmarked_per_cent or any(
        must_be_per_cent(spectrum.quantity, spectrum.values) for spectrum in spectra
    )
    return list(map(in_per_cent, quantities)) if unmarked else quantities, unmarked


def _most_common(names: list[str]) -> str:
    return next((name for name, _ in Counter(filter(None, names)).most_common(1)), "")
