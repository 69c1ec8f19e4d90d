"""The unit of an axis and the quantity of the values, and the conversions that are exact.

Both go by one name each here, whatever a file calls them. An empty name means that a file does not
say, and then nothing is assumed.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from ..arrays import Array, Floats

WAVENUMBERS = "1/cm"
RAMAN_SHIFT = "Raman shift"
ABSORBANCE = "absorbance"

# The first pattern that is found decides.
_UNITS = {
    RAMAN_SHIFT: r"raman.?(shift|versch)|raman.*cm|rel\W+(1/cm|cm)",
    WAVENUMBERS: r"1/cm|cm.{0,2}[-⁻−].?[1¹]|wave.?number|wellenzahl",
    "nm": r"(?<![a-z])nm(?![a-z])|nanomet",
    "µm": r"(?<![a-z])[uµμ]m(?![a-z])|micro(met|n)",
    "ppm": r"(?<![a-z])ppm(?![a-z])",
    "m/z": r"m/z",
    "eV": r"(?<![a-z])ev(?![a-z])|electron.?volt",
    "Hz": r"(?<![a-z])(hz|hertz)(?![a-z])",
    "seconds": r"(?<![a-z])seconds",
    "minutes": r"minutes",
    "pixels": r"pixel|data points",
}
_QUANTITIES = {
    "derivative": r"deriv",
    "log(1/R)": r"log\W*(1/r|refl)",
    "Kubelka-Munk": r"kubelka",
    ABSORBANCE: r"absorb|\babs\b",
    "transmittance": r"transm|(?<!\d)% ?t(rans)?\b|\bt(rans)?\W*%",
    "reflectance": r"refle|(?<!\d)% ?r\b|\brefl\b|\br\W*%|tgt\W+ref",
    "interferogram": r"interferogram",
    "intensity": r"intens|counts|single.?(beam|channel)",
}
_NANOMETRES_IN = {"nm": 1.0, "µm": 1e3}
_NANOMETRES_A_CENTIMETRE = 1e7
_RATIOS = ("transmittance", "reflectance")
# In the near infrared, these are two names for the same numbers.
_SYNONYMS = {ABSORBANCE, "log(1/R)"}
_IN_PER_CENT = " in per cent"
# A fraction of the light passes 1 only by noise, and seldom this value.
_MOST_FRACTION = 2.0
# Noise takes it there at no more than this share of the points.
_MOST_NOISY_SHARE = 0.1


@lru_cache(maxsize=256)
def unit_in(text: str) -> str:
    """The unit that a title such as "Wavelength (nm)" names."""
    return _first_found(_UNITS, text)


@lru_cache(maxsize=256)
def quantity_in(text: str) -> str:
    """The quantity that a title such as "%T" names."""
    quantity = _first_found(_QUANTITIES, text)
    if re.search(r"%|per.?cent", text, re.IGNORECASE):
        return in_per_cent(quantity)
    return quantity


def must_be_per_cent(quantity: str, values: Array) -> bool:
    """Many formats have one word for fractions and per cent. Large values cannot be fractions."""
    return quantity in _RATIOS and bool(np.mean(values > _MOST_FRACTION) > _MOST_NOISY_SHARE)


def in_per_cent(quantity: str) -> str:
    return quantity + _IN_PER_CENT if quantity in _RATIOS else quantity


def units_differ(given: str, wanted: str, quantities: Iterable[str] = ()) -> bool:
    """Programs often write a bare 1/cm for a Raman shift, whose values are always intensities."""
    if {given, wanted} == {WAVENUMBERS, RAMAN_SHIFT}:
        return not set(quantities) <= {"", "intensity"}
    return differ(given, wanted)


def differ(given: str, wanted: str) -> bool:
    """Whether two units, or two quantities, are both known and not the same."""
    return bool(given and wanted) and given != wanted


def can_convert_axis(given: str, wanted: str) -> bool:
    """A Raman shift is not among them, since it depends on the laser."""
    return {given, wanted} <= {WAVENUMBERS, *_NANOMETRES_IN}


def converted_axis(values: Array, given: str, wanted: str) -> Floats:
    values = np.asarray(values, dtype=np.float64)
    with np.errstate(all="ignore"):
        if given == WAVENUMBERS:
            nanometres = _NANOMETRES_A_CENTIMETRE / values
        else:
            nanometres = values * _NANOMETRES_IN[given]
        if wanted == WAVENUMBERS:
            return _NANOMETRES_A_CENTIMETRE / nanometres
        return nanometres / _NANOMETRES_IN[wanted]


def can_convert_values(given: str, wanted: str) -> bool:
    plain = {quantity.removesuffix(_IN_PER_CENT) for quantity in (given, wanted)}
    return plain <= {ABSORBANCE, "transmittance"} or plain in ({"reflectance"}, _SYNONYMS)


def converted_values(values: Array, given: str, wanted: str) -> Floats:
    """A transmittance of 0 or less has no absorbance, and becomes a gap."""
    values = np.asarray(values, dtype=np.float64)
    if {given, wanted} == _SYNONYMS:
        return values
    with np.errstate(all="ignore"):
        fractions = 10.0**-values if given == ABSORBANCE else values / _whole(given)
        if wanted == ABSORBANCE:
            return np.where(fractions > 0, -np.log10(fractions), np.nan)
        return fractions * _whole(wanted)


def conversion_words(given: str, wanted: str) -> str:
    """What follows "Converted the values" in a note."""
    if {given, wanted} == _SYNONYMS:
        return f"from {given} to {wanted}, which is the same."
    gaps = " A transmittance of 0 or less has none, and is a gap." if wanted == ABSORBANCE else ""
    return f"from {given} to {wanted}.{gaps}"


def _whole(quantity: str) -> float:
    return 100.0 if quantity.endswith(_IN_PER_CENT) else 1.0


def _first_found(patterns: dict[str, str], text: str) -> str:
    found = (name for name, pattern in patterns.items() if re.search(pattern, text, re.IGNORECASE))
    return next(found, "")
