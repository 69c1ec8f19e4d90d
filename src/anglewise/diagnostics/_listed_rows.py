"""The rows that an audit names: those that are misclassified, and the strangers."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .._arrays import Array, Floats, Integers
from ._field import Field


@dataclass(frozen=True, eq=False)
class ListedRows:
    """Some rows, worst first. A figure that is not known is NaN.

    Attributes
    ----------
    positions : ndarray
    labels : ndarray or None
    predicted : ndarray
    probabilities, p_values : ndarray
        Of the predicted class, and of novelty.
    rejected : ndarray
    """

    positions: Integers
    labels: Array | None
    predicted: Array
    probabilities: Floats
    p_values: Floats
    rejected: Array

    @classmethod
    def of(cls, data: Field, classes: Array, marked: Array, badness: Floats) -> Self:
        positions = np.flatnonzero(marked)
        positions = positions[np.argsort(-badness[positions], kind="stable")]
        return cls(
            positions,
            None if data.labels is None else data.labels[positions],
            classes[data.predicted[positions]],
            np.exp(-data.surprise[positions]),
            data.p_values[positions],
            data.rejected[positions],
        )


def mistakes(data: Field, classes: Array, detects: bool) -> ListedRows:
    """A classifier's surest mistakes come first. A detector's are its false verdicts too."""
    wrong = data.labelled & (data.predicted != data.codes)
    if not detects:
        return ListedRows.of(data, classes, wrong, -data.surprise)
    wrong = data.labelled & np.where(data.codes < 0, ~data.rejected, data.rejected | wrong)
    # A foreign row that passes is worse than a row of its own that does not.
    badness = np.where(data.codes < 0, data.p_values, -data.p_values)
    return ListedRows.of(data, classes, wrong, badness)


def strangers(data: Field, classes: Array) -> ListedRows:
    return ListedRows.of(data, classes, data.rejected, data.judged.scores)
