"""Labels as they were typed."""

import re
import warnings
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..arrays import Array
from ..labels import in_spelling_of
from ..text import listed

# We write an apostrophe before text that a spreadsheet would take for a formula.
_BEFORE_A_FORMULA = re.compile(r"^'(?=\s*[-+=@])")


def without_apostrophe(cell: str) -> str:
    return _BEFORE_A_FORMULA.sub("", cell)


def tidy_labels(typed: Array) -> Array:
    """Labels as typed. Outer spaces go, unless they alone tell two labels apart.

    Spellings that are the same text in Unicode become one.
    """
    codes, distinct = pd.factorize(typed)
    spellings = in_spelling_of(distinct, np.sort(distinct))
    labels = [without_apostrophe(label) if label.strip() else "" for label in spellings]
    if len({label.strip() for label in labels}) == len(set(labels)):
        labels = [label.strip() for label in labels]
    alike = defaultdict(set)
    for label in labels:
        alike[label.strip().casefold()].add(label)
    for twins in [sorted(found) for found in alike.values() if len(found) > 1][:5]:
        warnings.warn(
            f"The labels {listed(twins)} differ only by letter case or outer spaces. "
            "They count as different classes.",
            stacklevel=4,
        )
    return typed_labels(np.array(labels, dtype=object))[codes]


def typed_labels(labels: Array) -> Array:
    """Integers, if that loses nothing of how they were typed; else strings."""
    whole = pd.Series(labels, dtype=object).str.fullmatch(r"0|-?[1-9][0-9]{0,17}").all()
    return labels.astype(np.int64 if whole else object)


def nearly_all_differ(labels: Array) -> bool:
    """Whether most of the classes would have a single row."""
    counts = np.bincount(pd.factorize(labels)[0])
    return len(labels) > 3 and 2 * (counts == 1).sum() > len(labels)


def joined_groups(columns: Sequence[Array]) -> Array:
    """One group for the values of several columns, parted by bars. It is empty if any is."""
    if len(columns) == 1:
        return columns[0]
    parts = [[cell.strip().replace("|", "||") for cell in column] for column in columns]
    names = [" | ".join(cells) if all(cells) else "" for cells in zip(*parts, strict=True)]
    return np.array(names, dtype=object)
