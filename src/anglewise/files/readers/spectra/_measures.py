"""Bringing the spectra of one file or many to one unit and one quantity."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ....axes import (
    can_convert_axis,
    can_convert_values,
    conversion_words,
    converted_axis,
    converted_values,
    differ,
    with_scale,
)
from .._table import Options
from ._spectrum import Spectrum


@dataclass(frozen=True, eq=False)
class AlikeSpectra:
    spectra: list[Spectrum]
    unit: str
    quantity: str
    notes: list[str]


def made_alike(spectra: list[Spectrum], names: Sequence[str], options: Options) -> AlikeSpectra:
    """The spectra in a model's unit and quantity; or, for a fit, in those that most have."""
    units = [spectrum.unit for spectrum in spectra]
    quantities = [with_scale(spectrum.quantity, spectrum.values) for spectrum in spectra]
    unit = _wanted(units, names, options.unit, options, is_unit=True)
    quantity = _wanted(quantities, names, options.quantity, options, is_unit=False)
    alike = list(spectra)
    changes: Counter[tuple[str, str]] = Counter()
    for row, spectrum in enumerate(spectra):
        if differ(units[row], unit):
            alike[row] = replace(spectrum, axis=converted_axis(spectrum.axis, units[row], unit))
            changes["axis", f"from {units[row]} to {unit}."] += 1
        if differ(quantities[row], quantity):
            values = converted_values(spectrum.values, quantities[row], quantity)
            alike[row] = replace(alike[row], values=values)
            changes["values", conversion_words(quantities[row], quantity)] += 1
    notes = []
    for (what, how), count in changes.items():
        whose = "" if count == len(spectra) else f" of {count:,} of the spectra"
        notes.append(f"Converted the {what}{whose} {how}")
    return AlikeSpectra(alike, unit, quantity, notes)


def _wanted(
    given: list[str], names: Sequence[str], of_model: str, options: Options, is_unit: bool
) -> str:
    """The unit or quantity that all will have. One that cannot be converted to it is refused."""
    known = Counter(filter(None, given))
    if not known:
        return ""
    wanted = of_model or known.most_common(1)[0][0]
    can_convert = can_convert_axis if is_unit else can_convert_values
    has = "has its axis in" if is_unit else "holds"
    for other in known.keys() - {wanted}:
        whose = "the model" if of_model else names[given.index(wanted)]
        both = f"{names[given.index(other)]} {has} {other}, and {whose} {has} {wanted}."
        if not can_convert(other, wanted):
            raise ValueError(f"{both} There is no exact conversion. Export them all alike.")
        if options.width is not None and not of_model:
            raise ValueError(
                f"{both} The model does not say which it was fitted to. Export them all as its "
                "training spectra were."
            )
    return wanted
