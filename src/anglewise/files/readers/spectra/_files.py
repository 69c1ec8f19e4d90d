"""From one file, or a folder of them, to spectra."""

import io
import os
import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ...._extras import require
from ...._progress import tracked
from .._decoding import BYTES_A_CHARACTER, OpenBytes
from .._errors import blamed_on
from .._table import Options, Table, listed
from ._binary import omnic_spectra, opus_spectra, spc_spectra
from ._export_reader import ExportReader
from ._jcamp import jcamp_spectra
from ._spectrum import Spectrum, require_points
from ._table import spectra_table

Reader = Callable[[bytes, Path, Options], Iterator[Spectrum]]

# The axis and the values of a spectrum, and its row in the table, at 8 bytes each.
_BYTES_A_POINT = 24
_HEAD = 512
_TEXT_SUFFIX = re.compile(r"\.(txt|csv|tsv|tab|dat|dpt|asc|prn|xy|\d+)", re.I)
_DOCUMENT = re.compile(r"read.?me|licen[cs]e|notes|labels|metadata|predictions", re.I)


@dataclass(frozen=True)
class _Format:
    read: Reader
    library: str
    suffixes: tuple[str, ...]
    start: re.Pattern[bytes] | None


_FORMATS = (
    _Format(
        jcamp_spectra,
        "jcamp",
        (".jdx", ".dx", ".jcamp", ".jcm"),
        re.compile(rb"\W*##(?i:TITLE) *=(?s:.*)##(?i:JCAMP)"),
    ),
    _Format(spc_spectra, "spc_io", (".spc",), None),
    _Format(opus_spectra, "brukeropus", (".opus",), re.compile(rb"\n\n\xfe\xfe")),
    _Format(omnic_spectra, "spectrochempy_omnic", (".spa",), re.compile(rb"Spectral Data File")),
)
_BY_SUFFIX = {suffix: known for known in _FORMATS for suffix in known.suffixes}


def may_hold_spectra(file: Path) -> bool:
    suffix = file.suffix.lower()
    return suffix in _BY_SUFFIX or _TEXT_SUFFIX.fullmatch(suffix) is not None


def instrument_table(path: Path, open_bytes: OpenBytes, options: Options) -> Table | None:
    """The spectra of a file in an instrument's own format; None if it has another."""
    with open_bytes() as file:
        if (known := _format_of(path, file.read(_HEAD))) is None:
            return None
    require(known.library, "spectra")
    found = _Collection(options)
    with open_bytes() as file:
        size = path.stat().st_size if isinstance(file, io.BufferedReader) else None
        found.add(Path(path.name), known.read(found.content(file, size), path, options))
    return spectra_table(found.spectra, options)


def folder_table(folder: Path, files: list[Path], options: Options) -> Table:
    """The spectra of those of `files` that hold any."""
    found, exports, installed = _Collection(options), ExportReader(), set()
    listing = [
        file
        for file in files
        if options.labels
        and file.name == options.labels.name
        and (folder / file).samefile(options.labels)
    ]
    candidates = [file for file in files if may_hold_spectra(file) and file not in listing]
    for name in tracked(candidates, "Reading spectra", len(candidates)):
        path = folder / name
        with blamed_on(path), path.open("rb") as file:
            if not (content := found.content(file, os.fstat(file.fileno()).st_size)):
                raise ValueError("it is empty.")
            known = _format_of(name, content[:_HEAD])
            if known is not None and known.library not in installed:
                require(known.library, "spectra")
                installed.add(known.library)
            found.add(name, (exports if known is None else known.read)(content, path, options))
    if not found.spectra:
        raise ValueError(
            "the folder holds no images, Parquet files or spectra. As text, a spectrum is a "
            "column of 8 or more wavelengths, with its values in a column beside it."
        )
    skipped = [file for file in files if file not in found.spectra]
    if doubtful := [file for file in skipped if file not in listing and may_hold_spectra(file)]:
        _refuse_damaged(doubtful, list(found.spectra))
    _warn_of_twins(list(found.spectra))
    table = spectra_table(found.spectra, options)
    if skipped:
        names = listed([file.as_posix() for file in skipped])
        table.notes.append(f"Skipped {len(skipped):,} file(s) that hold no spectrum: {names}.")
    return table


def _format_of(path: Path, head: bytes) -> _Format | None:
    by_content = (known for known in _FORMATS if known.start and known.start.match(head))
    return _BY_SUFFIX.get(path.suffix.lower()) or next(by_content, None)


def _refuse_damaged(without: list[Path], read: list[Path]) -> None:
    """A file without a spectrum, among files of its kind that have one, should have had one."""
    kinds = {(file.parent, file.suffix.lower()) for file in read}
    for file in without:
        if (file.parent, file.suffix.lower()) in kinds and not _DOCUMENT.search(file.stem):
            raise ValueError(
                f"{file} is damaged or holds no spectrum, which is an axis of 8 or more points "
                "with values beside it. Export it again, or move it out of the folder."
            )


def _warn_of_twins(files: list[Path]) -> None:
    """A spectrum and its export would sit on both sides of a fold. OPUS numbers its repeats."""
    seen: dict[str, str] = {}
    for name in (str(file) for file in files):
        stem, _, suffix = name.rpartition(".")
        twin = seen.get(stem)
        if twin is not None and not (suffix.isdigit() and twin.rpartition(".")[2].isdigit()):
            warnings.warn(
                f"{twin} and {name} may be one spectrum in two formats, and both are read. If so, "
                "keep one format in the folder.",
                stacklevel=2,
            )
            return
        seen[stem] = seen[name] = name


class _Collection:
    """Spectra by their file, kept under the limit on size."""

    def __init__(self, options: Options) -> None:
        self.spectra: dict[Path, list[Spectrum]] = {}
        self._options, self._n_points = options, 0

    def content(self, file: IO[bytes], size: int | None = None) -> bytes:
        """The bytes of a file. Without its size, they are read to just past the limit."""
        most = int(self._options.max_gb * 1e9 / BYTES_A_CHARACTER) + 1
        content = file.read(most if size is None else min(size, most))
        self._options.require_size(BYTES_A_CHARACTER * len(content), "the file")
        return content

    def add(self, file: Path, spectra: Iterator[Spectrum]) -> None:
        for spectrum in spectra:
            require_points(len(spectrum.axis))
            if len(spectrum.values) != len(spectrum.axis):
                raise ValueError("it is damaged: its axis and its values differ in length.")
            self._n_points += len(spectrum.axis)
            self._options.require_size(_BYTES_A_POINT * self._n_points, "the spectra")
            self.spectra.setdefault(file, []).append(spectrum)
