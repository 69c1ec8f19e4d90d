"""From one file, or a folder of them, to spectra."""

import io
import os
import re
import string
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ...text import listed, require, with_progress
from .._decoding import BYTES_A_CHARACTER, OpenBytes, encoding_of
from .._errors import blamed_on
from .._own_files import is_own_output
from .._table import Options, Table
from ._binary import omnic_spectra, spc_spectra, wdf_spectra
from ._exports import ExportFinder
from ._jcamp import jcamp_spectra
from ._opus import opus_spectra
from ._spectrum import Spectrum, require_points, results_among
from ._table import spectra_table

# The axis and the values of a spectrum, and its row in the table, at 8 bytes each.
_BYTES_A_POINT = 24
# A format shows in so many first bytes, and so does the encoding of an export's settings.
_START = 2**10
# A binary file has a zero among so many first characters, and an export has none.
_START_OF_TEXT = 16
_PRINTABLE = string.printable.encode()
_NO_EXPORT = (
    "If it is no spectrum, or a table with a sample in each row, move it out of the folder."
)
_DOCUMENT = re.compile(r"read.?me|licen[cs]e|notes|labels|metadata|predictions", re.I)
# These often lie beside spectra, and are never exports.
_OTHER_SUFFIX = re.compile(
    r"\.(png|jpe?g|p[gp]m|bmp|gif|tiff?|webp|svg|parquet|pq|np[yz]|mat|onnx|xls[xm]?|ods|docx?|pdf"
    r"|html?|xml|json|ya?ml|md|log|ini|py|r|m|ipynb|zip|gz|bak|tmp|.*~)",
    re.I,
)


@dataclass(frozen=True)
class _Format:
    """A format without a `read` is only known by name, to be refused."""

    name: str
    suffixes: tuple[str, ...]
    start: bytes | None = None
    read: Callable[[bytes, Path], Iterator[Spectrum]] | None = None
    library: str | None = None

    def spectra(self, content: bytes, path: Path) -> Iterator[Spectrum]:
        assert self.read is not None
        if self.library is not None:
            require(self.library, "spectra")
        return self.read(content, path)

    @property
    def refusal(self) -> str:
        return (
            f"it is in {self.name}, which anglewise does not read. Have the program that wrote it "
            "export the spectra as text or as JCAMP-DX."
        )


_ENVI = _Format("the ENVI format", (), rb"ENVI *\r?\n")
_FORMATS = (
    _Format(
        "JCAMP-DX",
        (".jdx", ".dx", ".jcamp", ".jcm"),
        rb"\W*##(?i:TITLE) *=(?s:.*)##(?i:JCAMP)",
        jcamp_spectra,
    ),
    _Format("SPC", (".spc",), None, spc_spectra, "spc_io"),
    _Format("OPUS", (".opus",), rb"\n\n\xfe\xfe", opus_spectra, "brukeropus"),
    _Format(
        "OMNIC", (".spa", ".spg"), rb"Spectral Data File", omnic_spectra, "spectrochempy_omnic"
    ),
    _Format("WiRE", (".wdf",), rb"WDF1", wdf_spectra, "wdf"),
    _Format("OMNIC's format for series", (".srs",), rb"Spectral Exte File"),
    _Format("PerkinElmer's format", (".sp", ".fsm"), rb"PEPE2?D "),
    _Format("the ASD format", (".asd",), rb"(?:ASD|as[d2-9])[^\n]*\0\0"),
    _ENVI,
)
_BY_SUFFIX = {suffix: known for known in _FORMATS for suffix in known.suffixes}


def may_hold_spectra(file: Path) -> bool:
    return not _OTHER_SUFFIX.fullmatch(file.suffix) and not _DOCUMENT.fullmatch(file.stem)


def instrument_table(path: Path, open_bytes: OpenBytes, options: Options) -> Table | None:
    """The spectra of a file in an instrument's own format; None if it has another."""
    with open_bytes() as file:
        start = file.read(_START)
    known = _format_of(path, start)
    if known is None:
        return None
    if known.read is None:
        raise ValueError(known.refusal)
    with open_bytes() as file:
        size = path.stat().st_size if isinstance(file, io.BufferedReader) else None
        content = options.read_within_limit(file, BYTES_A_CHARACTER, "the file", size)
    found = _Collection(options)
    found.add(Path(path.name), known.spectra(content, path))
    return found.table()


def export_table(text: str, path: Path, options: Options) -> Table:
    """The spectra of a text that is known to be an export."""
    found = _Collection(options)
    found.add(Path(path.name), ExportFinder(options).spectra(text, path.suffix))
    if not found.spectra:
        raise ValueError("its longest block of numbers has no axis with values beside it.")
    return found.table()


def folder_table(folder: Path, files: list[Path], options: Options) -> Table:
    """The spectra of those of `files` that hold any."""
    found = _Collection(options)
    exports = ExportFinder(options)
    candidates = [
        file for file in files if may_hold_spectra(file) and not _is_listing(folder / file, options)
    ]
    refusals = {}
    for name in with_progress(candidates, "Reading spectra", len(candidates)):
        with blamed_on(folder / name):
            refusal = _read_into(found, folder, name, exports, options)
            if refusal is not None:
                refusals[name] = refusal
    _refuse_lost(refusals, list(found.spectra))
    if not found.spectra:
        raise ValueError(
            "the folder holds no images, Parquet files or spectra. As text, a spectrum is a "
            "column of 8 or more wavelengths, with its values in a column beside it."
        )
    _warn_of_twins(list(found.spectra))
    table = found.table()
    skipped = [file.as_posix() for file in files if file not in found.spectra]
    table.skipped.extend(skipped)
    if skipped:
        table.notes.append(
            f"Skipped {len(skipped):,} file(s) that hold no spectrum: {listed(skipped)}."
        )
    return table


def _read_into(
    found: "_Collection", folder: Path, name: Path, exports: ExportFinder, options: Options
) -> str | None:
    """Add a file's spectra. If it may be a sample and gives none, say why, if that is known."""
    path = folder / name
    with path.open("rb") as file:
        start = file.read(_START)
        known = _format_of(path, start)
        encoding = None
        if known is None:
            encoding = found.encoding(start)
            if is_own_output(start):
                return None
        elif known.read is None:
            return known.refusal
        if encoding is not None and "\0" in start.decode(encoding, "replace")[:_START_OF_TEXT]:
            return ""
        file.seek(0)
        size = os.fstat(file.fileno()).st_size
        content = options.read_within_limit(file, BYTES_A_CHARACTER, "the file", size)
    if known is not None:
        found.add(name, known.spectra(content, path))
    else:
        # Numbers are ASCII, so it does no harm if a letter in a setting cannot be decoded.
        text = io.TextIOWrapper(io.BytesIO(content), encoding, "replace").read()
        with blamed_on(path, [_NO_EXPORT]):
            found.add(name, exports.spectra(text.removeprefix("\ufeff"), name.suffix))
    return None if name in found.spectra else ""


def _is_listing(path: Path, options: Options) -> bool:
    labels = options.labels
    return labels is not None and path.name == labels.name and path.samefile(labels)


def _format_of(path: Path, start: bytes) -> _Format | None:
    by_content = (known for known in _FORMATS if known.start and re.match(known.start, start))
    found = _BY_SUFFIX.get(path.suffix.lower()) or next(by_content, None)
    if found:
        return found
    # The values of an ENVI image have no header but the file beside them.
    if b"\0" in start:
        for header in (path.with_suffix(".hdr"), path.with_name(f"{path.name}.hdr")):
            if header.is_file():
                with header.open("rb") as file:
                    return _ENVI if file.read(4) == b"ENVI" else None
    return None


def _refuse_lost(refusals: dict[Path, str], read: list[Path]) -> None:
    """Refuse a folder in which a sample would be passed over.

    That is a file in a format that is not read, unless its export lies beside it; or a file without
    a spectrum among files of its kind that have one.
    """
    if not refusals:
        return
    kinds = {(file.parent, file.suffix.lower()) for file in read}
    stems = {file.parent / file.stem for file in read}
    for file, refusal in refusals.items():
        if refusal and stems.isdisjoint({file, file.parent / file.stem}):
            raise ValueError(f"{file}: {refusal}")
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
    """The results of each file, kept under the limit on size."""

    def __init__(self, options: Options) -> None:
        self.spectra: dict[Path, list[Spectrum]] = {}
        self._options = options
        self._n_points = 0
        self._choices: dict[tuple[str, ...], None] = {}
        self._encodings: dict[bytes, str] = {}

    def encoding(self, start: bytes) -> str:
        """Finding it takes half as long as reading a file, so like files share the answer."""
        unusual = start.translate(None, _PRINTABLE)[:_START_OF_TEXT]
        if unusual not in self._encodings:
            self._encodings[unusual] = encoding_of(start, self._options)
        return self._encodings[unusual]

    def add(self, file: Path, blocks: Iterable[Spectrum]) -> None:
        every = []
        n_points = self._n_points
        for block in blocks:
            require_points(len(block.axis))
            if len(block.values) != len(block.axis):
                raise ValueError("it is damaged: its axis and its values differ in length.")
            n_points += len(block.axis)
            self._options.require_size(_BYTES_A_POINT * n_points, "the spectra")
            every.append(block)
        if not every:
            return
        self.spectra[file] = results = results_among(every, self._options.variable)
        self._n_points += sum(len(result.axis) for result in results)
        read = {result.name for result in results}
        others = dict.fromkeys(block.name for block in every if block.name not in read)
        if others:
            self._choices[results[0].name, *others] = None

    def table(self) -> Table:
        table = spectra_table(self.spectra, self._options)
        for read, *others in list(self._choices)[:3]:
            table.notes.append(f'Read "{read}". For {listed(others)}, name one with --variable.')
        return table
