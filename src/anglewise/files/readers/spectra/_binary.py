"""The binary formats of Galactic, Bruker and Thermo, each through its library."""

import contextlib
import io
import logging
import re
import struct
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np

from ...._arrays import Floats
from .._names import choose
from .._table import Options
from ._spectrum import Spectrum, require_points

# They log what does no harm: spare bytes at the end of a file, and units that they do not know.
for _logger in ("spc_io.low_level.spc_raw", "spectrochempy-omnic"):
    logging.getLogger(_logger).disabled = True

_SPC_VERSION, _SPC_FLOATS = b"\x4b", -128
_SPC_LOG_OFFSET = slice(248, 252)
# OPUS keeps the steps on the way to a result too: single channels, interferograms and phases.
_OPUS_STEPS = ("sm", "rf", "ig", "ph", "pw")
_OPUS_DIRECTORY = 12
_OPUS_POINTS = re.compile(rb"NPT\0\0\0\x02\0(....)", re.DOTALL)
_OMNIC_DIRECTORY, _OMNIC_ENTRY = 304, struct.Struct("<BxII6x")
_OMNIC_HEADER, _OMNIC_VALUES = 2, 3


def spc_spectra(content: bytes, path: Path, options: Options) -> Iterator[Spectrum]:
    # The library's other class sorts the spectra, where this one keeps the file's order.
    from spc_io.low_level.spc_raw import SpcRaw

    if content[1:2] != _SPC_VERSION:
        raise ValueError(
            "it is damaged, or not in the SPC format of GRAMS since 1996. Export it as text."
        )
    # The library looks for the log in one place only, and it holds no values.
    without_log = bytearray(content)
    without_log[_SPC_LOG_OFFSET] = bytes(4)
    file = SpcRaw.from_bytes_io(io.BytesIO(without_log))
    header, shared = file.main_header, file.xarray
    if shared is None and not header.ftflgs.TXYXYS:
        shared = _even_axis(header.ffirst, header.flast, header.fnpts)
    for part in file.subs:
        if not header.ftflgs.TMULTI and header.fexp != _SPC_FLOATS:
            part.header.subexp = header.fexp  # The format scales a lone spectrum by the file's.
        yield Spectrum(part.xarray if shared is None else shared, part.yarray, str(header.fytype))


@lru_cache(maxsize=1)
def _even_axis(first: float, last: float, n_points: int) -> Floats:
    """The files of a folder then share one array."""
    return np.linspace(first, last, n_points)


def opus_spectra(content: bytes, path: Path, options: Options) -> Iterator[Spectrum]:
    """The latest result, such as absorbance, or the block that the user named."""
    from brukeropus import read_opus

    if not path.is_file() or path.stat().st_size != len(content):
        raise ValueError("an OPUS file cannot come from a pipe, or be compressed.")
    _check_opus_sizes(content)
    with contextlib.redirect_stdout(io.StringIO()):
        file = read_opus(path)
    keys = file.all_data_keys if file.is_opus else []
    if not keys or file.unmatched_data_blocks or file.unmatched_data_status_blocks:
        raise ValueError("it is damaged: its blocks of data are missing or incomplete.")
    if options.variable is not None:
        name = keys[choose(options.variable, keys, "block")]
    elif results := [key for key in keys if not key.startswith(_OPUS_STEPS)] or {"sm"} & {*keys}:
        name = next(iter(results))
    else:
        raise ValueError(f"it holds no spectrum, only {', '.join(keys)}. Choose with --variable.")
    block, others = getattr(file, name), tuple(key for key in keys if key != name)
    for values in np.atleast_2d(block.y):
        yield Spectrum(block.x, values, block.label, others)


def _check_opus_sizes(content: bytes) -> None:
    """The library takes the memory that a file declares, and passes over blocks that are cut."""
    directory, most_blocks = struct.unpack_from("<II", content, _OPUS_DIRECTORY)
    entries = content[directory : directory + 12 * most_blocks]
    for _, n_words, start in struct.iter_unpack("<III", entries):
        if not start:
            return
        if start + 4 * n_words > len(content):
            raise ValueError("it is damaged: it ends before its last block.")
        # The count of points stands among the few parameters that describe a block of data.
        for declared in _OPUS_POINTS.findall(content, start, start + min(4 * n_words, 2**12)):
            require_points(max(int.from_bytes(declared, "little"), 1))


def omnic_spectra(content: bytes, path: Path, options: Options) -> Iterator[Spectrum]:
    from spectrochempy_omnic import OMNICReader

    _check_omnic_sizes(content)
    # Given text, the library would take it for an address to download from.
    file = OMNICReader(content, suffix=".spa")
    yield Spectrum(file.x, file.data[0], str(file.title))


def _check_omnic_sizes(content: bytes) -> None:
    """The library takes the memory that a file declares before it reads."""
    for place in range(_OMNIC_DIRECTORY, len(content) - _OMNIC_ENTRY.size, _OMNIC_ENTRY.size):
        kind, start, size = _OMNIC_ENTRY.unpack_from(content, place)
        if kind < _OMNIC_HEADER:
            return
        if kind in (_OMNIC_HEADER, _OMNIC_VALUES) and start + size > len(content):
            break
        if kind == _OMNIC_HEADER:
            require_points(int.from_bytes(content[start + 4 : start + 8], "little"))
    raise ValueError("it is damaged: it ends before its values do.")
