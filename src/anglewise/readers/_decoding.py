"""From a path to bytes, and from bytes to lines of bounded length."""

import gzip
import io
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Any

import chardet

from ._digests import note_stream
from ._grid import PREVIEW_ROWS
from ._table import Options

# A line of so many characters holds a million values. A longer one is refused before it fills the
# memory.
MAX_LINE = 2**24
# Cells as Python strings take some twenty times their characters.
BYTES_A_CHARACTER = 20
# The encoding and the layout are judged from so many bytes or characters at the start of a file.
HEAD = 2**17

# However long the lines are, so many are looked at, to get past titles and headers.
_LEAST_PREVIEW_ROWS = 24
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]

OpenBytes = Callable[[], IO[bytes]]
OpenText = Callable[[], IO[str]]


def opener(path: Path, options: Options) -> OpenBytes:
    """A way to open the bytes again and again, also if they come from a pipe or are gzipped."""
    raw: Callable[[], Any] = partial(Path.open, path, "rb")
    if str(path) == "-" or path.is_fifo():
        with sys.stdin.buffer if str(path) == "-" else raw() as stream:
            content = io.BytesIO()
            while piece := stream.read(2**24):
                options.require_size(content.tell() + content.write(piece), "the input")
        raw = partial(io.BytesIO, content.getvalue())
        note_stream(path, raw())
    with raw() as file:
        start = file.read(2)
    if not start:
        raise ValueError("it is empty.")
    if start != b"\x1f\x8b":
        return raw
    return lambda: gzip.open(path if path.is_file() else raw())  # type: ignore[return-value]


def encoding_of(head: bytes, options: Options) -> str:
    if options.encoding is not None:
        return options.encoding
    found = chardet.detect(head, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
    # Only the start is known to be ASCII, and chardet names nothing if it has control characters.
    return "utf-8" if found in ("ascii", None) else str(found)


def decoded(open_bytes: OpenBytes, options: Options) -> tuple[OpenText, str]:
    """A way to open the bytes as text, and their encoding."""
    with open_bytes() as file:
        encoding = encoding_of(file.read(HEAD), options)
    return lambda: io.TextIOWrapper(open_bytes(), encoding), encoding


def first_lines(open_text: OpenText) -> list[str]:
    """Enough lines to judge a file by."""
    lines: list[str] = []
    characters = filled = 0
    with open_text() as file:
        while filled < PREVIEW_ROWS and (filled < _LEAST_PREVIEW_ROWS or characters < HEAD):
            line = file.readline(MAX_LINE)
            if not line:
                break
            characters += len(line) + 16
            if len(line) == MAX_LINE or characters > 4 * MAX_LINE:
                raise ValueError(f"its first lines are longer than {MAX_LINE:,} characters.")
            if "\0" in line:
                raise UnicodeError
            lines.append(line)
            filled += bool(line.strip(" \t\n,;"))
    return [line.removeprefix("\ufeff") for line in lines]


def has_short_lines(path: Path) -> bool:
    """Whether no line is too long. Such a line would span one of the stretches that are tried."""
    with path.open("rb") as file:
        for start in range(0, path.stat().st_size, MAX_LINE // 2):
            file.seek(start)
            if len(file.readline(MAX_LINE // 2)) == MAX_LINE // 2:
                return False
    return True


class BoundedText(io.TextIOBase):
    """Text that refuses a line past the limit before a parser has gathered it.

    `n_characters` counts what was read; whoever has let go of that sets it back.
    """

    def __init__(self, file: IO[str], options: Options) -> None:
        self._file = file
        self._options = options
        self._line_length = self._n_lines = self.n_characters = 0

    def read(self, size: int | None = -1) -> str:
        text = self._file.read(MAX_LINE if size is None or size < 0 else min(size, MAX_LINE))
        first_end = text.find("\n")
        last_end = text.rfind("\n")
        self._line_length += len(text) if first_end < 0 else first_end
        if self._line_length >= MAX_LINE:
            raise ValueError(f"line {self._n_lines + 1} is longer than {MAX_LINE:,} characters.")
        if last_end >= 0:
            self._line_length = len(text) - last_end - 1
        self._n_lines += text.count("\n")
        self.n_characters += len(text)
        # A block of ordinary rows stays under this, however low the limit is set.
        if self.n_characters > 4 * MAX_LINE:
            self._options.require_size(4 * self.n_characters, "the text of a block of rows")
        return text
