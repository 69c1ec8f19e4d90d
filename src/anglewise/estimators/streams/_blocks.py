"""Fitting an estimator, after steps that learn nothing, to blocks of rows from a file."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.validation import validate_data

from ..._arrays import Array
from .._arguments import check_arguments
from ..learning._sample import Sample, sample_of

# Gives rows, labels and groups, as often as it is called.
Reader = Callable[[], Iterable[tuple[Any, Array, Array | None]]]


@dataclass(frozen=True, eq=False)
class Prepared:
    """A `Part` of the rows that a reader gives, after some fitted steps."""

    reader: Reader
    steps: Sequence[Any]

    def __iter__(self) -> Iterator[tuple[Sample, Array | None]]:
        for rows, labels, groups in self.reader():
            for step in self.steps:
                rows = step.transform(rows)
            yield sample_of(np.asarray(rows), labels, groups), groups


def learn_columns(steps: Sequence[Any], example: Any) -> None:
    """Let all steps know their features. All but the last are then fitted."""
    *first, last = steps
    for step in first:
        example = step.fit_transform(example)
    check_arguments(last.get_params(deep=False))
    validate_data(last, example)
