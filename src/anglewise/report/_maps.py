"""The class maps. Each is drawn only where it says more than the tables do."""

from typing import Any

import numpy as np

from .._arrays import Floats, Integers
from .._text import percent
from ..diagnostics import Audit
from ._document import Chart, Table

# With more classes, the numbers in the cells are too small to read on a phone.
_MOST_CLASSES = 10
# Two classes make one pair, and two cells are two numbers: the tables already give those.
_LEAST_CLASSES, _LEAST_CELLS = 3, 3
# A map that holds less than this share of the mistakes gives a false picture of where they are.
_LEAST_SHARE = 0.5
# Angles that all lie within this many degrees make a flat map. That includes subspaces so large
# that any two intersect, whose smallest angles are all zero.
_LEAST_ANGLE_RANGE = 5
# As many mistakes are listed as there are pairs at risk.
_MOST_LISTED = 10


def confusion_parts(mistakes: Integers, classes: list[Any]) -> list[str | Table | Chart]:
    """A map of the mistakes; or, if they are spread over too many classes, the most frequent.

    `mistakes` has a row for each pair, the most frequent first: true code, given code and count.
    """
    if len(mistakes) < _LEAST_CELLS:
        return []
    codes = _most_confused(mistakes, len(classes))
    inside = mistakes[np.isin(mistakes[:, :2], codes).all(axis=1)]
    if (share := inside[:, 2].sum() / mistakes[:, 2].sum()) < _LEAST_SHARE:
        return _most_frequent(mistakes, classes)
    labels, shown = [classes[code] for code in codes], np.zeros((len(codes),) * 2, dtype=np.intp)
    shown[*np.searchsorted(codes, inside[:, :2].T)] = inside[:, 2]
    caption = "Each cell counts the rows of one class that were given another's label."
    if len(codes) < len(classes):
        held = "all" if share == 1 else percent(share)
        caption += f" Shown: {len(codes)} classes, with {held} of these mistakes."
    return [Chart(lambda ax: _draw_confusions(ax, shown, labels), caption, _height(codes), labels)]


def angle_parts(audit: Audit) -> list[Chart]:
    assert audit.confusions is not None
    assert audit.pair_risk is not None
    codes, ranks, angles = audit._mapped
    counts = audit.confusions
    involvement = (
        counts[codes].sum(axis=1) + counts[:, codes].sum(axis=0) - 2 * counts[codes, codes]
    )
    order = np.lexsort((-audit.pair_risk[codes].max(axis=1), -involvement))
    kept = np.sort(order[ranks[order] > 0][:_MOST_CLASSES])
    if len(kept) < _LEAST_CLASSES:
        return []
    shown, labels = angles[np.ix_(kept, kept)], audit.classes[codes[kept]].tolist()
    if np.ptp(np.degrees(shown[np.triu_indices(len(kept), 1)])) < _LEAST_ANGLE_RANGE:
        return []
    caption = (
        "A class's subspace is the set of ways in which its rows usually vary. Each cell is the "
        "smallest angle between two subspaces, in degrees: dark pairs vary most alike."
    )
    if len(kept) < len(audit.classes):
        caption += f" Shown: the {len(kept)} classes most at risk"
        caption += "." if ranks.all() else ", of those that have a subspace."
    return [
        Chart(
            lambda ax: _draw_angles(ax, shown, ranks[kept], labels), caption, _height(kept), labels
        )
    ]


def _most_confused(mistakes: Integers, n_classes: int) -> list[int]:
    """All classes if they fit a map, and otherwise those of the most frequent mistakes."""
    if n_classes <= _MOST_CLASSES:
        return list(range(n_classes))
    codes: set[int] = set()
    for pair in mistakes[:, :2].tolist():
        if len(codes.union(pair)) <= _MOST_CLASSES:
            codes.update(pair)
    return sorted(codes)


def _most_frequent(mistakes: Integers, labels: list[Any]) -> list[str | Table | Chart]:
    repeated = mistakes[mistakes[:, 2] > 1][:_MOST_LISTED].tolist()
    spread = f"The mistakes are spread over {len(mistakes):,} pairs of a true and a given class"
    if not repeated:
        return [f"{spread}, and none occurs twice."]
    rows = [[labels[true], labels[given], f"{count:,}"] for true, given, count in repeated]
    return [f"{spread}. The most frequent:", Table(["True class", "Taken for", "Rows"], rows, 2)]


def _height(codes: list[int] | Integers) -> float:
    """In inches: room for the names under a map, and for each row of cells."""
    return 1.8 + 0.28 * len(codes)


def _draw_confusions(ax: Any, counts: Integers, labels: list[Any]) -> None:
    from ..plots import draw_confusions

    draw_confusions(ax, counts, labels)


def _draw_angles(ax: Any, angles: Floats, ranks: Integers, labels: list[Any]) -> None:
    from ..plots import draw_angles

    draw_angles(ax, angles, ranks, labels)
