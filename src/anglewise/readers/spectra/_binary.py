"""The binary formats of Galactic, Thermo and Renishaw, each through its library."""

import io
import logging
import struct
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ...arrays import Floats
from ...axes import RAMAN_SHIFT, WAVENUMBERS, quantity_in, unit_in
from ._spectrum import Spectrum, require_points

# They log what does no harm: spare bytes at the end of a file, and units that they do not know.
for _logger in ("spc_io.low_level.spc_raw", "spectrochempy-omnic"):
    logging.getLogger(_logger).disabled = True

# Codes, flags and offsets in the header of an SPC file.
_SPC_VERSION = b"\x4b"
_SPC_FLOATS = -128
_SPC_RANDOM_Z = 0x08
_SPC_OWN_TITLES = 0x20
_SPC_X_TYPE = 28
_SPC_Y_TYPE = 29
_SPC_TITLES = slice(218, 248)
_SPC_LOG_OFFSET = slice(248, 252)
_SPC_UNITS = {
    1: WAVENUMBERS,
    2: "µm",
    3: "nm",
    4: "seconds",
    5: "minutes",
    6: "Hz",
    9: "m/z",
    10: "ppm",
    13: RAMAN_SHIFT,
    14: "eV",
    16: "pixels",
    17: "pixels",
    22: "pixels",
}
_SPC_QUANTITIES = {
    1: "interferogram",
    2: "absorbance",
    3: "Kubelka-Munk",
    4: "intensity",
    10: "log(1/R)",
    12: "intensity",
    13: "intensity",
    128: "transmittance",
    129: "reflectance",
}

# Where an OMNIC file has the number of its entries, and those; and the codes of two of them.
_OMNIC_ENTRIES = 294
_OMNIC_DIRECTORY = 304
_OMNIC_ENTRY = struct.Struct("<BxII6x")
_OMNIC_HEADER = 2
_OMNIC_VALUES = 3
# In a header: the number of points, the codes of the unit and the quantity, and the axis's ends.
_OMNIC_GRID = struct.Struct("<4xIB3xB3x8s")

_WDF_BLOCK = struct.Struct("<4s4xQ")
_WDF_UNITS = {
    "RamanShift": RAMAN_SHIFT,
    "Nanometre": "nm",
    "Micron": "µm",
    "ElectronVolt": "eV",
    "Pixels": "pixels",
}


def spc_spectra(content: bytes, path: Path) -> Iterator[Spectrum]:
    # The library's other class sorts the spectra, where this one keeps the file's order.
    from spc_io.low_level.spc_raw import SpcRaw

    if content[1:2] != _SPC_VERSION:
        raise ValueError(
            "it is damaged, or not in the SPC format of GRAMS since 1996. Export it as text."
        )
    # The library refuses a log in an unusual place, and times out of order. Neither is needed.
    simpler = bytearray(content)
    simpler[_SPC_LOG_OFFSET] = bytes(4)
    simpler[0] &= ~_SPC_RANDOM_Z
    file = SpcRaw.from_bytes_io(io.BytesIO(simpler))
    header = file.main_header
    shared = file.xarray
    if shared is None and not header.ftflgs.TXYXYS:
        shared = _even_axis(header.ffirst, header.flast, header.fnpts)
    unit, quantity = _spc_measures(content)
    for part in file.subs:
        if not header.ftflgs.TMULTI and header.fexp != _SPC_FLOATS:
            part.header.subexp = header.fexp  # The format scales a lone spectrum by the file's.
        yield Spectrum(part.xarray if shared is None else shared, unit, quantity, part.yarray)


def _spc_measures(content: bytes) -> tuple[str, str]:
    """A file's own title for an axis takes the place of its code."""
    titles = content[_SPC_TITLES].decode("latin-1") if content[0] & _SPC_OWN_TITLES else ""
    x_title, y_title, *_ = f"{titles}\0".split("\0")
    return (
        unit_in(x_title) if x_title else _SPC_UNITS.get(content[_SPC_X_TYPE], ""),
        quantity_in(y_title) if y_title else _SPC_QUANTITIES.get(content[_SPC_Y_TYPE], ""),
    )


@lru_cache(maxsize=1)
def _even_axis(first: float, last: float, n_points: int) -> Floats:
    """The files of a folder then share one array."""
    return np.linspace(first, last, n_points)


def omnic_spectra(content: bytes, path: Path) -> Iterator[Spectrum]:
    from spectrochempy_omnic import OMNICReader

    # Given text, the library would take it for an address to download from.
    file = OMNICReader(content, suffix=".spg" if _count_omnic_spectra(content) > 1 else ".spa")
    unit = unit_in(f"{file.x_title} {file.x_units}")
    # The library says "intensity" for every code that it does not know.
    quantity = "" if file.title == "intensity" else quantity_in(f"{file.title} {file.units}")
    for values in file.data:
        yield Spectrum(file.x, unit, quantity, values)


def _count_omnic_spectra(content: bytes) -> int:
    """This checks the directory too, since the library takes the memory that a file declares."""
    n_entries = int.from_bytes(content[_OMNIC_ENTRIES : _OMNIC_ENTRIES + 2], "little")
    places = range(_OMNIC_DIRECTORY, len(content) - _OMNIC_ENTRY.size, _OMNIC_ENTRY.size)
    grids = []
    for position, place in enumerate(places):
        kind, start, size = _OMNIC_ENTRY.unpack_from(content, place)
        if kind < _OMNIC_HEADER and position >= n_entries:
            break
        if kind in (_OMNIC_HEADER, _OMNIC_VALUES) and start + size > len(content):
            raise ValueError("it is damaged: it ends before its values do.")
        if kind == _OMNIC_HEADER:
            grids.append(_OMNIC_GRID.unpack_from(content, start))
            require_points(grids[-1][0])
        if position + 1 == n_entries:
            break
    if not 0 < 4 * sum(n_points for n_points, *_ in grids) <= len(content):
        raise ValueError("it is damaged: it ends before its values do.")
    if len(set(grids)) > 1:
        raise ValueError(
            "the spectra of its group differ in their axes or quantities. Save each as an .spa "
            "file, and give their folder."
        )
    return len(grids)


def wdf_spectra(content: bytes, path: Path) -> Iterator[Spectrum]:
    """A single spectrum, or all that were collected of a series or a map."""
    from wdf import Wdf

    start, size = _wdf_values(content)
    file: Any = Wdf()
    file.open_fd(io.BytesIO(content))
    n_spectra = file.hdr.ncollected
    n_points = file.hdr.npoints
    require_points(n_points)
    if file.hdr.xlistcount != n_points:
        raise ValueError("it holds images from the detector, and no spectra. Export it as text.")
    if not 0 < 4 * n_spectra * n_points <= size:
        raise ValueError(f"it is damaged: it declares {n_spectra:,} spectra, and holds others.")
    places = file.xlist()
    axis = np.array(places)
    unit = _WDF_UNITS.get(places.units.name, "")
    # The library gives each value as a Python number, which takes too long for a map.
    matrix = np.frombuffer(content, "<f4", n_spectra * n_points, start).reshape(-1, n_points)
    quantity = quantity_in(file.hdr.units.name)
    for values in matrix:
        yield Spectrum(axis, unit, quantity, values)


def _wdf_values(content: bytes) -> tuple[int, int]:
    """Where the values start, and their bytes. The library never ends on a block of size 0."""
    blocks: dict[bytes, tuple[int, int]] = {}
    place = 0
    while not {b"DATA", b"XLST"} <= blocks.keys():
        name = b""
        size = 0
        if place + _WDF_BLOCK.size <= len(content):
            name, size = _WDF_BLOCK.unpack_from(content, place)
        if not _WDF_BLOCK.size <= size <= len(content) - place:
            raise ValueError("it is damaged: it ends before its values and its axis do.")
        blocks.setdefault(name, (place + _WDF_BLOCK.size, size - _WDF_BLOCK.size))
        place += size
    return blocks[b"DATA"]
