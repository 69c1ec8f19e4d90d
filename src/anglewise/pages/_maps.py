"""The map of confusions. It is drawn only where it says more than the tables do."""

from typing import Any

import numpy as np

from ..arrays import Integers
from ..text import percent
from ._document import Chart, Content, Listing

# With more classes, the numbers in the cells are too small to read on a phone.
MOST_MAPPED_CLASSES = 10
# Two cells are two numbers, which the tables give already.
_LEAST_CELLS = 3
# A map that holds less than this share of the mistakes gives a false picture of where they are.
_LEAST_SHARE = 0.5
# As many mistakes are listed as there are pairs at risk.
_MOST_LISTED = 10


def confusion_parts(mistakes: Integers, classes: list[Any]) -> list[Content]:
    """A map of the mistakes; or, if they are spread over too many classes, the most frequent.

    `mistakes` has a row for each pair, the most frequent first: true code, given code and count.
    """
    if len(mistakes) < _LEAST_CELLS:
        return []
    codes = _most_confused(mistakes, len(classes))
    inside = mistakes[np.isin(mistakes[:, :2], codes).all(axis=1)]
    share = inside[:, 2].sum() / mistakes[:, 2].sum()
    if share < _LEAST_SHARE:
        return _most_frequent(mistakes, classes)
    labels = [classes[code] for code in codes]
    shown = np.zeros((len(codes),) * 2, dtype=np.intp)
    shown[*np.searchsorted(codes, inside[:, :2].T)] = inside[:, 2]
    caption = "Each cell counts the rows of one class that were given another's label."
    if len(codes) < len(classes):
        held = "all" if share == 1 else percent(share)
        caption += f" Shown: {len(codes)} classes, with {held} of these mistakes."
    return [
        Chart(lambda ax: _draw_confusions(ax, shown, labels), caption, map_height(codes), labels)
    ]


def _most_confused(mistakes: Integers, n_classes: int) -> list[int]:
    """All classes if they fit a map, and otherwise those of the most frequent mistakes."""
    if n_classes <= MOST_MAPPED_CLASSES:
        return list(range(n_classes))
    codes: set[int] = set()
    for pair in mistakes[:, :2].tolist():
        if len(codes.union(pair)) <= MOST_MAPPED_CLASSES:
            codes.update(pair)
    return sorted(codes)


def _most_frequent(mistakes: Integers, labels: list[Any]) -> list[Content]:
    repeated = mistakes[mistakes[:, 2] > 1][:_MOST_LISTED].tolist()
    spread = f"The mistakes are spread over {len(mistakes):,} pairs of a true and a given class"
    if not repeated:
        return [f"{spread}, and none occurs twice."]
    rows = [[labels[true], labels[given], f"{count:,}"] for true, given, count in repeated]
    return [f"{spread}. The most frequent:", Listing(["True class", "Taken for", "Rows"], rows, 2)]


def map_height(codes: list[int] | Integers) -> float:
    """In inches: room for the names under a map, and for each row of cells."""
    return 1.8 + 0.28 * len(codes)


def _draw_confusions(ax: Any, counts: Integers, labels: list[Any]) -> None:
    from ..plots import draw_confusions

    draw_confusions(ax, counts, labels)
