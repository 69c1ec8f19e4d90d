"""Reading many text exports, without finding the layout of each afresh."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from .._axis import RESULT_NAME, is_monotonic
from .._decoding import decoded, first_lines
from .._dialect import Dialect, find_dialect
from .._grid import Rows
from .._table import Options
from ._exports import Places, find_places, one_or_several, read_export
from ._spectrum import Spectrum

# Some values are written whole. Where many more or fewer are, a mark may part thousands.
_MARKS_LEEWAY = 0.02


class ExportReader:
    """Reads the exports in a folder. They are mostly alike, so each is first tried as the last."""

    def __init__(self) -> None:
        self._last: _Template | None = None

    def __call__(self, content: bytes, path: Path, options: Options) -> Iterator[Spectrum]:
        if self._last is not None and (spectra := self._last.read(content)):
            return iter(spectra)
        open_text, encoding = decoded(partial(io.BytesIO, content), options)
        dialect = find_dialect(first_lines(open_text), options)
        options = replace(options, separator=dialect.separator)
        rows = dialect.all_rows(open_text, options)
        if (places := find_places(rows, options)) is None:
            return iter(())
        if options.samples_in is None and not _name_samples(list(places.chosen.values())):
            raise one_or_several(places.chosen)
        spectra, form = read_export(rows, places, options)
        template = _Template(encoding, dialect, places, rows, form.decimal)
        self._last = None if form.grouped else template
        return iter(spectra)


@dataclass(frozen=True, eq=False)
class _Template:
    """An export that has been read."""

    encoding: str
    dialect: Dialect
    places: Places
    rows: Rows
    decimal: str

    def read(self, content: bytes) -> list[Spectrum]:
        """The spectra of a file of the same shape; none if it differs or is untidy."""
        axis, separator = self.places.axis, self.dialect.separator
        try:
            lines = content.decode(self.encoding).splitlines()
            if len(lines) != len(self.rows) or not self._has_same_frame(lines):
                return []
            body = lines[axis.start : axis.stop]
            if separator != "," and not self._has_like_marks("".join(body)):
                return []
            if self.decimal == ",":
                body = [line.replace(",", ".") for line in body]
            columns = np.loadtxt(
                body,
                comments=None,
                delimiter=None if separator == " " else separator,
                usecols=[axis.column, *self.places.chosen],
            )
        except ValueError:
            return []
        return self.places.spectra(columns) if is_monotonic(columns[:, 0]) else []

    @cached_property
    def _marks(self) -> tuple[int, int]:
        rows = self.rows[self.places.axis.start : self.places.axis.stop]
        return _count_marks("".join(cell for row in rows for cell in row))

    def _has_like_marks(self, body: str) -> bool:
        """Whether points and commas stand in the numbers about as often as in the first file."""
        pairs = zip(_count_marks(body), self._marks, strict=True)
        return all(abs(ours - first) <= _MARKS_LEEWAY * first for ours, first in pairs)

    def _has_same_frame(self, lines: list[str]) -> bool:
        """Whether the first row of numbers is as wide, and the rows around all are the same."""
        start, stop = self.places.axis.start, self.places.axis.stop
        around = [k for k in (start - 2, start - 1, stop) if 0 <= k < len(lines)]
        first, *found = self.dialect.rows([lines[k] for k in (start, *around)])
        ours = [self.rows[k] for k in around]
        if len(first) == 2 and not any(map(RESULT_NAME.search, self.places.chosen.values())):
            # Where no quantity is named, those rows are settings, whose values may differ.
            found, ours = [row[:1] for row in found], [row[:1] for row in ours]
        return len(first) == len(self.rows[start]) and found == ours


def _count_marks(text: str) -> tuple[int, int]:
    return text.count("."), text.count(",")


def _name_samples(names: list[str]) -> bool:
    """Whether there is just one, or they differ only by their numbers, as s1 and s2 do."""
    stems = {re.sub(r"[\d\W_]+", "", name) for name in names}
    return len(names) == 1 or (len(stems) == 1 and "" not in stems)
