"""The blocks that each adapter gives, and the one rule that picks the results among them."""

import re
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from ...arrays import Array
from ...axes import is_monotonic
from ...text import listed
from .._names import choose

# No instrument gives more, and a damaged header must not claim the memory for more.
MAX_POINTS = 2**20


class Role(Enum):
    """A result is worked out from the signal of the sample, and from a dark and a reference one."""

    RESULT = auto()
    SIGNAL = auto()
    DARK = auto()
    REFERENCE = auto()
    OTHER = auto()


@dataclass(frozen=True, eq=False)
class Spectrum:
    """One block of a file.

    Attributes
    ----------
    unit, quantity : str
        As `axes` names them; empty if the file does not say.
    name : str
        What --variable takes. It is empty in a format that offers no choice.
    number : int or None
        That of its column or block, which --variable takes too.
    """

    axis: Array
    unit: str
    quantity: str
    values: Array
    role: Role = Role.RESULT
    name: str = ""
    number: int | None = None


# A title gives a role only if it says no more than this, unlike "Dark chocolate".
_ONLY_A_ROLE = r"\W*({0})( (spectrum|scan|signal|current))?([\W\d]*)|.*[:;] *({0}) spectrum"
_TITLES = {
    Role.DARK: _ONLY_A_ROLE.format("dark"),
    Role.REFERENCE: _ONLY_A_ROLE.format(r"(white )?ref(erence)?|(background|baseline)\b.*"),
}


def role_by_title(title: str) -> Role | None:
    """For one of several blocks, whose titles may be the names of samples."""
    found = (role for role, words in _TITLES.items() if re.fullmatch(words, title, re.IGNORECASE))
    return next(found, None)


def require_points(n_points: float) -> None:
    if not 0 < n_points <= MAX_POINTS:
        raise ValueError(
            f"it declares a spectrum of {n_points:,.0f} points; 1 to {MAX_POINTS:,} can be read."
        )


def results_among(blocks: list[Spectrum], variable: str | None) -> list[Spectrum]:
    """The blocks that the user named; else the results; else the signals of the sample."""
    names = list(dict.fromkeys(block.name for block in blocks))
    if variable is not None and any(names):
        numbered = [block for block in blocks if str(block.number) == variable.strip()]
        if numbered and variable not in names:
            return numbered
        name = names[choose(variable, names, "block or column")]
        return [block for block in blocks if block.name == name]
    for role in (Role.RESULT, Role.SIGNAL):
        found = [block for block in blocks if block.role is role]
        if found:
            _require_alike(found)
            return found
    raise ValueError(f"it holds no result, only {listed(names)}. Choose one with --variable.")


def _require_alike(results: list[Spectrum]) -> None:
    """Results of different kinds may be views of one sample, which must not count as several."""
    kinds = {(block.unit, block.quantity): block for block in results}
    if len(kinds) > 1:
        choices = [
            f"for {' in '.join(filter(None, kind[::-1])) or 'the one without units'}, add "
            f"--variable {block.number}"
            for kind, block in kinds.items()
        ]
        raise ValueError(f"it holds results of different kinds: {'; '.join(choices)}.")


def without_repeated_points(spectrum: Spectrum) -> Spectrum:
    """Some instruments write a point twice where the ranges of two detectors meet."""
    axis = np.asarray(spectrum.axis)
    values = np.asarray(spectrum.values)
    if is_monotonic(axis):
        return spectrum
    is_new = np.append(True, (axis[1:] != axis[:-1]) | (values[1:] != values[:-1]))
    return replace(spectrum, axis=axis[is_new], values=values[is_new])
