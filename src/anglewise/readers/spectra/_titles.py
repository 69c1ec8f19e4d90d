"""What the lines above an export's numbers say of its columns."""

import re
from dataclasses import dataclass
from functools import lru_cache

from ...axes import ABSORBANCE, AXIS_NAME, RAMAN_SHIFT, WAVENUMBERS, quantity_in, unit_in
from ...text import listed
from .._dialect import Dialect
from ._spectrum import Role, role_by_title

# Spectra Vista's files have no titles, and always these columns.
_TITLES_BY_SUFFIX = {".sig": ["Wavelength (nm)", "Reference", "Target signal", "Reflectance (%)"]}
_DECLARED_UNITS = re.compile(r"^\W*([XY])[ _-]?units?\b(.*)", re.IGNORECASE | re.MULTILINE)
# PerkinElmer's text has them on two lines of their own.
_AFTER_GRID_MARK = re.compile(r"^#GR\s*\n(?P<X>.*)\n(?P<Y>.*)", re.MULTILINE)
# A title with any other word may be the name of a sample, such as "Transmission fluid".
_QUANTITY_WORD = re.compile(
    r"absorb\w*|abs|trans\w*|refl\w*|tgt|ref|log|kubelka|munk|raman|intens\w*|counts?"
    r"|[artu]|au|arb\w*|unit\w*|per|cent|percent\w*|fraction",
    re.IGNORECASE,
)
_PLAINLY_A_QUANTITY = re.compile(r"(absorb|transmitt|reflect)ance|%", re.IGNORECASE)
_SIGNAL = re.compile(r"intens|counts|signal|raw|scope|sample|mean|value|target|processed", re.I)
# The first pattern that is found decides.
_ROLES = {
    Role.DARK: re.compile(r"dark", re.I),
    Role.REFERENCE: re.compile(r"reference|\bref\b|background|blank", re.I),
    Role.OTHER: re.compile(r"pixel|frame|error|deriv|\b(sd|std(ev)?)\b(?!\W*\d)", re.I),
    Role.SIGNAL: _SIGNAL,
}


@dataclass(frozen=True, eq=False)
class Titles:
    """`rows` are those right above the numbers that have a title for each column, names first."""

    rows: list[dict[int, str]]
    above: list[str]

    def name(self, column: int) -> str:
        return (self.rows[0].get(column) if self.rows else None) or str(column + 1)

    def unit(self, column: int) -> str:
        unit = unit_in(self._words(column)) or unit_in(self._declared("X"))
        unit = unit or unit_in(self._last_line())
        is_raman = unit == WAVENUMBERS and any("raman" in line.lower() for line in self.above)
        return RAMAN_SHIFT if is_raman else unit

    def quantity(self, column: int, n_columns: int) -> str:
        titles = [row.get(column, "") for row in self.rows]
        # Above a quantity may stand the name of its sample, and below it its unit.
        found = _only_quantity(" ".join(titles[1:])) or _only_quantity(" ".join(titles))
        if found:
            return found
        if n_columns > 1:
            return ""
        # PerkinElmer's programs write "A" and "%T".
        if "A" in (*titles[-1:], self._declared("Y").strip()):
            return ABSORBANCE
        # Where spaces part the numbers, they also cut up a title of several words.
        return quantity_in(self._declared("Y")) or quantity_in("" if titles else self._last_line())

    def axis_name(self, column: int) -> str:
        """Its title may stand under the name of a sample."""
        titles = (row.get(column, "") for row in self.rows)
        return next(filter(is_axis_title, titles), self.name(column))

    def _words(self, column: int) -> str:
        return " ".join(filter(_has_no_figure, (row.get(column, "") for row in self.rows)))

    def _declared(self, letter: str) -> str:
        text = "\n".join(self.above)
        lines = _AFTER_GRID_MARK.search(text)
        if lines:
            return lines[letter]
        found = _DECLARED_UNITS.findall(text)
        return next((unit for axis, unit in found if axis.upper() == letter), "")

    def _last_line(self) -> str:
        return next((line for line in self.above[-1:] if is_axis_title(line)), "")


def titles_above(lines: list[str], dialect: Dialect, columns: list[int], suffix: str) -> Titles:
    """`columns` are the positions of those that hold numbers."""
    above = [line for line in lines if line.strip(' \t,;|"')]
    known = _TITLES_BY_SUFFIX.get(suffix.lower(), [])
    if len(known) == len(columns):
        return Titles([dict(zip(columns, known, strict=True))], above)
    rows = []
    for line in reversed(above[-2:]):
        cells = [cell.strip(" #") for cell in dialect.rows([line.lstrip("# ")])[0]]
        filled = list(filter(None, cells))
        if len(filled) == len(columns):
            rows.append(dict(zip(columns, filled, strict=True)))
        elif dialect.separator != " " and all(k < len(cells) and cells[k] for k in columns[1:]):
            rows.append({k: cells[k] for k in columns})
        elif rows and cells[0] and all(k <= len(cells) for k in columns):
            # Where each sample has a pair of columns, its name stands above the first.
            rows.append({k: (cells[k:] or [""])[0] or cells[max(k - 1, 0)] for k in columns})
        else:
            break
    # Of names and their units, the names are the ones that differ, and they come first.
    if len(rows) == 2 and not _are_names_over_units(rows[1], rows[0]):
        del rows[1]
    return Titles(rows[::-1], above)


def _are_names_over_units(upper: dict[int, str], lower: dict[int, str]) -> bool:
    """A setting such as "Scans,16" can stand right above the names of two columns."""
    first = next(iter(upper.values()))
    return is_axis_title(first) or len(set(lower.values())) < len(lower)


def is_axis_title(title: str) -> bool:
    return bool(AXIS_NAME.search(title)) and _has_no_figure(title)


def _has_no_figure(title: str) -> bool:
    """A sample's name or a setting may hold a wavelength, as "gold 40 nm" does."""
    return not re.search("[02-9]", title)


@lru_cache(maxsize=256)
def _only_quantity(title: str) -> str:
    words = re.findall(r"[^\W\d_]+", title)
    is_plain = _PLAINLY_A_QUANTITY.search(title) or all(map(_QUANTITY_WORD.fullmatch, words))
    return quantity_in(title) if is_plain else ""


@lru_cache(maxsize=256)
def role_in(name: str) -> Role | None:
    """None for a name that may be a sample's."""
    if quantity_in(name) not in ("", "intensity", "derivative", "interferogram"):
        return Role.RESULT
    found = (role for role, pattern in _ROLES.items() if pattern.search(name))
    is_axis = is_axis_title(name) or (unit_in(name) == "eV")
    return next(found, Role.OTHER if is_axis else None)


def are_quantities(names: list[str]) -> bool:
    """Whether the names may be those of one sample's quantities, and not those of samples."""
    # Labels repeat, and quantities do not.
    if len(set(names)) < len(names):
        return False
    roles = [role_in(name) for name in names]
    results = [name for name, role in zip(names, roles, strict=True) if role is Role.RESULT]
    # ABS may be a plastic among others, and a blank a sample.
    n_beside = sum(role in (Role.DARK, Role.REFERENCE, Role.OTHER) for role in roles)
    has_one_signal = None not in roles and roles.count(Role.SIGNAL) == 1
    each_result_once = 0 < len(results) == len(set(map(quantity_in, results)))
    has_one_quantity = sum(bool(_only_quantity(name)) for name in names) == 1
    return each_result_once or has_one_quantity or has_one_signal or 2 * n_beside >= len(names)


def roles_of(titles: Titles, columns: list[int], blank: list[int]) -> dict[int, Role]:
    """The role of each column of values. Where the titles leave a doubt, the user is asked.

    Programs write a result that they did not work out as a `blank` column of zeros.
    """
    names = {column: titles.name(column) for column in columns}
    quantities = {titles.quantity(column, len(columns)) for column in columns}
    # Samples have one quantity under their names, or are numbered, as s1 and s2 are.
    is_one_result = len(quantities) == 1 and not quantities & {"", "intensity"}
    stems = {re.sub(r"[\d\W_]+", "", name) for name in names.values()}
    if len(columns) == 1:
        return {columns[0]: Role.RESULT}
    if is_one_result or (len(stems) == 1 and "" not in stems):
        return {column: role_by_title(name) or Role.RESULT for column, name in names.items()}
    roles = {column: role for column, name in names.items() if (role := role_in(name))}
    roles |= {column: Role.OTHER for column in blank if roles.get(column) is Role.RESULT}
    found = list(roles.values())
    n_best = found.count(Role.RESULT) or found.count(Role.SIGNAL)
    if len(roles) == len(names) and n_best == 1:
        return roles
    raise ValueError(
        f"two layouts are plausible for the columns {listed(list(names.values()))}. If they are "
        f"one sample, give --variable the number of its column, from {columns[0] + 1} to "
        f"{columns[-1] + 1}. If each is a "
        "sample, add --samples-in columns."
    )
