"""Text that an instrument exports: a block of numbers, whatever stands above or below it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Self

import numpy as np

from ...arrays import Floats
from ...axes import LEAST_POINTS, RAMAN_SHIFT, counts, is_monotonic, is_steady, unit_in
from ...text import number
from .._dialect import SAMPLE_LINES, Dialect, find_dialect
from .._numbers import NumberFormat, number_format, numbers
from .._orientation import two_layouts
from .._table import Options
from ._spectrum import Role, Spectrum, role_by_title
from ._titles import Titles, is_axis_title, roles_of, titles_above

# A line that is not blank, and does not start with a number.
_LINE_OF_WORDS = re.compile(r'\n(?![0-9])(?![ \t,;|"]*(?:[-+−]?\.?\d|\n|\Z)).*')
_BLANK_CORNER = re.compile(r" *[\t,;|]")
_WITHOUT_DIGITS = str.maketrans("", "", "0123456789+-")
_LONGEST_NUMBER = "S40"
# An axis stands among this many first columns.
_MOST_LEADING_COLUMNS = 5
# A number that lies more steps than this beyond an axis is no part of it.
_MOST_STEPS_AWAY = 10


@dataclass(frozen=True, eq=False)
class Export:
    """A block of numbers with an axis in it.

    Attributes
    ----------
    axis : ndarray of shape (n_lines,)
    values : dict of int to ndarray of shape (n_lines,)
        The columns after the axis, or else those before it, by their position from 0.
    line_numbers : ndarray of shape (n_lines,)
        Where each line stands in the file, from 1.
    has_words : bool
        Whether there is a column of words in the block.
    """

    axis_column: int
    axis: Floats
    values: dict[int, Floats]
    titles: Titles
    line_numbers: Sequence[int]
    has_words: bool

    @property
    def n_points(self) -> int:
        """A map or a series in long form goes through the axis once for each spectrum."""
        return _cycle_length(self.axis)

    @property
    def unit(self) -> str:
        return self.titles.unit(self.axis_column)

    def spectra(self, each_is_a_sample: bool) -> Iterator[Spectrum]:
        axis = self._one_cycle()
        unit = self.unit
        names = {column: self.titles.name(column) for column in self.values}
        blank = [column for column, values in self.values.items() if not values.any()]
        roles = dict.fromkeys(names, Role.RESULT)
        if not each_is_a_sample:
            roles = roles_of(self.titles, list(names), blank)
        for column, name in names.items():
            quantity = self.titles.quantity(column, len(names))
            for values in self.values[column].reshape(-1, len(axis)):
                yield Spectrum(axis, unit, quantity, values, roles[column], name, column + 1)

    @np.errstate(all="ignore")
    def _one_cycle(self) -> Floats:
        axis = self.axis
        cycle = self.axis[: self.n_points]
        gaps = np.flatnonzero(np.isnan(axis))
        if gaps.size:
            raise ValueError(
                f"row {self.line_numbers[gaps[0]]} has no place on the axis. Mend it; or, if it "
                "starts something other than the spectrum, delete it and what follows."
            )
        repeats = len(cycle) < len(axis) and len(axis) % len(cycle) == 0
        if repeats and (axis.reshape(-1, len(cycle)) == cycle).all():
            axis = cycle
        steps = axis[1:] - axis[:-1]
        turns = np.flatnonzero(np.sign(steps) == -np.sign(steps[0] or steps[1] or 1))
        if turns.size:
            raise ValueError(
                f"row {self.line_numbers[turns[0] + 1]}: the axis turns back. If the ranges of two "
                "detectors overlap, have the instrument's program join them, and export it again."
            )
        return axis


@dataclass(frozen=True)
class _Shape:
    """How the lines of a block are written. `columns` are those that hold numbers."""

    dialect: Dialect
    columns: list[int]
    number_format: NumberFormat
    has_words: bool

    @classmethod
    def of(cls, sample: list[str], options: Options) -> Self:
        dialect = find_dialect(sample, options)
        cells = _as_grid(dialect.rows(sample))
        is_numeric = ~np.isnan(numbers(cells)).all(axis=0)
        form = number_format(cells[:, is_numeric], options.decimal, dialect.separator)
        has_words = bool((cells[:, ~is_numeric] != "").any())
        return cls(dialect, np.flatnonzero(is_numeric).tolist(), form, has_words)

    def ends(self, lines: list[str]) -> tuple[int, int]:
        """The block starts at a line that has all its cells. Its last line may lack some."""
        places = range(len(lines))
        first = next((k for k in places if self._is_row(lines[k], self.columns[-1])), len(lines))
        last = next((k for k in reversed(places) if self._is_row(lines[k], self.columns[0])), -1)
        return first, last + 1

    def _is_row(self, line: str, last_column: int) -> bool:
        cells = next(iter(self.dialect.rows([line])), [])
        return len(cells) > last_column and not np.isnan(number(cells[self.columns[0]]))

    def read(self, lines: list[str], options: Options) -> Floats:
        """A row for each line that is not blank."""
        separator = self.dialect.separator
        plain = lines
        if self.number_format.decimal == ",":
            # A point is then no part of a plain number, and must not be read as one.
            plain = "\n".join(lines).replace(".", "?").replace(",", ".").split("\n")
        try:
            delimiter = None if separator == " " else separator
            row = [("first", _LONGEST_NUMBER), ("others", float, (len(self.columns) - 1,))]
            found = np.loadtxt(plain, row, None, delimiter, usecols=self.columns, quotechar='"')
            return np.column_stack([_first_column(found["first"].tobytes()), found["others"]])
        except ValueError:
            # Some cell is no plain number: a gap, a word, or one with its thousands parted.
            rows = self.dialect.rows(filter(_is_filled, lines))
        cells = _as_grid(rows, self.columns[-1] + 1)[:, self.columns]
        form = number_format(cells, options.decimal, separator)
        if form.grouped:
            cells = np.char.replace(cells.astype(str), form.other_mark, "")
        return numbers(cells)


class ExportFinder:
    """Finds the blocks in the text of one file after another."""

    def __init__(self, options: Options) -> None:
        self._options = options
        # Finding a shape takes longer than reading a file, and a folder's files are alike.
        self._shapes: dict[frozenset[str], _Shape] = {}

    def main_block(self, text: str, suffix: str = "") -> Export | None:
        """The longest block; None if it has no axis with values beside it."""
        text = "\n" + text
        return self._export(text, _runs(text)[0], suffix)

    def series(self, text: str) -> list[Spectrum]:
        """The spectra of the longest block, if its axis runs along its first line."""
        text = "\n" + text
        return self._series(text, _runs(text)[0])

    def spectra(self, text: str, suffix: str = "") -> Iterator[Spectrum]:
        """Those of the longest block, and of any other of its length, in the file's order."""
        text = "\n" + text
        options = self._options
        longest, *others = runs = _runs(text)
        series = self._series(text, longest)
        if series:
            yield from series
            return
        main = self._export(text, longest, suffix)
        if main is None:
            return
        for run in others:
            self._require_apart(text, longest, run, main)
        found = {run: main if run == longest else self._export(text, run, suffix) for run in runs}
        each_is_a_sample = options.samples_in == "columns" or options.variable is not None
        exports = [export for _, export in sorted(found.items()) if export is not None]
        for export in exports:
            role = Role.OTHER
            name = f"the table from row {export.line_numbers[0]}"
            if len(export.axis) == len(main.axis):
                headings = export.titles.above[-2:] if len(exports) > 1 else []
                named = next(filter(role_by_title, headings), None)
                if named is None:
                    yield from export.spectra(each_is_a_sample)
                    continue
                role = role_by_title(named) or role
                name = named
            blocks = export.spectra(each_is_a_sample=True)
            yield from (replace(block, role=role, name=name, number=None) for block in blocks)

    def _series(self, text: str, run: tuple[int, int]) -> list[Spectrum]:
        """A series or a map has its axis in its first line, after empty cells above its places."""
        heading, _, rest = text[run[0] + 1 : run[1]].partition("\n")
        options = self._options
        if not _BLANK_CORNER.match(heading) or options.samples_in == "columns" or options.variable:
            return []
        shape = self._shape([heading])
        if len(shape.columns) < LEAST_POINTS or not _is_filled(rest):
            return []
        axis, *rows = shape.read([heading, *rest.split("\n")], self._options)
        if not is_steady(axis) or counts(axis):
            return []
        down = np.array([number(row[0]) for row in shape.dialect.rows(rest.split("\n")) if row])
        if options.samples_in is None and _starts_an_axis(down) and not counts(down):
            raise two_layouts("both its first line and its first column run as an axis would")
        titles = Titles([], text[: run[0]].split("\n"))
        return [Spectrum(axis, titles.unit(0), titles.quantity(0, 1), values) for values in rows]

    def _export(self, text: str, run: tuple[int, int], suffix: str) -> Export | None:
        start, stop = run
        lines = text[start + 1 : stop].split("\n")
        if len(lines) < LEAST_POINTS:
            return None
        # Any titles and comments that start with a number stand at the ends.
        shape = self._shape(lines[len(lines) // 4 : -2])
        columns = shape.columns
        if len(columns) < 2:
            return None
        first, last = shape.ends(lines)
        if last - first < LEAST_POINTS:
            return None
        block = shape.read(lines[first:last], self._options)
        if len(block) < LEAST_POINTS:
            return None
        above = text[:start].split("\n")
        titles = titles_above([*above, *lines[:first]], shape.dialect, columns, suffix)
        if _starts_with_names(block):
            block = block[1:]
            first = first + 1
        places: Sequence[int] = range(len(above) + first, len(above) + last)
        if len(places) > len(block):
            places = [place for place in places if _is_filled(lines[place - len(above)])]
        position = _axis_position(block, columns, titles)
        if position is None:
            return None
        # At the ends of a detector, the pixels that are not calibrated have no place on the axis.
        on_axis = np.flatnonzero(~np.isnan(block[:, position]))
        block = block[on_axis[0] : on_axis[-1] + 1]
        places = places[on_axis[0] : on_axis[-1] + 1]
        axis = block[:, position]
        # Where each sample has a pair of columns, the axis comes again.
        to_device_of = range(position + 1, len(columns)) or range(position)
        values = {
            columns[k]: block[:, k]
            for k in to_device_of
            if k == position + 1 or not np.array_equal(block[:, k], axis)
        }
        found = Export(columns[position], axis, values, titles, places, shape.has_words)
        return found if values else None

    def _shape(self, lines: list[str]) -> _Shape:
        # An odd stride meets the lines of a file in which every other one is blank.
        sample = list(filter(_is_filled, lines[:: len(lines) // SAMPLE_LINES | 1])) or ["0"]
        marks = frozenset(line.translate(_WITHOUT_DIGITS) for line in sample)
        if marks not in self._shapes:
            self._shapes[marks] = _Shape.of(sample, self._options)
        return self._shapes[marks]

    def _require_apart(
        self, text: str, block: tuple[int, int], other: tuple[int, int], main: Export
    ) -> None:
        """Refuse a block whose axis goes on in another run, beyond a line of words."""
        is_below = other[0] > block[0]
        start, stop = (block[1], other[0]) if is_below else (other[1], block[0])
        if "\n" in (between := text[start:stop].strip()):
            return
        lines = list(filter(_is_filled, text[slice(*other)].split("\n")))
        nearest = [lines[0 if is_below else -1]]
        row = _as_grid(self._shape(nearest).dialect.rows(nearest), max(main.values) + 1)[0]
        place, *values = numbers(row[[main.axis_column, *main.values]])
        beyond = max(main.axis.min() - place, place - main.axis.max())
        step = np.median(abs(np.diff(main.axis)))
        if 0 < beyond < _MOST_STEPS_AWAY * step and not np.isnan(values).any():
            line_number = text.count("\n", 0, start) + 1
            raise ValueError(
                f'row {line_number}: "{between[:40]}" is not on the axis, which goes on beyond it. '
                "Mend that line, or delete it."
            )


@lru_cache(maxsize=1)
def _first_column(cells: bytes) -> Floats:
    """It is mostly the same in all files of a folder, and parsing it is half the work."""
    return np.frombuffer(cells, _LONGEST_NUMBER).astype(float)


def _runs(text: str) -> list[tuple[int, int]]:
    """Where each run of lines that start with a number begins and ends, from the longest down."""
    edges = [(0, 0), *(line.span() for line in _LINE_OF_WORDS.finditer(text)), (len(text), 0)]
    runs = [(start, stop) for (_, start), (stop, _) in pairwise(edges)]
    runs = [(start, stop) for start, stop in runs if _is_filled(text[start:stop])]
    return sorted(runs, key=lambda run: run[0] - run[1]) or [(0, 0)]


def _is_filled(text: str) -> bool:
    return bool(text.strip('\n \t,;|"'))


def _as_grid(rows: list[list[str]], least_width: int = 0) -> np.ndarray:
    cells = np.full((len(rows), max(least_width, *map(len, rows))), "", dtype=object)
    for target, row in zip(cells, rows, strict=True):
        target[: len(row)] = [cell.strip() for cell in row]
    return cells


def _starts_with_names(block: Floats) -> bool:
    """Whether the first line is whole numbers far from the axis: a header or a count."""
    first, second, third = block[:3, 0].tolist()
    is_far = abs(second - first) > _MOST_STEPS_AWAY * abs(third - second)
    return is_far and all(value.is_integer() for value in block[0].tolist())


def _cycle_length(column: Floats) -> int:
    again = np.flatnonzero(column[2:] == column[0])
    return int(again[0]) + 2 if again.size else len(column)


@np.errstate(all="ignore")
def _axis_position(block: Floats, columns: list[int], titles: Titles) -> int | None:
    """The first axis that has such a title; or else the first that does not merely count.

    Cameras and stages write their frame and position before it, which stay the same. A Raman shift
    comes before the wavelength that it was worked out from.
    """
    titled: list[int] = []
    untitled: list[int] = []
    counting: list[int] = []
    may_be_untitled = True
    for position in range(min(_MOST_LEADING_COLUMNS, len(columns))):
        title = titles.axis_name(columns[position])
        if not (is_axis_title(title) or (may_be_untitled and position + 1 < len(columns))):
            continue
        column = block[~np.isnan(block[:, position]), position]
        start = column[: min(_cycle_length(column), 4 * LEAST_POINTS)] if column.size else column
        if not _starts_an_axis(start, steadily=position > 0):
            may_be_untitled &= bool((column[:LEAST_POINTS] == column[:1]).all())
        elif is_axis_title(title):
            if unit_in(title) == RAMAN_SHIFT:
                return position
            titled.append(position)
        else:
            (counting if counts(start) else untitled).append(position)
    return next(iter([*titled, *untitled, *counting]), None)


def _starts_an_axis(values: Floats, steadily: bool = True) -> bool:
    """A point may be written twice."""
    distinct = np.append(values[:1], values[1:][values[1:] != values[:-1]])
    if len(distinct) < LEAST_POINTS:
        return False
    if steadily:
        return is_steady(distinct)
    return is_monotonic(distinct[:LEAST_POINTS])
