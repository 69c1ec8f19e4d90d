"""Bruker's format OPUS, through brukeropus."""

import contextlib
import io
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...axes import RAMAN_SHIFT, WAVENUMBERS, quantity_in
from ._spectrum import Role, Spectrum, require_points

_DIRECTORY = 12
_POINTS = re.compile(rb"NPT\0\0\0\x02\0(....)", re.DOTALL)
_UNITS = {"WN": WAVENUMBERS, "MI": "µm", "PNT": "pixels", "MIN": "minutes"}

_SINGLE_CHANNEL = 1
_RAMAN = 10
# The kinds of block that are results. Others are interferograms, phases, traces and matches.
_RESULTS = {
    4: "absorbance",
    5: "transmittance",
    6: "Kubelka-Munk",
    _RAMAN: "intensity",
    11: "intensity",
    12: "reflectance",
    15: "log(1/R)",
    16: "ATR",
    17: "photoacoustic",
    18: "",
    19: "",
}
_OF_THE_REFERENCE = 2
# A block holds one spectrum, a series of them, or one in compact form. Other forms are reports.
_FORMS_OF_SPECTRA = (0, 2, 4)


class _Type(NamedTuple):
    """The six codes that say what a block is."""

    part: int
    beam: int
    parameters: int
    channels_and_kind: int
    derivative: int
    form: int

    @property
    def kind(self) -> int:
        return self.channels_and_kind % 32

    @property
    def is_result(self) -> bool:
        is_spectrum = self.form in _FORMS_OF_SPECTRA and self.beam != _OF_THE_REFERENCE
        return is_spectrum and self.kind in _RESULTS


def opus_spectra(content: bytes, path: Path) -> Iterator[Spectrum]:
    """OPUS keeps each step of its work. The result is the latest one that is no derivative."""
    from brukeropus import read_opus

    if not path.is_file() or path.stat().st_size != len(content):
        raise ValueError("an OPUS file cannot come from a pipe, or be compressed.")
    _check_sizes(content)
    with contextlib.redirect_stdout(io.StringIO()):
        file = read_opus(path)
    # The library lists the latest block first.
    blocks = {key: getattr(file, key) for key in file.all_data_keys}
    types = {key: _Type(*block.block.type) for key, block in blocks.items()}
    _require_complete(file, list(types.values()))
    results = [key for key in blocks if types[key].is_result]
    signals = [key for key in blocks if types[key].kind == _SINGLE_CHANNEL]
    signals = [key for key in signals if types[key].beam != _OF_THE_REFERENCE]
    latest = min(results or signals, key=lambda key: types[key].derivative, default=None)
    for key, block in blocks.items():
        role = Role.REFERENCE if types[key].beam == _OF_THE_REFERENCE else Role.OTHER
        if key == latest:
            role = Role.RESULT if results else Role.SIGNAL
        unit = _unit(block, types[key])
        quantity = _quantity(block, types[key])
        for values in np.atleast_2d(block.y):
            yield Spectrum(block.x, unit, quantity, values, role, key)


def _unit(block: Any, codes: _Type) -> str:
    unit = _UNITS.get(block.params.dxu, "") if "dxu" in block.params.keys() else ""  # noqa: SIM118
    if codes.kind == _RAMAN and unit == WAVENUMBERS:
        return RAMAN_SHIFT
    return unit


def _quantity(block: Any, codes: _Type) -> str:
    if codes.derivative:
        return quantity_in(block.label)
    if codes.kind == _SINGLE_CHANNEL:
        return "intensity"
    return _RESULTS.get(codes.kind, quantity_in(block.label))


def _require_complete(file: Any, read: list[_Type]) -> None:
    """A block needs another that describes it. Only a result that lacks one is damage."""
    halves = [*file.unmatched_data_blocks, *file.unmatched_data_status_blocks]
    lost = {codes.kind for block in halves if (codes := _Type(*block.type)).is_result}
    if not read or lost - {codes.kind for codes in read}:
        raise ValueError("it is damaged: its blocks of data are missing or incomplete.")


def _check_sizes(content: bytes) -> None:
    """The library takes the memory that a file declares, and passes over blocks that are cut."""
    directory, most_blocks = struct.unpack_from("<II", content, _DIRECTORY)
    entries = content[directory : directory + 12 * most_blocks]
    for _, n_words, start in struct.iter_unpack("<III", entries):
        if not start:
            return
        if start + 4 * n_words > len(content):
            raise ValueError("it is damaged: it ends before its last block.")
        # The count of points stands among the few parameters that describe a block of data.
        for declared in _POINTS.findall(content, start, start + min(4 * n_words, 2**12)):
            require_points(max(int.from_bytes(declared, "little"), 1))
