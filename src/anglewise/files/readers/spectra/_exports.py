"""Text that an instrument exports: settings, then an axis with values beside it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...._arrays import Floats
from .._axis import AXIS_NAME, RESULT_NAME
from .._axis_column import AxisColumn, axis_column, repeated_axes
from .._grid import PREVIEW_ROWS, Rows, is_filled
from .._names import LABEL_NAMES, choose, key
from .._numbers import NumberFormat, number, number_format, numbers
from .._table import Options, listed
from ._spectrum import Spectrum

# An export has its result beside the signals that it came from. Without one, a signal counts.
_SIGNAL = re.compile(r"intens|counts|signal|raw|scope|sample|mean|value|target", re.I)
_AUXILIARY = re.compile(
    r"dark|reference|\bref\b|background|blank|pixel|error|\b(sd|std(ev)?)\b", re.I
)


@dataclass(frozen=True, eq=False)
class Places:
    """Where the spectra stand among all rows, with the names of their columns."""

    axis: AxisColumn
    chosen: dict[int, str]
    left_out: tuple[str, ...]

    def spectra(self, columns: Floats) -> list[Spectrum]:
        """The spectra in an array that has the axis and then the chosen columns."""
        return [
            Spectrum(columns[:, 0], values, name, self.left_out)
            for values, name in zip(columns.T[1:], self.chosen.values(), strict=True)
        ]


def one_spectrum(rows: Rows, options: Options) -> Spectrum | None:
    """The spectrum in a table that has samples in columns, unless it has several, or labels."""
    if options.samples_in is not None and options.variable is None:
        return None
    wanted = {*LABEL_NAMES, *(key(name) for name in options.expected if np.isnan(number(name)))}
    top = [[cell for cell in row if cell.strip()] for row in rows[:PREVIEW_ROWS]]
    # A row of labels is as wide as the values are, where a setting has one value.
    width = np.median([len(row) for row in top if row])
    has_labels = any(len(row) >= width and key(row[0]) in wanted for row in top)
    places = None if has_labels else find_places(rows, options)
    if places is None or len(places.chosen) > 1:
        return None
    return read_export(rows, places, options)[0][0]


def find_places(rows: Rows, options: Options) -> Places | None:
    """None if the rows hold no spectrum."""
    filled = [place for place, row in enumerate(rows) if is_filled(row)]
    if (found := axis_column([rows[place] for place in filled[:PREVIEW_ROWS]])) is None:
        return None
    start, column = filled[found.start], found.column
    # Comments or more settings may follow the last point.
    stop = 1 + next(k for k in reversed(filled) if not np.isnan(number(_cell(rows[k], column))))
    top = [rows[place] for place in filled[found.start : found.stop]]
    candidates = [
        k
        for k in range(column + 1, max(map(len, top)))
        if any(not np.isnan(number(_cell(row, k))) for row in top)
    ]
    again = repeated_axes([rows[place] for place in filled[:PREVIEW_ROWS]], found)
    if not (candidates := [k for k in candidates if k not in again]):
        return None
    above = [rows[place] for place in filled[: found.start][-2:]]
    headers = [row for row in above if all(_cell(row, k) for k in candidates)]
    # Of names and their units, the names are the ones that differ.
    header = max(reversed(headers), key=lambda row: len(set(row)), default=[])
    names = {k: _cell(header, k) or str(k + 1) for k in candidates}
    # A quantity that was not measured is written as zeros.
    used = {
        k: name
        for k, name in names.items()
        if not RESULT_NAME.search(name) or any(number(_cell(row, k)) for row in top)
    }
    chosen = _chosen_columns(
        names if options.variable or options.samples_in else used or names, options
    )
    left_out = tuple(name for k, name in names.items() if k not in chosen)
    return Places(replace(found, start=start, stop=stop), {k: names[k] for k in chosen}, left_out)


def _chosen_columns(names: dict[int, str], options: Options) -> list[int]:
    """One column, if the names are those of quantities; all, if they may be those of samples."""
    if options.variable is not None:
        return [list(names)[choose(options.variable, list(names.values()))]]
    # Labels repeat, and quantities do not.
    if options.samples_in is not None or len(set(names.values())) < len(names):
        return list(names)
    patterns = RESULT_NAME, _AUXILIARY, _SIGNAL, AXIS_NAME
    kinds = {k: next((p for p in patterns if p.search(name)), None) for k, name in names.items()}
    results, signals = ([k for k in names if kinds[k] is kind] for kind in (RESULT_NAME, _SIGNAL))
    measured = {match[0].casefold() for k in results if (match := RESULT_NAME.search(names[k]))}
    n_beside = sum(kind in (_AUXILIARY, AXIS_NAME) for kind in kinds.values())
    if None not in kinds.values() and len(results or signals) == 1:
        return results or signals
    # ABS may be a plastic among others, and a blank a sample; but some names are quantities'.
    if len(names) > 1 and (0 < len(results) == len(measured) or 2 * n_beside > len(names)):
        raise one_or_several(names)
    return list(names)


def one_or_several(names: dict[int, str]) -> ValueError:
    return ValueError(
        f"two layouts are plausible for the columns {listed(list(names.values()))}. If they are "
        "one sample, choose one with --variable. If each is a sample, add --samples-in columns."
    )


def read_export(
    rows: Rows, places: Places, options: Options
) -> tuple[list[Spectrum], NumberFormat]:
    """The spectra, and how their numbers are written."""
    axis, columns = places.axis, [places.axis.column, *places.chosen]
    used = [k for k in range(axis.start, axis.stop) if is_filled(rows[k])]
    cells = np.array([[_cell(rows[k], column) for column in columns] for k in used], dtype=object)
    form = number_format(cells[:PREVIEW_ROWS], options.decimal, options.separator or ",")
    if form.grouped:
        cells = np.char.replace(cells.astype(str), form.other_mark, "")
    found = numbers(cells)
    if (bad := np.flatnonzero(np.isnan(found[:, 0]))).size:
        raise ValueError(f'row {used[bad[0]] + 1}: "{cells[bad[0], 0][:40]}" is not on the axis.')
    steps = np.sign(np.diff(found[:, 0]))
    if (turns := np.flatnonzero(steps != steps[0])).size:
        raise ValueError(f"row {used[turns[0] + 1] + 1}: the axis stands still or turns back.")
    for place, row in enumerate(rows[: axis.start]):
        if not any(np.isnan(number(_cell(row, column))) for column in columns):
            raise ValueError(f"row {place + 1} holds numbers, but text parts it from the spectrum.")
    return places.spectra(found), form


def _cell(row: Sequence[str], column: int) -> str:
    return row[column].strip() if column < len(row) else ""
