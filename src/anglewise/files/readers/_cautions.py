"""Training rows that are read rightly, and would still flatter a model."""

import warnings

import numpy as np
import pandas as pd

from ..._arrays import Array, thinned
from ..._column_ranges import ColumnRanges
from ..._text import listed
from ._labels import nearly_all_differ

# So many rows nearly always show that the classes overlap in every column, which spares the rest.
_FIRST_LOOK = 2000


def warn_of_lone_labels(y: Array | None, label: str) -> None:
    """`label` names the labels' column."""
    labels = np.empty(0) if y is None else y[:50_000].astype(object)
    if nearly_all_differ(labels[labels != ""]):
        warnings.warn(
            f'Most labels in "{label}" occur only once. If they are '
            "sample ids, choose another column with --label.",
            stacklevel=4,
        )


def warn_of_lone_groups(groups: Array, name: str) -> None:
    if len(pd.unique(groups)) == len(groups) > 1:
        warnings.warn(
            f'No group in "{name}" has two rows, so it holds no replicates together. If ids such '
            f'as "{groups[0]}" end in the number of the replicate, give replicates one id.',
            stacklevel=4,
        )


def giveaway_notes(X: Array, y: Array, names: list[str]) -> list[str]:
    """A note on the few columns, if any, in which no two classes overlap."""
    codes, classes = pd.factorize(y)
    codes = np.where((classes.astype(str) == "")[codes], -1, codes)
    if nearly_all_differ(y[:50_000].astype(object)):
        return []
    some = thinned(X, _FIRST_LOOK), thinned(codes, _FIRST_LOOK)
    if not ColumnRanges.empty(len(classes), X.shape[1]).add(*some).apart().size:
        return []
    if not (columns := ColumnRanges.empty(len(classes), X.shape[1]).add(X, codes).giveaways()).size:
        return []
    return [
        f"One column alone separates the classes: {listed([names[k] for k in columns])}. If the "
        "label was derived from it, or it is known only afterwards, leave it out with --ignore."
    ]
